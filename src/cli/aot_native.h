/* The --native half of the aot command. */
#pragma once

#include "cli/args.h"

/* Refuses the flags of the other half. */
MUST_USE npgo_error *aot_native_check_flags(const struct args *args);
MUST_USE npgo_error *aot_native_run(const struct args *args, unsigned jobs,
                                    const struct npgo_log *log);
