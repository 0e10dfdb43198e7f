/* dotnet-pgo's --verbose, which all the profile commands take. */
#pragma once

#include "cli/args.h"

/* clang-format off */
#define VERBOSITY_FLAG {"--verbose", "LEVEL", "minimal, normal (the default), detailed or diagnostic"}
/* clang-format on */

/* A console log at that level. Minimal leaves only warnings, and asks for no summary. */
MUST_USE npgo_error *verbosity_log(const struct args *args, struct npgo_log *log);
