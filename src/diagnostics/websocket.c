/* The opening HTTP handshake of RFC 6455 is here; wslay does the frames. */
#include "diagnostics/websocket.h"

#include "base/text.h"

#include <nettle/base64.h>
#include <nettle/sha1.h>
#include <strings.h>
#include <uv.h>
#include <wslay/wslay.h>

enum { LONGEST_REQUEST = 32 * 1024 };

struct websocket {
    struct websocket_rules rules;
    struct buffer request;          /* until the handshake is done */
    wslay_event_context_ptr frames; /* from then on */
    bool in_data_frame;

    /* What wslay's callbacks work on, during one call. */
    struct bytes received;
    struct buffer *payload, *wire;
};

/* The parts of the request that matter; they point into its text. */
struct request {
    const char *method, *path, *upgrade, *version, *key, *origin;
};

static struct request parse_request(char *text)
{
    struct request request = {.upgrade = "", .version = ""};
    char *first_line = strsep(&text, "\n");
    request.method = strsep(&first_line, " ");
    request.path = first_line ? strsep(&first_line, " ?") : "";
    for (char *line; (line = strsep(&text, "\n"));) {
        const char *name = strsep(&line, ":"), *value = line ? text_trim(line) : "";
        if (strcasecmp(name, "Upgrade") == 0)
            request.upgrade = value;
        else if (strcasecmp(name, "Sec-WebSocket-Version") == 0)
            request.version = value;
        else if (strcasecmp(name, "Sec-WebSocket-Key") == 0)
            request.key = value;
        else if (strcasecmp(name, "Origin") == 0)
            request.origin = value;
    }
    return request;
}

static bool is_local_origin(const char *origin)
{
    const char *start = strstr(origin, "://");
    if (!start)
        return false;
    start += strlen("://");
    size_t size = *start == '[' ? strcspn(start, "]") + 1 : strcspn(start, ":");
    AUTO_FREE char *host = str_format("%.*s", (int)size, start);
    struct in_addr ip;
    if (uv_inet_pton(AF_INET, host, &ip) == 0)
        return ntohl(ip.s_addr) >> 24 == INADDR_LOOPBACK >> 24;
    return strcasecmp(host, "localhost") == 0 || text_ends_with(host, ".localhost") ||
           strcmp(host, "[::1]") == 0;
}

/* Only browsers send an origin, and they always do. */
static bool allows_origin(const struct websocket_rules *rules, const char *origin)
{
    if (!origin || is_local_origin(origin))
        return true;
    size_t size = strlen(origin);
    for (const char *const *each = rules->allowed_origins; each && *each; each++) {
        const char *allowed = *each;
        if (strcmp(allowed, "*") == 0 || (strncasecmp(allowed, origin, size) == 0 &&
                                          (!allowed[size] || strcmp(allowed + size, "/") == 0)))
            return true;
    }
    return false;
}

static npgo_error *refuse(struct websocket *websocket, const char *status, npgo_error *why)
{
    buffer_format(websocket->wire,
                  "HTTP/1.1 %s\r\nSec-WebSocket-Version: 13\r\nConnection: close\r\n"
                  "Content-Length: 0\r\n\r\n",
                  status);
    return why;
}

static void write_acceptance(struct buffer *wire, const char *key)
{
    AUTO_FREE char *salted = str_format("%s258EAFA5-E914-47DA-95CA-C5AB0DC85B11", key);
    struct sha1_ctx sha1;
    uint8_t digest[SHA1_DIGEST_SIZE];
    char proof[BASE64_ENCODE_RAW_LENGTH(SHA1_DIGEST_SIZE) + 1] = "";
    sha1_init(&sha1);
    sha1_update(&sha1, strlen(salted), (const uint8_t *)salted);
    sha1_digest(&sha1, sizeof digest, digest);
    base64_encode_raw(proof, sizeof digest, digest);
    buffer_format(wire,
                  "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\n"
                  "Connection: Upgrade\r\nSec-WebSocket-Accept: %s\r\n\r\n",
                  proof);
}

static npgo_error *answer_request(struct websocket *websocket, char *text)
{
    struct request request = parse_request(text);
    if (strcmp(request.method, "GET") != 0 || strcasecmp(request.upgrade, "websocket") != 0 ||
        strcmp(request.version, "13") != 0 || !request.key)
        return refuse(websocket, "400 Bad Request", error_new("it is not a WebSocket handshake"));
    if (!allows_origin(&websocket->rules, request.origin))
        return refuse(websocket, "403 Forbidden",
                      error_new("it comes from a page of %s. If that is your app, add "
                                "--allow-origin with that address",
                                request.origin));
    if (strcasecmp(request.path, websocket->rules.path) != 0)
        return refuse(websocket, "404 Not Found",
                      error_new("it asks for %s, not %s", request.path, websocket->rules.path));
    write_acceptance(websocket->wire, request.key);
    return NULL;
}

static ssize_t give_received(wslay_event_context_ptr frames, uint8_t *target, size_t room,
                             int flags, void *context)
{
    (void)flags;
    struct bytes *received = &((struct websocket *)context)->received;
    size_t size = MIN_OF(room, received->size);
    if (!size) {
        wslay_event_set_error(frames, WSLAY_ERR_WOULDBLOCK);
        return -1;
    }
    memcpy(target, received->data, size);
    *received = (struct bytes){received->data + size, received->size - size};
    return (ssize_t)size;
}

static ssize_t take_sent(wslay_event_context_ptr frames, const uint8_t *data, size_t size,
                         int flags, void *context)
{
    (void)frames, (void)flags;
    buffer_append(((struct websocket *)context)->wire, data, size);
    return (ssize_t)size;
}

static void on_frame(wslay_event_context_ptr frames,
                     const struct wslay_event_on_frame_recv_start_arg *frame, void *context)
{
    (void)frames;
    ((struct websocket *)context)->in_data_frame = !wslay_is_ctrl_frame(frame->opcode);
}

static void on_chunk(wslay_event_context_ptr frames,
                     const struct wslay_event_on_frame_recv_chunk_arg *chunk, void *context)
{
    (void)frames;
    struct websocket *websocket = context;
    if (websocket->in_data_frame)
        buffer_append(websocket->payload, chunk->data, chunk->data_length);
}

/* Once the request is whole, leaves in `received` what came after it. */
static npgo_error *shake_hands(struct websocket *websocket)
{
    static const struct wslay_event_callbacks CALLBACKS = {
        .recv_callback = give_received,
        .send_callback = take_sent,
        .on_frame_recv_start_callback = on_frame,
        .on_frame_recv_chunk_callback = on_chunk,
    };
    struct buffer *request = &websocket->request;
    buffer_append(request, websocket->received.data, websocket->received.size);
    const char *start = buffer_string(request), *end = strstr(start, "\r\n\r\n");
    if (!end && (request->size > LONGEST_REQUEST || strlen(start) < request->size))
        return refuse(websocket, "400 Bad Request", error_new("it is not a WebSocket handshake"));
    if (!end)
        return NULL;
    AUTO_FREE char *text = str_format("%.*s", (int)(end - start), start);
    TRY(answer_request(websocket, text));
    size_t size = (size_t)(end - start) + strlen("\r\n\r\n");
    websocket->received = (struct bytes){request->data + size, request->size - size};
    if (wslay_event_context_server_init(&websocket->frames, &CALLBACKS, websocket) != 0)
        mem_exhausted();
    /* A message is passed on as it arrives, so its size costs nothing. */
    wslay_event_config_set_no_buffering(websocket->frames, true);
    wslay_event_config_set_max_recv_msg_length(websocket->frames, INT64_MAX);
    return NULL;
}

struct websocket *websocket_new(struct websocket_rules rules)
{
    struct websocket *websocket = NEW(struct websocket);
    websocket->rules = rules;
    return websocket;
}

void websocket_free(struct websocket *websocket)
{
    if (!websocket)
        return;
    wslay_event_context_free(websocket->frames);
    buffer_free(&websocket->request);
    free(websocket);
}

static bool flush_frames(struct websocket *websocket, struct buffer *wire)
{
    websocket->wire = wire;
    return wslay_event_send(websocket->frames) == 0;
}

npgo_error *websocket_receive(struct websocket *websocket, struct bytes received,
                              struct buffer *payload, struct buffer *wire)
{
    websocket->received = received;
    websocket->payload = payload;
    websocket->wire = wire;
    if (!websocket->frames)
        TRY(shake_hands(websocket));
    if (!websocket->frames)
        return NULL;
    bool sound = wslay_event_recv(websocket->frames) == 0;
    sound &= flush_frames(websocket, wire);
    if (!sound || (!wslay_event_want_read(websocket->frames) && !websocket_peer_closed(websocket)))
        return error_new("it sent a malformed WebSocket frame");
    return NULL;
}

bool websocket_peer_closed(const struct websocket *websocket)
{
    return websocket->frames && wslay_event_get_close_received(websocket->frames);
}

bool websocket_send(struct websocket *websocket, struct bytes payload, struct buffer *wire)
{
    struct wslay_event_msg message = {WSLAY_BINARY_FRAME, payload.data, payload.size};
    return websocket->frames && wslay_event_queue_msg(websocket->frames, &message) == 0 &&
           flush_frames(websocket, wire);
}

void websocket_send_close(struct websocket *websocket, struct buffer *wire)
{
    if (websocket->frames &&
        wslay_event_queue_close(websocket->frames, WSLAY_CODE_NORMAL_CLOSURE, NULL, 0) == 0)
        flush_frames(websocket, wire);
}
