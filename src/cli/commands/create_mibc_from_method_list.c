#include "base/output.h"
#include "cli/profiles.h"
#include "cli/reading.h"
#include "cli/verbosity.h"

static npgo_error *run(const struct args *args, int *status)
{
    (void)status;
    struct npgo_log log;
    struct npgo_save_options saving;
    const char *list = args_text(args, "--method-list"), *output = args_text(args, "--output");
    TRY(verbosity_log(args, &log));
    TRY(saving_from(args, &log, &saving));
    TRY(output_spares(output, list));

    struct npgo_assemblies assemblies = assemblies_from(args);
    AUTO_PTR(npgo_profile_free) npgo_profile *profile = NULL;
    TRY(npgo_profile_open_method_list(list, &assemblies, &log, &profile));
    struct npgo_profile_statistics written;
    saving.written = &written;
    TRY(npgo_profile_save(profile, output, &saving));
    statistics_summarize(args, &log, output, written);
    return NULL;
}

const struct command command_create_mibc_from_method_list = {
    .name = "create-mibc-from-method-list",
    .summary = "Write a profile from a JSON list of methods",
    .group = GROUP_PROFILE,
    .stands_in_for = TOOL_DOTNET_PGO,
    .flags =
        (const struct flag[]){
            {"--method-list", "FILE", "the list; 'dump --format method-list' writes one",
             FLAG_REQUIRED},
            {"--output -o", "FILE", "the .mibc or .aotprofile to write", FLAG_REQUIRED},
            {"--reference -r", "PATH", "the assemblies: a file, a folder or a wildcard",
             FLAG_REQUIRED | FLAG_REPEATS},
            SAVING_FLAGS,
            VERBOSITY_FLAG,
            JSON_FLAG,
            {0},
        },
    .run = run,
};
