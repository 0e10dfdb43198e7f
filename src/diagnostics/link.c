#include "diagnostics/link.h"

enum {
    /* Reads start small, since most links carry one short message, and double while they fill. */
    FIRST_READ_SIZE = 4 * 1024,
    FULL_INPUT = 256 * 1024,
    KEEPALIVE_SECONDS = 10, /* a device that leaves the network closes nothing */
};

struct unsent {
    uv_write_t request;
    char data[];
};

static void update_reading(struct link *link);

static void on_written(uv_write_t *request, int status)
{
    struct link *link = (struct link *)request->handle;
    link->output_ended |= status < 0;
    free(request);
    update_reading(link);
}

static void write_to_wire(struct link *link, struct bytes bytes)
{
    if (!bytes.size)
        return;
    uv_buf_t all = uv_buf_init((char *)bytes.data, (unsigned)bytes.size);
    int sent = uv_try_write(&link->stream, &all, 1);
    if (sent == UV_EAGAIN)
        sent = 0;
    link->output_ended |= sent < 0;
    if (sent < 0 || (size_t)sent == bytes.size)
        return;
    size_t left = bytes.size - (size_t)sent;
    struct unsent *unsent = mem_resize(NULL, 1, sizeof *unsent + left);
    uv_buf_t rest = uv_buf_init(memcpy(unsent->data, bytes.data + sent, left), (unsigned)left);
    if (uv_write(&unsent->request, &link->stream, &rest, 1, on_written) < 0) {
        link->output_ended = true;
        free(unsent);
    }
}

static void end_input(struct link *link, npgo_error *failure)
{
    link->input_ended = true;
    link->failure = failure;
}

static void unwrap_frames(struct link *link)
{
    AUTO(buffer_free) struct buffer answer = {0};
    npgo_error *failure =
        websocket_receive(link->websocket, buffer_bytes(&link->frames), &link->input, &answer);
    link->frames.size = 0;
    write_to_wire(link, buffer_bytes(&answer));
    if (failure || websocket_peer_closed(link->websocket))
        end_input(link, failure);
}

static struct buffer *read_target(struct link *link)
{
    return link->websocket ? &link->frames : &link->input;
}

static void offer_room(uv_handle_t *handle, size_t suggested, uv_buf_t *room)
{
    (void)suggested;
    struct link *link = (struct link *)handle;
    struct buffer *target = read_target(link);
    size_t size = MIN_OF(link->read_size, FULL_INPUT - target->size);
    *room = uv_buf_init((char *)buffer_extend(target, size), (unsigned)size);
    target->size -= size;
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *room)
{
    struct link *link = (struct link *)stream;
    size_t before = link->input.size;
    if (size < 0) {
        end_input(link, size == UV_EOF ? NULL : error_new("%s", uv_strerror((int)size)));
    } else {
        read_target(link)->size += (size_t)size;
        if ((size_t)size == room->len)
            link->read_size = MIN_OF(2 * link->read_size, FULL_INPUT);
        if (link->websocket)
            unwrap_frames(link);
    }
    link->received += link->input.size - before;
    update_reading(link);
}

static void update_reading(struct link *link)
{
    /* A WebSocket answers pings by itself, so a peer that does not read must not be read. */
    bool answers_pile_up =
        link->websocket && uv_stream_get_write_queue_size(&link->stream) > 4 * (size_t)FULL_INPUT;
    bool wanted = !link->input_ended && link->input.size < FULL_INPUT && !answers_pile_up &&
                  !uv_is_closing(&link->handle);
    if (wanted && !link->reading)
        uv_read_start(&link->stream, offer_room, on_read);
    else if (!wanted && link->reading)
        uv_read_stop(&link->stream);
    link->reading = wanted;
}

static struct link *link_new(uv_loop_t *loop, uv_handle_type type)
{
    struct link *link = NEW(struct link);
    link->read_size = FIRST_READ_SIZE;
    if (type == UV_TCP)
        uv_tcp_init(loop, &link->tcp);
    else
        uv_pipe_init(loop, &link->pipe, false);
    return link;
}

static void settle(struct link *link, int status)
{
    if (status < 0) {
        end_input(link, error_new("%s", uv_strerror(status)));
        return;
    }
    if (link->handle.type == UV_TCP) {
        uv_tcp_nodelay(&link->tcp, true);
        uv_tcp_keepalive(&link->tcp, true, KEEPALIVE_SECONDS);
    }
    link->connected = true;
    update_reading(link);
}

static void on_connected(uv_connect_t *request, int status)
{
    settle((struct link *)request->handle, status);
}

struct link *link_connect(struct reactor *reactor, const struct address *address)
{
    bool is_local = address->kind == ADDRESS_LOCAL;
    struct link *link = link_new(&reactor->loop, is_local ? UV_NAMED_PIPE : UV_TCP);
    int status = 0;
    if (is_local)
        uv_pipe_connect(&link->connecting, &link->pipe, address->path, on_connected);
    else
        status = uv_tcp_connect(&link->connecting, &link->tcp, &address->any, on_connected);
    if (status < 0)
        settle(link, status);
    return link;
}

struct link *link_accept(uv_stream_t *server, const struct websocket_rules *rules)
{
    struct link *link = link_new(server->loop, server->type);
    link->websocket = rules ? websocket_new(*rules) : NULL;
    settle(link, uv_accept(server, &link->stream));
    if (!link->connected)
        link_close(&link);
    return link;
}

struct link *link_adopt(struct reactor *reactor, int descriptor)
{
    struct link *link = link_new(&reactor->loop, UV_TCP);
    int status = uv_tcp_open(&link->tcp, (uv_os_sock_t)descriptor);
    if (status < 0)
        host_close_socket(&descriptor);
    settle(link, status);
    return link;
}

static void on_closed(uv_handle_t *handle)
{
    struct link *link = (struct link *)handle;
    buffer_free(&link->input);
    buffer_free(&link->frames);
    websocket_free(link->websocket);
    npgo_error_free(link->failure);
    free(link);
}

void link_close(struct link **link)
{
    if (*link)
        uv_close(&TAKE(*link)->handle, on_closed);
}

void link_consume(struct link *link, size_t size)
{
    if (size)
        buffer_drop_front(&link->input, size);
    update_reading(link);
}

void link_write(struct link *link, struct bytes bytes)
{
    if (link->output_ended)
        return;
    AUTO(buffer_free) struct buffer wire = {0};
    if (link->websocket) {
        link->output_ended = !websocket_send(link->websocket, bytes, &wire);
        bytes = buffer_bytes(&wire);
    }
    write_to_wire(link, bytes);
}

bool link_has_unsent(const struct link *link)
{
    return uv_stream_get_write_queue_size(&link->stream) > 0;
}

void link_end_output(struct link *link)
{
    if (link->output_ended)
        return;
    link->output_ended = true;
    if (link->websocket) {
        AUTO(buffer_free) struct buffer wire = {0};
        websocket_send_close(link->websocket, &wire);
        write_to_wire(link, buffer_bytes(&wire));
    } else {
        uv_shutdown(&link->ending, &link->stream, NULL);
    }
}

bool link_is_gone(const struct link *link)
{
    if (!link->input_ended)
        return false;
    return link->failure || host_peer_has_left(&link->handle);
}
