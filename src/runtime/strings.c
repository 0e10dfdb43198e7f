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

char *string_to_utf8(const struct native_string *string, size_t *size)
{
    const uint16_t *characters = string->characters;
    size_t length = string->length;
    char *text = runtime_memory(length * MOST_BYTES_PER_UNIT + 1), *out = text;
    for (size_t i = 0; i < length; i++) {
        uint32_t point = characters[i];
        bool high = is_surrogate(point, HIGH_SURROGATE);
        if (high && i + 1 < length && is_surrogate(characters[i + 1], LOW_SURROGATE))
            point = FIRST_ASTRAL + ((point - HIGH_SURROGATE) << SURROGATE_BITS) +
                    (characters[++i] - LOW_SURROGATE);
        else if (high || is_surrogate(point, LOW_SURROGATE))
            point = REPLACEMENT;
        out = put_code_point(out, point);
    }
    if (size)
        *size = (size_t)(out - text);
    return text;
}
