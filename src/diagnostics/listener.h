/* A listening socket. Whoever reaches a diagnostic port can run code in the app, so a socket file
 * is private to the user, and listening beyond the local machine draws a warning. */
#pragma once

#include "base/vec.h"
#include "diagnostics/link.h"

struct listener {
    union {
        uv_handle_t handle;
        uv_stream_t stream;
        uv_pipe_t pipe;
        uv_tcp_t tcp;
    };
    struct address address; /* with the port that the system chose, if 0 was asked for */
    struct websocket_rules rules;
    VEC(struct link *) accepted;
    struct port_files files;
    struct listener *second; /* under another name, where one port cannot have two */
};

MUST_USE npgo_error *listener_open(struct reactor *reactor, const struct address *address,
                                   const char *const *allowed_origins, struct listener **listener);
/* Gives a local port a second name, if that is free. */
void listener_add_name(struct listener *listener, const char *path);
/* Closes the listener, if there is one, and clears the variable. */
void listener_close(struct listener **listener);

/* The connection that has waited longest, or NULL. */
struct link *listener_take(struct listener *listener);
