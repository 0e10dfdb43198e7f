/* The server's end of a WebSocket, as a filter between bytes on the wire and a plain byte stream.
 * Browser runtimes send the diagnostics protocol in binary messages whose borders mean nothing. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

struct websocket_rules {
    const char *path;
    /* Any page that a browser shows may open a WebSocket to the local machine, so pages from
     * elsewhere are refused unless their origin, or "*", is in this list, which NULL closes. */
    const char *const *allowed_origins;
};

struct websocket;

struct websocket *websocket_new(struct websocket_rules rules);
void websocket_free(struct websocket *websocket);

/* Takes bytes from the wire. Appends what they carry to `payload`, and to `wire` whatever must be
 * sent back, also when it fails. */
MUST_USE npgo_error *websocket_receive(struct websocket *websocket, struct bytes received,
                                       struct buffer *payload, struct buffer *wire);
bool websocket_peer_closed(const struct websocket *websocket);

/* False once either end has closed. */
bool websocket_send(struct websocket *websocket, struct bytes payload, struct buffer *wire);
void websocket_send_close(struct websocket *websocket, struct buffer *wire);
