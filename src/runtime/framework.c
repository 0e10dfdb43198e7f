/* What the framework's IL asks of the collector. Each function has the signature of the method that
 * the compiler replaces with it. */
#include "runtime/collector.h"
#include "runtime/finalizers.h"
#include "runtime/gates.h"
#include "runtime/handles.h"
#include "runtime/threads.h"

static void collect(void)
{
    thread_do_outside(collector_collect);
}

static void wait_for_finalizers(void)
{
    thread_do_outside(finalizers_wait);
}

static void restore_finalizer(struct native_object **object)
{
    finalizers_restore(*object);
}

static int32_t collection_count(void)
{
    struct npgo_runtime_counters counters;
    collector_count(&counters);
    return (int32_t)counters.pauses.count;
}

static int64_t total_memory(void)
{
    return (int64_t)blocks_bytes_in_use();
}

/* WeakReference<T> leaves its handle, which is its one field, for the runtime to free. The lowest
 * bit tells its kind. */
static void finalize_weak_reference(struct native_object *reference)
{
    enum { KIND_TAG = 1 };
    uintptr_t handle = atomic_fetch_and((_Atomic uintptr_t *)(reference + 1), KIND_TAG);
    if (handle > KIND_TAG)
        handle_free((npgo_handle *)(handle & ~(uintptr_t)KIND_TAG));
}

GATE(collect, collect, 0);
GATE(wait_for_finalizers, wait_for_finalizers, 0);
LEAF(collection_count, collection_count);
LEAF(total_memory, total_memory);
LEAF(restore_finalizer, restore_finalizer);
LEAF(finalize_weak_reference, finalize_weak_reference);
