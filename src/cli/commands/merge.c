#include "cli/profiles.h"
#include "cli/reading.h"
#include "cli/verbosity.h"

static npgo_error *run(const struct args *args, int *status)
{
    (void)status;
    struct npgo_log log;
    struct npgo_save_options saving;
    TRY(verbosity_log(args, &log));
    TRY(saving_from(args, &log, &saving));
    AUTO_VEC VEC(const char *) inputs = {0};
    for (const char *const *input = args_list(args, "--input").items; *input; input++)
        vec_push(&inputs, *input);
    for (const char *const *input = args->operands.items; *input; input++)
        vec_push(&inputs, *input);
    struct strings included = args_list(args, "--include-reference");
    struct npgo_merge_options options = {inputs.items,   inputs.count,          included.items,
                                         included.count, assemblies_from(args), &log};

    AUTO_PTR(npgo_profile_free) npgo_profile *profile = NULL;
    const char *output = args_text(args, "--output");
    TRY(npgo_profile_merge(&options, &profile));
    struct npgo_profile_statistics written;
    saving.written = &written;
    TRY(npgo_profile_save(profile, output, &saving));
    statistics_summarize(args, &log, output, written);
    return NULL;
}

const struct command command_merge = {
    .name = "merge",
    .summary = "Add profiles together, or convert one to another format",
    .group = GROUP_PROFILE,
    .stands_in_for = TOOL_DOTNET_PGO,
    .operands = "[PROFILE...]",
    .most_operands = ANY_NUMBER,
    .flags =
        (const struct flag[]){
            {"--input -i", "PROFILE", "a .mibc or an .aotprofile, or a wildcard", FLAG_REPEATS},
            {"--output -o", "FILE", "the .mibc or .aotprofile to write", FLAG_REQUIRED},
            {"--include-reference", "NAME",
             "keep only methods that lie wholly within the assemblies so named", FLAG_REPEATS},
            SAVING_FLAGS,
            {"--reference -r", "PATH",
             "the build whose counts to keep; also needed to convert an .aotprofile", FLAG_REPEATS},
            VERBOSITY_FLAG,
            JSON_FLAG,
            {0},
        },
    .details =
        "Counts and weights add, histograms join, and the lowest first-use rank stands.\n"
        "Where a method differs between builds, the counts of the --reference stand, or else\n"
        "those of the later input.\n",
    .run = run,
};
