#include "base/text.h"
#include "cli/console.h"
#include "cli/reading.h"
#include "trace/event.h"

#include <netpgo/report.h>

#include <inttypes.h>
#include <strings.h>

DEFINE_AUTO_PTR(npgo_hot_report_free, struct npgo_hot_report)
DEFINE_AUTO_PTR(npgo_startup_report_free, struct npgo_startup_report)

/* What the flags ask for, read before the trace is. */
struct request {
    const struct args *args;
    int64_t rows, until;
    bool as_json;
};

static double percent(uint64_t part, uint64_t all)
{
    return all ? 100 * (double)part / (double)all : 0;
}

static double milliseconds(int64_t nanoseconds)
{
    return (double)nanoseconds / NANOSECONDS_PER_MILLISECOND;
}

static cJSON *summary_of(const npgo_trace *trace)
{
    cJSON *summary = cJSON_CreateObject();
    reading_add_totals(summary, reading_totals(trace));
    return summary;
}

static void print_hot_json(const npgo_trace *trace, const struct npgo_hot_report *hot, size_t rows)
{
    AUTO_PTR(cJSON_Delete) cJSON *summary = summary_of(trace);
    json_add_i64(summary, "interval_ns", hot->interval_ns);
    json_add_u64(summary, "running_samples", hot->running_samples);
    json_add_u64(summary, "native_samples", hot->native_samples);
    json_add_u64(summary, "waiting_samples", hot->waiting_samples);
    json_add_u64(summary, "cut_samples", hot->cut_samples);
    json_add_u64(summary, "unnamed_samples", hot->unnamed_samples);
    cJSON *methods = cJSON_AddArrayToObject(summary, "methods");
    for (const struct npgo_hot_method *each = hot->methods; each < hot->methods + rows; each++) {
        cJSON *method = json_append_object(methods);
        json_add_text(method, "method", each->name);
        json_add_text(method, "assembly", each->assembly);
        json_add_u64(method, "self_samples", each->self_samples);
        json_add_u64(method, "total_samples", each->total_samples);
        json_add_u64(method, "safe_point_samples", each->safe_point_samples);
        cJSON_AddBoolToObject(method, "is_inflated", each->is_inflated);
    }
    json_print(stdout, summary);
}

static void print_hot_row(const struct npgo_hot_method *method, size_t rank, uint64_t all,
                          bool verbose)
{
    console_print(stdout, "%4zu %8.2f%% %8.2f%% %8" PRIu64 " %c ", rank,
                  percent(method->total_samples, all), percent(method->self_samples, all),
                  method->self_samples, method->is_inflated ? '*' : ' ');
    bool has_parameters = strlen(method->name + method->short_name_size) > strlen("()");
    AUTO_FREE char *name =
        verbose || !has_parameters
            ? str_copy(method->name)
            : str_format("%.*s(...)", (int)method->short_name_size, method->name);
    console_print_name(stdout, name);
    putchar('\n');
}

static void print_hot_notes(const struct npgo_hot_report *hot, size_t rows)
{
    bool has_inflated = false;
    for (size_t i = 0; i < rows; i++)
        has_inflated |= hot->methods[i].is_inflated;
    if (has_inflated)
        printf(
            "\n* Inflated: sampled mostly at a safe point, where the runtime stops threads, so it "
            "also\n  collects the time of code that ran before it. Trust its callers' totals.\n");
    if (hot->cut_samples)
        printf("\n%.1f%% of the stacks were cut at 100 frames, so outer methods' totals are low.\n",
               percent(hot->cut_samples, hot->counted_samples));
    if (hot->unnamed_samples)
        printf("\n%.1f%% of the samples are in code that the trace does not name. Rundown, or the "
               "runtime's\nJIT and entry-point events, name code.\n",
               percent(hot->unnamed_samples, hot->counted_samples));
}

static npgo_error *report_top(const struct request *request, const npgo_trace *trace)
{
    struct npgo_hot_options options = {args_switch(request->args, "--inclusive", false),
                                       args_switch(request->args, "--wall", false)};
    AUTO_PTR(npgo_hot_report_free) struct npgo_hot_report *hot = npgo_report_hot(trace, &options);
    size_t rows = MIN_OF((size_t)request->rows, hot->method_count);
    if (request->as_json) {
        print_hot_json(trace, hot, rows);
        return NULL;
    }
    if (!hot->running_samples && !hot->native_samples && !hot->waiting_samples) {
        printf("There are no samples. Collect with the provider " SAMPLE_PROFILER_PROVIDER ".\n");
        return NULL;
    }
    printf("Samples of %g ms: %" PRIu64 " running, %" PRIu64 " in native code, %" PRIu64
           " waiting\n",
           milliseconds(hot->interval_ns), hot->running_samples, hot->native_samples,
           hot->waiting_samples);
    if (!hot->counted_samples) {
        printf("No thread was running managed code. --wall counts the other samples too.\n");
        return NULL;
    }
    printf("Top %zu by %s %s time\n\n   # Inclusive Exclusive  Samples   Method\n", rows,
           options.by_total ? "inclusive" : "exclusive", options.wall_time ? "wall" : "running");
    for (size_t i = 0; i < rows; i++)
        print_hot_row(&hot->methods[i], i + 1, hot->counted_samples,
                      args_switch(request->args, "--verbose", false));
    print_hot_notes(hot, rows);
    return NULL;
}

/* Null unless some run recorded it. */
static void add_if_recorded(cJSON *object, const char *name, uint64_t runs, int64_t value)
{
    cJSON_AddItemToObject(object, name, runs ? json_i64(value) : cJSON_CreateNull());
}

static void add_cost(cJSON *object, const struct npgo_startup_report *startup,
                     const struct npgo_jit_cost *cost)
{
    add_if_recorded(object, "precompiled", startup->runs_with_precompiled,
                    (int64_t)cost->precompiled);
    add_if_recorded(object, "jitted", startup->runs_with_jit, (int64_t)cost->jitted);
    add_if_recorded(object, "generic", startup->runs_with_jit, (int64_t)cost->generic);
    add_if_recorded(object, "jit_ns", startup->runs_with_jit_times, cost->jit_ns);
    add_if_recorded(object, "recompiled", startup->runs_with_jit, (int64_t)cost->recompiled);
    add_if_recorded(object, "recompile_ns", startup->runs_with_jit_times, cost->recompile_ns);
}

static void print_startup_json(const npgo_trace *trace, const struct npgo_startup_report *startup,
                               size_t rows)
{
    AUTO_PTR(cJSON_Delete) cJSON *summary = summary_of(trace);
    json_add_u64(summary, "runs", startup->runs);
    add_cost(summary, startup, &startup->total);
    json_add_u64(summary, "jitted_unseen", startup->jitted_unseen);
    add_if_recorded(summary, "gc_pauses", startup->runs_with_gc_pauses,
                    (int64_t)startup->gc_pauses);
    add_if_recorded(summary, "gc_pause_ns", startup->runs_with_gc_pauses, startup->gc_pause_ns);
    add_if_recorded(summary, "bridge_rounds", startup->bridge_rounds,
                    (int64_t)startup->bridge_rounds);
    add_if_recorded(summary, "bridge_ns", startup->bridge_rounds, startup->bridge_ns);
    cJSON *assemblies = cJSON_AddArrayToObject(summary, "assemblies");
    for (size_t i = 0; i < MIN_OF(rows, startup->assembly_count); i++) {
        cJSON *assembly = json_append_object(assemblies);
        json_add_text(assembly, "assembly", startup->assemblies[i].assembly);
        add_cost(assembly, startup, &startup->assemblies[i]);
    }
    cJSON *methods = cJSON_AddArrayToObject(summary, "methods");
    for (size_t i = 0; i < MIN_OF(rows, startup->method_count); i++) {
        cJSON *method = json_append_object(methods);
        json_add_text(method, "method", startup->methods[i].name);
        json_add_text(method, "assembly", startup->methods[i].assembly);
        add_if_recorded(method, "jit_ns", startup->runs_with_jit_times, startup->methods[i].jit_ns);
    }
    json_print(stdout, summary);
}

/* A line of the totals, with how many runs recorded its count and its time. */
struct total_line {
    const char *title;
    uint64_t count, runs;
    int64_t time;
    uint64_t timed_runs;
    const char *remark;
};

static void print_total(const struct npgo_startup_report *startup, struct total_line line)
{
    if (!line.runs) {
        printf("%-19s not recorded\n", line.title);
        return;
    }
    printf("%-19s %8" PRIu64, line.title, line.count);
    if (line.timed_runs)
        printf(" %10.1f ms", milliseconds(line.time));
    if (line.remark)
        printf("  (%s)", line.remark);
    if (line.runs < startup->runs)
        printf("  recorded in %" PRIu64 " of the runs", line.runs);
    putchar('\n');
}

static void print_startup_totals(const struct npgo_startup_report *startup)
{
    const struct npgo_jit_cost *total = &startup->total;
    uint64_t with_jit = startup->runs_with_jit, timed = startup->runs_with_jit_times;
    uint64_t with_gc = startup->runs_with_gc_pauses;
    AUTO_FREE char *generic = str_format("%" PRIu64 " generic", total->generic);
    const struct total_line lines[] = {
        {"Precompiled", total->precompiled, startup->runs_with_precompiled},
        {"JIT for first calls", total->jitted, with_jit, total->jit_ns, timed, generic},
        {"JIT for later tiers", total->recompiled, with_jit, total->recompile_ns, timed},
        {"GC pauses", startup->gc_pauses, with_gc, startup->gc_pause_ns, with_gc},
    };
    if (startup->runs > 1)
        printf("Summed over %" PRIu64 " runs\n", startup->runs);
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        print_total(startup, lines[i]);
    if (startup->bridge_rounds)
        print_total(startup, (struct total_line){"GC bridge rounds", startup->bridge_rounds,
                                                 startup->runs, startup->bridge_ns, startup->runs});
    if (startup->jitted_unseen)
        printf("\nRundown lists %" PRIu64 " method%s that the JIT compiled outside the recorded "
               "events, not counted here.\n",
               startup->jitted_unseen, text_plural(startup->jitted_unseen));
    if (!timed)
        printf("\nJIT times were not recorded. Collect from the start, with " PGO_PROVIDERS ".\n");
}

static void print_cell(int width, int decimals, uint64_t runs, double value)
{
    if (runs)
        printf("%*.*f", width, decimals, value);
    else
        printf("%*s", width, "-");
}

static void print_assembly_row(const struct npgo_startup_report *startup,
                               const struct npgo_jit_cost *cost)
{
    print_cell(10, 1, startup->runs_with_jit_times, milliseconds(cost->jit_ns));
    print_cell(10, 0, startup->runs_with_jit, (double)cost->jitted);
    print_cell(9, 0, startup->runs_with_jit, (double)cost->generic);
    print_cell(13, 0, startup->runs_with_precompiled, (double)cost->precompiled);
    printf("  ");
    console_print_name(stdout, *cost->assembly ? cost->assembly : "[none]");
    putchar('\n');
}

static npgo_error *report_startup(const struct request *request, const npgo_trace *trace)
{
    AUTO_PTR(npgo_startup_report_free)
    struct npgo_startup_report *startup = npgo_report_startup(trace, request->until);
    size_t rows = (size_t)request->rows;
    if (request->as_json) {
        print_startup_json(trace, startup, rows);
        return NULL;
    }
    print_startup_totals(startup);
    for (size_t i = 0; i < MIN_OF(rows, startup->assembly_count); i++) {
        printf("%s", i ? "" : "\n    JIT ms  Compiled  Generic  Precompiled  Assembly\n");
        print_assembly_row(startup, &startup->assemblies[i]);
    }
    for (size_t i = 0; startup->total.jit_ns && i < MIN_OF(rows, startup->method_count); i++) {
        printf("%s%10.2f  ", i ? "" : "\n    JIT ms  Method\n",
               milliseconds(startup->methods[i].jit_ns));
        console_print_name(stdout, startup->methods[i].name);
        putchar('\n');
    }
    return NULL;
}

static npgo_error *report_page(const struct request *request, const npgo_trace *trace)
{
    return npgo_report_html(trace, args_text(request->args, "--output"));
}

static const struct kind {
    const char *name;
    npgo_error *(*run)(const struct request *request, const npgo_trace *trace);
    int64_t rows;
    const char *flags; /* each between spaces */
} KINDS[] = {
    {"topN", report_top, 5, " --number --inclusive --verbose --wall --json "},
    {"startup", report_startup, 10, " --number --until --json "},
    {"html", report_page, 0, " --output "},
};

static npgo_error *refuse_other_flags(const struct args *args, const struct kind *kind)
{
    static const char *const FLAGS[] = {"--number", "--inclusive", "--verbose", "--wall",
                                        "--json",   "--until",     "--output"};
    for (size_t i = 0; i < COUNT_OF(FLAGS); i++)
        if (args_list(args, FLAGS[i]).count && !strstr(kind->flags, FLAGS[i]))
            return error_usage("%s does not apply to the %s report", FLAGS[i], kind->name);
    if (kind->run == report_page && !args_text(args, "--output"))
        return error_usage("the html report needs a file. Name one with -o");
    return NULL;
}

static npgo_error *read_request(const struct args *args, const struct kind *kind,
                                struct request *request)
{
    TRY(refuse_other_flags(args, kind));
    *request = (struct request){args, kind->rows, INT64_MAX, args_switch(args, "--json", false)};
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
                "there is no report '%s'. Name the trace, then topN, startup or html",
                args->operands.items[1]);
    struct request request;
    TRY(read_request(args, kind, &request));
    struct npgo_log log = console_log(NPGO_LOG_INFO);
    AUTO_PTR(npgo_trace_close) npgo_trace *trace = NULL;
    TRY(reading_open(args, args->operands.items[0], NPGO_FOR_REPORT, &log, &trace));
    return kind->run(&request, trace);
}

const struct command command_report = {
    .name = "report",
    .summary = "Show the hottest methods, the cost of start-up, or both as a web page",
    .group = GROUP_EXAMINE,
    .stands_in_for = TOOL_DOTNET_TRACE,
    .operands = "TRACE topN|startup|html",
    .fewest_operands = 2,
    .most_operands = 2,
    .flags =
        (const struct flag[]){
            {"--number -n", "N", "how many rows (default: 5 for topN, 10 for startup)"},
            {"--inclusive", NULL, "topN: order by the time in a method and all that it calls"},
            {"--verbose -v", NULL, "topN: show parameters"},
            {"--wall", NULL, "topN: also count threads that wait or are in native code"},
            {"--until", "SECONDS", "startup: only what began this early in the trace"},
            {"--output -o", "FILE", "html: the page to write"},
            READING_FLAGS,
            JSON_FLAG,
            {0},
        },
    .run = run,
};
