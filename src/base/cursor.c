#include "base/cursor.h"

#include <inttypes.h>
#include <limits.h>

const char *cursor_string(struct cursor *cursor)
{
    const uint8_t *nul = memchr(cursor->at, 0, cursor_left(cursor));
    if (!nul) {
        cursor_fail(cursor);
        return "";
    }
    return (const char *)cursor_bytes(cursor, (size_t)(nul - cursor->at) + 1).data;
}

/* Names make up most of a trace, so look at many code units at a time. */
static const uint8_t *skip_to_nul(const uint8_t *at, const uint8_t *end)
{
    typedef uint16_t units __attribute__((vector_size(16)));
    typedef uint8_t marks __attribute__((vector_size(8)));
    for (units some; end - at >= (ptrdiff_t)sizeof some; at += sizeof some) {
        memcpy(&some, at, sizeof some);
        uint64_t nuls = (uint64_t) __builtin_convertvector(some == 0, marks);
        if (nuls)
            return at + __builtin_ctzll(nuls) / CHAR_BIT * sizeof(uint16_t);
    }
    while (end - at >= 2 && (at[0] | at[1]))
        at += 2;
    return at;
}

struct bytes cursor_utf16(struct cursor *cursor)
{
    const uint8_t *at = skip_to_nul(cursor->at, cursor->end);
    struct bytes text = cursor_bytes(cursor, (size_t)(at - cursor->at));
    cursor_skip(cursor, 2);
    return cursor_ok(cursor) ? text : (struct bytes){text.data, 0};
}

npgo_error *cursor_error(const struct cursor *cursor, const char *what)
{
    return error_new("%s is malformed at offset %" PRIu64, what, cursor_offset(cursor));
}
