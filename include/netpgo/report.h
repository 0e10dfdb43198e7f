/* What traces say about time: hot methods, start-up, and conversions for other viewers.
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
    uint64_t safe_point_samples; /* those of `self_samples` that piled up at a safe point */
    bool is_inflated;            /* so many that its share says little about its time */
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
};

/* Covers what began in the first `until_ns` of each recording; INT64_MAX for all of it. */
struct npgo_startup_report *npgo_report_startup(const npgo_trace *trace, int64_t until_ns);
void npgo_startup_report_free(struct npgo_startup_report *report);

/* One page that needs no other file and no network. */
npgo_error *npgo_report_html(const npgo_trace *trace, const char *output);

#ifdef __cplusplus
}
#endif
#endif
