/* Profiles: the methods that a run used, with its counts and weights. */
#ifndef NETPGO_PROFILE_H
#define NETPGO_PROFILE_H

#include <netpgo/error.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct npgo_profile npgo_profile;

/* The build that a profile is held against. Unless .NET's own assemblies are among these, the
 * newest installed runtime is added. Zeroed, or NULL, it means no assemblies at all. */
struct npgo_assemblies {
    const char *const *references; /* files, folders or wildcards */
    size_t count;
    const char *output; /* refused if it is one of them; may be NULL */
};

/* Reads a .mibc, bare or zipped, or an .aotprofile. "-" is standard input. Assemblies are needed
 * only to check the profile, or to turn an .aotprofile into another format; with them, the log's
 * context must outlive the profile. */
npgo_error *npgo_profile_open(const char *path, const struct npgo_assemblies *assemblies,
                              const struct npgo_log *log, npgo_profile **profile);
/* Reads dotnet-pgo's JSON list of methods. Fails unless every one is found. */
npgo_error *npgo_profile_open_method_list(const char *path,
                                          const struct npgo_assemblies *assemblies,
                                          const struct npgo_log *log, npgo_profile **profile);
void npgo_profile_free(npgo_profile *profile);

struct npgo_merge_options {
    const char *const *inputs; /* files or wildcards */
    size_t input_count;
    /* If there are any, keep only the methods that lie wholly within the assemblies so named. */
    const char *const *included;
    size_t included_count;
    struct npgo_assemblies assemblies; /* its `output` is also refused if it is an input */
    const struct npgo_log *log;
};

/* Merging in stages gives the same profile as merging at once. */
npgo_error *npgo_profile_merge(const struct npgo_merge_options *options, npgo_profile **profile);

size_t npgo_profile_method_count(const npgo_profile *profile);

/* Each figure is a number of methods. */
struct npgo_profile_statistics {
    const char *runtime, *os, *architecture; /* "" if not stated; valid as long as the profile */
    uint64_t methods, generic_instances;
    uint64_t with_counts; /* any instrumentation data */
    uint64_t with_block_counts_32, with_block_counts_64, with_edge_counts_32, with_edge_counts_64;
    uint64_t with_type_histograms, with_method_histograms, with_value_histograms;
    uint64_t with_weight, with_call_weights, with_rank, replaced_in_loop;
};

struct npgo_profile_statistics npgo_profile_statistics(const npgo_profile *profile);

/* Zeroed options, or NULL, write a bare .mibc, which every compiler reads. */
struct npgo_save_options {
    bool compressed; /* the zip form, which Mono cannot read */
    const struct npgo_log *log;
    /* If given, receives the statistics of what was written: a format may not hold everything. */
    struct npgo_profile_statistics *written;
    bool for_mono; /* label it Mono's, and restate shared generic code as Mono understands it */
};

/* A path that ends in ".aotprofile" gets that format. The same profile gives the same bytes,
 * whatever the file is called, unless it is zipped. */
npgo_error *npgo_profile_save(const npgo_profile *profile, const char *path,
                              const struct npgo_save_options *options);

enum npgo_dump_format {
    NPGO_DUMP_JSON,        /* everything, in the shape of dotnet-pgo's dump */
    NPGO_DUMP_METHOD_LIST, /* what npgo_profile_open_method_list reads */
};

/* "-" is standard output. */
npgo_error *npgo_profile_dump(const npgo_profile *profile, const char *path,
                              enum npgo_dump_format format, const struct npgo_log *log);

#ifdef __cplusplus
}
#endif
#endif
