/* Hashing, and the tables that serve nearly everything: numbers to numbers, and byte strings to
 * dense ids. Zeroed ones are empty. None offers its contents in hash order, which would leak into
 * outputs. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"

uint64_t hash_bytes(const void *data, size_t size);

/* Ids from a runtime are aligned addresses, whose low bits alone would make a poor hash. */
static inline uint32_t hash_u64(uint64_t key)
{
    return (uint32_t)(((key ^ (key >> 32)) * 0x9E3779B97F4A7C15) >> 32);
}

struct map {
    void *table;
};

/* NULL if the key is absent. The pointer holds until the map next grows. */
uint64_t *map_find(const struct map *map, uint64_t key);
/* The key's value, or 0. */
uint64_t map_get(const struct map *map, uint64_t key);
/* Adds the key, with the value 0, if it is absent. */
uint64_t *map_slot(struct map *map, uint64_t key);
void map_remove(struct map *map, uint64_t key);
void map_clear(struct map *map);
void map_free(struct map *map);

/* A map for keys that mostly count up from near zero, and those cost no hashing. */
struct dense_map {
    u64_vec low;
    struct map others;
};

/* The key's value, or 0. */
static inline uint64_t dense_map_get(const struct dense_map *map, uint64_t key)
{
    if (key < map->low.count && (map->low.items[key] || !map->others.table))
        return map->low.items[key];
    return map_get(&map->others, key);
}

void dense_map_set(struct dense_map *map, uint64_t key, uint64_t value);
void dense_map_clear(struct dense_map *map);
void dense_map_free(struct dense_map *map);

/* Gives equal byte strings one id. Ids count from 1 in order of first sight, so 0 can mean "none"
 * and a vector can hold more about each. */
struct interner {
    struct map ids; /* by hash; of two that collide, the later takes the next free one */
    struct arena storage;
    VEC(struct bytes) entries; /* entry i has id i + 1 */
};

uint32_t interner_add(struct interner *interner, const void *data, size_t size);
uint32_t interner_add_string(struct interner *interner, const char *text);
/* 0 if absent. */
uint32_t interner_find(const struct interner *interner, const void *data, size_t size);
void interner_free(struct interner *interner);

/* Aligned to 8, followed by a NUL, and in place for as long as the interner lives. */
static inline struct bytes interner_bytes(const struct interner *interner, uint32_t id)
{
    return id ? interner->entries.items[id - 1] : (struct bytes){(const uint8_t *)"", 0};
}

static inline const char *interner_string(const struct interner *interner, uint32_t id)
{
    return (const char *)interner_bytes(interner, id).data;
}
