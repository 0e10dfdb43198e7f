/* The runtime that a collector records: finding it or launching it, sending it commands, and
 * seeing a launched one to its end. */
#pragma once

#include "diagnostics/call.h"
#include "diagnostics/child.h"

#include <netpgo/collect.h>

struct target {
    const struct npgo_collect_options *options;
    struct gateway gateway;
    char *name;      /* for messages, and for the trace's file */
    bool must_exist; /* it was found by id or name, so it is not waited for */
    int process;     /* on this machine, if it was found so or launched; else 0 */
    int shortcut;    /* to a socket whose path is too long */
    struct child *app;

    /* The first runtime to connect to a listening gateway is the one, unless it proves dead before
     * the collector has a session with it and sets `settled`. */
    bool identified, settled;
    struct ipc_identity identity, passed_over;
};

MUST_USE npgo_error *target_plan(struct target *target, const struct npgo_collect_options *options);
/* `settings`, which may be NULL, go into a launched app's environment. */
MUST_USE npgo_error *target_open(struct target *target, struct reactor *reactor,
                                 const char *const *settings);
/* One turn of the reactor, in which, once settled, any other runtime is resumed. */
void target_turn(struct target *target);
/* call_poll, for this runtime. */
bool target_poll(struct target *target, struct call *call);

/* The command that takes our port out of a launched runtime's environment again, so that the
 * children which it starts, even after we have gone, do not wait for us. */
void target_write_disinherit(struct buffer *request);

/* Why a call that is still pending can never be answered; NULL if it still can. */
MUST_USE npgo_error *target_check(const struct target *target, const struct call *call);
/* What a pending call waits for, and why that may not have come. */
MUST_USE npgo_error *target_absence(const struct target *target, const struct call *call);

/* Ends a launched app, if there is one, and all that it started. */
void target_end_app(struct target *target);
/* With `resume`, a runtime that connected to us is not left suspended. */
void target_close(struct target *target, bool resume);
void target_free(struct target *target);
