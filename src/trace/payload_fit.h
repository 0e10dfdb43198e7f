/* Finds how a payload was written, where that may differ from its field list.
 *
 * EventSource departs from its own list in three ways, and a trace does not say when:
 *   - a source in the self-describing format writes every bool in one byte, not four;
 *   - a source in the manifest format writes an enum of one or two bytes in four;
 *   - old runtimes leave a null string out.
 * So every way that could explain the bytes is tried, and a field counts as certain if they all
 * find it at the same place. */
#pragma once

#include "trace/event.h"

enum { MOST_DOUBTFUL_FIELDS = 64 };

struct payload_fit {
    uint32_t certain_fields; /* of the top-level ones, from the first */
    uint64_t resized;        /* a bit for each that was written as its payload_other_kind */
};

/* What EventSource may write for a field that it declares as `kind`; 0 if nothing else. */
enum field_kind payload_other_kind(enum field_kind kind);

struct payload_fit payload_fit(const struct event *event);
