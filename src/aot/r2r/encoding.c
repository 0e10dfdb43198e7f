#include "aot/r2r/encoding.h"

enum { FOUR_BYTE_OFFSETS = 2, LONGEST_NUMBER = 5 };

void bits_put(struct bit_writer *writer, uint32_t value, unsigned count)
{
    struct buffer *out = writer->out;
    size_t position = out->size * 8 - writer->free;
    /* One store of the open byte and all that follow, since a loop's length is hard to guess. */
    buffer_extend(out, sizeof(uint64_t));
    uint8_t *at = out->data + position / 8;
    uint64_t bits = (writer->free ? *at : 0) | (value & ((1ULL << count) - 1)) << position % 8;
    memcpy(at, &bits, sizeof bits);
    out->size = (position + count + 7) / 8;
    writer->free = -(position + count) % 8;
}

void bits_unsigned(struct bit_writer *writer, uint32_t value, unsigned group)
{
    for (; value >> group; value >>= group)
        bits_put(writer, value | 1U << group, group + 1);
    bits_put(writer, value, group + 1);
}

void bits_signed(struct bit_writer *writer, int32_t value, unsigned group)
{
    for (; value >> (group - 1) != value >> 31; value >>= group)
        bits_put(writer, (uint32_t)value | 1U << group, group + 1);
    bits_put(writer, (uint32_t)value & ~(1U << group), group + 1);
}

void bits_nibbles(struct bit_writer *writer, uint32_t value)
{
    for (unsigned shift = value ? (bits_needed(value) - 1) / 3 * 3 : 0; shift; shift -= 3)
        bits_put(writer, value >> shift | 8, 4);
    bits_put(writer, value & 7, 4);
}

static size_t spell_unsigned(uint8_t bytes[LONGEST_NUMBER], uint32_t value)
{
    for (unsigned size = 1; size < LONGEST_NUMBER; size++)
        if (!(value >> 7 * size)) {
            uint32_t tagged = value << size | ((1U << (size - 1)) - 1);
            memcpy(bytes, &tagged, sizeof tagged);
            return size;
        }
    bytes[0] = NATIVE_FULL_WIDTH;
    memcpy(bytes + 1, &value, sizeof value);
    return LONGEST_NUMBER;
}

void native_unsigned(struct buffer *out, uint32_t value)
{
    uint8_t bytes[LONGEST_NUMBER];
    buffer_append(out, bytes, spell_unsigned(bytes, value));
}

/* A block is a binary tree over the low bits of the index. A node's left child follows it, and the
 * node gives the distance to its right one. An empty tree takes no bytes. */
static void put_tree(struct buffer *out, const struct bytes *elements, size_t count, size_t first,
                     size_t width)
{
    if (first >= count)
        return;
    if (width == 1) {
        buffer_append(out, elements[first].data, elements[first].size);
        return;
    }
    size_t start = out->size;
    put_tree(out, elements, count, first, width / 2);
    size_t left = out->size - start;
    put_tree(out, elements, count, first + width / 2, width / 2);
    size_t both = out->size - start;
    if (!both)
        return;
    uint8_t node[LONGEST_NUMBER];
    size_t size = 1;
    while (size != spell_unsigned(node, (both > left ? (size + left) << 2 | NATIVE_HAS_RIGHT : 0) |
                                            (left ? NATIVE_HAS_LEFT : 0)))
        size++;
    buffer_extend(out, size);
    memmove(out->data + start + size, out->data + start, both);
    memcpy(out->data + start, node, size);
}

void native_array(struct buffer *out, const struct bytes *elements, size_t count)
{
    native_unsigned(out, count << 2 | FOUR_BYTE_OFFSETS);
    size_t offsets = out->size, blocks = (count + NATIVE_BLOCK - 1) / NATIVE_BLOCK;
    buffer_zeros(out, blocks * sizeof(uint32_t));
    for (size_t block = 0; block < blocks; block++) {
        size_t start = out->size;
        buffer_patch_u32(out, offsets + block * sizeof(uint32_t), start - offsets);
        put_tree(out, elements, count, block * NATIVE_BLOCK, NATIVE_BLOCK);
        if (out->size == start)
            native_unsigned(out, NATIVE_BLOCK << 2); /* a leaf for an index that no block has */
    }
}
