#include "store/query.h"

#include "base/buffer.h"
#include "store/views.h"

#include <strings.h>

enum { STEPS_BETWEEN_CHECKS = 10000 };

/* A pragma with a value sets something, unless it is one that describes the schema. */
static int authorize(void *context, int action, const char *name, const char *value,
                     const char *database, const char *view)
{
    static const char *const DESCRIPTIONS[] = {"table_info", "table_xinfo", "table_list",
                                               "index_info", "index_list",  "foreign_key_list"};
    (void)context, (void)database, (void)view;
    if (action == SQLITE_ATTACH)
        return SQLITE_DENY;
    if (action != SQLITE_PRAGMA || !value)
        return SQLITE_OK;
    for (size_t i = 0; i < COUNT_OF(DESCRIPTIONS); i++)
        if (strcasecmp(name, DESCRIPTIONS[i]) == 0)
            return SQLITE_OK;
    return SQLITE_DENY;
}

/* sqlite3_interrupt would miss a request that comes between two statements. */
static int is_interrupted(void *store)
{
    return atomic_load(&((struct store *)store)->is_interrupted);
}

void store_interrupt(struct store *store)
{
    atomic_store(&store->is_interrupted, true);
}

static npgo_error *explain_query(struct store *store, int code)
{
    if (code == SQLITE_INTERRUPT)
        return error_new("the query was interrupted");
    if (code == SQLITE_AUTH || code == SQLITE_READONLY)
        return error_new("the query may only read. To change a store, open it with sqlite3");
    if (code != SQLITE_ERROR) {
        store_check(store, code);
        return store_status(store);
    }
    const char *message = sqlite3_errmsg(store->database);
    const char *hint = strstr(message, "no such table")
                           ? ". SELECT name FROM sqlite_schema lists the tables and views"
                       : strstr(message, "no such column")
                           ? ". PRAGMA table_info(VIEW) lists a view's columns"
                           : "";
    return error_new("in the query: %s%s", message, hint);
}

/* `digits` holds an integer's text, for which SQLite would allocate. */
static struct npgo_cell read_cell(sqlite3_stmt *statement, int column, struct buffer *digits)
{
    static const enum npgo_cell_kind KINDS[] = {[SQLITE_INTEGER] = NPGO_CELL_INTEGER,
                                                [SQLITE_FLOAT] = NPGO_CELL_REAL,
                                                [SQLITE_TEXT] = NPGO_CELL_TEXT,
                                                [SQLITE_BLOB] = NPGO_CELL_BLOB,
                                                [SQLITE_NULL] = NPGO_CELL_NULL};
    struct npgo_cell cell = {KINDS[sqlite3_column_type(statement, column)]};
    if (cell.kind == NPGO_CELL_INTEGER) {
        cell.integer = sqlite3_column_int64(statement, column);
        size_t start = digits->size;
        buffer_decimal(digits, cell.integer, 0);
        cell.data = (const char *)digits->data + start;
        cell.size = digits->size - start;
        buffer_u8(digits, 0);
        return cell;
    }
    const char *data = (const char *)sqlite3_column_text(statement, column);
    cell.data = data ? data : "";
    cell.size = (size_t)sqlite3_column_bytes(statement, column);
    return cell;
}

/* Returns SQLITE_DONE, SQLITE_ROW if the reader has had enough, or a failure. */
static int read_result(sqlite3_stmt *statement, const struct npgo_result_reader *reader)
{
    int code = sqlite3_step(statement), count = sqlite3_column_count(statement);
    if (!count || (code != SQLITE_ROW && code != SQLITE_DONE))
        return code;
    AUTO_FREE struct npgo_cell *cells = NEW_ARRAY(struct npgo_cell, count);
    for (int column = 0; column < count; column++) {
        const char *name = sqlite3_column_name(statement, column);
        cells[column] = (struct npgo_cell){NPGO_CELL_TEXT, 0, name, strlen(name)};
    }
    if (!reader->on_columns(reader->context, cells, (size_t)count))
        return SQLITE_ROW;
    AUTO(buffer_free) struct buffer digits = {0};
    buffer_grow(&digits, (size_t)count * sizeof "-9223372036854775808"); /* so it never moves */
    for (; code == SQLITE_ROW; code = sqlite3_step(statement)) {
        digits.size = 0;
        for (int column = 0; column < count; column++)
            cells[column] = read_cell(statement, column, &digits);
        if (!reader->on_row(reader->context, cells, (size_t)count))
            break;
    }
    return code;
}

static npgo_error *run_statements(struct store *store, const char *sql,
                                  const struct npgo_result_reader *reader)
{
    bool has_statement = false;
    while (*sql) {
        AUTO(statement_free) struct statement statement = {store};
        int code = is_interrupted(store)
                       ? SQLITE_INTERRUPT
                       : sqlite3_prepare_v2(store->database, sql, -1, &statement.handle, &sql);
        if (code == SQLITE_OK && !statement.handle) /* only a comment */
            continue;
        if (code == SQLITE_OK)
            code = sqlite3_stmt_readonly(statement.handle) ? read_result(statement.handle, reader)
                                                           : SQLITE_READONLY;
        if (code != SQLITE_DONE)
            return code == SQLITE_ROW ? NULL : explain_query(store, code);
        has_statement = true;
    }
    return has_statement
               ? NULL
               : error_usage("the query is empty. Try SELECT * FROM hot_methods LIMIT 10");
}

/* Even a temporary view counts as writing. */
static npgo_error *prepare_for_queries(struct store *store)
{
    store_run(store, "PRAGMA query_only = OFF", 0);
    store_overlay_views(store);
    store_run(store, "PRAGMA query_only = ON; PRAGMA cache_size = -16384", 0);
    store->is_ready_for_queries = !store->failure;
    return store_status(store);
}

npgo_error *store_query(struct store *store, const char *sql,
                        const struct npgo_result_reader *reader)
{
    if (!store->is_ready_for_queries)
        TRY(prepare_for_queries(store));
    sqlite3_set_authorizer(store->database, authorize, NULL);
    sqlite3_progress_handler(store->database, STEPS_BETWEEN_CHECKS, is_interrupted, store);
    npgo_error *error = run_statements(store, sql, reader);
    sqlite3_progress_handler(store->database, 0, NULL, NULL);
    sqlite3_set_authorizer(store->database, NULL, NULL);
    if (!sqlite3_get_autocommit(store->database))
        sqlite3_exec(store->database, "ROLLBACK", NULL, NULL, NULL);
    return error;
}
