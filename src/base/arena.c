#include "base/arena.h"

enum { FIRST_CHUNK_SIZE = 4096, LARGEST_CHUNK_SIZE = 1 << 20, ALIGNMENT = 8 };

struct arena_chunk {
    struct arena_chunk *older;
    size_t size;
    uint8_t data[];
};

static void use_chunk(struct arena *arena, struct arena_chunk *chunk)
{
    arena->chunks = chunk;
    arena->at = chunk->data;
    arena->end = chunk->data + chunk->size;
}

static void add_chunk(struct arena *arena, size_t needed)
{
    size_t size =
        arena->chunks ? MIN_OF(arena->chunks->size * 2, LARGEST_CHUNK_SIZE) : FIRST_CHUNK_SIZE;
    size = MAX_OF(size, needed);
    struct arena_chunk *chunk = mem_resize(NULL, 1, sizeof *chunk + size);
    chunk->older = arena->chunks;
    chunk->size = size;
    use_chunk(arena, chunk);
}

void *arena_take(struct arena *arena, size_t size)
{
    size = align_up(size, ALIGNMENT);
    if (!arena->chunks || size > (size_t)(arena->end - arena->at))
        add_chunk(arena, size);
    arena->at += size;
    return arena->at - size;
}

void *arena_new(struct arena *arena, size_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total) || total > PTRDIFF_MAX)
        mem_exhausted();
    return memset(arena_take(arena, total), 0, total);
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
    uint8_t *copy = arena_take(arena, size + 1);
    if (size)
        memcpy(copy, data, size);
    copy[size] = 0;
    return copy;
}

const char *arena_string(struct arena *arena, const char *text)
{
    return arena_copy(arena, text, strlen(text));
}

static void free_chunks(struct arena_chunk *chunk)
{
    while (chunk) {
        struct arena_chunk *older = chunk->older;
        free(chunk);
        chunk = older;
    }
}

void arena_reset(struct arena *arena)
{
    if (!arena->chunks)
        return;
    free_chunks(TAKE(arena->chunks->older));
    use_chunk(arena, arena->chunks);
}

void arena_free(struct arena *arena)
{
    free_chunks(arena->chunks);
    *arena = (struct arena){0};
}
