/* The part of `check` that takes an output of `aot` in place of a profile. */
#pragma once

#include "cli/args.h"

/* Fails if less than `least` percent of the side-car applies. */
MUST_USE npgo_error *sidecar_report(const struct args *args, const char *folder, double least);
