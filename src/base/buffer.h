/* Bytes or text under construction. A zeroed buffer is empty. Numbers go in little-endian. */
#pragma once

#include "base/memory.h"

struct buffer {
    uint8_t *data;
    size_t size, capacity;
};

void buffer_grow(struct buffer *buffer, size_t more);
void buffer_free(struct buffer *buffer);

/* Adds `size` bytes for the caller to fill. */
static inline uint8_t *buffer_extend(struct buffer *buffer, size_t size)
{
    if (__builtin_expect(size >= buffer->capacity - buffer->size, 0))
        buffer_grow(buffer, size);
    buffer->size += size;
    return buffer->data + buffer->size - size;
}

/* Not zeroed, and aligned only if the buffer's size is. */
#define BUFFER_NEW(buffer, type) ((type *)buffer_extend(buffer, sizeof(type)))

static inline void buffer_append(struct buffer *buffer, const void *data, size_t size)
{
    if (size)
        memcpy(buffer_extend(buffer, size), data, size);
}

#define BUFFER_NUMBER(name, type)                                                                  \
    static inline void name(struct buffer *buffer, type value)                                     \
    {                                                                                              \
        buffer_append(buffer, &value, sizeof value);                                               \
    }
BUFFER_NUMBER(buffer_u8, uint8_t)
BUFFER_NUMBER(buffer_u16, uint16_t)
BUFFER_NUMBER(buffer_u32, uint32_t)
BUFFER_NUMBER(buffer_u64, uint64_t)
#undef BUFFER_NUMBER

/* Fills in a number whose place was reserved earlier. */
static inline void buffer_patch_u32(struct buffer *buffer, size_t offset, uint32_t value)
{
    memcpy(buffer->data + offset, &value, sizeof value);
}

static inline struct bytes buffer_bytes(const struct buffer *buffer)
{
    return (struct bytes){buffer->data, buffer->size};
}

void buffer_zeros(struct buffer *buffer, size_t count);
void buffer_align(struct buffer *buffer, size_t power_of_two);
/* The form that cursor_varint reads. */
void buffer_varint(struct buffer *buffer, uint64_t value);
/* Empties a buffer that another core has just read. Clearing its memory takes that back in one
 * sweep, where each of the small appends to come would wait for its own cache line. */
void buffer_take_back(struct buffer *buffer);
void buffer_drop_front(struct buffer *buffer, size_t count);

/* Text goes in without its NUL. */
void buffer_text(struct buffer *buffer, const char *text);
#define BUFFER_LITERAL(buffer, literal) buffer_append(buffer, "" literal, sizeof(literal) - 1)
/* `value` with its last `decimals` digits, at most 18, after the point, less any trailing zeros.
 * These two are many times faster than buffer_format. */
void buffer_decimal(struct buffer *buffer, int64_t value, unsigned decimals);
void buffer_unsigned(struct buffer *buffer, uint64_t value);
void buffer_format(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
/* The contents as a string, valid until the buffer next changes. */
const char *buffer_string(struct buffer *buffer);
/* The contents as a string that the caller frees. Leaves the buffer empty. */
char *buffer_take_string(struct buffer *buffer);
