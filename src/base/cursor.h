/* The one place where reads of untrusted bytes are held against their bounds.
 *
 * A read past the end gives zero and marks the cursor as failed, for good. So a decoder reads its
 * fields in the format's order and asks cursor_ok once, before it acts on them. A loop over a count
 * from the input asks cursor_has first, so that a false count costs no time or memory.
 * Numbers are little-endian, as in every format and on every processor that we serve. */
#pragma once

#include "base/error.h"

struct cursor {
    const uint8_t *at, *end, *start;
    uint64_t origin; /* the offset of `start` in its file, for messages */
    bool failed;
};

static inline struct cursor cursor_over(struct bytes bytes, uint64_t origin)
{
    const uint8_t *start = bytes.data ? bytes.data : (const uint8_t *)"";
    return (struct cursor){start, start + bytes.size, start, origin, false};
}

static inline bool cursor_ok(const struct cursor *cursor)
{
    return !cursor->failed;
}

static inline size_t cursor_left(const struct cursor *cursor)
{
    return (size_t)(cursor->end - cursor->at);
}

/* From the cursor's own start. */
static inline size_t cursor_position(const struct cursor *cursor)
{
    return (size_t)(cursor->at - cursor->start);
}

/* From the start of the file. After a failure, the place where it happened. */
static inline uint64_t cursor_offset(const struct cursor *cursor)
{
    return cursor->origin + cursor_position(cursor);
}

static inline void cursor_fail(struct cursor *cursor)
{
    cursor->failed = true;
    cursor->end = cursor->at;
}

/* Whether `count` items of `size` bytes remain; fails the cursor if not. */
static inline bool cursor_has(struct cursor *cursor, uint64_t count, size_t size)
{
    uint64_t total;
    if (__builtin_expect(__builtin_mul_overflow(count, size, &total) || total > cursor_left(cursor),
                         0))
        cursor_fail(cursor);
    return cursor_ok(cursor);
}

/* The next `size` bytes, or none. */
static inline struct bytes cursor_bytes(struct cursor *cursor, uint64_t size)
{
    if (__builtin_expect(size > cursor_left(cursor), 0)) {
        cursor_fail(cursor);
        size = 0;
    }
    cursor->at += size;
    return (struct bytes){cursor->at - size, size};
}

static inline struct bytes cursor_rest(struct cursor *cursor)
{
    return cursor_bytes(cursor, cursor_left(cursor));
}

static inline void cursor_skip(struct cursor *cursor, uint64_t size)
{
    cursor_bytes(cursor, size);
}

static inline void cursor_seek(struct cursor *cursor, uint64_t position)
{
    if (cursor->failed)
        return;
    cursor->at = cursor->start;
    cursor_skip(cursor, position);
}

/* A cursor over the next `size` bytes. If they are not there, both cursors fail. */
static inline struct cursor cursor_split(struct cursor *cursor, uint64_t size)
{
    uint64_t origin = cursor_offset(cursor);
    struct cursor part = cursor_over(cursor_bytes(cursor, size), origin);
    part.failed = cursor->failed;
    return part;
}

static inline void cursor_copy(struct cursor *cursor, void *target, size_t size)
{
    if (__builtin_expect(size > cursor_left(cursor), 0)) {
        cursor_fail(cursor);
        memset(target, 0, size);
        return;
    }
    memcpy(target, cursor->at, size);
    cursor->at += size;
}

#define CURSOR_NUMBER(name, type)                                                                  \
    static inline type name(struct cursor *cursor)                                                 \
    {                                                                                              \
        type value;                                                                                \
        cursor_copy(cursor, &value, sizeof value);                                                 \
        return value;                                                                              \
    }
CURSOR_NUMBER(cursor_u8, uint8_t)
CURSOR_NUMBER(cursor_u16, uint16_t)
CURSOR_NUMBER(cursor_u32, uint32_t)
CURSOR_NUMBER(cursor_u64, uint64_t)
CURSOR_NUMBER(cursor_f32, float)
CURSOR_NUMBER(cursor_f64, double)
#undef CURSOR_NUMBER

/* Seven bits a byte, the lowest first; the high bit says that more follow. */
static inline uint64_t cursor_varint(struct cursor *cursor)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = cursor_u8(cursor);
        value |= (uint64_t)(byte & 0x7F) << shift;
        if (__builtin_expect(byte < 0x80, 1))
            return value;
    }
    cursor_fail(cursor);
    return 0;
}

/* Text up to a NUL, which is passed over and left out. */
const char *cursor_string(struct cursor *cursor);
struct bytes cursor_utf16(struct cursor *cursor);

/* "<what> is malformed at offset N". */
MUST_USE npgo_error *cursor_error(const struct cursor *cursor, const char *what);
