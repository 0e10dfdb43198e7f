#include "runtime/collector.h"

#include "runtime/exceptions.h"
#include "runtime/finalizers.h"
#include "runtime/handles.h"
#include "runtime/object.h"
#include "runtime/threads.h"

#include <limits.h>

/* One collection runs at a time, and `marker` is its own. */
static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    uint64_t begun, ended;
    bool handed_over, thread_started;
    struct npgo_delays pauses, allocation_waits;
    struct marker marker;
} cycle = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};

static _Atomic unsigned stress_interval;

/* The next two are called with the lock, and drop it while they work. */
static void begin_collection(void)
{
    struct marker *marker = &cycle.marker;
    cycle.begun++;
    pthread_mutex_unlock(&cycle.lock);

    uint64_t start = clock_ns();
    world_stop();
    marker->reviving = false;
    world_mark(marker);
    heap_begin_epoch();
    modules_mark_statics(marker);
    handles_mark(marker);
    finalizers_mark(marker);
    marker_drain(marker);
    handles_begin_processing();

    pthread_mutex_lock(&cycle.lock);
    delays_add(&cycle.pauses, start);
    world_resume();
    pthread_cond_broadcast(&cycle.changed);
}

static void end_collection(void)
{
    struct marker *marker = &cycle.marker;
    pthread_mutex_unlock(&cycle.lock);

    marker->reviving = true;
    finalizers_revive(marker);
    marker_drain(marker);
    handles_end_processing();
    finalizers_release();
    heap_sweep(stress_interval != 0);

    pthread_mutex_lock(&cycle.lock);
    cycle.ended++;
    pthread_cond_broadcast(&cycle.changed);
}

void collector_collect(void)
{
    LOCKED(&cycle.lock);
    for (uint64_t wanted = cycle.begun + 1; cycle.ended < wanted;) {
        if (cycle.begun > cycle.ended) {
            pthread_cond_wait(&cycle.changed, &cycle.lock);
        } else {
            begin_collection();
            end_collection();
        }
    }
}

static void *end_collections(void *unused)
{
    LOCKED(&cycle.lock);
    for (;;) {
        while (!cycle.handed_over)
            pthread_cond_wait(&cycle.changed, &cycle.lock);
        cycle.handed_over = false;
        end_collection();
    }
    return unused;
}

/* The caller does the pause itself, and leaves the rest to a thread of the collector's. */
static void collect_if_due(void)
{
    LOCKED(&cycle.lock);
    uint64_t start = clock_ns();
    bool outran = false;
    while (cycle.begun > cycle.ended && heap_is_due()) {
        outran = cycle.pauses.count == cycle.begun; /* else it is the pause that holds us */
        pthread_cond_wait(&cycle.changed, &cycle.lock);
    }
    if (outran)
        delays_add(&cycle.allocation_waits, start);
    if (!heap_is_due())
        return;
    if (!cycle.thread_started)
        runtime_start_thread("netpgo-collect", end_collections);
    cycle.thread_started = true;
    begin_collection();
    cycle.handed_over = true;
}

static uint8_t *take_slowly(struct thread *thread, size_t size)
{
    unsigned interval = stress_interval;
    if (interval && ++thread->allocations >= interval) {
        thread->allocations = 0;
        thread_do_outside(collector_collect);
    }
    if (heap_is_due())
        thread_do_outside(collect_if_due);
    uint8_t *cell = heap_take(&thread->allocator, size, thread->out_of_memory);
    /* A second collection also frees the objects whose finalizers have run since the first. */
    for (int attempt = 0; !cell && attempt < 2; attempt++) {
        thread_do_outside(collector_collect);
        cell = heap_take(&thread->allocator, size, thread->out_of_memory);
    }
    if (!cell)
        exception_raise(NATIVE_OUT_OF_MEMORY);
    return cell;
}

struct native_object *collector_allocate(const struct native_type *type, size_t length)
{
    struct thread *thread = this_thread;
    size_t size = object_size(type, length);
    thread_poll();
    uint8_t *cell = stress_interval ? NULL : heap_take_ready(&thread->allocator, size);
    if (UNLIKELY(!cell))
        cell = take_slowly(thread, size);
    struct native_object *object = (struct native_object *)(cell + NATIVE_HEADER_SIZE);
    object->type = type;
    if (length)
        ((struct native_array *)object)->length = (uint32_t)length;
    if (UNLIKELY(type->flags & NATIVE_HAS_FINALIZER))
        finalizers_register(object);
    return object;
}

void collector_read_environment(void)
{
    const char *text = secure_getenv("NETPGO_GC_STRESS");
    if (!text)
        return;
    char *end;
    unsigned long interval = strtoul(text, &end, 10);
    if (*end || interval > UINT_MAX)
        runtime_fail("NETPGO_GC_STRESS is '%s'; give a number of allocations, such as 1", text);
    collector_set_stress((unsigned)interval);
}

void collector_set_stress(unsigned interval)
{
    stress_interval = interval;
}

void collector_count(struct npgo_runtime_counters *counters)
{
    LOCKED(&cycle.lock);
    counters->pauses = cycle.pauses;
    counters->allocation_waits = cycle.allocation_waits;
}
