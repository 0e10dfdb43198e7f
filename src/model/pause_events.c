/* What interrupts a run: collections, and rounds of Android's GC bridge. */
#include "model/process.h"

enum { SUSPEND_FOR_GC = 1, SUSPEND_FOR_GC_PREPARATION = 6 };

static struct pause pause_from(int64_t time, const struct event_note *event, enum pause_kind kind)
{
    return (struct pause){time,       0,          event->thread, kind,
                          GC_UNKNOWN, GC_UNKNOWN, GC_UNKNOWN,    GC_UNKNOWN};
}

static void end_pause(struct process *process, struct pause pause, const struct event_note *event)
{
    pause.duration = MAX_OF((int64_t)((uint64_t)event->head.time - (uint64_t)pause.time), 0);
    vec_push(&process->run->activity.pauses, pause);
}

/* The sampler suspends the runtime too, for each round, and may do so just as a collection asks. */
void on_suspend(struct process *process, const struct event_note *event, struct cursor *payload)
{
    uint32_t reason = cursor_u32(payload);
    bool is_for_gc = reason == SUSPEND_FOR_GC || reason == SUSPEND_FOR_GC_PREPARATION;
    process_thread_record(process, event)->is_suspending_for_no_gc = !is_for_gc;
    if (is_for_gc) {
        process->sampling.pause = pause_from(event->head.time, event, PAUSE_GC);
        process->sampling.is_pausing = true;
    }
}

/* A background collection may start with a blocking one inside its first pause, which then is the
 * one that the pause is spent on. */
void on_gc_start(struct process *process, const struct event_note *event, struct cursor *payload)
{
    (void)event;
    struct pause pause = process->sampling.pause;
    pause.number = cursor_u32(payload);
    pause.generation = cursor_u32(payload);
    pause.reason = cursor_u32(payload);
    pause.type = cursor_u32(payload);
    if (cursor_ok(payload))
        process->sampling.pause = pause;
}

/* It need not come from the thread that suspended: a server or background collector's does not. */
void on_restart(struct process *process, const struct event_note *event, struct cursor *payload)
{
    (void)payload;
    struct thread_record *thread = process_thread_record(process, event);
    if (process->sampling.is_pausing && !thread->is_suspending_for_no_gc) {
        end_pause(process, process->sampling.pause, event);
        process->sampling.is_pausing = false;
    }
    thread->is_suspending_for_no_gc = false;
}

void on_bridge(struct process *process, const struct event_note *event, struct cursor *payload)
{
    (void)payload;
    struct thread_record *thread = process_thread_record(process, event);
    bool is_start = event->head.known == EVENT_GCBridgeStart;
    if (!is_start && thread->bridge_start != NO_TIME)
        end_pause(process, pause_from(thread->bridge_start, event, PAUSE_BRIDGE), event);
    thread->bridge_start = is_start ? event->head.time : NO_TIME;
}
