/* Making a profile from a trace, or from assemblies alone. */
#ifndef NETPGO_CREATE_H
#define NETPGO_CREATE_H

#include <netpgo/profile.h>
#include <netpgo/trace.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Zeroed options, or a NULL pointer to them, take every method of the trace's one process, or of
 * every trace in a store. */
struct npgo_create_options {
    /* Assemblies, as files, folders or wildcards. They outrank any that would be found otherwise.
     */
    const char *const *references;
    size_t reference_count;
    /* Do not look at the traced paths, in installed runtimes or in the NuGet cache. */
    bool only_references;
    /* Where the profile will be saved, so that one of those assemblies is refused. May be NULL. */
    const char *output;

    uint32_t pid;
    const char *process_name;
    const uint16_t *clr_instance;

    /* Keep what happened in this span, ends included: milliseconds since the trace began.
     * A span needs a trace that was opened for NPGO_FOR_PROFILE_OF_SPAN or NPGO_FOR_ANYTHING. */
    const double *from_ms, *until_ms;
    /* These four are regular expressions over "Namespace.Type.Method(class System.String,int32)".
     * The first two narrow the span to where the JIT first began a method that matches. */
    const char *from_method, *until_method;
    const char *include_methods, *exclude_methods;

    /* At NPGO_LOG_DETAIL it hears of each method left out; at NPGO_LOG_DEBUG, of each written. */
    const struct npgo_log *log;

    /* Estimate block counts from the kernel's samples, for each method that has at least so many in
     * a run (50). */
    bool spgo;
    uint32_t spgo_min_samples;

    /* Also keep what the JIT compiled before the span. It comes after all that lies in the span. */
    bool keeps_earlier_jit_work;
};

/* Why a method of the trace is not in the profile. */
enum npgo_omission {
    NPGO_OMITTED_BY_TIME,
    NPGO_OMITTED_BY_NAME,
    NPGO_OMITTED_BY_QUERY,
    NPGO_OMITTED_NOT_RUN,
    NPGO_OMITTED_DYNAMIC,
    NPGO_OMITTED_NO_MODULE,
    NPGO_OMITTED_NO_ASSEMBLY,
    NPGO_OMITTED_OTHER_BUILD,
    NPGO_OMITTED_UNCONFIRMED,
    NPGO_OMITTED_NO_ARGUMENTS,
    NPGO_OMITTED_AMBIGUOUS,
    NPGO_OMITTED_UNNAMEABLE,
    NPGO_OMISSION_COUNT,
};

/* A word for programs, such as "missing_assembly", and a phrase for people. */
const char *npgo_omission_key(enum npgo_omission omission);
const char *npgo_omission_text(enum npgo_omission omission);

struct npgo_missing_assembly {
    const char *name, *traced_path;
    uint64_t methods; /* how many it cost */
};

struct npgo_create_summary {
    uint64_t methods;
    uint64_t omitted[NPGO_OMISSION_COUNT];
    const char *runtime; /* what the profile claims; "" for nothing */
    /* The costliest first. Valid until the profile is freed. */
    const struct npgo_missing_assembly *missing;
    size_t missing_count;
};

/* Fails if no method can be written. The trace may be closed afterwards. `summary` may be NULL. */
npgo_error *npgo_profile_create(const npgo_trace *trace, const struct npgo_create_options *options,
                                npgo_profile **profile, struct npgo_create_summary *summary);

/* What was taken from whole assemblies. */
struct npgo_assemblies_summary {
    uint64_t methods;  /* that the profile did not have yet */
    uint64_t unshared; /* left out: generic over structs alone, so they have no shared form */
};

/* Adds every method that has a body in these files, folders or wildcards; a generic one in the form
 * that all reference types share. `summary` may be NULL. */
npgo_error *npgo_profile_add_assemblies(npgo_profile *profile,
                                        const struct npgo_assemblies *assemblies,
                                        struct npgo_assemblies_summary *summary);
/* The same into a new profile, with no trace. `references` may be NULL; they name the framework,
 * which is otherwise the newest installed. The log's context must outlive the profile. */
npgo_error *npgo_profile_create_from_assemblies(const struct npgo_assemblies *assemblies,
                                                const struct npgo_assemblies *references,
                                                const struct npgo_log *log, npgo_profile **profile,
                                                struct npgo_assemblies_summary *summary);

#ifdef __cplusplus
}
#endif
#endif
