/* What `measure` and `optimize` share: how an app is run, and how its figures are shown. */
#pragma once

#include "base/json.h"
#include "cli/stopping_flags.h"

#include <netpgo/measure.h>

/* clang-format off */
#define RUNNING_FLAGS \
    {"--url", "URL", "for a server: await it, request this, and then stop it", FLAG_REPEATS}, \
    {"--exercise", "COMMAND", "for a server: run this in the shell, and then stop it"}, \
    STOPPING_FLAGS, \
    {"--providers", "LIST", "how to enable the stopping event (default: all of its provider)"}, \
    {"--input", "FILE", "what every run reads (default: a file or pipe on our standard input)"}, \
    {"--rounds", "COUNT", "how often to time it (default: 5 to 21, in about five seconds)"}
/* clang-format on */

/* With `leaves_input`, standard input is the app's own unless --input names another. */
MUST_USE npgo_error *running_flags_read(const struct args *args, bool leaves_input,
                                        struct npgo_collect_options *run, struct npgo_visit *visit,
                                        unsigned *rounds);

/* NULL for NPGO_NOT_TIMED. */
const char *finish_line_text(enum npgo_finish_line finish_line);
void startup_add_json(cJSON *object, const struct npgo_startup *startup, bool is_timed);
/* Reads what `measure --json` printed. */
MUST_USE npgo_error *measurement_read(const char *path, struct npgo_measurement *measurement);
/* A table with a column for each of one or two. */
void startups_print(FILE *stream, enum npgo_finish_line finish_line, size_t count,
                    const char *const *headings, const struct npgo_startup *const *startups);
