#include "base/hash.h"

#include "base/khash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Both tables are khash sets of whole entries. A khash map would keep keys and values in two
 * arrays, and so miss the cache twice. */
struct pair {
    uint64_t key, value;
};

/* The hash rides along, so that growing the table and most mismatches never touch the bytes. */
struct interned {
    const uint8_t *data;
    size_t size;
    uint32_t hash, id;
};

#define PAIR_HASH(pair) hash_u64((pair).key)
#define PAIR_EQUAL(a, b) ((a).key == (b).key)
#define INTERNED_HASH(entry) ((entry).hash)

static inline bool interned_equal(struct interned a, struct interned b)
{
    return a.hash == b.hash && a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

/* NOLINTBEGIN: the library's own code */
KHASH_INIT(numbers, struct pair, char, 0, PAIR_HASH, PAIR_EQUAL)
KHASH_INIT(interned, struct interned, char, 0, INTERNED_HASH, interned_equal)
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

static struct interned interned_key(const void *data, size_t size)
{
    return (struct interned){data ? data : "", size, (uint32_t)hash_bytes(data, size)};
}

uint32_t interner_add(struct interner *interner, const void *data, size_t size)
{
    if (!interner->table)
        interner->table = kh_init(interned);
    kh_interned_t *table = interner->table;
    int absent;
    khint_t slot = kh_put(interned, table, interned_key(data, size), &absent);
    if (absent) {
        const uint8_t *copy = arena_copy(&interner->storage, data, size);
        vec_push(&interner->entries, (struct bytes){copy, size});
        kh_key(table, slot).data = copy;
        kh_key(table, slot).id = (uint32_t)interner->entries.count;
    }
    return kh_key(table, slot).id;
}

uint32_t interner_add_string(struct interner *interner, const char *text)
{
    return interner_add(interner, text, strlen(text));
}

uint32_t interner_find(const struct interner *interner, const void *data, size_t size)
{
    kh_interned_t *table = interner->table;
    if (!table)
        return 0;
    khint_t slot = kh_get(interned, table, interned_key(data, size));
    return slot == kh_end(table) ? 0 : kh_key(table, slot).id;
}

void interner_free(struct interner *interner)
{
    kh_destroy(interned, TAKE(interner->table));
    arena_free(&interner->storage);
    vec_free(&interner->entries);
}
