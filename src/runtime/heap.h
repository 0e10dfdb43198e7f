/* Cells: handing them out, and sweeping up the dead ones.
 *
 * Each thread owns one block of each size, and takes its cells without a lock. A collection takes
 * all blocks back in its pause, and a block is handed out again only after it has been swept. So
 * whatever is allocated while a collection goes on lies in a block of the present epoch, and that
 * alone tells it from the garbage around it. */
#pragma once

#include "runtime/blocks.h"

enum {
    /* Cells grow by a word up to this size, then by four steps for each doubling. */
    FINE_CELL_SHIFT = 7,
    FINE_CLASSES = (1 << FINE_CELL_SHIFT) / sizeof(void *) + 1,
    STEP_SHIFT = 2,
    LARGEST_CELL_SHIFT = 14,
    LARGEST_CELL = 1 << LARGEST_CELL_SHIFT,
    CELL_CLASSES = FINE_CLASSES + ((LARGEST_CELL_SHIFT - FINE_CELL_SHIFT) << STEP_SHIFT),
};

/* A run of zeroed cells in a block. */
struct cell_run {
    uint8_t *at, *end;
    struct block *block;
};

/* A thread's. A zeroed one owns nothing. */
struct allocator {
    struct cell_run runs[CELL_CLASSES];
};

/* The class for `*size` bytes, at most LARGEST_CELL; `*size` becomes that of its cells. */
static inline unsigned cell_class(size_t *size)
{
    size_t last = *size - 1;
    if (*size <= 1 << FINE_CELL_SHIFT) {
        *size = (last | (sizeof(void *) - 1)) + 1;
        return (unsigned)(*size / sizeof(void *));
    }
    unsigned doubling = WORD_BITS - 1 - (unsigned)__builtin_clzll(last);
    unsigned step = doubling - STEP_SHIFT;
    *size = ((last >> step) + 1) << step;
    return FINE_CLASSES + ((doubling - FINE_CELL_SHIFT) << STEP_SHIFT) +
           (unsigned)(last >> step) % (1 << STEP_SHIFT);
}

/* A zeroed cell from the runs that the thread has ready, or NULL. */
static inline uint8_t *heap_take_ready(struct allocator *allocator, size_t size)
{
    if (size > LARGEST_CELL)
        return NULL;
    struct cell_run *run = &allocator->runs[cell_class(&size)];
    if (run->at == run->end)
        return NULL;
    run->at += size;
    return run->at - size;
}

/* A zeroed cell, or NULL if the heap is full. `urgent` passes its limit. */
uint8_t *heap_take(struct allocator *allocator, size_t size, bool urgent);
/* Whether enough has been allocated since the last pause for another collection. */
bool heap_is_due(void);

/* In the pause, after every allocator has been zeroed. */
void heap_begin_epoch(void);
/* In the pause: the object that `address` points into or just past, or NULL. */
struct native_object *heap_object_around(const void *address);
/* From the pause until the sweep: whether the program could reach `object` in the pause, or has
 * allocated it since. */
bool heap_in_snapshot(const struct native_object *object);
bool heap_is_revived(const struct native_object *object);
/* Frees what is neither marked nor revived, while other threads allocate. `scrub` overwrites it. */
void heap_sweep(bool scrub);
size_t heap_live_bytes(void);
