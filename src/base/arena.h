/* Many small objects with one lifetime. They never move. A zeroed arena is empty; it is not for
 * several threads at once. */
#pragma once

#include "base/memory.h"

struct arena {
    struct arena_chunk *chunks;
    uint8_t *at, *end;
};

/* Not zeroed. Everything is aligned for pointers and 64-bit numbers. */
void *arena_take(struct arena *arena, size_t size);
/* Zeroed. */
void *arena_new(struct arena *arena, size_t count, size_t size);
#define ARENA_NEW(arena, type) ((type *)arena_new(arena, 1, sizeof(type)))
#define ARENA_ARRAY(arena, type, count) ((type *)arena_new(arena, count, sizeof(type)))

/* The copy is followed by a NUL, so that it also serves as a string. */
void *arena_copy(struct arena *arena, const void *data, size_t size);
#define ARENA_COPY_VEC(arena, vec)                                                                 \
    ((__typeof__((vec)->items))arena_copy(arena, (const void *)(vec)->items,                       \
                                          (vec)->count * vec_item_size(vec)))
const char *arena_string(struct arena *arena, const char *text);

/* Ends every object, and keeps the newest chunk for those to come. */
void arena_reset(struct arena *arena);
void arena_free(struct arena *arena);
