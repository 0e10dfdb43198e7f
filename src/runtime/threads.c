#include "runtime/threads.h"

#include "runtime/collector.h"
#include "runtime/signals.h"

#include <errno.h>

/* A signal that finds a thread where it cannot stop is sent again after this long. */
enum { RETRY_NS = 100 * 1000 };

_Thread_local struct thread *this_thread;
_Atomic bool world_is_stopping;

static struct {
    pthread_mutex_t lock;
    pthread_cond_t arrived, resumed;
    pthread_key_t ending;
    struct thread *threads;
    uint32_t last_id;
} world = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, PTHREAD_COND_INITIALIZER};

static void detach(void *ended)
{
    struct thread *thread = ended;
    LOCKED(&world.lock);
    struct thread **link = &world.threads;
    while (*link != thread)
        link = &(*link)->next;
    *link = thread->next;
    this_thread = NULL;
    free(thread->statics.items);
    free(thread);
}

static void start_runtime(void)
{
    if (pthread_key_create(&world.ending, detach))
        runtime_fail("the process has no thread-specific key left");
    blocks_reserve();
    collector_read_environment();
}

struct thread *thread_attach(void)
{
    static pthread_once_t started = PTHREAD_ONCE_INIT;
    if (this_thread)
        return this_thread;
    pthread_once(&started, start_runtime);
    signals_unblock();
    struct thread *thread = runtime_memory(sizeof *thread);
    thread->self = pthread_self();
    pthread_setspecific(world.ending, thread);
    LOCKED(&world.lock);
    thread->id = ++world.last_id;
    thread->next = world.threads;
    world.threads = thread;
    this_thread = thread;
    return thread;
}

/* This stores and then loads, and world_stop does the reverse, so one of them sees the other. */
void thread_enter(void)
{
    atomic_store(&(this_thread ? this_thread : thread_attach())->managed, true);
    thread_poll();
}

/* A wake-up that is missed costs the pause one retry. */
void thread_leave(void)
{
    atomic_store_explicit(&this_thread->managed, false, memory_order_release);
    if (UNLIKELY(atomic_load_explicit(&world_is_stopping, memory_order_relaxed)))
        pthread_cond_signal(&world.arrived);
}

void thread_park(void)
{
    struct thread *thread = this_thread;
    int saved_errno = errno;
    LOCKED(&world.lock);
    if (world_is_stopping) {
        thread->parked = true;
        thread_leave();
        while (thread->parked)
            pthread_cond_wait(&world.resumed, &world.lock);
    }
    errno = saved_errno;
}

/* Gives whether there were any. */
static bool interrupt_managed_threads(void)
{
    bool found = false;
    for (struct thread *thread = world.threads; thread; thread = thread->next) {
        if (!atomic_load(&thread->managed))
            continue;
        found = true;
        if (modules_exist())
            signals_interrupt(thread->self);
    }
    return found;
}

void world_stop(void)
{
    pthread_mutex_lock(&world.lock);
    atomic_store(&world_is_stopping, true);
    while (interrupt_managed_threads())
        wait_until(&world.arrived, &world.lock, clock_ns() + RETRY_NS);
}

/* Parked threads are made managed here and not when they wake, so that they get to run even if the
 * next pause follows at once. */
void world_resume(void)
{
    atomic_store(&world_is_stopping, false);
    for (struct thread *thread = world.threads; thread; thread = thread->next) {
        if (thread->parked)
            atomic_store(&thread->managed, true);
        thread->parked = false;
    }
    pthread_mutex_unlock(&world.lock);
    pthread_cond_broadcast(&world.resumed);
}

void world_mark(struct marker *marker)
{
    for (struct thread *thread = world.threads; thread; thread = thread->next) {
        for (const struct anchor *anchor = thread->anchors; anchor; anchor = anchor->outer)
            anchor_mark(anchor, marker);
        for (size_t i = 0; i < thread->statics.count; i++)
            marker_visit(marker, thread->statics.items[i]);
        memset(&thread->allocator, 0, sizeof thread->allocator);
    }
}
