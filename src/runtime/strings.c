#include "runtime/strings.h"

enum {
    SURROGATE_BITS = 10,
    HIGH_SURROGATE = 0xD800,
    LOW_SURROGATE = 0xDC00,
    FIRST_ASTRAL = 0x10000,
    REPLACEMENT = 0xFFFD,
    MOST_BYTES_PER_UNIT = 3,
    TRAILING_BITS = 6,
};

static bool is_surrogate(uint32_t unit, uint32_t kind)
{
    return unit >> SURROGATE_BITS == kind >> SURROGATE_BITS;
}

static char *put_code_point(char *out, uint32_t point)
{
    static const uint8_t LEADS[] = {0x00, 0xC0, 0xE0, 0xF0};
    int trailing = (point >= 0x80) + (point >= 0x800) + (point >= FIRST_ASTRAL);
    *out++ = (char)(LEADS[trailing] | point >> (TRAILING_BITS * trailing));
    while (trailing--)
        *out++ = (char)(0x80 | (point >> (TRAILING_BITS * trailing) & 0x3F));
    return out;
}

/* A first half of a pair is kept in `waiting` until the unit after it is known. */
static char *put_unit(char *out, uint16_t unit, uint16_t *waiting)
{
    uint32_t high = *waiting;
    bool is_low = is_surrogate(unit, LOW_SURROGATE);
    *waiting = is_surrogate(unit, HIGH_SURROGATE) ? unit : 0;
    if (high && is_low)
        return put_code_point(out, FIRST_ASTRAL + ((high - HIGH_SURROGATE) << SURROGATE_BITS) +
                                       (unit - LOW_SURROGATE));
    if (high)
        out = put_code_point(out, REPLACEMENT);
    return *waiting ? out : put_code_point(out, is_low ? REPLACEMENT : unit);
}

char *piece_to_utf8(const struct native_string *string, bool may_go_on, uint16_t *waiting,
                    size_t *size)
{
    size_t length = string ? string->length : 0;
    char *text = runtime_memory((length + 1) * MOST_BYTES_PER_UNIT + 1), *out = text;
    for (size_t i = 0; i < length; i++)
        out = put_unit(out, string->characters[i], waiting);
    if (*waiting && !may_go_on) {
        out = put_code_point(out, REPLACEMENT);
        *waiting = 0;
    }
    if (size)
        *size = (size_t)(out - text);
    return text;
}

char *string_to_utf8(const struct native_string *string, size_t *size)
{
    return piece_to_utf8(string, false, &(uint16_t){0}, size);
}
