/* The heap's memory: one reserved range of addresses, cut into blocks, and a table beside it that
 * says what each block holds. A block holds cells of one size; a large object takes a run of
 * blocks. A cell is a header word and an object. Nothing ever moves. */
#pragma once

#include "runtime/support.h"

enum {
    BLOCK_SIZE = 32 * 1024,
    /* Less than the least cell, so that each cell starts in a granule of its own. */
    GRANULE_SIZE = 16,
    BLOCK_GRANULES = BLOCK_SIZE / GRANULE_SIZE,
    WORD_BITS = 64,
    BITMAP_WORDS = BLOCK_GRANULES / WORD_BITS,
};

/* Weak reads look at bitmaps that the collector may be changing, hence the atomic words. */
typedef _Atomic uint64_t bitmap_word;

struct block {
    /* The collection since which it has been swept or taken; 0 unless it is the first of a run. */
    _Atomic uint64_t epoch;
    struct block *first; /* of its run; NULL if it is free */
    struct block *next;  /* among those of its size that have room */
    size_t cell_size;
    size_t free_bytes; /* after its last sweep */
    size_t frontier;   /* below this offset a cell is an object or zeros */
    bool dirty;        /* its memory may not be zeros */

    /* A bit for the first granule of each cell. */
    bitmap_word kept[BITMAP_WORDS];    /* it outlived the last sweep */
    bitmap_word marked[BITMAP_WORDS];  /* the program could reach it in the pause: the snapshot */
    bitmap_word revived[BITMAP_WORDS]; /* only objects that await finalization can reach it */
};

/* Fixed by blocks_reserve. */
extern struct heap_space {
    uint8_t *start;
    size_t size;
    struct block *blocks;
} heap_space;

void blocks_reserve(void);
void blocks_set_limit(size_t bytes);
/* The first of `count` adjacent blocks, or NULL if there is no room. `urgent` passes the limit. */
struct block *blocks_take(size_t count, bool urgent);
void blocks_release(struct block *first, size_t count);
/* Gives the system back the memory of free blocks, but for `spare` bytes. */
void blocks_trim(size_t spare);
/* No block at this index or beyond has ever been used. */
size_t blocks_extent(void);
size_t blocks_bytes_in_use(void);

/* The first index in [from, end) whose bit is `value`, or else `end`. */
size_t bitmap_find(const bitmap_word *bitmap, size_t from, size_t end, bool value);

static inline bool bitmap_has(const bitmap_word *bitmap, size_t index)
{
    return atomic_load_explicit(&bitmap[index / WORD_BITS], memory_order_acquire) >>
               (index % WORD_BITS) &
           1;
}

/* For a bitmap that one thread writes at a time. */
static inline void bitmap_flip(bitmap_word *bitmap, size_t index)
{
    bitmap_word *word = &bitmap[index / WORD_BITS];
    uint64_t bits = atomic_load_explicit(word, memory_order_relaxed);
    atomic_store_explicit(word, bits ^ UINT64_C(1) << (index % WORD_BITS), memory_order_relaxed);
}

/* False for null, and for the objects that lie in a program's data, such as string literals. */
static inline bool heap_contains(const void *address)
{
    return (uintptr_t)address - (uintptr_t)heap_space.start < heap_space.size;
}

static inline struct block *block_at(const void *address)
{
    return &heap_space.blocks[(size_t)((const uint8_t *)address - heap_space.start) / BLOCK_SIZE];
}

static inline uint8_t *block_memory(const struct block *block)
{
    return heap_space.start + (block - heap_space.blocks) * BLOCK_SIZE;
}

static inline size_t granule_of(const struct native_object *object)
{
    size_t offset = (size_t)((const uint8_t *)object - heap_space.start) - NATIVE_HEADER_SIZE;
    return offset % BLOCK_SIZE / GRANULE_SIZE;
}
