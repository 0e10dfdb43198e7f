/* The symbols of a machine-wide trace. Those of managed code are lines of the runtime's perf map:
 *
 *     instance int32 [app] App.Sorter::Rank(class [System.Runtime]System.Uri)[OptimizedTier1]
 */
#pragma once

#include "model/model.h"

/* The method that a perf map's line names, whatever its tier; for any other symbol, a label. */
uint32_t model_add_symbol(struct model *model, const char *symbol);
