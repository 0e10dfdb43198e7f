#include "base/json.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/stopping_flags.h"

#include <inttypes.h>
#include <netpgo/optimize.h>

enum { MOST_ROUNDS = 1000 };

static const char *const FINISH_LINES[] = {
    [NPGO_UNTIL_EXIT] = "exit", [NPGO_UNTIL_STOPPING_EVENT] = "stopping event"};

static void add_startup(cJSON *object, const struct npgo_startup *startup, bool is_timed)
{
    json_add_u64(object, "jit_methods", startup->jit_methods);
    cJSON_AddNumberToObject(object, "jit_seconds", startup->jit_seconds);
    cJSON_AddItemToObject(object, "seconds",
                          is_timed ? cJSON_CreateNumber(startup->seconds) : cJSON_CreateNull());
}

static void print_json(FILE *stream, const struct npgo_optimize_summary *summary)
{
    AUTO_PTR(cJSON_Delete) cJSON *object = cJSON_CreateObject();
    json_add_u64(object, "profiled", summary->profiled_methods);
    json_add_u64(object, "compiled", summary->compiled_methods);
    json_add_u64(object, "declined", summary->declined_methods);
    json_add_text(object, "timed_until", FINISH_LINES[summary->finish_line]);
    json_add_u64(object, "rounds", summary->rounds);
    add_startup(cJSON_AddObjectToObject(object, "before"), &summary->before, summary->rounds);
    if (summary->has_after)
        add_startup(cJSON_AddObjectToObject(object, "after"), &summary->after, summary->rounds);
    json_print(stream, object);
}

static void print_summary(FILE *stream, const char *output,
                          const struct npgo_optimize_summary *summary)
{
    const struct npgo_startup *before = &summary->before, *after = &summary->after;
    console_print(stream, "Compiled %zu method%s into %s\n", summary->compiled_methods,
                  text_plural(summary->compiled_methods), output);
    if (!summary->has_after)
        return;
    fprintf(stream, "\n%-28s%12s%12s\n", "", "before", "after");
    fprintf(stream, "%-28s%12" PRIu64 "%12" PRIu64 "\n", "methods for the JIT", before->jit_methods,
            after->jit_methods);
    fprintf(stream, "%-28s%9.1f ms%9.1f ms\n", "time in the JIT", before->jit_seconds * 1e3,
            after->jit_seconds * 1e3);
    if (!summary->rounds) {
        fputs("\nTo time the start of an app that does not exit, name a stopping event.\n", stream);
        return;
    }
    fprintf(stream, "time to %-20s%9.1f ms%9.1f ms   %.2f times as fast (medians of %u)\n",
            FINISH_LINES[summary->finish_line], before->seconds * 1e3, after->seconds * 1e3,
            before->seconds / after->seconds, summary->rounds);
}

static npgo_error *run(const struct args *args, int *status)
{
    (void)status;
    struct npgo_log log = console_log(NPGO_LOG_INFO);
    int64_t rounds = 0;
    TRY(args_integer(args, "--rounds", 1, MOST_ROUNDS, &rounds));
    struct npgo_optimize_options options = {
        .run = {.command = args->command_line.items,
                .providers = args_text(args, "--providers"),
                .show_child_io = args_switch(args, "--show-child-io", false),
                .log = &log},
        .output = args_text(args, "--output"),
        .profile = args_text(args, "--save-profile"),
        .no_measure = args_switch(args, "--no-measure", false),
        .rounds = (unsigned)rounds,
    };
    TRY(stopping_flags_read(args, &options.run));
    struct npgo_optimize_summary summary;
    TRY(npgo_optimize(&options, &summary));
    FILE *stream = options.run.show_child_io ? stderr : stdout;
    if (args_switch(args, "--json", false))
        print_json(stream, &summary);
    else
        print_summary(stream, options.output, &summary);
    return NULL;
}

static const struct flag FLAGS[] = {
    {"--output -o", "FOLDER", "where the copy goes: a new or empty folder, or an earlier output",
     FLAG_REQUIRED},
    {"--save-profile", "FILE", "keep the profile, for `aot` or a later build"},
    {"--no-measure", NULL, "run the app once, to trace it, and no more"},
    {"--rounds", "COUNT", "how often to time each copy (default: 3 to 21, in about five seconds)"},
    STOPPING_FLAGS,
    {"--providers", "LIST", "how to enable the stopping event (default: all of its provider)"},
    {"--show-child-io", NULL, "give the traced run our standard streams"},
    {"--json", NULL, "print the summary as JSON"},
    {0},
};

const struct command command_optimize = {
    .name = "optimize",
    .summary = "Trace an app, compile a copy that starts faster, and measure both",
    .group = GROUP_COMPILE,
    .takes_command = true,
    .flags = FLAGS,
    .details = "The app is run several times, unless --no-measure is given.\n\n"
               "  netpgo optimize -o fast -- dotnet publish/app.dll --typical-arguments\n"
               "  netpgo optimize -o fast --duration 10s -- publish/server\n",
    .run = run,
};
