#include "cli/stopping_flags.h"

#include "cli/duration.h"

npgo_error *stopping_flags_read(const struct args *args, struct npgo_collect_options *options)
{
    options->stopping_provider = args_text(args, "--stopping-event-provider-name");
    options->stopping_event = args_text(args, "--stopping-event-event-name");
    options->stopping_payload = args_text(args, "--stopping-event-payload-filter");
    options->stop_triggers =
        NPGO_STOP_ON_SIGNALS | (options->show_child_io ? 0 : NPGO_STOP_ON_ENTER);
    const char *duration = args_text(args, "--duration");
    return duration
               ? error_within(duration_parse(duration, &options->duration_seconds), "--duration")
               : NULL;
}
