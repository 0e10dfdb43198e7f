/* Loading one trace, which saving needs too when it merges. */
#pragma once

#include "store/catalog.h"

struct loader {
    struct store *store;
    struct model *model;
    unsigned parts;
    int64_t version; /* that the rows were written at */
    struct catalog catalog;
};

struct loader loader_open(struct store *store, struct model *model, unsigned parts);
void loader_close(struct loader *loader);
/* Prepares a query and binds its one parameter. */
struct statement loader_select(struct loader *loader, const char *sql, int64_t id);
/* The trace is the caller's, and not among the model's own. */
struct model_trace *loader_load_trace(struct loader *loader, int64_t trace_id);
