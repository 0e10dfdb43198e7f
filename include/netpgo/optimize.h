/* From an app to a copy that starts faster, in one step: trace a run, make its profile, compile,
 * and if asked measure both copies. */
#ifndef NETPGO_OPTIMIZE_H
#define NETPGO_OPTIMIZE_H

#include <netpgo/aot.h>
#include <netpgo/measure.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What the command gives as `compiling.nearby`. */
enum { NPGO_USUAL_NEARBY = 4 };

struct npgo_optimize_options {
    /* The training run, as npgo_measure takes one. The command is any that starts a published app.
     */
    struct npgo_collect_options run;
    const char *output;  /* as npgo_aot_compile takes it */
    const char *profile; /* where to keep the profile; may be NULL */
    bool no_measure;     /* overrules the next two */
    unsigned rounds;     /* how often to time each copy; 0 for as often as fits a few seconds */
    bool measure;        /* without this or `rounds`, the app runs exactly once */
    struct npgo_visit visit;
    struct npgo_aot_options compiling; /* its profiles are compiled too; its log is not used */
    const char *map;                   /* a file that the caller will write, to be tried first */
    /* May be NULL. Gets the compiler's outcome once the copy is written, also if measuring fails.
     */
    npgo_aot **result;
};

enum npgo_verdict {
    NPGO_NO_VERDICT, /* too few rounds */
    NPGO_NO_DIFFERENCE,
    NPGO_FASTER,
    NPGO_SLOWER,
};

struct npgo_optimize_summary {
    size_t profiled_methods, compiled_methods, declined_methods;
    bool has_after;
    enum npgo_finish_line finish_line;
    unsigned rounds;
    struct npgo_startup before, after;
    enum npgo_verdict verdict;
    /* What the JIT compiled in the training run and no compiler can be given: methods that a
     * ReadyToRun assembly lacks code for, and those that a profile cannot name. */
    size_t passed_over_methods, unnamed_methods;
    /* Of before.dynamic_methods, the runtime's stubs that compiled code does without. */
    size_t spared_stubs;
};

/* Fails if the training run crashes. Fails too, though the output is kept, if the copy is measured
 * and ends with another status than the app or prints something else. */
npgo_error *npgo_optimize(const struct npgo_optimize_options *options,
                          struct npgo_optimize_summary *summary);

#ifdef __cplusplus
}
#endif
#endif
