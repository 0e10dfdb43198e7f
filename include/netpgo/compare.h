/* How two profiles differ: in their methods, in the shape of their counts, and in the types that a
 * compiler would guess at virtual calls. Index 0 is the first profile, and 1 the second. */
#ifndef NETPGO_COMPARE_H
#define NETPGO_COMPARE_H

#include <netpgo/profile.h>

#ifdef __cplusplus
extern "C" {
#endif

struct npgo_method_names {
    const char **items;
    size_t count;
};

/* The sum, over a method's counters, of the smaller of the two shares: 1 if they are in the same
 * proportions, 0 if they have nothing in common. */
struct npgo_overlap {
    const char *method;
    double overlap;
};

struct npgo_overlaps {
    struct npgo_overlap *items; /* the worst first */
    size_t count;
    double mean, mean_squared_error; /* of the overlaps, and of their shortfalls in percent */
};

struct npgo_type_guess {
    const char *type; /* NULL if the profile has no nameable type here */
    unsigned percent;
    bool devirtualizes;
};

struct npgo_changed_call {
    const char *method;
    int32_t il_offset;
    struct npgo_type_guess guesses[2];
};

struct npgo_comparison {
    struct npgo_profile_statistics statistics[2];
    uint64_t in_both;
    struct npgo_method_names only_in[2];

    uint64_t counted_in_both, counted_only_in[2], matching_flow_graphs;
    struct npgo_method_names mismatched_flow_graphs;
    struct npgo_overlaps blocks, edges;

    uint64_t devirtualized_only_in[2], devirtualized_differently;
    uint64_t devirtualized_alike, alike_at_100_percent, alike_at_70_percent;
    struct npgo_changed_call *changed_calls;
    size_t changed_call_count;
};

/* Reads both files. No assemblies are needed. */
npgo_error *npgo_comparison_make(const char *first, const char *second, const struct npgo_log *log,
                                 struct npgo_comparison **comparison);
void npgo_comparison_free(struct npgo_comparison *comparison);

/* Writes Graphviz files into an existing folder for the `count` methods that overlap least; or, if
 * `count` is negative, for all below one half. */
npgo_error *npgo_comparison_write_graphs(const struct npgo_comparison *comparison,
                                         const char *folder, int64_t count);

#ifdef __cplusplus
}
#endif
#endif
