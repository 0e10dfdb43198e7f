/* The runtime's three ways to write small numbers, and its sparse array. */
#pragma once

#include "base/buffer.h"

/* Appends bits, the lowest first. Start one as {out}; the last byte is padded with zeros. */
struct bit_writer {
    struct buffer *out;
    unsigned free; /* bits in the last byte */
};

void bits_put(struct bit_writer *writer, uint32_t value, unsigned count);
/* Groups of `group` bits, the lowest first, each followed by a bit that says whether more follow.
 */
void bits_unsigned(struct bit_writer *writer, uint32_t value, unsigned group);
void bits_signed(struct bit_writer *writer, int32_t value, unsigned group);
/* Groups of three bits, the highest first, each in a nibble whose top bit says that more follow. */
void bits_nibbles(struct bit_writer *writer, uint32_t value);

static inline unsigned bits_needed(uint32_t value)
{
    return value ? 32 - __builtin_clz(value) : 0;
}

/* The "native format": the number of low bits that are set tells the length. */
enum { NATIVE_FULL_WIDTH = 0x0F };
void native_unsigned(struct buffer *out, uint32_t value);

enum { NATIVE_BLOCK = 16, NATIVE_HAS_LEFT = 1, NATIVE_HAS_RIGHT = 2 };
/* Appends an array of `count` elements, of which those with no bytes are absent. */
void native_array(struct buffer *out, const struct bytes *elements, size_t count);
