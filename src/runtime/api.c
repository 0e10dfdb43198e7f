/* <netpgo/runtime.h>. Its callers are in C, so each function that touches an object enters and
 * leaves. */
#include "runtime/collector.h"
#include "runtime/finalizers.h"
#include "runtime/handles.h"
#include "runtime/object.h"
#include "runtime/threads.h"

/* GCHandle.ToIntPtr sets this bit in a pinned handle, and FromIntPtr expects it. */
enum { PINNED_TAG = 1 };

static npgo_handle *untagged(npgo_handle *handle)
{
    return (npgo_handle *)((uintptr_t)handle & ~(uintptr_t)PINNED_TAG);
}

static struct native_object *object_of(npgo_handle *handle)
{
    return handle ? handle_get(untagged(handle)) : NULL;
}

npgo_handle *npgo_handle_new(npgo_handle *handle, enum npgo_handle_kind kind)
{
    thread_enter();
    struct native_object *object = object_of(handle);
    npgo_handle *made = object ? handle_new(object, kind) : NULL;
    thread_leave();
    return made && kind == NPGO_HANDLE_PINNED ? (npgo_handle *)((uintptr_t)made | PINNED_TAG)
                                              : made;
}

void npgo_handle_free(npgo_handle *handle)
{
    if (handle)
        handle_free(untagged(handle));
}

bool npgo_handle_same(npgo_handle *a, npgo_handle *b)
{
    thread_enter();
    bool same = object_of(a) == object_of(b);
    thread_leave();
    return same;
}

void *npgo_handle_data(npgo_handle *handle, size_t *count)
{
    bool pinned = handle && handle_kind(untagged(handle)) == NPGO_HANDLE_PINNED;
    struct native_object *object = pinned ? object_of(handle) : NULL;
    if (count)
        *count = !object ? 0 : has_components(object->type) ? object_length(object) : 1;
    return object ? object_data(object) : NULL;
}

void npgo_runtime_collect(void)
{
    thread_attach();
    collector_collect();
}

void npgo_runtime_wait_for_finalizers(void)
{
    finalizers_wait();
}

void npgo_runtime_limit_heap(size_t bytes)
{
    thread_attach();
    blocks_set_limit(bytes);
}

void npgo_runtime_stress(unsigned interval)
{
    thread_attach();
    collector_set_stress(interval);
}

void npgo_runtime_counters(struct npgo_runtime_counters *counters)
{
    collector_count(counters);
    handles_count(counters);
    finalizers_count(counters);
    counters->live_bytes = heap_live_bytes();
    counters->heap_bytes = blocks_bytes_in_use();
}
