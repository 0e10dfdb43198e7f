/* Attached threads, and stopping them.
 *
 * A thread is managed while it may touch objects. A pause waits until no thread is: each one either
 * leaves for C, or parks. It parks when it next allocates or enters, or when a signal finds it in
 * compiled code that has a stack map there. Either way its anchors then describe its whole stack.
 */
#pragma once

#include "runtime/frames.h"
#include "runtime/heap.h"

struct thread {
    struct anchor *anchors; /* first, for gates.c */
    _Atomic bool managed;
    bool parked;
    bool out_of_memory;   /* it is making the exception that says so */
    unsigned allocations; /* since its last collection under stress */
    uint32_t id;          /* from 1 */
    pthread_t self;
    struct thread *next;
    struct object_list statics; /* the objects that hold its [ThreadStatic] fields */
    struct allocator allocator;
};

/* NULL until the thread is attached. */
extern _Thread_local struct thread *this_thread __attribute__((tls_model("initial-exec")));
extern _Atomic bool world_is_stopping;

/* Attaches the calling thread if need be. */
struct thread *thread_attach(void);
/* Becomes managed, once any pause is over. Attaches the thread if need be. */
void thread_enter(void);
void thread_leave(void);
/* Waits out the pause, if there is one. */
void thread_park(void);

static inline void thread_poll(void)
{
    if (UNLIKELY(atomic_load(&world_is_stopping)))
        thread_park();
}

/* For work that may block. A collection can happen meanwhile. */
static inline void thread_do_outside(void (*work)(void))
{
    thread_leave();
    work();
    thread_enter();
}

/* Only a managed thread changes its anchors. */
static inline void anchor_push(struct anchor *anchor)
{
    anchor->outer = this_thread->anchors;
    this_thread->anchors = anchor;
}

static inline void anchor_pop(struct anchor *anchor)
{
    this_thread->anchors = anchor->outer;
}

static inline struct anchor anchor_holding(struct native_object *object)
{
    return (struct anchor){.held = 1 << RAX, .context.registers[RAX] = (uintptr_t)object};
}

/* For a caller that is not managed. Between the two, no thread attaches or ends. */
void world_stop(void);
void world_resume(void);
/* In the pause: visits every stack, and takes each thread's blocks away. */
void world_mark(struct marker *marker);
