/* Puts notes in time order. A runtime writes each thread's events in order but takes the threads in
 * turn, so what arrives is a series of sorted runs, which a heap merges. Notes of one time keep
 * their order of arrival. */
#pragma once

#include "base/buffer.h"
#include "base/vec.h"
#include "trace/event.h"

struct note_run {
    struct buffer notes; /* each padded to the alignment of a struct note */
    size_t next;
    int64_t next_time, last_time;
    uint64_t number;
};

typedef VEC(struct note_run *) run_list;

void run_list_free(run_list *runs);

/* Where to append notes of this time: the last of `runs`, or if they do not belong there another,
 * which is one of the `spare` runs if there is any. */
struct buffer *run_list_room(run_list *runs, run_list *spare, int64_t time);

/* A zeroed queue is empty. */
struct note_queue {
    run_list heap, emptied;
    uint64_t runs_taken;
};

/* Takes over the runs, and leaves the list empty. */
void note_queue_take(struct note_queue *queue, run_list *runs);
/* The earliest note, if it is no later than `limit`; valid until its run is used again. */
struct note *note_queue_pop(struct note_queue *queue, int64_t limit);
void note_queue_free(struct note_queue *queue);
