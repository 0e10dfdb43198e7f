/* The tables behind interning; see struct intern_table. */
#include "base/hash.h"
#include "base/host.h"
#include "types/system.h"

enum { FIRST_CAPACITY = 512, GROWTH = 4, IDS_AT_ONCE = 32, HINT_MASK = 7, NO_ID = UINT16_MAX };

/* What lies before each object. */
struct intern_header {
    uint32_t hash, key_size;
};

/* A slot is 0, or a header's address with three bits of its hash in place of the low zeros, which
 * spare most looks at the wrong object. */
struct intern_slots {
    struct intern_slots *outgrown;
    size_t mask;
    _Atomic uintptr_t items[];
};

struct intern_key {
    const void *bytes;
    struct intern_header header;
};

static struct intern_key key_of(const void *bytes, size_t size)
{
    return (struct intern_key){bytes, {(uint32_t)hash_bytes(bytes, size), (uint32_t)size}};
}

static uintptr_t hint_of(uint32_t hash)
{
    return hash >> 29;
}

static struct intern_header *header_in(uintptr_t slot)
{
    return (struct intern_header *)(slot & ~(uintptr_t)HINT_MASK);
}

static bool holds(const struct intern_table *table, uintptr_t slot, struct intern_key key)
{
    const struct intern_header *header = header_in(slot);
    return (slot & HINT_MASK) == hint_of(key.header.hash) && header->hash == key.header.hash &&
           header->key_size == key.header.key_size &&
           memcmp((const uint8_t *)(header + 1) + table->key_offset, key.bytes, header->key_size) ==
               0;
}

static void *find(const struct intern_table *table, struct intern_key key)
{
    const struct intern_slots *slots = table->slots;
    for (size_t i = key.header.hash;; i++) {
        uintptr_t slot = slots->items[i & slots->mask];
        if (!slot)
            return NULL;
        if (holds(table, slot, key))
            return header_in(slot) + 1;
    }
}

/* Gives the object that ends up in the table: another thread's, if that came first. */
static void *place(struct intern_table *table, struct intern_header *made, struct intern_key key)
{
    struct intern_slots *slots = table->slots;
    for (size_t i = key.header.hash;; i++) {
        _Atomic uintptr_t *item = &slots->items[i & slots->mask];
        uintptr_t slot = *item;
        if (!slot &&
            atomic_compare_exchange_strong(item, &slot, (uintptr_t)made | hint_of(made->hash)))
            return made + 1;
        if (holds(table, slot, key))
            return header_in(slot) + 1;
    }
}

static struct intern_slots *slots_new(size_t capacity, struct intern_slots *old)
{
    struct intern_slots *slots = mem_resize(NULL, 1, sizeof *slots + capacity * sizeof(uintptr_t));
    /* A fresh page that is read before it is written faults twice. */
    memset((void *)slots->items, 0, capacity * sizeof(uintptr_t));
    slots->outgrown = old;
    slots->mask = capacity - 1;
    for (size_t from = 0; old && from <= old->mask; from++) {
        uintptr_t slot = old->items[from];
        if (!slot)
            continue;
        size_t to = header_in(slot)->hash & slots->mask;
        while (slots->items[to])
            to = (to + 1) & slots->mask;
        atomic_store_explicit(&slots->items[to], slot, memory_order_relaxed);
    }
    return slots;
}

static bool has_room(const struct intern_table *table, size_t count)
{
    return count <= table->slots->mask / 2;
}

/* Spins first: a lane's lock is seldom held for as long as a context switch takes. */
static void lock(struct intern_lane *lane)
{
    enum { ATTEMPTS = 200 };
    for (int attempt = 0; attempt < ATTEMPTS; attempt++)
        if (uv_mutex_trylock(&lane->lock) == 0)
            return;
    uv_mutex_lock(&lane->lock);
}

/* With every lane locked, nobody is adding. */
static void make_room(struct type_system *system, struct intern_table *table)
{
    for (size_t i = 0; i < INTERN_LANES; i++)
        lock(&system->lanes[i]);
    if (!has_room(table, (size_t)table->reserved + IDS_AT_ONCE))
        table->slots = slots_new(GROWTH * (table->slots->mask + 1), table->slots);
    for (size_t i = 0; i < INTERN_LANES; i++)
        uv_mutex_unlock(&system->lanes[i].lock);
}

/* False if the table must grow first. */
static bool reserve_ids(struct intern_table *table, struct id_range *ids)
{
    uint32_t first = table->reserved;
    do {
        if (!has_room(table, (size_t)first + IDS_AT_ONCE))
            return false;
    } while (!atomic_compare_exchange_weak(&table->reserved, &first, first + IDS_AT_ONCE));
    *ids = (struct id_range){first, first + IDS_AT_ONCE};
    return true;
}

/* This processor's lane, locked, with an id to spare for the table. */
static struct intern_lane *enter_lane(struct type_system *system, enum intern_kind kind)
{
    struct intern_lane *lane = &system->lanes[host_processor() % INTERN_LANES];
    for (;; make_room(system, &system->tables[kind])) {
        lock(lane);
        struct id_range *ids = &lane->ids[kind];
        if (ids->next < ids->end || reserve_ids(&system->tables[kind], ids))
            return lane;
        uv_mutex_unlock(&lane->lock);
    }
}

void *intern_find(const struct type_system *system, enum intern_kind kind, const void *key,
                  size_t key_size)
{
    return find(&system->tables[kind], key_of(key, key_size));
}

void *intern(struct type_system *system, enum intern_kind kind, const void *key_bytes,
             size_t key_size, const void *fill, size_t fill_size)
{
    struct intern_table *table = &system->tables[kind];
    struct intern_key key = key_of(key_bytes, key_size);
    uint8_t *object = find(table, key);
    if (object)
        return object;
    struct intern_lane *lane = enter_lane(system, kind);
    /* A blob is followed by a NUL, so that it also serves as a string. */
    size_t key_end = table->key_offset + key_size + (kind == INTERN_BLOBS);
    struct intern_header *header =
        arena_new(&lane->arena, 1, sizeof *header + MAX_OF(fill_size, key_end));
    *header = key.header;
    object = memcpy(header + 1, fill, fill_size);
    memcpy(object + table->key_offset, key_bytes, key_size);
    if (kind == INTERN_METHODS && !((struct method *)object)->definition)
        ((struct method *)object)->definition = (struct method *)object;
    uint32_t id = lane->ids[kind].next++;
    if (table->id_offset != NO_ID)
        memcpy(object + table->id_offset, &id, sizeof id);
    object = place(table, header, key);
    uv_mutex_unlock(&lane->lock);
    return object;
}

#define OFFSETS(type, key, id)                                                                     \
    {                                                                                              \
        offsetof(type, key), offsetof(type, id)                                                    \
    }

void intern_open(struct type_system *system)
{
    static const struct {
        uint16_t key, id;
    } OFFSETS_OF[INTERN_KINDS] = {
        [INTERN_BLOBS] = {offsetof(struct blob, data), NO_ID},
        [INTERN_ASSEMBLIES] = OFFSETS(struct scope, folded_name, assembly.id),
        [INTERN_TYPES] = OFFSETS(struct type, system, id),
        [INTERN_LISTS] = OFFSETS(struct type_list, items, id),
        [INTERN_SIGNATURES] = OFFSETS(struct signature, result, id),
        [INTERN_METHODS] = OFFSETS(struct method, owner, id),
        [INTERN_FIELDS] = OFFSETS(struct field, owner, id),
    };
    for (size_t kind = 0; kind < INTERN_KINDS; kind++) {
        system->tables[kind].slots = slots_new(FIRST_CAPACITY, NULL);
        system->tables[kind].key_offset = OFFSETS_OF[kind].key;
        system->tables[kind].id_offset = OFFSETS_OF[kind].id;
    }
    for (size_t i = 0; i < INTERN_LANES; i++)
        if (uv_mutex_init(&system->lanes[i].lock))
            abort();
}

void intern_close(struct type_system *system)
{
    for (size_t kind = 0; kind < INTERN_KINDS; kind++)
        for (struct intern_slots *slots = system->tables[kind].slots, *next; slots; slots = next) {
            next = slots->outgrown;
            free(slots);
        }
    for (size_t i = 0; i < INTERN_LANES; i++) {
        arena_free(&system->lanes[i].arena);
        uv_mutex_destroy(&system->lanes[i].lock);
    }
}

const struct blob *intern_blob(struct type_system *system, struct bytes bytes)
{
    return intern(system, INTERN_BLOBS, bytes.data, bytes.size, &bytes.size, sizeof bytes.size);
}

const char *intern_name(struct type_system *system, const char *name)
{
    struct bytes text = bytes_of(name);
    return (const char *)intern_blob(system, text)->data;
}
