/* A run's instrumentation data, in the tables `probes` and `probe_slots`. */
#pragma once

#include "store/load.h"

void counts_save(struct catalog_writer *writer, int64_t run_id, const struct counts *counts);
void counts_load(struct loader *loader, int64_t run_id, struct counts *counts);
