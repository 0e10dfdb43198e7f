/* The tables behind interning; see struct intern_table. */
#include "base/hash.h"
#include "types/system.h"

enum { FIRST_CAPACITY = 256, LOCK_ATTEMPTS = 200 };

struct intern_slots {
    struct intern_slots *outgrown;
    size_t mask;
    struct intern_slot {
        _Atomic(uint8_t *) object;
        uint32_t hash, key_size;
    } items[];
};

static void *find_hashed(const struct intern_table *table, const void *key, size_t key_size,
                         uint32_t hash)
{
    struct intern_slots *slots = atomic_load_explicit(&table->slots, memory_order_acquire);
    for (size_t i = hash; slots; i++) {
        struct intern_slot *slot = &slots->items[i & slots->mask];
        uint8_t *object = atomic_load_explicit(&slot->object, memory_order_acquire);
        if (!object || (slot->hash == hash && slot->key_size == key_size &&
                        memcmp(object + table->key_offset, key, key_size) == 0))
            return object;
    }
    return NULL;
}

static void place(struct intern_slots *slots, uint8_t *object, uint32_t hash, uint32_t key_size)
{
    size_t i = hash & slots->mask;
    while (atomic_load_explicit(&slots->items[i].object, memory_order_relaxed))
        i = (i + 1) & slots->mask;
    slots->items[i].hash = hash;
    slots->items[i].key_size = key_size;
    atomic_store_explicit(&slots->items[i].object, object, memory_order_release);
}

static struct intern_slots *slots_with_room(struct intern_table *table)
{
    struct intern_slots *old = table->slots;
    if (old && table->count < old->mask - old->mask / 4)
        return old;
    size_t capacity = old ? 4 * (old->mask + 1) : FIRST_CAPACITY;
    struct intern_slots *slots =
        mem_new_scattered(sizeof *slots + capacity * sizeof slots->items[0]);
    slots->outgrown = old;
    slots->mask = capacity - 1;
    for (size_t i = 0; old && i <= old->mask; i++)
        if (old->items[i].object)
            place(slots, old->items[i].object, old->items[i].hash, old->items[i].key_size);
    table->slots = slots;
    return slots;
}

void intern_table_open(struct intern_table *table, size_t key_offset, size_t id_offset)
{
    table->key_offset = (uint16_t)key_offset;
    table->id_offset = (uint16_t)id_offset;
    if (uv_mutex_init(&table->lock))
        abort();
}

/* An addition takes far less time than going to sleep and being woken. */
static void lock(struct intern_table *table)
{
    for (int attempt = 0; attempt < LOCK_ATTEMPTS; attempt++)
        if (uv_mutex_trylock(&table->lock) == 0)
            return;
    uv_mutex_lock(&table->lock);
}

void *intern_find(const struct intern_table *table, const void *key, size_t key_size)
{
    return find_hashed(table, key, key_size, (uint32_t)hash_bytes(key, key_size));
}

void *intern(struct type_system *system, struct intern_table *table, const void *key,
             size_t key_size, const void *fill, size_t fill_size)
{
    uint32_t hash = (uint32_t)hash_bytes(key, key_size);
    uint8_t *object = find_hashed(table, key, key_size, hash);
    if (object)
        return object;
    lock(table);
    object = find_hashed(table, key, key_size, hash);
    if (!object) {
        /* A blob is followed by a NUL, so that it also serves as a string. */
        size_t key_end = table->key_offset + key_size + (table == &system->blobs);
        object = arena_new(&table->arena, 1, MAX_OF(fill_size, key_end));
        memcpy(object, fill, fill_size);
        memcpy(object + table->key_offset, key, key_size);
        if (table == &system->methods && !((struct method *)object)->definition)
            ((struct method *)object)->definition = (struct method *)object;
        if (table->id_offset != NO_ID)
            memcpy(object + table->id_offset, &table->count, sizeof table->count);
        place(slots_with_room(table), object, hash, (uint32_t)key_size);
        table->count++;
    }
    uv_mutex_unlock(&table->lock);
    return object;
}

void intern_table_free(struct intern_table *table)
{
    for (struct intern_slots *slots = table->slots, *next; slots; slots = next) {
        next = slots->outgrown;
        free(slots);
    }
    arena_free(&table->arena);
    uv_mutex_destroy(&table->lock);
}

const struct blob *intern_blob(struct type_system *system, struct bytes bytes)
{
    return intern(system, &system->blobs, bytes.data, bytes.size, &bytes.size, sizeof bytes.size);
}

const char *intern_name(struct type_system *system, const char *name)
{
    struct bytes text = {(const uint8_t *)name, strlen(name)};
    return (const char *)intern_blob(system, text)->data;
}
