#include "store/batch.h"

#include "base/buffer.h"

struct batch batch_open(struct store *store, const char *target)
{
    struct batch batch = {store, target, 1};
    for (; *target; target++)
        batch.columns += *target == ',';
    return batch;
}

static void insert_rows(struct batch *batch, struct statement *insert, size_t first, size_t rows)
{
    if (!insert->store) {
        /* OR FAIL spares SQLite a journal for each statement: any failure rolls back everything. */
        AUTO(buffer_free) struct buffer sql = {0};
        buffer_format(&sql, "INSERT OR FAIL INTO %s VALUES (?", batch->target);
        for (size_t i = 1; i < rows * batch->columns; i++)
            buffer_text(&sql, i % batch->columns ? ",?" : "),(?");
        buffer_u8(&sql, ')');
        *insert = statement_prepare(batch->store, buffer_string(&sql));
    }
    for (size_t row = first; row < first + rows; row++) {
        for (size_t i = 0; i < batch->columns - batch->has_words; i++)
            bind_unless(insert, batch->values[row * batch->columns + i], BATCH_NULL);
        if (batch->has_words)
            bind_text(insert, batch->words[row]);
    }
    statement_run(insert);
}

void batch_add(struct batch *batch, const int64_t *row)
{
    memcpy(&batch->values[batch->held * batch->columns], row, batch->columns * sizeof *row);
    if (++batch->held == BATCH_ROWS) {
        insert_rows(batch, &batch->full, 0, BATCH_ROWS);
        batch->held = 0;
    }
}

void batch_add_worded(struct batch *batch, const char *word, const int64_t *row)
{
    batch->has_words = true;
    batch->words[batch->held] = word;
    batch_add(batch, row);
}

void batch_close(struct batch *batch)
{
    for (size_t row = 0; row < batch->held; row++)
        insert_rows(batch, &batch->single, row, 1);
    statement_free(&batch->full);
    statement_free(&batch->single);
}
