/* A profile in memory: methods in order, each once, with what was measured about them. */
#pragma once

#include "base/hash.h"
#include "base/sort.h"
#include "formats/probes.h"
#include "types/members.h"

#include <netpgo/profile.h>

/* The keys of a profile's configuration, and the runtimes' names there. */
#define CONFIG_FORMAT_VERSION "FormatVersion"
#define CONFIG_RUNTIME "Runtime"
#define CONFIG_OS "Os"
#define CONFIG_ARCH "Arch"
#define FORMAT_VERSION "1.0"
#define RUNTIME_CORECLR "CoreClr"
#define RUNTIME_MONO "Mono"

struct profile_call {
    const struct method *callee;
    int64_t weight;
};

/* One value of instrumentation data. A handle slot is 0 if it is empty, and odd if it stands for
 * something that could not be named. */
union probe_value {
    int64_t number;
    const struct type *type;
    const struct method *method;
};

/* For a handle slot: whether it holds a type or method. */
static inline bool probe_value_is_named(union probe_value value)
{
    return value.number && !(value.number & 1);
}

/* A handle slot that a file gives as a number, which tells one unnamed thing from another. */
static inline union probe_value probe_value_unnamed(int32_t number)
{
    return (union probe_value){number ? 2 * (int64_t)number + 1 : 0};
}

/* The reverse. */
static inline int64_t probe_value_unnamed_number(union probe_value value)
{
    return value.number >> 1;
}

/* One element of the JIT's instrumentation schema; see formats/probes.h. */
struct probe {
    int32_t il_offset, kind, other;
    uint32_t count;
    uint32_t grown; /* if merging lengthened `values`, its place in `grown_tables`, plus one */
    union probe_value *values; /* `count` of them, unless the kind carries no data */
};

/* The arrays are in the profile's arena. */
struct profile_entry {
    const struct method *method;
    double weight;     /* samples in the method itself */
    uint32_t rank;     /* 1 for the first method that the run used; 0 if unknown */
    bool osr;          /* it needed on-stack replacement (OSR) */
    bool shares_group; /* with the entry before it, in the file that it was read from */
    uint32_t call_count, probe_count;
    uint32_t body_hash;         /* of the IL that the probes measured (freshness.h); 0 if unknown */
    struct profile_call *calls; /* each callee once */
    struct probe *probes;
};

struct profile_setting {
    const char *key, *value;
};

struct npgo_profile {
    struct type_system *types;
    bool owns_types;
    bool has_assemblies; /* so that what does not resolve is stale, not just unchecked */
    bool was_zipped, was_aotprofile; /* in the file that it was read from */
    /* For reading a .mibc: the threads to use, or 0, and whether to take each method
     * as it is named, without looking whether its owner only inherits it. */
    unsigned reading_threads;
    bool reads_as_named;
    /* Called last of all when the profile is freed, for the files that its types are bound to. */
    void (*release)(void *context);
    void *release_context;

    VEC(struct profile_entry) entries;
    /* By method id, in pages: the entry's index plus one. Methods that were read together have
     * neighbouring ids, which a hash table would scatter. */
    VEC(uint32_t *) positions;
    VEC(union probe_value *) grown_tables; /* histograms that merging has lengthened */
    VEC(struct profile_setting) config;
    struct arena arena;
};

DEFINE_AUTO_PTR(npgo_profile_free, npgo_profile)

/* An empty profile over `types`, which must outlive it; or, given NULL, over a type system of its
 * own that has no assemblies. */
npgo_profile *profile_new(struct type_system *types);

/* An empty profile that owns a type system over these assemblies, which may be none. */
MUST_USE npgo_error *profile_new_against(const struct npgo_assemblies *assemblies,
                                         const struct npgo_log *log, npgo_profile **profile);
/* For another profile that is about to be read into those types: if the assemblies lack a
 * framework, its runtime decides which is taken. Pass `owner` again afterwards. */
void profile_files_serve(npgo_profile *owner, const npgo_profile *subject);

/* The method's entry, added at the end if it is new. The pointer holds until the next addition. */
struct profile_entry *profile_add(npgo_profile *profile, const struct method *method);
/* NULL if absent. */
struct profile_entry *profile_find(const npgo_profile *profile, const struct method *method);

/* For a walk over the entries, which point all over the heap. */
static inline void profile_prefetch_after(const npgo_profile *profile,
                                          const struct profile_entry *entry)
{
    enum { ENTRIES_AHEAD = 8, LINES_OF_PROBES = 6 };
    if (profile->entries.items + profile->entries.count - entry <= ENTRIES_AHEAD)
        return;
    entry += ENTRIES_AHEAD;
    __builtin_prefetch(entry->method);
    for (uintptr_t line = 0; entry->probe_count && line < LINES_OF_PROBES; line++)
        __builtin_prefetch((const void *)((uintptr_t)entry->probes + line * CACHE_LINE_SIZE));
}

/* Orders entries of one profile by first use, then by weight, then by their place. */
static inline int profile_compare_first_use(const struct profile_entry *a,
                                            const struct profile_entry *b)
{
    /* A rank of 0 is unknown, and wraps round to come last. */
    if (a->rank != b->rank)
        return ORDER_OF(a->rank - 1, b->rank - 1);
    return a->weight != b->weight ? ORDER_OF(b->weight, a->weight) : ORDER_OF(a, b);
}

/* Empties the profile and returns how many entries it had. Those stay in `entries.items` until they
 * are overwritten, so a caller can add them again in order, changed or not. */
size_t profile_restart(npgo_profile *profile);

void profile_set(npgo_profile *profile, const char *key, const char *value);
/* NULL if absent. */
const char *profile_get(const npgo_profile *profile, const char *key);

/* Whether Mono's compiler takes the runtime that the configuration names for its own. */
bool profile_is_for_mono(const npgo_profile *profile);

/* Fills an empty profile from a file of any format, in any container. */
MUST_USE npgo_error *profile_read(npgo_profile *profile, const char *path,
                                  const struct npgo_log *log);
/* Reads a profile of any format, in any container, as profile_new(types) holds it. */
MUST_USE npgo_error *profile_load(const char *path, struct type_system *types,
                                  const struct npgo_log *log, npgo_profile **profile);
