/* time_api TRACE FOLDER: what each call of the public API costs a program that is already running.
 * The calls take turns, and the least time of each is printed. */
#include "base/error.h"

#include <netpgo/create.h>
#include <netpgo/query.h>
#include <netpgo/report.h>
#include <netpgo/store.h>
#include <stdio.h>
#include <uv.h>

enum { ROUNDS = 5, MOST_CALLS = 16 };

struct stopwatch {
    const char *calls[MOST_CALLS];
    uint64_t least[MOST_CALLS];
    size_t next;
};

static void note(struct stopwatch *watch, const char *call, uint64_t start)
{
    uint64_t elapsed = uv_hrtime() - start, *least = &watch->least[watch->next];
    *least = *least ? MIN_OF(*least, elapsed) : elapsed;
    watch->calls[watch->next++] = call;
}

#define TIMED(watch, call, ...)                                                                    \
    do {                                                                                           \
        uint64_t start = uv_hrtime();                                                              \
        TRY(call(__VA_ARGS__));                                                                    \
        note(watch, #call, start);                                                                 \
    } while (0)

DEFINE_AUTO_PTR(npgo_trace_close, npgo_trace)
DEFINE_AUTO_PTR(npgo_profile_free, npgo_profile)
DEFINE_AUTO_PTR(npgo_store_close, npgo_store)
DEFINE_AUTO_PTR(npgo_database_close, npgo_database)

static bool accept_cells(void *context, const struct npgo_cell *cells, size_t count)
{
    (void)context, (void)cells, (void)count;
    return true;
}

static npgo_error *time_profile(struct stopwatch *watch, const char *input, const char *folder)
{
    AUTO_FREE char *file = str_format("%s/app.mibc", folder), *page = str_format("%s/page", folder);
    AUTO_PTR(npgo_trace_close) npgo_trace *trace = NULL;
    AUTO_PTR(npgo_profile_free) npgo_profile *made = NULL, *read = NULL;
    TIMED(watch, npgo_trace_open, input, NULL, &trace);
    TIMED(watch, npgo_profile_create, trace, NULL, &made, NULL);
    TIMED(watch, npgo_profile_save, made, file, NULL);
    TIMED(watch, npgo_profile_open, file, NULL, NULL, &read);
    TIMED(watch, npgo_report_html, trace, page);
    return NULL;
}

static npgo_error *time_store(struct stopwatch *watch, const char *input, const char *folder)
{
    AUTO_FREE char *file = str_format("%s/app.db", folder);
    remove(file);
    AUTO_PTR(npgo_store_close) npgo_store *store = NULL;
    AUTO_PTR(npgo_database_close) npgo_database *database = NULL;
    TRY(npgo_store_open(file, &store));
    TIMED(watch, npgo_store_import, store, input, NULL, NULL);
    TIMED(watch, npgo_database_open, file, NULL, &database);
    struct npgo_result_reader reader = {NULL, accept_cells, accept_cells};
    TIMED(watch, npgo_database_query, database, "SELECT * FROM startup_methods", &reader);
    return NULL;
}

static npgo_error *time_calls(const char *input, const char *folder)
{
    struct stopwatch watch = {0};
    for (int round = 0; round < ROUNDS; round++) {
        watch.next = 0;
        TRY(time_profile(&watch, input, folder));
        TRY(time_store(&watch, input, folder));
    }
    for (size_t i = 0; i < watch.next; i++)
        printf("  %-34s%10.1f ms\n", watch.calls[i], (double)watch.least[i] / 1e6);
    return NULL;
}

int main(int argc, char **argv)
{
    AUTO_PTR(npgo_error_free)
    npgo_error *error =
        argc == 3 ? time_calls(argv[1], argv[2]) : error_usage("usage: time_api TRACE FOLDER");
    if (error)
        fprintf(stderr, "%s\n", npgo_error_message(error));
    return error != NULL;
}
