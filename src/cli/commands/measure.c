#include "cli/console.h"
#include "cli/measuring.h"

#include <inttypes.h>

static const double USUAL_TOLERANCE_PERCENT = 10;

/* By the bit of each enum npgo_regression. */
static const char *const REGRESSIONS[] = {"time", "processor time", "peak memory",
                                          "methods for the JIT"};

static void print_json(const struct npgo_measurement *measurement, unsigned regressions)
{
    AUTO_PTR(cJSON_Delete) cJSON *root = cJSON_CreateObject();
    json_add_text(root, "timed_until", finish_line_text(measurement->finish_line));
    json_add_u64(root, "rounds", measurement->rounds);
    startup_add_json(root, &measurement->startup, measurement->rounds);
    cJSON *list = cJSON_AddArrayToObject(root, "regressions");
    for (size_t bit = 0; bit < COUNT_OF(REGRESSIONS); bit++) {
        if (regressions >> bit & 1)
            cJSON_AddItemToArray(list, cJSON_CreateString(REGRESSIONS[bit]));
    }
    json_print(stdout, root);
}

static void print_text(const struct npgo_measurement *measurement,
                       const struct npgo_measurement *baseline)
{
    const struct npgo_startup *startups[] = {baseline ? &baseline->startup : &measurement->startup,
                                             &measurement->startup};
    startups_print(stdout, measurement->finish_line, baseline ? 2 : 1,
                   (const char *[]){"baseline", "now"}, startups);
    if (measurement->rounds)
        printf("\nMedians of %u, with their quartiles.\n", measurement->rounds);
}

static npgo_error *explain(unsigned regressions, const char *baseline, double percent)
{
    AUTO(buffer_free) struct buffer names = {0};
    for (size_t bit = 0; bit < COUNT_OF(REGRESSIONS); bit++) {
        if (regressions >> bit & 1)
            buffer_format(&names, "%s%s", names.size ? ", " : "", REGRESSIONS[bit]);
    }
    return error_new("over %g%% worse than %s: %s", percent, baseline, buffer_string(&names));
}

static npgo_error *run(const struct args *args, int *status)
{
    (void)status;
    struct npgo_log log = console_log(NPGO_LOG_INFO);
    const char *path = args_text(args, "--baseline");
    double percent = USUAL_TOLERANCE_PERCENT;
    int64_t most_methods = INT64_MAX;
    TRY(args_number(args, "--tolerance", &percent));
    TRY(args_integer(args, "--max-jit-methods", 0, INT64_MAX, &most_methods));
    if (percent < 0 || (args_text(args, "--tolerance") && !path))
        return error_usage("--tolerance takes a percentage, and needs --baseline");
    struct npgo_measurement baseline, measurement;
    if (path)
        TRY(measurement_read(path, &baseline));
    struct npgo_measure_options options = {
        .run.log = &log, .baseline = path ? &baseline : NULL, .tolerance = percent / 100};
    TRY(running_flags_read(args, false, &options.run, &options.visit, &options.rounds));
    unsigned regressions;
    TRY(npgo_measure(&options, &measurement, &regressions));
    if (args_switch(args, "--json", false))
        print_json(&measurement, regressions);
    else
        print_text(&measurement, options.baseline);
    if (measurement.startup.jit_methods > (uint64_t)most_methods)
        return error_new("the JIT compiled %" PRIu64
                         " methods, which is over --max-jit-methods %" PRId64
                         ". Record the profile again",
                         measurement.startup.jit_methods, most_methods);
    return regressions ? explain(regressions, path, percent) : NULL;
}

const struct command command_measure = {
    .name = "measure",
    .summary = "Time an app's start, and hold it against a baseline",
    .group = GROUP_COMPILE,
    .takes_command = true,
    .flags =
        (const struct flag[]){
            RUNNING_FLAGS,
            {"--baseline", "FILE", "fail if it is worse than this earlier output of --json"},
            {"--tolerance", "PERCENT",
             "how much worse is allowed, beyond the spread (default: 10)"},
            {"--max-jit-methods", "COUNT", "fail if the JIT compiles more methods"},
            {"--json", NULL, "print the figures as JSON"},
            {0},
        },
    .details = "The app is run several times.\n\n"
               "  netpgo measure --json -- dotnet fast/app.dll > baseline.json\n"
               "  netpgo measure --baseline baseline.json -- dotnet fast/app.dll\n"
               "  netpgo measure --url http://localhost:5000/ -- fast/server\n",
    .run = run,
};
