/* The JIT's instrumentation schema. A method's data is a list of probes; a probe's kind says what
 * it measured and, in its low bits, what its values are. */
#pragma once

#include "base/memory.h"

enum probe_data {
    PROBE_DATA_NONE = 0,
    PROBE_DATA_INT = 1,
    PROBE_DATA_LONG = 2,
    PROBE_DATA_TYPE = 3,
    PROBE_DATA_METHOD = 4,
};

#define PROBE_KINDS(KIND)                                                                          \
    KIND(PROBE_BLOCK_INT, 0x41, "BasicBlockIntCount")                                              \
    KIND(PROBE_BLOCK_LONG, 0x42, "BasicBlockLongCount")                                            \
    KIND(PROBE_HANDLE_COUNT_INT, 0xB1, "HandleHistogramIntCount")                                  \
    KIND(PROBE_HANDLE_COUNT_LONG, 0x82, "HandleHistogramLongCount")                                \
    KIND(PROBE_TYPE_HISTOGRAM, 0xC3, "HandleHistogramTypes")                                       \
    KIND(PROBE_METHOD_HISTOGRAM, 0xC4, "HandleHistogramMethods")                                   \
    KIND(PROBE_VERSION, 0x100, "Version")                                                          \
    KIND(PROBE_RUNS, 0x140, "NumRuns")                                                             \
    KIND(PROBE_EDGE_INT, 0x181, "EdgeIntCount")                                                    \
    KIND(PROBE_EDGE_LONG, 0x182, "EdgeLongCount")                                                  \
    KIND(PROBE_LIKELY_TYPE, 0x1C3, "GetLikelyClass")                                               \
    KIND(PROBE_LIKELY_METHOD, 0x1C4, "GetLikelyMethod")                                            \
    KIND(PROBE_VALUE_COUNT_INT, 0x231, "ValueHistogramIntCount")                                   \
    KIND(PROBE_VALUE_COUNT_LONG, 0x202, "ValueHistogramLongCount")                                 \
    KIND(PROBE_VALUE_HISTOGRAM, 0x242, "ValueHistogram")

enum probe_kind {
#define KIND(constant, number, name) constant = number,
    PROBE_KINDS(KIND)
#undef KIND
};

/* Which fields an element states; the others are as in the element before. */
enum probe_field {
    FIELD_IL_OFFSET = 1,
    FIELD_KIND = 2,
    FIELD_COUNT = 4,
    FIELD_OTHER = 8,
    ALL_PROBE_FIELDS = 15
};

/* A handle slot's number, when what it held cannot be named. */
enum { UNKNOWN_HANDLE = 1 };

static inline enum probe_data probe_data(int32_t kind)
{
    return (enum probe_data)(kind & 0xF);
}

static inline bool probe_has_handles(int32_t kind)
{
    return probe_data(kind) == PROBE_DATA_TYPE || probe_data(kind) == PROBE_DATA_METHOD;
}

/* The kind without its width and alignment, so that 32- and 64-bit counters compare equal. */
static inline int32_t probe_family(int32_t kind)
{
    return kind & ~0x3F;
}

/* NULL for a kind that we do not know. */
static inline const char *probe_kind_name(int32_t kind)
{
    switch (kind) {
#define KIND(constant, number, name)                                                               \
    case constant:                                                                                 \
        return name;
        PROBE_KINDS(KIND)
#undef KIND
    default:
        return NULL;
    }
}
