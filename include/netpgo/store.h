/* Keeping traces in an SQLite store. npgo_trace_open reads one back. */
#ifndef NETPGO_STORE_H
#define NETPGO_STORE_H

#include <netpgo/trace.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct npgo_store npgo_store;

/* Refuses a file that is not a store. One that is absent appears with the first import. */
npgo_error *npgo_store_open(const char *path, npgo_store **store);
void npgo_store_close(npgo_store *store);

struct npgo_import_summary {
    uint64_t recordings;
    uint64_t merged; /* of those, how many the store already had a copy of */
    uint64_t events, lost_events;
    bool truncated;
    uint64_t modules, methods, compilations;
};

/* Adds whatever npgo_trace_open takes, in one transaction a recording. A recording that the store
 * already holds gains what it lacked, and still counts once. `summary` may be NULL. */
npgo_error *npgo_store_import(npgo_store *store, const char *path,
                              const struct npgo_read_options *options,
                              struct npgo_import_summary *summary);

#ifdef __cplusplus
}
#endif
#endif
