/* What the commands that read or write profiles share. */
#pragma once

#include "base/json.h"
#include "cli/args.h"

#include <netpgo/profile.h>

DEFINE_AUTO_PTR(npgo_profile_free, npgo_profile)

/* clang-format off */
#define SAVING_FLAGS \
    {"--compressed", NULL, "write the zip form, which Mono cannot read"}, \
    {"--runtime", "mono", "write it for Mono's compiler, whichever runtime it came from"}
#define AOTPROFILE_REFERENCE_FLAG \
    {"--reference -r", "PATH", "assemblies, needed only to turn an .aotprofile into another format", FLAG_REPEATS}
/* clang-format on */

/* The options that SAVING_FLAGS ask for. */
MUST_USE npgo_error *saving_from(const struct args *args, const struct npgo_log *log,
                                 struct npgo_save_options *options);
/* From --reference and --output. */
struct npgo_assemblies assemblies_from(const struct args *args);

/* Where a summary goes, so that it stays out of a result that is written to "-". */
FILE *summary_stream(const char *output);
/* Closes a list of `count` rows of which at most `limit` were printed. */
void print_rest_of_list(FILE *stream, size_t count, size_t limit);
void statistics_print(FILE *stream, const char *name, const struct npgo_profile_statistics *totals);
cJSON *statistics_json(const struct npgo_profile_statistics *totals);
/* Prints what went to --output, as --json and --verbose ask. */
void statistics_summarize(const struct args *args, const struct npgo_log *log, const char *name,
                          struct npgo_profile_statistics totals);
