#include "profile/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

static npgo_error *error_pattern(const struct pattern *pattern, int code)
{
    PCRE2_UCHAR cause[256];
    pcre2_get_error_message(code, cause, sizeof cause);
    return error_usage("regular expression '%s': %s", pattern->text, (const char *)cause);
}

npgo_error *pattern_compile(struct pattern *pattern, const char *text)
{
    *pattern = (struct pattern){.text = text};
    if (!text || !*text)
        return NULL;
    int code;
    PCRE2_SIZE offset;
    pattern->code =
        pcre2_compile((PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED,
                      PCRE2_UTF | PCRE2_UCP | PCRE2_MATCH_INVALID_UTF, &code, &offset, NULL);
    if (!pattern->code)
        return error_pattern(pattern, code);
    pcre2_jit_compile(pattern->code, PCRE2_JIT_COMPLETE);
    pattern->match = pcre2_match_data_create_from_pattern(pattern->code, NULL);
    return NULL;
}

bool pattern_matches(struct pattern *pattern, const char *subject)
{
    if (pattern->failure)
        return false;
    int outcome = pcre2_match(pattern->code, (PCRE2_SPTR)subject, strlen(subject), 0, 0,
                              pattern->match, NULL);
    if (outcome < 0 && outcome != PCRE2_ERROR_NOMATCH)
        pattern->failure = outcome;
    return outcome >= 0;
}

npgo_error *pattern_status(const struct pattern *pattern)
{
    return pattern->failure ? error_pattern(pattern, pattern->failure) : NULL;
}

void pattern_free(struct pattern *pattern)
{
    pcre2_match_data_free(TAKE(pattern->match));
    pcre2_code_free(TAKE(pattern->code));
}
