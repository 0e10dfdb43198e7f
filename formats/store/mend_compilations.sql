-- For a store that lacks the view `jit_compilations`. Its writer kept a row for a look-up that
-- failed before another succeeded, and took a method's second handle for a later tier. This view
-- has the rows as they are written now, and hides the table from its connection.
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
