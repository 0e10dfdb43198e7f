-- After a merge: a fuller copy may have identified what the earlier one knew only in part.
DELETE FROM methods WHERE method_id NOT IN (
    SELECT method_id FROM compilations UNION SELECT method_id FROM stacks
    UNION SELECT method_id FROM probes UNION SELECT method_id FROM code_samples
    UNION SELECT method_id FROM probe_slots WHERE method_id IS NOT NULL
);

WITH RECURSIVE used (type_id) AS (
    SELECT type_id FROM methods WHERE type_id IS NOT NULL
    UNION SELECT type_id FROM probe_slots WHERE type_id IS NOT NULL
    UNION SELECT value FROM methods, json_each(methods.arguments)
    UNION SELECT value FROM used JOIN types USING (type_id), json_each(types.arguments)
)
DELETE FROM types WHERE type_id NOT IN used;

DELETE FROM assemblies WHERE assembly_id NOT IN (
    SELECT assembly_id FROM modules WHERE assembly_id IS NOT NULL
    UNION SELECT assembly_id FROM types WHERE assembly_id IS NOT NULL
    UNION SELECT assembly_id FROM methods WHERE assembly_id IS NOT NULL
);
