/* What `aot` and `optimize` share: the compiler's flags, and what is printed of its work. */
#pragma once

#include "base/json.h"
#include "cli/args.h"

#include <netpgo/aot.h>

DEFINE_AUTO_PTR(npgo_aot_free, npgo_aot)

/* clang-format off */
#define OUTPUT_FLAGS \
    {"--output -o", "FOLDER", "where the copy goes: a new or empty folder, or an earlier output"}, \
    {"--in-place", NULL, "compile the app where it stands, and keep what `aot --restore` needs"}
#define COMPILING_FLAGS \
    {"--profile", "FILE", "a .mibc whose methods to compile", FLAG_REPEATS}, \
    {"--all", NULL, "compile every method of the app's IL-only assemblies"}, \
    {"--nearby", "CALLS", "also compile what is up to this many calls from the profile's methods"}, \
    {"--no-run-ahead", NULL, "do not prepare the profile's methods early, on a spare core"}, \
    {"--no-sidecar", NULL, "leave instantiations of other assemblies' generics to the JIT"}, \
    {"--jobs -j", "COUNT", "threads to use; by default the cores, at most 24"}, \
    {"--target", "RID", "the platform, for an app that was published without one"}, \
    {"--framework", "FOLDER", "a shared framework to compile against, in place of the installed ones", FLAG_REPEATS}, \
    {"--map", "FILE", "list every method with its size, or why it was left to the JIT"}, \
    {"--why", "METHOD", "print what pulled in each method whose name holds this text"}, \
    {"--disasm", "METHOD", "print the code of each method whose name holds this text"}, \
    {"--print-ir", NULL, "with --disasm: print the IR after each pass too"}, \
    {"--timings", NULL, "print the time of each stage"}
/* clang-format on */

MUST_USE npgo_error *compiling_flags_read(const struct args *args, const struct npgo_log *log,
                                          struct npgo_aot_options *options);
/* Does what --map, --why, --disasm and --timings ask. */
MUST_USE npgo_error *compiling_report(const struct args *args, npgo_aot *result);
/* What --why or --disasm found. */
void aot_print_asked(const struct args *args, const char *flag, const char *answer);

cJSON *compiling_json(const struct npgo_aot_summary *summary);
/* `output` is NULL after --in-place. */
void compiling_print_outcome(FILE *stream, const struct npgo_aot_summary *summary,
                             const char *output);
void compiling_print_reasons(FILE *stream, const struct npgo_aot_reason *reasons, size_t count);
