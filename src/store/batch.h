/* Inserts many rows with one statement, which reads them from a virtual table. That spares
 * binding and running a statement for each. */
#pragma once

#include "store/database.h"

#define BATCH_NULL INT64_MIN

static inline int64_t batch_unless(int64_t value, int64_t absent)
{
    return value == absent ? BATCH_NULL : value;
}

/* The text must last until the batch is flushed. NULL and "" give SQL's NULL. */
static inline int64_t batch_text(const char *text)
{
    return text && *text ? (intptr_t)text : BATCH_NULL;
}

struct batch {
    struct store *store;
    const char *target;
    size_t columns;
    uint32_t nullable, texts; /* a bit for each column */
    VEC(int64_t) values;
    struct arena copies;
    struct statement insert;
};

/* `target` is "table (column, ...)", with at most 17. A '?' after a column lets BATCH_NULL stand
 * for NULL there, and a '$' says that it holds text. */
struct batch batch_open(struct store *store, const char *target);
/* Like batch_text, for one that will not last. */
int64_t batch_copy_text(struct batch *batch, struct bytes text);
/* One value for each column. */
void batch_add(struct batch *batch, const int64_t *row);
#define BATCH_ADD(batch, ...) batch_add(batch, (const int64_t[]){__VA_ARGS__})
/* These two insert what is left. */
void batch_flush(struct batch *batch);
void batch_close(struct batch *batch);

/* Batches work between these two, and nobody else sees the virtual table. */
void batches_allow(struct store *store);
void batches_forbid(struct store *store);
