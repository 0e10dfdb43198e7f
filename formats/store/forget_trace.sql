-- Clears the rows of trace ?1 that are about to be written again from the merged copies.
-- The trace and its runs keep their ids.
DELETE FROM event_counts WHERE trace_id = ?1;
DELETE FROM modules WHERE run_id IN (SELECT run_id FROM runs WHERE trace_id = ?1);
DELETE FROM compilations WHERE run_id IN (SELECT run_id FROM runs WHERE trace_id = ?1);
DELETE FROM threads WHERE run_id IN (SELECT run_id FROM runs WHERE trace_id = ?1);
DELETE FROM stacks WHERE run_id IN (SELECT run_id FROM runs WHERE trace_id = ?1);
DELETE FROM samples WHERE run_id IN (SELECT run_id FROM runs WHERE trace_id = ?1);
DELETE FROM method_totals WHERE run_id IN (SELECT run_id FROM runs WHERE trace_id = ?1);
DELETE FROM call_totals WHERE run_id IN (SELECT run_id FROM runs WHERE trace_id = ?1);
DELETE FROM pauses WHERE run_id IN (SELECT run_id FROM runs WHERE trace_id = ?1);
DELETE FROM exceptions WHERE run_id IN (SELECT run_id FROM runs WHERE trace_id = ?1);
DELETE FROM probes WHERE run_id IN (SELECT run_id FROM runs WHERE trace_id = ?1);
DELETE FROM probe_slots WHERE run_id IN (SELECT run_id FROM runs WHERE trace_id = ?1);
