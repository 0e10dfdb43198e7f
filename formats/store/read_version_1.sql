-- Shows a store of version 1 to one connection as if it were of version 2, without changing it.

CREATE TEMP TABLE incidents (run_id, kind, position, time_ns, tid, amount, subject, stack_id);
CREATE TEMP TABLE code_samples (run_id, body, il_offset, method_id, size, count);

-- Samples at a safe point counted as a method's own.
CREATE TEMP VIEW method_totals AS
SELECT run_id, method_id, self_samples - safe_point_samples AS self_samples, total_samples,
       safe_point_samples, native_samples, waiting_samples
FROM main.method_totals;

-- A look-up that failed before another succeeded kept its row, and a method's second handle was
-- taken for a later tier.
CREATE TEMP VIEW compilations AS
WITH marked AS (
    SELECT *, missed_precompiled AND address IS NULL AND il_size IS NULL AS is_failed_look_up,
           (NOT is_precompiled AND tier GLOB 'tier1*') IS TRUE AS is_promotion,
           count(coalesce(address, il_size, nullif(missed_precompiled, 1)))
               OVER (PARTITION BY run_id, method_id, handle) AS bodies
    FROM main.compilations
), chained AS (
    SELECT *, CASE WHEN (NOT is_precompiled AND tier IN ('minopts', 'optimized', 'tier0')) IS NOT TRUE
              THEN lag(position) OVER (PARTITION BY run_id, method_id, handle
                                       ORDER BY is_promotion, time_ns IS NOT NULL, position)
              END AS replaced
    FROM marked WHERE NOT is_failed_look_up OR NOT bodies
)
SELECT run_id, position, method_id, is_precompiled, missed_precompiled,
       NOT is_promotion AND replaced IS NULL AS is_first_call, replaced AS previous, tier, time_ns,
       duration_ns, unload_ns, tid, address, size, il_size, handle, clr_instance
FROM chained;
