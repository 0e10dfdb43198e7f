-- The views of docs/sql.md. They use only SQLite's own functions, so that any client can read them.
-- src/store/views.c takes each from its first two words to the next semicolon.

CREATE VIEW hot_methods AS
SELECT method, self_samples, total_samples, 2 * safe_point_samples > self_samples AS is_inflated,
       assemblies.name AS assembly, method_id
FROM (SELECT method_id, sum(self_samples) AS self_samples, sum(total_samples) AS total_samples,
             sum(safe_point_samples) AS safe_point_samples
      FROM method_totals WHERE total_samples > 0 GROUP BY method_id)
JOIN methods USING (method_id) LEFT JOIN assemblies USING (assembly_id)
ORDER BY self_samples DESC, total_samples DESC, method;

CREATE VIEW hot_methods_by_run AS
SELECT method, self_samples, total_samples, 2 * safe_point_samples > self_samples AS is_inflated,
       assemblies.name AS assembly, method_id, trace_id, run_id
FROM runs JOIN method_totals USING (run_id)
JOIN methods USING (method_id) LEFT JOIN assemblies USING (assembly_id)
WHERE total_samples > 0
ORDER BY run_id, self_samples DESC, total_samples DESC, method;

-- EventPipe's samples of a thread in native code, by the frame that they have on top, or for a stub
-- the frame below.
CREATE VIEW native_calls AS
SELECT method, sum(count) AS samples, methods.method_id, trace_id, totals.run_id
FROM sample_totals AS totals JOIN runs USING (run_id)
JOIN methods ON methods.method_id = (
    WITH RECURSIVE outwards (stack_id, method_id) AS (
        SELECT totals.stack_id, NULL
        UNION ALL
        SELECT caller_id, CASE WHEN caller_id IS NULL OR method <> '[unknown]'
                                AND method NOT GLOB 'dynamicClass.IL_STUB_PInvoke*' THEN frame.method_id END
        FROM outwards JOIN stacks ON run_id = totals.run_id AND stacks.stack_id = outwards.stack_id
        JOIN methods AS frame ON frame.method_id = stacks.method_id WHERE outwards.method_id IS NULL)
    SELECT max(method_id) FROM outwards)
WHERE state = 'native'
GROUP BY totals.run_id, methods.method_id
ORDER BY totals.run_id, samples DESC, method;

CREATE VIEW call_edges AS
SELECT caller.method AS caller, callee.method AS callee, samples, caller_id, callee_id
FROM (SELECT caller_id, callee_id, sum(samples) AS samples FROM call_totals GROUP BY 1, 2)
JOIN methods AS caller ON caller.method_id = caller_id
JOIN methods AS callee ON callee.method_id = callee_id
ORDER BY samples DESC, caller_id, callee_id;

CREATE VIEW call_edges_by_run AS
SELECT caller.method AS caller, callee.method AS callee, samples, caller_id, callee_id, trace_id,
       run_id
FROM runs JOIN call_totals USING (run_id)
JOIN methods AS caller ON caller.method_id = caller_id
JOIN methods AS callee ON callee.method_id = callee_id
ORDER BY run_id, samples DESC, caller_id, callee_id;

CREATE VIEW startup_methods AS
SELECT method, time_ns / 1e6 AS first_use_ms, duration_ns / 1e6 AS jit_ms, is_precompiled,
       assemblies.name AS assembly, tid, method_id, trace_id, run_id
FROM compilations CROSS JOIN runs USING (run_id)
CROSS JOIN methods USING (method_id) LEFT JOIN assemblies USING (assembly_id)
WHERE is_first_call
ORDER BY compilations.run_id, position;

-- What each run can speak of, going by the events that its trace has.
CREATE VIEW recorded AS
WITH kinds AS (
    SELECT trace_id,
           max(is_runtime AND event_id IN (141, 143)) AS loads,
           max(is_runtime AND event_id = 145) AS starts,
           max(is_runtime AND event_id IN (144, 159)
               OR provider = 'Microsoft-Windows-DotNETRuntimeRundown' AND event_id BETWEEN 141 AND 144)
           AS precompiled,
           max(is_runtime AND event_id = 9) AND max(is_runtime AND event_id = 3) AS gc_pauses
    FROM (SELECT *, provider = 'Microsoft-Windows-DotNETRuntime' AS is_runtime FROM event_counts)
    WHERE kept > 0 GROUP BY trace_id
)
SELECT (starts OR loads) IS TRUE AS jit, (starts AND loads) IS TRUE AS jit_times,
       precompiled IS TRUE AS precompiled, gc_pauses IS TRUE AS gc_pauses,
       EXISTS (SELECT 1 FROM sample_totals WHERE run_id = runs.run_id) AS samples,
       EXISTS (SELECT 1 FROM pauses WHERE run_id = runs.run_id AND kind = 'bridge') AS bridge,
       EXISTS (SELECT 1 FROM incidents WHERE run_id = runs.run_id AND kind = 'allocation') AS allocations,
       EXISTS (SELECT 1 FROM incidents WHERE run_id = runs.run_id AND kind = 'lock') AS lock_waits,
       EXISTS (SELECT 1 FROM incidents WHERE run_id = runs.run_id AND kind = 'assembly') AS assembly_loads,
       EXISTS (SELECT 1 FROM incidents WHERE run_id = runs.run_id AND kind = 'type') AS type_loads,
       trace_id, run_id
FROM runs LEFT JOIN kinds USING (trace_id);

-- The JIT's work, which every other view takes from here: a row for each compilation that the JIT's
-- events tell of. A look-up that failed has no address and no IL size.
CREATE VIEW jit_compilations AS
SELECT method, time_ns / 1e6 AS time_ms, duration_ns / 1e6 AS jit_ms, is_first_call, tier, tid,
       method_id, trace_id, run_id, position
FROM recorded CROSS JOIN compilations USING (run_id) CROSS JOIN methods USING (method_id)
WHERE jit AND NOT is_precompiled AND time_ns IS NOT NULL
      AND NOT (missed_precompiled AND address IS NULL AND il_size IS NULL);

CREATE VIEW jit_by_assembly_by_run AS
WITH sums AS (
    SELECT run_id, assemblies.name AS assembly, sum(jitted) AS jitted, sum(found) AS found,
           sum(recompiled) AS recompiled, total(jit_ms * jitted) AS jit_ms,
           total(jit_ms * recompiled) AS recompile_ms
    FROM (SELECT run_id, method_id, is_first_call AS jitted, NOT is_first_call AS recompiled, jit_ms,
                 0 AS found
          FROM jit_compilations
          UNION ALL
          SELECT run_id, method_id, 0, 0, 0, is_precompiled FROM compilations WHERE is_first_call)
    CROSS JOIN methods USING (method_id) LEFT JOIN assemblies USING (assembly_id)
    GROUP BY 1, 2
)
SELECT assembly, CASE WHEN jit THEN jitted END AS jitted,
       CASE WHEN jit_times THEN round(jit_ms, 6) END AS jit_ms,
       CASE WHEN precompiled OR found THEN found END AS precompiled,
       CASE WHEN jit THEN recompiled END AS recompiled,
       CASE WHEN jit_times THEN round(recompile_ms, 6) END AS recompile_ms,
       trace_id, run_id
FROM sums JOIN recorded USING (run_id)
ORDER BY run_id, jit_ms DESC, assembly;

CREATE VIEW jit_by_assembly AS
SELECT assembly, sum(jitted) AS jitted, round(sum(jit_ms), 6) AS jit_ms,
       sum(precompiled) AS precompiled, sum(recompiled) AS recompiled,
       round(sum(recompile_ms), 6) AS recompile_ms
FROM jit_by_assembly_by_run
GROUP BY assembly
ORDER BY jit_ms DESC, assembly;

CREATE VIEW tier_changes AS
SELECT method, time_ms,
       CASE WHEN earlier.is_precompiled THEN 'precompiled' ELSE earlier.tier END AS from_tier,
       work.tier AS to_tier, jit_ms, work.method_id, trace_id, work.run_id
FROM jit_compilations AS work CROSS JOIN compilations AS later USING (run_id, position)
LEFT JOIN compilations AS earlier
    ON earlier.run_id = later.run_id AND earlier.position = later.previous
WHERE NOT work.is_first_call
ORDER BY work.run_id, work.position;

-- Methods made at run time are left out: nothing could have precompiled them. Of a run without JIT
-- events, rundown still says what had been compiled.
CREATE VIEW precompiled_misses AS
WITH misses AS (
    SELECT run_id, position FROM jit_compilations WHERE is_first_call
    UNION ALL
    SELECT run_id, position FROM recorded CROSS JOIN compilations USING (run_id)
    WHERE NOT jit AND is_first_call AND NOT is_precompiled AND address IS NOT NULL
)
SELECT method, jit_ns / 1e6 AS jit_ms, is_generic, was_looked_up, runs, assemblies.name AS assembly,
       method_id
FROM (SELECT method_id, avg(duration_ns) AS jit_ns, max(missed_precompiled) AS was_looked_up,
             count(DISTINCT run_id) AS runs
      FROM misses CROSS JOIN compilations USING (run_id, position) GROUP BY method_id)
JOIN methods USING (method_id) LEFT JOIN assemblies USING (assembly_id)
WHERE identity <> 'dynamic'
ORDER BY jit_ns DESC, method_id;

-- A wait belongs to the latest collection that began before it.
CREATE VIEW weak_reference_waits AS
WITH waits AS (
    SELECT run_id, time_ns, 'samples' AS source, tid, stack_id, duration_ns FROM bridge_waits
    UNION ALL
    SELECT run_id, time_ns, 'bridge', tid, NULL, duration_ns FROM pauses WHERE kind = 'bridge'
)
SELECT time_ns / 1e6 AS start_ms, duration_ns / 1e6 AS wait_ms, source, tid,
       (WITH RECURSIVE outwards (stack_id, method) AS (
            SELECT waits.stack_id, NULL
            UNION ALL
            SELECT caller_id, CASE WHEN type_name NOT GLOB 'System.*'
                                    AND identity <> 'dynamic' THEN methods.method END
            FROM outwards JOIN stacks ON run_id = waits.run_id AND stacks.stack_id = outwards.stack_id
            JOIN methods USING (method_id) WHERE outwards.method IS NULL)
        SELECT max(method) FROM outwards) AS method,
       (SELECT gc_number FROM pauses
        WHERE run_id = waits.run_id AND kind = 'gc' AND time_ns <= waits.time_ns
        ORDER BY time_ns DESC LIMIT 1) AS gc_number,
       stack_id, trace_id, run_id
FROM waits JOIN runs USING (run_id)
ORDER BY run_id, time_ns, tid;

CREATE VIEW gc_pauses AS
WITH collections AS (
    SELECT *, lead(time_ns, 1, 9e18) OVER (PARTITION BY run_id ORDER BY time_ns) AS next_ns
    FROM pauses WHERE kind = 'gc'
)
SELECT gc.time_ns / 1e6 AS start_ms, gc.duration_ns / 1e6 AS pause_ms, gc_number, generation,
       CASE reason WHEN 0 THEN 'small allocation' WHEN 1 THEN 'induced' WHEN 2 THEN 'low memory'
           WHEN 4 THEN 'large allocation' WHEN 5 THEN 'out of small space'
           WHEN 6 THEN 'out of large space' WHEN 7 THEN 'induced, not forced'
           WHEN 9 THEN 'induced, low memory' WHEN 10 THEN 'induced, compacting' ELSE reason
       END AS reason,
       CASE type WHEN 0 THEN 'blocking' WHEN 1 THEN 'background' WHEN 2 THEN 'foreground' END AS type,
       (SELECT CASE WHEN bridge THEN total(duration_ns) / 1e6 END FROM pauses
        WHERE run_id = gc.run_id AND kind = 'bridge' AND time_ns >= gc.time_ns AND time_ns < next_ns)
       AS bridge_ms,
       (SELECT CASE WHEN samples THEN total(duration_ns) / 1e6 END FROM bridge_waits
        WHERE run_id = gc.run_id AND time_ns >= gc.time_ns AND time_ns < next_ns)
       AS weak_reference_wait_ms,
       tid, trace_id, run_id
FROM collections AS gc JOIN recorded USING (run_id)
ORDER BY run_id, gc.time_ns;

-- For each stack, its innermost method that is not of the class library, or else its innermost.
CREATE VIEW call_sites AS
SELECT run_id, stack_id, coalesce((
    WITH RECURSIVE outwards (stack_id, method_id) AS (
        SELECT top.stack_id, NULL
        UNION ALL
        SELECT caller_id, CASE WHEN type_name IS NOT NULL AND identity <> 'dynamic'
                                AND coalesce(assemblies.name, '') NOT GLOB 'System.*' THEN frame.method_id END
        FROM outwards JOIN stacks ON run_id = top.run_id AND stacks.stack_id = outwards.stack_id
        JOIN methods AS frame ON frame.method_id = stacks.method_id LEFT JOIN assemblies USING (assembly_id)
        WHERE outwards.method_id IS NULL)
    SELECT max(method_id) FROM outwards), method_id) AS method_id
FROM stacks AS top;

CREATE VIEW allocations AS
SELECT type, method, sum(bytes) AS bytes, sum(samples) AS samples, method_id, trace_id, run_id
FROM (SELECT run_id, stack_id, subject AS type, sum(amount) AS bytes, count(*) AS samples
      FROM incidents WHERE kind = 'allocation' GROUP BY 1, 2, 3)
JOIN runs USING (run_id) LEFT JOIN call_sites USING (run_id, stack_id) LEFT JOIN methods USING (method_id)
GROUP BY run_id, type, method_id
ORDER BY run_id, bytes DESC, type, method;

CREATE VIEW lock_waits AS
SELECT method, time_ns / 1e6 AS start_ms, amount / 1e6 AS wait_ms, tid, stack_id, method_id, trace_id,
       run_id
FROM incidents JOIN runs USING (run_id)
LEFT JOIN call_sites USING (run_id, stack_id) LEFT JOIN methods USING (method_id)
WHERE kind = 'lock'
ORDER BY run_id, time_ns;

CREATE VIEW throws AS
SELECT type, method, sum(thrown) AS thrown, min(message) AS a_message, method_id, trace_id, run_id
FROM (SELECT run_id, stack_id, type, count(*) AS thrown, min(message) AS message
      FROM exceptions GROUP BY 1, 2, 3)
JOIN runs USING (run_id) LEFT JOIN call_sites USING (run_id, stack_id) LEFT JOIN methods USING (method_id)
GROUP BY run_id, type, method_id
ORDER BY run_id, thrown DESC, type, method;

CREATE VIEW loads AS
SELECT kind, subject AS name, time_ns / 1e6 AS start_ms, amount / 1e6 AS load_ms, method, tid, trace_id,
       run_id
FROM incidents JOIN runs USING (run_id)
LEFT JOIN call_sites USING (run_id, stack_id) LEFT JOIN methods USING (method_id)
WHERE kind IN ('assembly', 'type')
ORDER BY run_id, time_ns;

-- A sample counts for the innermost class constructor on its stack.
CREATE VIEW class_constructors AS
SELECT method, sum(count) AS samples, methods.method_id, trace_id, totals.run_id
FROM sample_totals AS totals JOIN runs USING (run_id)
JOIN methods ON methods.method_id = (
    WITH RECURSIVE outwards (stack_id, method_id) AS (
        SELECT totals.stack_id, NULL
        UNION ALL
        SELECT caller_id, CASE WHEN name = '.cctor' THEN frame.method_id END
        FROM outwards JOIN stacks ON run_id = totals.run_id AND stacks.stack_id = outwards.stack_id
        JOIN methods AS frame ON frame.method_id = stacks.method_id WHERE outwards.method_id IS NULL)
    SELECT max(method_id) FROM outwards)
GROUP BY totals.run_id, methods.method_id
ORDER BY totals.run_id, samples DESC, method;

-- The next two hold each run against the store's first. Builds differ in their tokens, so methods
-- match by name.
CREATE VIEW hot_method_changes AS
WITH sampled AS (SELECT run_id, trace_id FROM recorded WHERE samples),
times AS (
    SELECT run_id, method, assembly, self_samples * coalesce(nullif(sampling_interval_ns, 0), 1e6) / 1e6 AS ms
    FROM hot_methods_by_run JOIN traces USING (trace_id) WHERE self_samples
), first (run_id) AS (SELECT min(run_id) FROM sampled)
SELECT method, total(ms * (times.run_id = later.run_id)) - total(ms * (times.run_id = first.run_id)) AS change_ms,
       total(ms * (times.run_id = first.run_id)) AS before_ms,
       total(ms * (times.run_id = later.run_id)) AS after_ms, assembly, trace_id, later.run_id
FROM first JOIN sampled AS later ON later.run_id > first.run_id
JOIN times ON times.run_id IN (first.run_id, later.run_id)
GROUP BY later.run_id, method, assembly HAVING change_ms
ORDER BY later.run_id, abs(change_ms) DESC, method;

CREATE VIEW jit_changes AS
WITH timed AS (SELECT run_id, trace_id FROM recorded WHERE jit_times),
times AS (
    SELECT run_id, work.method, assemblies.name AS assembly, jit_ms AS ms
    FROM jit_compilations AS work JOIN methods USING (method_id) LEFT JOIN assemblies USING (assembly_id)
    WHERE is_first_call
), first (run_id) AS (SELECT min(run_id) FROM timed)
SELECT method, total(ms * (times.run_id = later.run_id)) - total(ms * (times.run_id = first.run_id)) AS change_ms,
       total(ms * (times.run_id = first.run_id)) AS before_ms,
       total(ms * (times.run_id = later.run_id)) AS after_ms, assembly, trace_id, later.run_id
FROM first JOIN timed AS later ON later.run_id > first.run_id
JOIN times ON times.run_id IN (first.run_id, later.run_id)
GROUP BY later.run_id, method, assembly HAVING change_ms
ORDER BY later.run_id, abs(change_ms) DESC, method;

CREATE VIEW samples AS
SELECT time_ns, time_ns + length_ns AS last_ns, sample_spans.count, state, tid, stack_id,
       raw_stack_id, is_at_safe_point, trace_id, run_id
FROM runs CROSS JOIN threads USING (run_id)
CROSS JOIN sample_spans ON span_id BETWEEN first_span AND last_span
CROSS JOIN sample_totals USING (run_id, tid, total);

CREATE VIEW events AS
SELECT time_ns, provider, name, payload, pid, tid, event_id, level, activity_id,
       related_activity_id, trace_id
FROM event_rows CROSS JOIN event_types USING (event_type_id);

CREATE VIEW counters AS
SELECT method, il_offset, kind, to_offset, count, method_id
FROM (SELECT method_id, il_offset, kind, CASE WHEN kind GLOB 'Edge*' THEN other END AS to_offset,
             sum(count) AS count
      FROM probes WHERE count IS NOT NULL GROUP BY 1, 2, 3, 4)
CROSS JOIN methods USING (method_id);

-- A trace names a type only in the events of its methods, so one of those lends the name.
CREATE VIEW histograms AS
WITH type_names AS (SELECT type_id, max(type_name) AS type_name FROM methods GROUP BY type_id)
SELECT site.method, il_offset, kind, coalesce(value, target.method, type_names.type_name) AS seen,
       slots, site.method_id, seen_type_id, seen_method_id
FROM (SELECT probes.method_id, il_offset, kind, type_id AS seen_type_id,
             slot.method_id AS seen_method_id, value, sum(slot.slots) AS slots
      FROM probe_slots AS slot CROSS JOIN probes USING (run_id, position) GROUP BY 1, 2, 3, 4, 5, 6)
CROSS JOIN methods AS site USING (method_id)
LEFT JOIN methods AS target ON target.method_id = seen_method_id
LEFT JOIN type_names ON type_names.type_id = seen_type_id
ORDER BY site.method, il_offset, slots DESC;
