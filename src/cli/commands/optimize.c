#include "cli/compiling.h"
#include "cli/console.h"
#include "cli/measuring.h"

#include <netpgo/optimize.h>

typedef VEC(struct npgo_aot_reason) reason_vec;

/* The compiler's reasons, and then those of the methods that never reached it. */
static void list_reasons(const struct npgo_optimize_summary *summary,
                         const struct npgo_aot_summary *compiled, reason_vec *reasons)
{
    for (size_t i = 0; i < compiled->reason_count; i++)
        vec_push(reasons, compiled->reasons[i]);
    const struct npgo_aot_reason others[] = {
        {"its assembly is ReadyToRun already, but has no code for it",
         summary->passed_over_methods},
        {"it is made at run time, as compiled expressions are",
         summary->before.dynamic_methods - summary->spared_stubs},
        {"the trace does not say which method it is", summary->unnamed_methods},
    };
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        if (others[i].method_count)
            vec_push(reasons, others[i]);
    }
}

static void print_json(FILE *stream, const struct npgo_optimize_summary *summary,
                       const struct npgo_aot_summary *compiled)
{
    static const char *const VERDICTS[] = {
        [NPGO_NO_DIFFERENCE] = "no difference", [NPGO_FASTER] = "faster", [NPGO_SLOWER] = "slower"};
    AUTO_PTR(cJSON_Delete) cJSON *object = compiling_json(compiled);
    json_add_u64(object, "profiled", summary->profiled_methods);
    json_add_text(object, "timed_until", finish_line_text(summary->finish_line));
    json_add_u64(object, "rounds", summary->rounds);
    json_add_text(object, "verdict", VERDICTS[summary->verdict]);
    startup_add_json(cJSON_AddObjectToObject(object, "before"), &summary->before, summary->rounds);
    if (summary->has_after)
        startup_add_json(cJSON_AddObjectToObject(object, "after"), &summary->after,
                         summary->rounds);
    json_print(stream, object);
}

static void print_verdict(FILE *stream, const struct npgo_optimize_summary *summary)
{
    double ratio = summary->before.seconds / summary->after.seconds;
    fprintf(stream, "\nMedians of %u, with their quartiles: ", summary->rounds);
    if (summary->verdict == NPGO_FASTER)
        fprintf(stream, "%.2f times as fast\n", ratio);
    else if (summary->verdict == NPGO_SLOWER)
        fprintf(stream, "slower, taking %.2f times as long\n", 1 / ratio);
    else
        fputs(summary->verdict ? "no difference\n" : "too few rounds to tell\n", stream);
}

static void print_summary(FILE *stream, const char *output,
                          const struct npgo_optimize_summary *summary,
                          const struct npgo_aot_summary *compiled)
{
    compiling_print_outcome(stream, compiled, output);
    AUTO_VEC reason_vec reasons = {0};
    list_reasons(summary, compiled, &reasons);
    compiling_print_reasons(stream, reasons.items, reasons.count);
    if (!summary->has_after)
        return;
    fputc('\n', stream);
    startups_print(stream, summary->finish_line, 2, (const char *[]){"before", "after"},
                   (const struct npgo_startup *[]){&summary->before, &summary->after});
    if (summary->rounds)
        print_verdict(stream, summary);
}

static npgo_error *read_flags(const struct args *args, const struct npgo_log *log,
                              struct npgo_optimize_options *options)
{
    *options = (struct npgo_optimize_options){
        .run = {.show_child_io = args_switch(args, "--show-child-io", false), .log = log},
        .output = args_text(args, "--output"),
        .profile = args_text(args, "--save-profile"),
        .no_measure = args_switch(args, "--no-measure", false),
        .measure = args_switch(args, "--measure", false),
        .map = args_text(args, "--map"),
    };
    if (options->measure && options->no_measure)
        return error_usage("--measure and --no-measure contradict each other");
    TRY(compiling_flags_read(args, log, &options->compiling));
    if (!args_text(args, "--nearby"))
        options->compiling.nearby = NPGO_USUAL_NEARBY;
    bool runs_once = options->no_measure || !(options->measure || args_text(args, "--rounds"));
    return running_flags_read(args, options->run.show_child_io && runs_once, &options->run,
                              &options->visit, &options->rounds);
}

static npgo_error *run(const struct args *args, int *status)
{
    (void)status;
    struct npgo_log log = console_log(NPGO_LOG_INFO);
    struct npgo_optimize_options options;
    TRY(read_flags(args, &log, &options));
    AUTO_PTR(npgo_aot_free) npgo_aot *result = NULL;
    options.result = &result;
    struct npgo_optimize_summary summary;
    AUTO_PTR(npgo_error_free) npgo_error *error = npgo_optimize(&options, &summary);
    if (result)
        TRY(compiling_report(args, result));
    if (error)
        return TAKE(error);
    FILE *stream = options.run.show_child_io ? stderr : stdout;
    if (args_switch(args, "--json", false))
        print_json(stream, &summary, npgo_aot_summary(result));
    else
        print_summary(stream, options.output, &summary, npgo_aot_summary(result));
    return NULL;
}

static const struct flag FLAGS[] = {
    OUTPUT_FLAGS,
    {"--save-profile", "FILE", "keep the profile, for `aot` or a later build"},
    {"--measure", NULL, "then run both copies several times, and compare them; --rounds does too"},
    {"--no-measure", NULL, "run the app once, which is the default"},
    RUNNING_FLAGS,
    {"--show-child-io", NULL, "give the traced run our standard streams"},
    COMPILING_FLAGS,
    {"--json", NULL, "print the summary as JSON"},
    {0},
};

const struct command command_optimize = {
    .name = "optimize",
    .summary = "Trace one run of an app, and compile a copy that starts faster",
    .group = GROUP_COMPILE,
    .takes_command = true,
    .flags = FLAGS,
    .details = "The app is run once, unless --measure is given.\n\n"
               "  netpgo optimize -o fast -- dotnet publish/app.dll --typical-arguments\n"
               "  netpgo optimize -o fast --url http://localhost:5000/ -- publish/server\n",
    .run = run,
};
