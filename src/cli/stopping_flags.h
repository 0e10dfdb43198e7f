/* The flags that end a recording, for an app that does not end by itself. */
#pragma once

#include "cli/args.h"

#include <netpgo/collect.h>

/* clang-format off */
#define STOPPING_FLAGS \
    {"--duration", "TIME", "stop after 30s, 5m, hh:mm:ss or dd:hh:mm:ss"}, \
    {"--stopping-event-provider-name", "NAME", "stop at an event of this provider"}, \
    {"--stopping-event-event-name", "NAME", "and of this name"}, \
    {"--stopping-event-payload-filter", "FIELD:VALUE,...", "and with these values"}
/* clang-format on */

/* Also lets signals stop it, and Enter unless `show_child_io` gives the terminal to the app. */
MUST_USE npgo_error *stopping_flags_read(const struct args *args,
                                         struct npgo_collect_options *options);
