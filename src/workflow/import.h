/* Behind npgo_store. */
#pragma once

#include "store/store.h"
#include "workflow/trace.h"

#include <netpgo/store.h>

struct npgo_store {
    struct store *store;
    char *path;
};

DEFINE_AUTO_PTR(npgo_store_close, npgo_store)

/* Before the trace is read: keeps its events beside the store, where they will need room anyway. */
void import_keep_events(const npgo_store *store, struct intake *intake);
/* Saves a trace that was read for NPGO_FOR_ANYTHING. */
MUST_USE npgo_error *import_trace(npgo_store *store, npgo_trace *trace,
                                  struct npgo_import_summary *summary);
