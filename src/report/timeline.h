/* Replays a thread's samples as frames that open and close, properly nested and never going back in
 * time. */
#pragma once

#include "report/frames.h"

enum timeline_clock {
    /* Each sample lasts exactly one interval, so a frame's length is its weight. A busy thread
     * falls behind the real clock, and catches up at its next gap. */
    CLOCK_OF_WEIGHTS,
    CLOCK_OF_TRACE, /* a sample lasts until the next, or one interval if a gap follows */
};

struct timeline {
    struct frame_table *frames;
    enum timeline_clock clock;
    void (*on_frame)(void *context, bool opens, uint32_t frame, int64_t time);
    void *context;
};

/* Returns the time at which the last frame closes. */
int64_t timeline_replay(const struct timeline *timeline, const struct model_trace *trace,
                        const struct activity *activity, const struct model_thread *thread);

/* "Thread 4711 (Finalizer)". The caller frees it. */
char *timeline_thread_name(const struct model *model, const struct model_run *run,
                           const struct model_thread *thread);
/* "app (4700)". The caller frees it. */
char *timeline_run_name(const struct model *model, const struct model_run *run);
