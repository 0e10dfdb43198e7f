/* The event loop that a collector or a router runs in, and the ways of asking it to stop.
 *
 * Callbacks in this layer only record what happened: bytes arrived, a child exited. The owner calls
 * reactor_turn, looks at the state of things, acts, and turns again. So a protocol reads as plain
 * sequential code, and nothing is freed underneath a caller. A turn ends after a twentieth of a
 * second at the latest, which is all the timers that deadlines and retries need. */
#pragma once

#include "base/error.h"

#include <netpgo/stop.h>
#include <stdatomic.h>
#include <uv.h>

#define SECONDS(count) ((uint64_t)((count)*1000))

struct reactor {
    uv_loop_t loop;
    const struct npgo_log *log;
    atomic_uint stop_requests; /* the first asks for an orderly end, a second for a prompt one */

    uv_timer_t tick;
    uv_signal_t signals[4];
    uint64_t last_signal;
    const char *stop_keys;
    bool blocked_sigpipe;
};

/* `triggers` holds npgo_stop_trigger bits. Keeps any stop that was requested before. */
MUST_USE npgo_error *reactor_open(struct reactor *reactor, unsigned triggers,
                                  const struct npgo_log *log);
/* Waits for whatever is closing. Everything else on the loop must have been closed. */
void reactor_close(struct reactor *reactor);

void reactor_turn(struct reactor *reactor);
/* Milliseconds, never 0, as of the last turn. */
uint64_t reactor_now(const struct reactor *reactor);
/* Safe from any thread and from a signal handler. */
void reactor_request_stop(struct reactor *reactor);

/* For uv_close, on a handle that starts a block of its own on the heap. */
void reactor_free_handle(uv_handle_t *handle);
