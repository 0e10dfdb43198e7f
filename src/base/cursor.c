#include "base/cursor.h"

#include <inttypes.h>

const char *cursor_string(struct cursor *cursor)
{
    const uint8_t *nul = memchr(cursor->at, 0, cursor_left(cursor));
    if (!nul) {
        cursor_fail(cursor);
        return "";
    }
    return (const char *)cursor_bytes(cursor, (size_t)(nul - cursor->at) + 1).data;
}

/* Names make up most of a trace, so look at four code units at a time. */
static const uint8_t *skip_words_without_nul(const uint8_t *at, const uint8_t *end)
{
    for (uint64_t word; end - at >= (ptrdiff_t)sizeof word; at += sizeof word) {
        memcpy(&word, at, sizeof word);
        if ((word - 0x0001000100010001) & ~word & 0x8000800080008000)
            break;
    }
    return at;
}

struct bytes cursor_utf16(struct cursor *cursor)
{
    const uint8_t *at = skip_words_without_nul(cursor->at, cursor->end);
    while (cursor->end - at >= 2 && (at[0] | at[1]))
        at += 2;
    struct bytes text = cursor_bytes(cursor, (size_t)(at - cursor->at));
    cursor_skip(cursor, 2);
    return cursor_ok(cursor) ? text : (struct bytes){text.data, 0};
}

npgo_error *cursor_error(const struct cursor *cursor, const char *what)
{
    return error_new("%s is malformed at offset %" PRIu64, what, cursor_offset(cursor));
}
