/* Regular expressions that users give, through PCRE2, whose syntax is close to .NET's. */
#pragma once

#include "base/error.h"

/* A zeroed pattern stands for none. */
struct pattern {
    void *code, *match;
    const char *text;
    bool is_literal; /* no regular expression, but a name that its owner compares itself */
    int failure;
};

/* NULL or "" gives none. The text must outlive the pattern. */
MUST_USE npgo_error *pattern_compile(struct pattern *pattern, const char *text);
/* Whether it matches anywhere in `subject`. */
bool pattern_matches(struct pattern *pattern, const char *subject);
/* Fails if some match had to be given up, after which all gave false. */
MUST_USE npgo_error *pattern_status(const struct pattern *pattern);
void pattern_free(struct pattern *pattern);

static inline bool pattern_is_set(const struct pattern *pattern)
{
    return pattern->code || pattern->is_literal;
}
