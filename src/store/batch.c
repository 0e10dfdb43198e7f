#include "store/batch.h"

#include "base/buffer.h"

#define TABLE_NAME "netpgo_batch"

enum { MOST_VALUES = 4096 };

/* ---- The virtual table, whose rows are those of the store's `flushing` batch. */

struct table {
    sqlite3_vtab base;
    const struct store *store;
};

struct scan {
    sqlite3_vtab_cursor base;
    const struct batch *batch;
    const int64_t *row;
};

static int connect_table(sqlite3 *database, void *store, int count, const char *const *arguments,
                         sqlite3_vtab **table, char **message)
{
    (void)count, (void)arguments, (void)message;
    int code = sqlite3_declare_vtab(
        database, "CREATE TABLE x (a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q)");
    if (code == SQLITE_OK) {
        struct table *made = NEW(struct table);
        made->store = store;
        *table = &made->base;
    }
    return code;
}

static int disconnect_table(sqlite3_vtab *table)
{
    free(table);
    return SQLITE_OK;
}

static int plan_scan(sqlite3_vtab *table, sqlite3_index_info *plan)
{
    (void)table, (void)plan;
    return SQLITE_OK;
}

static int open_scan(sqlite3_vtab *table, sqlite3_vtab_cursor **cursor)
{
    struct scan *scan = NEW(struct scan);
    scan->batch = ((struct table *)table)->store->flushing;
    *cursor = &scan->base;
    return SQLITE_OK;
}

static int close_scan(sqlite3_vtab_cursor *cursor)
{
    free(cursor);
    return SQLITE_OK;
}

static int start_scan(sqlite3_vtab_cursor *cursor, int plan, const char *plan_text, int count,
                      sqlite3_value **arguments)
{
    (void)plan, (void)plan_text, (void)count, (void)arguments;
    struct scan *scan = (struct scan *)cursor;
    scan->row = scan->batch->values.items;
    return SQLITE_OK;
}

static int advance_scan(sqlite3_vtab_cursor *cursor)
{
    struct scan *scan = (struct scan *)cursor;
    scan->row += scan->batch->columns;
    return SQLITE_OK;
}

static int scan_has_ended(sqlite3_vtab_cursor *cursor)
{
    const struct scan *scan = (struct scan *)cursor;
    return scan->row == scan->batch->values.items + scan->batch->values.count;
}

static int read_column(sqlite3_vtab_cursor *cursor, sqlite3_context *result, int column)
{
    const struct scan *scan = (struct scan *)cursor;
    int64_t value = scan->row[column];
    if (value == BATCH_NULL && scan->batch->nullable >> column & 1)
        sqlite3_result_null(result);
    else if (scan->batch->texts >> column & 1)
        sqlite3_result_text(result, (const char *)value, -1, SQLITE_STATIC);
    else
        sqlite3_result_int64(result, value);
    return SQLITE_OK;
}

void batches_allow(struct store *store)
{
    static const sqlite3_module MODULE = {
        .xConnect = connect_table,
        .xDisconnect = disconnect_table,
        .xBestIndex = plan_scan,
        .xOpen = open_scan,
        .xClose = close_scan,
        .xFilter = start_scan,
        .xNext = advance_scan,
        .xEof = scan_has_ended,
        .xColumn = read_column,
    };
    if (!store->failure)
        store_check(store, sqlite3_create_module(store->database, TABLE_NAME, &MODULE, store));
}

void batches_forbid(struct store *store)
{
    if (store->database)
        sqlite3_create_module(store->database, TABLE_NAME, NULL, NULL);
}

/* ---- Batches */

struct batch batch_open(struct store *store, const char *target)
{
    struct batch batch = {store, target};
    for (; *target; target++) {
        batch.nullable |= (uint32_t)(*target == '?' || *target == '$') << batch.columns;
        batch.texts |= (uint32_t)(*target == '$') << batch.columns;
        batch.columns += *target == ',' || *target == ')';
    }
    return batch;
}

static struct statement prepare_insert(const struct batch *batch)
{
    /* OR FAIL spares SQLite a journal for each statement: any failure rolls back everything. */
    AUTO(buffer_free) struct buffer sql = {0};
    buffer_text(&sql, "INSERT OR FAIL INTO ");
    for (const char *at = batch->target; *at; at++)
        buffer_append(&sql, at, *at != '?' && *at != '$');
    for (size_t i = 0; i < batch->columns; i++)
        buffer_format(&sql, "%s%c", i ? ", " : " SELECT ", (int)('a' + i));
    buffer_text(&sql, " FROM " TABLE_NAME);
    return statement_prepare(batch->store, buffer_string(&sql));
}

void batch_flush(struct batch *batch)
{
    if (!batch->values.count)
        return;
    if (!batch->insert.store)
        batch->insert = prepare_insert(batch);
    batch->store->flushing = batch;
    statement_run(&batch->insert);
    batch->values.count = 0;
    arena_reset(&batch->copies);
}

int64_t batch_copy_text(struct batch *batch, struct bytes text)
{
    return text.size ? batch_text(arena_copy(&batch->copies, text.data, text.size)) : BATCH_NULL;
}

void batch_add(struct batch *batch, const int64_t *row)
{
    vec_reserve(&batch->values, batch->values.count + batch->columns);
    for (size_t i = 0; i < batch->columns; i++)
        batch->values.items[batch->values.count + i] = row[i];
    batch->values.count += batch->columns;
    if (batch->values.count + batch->columns > MOST_VALUES)
        batch_flush(batch);
}

void batch_close(struct batch *batch)
{
    batch_flush(batch);
    statement_free(&batch->insert);
    vec_free(&batch->values);
    arena_free(&batch->copies);
}
