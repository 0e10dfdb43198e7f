#include "runtime/blocks.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LEAST_RESERVATION = 16 * 1024 * 1024 };

struct heap_space heap_space;

static struct {
    pthread_mutex_t lock;
    bitmap_word *taken;
    size_t first_free; /* every block before this one is taken */
    size_t extent, in_use, limit;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER};

size_t bitmap_find(const bitmap_word *bitmap, size_t from, size_t end, bool value)
{
    while (from < end) {
        uint64_t word = atomic_load_explicit(&bitmap[from / WORD_BITS], memory_order_relaxed);
        word = (value ? word : ~word) >> (from % WORD_BITS);
        if (word) {
            from += (size_t)__builtin_ctzll(word);
            break;
        }
        from += WORD_BITS - from % WORD_BITS;
    }
    return from < end ? from : end;
}

/* The blocks, then their table, then the bitmap of those that are taken. */
static bool try_to_reserve(size_t count)
{
    size_t table_size = count * sizeof(struct block);
    size_t bitmap_size = (count / WORD_BITS + 1) * sizeof(bitmap_word);
    uint8_t *start =
        mmap(NULL, count * BLOCK_SIZE + table_size + bitmap_size, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED)
        return false;
    uint8_t *table = start + count * BLOCK_SIZE;
    heap_space = (struct heap_space){start, count * BLOCK_SIZE, (struct block *)table};
    pool.taken = (bitmap_word *)(table + table_size);
    return true;
}

/* Twice the memory leaves room for the gaps between large objects. */
void blocks_reserve(void)
{
    size_t memory = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    size_t size = 2 * memory;
    for (; !try_to_reserve(size / BLOCK_SIZE); size /= 2)
        if (size < LEAST_RESERVATION)
            runtime_fail("cannot reserve addresses for the heap: %s", strerror(errno));
    blocks_set_limit(memory < size ? memory : size - size / 16);
}

void blocks_set_limit(size_t bytes)
{
    LOCKED(&pool.lock);
    pool.limit = bytes / BLOCK_SIZE;
}

/* The lowest run that fits, which keeps the heap dense; past the heap's end if there is none. */
static size_t find_run(size_t count, size_t total)
{
    pool.first_free = bitmap_find(pool.taken, pool.first_free, total, false);
    size_t start = pool.first_free;
    while (start + count <= total) {
        size_t obstacle = bitmap_find(pool.taken, start, start + count, true);
        if (obstacle == start + count)
            break;
        start = bitmap_find(pool.taken, obstacle, total, false);
    }
    return start;
}

struct block *blocks_take(size_t count, bool urgent)
{
    LOCKED(&pool.lock);
    if (!urgent && pool.in_use + count > pool.limit)
        return NULL;
    size_t total = heap_space.size / BLOCK_SIZE;
    size_t start = find_run(count, total);
    if (start + count > total)
        return NULL;
    struct block *first = &heap_space.blocks[start];
    for (size_t i = 0; i < count; i++) {
        bitmap_flip(pool.taken, start + i);
        first[i].first = first;
    }
    pool.in_use += count;
    if (start + count > pool.extent)
        pool.extent = start + count;
    return first;
}

void blocks_release(struct block *first, size_t count)
{
    LOCKED(&pool.lock);
    size_t start = (size_t)(first - heap_space.blocks);
    atomic_store(&first->epoch, 0);
    for (size_t i = 0; i < count; i++) {
        bitmap_flip(pool.taken, start + i);
        first[i].first = NULL;
        first[i].dirty = true;
    }
    pool.in_use -= count;
    if (start < pool.first_free)
        pool.first_free = start;
}

static void discard(size_t start, size_t end)
{
    struct block *blocks = heap_space.blocks;
    while (start < end && !blocks[start].dirty)
        start++;
    if (start == end ||
        madvise(block_memory(&blocks[start]), (end - start) * BLOCK_SIZE, MADV_DONTNEED))
        return;
    for (size_t i = start; i < end; i++)
        blocks[i].dirty = false;
}

void blocks_trim(size_t spare)
{
    size_t to_skip = spare / BLOCK_SIZE;
    for (size_t end = 0;;) {
        LOCKED(&pool.lock); /* for one run at a time, so that allocation goes on */
        size_t start = bitmap_find(pool.taken, end, pool.extent, false);
        if (start == pool.extent)
            return;
        end = bitmap_find(pool.taken, start, pool.extent, true);
        size_t skipped = end - start < to_skip ? end - start : to_skip;
        to_skip -= skipped;
        discard(start + skipped, end);
    }
}

size_t blocks_extent(void)
{
    LOCKED(&pool.lock);
    return pool.extent;
}

size_t blocks_bytes_in_use(void)
{
    LOCKED(&pool.lock);
    return pool.in_use * BLOCK_SIZE;
}
