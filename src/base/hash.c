#include "base/hash.h"

/* On our allocator, khash's calls cannot fail. */
#define kcalloc(count, size) mem_new(count, size)
#define kmalloc(size) mem_resize(NULL, 1, size)
#define krealloc(memory, size) mem_resize(memory, 1, size)
#include <htslib/khash.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* A set of whole entries. A khash map would keep keys and values in two arrays, and so miss the
 * cache twice. */
struct pair {
    uint64_t key, value;
};

#define PAIR_HASH(pair) hash_u64((pair).key)
#define PAIR_EQUAL(a, b) ((a).key == (b).key)

/* NOLINTBEGIN: the library's own code */
KHASH_INIT(numbers, struct pair, char, 0, PAIR_HASH, PAIR_EQUAL)
/* NOLINTEND */

uint64_t hash_bytes(const void *data, size_t size)
{
    return XXH3_64bits(data, size);
}

uint64_t *map_find(const struct map *map, uint64_t key)
{
    kh_numbers_t *table = map->table;
    if (!table)
        return NULL;
    khint_t slot = kh_get(numbers, table, (struct pair){key});
    return slot == kh_end(table) ? NULL : &kh_key(table, slot).value;
}

uint64_t map_get(const struct map *map, uint64_t key)
{
    const uint64_t *value = map_find(map, key);
    return value ? *value : 0;
}

uint64_t *map_slot(struct map *map, uint64_t key)
{
    uint64_t *known = map_find(map, key); /* which takes a third of the steps of kh_put */
    if (known)
        return known;
    if (!map->table)
        map->table = kh_init(numbers);
    kh_numbers_t *table = map->table;
    int absent;
    khint_t slot = kh_put(numbers, table, (struct pair){key}, &absent);
    return &kh_key(table, slot).value;
}

void map_remove(struct map *map, uint64_t key)
{
    if (map->table)
        kh_del(numbers, map->table, kh_get(numbers, map->table, (struct pair){key}));
}

void map_clear(struct map *map)
{
    kh_clear(numbers, map->table);
}

void map_free(struct map *map)
{
    kh_destroy(numbers, TAKE(map->table));
}

void dense_map_set(struct dense_map *map, uint64_t key, uint64_t value)
{
    enum { WIDEST_GAP = 64 };
    if (key >= map->low.count + WIDEST_GAP) {
        *map_slot(&map->others, key) = value;
        return;
    }
    map_remove(&map->others, key);
    vec_resize(&map->low, MAX_OF(map->low.count, key + 1));
    map->low.items[key] = value;
}

void dense_map_clear(struct dense_map *map)
{
    map->low.count = 0;
    map_clear(&map->others);
}

void dense_map_free(struct dense_map *map)
{
    vec_free(&map->low);
    map_free(&map->others);
}

static bool holds(const struct interner *interner, uint64_t id, const void *data, size_t size)
{
    struct bytes known = interner->entries.items[id - 1];
    return known.size == size && (!size || memcmp(known.data, data, size) == 0);
}

uint32_t interner_add(struct interner *interner, const void *data, size_t size)
{
    for (uint64_t hash = hash_bytes(data, size);; hash++) {
        uint64_t *id = map_slot(&interner->ids, hash);
        if (!*id) {
            vec_push(&interner->entries,
                     (struct bytes){arena_copy(&interner->storage, data, size), size});
            return (uint32_t)(*id = interner->entries.count);
        }
        if (holds(interner, *id, data, size))
            return (uint32_t)*id;
    }
}

uint32_t interner_add_string(struct interner *interner, const char *text)
{
    return interner_add(interner, text, strlen(text));
}

uint32_t interner_find(const struct interner *interner, const void *data, size_t size)
{
    for (uint64_t hash = hash_bytes(data, size);; hash++) {
        uint64_t id = map_get(&interner->ids, hash);
        if (!id || holds(interner, id, data, size))
            return (uint32_t)id;
    }
}

void interner_free(struct interner *interner)
{
    map_free(&interner->ids);
    arena_free(&interner->storage);
    vec_free(&interner->entries);
}
