/* A run's threads, stacks, samples, pauses and incidents, in and out of the store. */
#pragma once

#include "store/load.h"

/* Also writes the totals that the views read. */
void activity_save(struct catalog_writer *writer, int64_t run_id, const struct model_trace *trace,
                   const struct activity *activity);
/* Loads the loader's parts of it. */
void activity_load(struct loader *loader, int64_t run_id, struct activity *activity);
