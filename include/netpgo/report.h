/* What traces say about time and memory: hot methods, start-up, other costs, what changed between
 * two, and conversions for other viewers.
 *
 * The reports take a trace that was opened for NPGO_FOR_REPORT or NPGO_FOR_ANYTHING, and add up all
 * its recordings. Text that the trace does not give is "". */
#ifndef NETPGO_REPORT_H
#define NETPGO_REPORT_H

#include <netpgo/trace.h>

#ifdef __cplusplus
extern "C" {
#endif

enum npgo_format {
    NPGO_FORMAT_NETTRACE, /* a copy */
    NPGO_FORMAT_SPEEDSCOPE,
    NPGO_FORMAT_CHROMIUM,
    NPGO_FORMAT_PPROF,
    NPGO_FORMAT_FOLDED,
    NPGO_FORMAT_CTF, /* a folder */
};

/* Reads whatever npgo_trace_open takes, and writes `output`, or standard output for "-". The
 * options' purpose is ignored. A trace without samples gives a valid file and a warning. */
npgo_error *npgo_convert(const char *input, const char *output, enum npgo_format format,
                         const struct npgo_read_options *options);
/* `path` with the format's extension in place of its own. The caller frees it with free(). */
char *npgo_format_path(const char *path, enum npgo_format format);

struct npgo_hot_method {
    const char *name, *assembly;
    size_t short_name_size; /* of the name without its parameters */
    uint64_t self_samples, total_samples;
    uint64_t safe_point_samples; /* those of `self_samples` that were taken at a safe point */
    bool is_inflated;            /* it is "[under METHOD]", which gathers those */
};

struct npgo_hot_options {
    bool by_total;  /* order by `total_samples`, not `self_samples` */
    bool wall_time; /* count all samples, not only those of running threads */
};

struct npgo_hot_report {
    int64_t interval_ns; /* what a sample stands for */
    uint64_t running_samples, native_samples, waiting_samples;
    uint64_t counted_samples;              /* what the methods' counts are shares of */
    uint64_t cut_samples, unnamed_samples; /* of those: with no outer frames; with no name on top */
    struct npgo_hot_method *methods;       /* hottest first */
    size_t method_count;
    /* The methods that native code was called from, with those samples as `self_samples`. Empty for
     * wall time. */
    struct npgo_hot_method *native_callers;
    size_t native_caller_count;
    uint64_t runs;      /* that have samples */
    const char **notes; /* what a reader should know of these figures; closed by NULL */
};

/* `options` may be NULL. */
struct npgo_hot_report *npgo_report_hot(const npgo_trace *trace,
                                        const struct npgo_hot_options *options);
void npgo_hot_report_free(struct npgo_hot_report *report);

/* How methods came by their code. `jitted` and `recompiled` add up to the JIT's events. */
struct npgo_jit_cost {
    const char *name, *assembly; /* of a method, or the assembly alone, or neither for the total */
    uint64_t precompiled;        /* first calls that found precompiled code */
    uint64_t jitted, generic;    /* first calls that needed the JIT, and how many were generic */
    uint64_t recompiled;         /* for a later tier */
    int64_t jit_ns, recompile_ns;
};

struct npgo_startup_report {
    uint64_t runs;
    struct npgo_jit_cost total;
    uint64_t gc_pauses, bridge_rounds;
    int64_t gc_pause_ns, bridge_ns;
    struct npgo_jit_cost *assemblies, *methods; /* by `jit_ns`; only methods that needed the JIT */
    size_t assembly_count, method_count;
    /* How many of the runs recorded each thing. Where none did, its sums are 0 and mean nothing. */
    uint64_t runs_with_precompiled, runs_with_jit, runs_with_jit_times, runs_with_gc_pauses;
    uint64_t jitted_unseen; /* first calls that only rundown shows to have needed the JIT */
    const char **notes;     /* closed by NULL */
};

/* Covers what began in the first `until_ns` of each recording; INT64_MAX for all of it. */
struct npgo_startup_report *npgo_report_startup(const npgo_trace *trace, int64_t until_ns);
void npgo_startup_report_free(struct npgo_startup_report *report);

enum npgo_cost_kind {
    NPGO_COST_EXCEPTIONS,
    NPGO_COST_ALLOCATIONS, /* `count` is of samples, and `amount` the bytes that they stand for */
    NPGO_COST_LOCK_WAITS,  /* from here on, `amount` is in nanoseconds */
    NPGO_COST_ASSEMBLY_LOADS,
    NPGO_COST_TYPE_LOADS,
    NPGO_COST_CLASS_CONSTRUCTORS /* `count` is of the samples that were taken in them */
};

struct npgo_cost {
    const char *name;
    uint64_t count;
    int64_t amount;
};

struct npgo_cost_report {
    uint64_t runs, runs_recorded;
    struct npgo_cost total;
    /* Costliest first. A subject is a type or an assembly. A call site is the innermost method that
     * is not of the class library. */
    struct npgo_cost *subjects, *sites;
    size_t subject_count, site_count;
    const char **notes; /* closed by NULL */
};

struct npgo_cost_report *npgo_report_costs(const npgo_trace *trace, enum npgo_cost_kind kind,
                                           int64_t until_ns);
void npgo_cost_report_free(struct npgo_cost_report *report);

/* A time in two reports, each the mean of its runs. The names belong to the reports. */
struct npgo_change {
    const char *name, *assembly;
    int64_t before_ns, after_ns;
};

/* Each lists what differs, the largest difference first. The caller frees it with free(). */
struct npgo_change *npgo_hot_changes(const struct npgo_hot_report *before,
                                     const struct npgo_hot_report *after, bool by_total,
                                     size_t *count);
struct npgo_change *npgo_jit_changes(const struct npgo_startup_report *before,
                                     const struct npgo_startup_report *after, bool by_method,
                                     size_t *count);

/* One page that needs no other file and no network. The second adds what changed since `baseline`.
 */
npgo_error *npgo_report_html(const npgo_trace *trace, const char *output);
npgo_error *npgo_report_html_against(const npgo_trace *trace, const npgo_trace *baseline,
                                     const char *output);

#ifdef __cplusplus
}
#endif
#endif
