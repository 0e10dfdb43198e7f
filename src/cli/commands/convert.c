#include "base/file.h"
#include "cli/console.h"
#include "cli/reading.h"

#include <netpgo/report.h>

static const char *const FORMAT_NAMES[] = {
    [NPGO_FORMAT_NETTRACE] = "nettrace",
    [NPGO_FORMAT_SPEEDSCOPE] = "speedscope",
    [NPGO_FORMAT_CHROMIUM] = "chromium",
    [NPGO_FORMAT_PPROF] = "pprof",
    [NPGO_FORMAT_FOLDED] = "folded",
    [NPGO_FORMAT_CTF] = "ctf",
    NULL,
};

/* dotnet-trace always puts its own extension on the output, and scripts look for that name. */
static char *output_path(const struct args *args, const char *input, enum npgo_format format)
{
    const char *named = args_text(args, "--output");
    if (!named)
        return strcmp(input, "-") == 0 ? str_copy("-") : npgo_format_path(input, format);
    bool is_whole = strchr(path_name(named), '.') || file_exists(named);
    if (strcmp(named, "-") == 0 || format == NPGO_FORMAT_CTF ||
        (is_whole && args->tool != TOOL_DOTNET_TRACE))
        return str_copy(named);
    return npgo_format_path(named, format);
}

static npgo_error *run(const struct args *args, int *status)
{
    (void)status;
    int format = 0;
    TRY(args_choice(args, "--format", FORMAT_NAMES, &format));
    const char *input = args->operands.count ? args->operands.items[0] : "trace.nettrace";
    AUTO_FREE char *output = output_path(args, input, format);
    struct npgo_log log = console_log(NPGO_LOG_INFO);
    AUTO(reading_free) struct reading reading = reading_from(args, NPGO_FOR_ANYTHING, &log);
    TRY(npgo_convert(input, output, format, &reading.options));
    if (strcmp(output, "-") != 0)
        log_write(&log, NPGO_LOG_INFO, "Wrote %s", output);
    return NULL;
}

const struct command command_convert = {
    .name = "convert",
    .summary = "Convert a trace for another viewer",
    .group = GROUP_EXAMINE,
    .stands_in_for = TOOL_DOTNET_TRACE,
    .operands = "[TRACE]",
    .most_operands = 1,
    .flags =
        (const struct flag[]){
            {"--format", "FORMAT", "speedscope, chromium, pprof, folded, ctf or nettrace",
             FLAG_REQUIRED},
            {"--output -o", "PATH", "default: the trace's name with the format's extension"},
            READING_FLAGS,
            {0},
        },
    .details = "TRACE is trace.nettrace unless named. An output without an extension gets the\n"
               "format's. A ctf output is a folder, and holds every event.\n",
    .run = run,
};
