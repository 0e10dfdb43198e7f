/* Puts events in time order. A runtime writes each thread's events in order but takes the threads
 * in turn, so what arrives is a series of sorted runs, which a heap merges. Events of one time keep
 * their order of arrival. */
#pragma once

#include "base/vec.h"
#include "trace/event.h"

struct event_run;

/* A zeroed queue is empty. */
struct event_queue {
    VEC(struct event_run *) heap, spare;
    struct event_run *open; /* takes the next event, if that is no earlier than its last */
    uint64_t runs_started;
    size_t bytes_held;
};

/* Copies the event and its payload, but not its stack. */
void event_queue_push(struct event_queue *queue, const struct event *event);
/* The earliest event, if it is no later than `limit`; valid until the next push. */
const struct event *event_queue_pop(struct event_queue *queue, int64_t limit);
void event_queue_free(struct event_queue *queue);
