/* The first step of formats/packaging/netpgo.targets, which reads what this prints. */
#include "cli/console.h"
#include "cli/profiles.h"

#include <inttypes.h>
#include <netpgo/build.h>

/* In MSBuild's own form, so that NoWarn and its like apply. */
static void print_warning(void *context, enum npgo_log_level level, const char *message)
{
    (void)context, (void)level;
    console_print(stderr, "netpgo : warning NETPGO001: %s\n", message);
}

static npgo_error *run(const struct args *args, int *status)
{
    (void)status;
    int64_t dotnet = 0;
    TRY(args_integer(args, "--dotnet", 0, UINT16_MAX, &dotnet));
    struct npgo_log log = {print_warning, NULL, NPGO_LOG_WARNING};
    struct npgo_build_options options = {args->operands.items,  args->operands.count,
                                         assemblies_from(args), args_text(args, "--target"),
                                         (unsigned)dotnet,      &log};
    struct npgo_build_plan plan;
    TRY(npgo_build_prepare(&options, &plan));
    printf("methods=%" PRIu64 "\nhas_target=%s\n", plan.methods,
           plan.has_target ? "true" : "false");
    return NULL;
}

const struct command command_prepare_build = {
    .name = "prepare-build",
    .summary =
        "Merge a project's profiles, warn if they are stale, and say whether aot can compile",
    .group = GROUP_HIDDEN,
    .operands = "PROFILE...",
    .fewest_operands = 1,
    .most_operands = ANY_NUMBER,
    .flags =
        (const struct flag[]){
            {"--output -o", "FILE", "the .mibc or .aotprofile to write", FLAG_REQUIRED},
            {"--reference -r", "PATH", "the app's assemblies", FLAG_REPEATS},
            {"--target", "RID", "the platform that the app is published for"},
            {"--dotnet", "MAJOR", "the version of .NET that it is published for"},
            {0},
        },
    .run = run,
};
