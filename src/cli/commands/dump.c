#include "base/output.h"
#include "cli/profiles.h"
#include "cli/reading.h"
#include "cli/verbosity.h"

static npgo_error *run(const struct args *args, int *status)
{
    (void)status;
    const char *input = args_text(args, "--input"), *output = args_text(args, "--output");
    if (!input == !args->operands.count)
        return error_usage("name one profile, with --input or by itself");
    input = input ? input : args->operands.items[0];
    struct npgo_log log;
    int format = NPGO_DUMP_JSON;
    TRY(verbosity_log(args, &log));
    TRY(args_choice(args, "--format", (const char *[]){"json", "method-list", NULL}, &format));
    if (output)
        TRY(output_spares(output, input));

    struct npgo_assemblies assemblies = assemblies_from(args);
    AUTO_PTR(npgo_profile_free) npgo_profile *profile = NULL;
    TRY(npgo_profile_open(input, &assemblies, &log, &profile));
    TRY(npgo_profile_dump(profile, output ? output : "-", format, &log));
    if (output)
        statistics_summarize(args, &log, input, npgo_profile_statistics(profile));
    return NULL;
}

const struct command command_dump = {
    .name = "dump",
    .summary = "Print a profile as JSON, or as a method list",
    .group = GROUP_PROFILE,
    .stands_in_for = TOOL_DOTNET_PGO,
    .operands = "[PROFILE]",
    .most_operands = 1,
    .flags =
        (const struct flag[]){
            {"--input -i", "PROFILE", "a .mibc, bare or zipped, or an .aotprofile"},
            {"--output -o", "FILE", "write there, and print statistics in its place"},
            {"--format", "FORMAT",
             "json (the default), or method-list for create-mibc-from-method-list"},
            AOTPROFILE_REFERENCE_FLAG,
            VERBOSITY_FLAG,
            JSON_FLAG,
            {0},
        },
    .run = run,
};
