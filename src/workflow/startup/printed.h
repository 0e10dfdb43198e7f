/* Whether two copies of an app print the same. Runs of one app differ too, in times, ids and the
 * order of threads, so this compares how often each word comes: the copy differs if it always lacks
 * a word that the original always has, or always has more words or fewer. A zeroed one is empty. */
#pragma once

#include "base/error.h"
#include "base/hash.h"

enum side { SIDE_ORIGINAL, SIDE_COPY, SIDE_COUNT };

struct tally {
    uint32_t now, least[SIDE_COUNT], most[SIDE_COUNT];
};

struct printed {
    struct interner words;
    VEC(struct tally) tallies; /* by the word's id; the first is of all words together */
    unsigned runs[SIDE_COUNT];
    /* The copy may print where it lies, which counts as the original's folder. May be NULL. */
    const char *folders[SIDE_COUNT];
};

void printed_add(struct printed *printed, enum side side, struct bytes text);
void printed_end_run(struct printed *printed, enum side side);
/* Names a difference, if there is one. */
MUST_USE npgo_error *printed_check(const struct printed *printed);
void printed_free(struct printed *printed);
