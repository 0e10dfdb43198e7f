/* Read-only SQL over a store, or over a trace as if it had been imported into one. */
#ifndef NETPGO_QUERY_H
#define NETPGO_QUERY_H

#include <netpgo/trace.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct npgo_database npgo_database;

/* Takes whatever npgo_trace_open takes. The options' purpose is ignored. */
npgo_error *npgo_database_open(const char *path, const struct npgo_read_options *options,
                               npgo_database **database);
void npgo_database_close(npgo_database *database);

enum npgo_cell_kind {
    NPGO_CELL_NULL,
    NPGO_CELL_INTEGER,
    NPGO_CELL_REAL,
    NPGO_CELL_TEXT,
    NPGO_CELL_BLOB
};

struct npgo_cell {
    enum npgo_cell_kind kind;
    int64_t integer;
    const char *data; /* as SQLite spells it, numbers too; a blob's own bytes */
    size_t size;
};

/* Cells last until the call returns. A function that returns false ends the query, with no error.
 */
struct npgo_result_reader {
    void *context;
    /* Once for each statement that has a result; the cells are the columns' names. */
    bool (*on_columns)(void *context, const struct npgo_cell *names, size_t count);
    bool (*on_row)(void *context, const struct npgo_cell *cells, size_t count);
};

/* Runs each statement of `sql`, and refuses any that would write or attach a file. */
npgo_error *npgo_database_query(npgo_database *database, const char *sql,
                                const struct npgo_result_reader *reader);
/* The database's traces, of which npgo_profile_create takes only the methods that the query
 * selects: the values of its column `method_id`. */
npgo_error *npgo_database_select_methods(npgo_database *database, const char *sql,
                                         npgo_trace **trace);
/* Makes the running query fail, and all later ones. For signal handlers and other threads. */
void npgo_database_interrupt(npgo_database *database);

#ifdef __cplusplus
}
#endif
#endif
