#include "runtime/finalizers.h"

#include "runtime/gates.h"
#include "runtime/object.h"
#include "runtime/threads.h"

static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct object_list registered;
    struct object_list due; /* a queue, whose front is at `next_due` */
    size_t next_due;
    uint64_t released, finished, finalized;
    struct thread *thread;
    bool thread_started;
} finalizers = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};

/* The collection's own, which it works on without the lock: what was registered at its pause, and
 * those among them that it found dead. */
static struct object_list candidates, revived;

void finalizers_register(struct native_object *object)
{
    LOCKED(&finalizers.lock);
    object_list_push(&finalizers.registered, object);
}

void finalizers_suppress(struct native_object *object)
{
    if (object->type->finalize)
        atomic_fetch_or(object_header(object), HEADER_FINALIZER_SUPPRESSED);
}

/* Suppression cancels one registration, and is used up by that. */
static bool take_suppression(struct native_object *object)
{
    return atomic_fetch_and(object_header(object), ~(uint64_t)HEADER_FINALIZER_SUPPRESSED) &
           HEADER_FINALIZER_SUPPRESSED;
}

void finalizers_restore(struct native_object *object)
{
    if (object->type->finalize && !take_suppression(object))
        finalizers_register(object);
}

static void swap_lists(struct object_list *a, struct object_list *b)
{
    struct object_list kept = *a;
    *a = *b;
    *b = kept;
}

static void move_all(struct object_list *to, struct object_list *from)
{
    if (!to->count)
        swap_lists(to, from);
    for (size_t i = 0; i < from->count; i++)
        object_list_push(to, from->items[i]);
    from->count = 0;
}

void finalizers_mark(struct marker *marker)
{
    LOCKED(&finalizers.lock);
    for (size_t i = finalizers.next_due; i < finalizers.due.count; i++)
        marker_visit(marker, finalizers.due.items[i]);
    swap_lists(&candidates, &finalizers.registered);
}

void finalizers_revive(struct marker *marker)
{
    size_t kept = 0;
    for (size_t i = 0; i < candidates.count; i++) {
        struct native_object *object = candidates.items[i];
        if (heap_in_snapshot(object)) {
            candidates.items[kept++] = object;
        } else if (!take_suppression(object)) {
            object_list_push(&revived, object);
            marker_visit(marker, object);
        }
    }
    candidates.count = kept;
    LOCKED(&finalizers.lock);
    move_all(&candidates, &finalizers.registered);
    swap_lists(&candidates, &finalizers.registered);
}

static void wait_until_due(void)
{
    LOCKED(&finalizers.lock);
    while (finalizers.next_due == finalizers.due.count)
        pthread_cond_wait(&finalizers.changed, &finalizers.lock);
}

/* The queue moves down once half of it is behind its front, so a long backlog costs no more. */
static struct native_object *take_due(void)
{
    LOCKED(&finalizers.lock);
    struct object_list *due = &finalizers.due;
    finalizers.thread = this_thread;
    struct native_object *object = due->items[finalizers.next_due++];
    if (finalizers.next_due > due->count / 2) {
        due->count -= finalizers.next_due;
        memmove(due->items, due->items + finalizers.next_due, due->count * sizeof(void *));
        finalizers.next_due = 0;
    }
    return object;
}

static void finalize_next(void)
{
    thread_enter();
    struct native_object *object = take_due();
    struct anchor anchor = anchor_holding(object);
    anchor_push(&anchor);
    bool wanted = !take_suppression(object);
    if (wanted)
        object->type->finalize(object);
    anchor_pop(&anchor);
    thread_leave();

    LOCKED(&finalizers.lock);
    finalizers.finalized += wanted;
    finalizers.finished++;
    pthread_cond_broadcast(&finalizers.changed);
}

static void *run_finalizers(void *unused)
{
    for (;;) {
        wait_until_due();
        finalize_next();
    }
    return unused;
}

void finalizers_release(void)
{
    if (!revived.count)
        return;
    LOCKED(&finalizers.lock);
    finalizers.released += revived.count;
    move_all(&finalizers.due, &revived);
    if (!finalizers.thread_started)
        runtime_start_thread("netpgo-finalize", run_finalizers);
    finalizers.thread_started = true;
    pthread_cond_broadcast(&finalizers.changed);
}

/* A finalizer that asks would wait for itself. */
void finalizers_wait(void)
{
    LOCKED(&finalizers.lock);
    if (this_thread && this_thread == finalizers.thread)
        return;
    for (uint64_t wanted = finalizers.released; finalizers.finished < wanted;)
        pthread_cond_wait(&finalizers.changed, &finalizers.lock);
}

void finalizers_count(struct npgo_runtime_counters *counters)
{
    LOCKED(&finalizers.lock);
    counters->finalized = finalizers.finalized;
}

LEAF(suppress_finalizer, finalizers_suppress);
