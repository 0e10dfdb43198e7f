/* What `report` prints: a file for each kind, and here what they share. */
#pragma once

#include "cli/reading.h"

#include <netpgo/report.h>

DEFINE_AUTO_PTR(npgo_cost_report_free, struct npgo_cost_report)

struct report_request {
    const struct args *args;
    int64_t rows, until;
    bool as_json;
    const npgo_trace *trace, *baseline; /* the second may be NULL */
};

typedef npgo_error *report_printer(const struct report_request *request);
report_printer print_top, print_startup;
report_printer print_loads, print_allocations, print_locks, print_exceptions;

double report_percent(double part, double all);
double report_milliseconds(int64_t nanoseconds);
size_t report_rows(const struct report_request *request, size_t available);
/* Ends a row with a name, or "[none]". */
void report_print_name(const char *name);
void report_print_notes(const char *const *notes);
void report_print_changes(const char *heading, const struct npgo_change *changes, size_t count);

/* The JSON that every report starts with. */
cJSON *report_summary(const struct report_request *request);
/* Null unless some run recorded it. */
void report_add_recorded(cJSON *object, const char *name, uint64_t runs, int64_t value);
void report_add_notes(cJSON *object, const char *const *notes);
void report_add_changes(cJSON *object, const char *name, const struct npgo_change *changes,
                        size_t count);
