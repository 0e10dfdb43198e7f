/* report allocations, locks, exceptions and loads */
#include "cli/report_output.h"

#include <inttypes.h>

/* The words for one kind of cost: for people, then for JSON. */
static const struct wording {
    const char *title, *count, *unit, *subject;
    const char *key, *amount_key, *subject_key;
    double amount_per_unit;
} WORDINGS[] = {
    [NPGO_COST_EXCEPTIONS] = {"Exceptions", "Thrown", NULL, "Type", "exceptions", NULL, "type"},
    [NPGO_COST_ALLOCATIONS] = {"Allocations", "Samples", "MB", "Type", "allocations", "bytes",
                               "type", 1e6},
    [NPGO_COST_LOCK_WAITS] = {"Waits for locks", "Waits", "ms", NULL, "lock_waits", "ns", NULL,
                              1e6},
    [NPGO_COST_ASSEMBLY_LOADS] = {"Assembly loads", "Loads", "ms", "Assembly", "assembly_loads",
                                  "ns", "assembly", 1e6},
    [NPGO_COST_TYPE_LOADS] = {"Type loads", "Loads", "ms", "Type", "type_loads", "ns", "type", 1e6},
    [NPGO_COST_CLASS_CONSTRUCTORS] = {"Class constructors", "Samples", "ms", "Type",
                                      "class_constructors", "ns", "type", 1e6},
};

static void add_figures(cJSON *object, const struct wording *words, uint64_t runs,
                        const struct npgo_cost *cost)
{
    report_add_recorded(object, "count", runs, (int64_t)cost->count);
    if (words->amount_key)
        report_add_recorded(object, words->amount_key, runs, cost->amount);
}

static void add_rows(cJSON *object, const struct wording *words, const char *key,
                     const struct npgo_cost *costs, size_t count)
{
    AUTO_FREE char *name = str_format("by_%s", key);
    cJSON *list = cJSON_AddArrayToObject(object, name);
    for (size_t i = 0; i < count; i++) {
        cJSON *row = json_append_object(list);
        json_add_text(row, key, costs[i].name);
        add_figures(row, words, 1, &costs[i]);
    }
}

static void add_report(const struct report_request *request, const struct wording *words,
                       const struct npgo_cost_report *report, cJSON *summary)
{
    cJSON *object = cJSON_AddObjectToObject(summary, words->key);
    add_figures(object, words, report->runs_recorded, &report->total);
    if (words->subject_key)
        add_rows(object, words, words->subject_key, report->subjects,
                 report_rows(request, report->subject_count));
    add_rows(object, words, "method", report->sites, report_rows(request, report->site_count));
    report_add_notes(object, report->notes);
}

static void print_table(const struct wording *words, const char *heading, struct npgo_cost total,
                        const struct npgo_cost *costs, size_t count)
{
    if (count)
        printf("\n  Share %*s%9s  %s\n", words->unit ? 10 : 0, words->unit ? words->unit : "",
               words->count, heading);
    for (const struct npgo_cost *cost = costs; count--; cost++) {
        if (words->unit)
            printf("%6.1f%% %10.1f", report_percent((double)cost->amount, (double)total.amount),
                   (double)cost->amount / words->amount_per_unit);
        else
            printf("%6.1f%% ", report_percent((double)cost->count, (double)total.count));
        printf("%9" PRIu64, cost->count);
        report_print_name(cost->name);
    }
}

static void print_report(const struct report_request *request, const struct wording *words,
                         const struct npgo_cost_report *report)
{
    printf("%s: ", words->title);
    if (!report->runs_recorded)
        printf("not recorded\n");
    else if (words->unit)
        printf("%.1f %s\n", (double)report->total.amount / words->amount_per_unit, words->unit);
    else
        printf("%" PRIu64 "\n", report->total.count);
    if (words->subject)
        print_table(words, words->subject, report->total, report->subjects,
                    report_rows(request, report->subject_count));
    print_table(words, "Call site", report->total, report->sites,
                report_rows(request, report->site_count));
    report_print_notes(report->notes);
}

static npgo_error *print_kinds(const struct report_request *request, enum npgo_cost_kind first,
                               enum npgo_cost_kind last)
{
    AUTO_PTR(cJSON_Delete) cJSON *summary = report_summary(request);
    for (enum npgo_cost_kind kind = first; kind <= last; kind++) {
        AUTO_PTR(npgo_cost_report_free)
        struct npgo_cost_report *report = npgo_report_costs(request->trace, kind, request->until);
        if (request->as_json) {
            add_report(request, &WORDINGS[kind], report, summary);
            continue;
        }
        if (kind != first)
            putchar('\n');
        print_report(request, &WORDINGS[kind], report);
    }
    if (request->as_json)
        json_print(stdout, summary);
    return NULL;
}

npgo_error *print_loads(const struct report_request *request)
{
    return print_kinds(request, NPGO_COST_ASSEMBLY_LOADS, NPGO_COST_CLASS_CONSTRUCTORS);
}

npgo_error *print_allocations(const struct report_request *request)
{
    return print_kinds(request, NPGO_COST_ALLOCATIONS, NPGO_COST_ALLOCATIONS);
}

npgo_error *print_locks(const struct report_request *request)
{
    return print_kinds(request, NPGO_COST_LOCK_WAITS, NPGO_COST_LOCK_WAITS);
}

npgo_error *print_exceptions(const struct report_request *request)
{
    return print_kinds(request, NPGO_COST_EXCEPTIONS, NPGO_COST_EXCEPTIONS);
}
