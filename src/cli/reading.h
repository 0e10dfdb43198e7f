/* What every command that reads a trace shares. */
#pragma once

#include "base/json.h"
#include "cli/args.h"

#include <netpgo/query.h>
#include <netpgo/store.h>

DEFINE_AUTO_PTR(npgo_trace_close, npgo_trace)
DEFINE_AUTO_PTR(npgo_store_close, npgo_store)
DEFINE_AUTO_PTR(npgo_database_close, npgo_database)

/* clang-format off */
#define READING_FLAGS \
    {"--providers", "LIST", "keep only these events, as Name:Keywords:Level, and those they depend on", FLAG_REPEATS}, \
    {"--strict", NULL, "fail on a trace that is damaged, cut short or lost events"}
#define JSON_FLAG {"--json", NULL, "print the summary as JSON"}
/* clang-format on */

/* The options that READING_FLAGS ask for. */
struct reading {
    struct npgo_read_options options;
    char *providers;
};

/* The log must outlive the options. */
struct reading reading_from(const struct args *args, enum npgo_purpose purpose,
                            const struct npgo_log *log);
void reading_free(struct reading *reading);

MUST_USE npgo_error *reading_open(const struct args *args, const char *path,
                                  enum npgo_purpose purpose, const struct npgo_log *log,
                                  npgo_trace **trace);

/* What every summary says of its input. */
struct reading_totals {
    uint64_t events, lost_events;
    bool truncated;
};

struct reading_totals reading_totals(const npgo_trace *trace);
void reading_add_totals(cJSON *summary, struct reading_totals totals);
