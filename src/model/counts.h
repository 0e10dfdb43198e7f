/* What the JIT's instrumentation counted in a run. The runtime writes it once, as it exits. */
#pragma once

#include "base/vec.h"
#include "formats/probes.h"

/* A histogram has 32 slots today. */
enum { MOST_PROBE_VALUES = 1024 };
/* In a histogram of handles, a value is a type's or method's id, 0 for an empty slot, or this. */
enum { UNNAMED_SLOT = -1 };

struct model_probe {
    uint32_t method;
    /* Counts from 1, and is the same for the probes that one event gave. A method that was loaded
     * twice has two sets. */
    uint32_t set;
    int32_t il_offset, kind, other;
    uint32_t count;
    size_t first_value; /* `count` of them, unless the kind carries no data */
};

struct counts {
    VEC(struct model_probe) probes;
    VEC(int64_t) values;
};

static inline uint32_t model_probe_value_count(const struct model_probe *probe)
{
    return probe_data(probe->kind) == PROBE_DATA_NONE ? 0 : probe->count;
}

static inline void counts_free(struct counts *counts)
{
    vec_free(&counts->probes);
    vec_free(&counts->values);
}
