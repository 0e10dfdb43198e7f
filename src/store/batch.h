/* Inserts rows of integers many to a statement, which takes half the time of one each. */
#pragma once

#include "store/database.h"

#define BATCH_NULL INT64_MIN

enum { BATCH_ROWS = 32, BATCH_MOST_COLUMNS = 17 };

static inline int64_t batch_unless(int64_t value, int64_t absent)
{
    return value == absent ? BATCH_NULL : value;
}

struct batch {
    struct store *store;
    const char *target;
    size_t columns, held;
    int64_t values[BATCH_ROWS * BATCH_MOST_COLUMNS];
    bool has_words;
    const char *words[BATCH_ROWS];
    struct statement full, single;
};

/* `target` is "table (column, ...)". */
struct batch batch_open(struct store *store, const char *target);
/* One value for each column. */
void batch_add(struct batch *batch, const int64_t *row);
#define BATCH_ADD(batch, ...) batch_add(batch, (const int64_t[BATCH_MOST_COLUMNS]){__VA_ARGS__})
/* For a batch whose last column holds a word, which must last until the batch is closed. */
void batch_add_worded(struct batch *batch, const char *word, const int64_t *row);
#define BATCH_ADD_WORDED(batch, word, ...)                                                         \
    batch_add_worded(batch, word, (const int64_t[BATCH_MOST_COLUMNS]){__VA_ARGS__})
/* Inserts what is left. */
void batch_close(struct batch *batch);
