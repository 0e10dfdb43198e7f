/* One connection, over a local port, TCP or a WebSocket.
 *
 * What arrives gathers in `input` until the owner consumes it. A link stops reading while its input
 * is full, so an owner that consumes only what it can pass on gets back-pressure for nothing. */
#pragma once

#include "base/buffer.h"
#include "diagnostics/address.h"
#include "diagnostics/reactor.h"
#include "diagnostics/websocket.h"

struct link {
    union {
        uv_handle_t handle;
        uv_stream_t stream;
        uv_pipe_t pipe;
        uv_tcp_t tcp;
    };
    struct buffer input;
    uint64_t received; /* bytes, ever */
    bool connected;
    bool input_ended;    /* nothing will be added to `input` */
    bool output_ended;   /* by link_end_output, or because the peer takes no more */
    npgo_error *failure; /* why it did not connect, or why its input ended badly */

    struct websocket *websocket;
    struct buffer frames; /* a WebSocket's bytes as they are read */
    size_t read_size;
    bool reading;
    uv_connect_t connecting;
    uv_shutdown_t ending;
};

/* `connected` or `failure` is set in a later turn. */
struct link *link_connect(struct reactor *reactor, const struct address *address);
/* With `rules`, the peer is a WebSocket client. NULL if it has gone already. */
struct link *link_accept(uv_stream_t *server, const struct websocket_rules *rules);
/* Takes over a connected socket. */
struct link *link_adopt(struct reactor *reactor, int descriptor);
/* Closes the link, if there is one, and clears the variable. Unsent bytes are dropped. */
void link_close(struct link **link);

void link_consume(struct link *link, size_t size);
/* Takes all the bytes, and keeps a copy of those that the peer has no room for yet. */
void link_write(struct link *link, struct bytes bytes);
bool link_has_unsent(const struct link *link);
/* Passes on an end of input after the unsent bytes; the peer can still send. */
void link_end_output(struct link *link);

/* Whether the peer has left, as opposed to having finished sending and waiting for an answer.
 * Over TCP the two look alike until something is written. */
bool link_is_gone(const struct link *link);
