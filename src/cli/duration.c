#include "cli/duration.h"

#include <ctype.h>

enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR, LONGEST = 10000 * DAY };

static bool parse_with_unit(const char *text, double *seconds)
{
    static const struct {
        const char *name;
        double seconds;
    } UNITS[] = {{"ms", 0.001}, {"s", 1}, {"m", MINUTE}, {"h", HOUR}};
    char *unit;
    double count = strtod(text, &unit);
    for (size_t i = 0; i < COUNT_OF(UNITS); i++)
        if (isdigit((unsigned char)*text) && strcmp(unit, UNITS[i].name) == 0) {
            *seconds = count * UNITS[i].seconds;
            return true;
        }
    return false;
}

static bool parse_clock(const char *text, double *seconds)
{
    static const double WEIGHTS[] = {DAY, HOUR, MINUTE, 1};
    size_t colons = 0;
    for (const char *at = text; *at; at++)
        colons += *at == ':';
    bool has_days = colons == 3 || text[strcspn(text, ".:")] == '.';
    *seconds = 0;
    for (size_t part = has_days ? 0 : 1; colons && part < COUNT_OF(WEIGHTS); part++) {
        if (!isdigit((unsigned char)*text))
            return false;
        char *end;
        bool is_seconds = WEIGHTS[part] == 1;
        *seconds +=
            WEIGHTS[part] * (is_seconds ? strtod(text, &end) : (double)strtoull(text, &end, 10));
        if (!*end)
            return true;
        if (*end != ':' && !(*end == '.' && part == 0))
            return false;
        text = end + 1;
    }
    return false;
}

npgo_error *duration_parse(const char *text, double *seconds)
{
    if ((parse_with_unit(text, seconds) || parse_clock(text, seconds)) && *seconds <= LONGEST)
        return NULL;
    return error_usage("'%s' is not a length of time. Write 30s, 5m, hh:mm:ss or dd:hh:mm:ss",
                       text);
}
