#include "cli/console.h"
#include "cli/report_output.h"
#include "trace/event.h"

#include <strings.h>

static npgo_error *print_page(const struct report_request *request)
{
    return npgo_report_html_against(request->trace, request->baseline,
                                    args_text(request->args, "--output"));
}

static const struct kind {
    const char *name;
    report_printer *print;
    enum npgo_purpose purpose;
    int64_t rows;
    const char *flags;
} KINDS[] = {
    {"topN", print_top, NPGO_FOR_HOT_METHODS, 5,
     "--number --inclusive --verbose --wall --baseline --json"},
    {"startup", print_startup, NPGO_FOR_REPORT, 10, "--number --until --baseline --json"},
    {"loads", print_loads, NPGO_FOR_REPORT, 10, "--number --until --json"},
    {"allocations", print_allocations, NPGO_FOR_REPORT, 10, "--number --until --json"},
    {"locks", print_locks, NPGO_FOR_REPORT, 10, "--number --until --json"},
    {"exceptions", print_exceptions, NPGO_FOR_REPORT, 10, "--number --until --json"},
    {"html", print_page, NPGO_FOR_REPORT, 0, "--output --baseline"},
};

static npgo_error *refuse_other_flags(const struct args *args, const struct kind *kind)
{
    static const char *const FLAGS[] = {"--number", "--inclusive", "--verbose", "--wall",
                                        "--json",   "--until",     "--output",  "--baseline"};
    for (size_t i = 0; i < COUNT_OF(FLAGS); i++)
        if (args_list(args, FLAGS[i]).count && !strstr(kind->flags, FLAGS[i]))
            return error_usage("%s does not apply to the %s report", FLAGS[i], kind->name);
    if (kind->print == print_page && !args_text(args, "--output"))
        return error_usage("the html report needs a file. Name one with -o");
    return NULL;
}

static npgo_error *read_request(const struct args *args, const struct kind *kind,
                                struct report_request *request)
{
    TRY(refuse_other_flags(args, kind));
    *request =
        (struct report_request){args, kind->rows, INT64_MAX, args_switch(args, "--json", false)};
    TRY(args_integer(args, "--number", 0, INT32_MAX, &request->rows));
    if (!args_text(args, "--until"))
        return NULL;
    double seconds = 0;
    TRY(args_number(args, "--until", &seconds));
    if (!(seconds > 0 && seconds < INT32_MAX))
        return error_usage("--until takes a number of seconds above 0");
    request->until = (int64_t)(seconds * NANOSECONDS_PER_SECOND);
    return NULL;
}

static npgo_error *run(const struct args *args, int *status)
{
    (void)status;
    const struct kind *kind = KINDS;
    while (strcasecmp(kind->name, args->operands.items[1]) != 0)
        if (++kind == KINDS + COUNT_OF(KINDS))
            return error_usage(
                "there is no report '%s'. Name the trace, then topN, startup, loads, "
                "allocations, locks, exceptions or html",
                args->operands.items[1]);
    struct report_request request;
    TRY(read_request(args, kind, &request));
    struct npgo_log log = console_log(NPGO_LOG_INFO);
    AUTO_PTR(npgo_trace_close) npgo_trace *trace = NULL;
    AUTO_PTR(npgo_trace_close) npgo_trace *baseline = NULL;
    TRY(reading_open(args, args->operands.items[0], kind->purpose, &log, &trace));
    if (args_text(args, "--baseline"))
        TRY(reading_open(args, args_text(args, "--baseline"), kind->purpose, &log, &baseline));
    request.trace = trace;
    request.baseline = baseline;
    return kind->print(&request);
}

const struct command command_report = {
    .name = "report",
    .summary = "Show hot methods, start-up, allocations, locks or exceptions, or a web page",
    .group = GROUP_EXAMINE,
    .stands_in_for = TOOL_DOTNET_TRACE,
    .operands = "TRACE topN|startup|loads|allocations|locks|exceptions|html",
    .fewest_operands = 2,
    .most_operands = 2,
    .flags =
        (const struct flag[]){
            {"--number -n", "N", "how many rows (default: 5 for topN, else 10)"},
            {"--inclusive", NULL, "topN: order by the time in a method and all that it calls"},
            {"--verbose -v", NULL, "topN: show parameters"},
            {"--wall", NULL, "topN: also count threads that wait or are in native code"},
            {"--until", "SECONDS", "only what began this early in the trace; not for topN or html"},
            {"--baseline", "TRACE", "topN, startup, html: what changed since this trace"},
            {"--output -o", "FILE", "html: the page to write"},
            READING_FLAGS,
            JSON_FLAG,
            {0},
        },
    .run = run,
};
