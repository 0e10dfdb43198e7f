#include "runtime/handles.h"

#include "runtime/gates.h"
#include "runtime/heap.h"

enum { CHUNK_HANDLES = 256, HANDLE_KINDS = NPGO_HANDLE_PINNED + 1 };

/* The benchmark builds a second collector with this set, to compare with. */
#ifndef EVERY_WEAK_READ_WAITS
#define EVERY_WEAK_READ_WAITS 0
#endif

struct npgo_handle {
    _Atomic(struct native_object *) object; /* null while the handle is free */
    union {
        enum npgo_handle_kind kind;
        npgo_handle *next_free;
    };
};

/* Chunks are never freed, so the collector walks them without a lock. */
struct chunk {
    struct chunk *next;
    npgo_handle handles[CHUNK_HANDLES];
};

static struct table {
    _Atomic(struct chunk *) chunks;
    npgo_handle *free;
} tables[HANDLE_KINDS];

static pthread_mutex_t tables_lock = PTHREAD_MUTEX_INITIALIZER;

static struct {
    _Atomic bool active;
    pthread_mutex_t lock;
    pthread_cond_t ended;
    uint64_t start_ns;
    struct npgo_delays lengths, waits;
    _Alignas(64) _Atomic uint64_t prompt_reads; /* away from `active`, which every read loads */
} processing = {.lock = PTHREAD_MUTEX_INITIALIZER, .ended = PTHREAD_COND_INITIALIZER};

static void add_chunk(struct table *table)
{
    struct chunk *chunk = runtime_memory(sizeof *chunk);
    for (size_t i = CHUNK_HANDLES; i-- > 0;) {
        chunk->handles[i].next_free = table->free;
        table->free = &chunk->handles[i];
    }
    chunk->next = table->chunks;
    table->chunks = chunk;
}

npgo_handle *handle_new(struct native_object *object, enum npgo_handle_kind kind)
{
    if ((unsigned)kind >= HANDLE_KINDS)
        runtime_fail("%d is no kind of handle", (int)kind);
    struct table *table = &tables[kind];
    LOCKED(&tables_lock);
    if (!table->free)
        add_chunk(table);
    npgo_handle *handle = table->free;
    table->free = handle->next_free;
    handle->kind = kind;
    handle_set(handle, object);
    return handle;
}

void handle_free(npgo_handle *handle)
{
    struct table *table = &tables[handle->kind];
    handle_set(handle, NULL);
    LOCKED(&tables_lock);
    handle->next_free = table->free;
    table->free = handle;
}

enum npgo_handle_kind handle_kind(const npgo_handle *handle)
{
    return handle->kind;
}

void handle_set(npgo_handle *handle, struct native_object *object)
{
    atomic_store_explicit(&handle->object, object, memory_order_release);
}

static void wait_for_processing(void)
{
    uint64_t start = clock_ns();
    LOCKED(&processing.lock);
    if (!processing.active)
        return;
    while (processing.active)
        pthread_cond_wait(&processing.ended, &processing.lock);
    delays_add(&processing.waits, start);
}

/* Processing starts only in a pause, so for this thread it can end but not begin. Once it has ended
 * the sweep changes the snapshot, so the answer counts only if it is still going on afterwards. */
struct native_object *handle_get(npgo_handle *handle)
{
    if (handle->kind == NPGO_HANDLE_WEAK && UNLIKELY(processing.active)) {
        struct native_object *object = handle->object;
        if (!EVERY_WEAK_READ_WAITS && heap_in_snapshot(object) && processing.active) {
            atomic_fetch_add_explicit(&processing.prompt_reads, 1, memory_order_relaxed);
            return object;
        }
        wait_for_processing();
    }
    return handle->object;
}

struct native_object *handle_compare_exchange(npgo_handle *handle, struct native_object *object,
                                              struct native_object *expected)
{
    for (;;) {
        struct native_object *found = handle_get(handle);
        if (found != expected || atomic_compare_exchange_strong(&handle->object, &found, object))
            return found;
    }
}

static void mark_table(const struct table *table, struct marker *marker)
{
    for (struct chunk *chunk = table->chunks; chunk; chunk = chunk->next)
        for (size_t i = 0; i < CHUNK_HANDLES; i++)
            marker_visit(marker, chunk->handles[i].object);
}

void handles_mark(struct marker *marker)
{
    mark_table(&tables[NPGO_HANDLE_STRONG], marker);
    mark_table(&tables[NPGO_HANDLE_PINNED], marker);
}

/* A handle that the program sets meanwhile keeps its new object, which is alive. */
static void clear_dead(const struct table *table)
{
    for (struct chunk *chunk = table->chunks; chunk; chunk = chunk->next) {
        for (size_t i = 0; i < CHUNK_HANDLES; i++) {
            struct native_object *object = chunk->handles[i].object;
            if (!heap_in_snapshot(object) && !heap_is_revived(object))
                atomic_compare_exchange_strong(&chunk->handles[i].object, &object, NULL);
        }
    }
}

void handles_begin_processing(void)
{
    clear_dead(&tables[NPGO_HANDLE_SHORT_WEAK]);
    LOCKED(&processing.lock);
    processing.start_ns = clock_ns();
    processing.active = true;
}

void handles_end_processing(void)
{
    clear_dead(&tables[NPGO_HANDLE_WEAK]);
    LOCKED(&processing.lock);
    processing.active = false;
    delays_add(&processing.lengths, processing.start_ns);
    pthread_cond_broadcast(&processing.ended);
}

void handles_count(struct npgo_runtime_counters *counters)
{
    LOCKED(&processing.lock);
    counters->processing = processing.lengths;
    counters->weak_waits = processing.waits;
    counters->prompt_weak_reads = processing.prompt_reads;
}

LEAF(handle_new, handle_new);
LEAF(handle_free, handle_free);
LEAF(handle_get, handle_get);
LEAF(handle_set, handle_set);
LEAF(handle_compare_exchange, handle_compare_exchange);
