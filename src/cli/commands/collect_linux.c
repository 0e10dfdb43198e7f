#include "cli/command.h"

static npgo_error *run(const struct args *args, int *status)
{
    (void)args, (void)status;
    return error_usage("collect-linux is not supported: netpgo records through EventPipe, not the "
                       "kernel's perf events. Use collect; netpgo does read what dotnet-trace "
                       "collect-linux writes");
}

const struct command command_collect_linux = {
    .name = "collect-linux",
    .summary = "Not supported: use collect",
    .group = GROUP_HIDDEN,
    .stands_in_for = TOOL_DOTNET_TRACE,
    .ignores_words = true,
    .run = run,
};
