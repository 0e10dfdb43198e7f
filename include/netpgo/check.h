/* Holding a profile against a build: what still resolves, and what each compiler will use. */
#ifndef NETPGO_CHECK_H
#define NETPGO_CHECK_H

#include <netpgo/profile.h>

#ifdef __cplusplus
extern "C" {
#endif

enum npgo_staleness {
    NPGO_STALE_ASSEMBLY,
    NPGO_STALE_TYPE,
    NPGO_STALE_METHOD,
    NPGO_STALE_SIGNATURE,
    NPGO_STALENESS_COUNT,
};

/* A word for programs, such as "missing_type", and a phrase for people. */
const char *npgo_staleness_key(enum npgo_staleness staleness);
const char *npgo_staleness_text(enum npgo_staleness staleness);

struct npgo_stale_method {
    const char *method;
    enum npgo_staleness reason;
    const char *missing; /* the assembly or type; "" for the other reasons */
};

/* The methods that one assembly's types declare. */
struct npgo_assembly_check {
    const char *name;
    uint64_t methods, resolved;
    uint64_t crossgen2_alone; /* those that crossgen2 compiles when given just this assembly */
};

/* Its text and arrays are valid as long as the profile. */
struct npgo_check {
    uint64_t methods, resolved, stale_by_reason[NPGO_STALENESS_COUNT];
    uint64_t outdated_counts; /* resolved, but with counts for code that the method no longer has */
    const struct npgo_stale_method *stale;
    size_t stale_count;
    const struct npgo_assembly_check *assemblies; /* those with the most methods first */
    size_t assembly_count;

    /* crossgen2 compiles an instantiation over another assembly's types only in a shared bubble. */
    uint64_t crossgen2_alone, crossgen2_in_bubble, crossgen2_never;
    /* Those that resolve but follow a stale entry in their group, which makes crossgen2 drop them.
     */
    uint64_t crossgen2_at_risk;
    /* ILC compiles what it would anyway; a profile only steers its code and layout. */
    uint64_t ilc_counts, ilc_weights;
    uint64_t mono, mono_never;
    const char *mono_refusal; /* why Mono's compiler will not read the file at all, or NULL */
    bool is_aotprofile;       /* which only Mono reads */
};

/* The profile must have been opened with assemblies. */
npgo_error *npgo_profile_check(npgo_profile *profile, struct npgo_check *check);
/* Removes the stale methods and callees, and the outdated counts. */
npgo_error *npgo_profile_prune(npgo_profile *profile);

#ifdef __cplusplus
}
#endif
#endif
