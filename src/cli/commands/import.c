#include "base/json.h"
#include "cli/console.h"
#include "cli/reading.h"

#include <inttypes.h>

static void add_summary(cJSON *object, const char *path, const struct npgo_import_summary *summary)
{
    json_add_text(object, "input", path);
    json_add_u64(object, "traces", summary->recordings);
    json_add_u64(object, "merged", summary->merged);
    reading_add_totals(
        object, (struct reading_totals){summary->events, summary->lost_events, summary->truncated});
    json_add_u64(object, "modules", summary->modules);
    json_add_u64(object, "methods", summary->methods);
    json_add_u64(object, "compilations", summary->compilations);
}

static void print_summary(const char *path, const struct npgo_import_summary *summary)
{
    console_print(stdout,
                  "%s: %" PRIu64 " events (%" PRIu64 " lost%s), %" PRIu64 " modules, %" PRIu64
                  " methods, %" PRIu64 " compilations%s\n",
                  path, summary->events, summary->lost_events,
                  summary->truncated ? ", cut short" : "", summary->modules, summary->methods,
                  summary->compilations, summary->merged ? "; merged with an earlier import" : "");
}

static npgo_error *run(const struct args *args, int *status)
{
    struct npgo_log log = console_log(NPGO_LOG_INFO);
    AUTO(reading_free) struct reading reading = reading_from(args, NPGO_FOR_ANYTHING, &log);
    AUTO_PTR(npgo_store_close) npgo_store *store = NULL;
    TRY(npgo_store_open(args_text(args, "--output"), &store));
    bool as_json = args_switch(args, "--json", false);
    AUTO_PTR(cJSON_Delete) cJSON *result = cJSON_CreateObject();
    cJSON *imported = cJSON_AddArrayToObject(result, "imported");
    for (const char *const *path = args->operands.items; *path; path++) {
        struct npgo_import_summary summary;
        AUTO_PTR(npgo_error_free)
        npgo_error *error = npgo_store_import(store, *path, &reading.options, &summary);
        if (error && npgo_error_kind(error) == NPGO_ERROR_USAGE)
            return TAKE(error);
        if (error) { /* one bad file does not stop the import of the others */
            console_error(error);
            *status = EXIT_FAILED;
        } else if (as_json) {
            add_summary(json_append_object(imported), *path, &summary);
        } else {
            print_summary(*path, &summary);
        }
    }
    if (as_json)
        json_print(stdout, result);
    return NULL;
}

const struct command command_import = {
    .name = "import",
    .summary = "Add traces to an SQLite store",
    .group = GROUP_EXAMINE,
    .operands = "TRACE...",
    .fewest_operands = 1,
    .most_operands = ANY_NUMBER,
    .flags =
        (const struct flag[]){
            {"--output -o", "STORE", "the store, which is created if it is absent", FLAG_REQUIRED},
            READING_FLAGS,
            JSON_FLAG,
            {0},
        },
    .details = "A recording that is imported again, with a wider filter or from a longer copy,\n"
               "gains what it lacked and still counts once.\n",
    .run = run,
};
