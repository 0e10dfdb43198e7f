/* Inserts rows of integers many to a statement, which takes half the time of one each. */
#pragma once

#include "store/database.h"

#define BATCH_NULL INT64_MIN

enum { BATCH_ROWS = 32, BATCH_MOST_COLUMNS = 8 };

struct batch {
    struct store *store;
    const char *target;
    size_t columns, held;
    int64_t values[BATCH_ROWS * BATCH_MOST_COLUMNS];
    struct statement full, single;
};

/* `target` is "table (column, ...)". */
struct batch batch_open(struct store *store, const char *target);
/* One value for each column. */
void batch_add(struct batch *batch, const int64_t *row);
#define BATCH_ADD(batch, ...) batch_add(batch, (const int64_t[BATCH_MOST_COLUMNS]){__VA_ARGS__})
/* Inserts what is left. */
void batch_close(struct batch *batch);
