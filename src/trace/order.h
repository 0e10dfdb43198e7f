/* Puts events in time order. A runtime writes each thread's events in order but takes the threads
 * in turn, so what arrives is a series of sorted runs, which a heap merges. Events of one time keep
 * their order of arrival. */
#pragma once

#include "base/buffer.h"
#include "base/vec.h"
#include "trace/event.h"

struct event_run {
    struct buffer records; /* each a struct event, then its payload, padded */
    size_t next;
    int64_t next_time, last_time;
    uint64_t number;
};

typedef VEC(struct event_run *) run_list;

void run_list_free(run_list *runs);

/* Copies the event and its payload, but not its stack, to the last of `runs`. If it does not belong
 * there, it starts another, in one of the `spare` runs if there is any. Returns the bytes taken. */
size_t run_list_add(run_list *runs, run_list *spare, const struct event *event);

/* A zeroed queue is empty. */
struct event_queue {
    run_list heap, emptied;
    uint64_t runs_taken;
};

/* Takes over the runs, and leaves the list empty. */
void event_queue_take(struct event_queue *queue, run_list *runs);
/* The earliest event, if it is no later than `limit`; valid until its run is used again. */
const struct event *event_queue_pop(struct event_queue *queue, int64_t limit);
void event_queue_free(struct event_queue *queue);
