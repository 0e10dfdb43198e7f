#include "cli/verbosity.h"

#include "cli/console.h"

npgo_error *verbosity_log(const struct args *args, struct npgo_log *log)
{
    static const char *const LEVELS[] = {[NPGO_LOG_WARNING] = "minimal",
                                         [NPGO_LOG_INFO] = "normal",
                                         [NPGO_LOG_DETAIL] = "detailed",
                                         [NPGO_LOG_DEBUG] = "diagnostic",
                                         NULL};
    int level = NPGO_LOG_INFO;
    TRY(args_choice(args, "--verbose", LEVELS, &level));
    *log = console_log(level);
    return NULL;
}
