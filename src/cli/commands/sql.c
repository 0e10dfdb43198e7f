#include "base/host.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/reading.h"
#include "cli/results.h"

#include <signal.h>
#include <unistd.h>

static npgo_database *volatile querying;

static void interrupt_query(int number)
{
    signal(number, SIG_DFL);
    npgo_database_interrupt(querying); /* NOLINT(bugprone-signal-handler): it sets a flag */
}

static npgo_error *read_query(const struct args *args, char **query)
{
    const char *file = args_text(args, "--file");
    const char *typed = args->operands.count > 1 ? args->operands.items[1] : NULL;
    if (file && typed)
        return error_usage("there is both a query and --file. Give one of them");
    if (typed && strcmp(typed, "-") != 0) {
        *query = str_copy(typed);
        return NULL;
    }
    if (!file && !typed && host_is_terminal(STDIN_FILENO))
        return error_usage("there is no query. Try \"SELECT * FROM hot_methods LIMIT 10\"");
    file = file ? file : "-";
    if (strcmp(file, "-") == 0 && strcmp(args->operands.items[0], "-") == 0)
        return error_usage("the trace and the query cannot both be on standard input");
    return text_read_file(file, query);
}

static npgo_error *run(const struct args *args, int *status)
{
    static const char *const FORMATS[] = {
        [RESULTS_AS_TABLE] = "table", [RESULTS_AS_CSV] = "csv", [RESULTS_AS_JSON] = "json", NULL};
    (void)status;
    int format = args_switch(args, "--json", false) ? RESULTS_AS_JSON : RESULTS_AS_TABLE;
    TRY(args_choice(args, "--format", FORMATS, &format));
    AUTO_FREE char *query = NULL;
    TRY(read_query(args, &query));
    struct npgo_log log = console_log(NPGO_LOG_INFO);
    AUTO(reading_free) struct reading reading = reading_from(args, NPGO_FOR_ANYTHING, &log);
    AUTO_PTR(npgo_database_close) npgo_database *database = NULL;
    TRY(npgo_database_open(args->operands.items[0], &reading.options, &database));

    /* A second Ctrl-C ends the program, in case it is held up outside the query. */
    querying = database;
    void (*before)(int) = signal(SIGINT, interrupt_query);
    AUTO(result_printer_finish) struct result_printer printer = {format};
    struct npgo_result_reader reader = result_printer_reader(&printer);
    npgo_error *error = npgo_database_query(database, query, &reader);
    signal(SIGINT, before);
    return error;
}

const struct command command_sql = {
    .name = "sql",
    .summary = "Query a trace or a store",
    .group = GROUP_EXAMINE,
    .operands = "TRACE_OR_STORE [QUERY]",
    .fewest_operands = 1,
    .most_operands = 2,
    .flags =
        (const struct flag[]){
            {"--file -f", "FILE", "read the query from a file (default: standard input)"},
            {"--format", "FORMAT", "table (default), csv or json"},
            {"--json", NULL, "the same as --format json"},
            READING_FLAGS,
            {0},
        },
    .details = "Views: hot_methods, call_edges, startup_methods, jit_by_assembly, tier_changes,\n"
               "precompiled_misses, gc_pauses, weak_reference_waits, events.\n\n"
               "  netpgo sql app.nettrace \"SELECT * FROM hot_methods LIMIT 10\"\n",
    .run = run,
};
