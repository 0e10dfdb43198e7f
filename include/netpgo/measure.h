/* Timing an app's start, and holding it against an earlier measurement. */
#ifndef NETPGO_MEASURE_H
#define NETPGO_MEASURE_H

#include <netpgo/collect.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What is asked of a server. Once that is done, the server is stopped. */
struct npgo_visit {
    const char *const *urls; /* http; the first is awaited */
    size_t url_count;
    const char *exercise; /* a line for the system's shell, run after those; may be NULL */
};

/* What was timed. */
enum npgo_finish_line {
    NPGO_NOT_TIMED, /* it was not asked for, or the app shows no sign of having started */
    NPGO_UNTIL_EXIT,
    NPGO_UNTIL_STOPPING_EVENT,
    NPGO_UNTIL_FIRST_RESPONSE,
    NPGO_UNTIL_EXERCISED,
};

/* Of several runs: half of them lie between the quartiles. */
struct npgo_spread {
    double median, lower_quartile, upper_quartile;
};

struct npgo_startup {
    double seconds; /* the median of `wall_seconds` */
    /* What the JIT compiled for a first call, from the app's own first method on. */
    uint64_t jit_methods;
    double jit_seconds;
    uint64_t dynamic_methods; /* made at run time, and not among those */
    /* The last two cover the whole process, so also a server's shutdown. */
    struct npgo_spread wall_seconds, processor_seconds, peak_bytes;
};

struct npgo_measurement {
    enum npgo_finish_line finish_line;
    unsigned rounds; /* 0 if it was not timed */
    struct npgo_startup startup;
};

struct npgo_measure_options {
    /* Set `command`, and what should stop it if it does not end by itself. Every run reads
     * `child_input`, which may be "-". Without one, the input of an app that nothing stops is
     * empty.
     */
    struct npgo_collect_options run;
    struct npgo_visit visit;
    unsigned rounds; /* 0 for as many as fit a few seconds */
    /* May be NULL. If the rounds seem to show a regression from it, as many more are run. */
    const struct npgo_measurement *baseline;
    double tolerance; /* the share by which a figure may exceed the baseline's, such as 0.1 */
};

enum npgo_regression {
    NPGO_REGRESSED_WALL_TIME = 1,
    NPGO_REGRESSED_PROCESSOR_TIME = 2,
    NPGO_REGRESSED_MEMORY = 4,
    NPGO_REGRESSED_JIT_METHODS = 8,
};

/* Runs the app once under a trace, and then against the clock. `regressions` gets bits of
 * enum npgo_regression. Fails if a run crashes, or ends with another status than the first. */
npgo_error *npgo_measure(const struct npgo_measure_options *options,
                         struct npgo_measurement *measurement, unsigned *regressions);

#ifdef __cplusplus
}
#endif
#endif
