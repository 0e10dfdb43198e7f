#include "store/database.h"

#include "base/host.h"

static npgo_error *explain(sqlite3 *database, int code)
{
    if (code == SQLITE_BUSY)
        return error_new("another program keeps the store locked. Try again when it is done");
    if (code == SQLITE_NOTADB)
        return error_new("not a netpgo store. Name a new file, or one that 'netpgo import' wrote");
    if (code == SQLITE_CORRUPT)
        return error_new("the store is damaged or cut short. Import its traces into a new one");
    if ((code == SQLITE_CANTOPEN || code == SQLITE_IOERR) && sqlite3_system_errno(database))
        return error_system(host_errno_of_system(sqlite3_system_errno(database)), "%s",
                            sqlite3_errmsg(database));
    return error_new("%s", sqlite3_errmsg(database));
}

void store_fail(struct store *store, npgo_error *cause)
{
    if (store->failure)
        npgo_error_free(cause);
    else
        store->failure = error_within(cause, "%s", store->path);
}

void store_check(struct store *store, int code)
{
    if (code != SQLITE_OK && code != SQLITE_ROW && code != SQLITE_DONE)
        store_fail(store, explain(store->database, code));
}

npgo_error *store_status(struct store *store)
{
    return TAKE(store->failure);
}

void store_run(struct store *store, const char *script, int64_t argument)
{
    while (*script && !store->failure) {
        AUTO(statement_free) struct statement statement = {store};
        store_check(store,
                    sqlite3_prepare_v2(store->database, script, -1, &statement.handle, &script));
        if (sqlite3_bind_parameter_count(statement.handle))
            bind_integer(&statement, argument);
        statement_run(&statement);
    }
}

int64_t store_ask(struct store *store, const char *sql)
{
    AUTO(statement_free) struct statement statement = statement_prepare(store, sql);
    return statement_run(&statement);
}

struct statement statement_prepare(struct store *store, const char *sql)
{
    struct statement statement = {store};
    if (!store->failure)
        store_check(store, sqlite3_prepare_v2(store->database, sql, -1, &statement.handle, NULL));
    return statement;
}

void statement_free(struct statement *statement)
{
    sqlite3_finalize(TAKE(statement->handle));
}

bool statement_next(struct statement *statement)
{
    statement->parameter = statement->column = 0;
    bool can_run = statement->handle && !statement->store->failure;
    int code = can_run ? sqlite3_step(statement->handle) : SQLITE_DONE;
    if (code == SQLITE_ROW)
        return true;
    store_check(statement->store, code);
    sqlite3_reset(statement->handle);
    return false;
}

int64_t statement_run(struct statement *statement)
{
    if (!statement_next(statement))
        return 0;
    int64_t first = column_integer(statement);
    while (statement_next(statement))
        continue;
    return first;
}

void bind_integer(struct statement *statement, int64_t value)
{
    sqlite3_bind_int64(statement->handle, ++statement->parameter, value);
}

static void bind_null(struct statement *statement)
{
    sqlite3_bind_null(statement->handle, ++statement->parameter);
}

void bind_unless(struct statement *statement, int64_t value, int64_t unknown)
{
    if (value == unknown)
        bind_null(statement);
    else
        bind_integer(statement, value);
}

void bind_text(struct statement *statement, const char *text)
{
    if (text && *text)
        sqlite3_bind_text(statement->handle, ++statement->parameter, text, -1, SQLITE_STATIC);
    else
        bind_null(statement);
}

void bind_bytes(struct statement *statement, struct bytes bytes)
{
    if (bytes.size)
        sqlite3_bind_blob64(statement->handle, ++statement->parameter, bytes.data, bytes.size,
                            SQLITE_STATIC);
    else
        bind_null(statement);
}

int64_t column_integer(struct statement *statement)
{
    return sqlite3_column_int64(statement->handle, statement->column++);
}

int64_t column_or(struct statement *statement, int64_t if_null)
{
    bool is_null = sqlite3_column_type(statement->handle, statement->column) == SQLITE_NULL;
    int64_t value = column_integer(statement);
    return is_null ? if_null : value;
}

const char *column_text(struct statement *statement)
{
    const char *text = (const char *)sqlite3_column_text(statement->handle, statement->column++);
    return text ? text : "";
}

struct bytes column_bytes(struct statement *statement)
{
    const uint8_t *data = sqlite3_column_blob(statement->handle, statement->column);
    return (struct bytes){data,
                          (size_t)sqlite3_column_bytes(statement->handle, statement->column++)};
}
