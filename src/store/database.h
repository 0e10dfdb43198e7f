/* SQLite as the store's files use it. Like a cursor, a store remembers its first failure and does
 * nothing more, so code binds and steps in a straight line and asks store_status once. */
#pragma once

#include "store/store.h"

#include <sqlite3.h>
#include <stdatomic.h>

enum { STORE_VERSION = 2 };

struct store {
    sqlite3 *database;
    char *path;
    npgo_error *failure;
    atomic_bool is_interrupted;
    bool is_ready_for_queries;
    const struct batch *flushing;
};

/* Hands over the failure, if there was one. */
MUST_USE npgo_error *store_status(struct store *store);
/* Keeps SQLite's own message as the failure, unless `code` is a success. */
void store_check(struct store *store, int code);
void store_fail(struct store *store, npgo_error *cause);
/* Runs each statement of `script`, with `argument` as ?1 where that appears. */
void store_run(struct store *store, const char *script, int64_t argument);
/* The first column of the first row, or 0. */
int64_t store_ask(struct store *store, const char *sql);
int64_t store_version(struct store *store);
/* Takes the write lock, creating the file if need be, and gives the store the current tables and
 * views. Returns the version that it had, or 0. `is_much` says that many thousands of rows will
 * follow. */
int64_t store_begin_writing(struct store *store, bool is_much);
/* Commits, or after a failure rolls back. */
MUST_USE npgo_error *store_end(struct store *store);

/* Parameters are bound, and columns read, from left to right. */
struct statement {
    struct store *store;
    sqlite3_stmt *handle;
    int parameter, column;
};

struct statement statement_prepare(struct store *store, const char *sql);
void statement_free(struct statement *statement);
/* False after the last row, when the statement is ready to be bound again. */
bool statement_next(struct statement *statement);
/* Runs it to its end, and gives the first column of its first row, or 0. */
int64_t statement_run(struct statement *statement);

void bind_integer(struct statement *statement, int64_t value);
/* NULL if the value is `unknown`. */
void bind_unless(struct statement *statement, int64_t value, int64_t unknown);
/* NULL for NULL or "". Text and bytes must last until the statement has run. */
void bind_text(struct statement *statement, const char *text);
void bind_bytes(struct statement *statement, struct bytes bytes);

/* 0 for NULL. */
int64_t column_integer(struct statement *statement);
int64_t column_or(struct statement *statement, int64_t if_null);
/* "" for NULL. */
const char *column_text(struct statement *statement);
struct bytes column_bytes(struct statement *statement);
