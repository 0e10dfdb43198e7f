/* Being a server's first client: awaiting it, requesting URLs and running a driver. That happens on
 * a thread of its own, while the caller looks after the server. With nothing to ask, no function
 * here does anything. */
#pragma once

#include "base/buffer.h"
#include "base/vec.h"
#include "diagnostics/address.h"
#include "diagnostics/reactor.h"

#include <netpgo/measure.h>

struct request {
    const char *url;
    struct address address;
    char *text;
    unsigned status; /* of the latest answer */
    bool was_warned_of;
};

/* A zeroed one can be freed. */
struct visit {
    VEC(struct request) requests;
    const char *exercise;
    const struct npgo_log *log;
    double patience_seconds;
    char *printed; /* the file of the driver's output */

    /* Of the latest visit, once it has ended. */
    bool is_complete, has_failed_exercise;
    uint64_t finished_at;  /* by uv_hrtime: the first response, or with no URL the driver's end */
    struct buffer answers; /* each one's status and body */

    uv_thread_t thread;
    bool is_running;
    atomic_bool is_over, is_cancelled;
    npgo_error *failure;
    void (*stop_server)(void *context);
    void *server;
};

MUST_USE npgo_error *visit_plan(struct visit *visit, const struct npgo_visit *wanted,
                                const struct npgo_collect_options *run, const char *scratch);
void visit_free(struct visit *visit);

static inline bool visit_is_wanted(const struct visit *visit)
{
    return visit->requests.count || visit->exercise;
}

static inline enum npgo_finish_line visit_finish_line(const struct visit *visit)
{
    return visit->requests.count ? NPGO_UNTIL_FIRST_RESPONSE : NPGO_UNTIL_EXERCISED;
}

/* Before the server starts: fails if another one would answer in its place. */
MUST_USE npgo_error *visit_check_vacant(struct visit *visit);
/* `stop_server` is called on the visit's thread, once that has succeeded or failed. */
MUST_USE npgo_error *visit_begin(struct visit *visit, void (*stop_server)(void *), void *server);
/* Cuts it short if need be. A server that left by itself may have been asked to, so then the visit
 * gets a moment to finish. */
MUST_USE npgo_error *visit_end(struct visit *visit, bool has_server_left);
