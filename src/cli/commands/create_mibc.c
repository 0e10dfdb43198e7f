#include "base/output.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/profiles.h"
#include "cli/reading.h"
#include "cli/verbosity.h"

#include <inttypes.h>
#include <netpgo/create.h>

/* The options, and the numbers that they point to. */
struct request {
    struct npgo_create_options options;
    uint16_t clr_instance;
    double from_ms, until_ms;
};

struct result {
    bool has_trace;
    struct reading_totals totals;
    struct npgo_create_summary summary;
    struct npgo_assemblies_summary whole;
};

static npgo_error *read_request(const struct args *args, const struct npgo_log *log,
                                struct request *request)
{
    int64_t pid = 0, clr_instance = 0, fewest_samples = 0;
    TRY(args_integer(args, "--spgo-min-samples", 1, UINT32_MAX, &fewest_samples));
    if (fewest_samples && !args_switch(args, "--spgo", false))
        return error_usage("--spgo-min-samples needs --spgo");
    TRY(args_integer(args, "--pid", 1, UINT32_MAX, &pid));
    TRY(args_integer(args, "--clr-instance-id", 0, UINT16_MAX, &clr_instance));
    TRY(args_number(args, "--exclude-events-before", &request->from_ms));
    TRY(args_number(args, "--exclude-events-after", &request->until_ms));
    request->clr_instance = (uint16_t)clr_instance;
    request->options = (struct npgo_create_options){
        .references = args_list(args, "--reference").items,
        .reference_count = args_list(args, "--reference").count,
        .only_references = !args_switch(args, "--automatic-references", true),
        .output = args_text(args, "--output"),
        .pid = (uint32_t)pid,
        .process_name = args_text(args, "--process-name"),
        .clr_instance = args_text(args, "--clr-instance-id") ? &request->clr_instance : NULL,
        .from_ms = args_text(args, "--exclude-events-before") ? &request->from_ms : NULL,
        .until_ms = args_text(args, "--exclude-events-after") ? &request->until_ms : NULL,
        .from_method = args_text(args, "--exclude-events-before-jitting-method"),
        .until_method = args_text(args, "--exclude-events-after-jitting-method"),
        .include_methods = args_text(args, "--include-methods"),
        .exclude_methods = args_text(args, "--exclude-methods"),
        .log = log,
        .spgo = args_switch(args, "--spgo", false),
        .spgo_min_samples = (uint32_t)fewest_samples,
    };
    return NULL;
}

static void print_json(FILE *stream, const struct result *result)
{
    const struct npgo_create_summary *summary = &result->summary;
    AUTO_PTR(cJSON_Delete) cJSON *object = cJSON_CreateObject();
    json_add_u64(object, "methods", summary->methods);
    json_add_text(object, "runtime", summary->runtime);
    json_add_u64(object, "from_assemblies", result->whole.methods);
    reading_add_totals(object, result->totals);
    cJSON *left_out = cJSON_AddObjectToObject(object, "left_out");
    for (enum npgo_omission omission = 0; omission < NPGO_OMISSION_COUNT; omission++)
        if (summary->omitted[omission])
            json_add_u64(left_out, npgo_omission_key(omission), summary->omitted[omission]);
    if (result->whole.unshared)
        json_add_u64(left_out, "no_shared_form", result->whole.unshared);
    cJSON *missing = cJSON_AddArrayToObject(object, "missing_assemblies");
    for (size_t i = 0; i < summary->missing_count; i++) {
        cJSON *assembly = json_append_object(missing);
        json_add_text(assembly, "name", summary->missing[i].name);
        json_add_text(assembly, "traced_path", summary->missing[i].traced_path);
        json_add_u64(assembly, "methods", summary->missing[i].methods);
    }
    json_print(stream, object);
}

static void print_left_out(FILE *stream, const char **heading, uint64_t count, const char *reason)
{
    if (!count)
        return;
    console_print(stream, "%s%8" PRIu64 "  %s\n", *heading, count, reason);
    *heading = "";
}

static void print_summary(FILE *stream, const char *path, const struct result *result)
{
    const struct npgo_create_summary *summary = &result->summary;
    console_print(stream, "%s: %" PRIu64 " method%s%s%s", path, summary->methods,
                  text_plural(summary->methods), *summary->runtime ? " for " : "",
                  summary->runtime);
    if (result->has_trace)
        console_print(stream, ", from %" PRIu64 " events (%" PRIu64 " lost%s)",
                      result->totals.events, result->totals.lost_events,
                      result->totals.truncated ? ", cut short" : "");
    if (result->whole.methods)
        console_print(stream, ", %" PRIu64 " from whole assemblies", result->whole.methods);
    console_print(stream, "\n");
    const char *heading = "Left out:\n";
    for (enum npgo_omission omission = 0; omission < NPGO_OMISSION_COUNT; omission++)
        print_left_out(stream, &heading, summary->omitted[omission], npgo_omission_text(omission));
    print_left_out(stream, &heading, result->whole.unshared,
                   "generic over structs alone, so only a trace can give their type arguments");
    if (summary->missing_count)
        console_print(stream, "Assemblies that were not found, and the methods that each cost:\n");
    for (size_t i = 0; i < summary->missing_count; i++)
        console_print(stream, "%8" PRIu64 "  %s  %s\n", summary->missing[i].methods,
                      summary->missing[i].name, summary->missing[i].traced_path);
}

static npgo_error *open_input(const struct args *args, const char *input,
                              const struct npgo_create_options *options, npgo_trace **trace)
{
    bool has_span =
        options->from_ms || options->until_ms || options->from_method || options->until_method;
    if (!args_text(args, "--query"))
        return reading_open(args, input, has_span ? NPGO_FOR_PROFILE_OF_SPAN : NPGO_FOR_PROFILE,
                            options->log, trace);
    AUTO(reading_free) struct reading reading = reading_from(args, NPGO_FOR_ANYTHING, options->log);
    AUTO_PTR(npgo_database_close) npgo_database *database = NULL;
    TRY(npgo_database_open(input, &reading.options, &database));
    return npgo_database_select_methods(database, args_text(args, "--query"), trace);
}

static npgo_error *refuse_flags_for_traces(const struct args *args)
{
    static const char *const FLAGS_FOR_TRACES[] = {"--pid",
                                                   "--process-name",
                                                   "--clr-instance-id",
                                                   "--exclude-events-before",
                                                   "--exclude-events-after",
                                                   "--exclude-events-before-jitting-method",
                                                   "--exclude-events-after-jitting-method",
                                                   "--include-methods",
                                                   "--exclude-methods",
                                                   "--query",
                                                   "--spgo",
                                                   "--providers"};
    if (!args_text(args, "--assembly"))
        return error_usage("--trace is required, unless --assembly names whole assemblies");
    for (size_t i = 0; i < COUNT_OF(FLAGS_FOR_TRACES); i++)
        if (args_text(args, FLAGS_FOR_TRACES[i]))
            return error_usage("%s chooses among a trace's methods, and there is no --trace",
                               FLAGS_FOR_TRACES[i]);
    return NULL;
}

static npgo_error *convert_trace(const struct args *args, const struct npgo_create_options *options,
                                 npgo_profile **profile, struct result *result)
{
    const char *input = args_text(args, "--trace");
    TRY(output_spares(options->output, input));
    AUTO_PTR(npgo_trace_close) npgo_trace *trace = NULL;
    TRY(open_input(args, input, options, &trace));
    result->has_trace = true;
    result->totals = reading_totals(trace);
    return npgo_profile_create(trace, options, profile, &result->summary);
}

static npgo_error *make_profile(const struct args *args, const struct npgo_create_options *options,
                                npgo_profile **profile, struct result *result)
{
    struct strings paths = args_list(args, "--assembly");
    struct npgo_assemblies whole = {paths.items, paths.count, options->output};
    if (!args_text(args, "--trace")) {
        struct npgo_assemblies references = {options->references, options->reference_count,
                                             options->output};
        TRY(refuse_flags_for_traces(args));
        return npgo_profile_create_from_assemblies(&whole, &references, options->log, profile,
                                                   &result->whole);
    }
    TRY(convert_trace(args, options, profile, result));
    return whole.count ? npgo_profile_add_assemblies(*profile, &whole, &result->whole) : NULL;
}

static npgo_error *run(const struct args *args, int *status)
{
    (void)status;
    struct npgo_log log;
    struct request request;
    const char *output = args_text(args, "--output");
    TRY(verbosity_log(args, &log));
    TRY(read_request(args, &log, &request));
    struct npgo_save_options saving;
    TRY(saving_from(args, &log, &saving));

    AUTO_PTR(npgo_profile_free) npgo_profile *profile = NULL;
    struct result result = {0};
    TRY(make_profile(args, &request.options, &profile, &result));
    struct npgo_profile_statistics written;
    saving.written = &written;
    TRY(npgo_profile_save(profile, output, &saving));
    result.summary.methods = written.methods;
    result.summary.runtime = written.runtime;

    FILE *stream = summary_stream(output);
    if (args_switch(args, "--json", false))
        print_json(stream, &result);
    else if (log_wants(&log, NPGO_LOG_INFO))
        print_summary(stream, output, &result);
    return NULL;
}

static const struct flag FLAGS[] = {
    {"--trace -t", "TRACE", "a trace, or a store"},
    {"--assembly", "PATH",
     "take every method of these, with or without a trace: a file, a folder or a wildcard",
     FLAG_REPEATS},
    {"--output -o", "FILE", "the .mibc or .aotprofile to write", FLAG_REQUIRED},
    {"--reference -r", "PATH", "the assemblies that ran: a file, a folder or a wildcard",
     FLAG_REPEATS},
    {"--automatic-references", NULL,
     "also look at the traced paths, in installed runtimes and in the NuGet cache (on by default)"},
    {"--pid", "PID", "the process to take, in a trace of several"},
    {"--process-name", "NAME", "the same, by its program's name"},
    {"--clr-instance-id", "ID", "the runtime to take, in a process that has several"},
    {"--exclude-events-before", "MS", "leave out what was used only before this time"},
    {"--exclude-events-after", "MS", "leave out what was used only after this time"},
    {"--exclude-events-before-jitting-method", "REGEX",
     "start where the JIT first compiles a match"},
    {"--exclude-events-after-jitting-method", "REGEX", "end where the JIT first compiles a match"},
    {"--include-methods", "REGEX", "keep only the methods that match"},
    {"--query", "SQL", "keep only the methods whose method_id this selects; see 'netpgo sql'"},
    {"--exclude-methods", "REGEX", "leave out the methods that match"},
    {"--spgo", NULL, "estimate block counts from the kernel's samples"},
    {"--spgo-min-samples", "N", "the samples that a method needs for that (default: 50)"},
    SAVING_FLAGS,
    READING_FLAGS,
    VERBOSITY_FLAG,
    JSON_FLAG,
    {"--include-full-graphs", NULL,
     "--spgo writes the counts of blocks, which imply those of edges", FLAG_REFUSED},
    {"--precise-debug-info-file", "FILE", "--spgo reads the maps in the trace itself",
     FLAG_REFUSED},
    {0},
};

const struct command command_create_mibc = {
    .name = "create-mibc",
    .summary = "Write a .mibc profile from a trace, or from whole assemblies",
    .group = GROUP_PROFILE,
    .stands_in_for = TOOL_DOTNET_PGO,
    .flags = FLAGS,
    .details =
        "Times are milliseconds since the trace began. A REGEX is matched against names such as\n"
        "System.String.Concat(class System.String,class System.String).\n",
    .run = run,
};
