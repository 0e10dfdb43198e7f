-- Clears the rows of trace ?1 that are about to be written again from the merged copies.
-- The trace and its runs keep their ids.
DELETE FROM event_counts WHERE trace_id = ?1;
DELETE FROM modules WHERE run_id IN (SELECT run_id FROM runs WHERE trace_id = ?1);
DELETE FROM compilations WHERE run_id IN (SELECT run_id FROM runs WHERE trace_id = ?1);
DELETE FROM sample_spans WHERE span_id IN (
    SELECT span_id FROM runs CROSS JOIN threads USING (run_id)
    CROSS JOIN sample_spans ON span_id BETWEEN first_span AND last_span WHERE trace_id = ?1
);
DELETE FROM bridge_waits WHERE run_id IN (SELECT run_id FROM runs WHERE trace_id = ?1);
DELETE FROM threads WHERE run_id IN (SELECT run_id FROM runs WHERE trace_id = ?1);
DELETE FROM stacks WHERE run_id IN (SELECT run_id FROM runs WHERE trace_id = ?1);
DELETE FROM sample_totals WHERE run_id IN (SELECT run_id FROM runs WHERE trace_id = ?1);
DELETE FROM method_totals WHERE run_id IN (SELECT run_id FROM runs WHERE trace_id = ?1);
DELETE FROM call_totals WHERE run_id IN (SELECT run_id FROM runs WHERE trace_id = ?1);
DELETE FROM pauses WHERE run_id IN (SELECT run_id FROM runs WHERE trace_id = ?1);
DELETE FROM exceptions WHERE run_id IN (SELECT run_id FROM runs WHERE trace_id = ?1);
DELETE FROM probes WHERE run_id IN (SELECT run_id FROM runs WHERE trace_id = ?1);
DELETE FROM probe_slots WHERE run_id IN (SELECT run_id FROM runs WHERE trace_id = ?1);
DELETE FROM incidents WHERE run_id IN (SELECT run_id FROM runs WHERE trace_id = ?1);
DELETE FROM code_samples WHERE run_id IN (SELECT run_id FROM runs WHERE trace_id = ?1);
