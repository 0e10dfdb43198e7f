/* Writes a large output while the next part of it is being put together. Once there is a full
 * buffer, another thread takes over the stream, until the drain closes. */
#pragma once

#include "base/buffer.h"

#include <stdio.h>
#include <uv.h>

/* Zero it and set `stream`. */
struct drain {
    FILE *stream;
    struct buffer out; /* append to this */

    struct buffer leaving;
    bool has_thread;
    int failure; /* an errno */
    uv_thread_t thread;
    uv_sem_t filled, emptied;
};

void drain_pass_on(struct drain *drain);
/* Writes the rest, and zeroes the drain. Like fwrite, it leaves any failure in the stream and
 * errno. */
void drain_close(struct drain *drain);

static inline void drain_if_full(struct drain *drain)
{
    const size_t enough = 1 << 20;
    if (drain->out.size >= enough)
        drain_pass_on(drain);
}
