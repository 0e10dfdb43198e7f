/* The words under which the store keeps the model's enumerations, so that queries read well. */
#pragma once

#include <stddef.h>

struct words {
    const char *const *items; /* by value; NULL is kept as SQL's NULL */
    size_t count;
};

extern const struct words TYPE_KIND_WORDS, IDENTITY_WORDS, TIER_WORDS, RUNTIME_WORDS;
extern const struct words STATE_WORDS, PAUSE_WORDS, INCIDENT_WORDS;

/* `otherwise` for a word that is not among them. */
unsigned words_value(const struct words *words, const char *word, unsigned otherwise);
