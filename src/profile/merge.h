/* Adding one measurement of a method to another, by dotnet-pgo's rules. It is associative, but for
 * counts of two different bodies, of which the later stand. */
#pragma once

#include "profile/profile.h"

/* What makes two probes the same measurement, in the order that merged ones are kept. */
struct probe_key {
    int32_t il_offset, group, subject;
    uint32_t occurrence;
    int32_t family;
};

struct keyed_probe {
    struct probe_key key;
    struct probe probe;
};

typedef VEC(struct keyed_probe) keyed_probes;

/* Replaces `keyed` with the entry's probes, in the order of their keys. */
void probes_by_key(const struct profile_entry *entry, keyed_probes *keyed);
int probe_key_order(struct probe_key a, struct probe_key b);
/* A counter's value. The runtime's 32-bit counters are unsigned, but files hold them signed. */
int64_t probe_counter(const struct probe *probe);

/* Room to work in. Zeroed at first. */
struct merger {
    keyed_probes kept, added;
    VEC(struct probe) probes;
    VEC(struct profile_call) calls;
    struct map callees;
    size_t replaced; /* how often counts gave way to another body's */
};

void merger_free(struct merger *merger);
/* Copies what it takes from `entry`, whose methods must be of the profile's type system. */
void merge_entry(struct merger *merger, npgo_profile *profile, const struct profile_entry *entry);
