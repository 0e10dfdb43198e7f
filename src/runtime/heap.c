#include "runtime/heap.h"

/* A collection is due when as much has been allocated as the last one kept, or else this. */
enum { LEAST_BUDGET = 8 * 1024 * 1024 };
/* As a pointer it faults, and not as null would. */
enum { SCRUB_BYTE = 0xDB };

static struct {
    pthread_mutex_t lock; /* of `roomy` */
    struct block *roomy[CELL_CLASSES];
    uint64_t epoch;
    _Atomic size_t allocated, live;
} heap = {.lock = PTHREAD_MUTEX_INITIALIZER, .epoch = 1};

static size_t budget(void)
{
    size_t live = heap.live;
    return live > LEAST_BUDGET ? live : LEAST_BUDGET;
}

bool heap_is_due(void)
{
    return heap.allocated >= budget();
}

size_t heap_live_bytes(void)
{
    return heap.live;
}

static size_t blocks_for(size_t cell_size)
{
    return (cell_size + BLOCK_SIZE - 1) / BLOCK_SIZE;
}

/* The offset at which a block's cells end. */
static size_t cells_end(const struct block *block)
{
    size_t size = block->cell_size;
    return size > LARGEST_CELL ? size : BLOCK_SIZE - BLOCK_SIZE % size;
}

static struct block *take_empty(size_t cell_size, bool urgent)
{
    struct block *block = blocks_take(blocks_for(cell_size), urgent);
    if (!block)
        return NULL;
    block->cell_size = cell_size;
    block->frontier = 0;
    block->free_bytes = cells_end(block);
    atomic_store(&block->epoch, heap.epoch);
    return block;
}

static struct block *take_roomy(unsigned class)
{
    LOCKED(&heap.lock);
    struct block *block = heap.roomy[class];
    if (block)
        heap.roomy[class] = block->next;
    return block;
}

/* Moves `run` to the next free cells of its block, if there are any. */
static bool advance(struct cell_run *run)
{
    struct block *block = run->block;
    size_t size = block->cell_size, end = cells_end(block), start = block->frontier;
    while (start < end && bitmap_has(block->kept, start / GRANULE_SIZE))
        start += size;
    if (start == end)
        return false;
    size_t granule = bitmap_find(block->kept, start / GRANULE_SIZE, BLOCK_GRANULES, true);
    if (granule < BLOCK_GRANULES)
        end = (granule * GRANULE_SIZE + size - 1) / size * size;
    block->frontier = end;
    run->at = block_memory(block) + start;
    run->end = block_memory(block) + end;
    memset(run->at, 0, end - start);
    return true;
}

static uint8_t *take_large(size_t size, bool urgent)
{
    size_t count = blocks_for(size);
    struct block *first = take_empty(count * BLOCK_SIZE, urgent);
    if (!first)
        return NULL;
    for (size_t i = 0; i < count; i++)
        if (first[i].dirty)
            memset(block_memory(&first[i]), 0, BLOCK_SIZE);
    first->frontier = first->cell_size;
    heap.allocated += first->cell_size;
    return block_memory(first);
}

uint8_t *heap_take(struct allocator *allocator, size_t size, bool urgent)
{
    if (size > LARGEST_CELL)
        return take_large(size, urgent);
    unsigned class = cell_class(&size);
    struct cell_run *run = &allocator->runs[class];
    while (run->at == run->end && !(run->block && advance(run))) {
        run->block = take_roomy(class);
        if (!run->block)
            run->block = take_empty(size, urgent);
        if (!run->block)
            return NULL;
        heap.allocated += run->block->free_bytes;
    }
    return heap_take_ready(allocator, size);
}

void heap_begin_epoch(void)
{
    LOCKED(&heap.lock);
    memset(heap.roomy, 0, sizeof heap.roomy);
    heap.epoch++;
    heap.allocated = 0;
}

/* Nothing points at a header, so the byte before a pointer is in the pointer's own cell, even for
 * the end of an array. */
struct native_object *heap_object_around(const void *address)
{
    const uint8_t *inside = (const uint8_t *)((uintptr_t)address - 1);
    const struct block *block = heap_contains(inside) ? block_at(inside)->first : NULL;
    if (!block)
        return NULL;
    size_t offset = (size_t)(inside - block_memory(block));
    offset -= offset % block->cell_size;
    if (offset >= block->frontier && !bitmap_has(block->kept, offset / GRANULE_SIZE))
        return NULL;
    struct native_object *object = (void *)(block_memory(block) + offset + NATIVE_HEADER_SIZE);
    return object->type ? object : NULL;
}

bool heap_in_snapshot(const struct native_object *object)
{
    if (!heap_contains(object))
        return true;
    const struct block *block = block_at(object);
    return bitmap_has(block->marked, granule_of(object)) ||
           atomic_load(&block->epoch) == heap.epoch;
}

bool heap_is_revived(const struct native_object *object)
{
    return bitmap_has(block_at(object)->revived, granule_of(object));
}

/* Leaves the marks clear for the next collection, and gives the number of cells kept. */
static size_t keep_marked(struct block *block)
{
    size_t count = 0;
    for (size_t i = 0; i < BITMAP_WORDS; i++) {
        uint64_t kept = block->marked[i] | block->revived[i];
        atomic_store_explicit(&block->kept[i], kept, memory_order_relaxed);
        atomic_store_explicit(&block->marked[i], 0, memory_order_release);
        atomic_store_explicit(&block->revived[i], 0, memory_order_relaxed);
        count += kept ? (size_t)__builtin_popcountll(kept) : 0;
    }
    return count;
}

static void scrub_free_cells(struct block *block)
{
    size_t end = cells_end(block);
    for (size_t offset = 0; offset < end; offset += block->cell_size)
        if (!bitmap_has(block->kept, offset / GRANULE_SIZE))
            memset(block_memory(block) + offset, SCRUB_BYTE, block->cell_size);
}

/* Gives the bytes that stay in use. */
static size_t sweep_block(struct block *block, bool scrub)
{
    size_t size = block->cell_size, live = keep_marked(block) * size;
    if (scrub)
        scrub_free_cells(block);
    if (!live) {
        blocks_release(block, blocks_for(size));
        return 0;
    }
    block->frontier = 0;
    block->free_bytes = cells_end(block) - live;
    atomic_store(&block->epoch, heap.epoch);
    if (block->free_bytes) {
        unsigned class = cell_class(&size);
        LOCKED(&heap.lock);
        block->next = heap.roomy[class];
        heap.roomy[class] = block;
    }
    return live;
}

/* From the top down, so that the lowest blocks end up first in line. */
void heap_sweep(bool scrub)
{
    size_t live = 0;
    for (size_t i = blocks_extent(); i-- > 0;) {
        uint64_t epoch = atomic_load(&heap_space.blocks[i].epoch);
        if (epoch && epoch != heap.epoch)
            live += sweep_block(&heap_space.blocks[i], scrub);
    }
    heap.live = live;
    blocks_trim(2 * budget());
}
