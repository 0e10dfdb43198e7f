/* What else the framework's IL asks of its runtime: the collector, handles and the console. The
 * compiler's table of hooks names these, and each has the signature of the method that it replaces.
 */
#include "runtime/collector.h"
#include "runtime/finalizers.h"
#include "runtime/gates.h"
#include "runtime/handles.h"
#include "runtime/strings.h"
#include "runtime/threads.h"

#include <errno.h>
#include <stdio.h>
#include <sys/random.h>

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

static int32_t thread_id(void)
{
    return (int32_t)this_thread->id;
}

/* Whether a function of ordinary size can still be called. */
static bool has_stack(void)
{
    enum { ORDINARY_NEED = 128 * 1024 };
    static _Thread_local void *end;
    pthread_attr_t attributes;
    if (!end && !pthread_getattr_np(pthread_self(), &attributes)) {
        pthread_attr_getstack(&attributes, &end, &(size_t){0});
        pthread_attr_destroy(&attributes);
    }
    return (uintptr_t)__builtin_frame_address(0) - (uintptr_t)end > ORDINARY_NEED;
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

/* Through stdio, so that it keeps its place among the host's own output. */
static void console_write(const struct native_string *string, bool ends_line)
{
    size_t size = 0;
    char *text = string ? string_to_utf8(string, &size) : NULL;
    thread_leave();
    flockfile(stdout);
    if (size)
        fwrite(text, 1, size, stdout);
    if (ends_line)
        putc('\n', stdout);
    funlockfile(stdout);
    free(text);
    thread_enter();
}

static void random_bytes(uint8_t *bytes, int32_t count)
{
    for (ssize_t got; count > 0; bytes += got, count -= (int32_t)got)
        while ((got = getrandom(bytes, (size_t)count, 0)) < 0)
            if (errno != EINTR)
                runtime_fail("the system gives no random bytes: %s", strerror(errno));
}

static void fail_fast(const struct native_string *message)
{
    runtime_fail("%s", message ? string_to_utf8(message, NULL) : "Environment.FailFast");
}

LEAF(random_bytes, random_bytes);
LEAF(fail_fast, fail_fast);
GATE(collect, collect, 0);
GATE(wait_for_finalizers, wait_for_finalizers, 0);
GATE(console_write, console_write, 0);
LEAF(collection_count, collection_count);
LEAF(total_memory, total_memory);
LEAF(restore_finalizer, restore_finalizer);
LEAF(has_stack, has_stack);
LEAF(thread_id, thread_id);
LEAF(finalize_weak_reference, finalize_weak_reference);
