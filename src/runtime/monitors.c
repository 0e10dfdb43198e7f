/* C#'s `lock`, and the one around class constructors. An object's header holds the owner's id and
 * how often that has entered. Threads that have to wait all do so on one condition, which is
 * signalled only while there are any. */
#include "runtime/exceptions.h"
#include "runtime/gates.h"
#include "runtime/handles.h"
#include "runtime/object.h"
#include "runtime/threads.h"

enum { OWNER_SHIFT = 32, ONE_ENTRY = 2 };

/* A thread in Monitor.Wait. */
struct sleeper {
    struct sleeper *next;
    struct native_object *object; /* null once it has been pulsed */
};

static struct {
    pthread_mutex_t lock;
    pthread_cond_t released;
    _Atomic unsigned waiting;
    struct sleeper *sleepers; /* the earliest first */
} monitors = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};

static bool is_entered(struct native_object *object)
{
    return *object_header(object) >> OWNER_SHIFT == this_thread->id;
}

static bool try_enter(struct native_object *object)
{
    uint64_t self = this_thread->id, header = *object_header(object);
    while (!(header >> OWNER_SHIFT) || header >> OWNER_SHIFT == self)
        if (atomic_compare_exchange_weak(object_header(object), &header,
                                         (header | self << OWNER_SHIFT) + ONE_ENTRY))
            return true;
    return false;
}

static bool wait_to_enter(struct native_object *object, uint64_t deadline_ns)
{
    LOCKED(&monitors.lock);
    monitors.waiting++;
    bool entered = try_enter(object);
    while (!entered && wait_until(&monitors.released, &monitors.lock, deadline_ns))
        entered = try_enter(object);
    monitors.waiting--;
    return entered;
}

/* A negative timeout is none. */
static uint64_t deadline_after(int32_t milliseconds)
{
    return milliseconds < 0 ? INT64_MAX : clock_ns() + (uint64_t)milliseconds * NS_PER_MS;
}

static bool enter_within(struct native_object *object, int32_t milliseconds)
{
    if (try_enter(object))
        return true;
    if (!milliseconds)
        return false;
    thread_leave();
    bool entered = wait_to_enter(object, deadline_after(milliseconds));
    thread_enter();
    return entered;
}

static bool enter(struct native_object *object)
{
    return enter_within(object, -1);
}

static void require_entered(struct native_object *object)
{
    if (!is_entered(object))
        exception_raise(NATIVE_LOCK_NOT_HELD);
}

/* Gives what the header held of the lock. */
static uint64_t release(struct native_object *object)
{
    uint64_t held = atomic_fetch_and(object_header(object), HEADER_FINALIZER_SUPPRESSED);
    if (monitors.waiting) {
        LOCKED(&monitors.lock);
        pthread_cond_broadcast(&monitors.released);
    }
    return held & ~(uint64_t)HEADER_FINALIZER_SUPPRESSED;
}

/* Gives the framework's word for "nothing more to do". */
static int32_t leave(struct native_object *object)
{
    require_entered(object);
    if ((uint32_t)atomic_fetch_sub(object_header(object), ONE_ENTRY) < 2 * ONE_ENTRY)
        release(object);
    return 0;
}

/* The link that holds `sleeper`; for NULL, the list's end. */
static struct sleeper **link_to(const struct sleeper *sleeper)
{
    struct sleeper **link = &monitors.sleepers;
    while (*link != sleeper)
        link = &(*link)->next;
    return link;
}

static void add_sleeper(struct sleeper *sleeper)
{
    LOCKED(&monitors.lock);
    *link_to(NULL) = sleeper;
}

static bool sleep_until_pulsed(struct sleeper *sleeper, uint64_t deadline_ns)
{
    LOCKED(&monitors.lock);
    while (sleeper->object && wait_until(&monitors.released, &monitors.lock, deadline_ns))
        continue;
    *link_to(sleeper) = sleeper->next;
    return !sleeper->object;
}

/* These three take the address of a word of the caller's frame. */
static int32_t wait_for_pulse(struct native_object **object, int32_t milliseconds)
{
    require_entered(*object);
    struct sleeper sleeper = {NULL, *object};
    add_sleeper(&sleeper);
    uint32_t entries = (uint32_t)release(*object);
    thread_leave();
    bool pulsed = sleep_until_pulsed(&sleeper, deadline_after(milliseconds));
    thread_enter();
    enter(*object);
    *object_header(*object) += entries - ONE_ENTRY;
    return pulsed;
}

static void pulse_some(struct native_object *object, size_t most)
{
    require_entered(object);
    LOCKED(&monitors.lock);
    for (struct sleeper *sleeper = monitors.sleepers; sleeper && most; sleeper = sleeper->next) {
        if (sleeper->object == object) {
            sleeper->object = NULL;
            most--;
        }
    }
    pthread_cond_broadcast(&monitors.released);
}

static void pulse(struct native_object **object)
{
    pulse_some(*object, 1);
}

static void pulse_all(struct native_object **object)
{
    pulse_some(*object, SIZE_MAX);
}

/* The framework reads a whole int32: 1 if it entered, 0 if it did not. */
static int32_t enter_in_time(struct native_object *object, int32_t milliseconds)
{
    return enter_within(object, milliseconds);
}

/* The framework comes here after enter_in_time has failed, or in its place for a bad timeout. */
static bool give_up(struct native_object *object, int32_t milliseconds)
{
    (void)object;
    if (milliseconds < -1)
        exception_raise(NATIVE_BAD_ARGUMENT);
    return false;
}

/* All class constructors run under this object's lock, so that threads which enter a cycle of them
 * at different places cannot deadlock. */
static struct {
    uint64_t header;
    struct native_object object;
} initializers;

/* Whether the caller is to run the class constructor, and then to call one of the next two. */
static bool begin_initializer(_Atomic uintptr_t *progress)
{
    enter(&initializers.object);
    uintptr_t before = *progress;
    if (before == NATIVE_NOT_RUN) {
        *progress = NATIVE_RUNNING;
        return true;
    }
    leave(&initializers.object);
    if (before > NATIVE_DONE)
        exception_throw(handle_get((npgo_handle *)before));
    return false;
}

static void end_initializer(_Atomic uintptr_t *progress)
{
    *progress = NATIVE_DONE;
    leave(&initializers.object);
}

static void fail_initializer(_Atomic uintptr_t *progress, struct native_object *exception)
{
    *progress = (uintptr_t)handle_new(exception, NPGO_HANDLE_STRONG);
    leave(&initializers.object);
    exception_throw(exception);
}

GATE(begin_initializer, begin_initializer, 0);
GATE(fail_initializer, fail_initializer, 0);
LEAF(end_initializer, end_initializer);
GATE(monitor_enter, enter, FIRST_ARGUMENT);
GATE(monitor_enter_in_time, enter_in_time, FIRST_ARGUMENT);
GATE(monitor_give_up, give_up, 0);
GATE(monitor_wait, wait_for_pulse, 0);
GATE(monitor_pulse, pulse, 0);
GATE(monitor_pulse_all, pulse_all, 0);
GATE(monitor_leave, leave, 0);
LEAF(monitor_is_entered, is_entered);
