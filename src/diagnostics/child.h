/* A program that we start. It gets a group of its own: Ctrl-C at the
 * terminal reaches only us, and we end it, with all that it started, when we are ready. */
#pragma once

#include "diagnostics/host.h"
#include "diagnostics/reactor.h"

enum child_io {
    CHILD_HIDDEN,   /* output is dropped; input stays open and silent, like an idle terminal */
    CHILD_SHOWN,    /* shares our standard streams */
    CHILD_CAPTURED, /* output and errors go to `capture`; it may leave a server running */
};

struct child_plan {
    const char *const *command;  /* closed by NULL; no shell is involved */
    const char *const *settings; /* NAME=VALUE over our environment, closed by NULL; last wins */
    enum child_io io;
    int capture;
    /* Each may be NULL. The files take the place of what `io` says of input, or of output and
     * errors. */
    const char *input_file, *output_file, *working_folder;
};

struct child {
    union {
        uv_signal_t signal;
        uv_process_t process;
    } watcher;
    int id;
    bool exited;
    int status;                    /* as a shell gives it: 128 and more for a signal */
    uint64_t started_at, ended_at; /* by uv_hrtime */
    /* Once it has exited. Both cover the processes that it waited for. */
    double processor_seconds;
    uint64_t peak_bytes;

    void *job; /* on Windows */
    bool may_leave_a_server;
    int input;
    uint64_t kill_at;
    unsigned stops_before; /* one more than these cuts its grace short */
};

MUST_USE npgo_error *child_start(struct reactor *reactor, const struct child_plan *plan,
                                 struct child **child);
/* Call once a turn until it says that all have ended: SIGTERM first, SIGKILL ten seconds later. */
bool child_end(struct child *child, struct reactor *reactor);
void child_kill(struct child *child);
/* Whether it, or anything that it started, still runs. */
bool child_group_lives(const struct child *child);
/* Forgets the child, if there is one, and clears the variable. */
void child_close(struct child **child);
