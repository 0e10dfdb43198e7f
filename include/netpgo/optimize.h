/* From an app to a copy that starts faster, in one step: trace a run, make its profile, compile,
 * and measure both copies. */
#ifndef NETPGO_OPTIMIZE_H
#define NETPGO_OPTIMIZE_H

#include <netpgo/aot.h>
#include <netpgo/collect.h>

#ifdef __cplusplus
extern "C" {
#endif

struct npgo_optimize_options {
    /* The training run. Set `command`, to "dotnet app.dll ..." or the app's own launcher, and what
     * should stop it if it does not end by itself. The output and the profiles are ours to set. */
    struct npgo_collect_options run;
    const char *output;  /* a folder, as npgo_aot_compile takes it */
    const char *profile; /* where to keep the profile; may be NULL */
    bool no_measure;     /* run the app once, and no more */
    unsigned rounds;     /* how often to time each copy; 0 for as often as fits a few seconds */
};

/* What was timed. */
enum npgo_finish_line {
    NPGO_NOT_TIMED, /* it was not asked for, or the app shows no sign of having started */
    NPGO_UNTIL_EXIT,
    NPGO_UNTIL_STOPPING_EVENT,
};

struct npgo_startup {
    double seconds; /* the median */
    /* What the JIT compiled for a first call, from the app's own first method on. */
    uint64_t jit_methods;
    double jit_seconds;
};

struct npgo_optimize_summary {
    size_t profiled_methods, compiled_methods, declined_methods;
    bool has_after;
    enum npgo_finish_line finish_line;
    unsigned rounds;
    struct npgo_startup before, after;
};

/* Fails, though the output is kept, if the copy ends with another status than the app. */
npgo_error *npgo_optimize(const struct npgo_optimize_options *options,
                          struct npgo_optimize_summary *summary);

#ifdef __cplusplus
}
#endif
#endif
