#include "diagnostics/listener.h"

static void on_connection(uv_stream_t *server, int status)
{
    struct listener *listener = (struct listener *)server;
    bool is_websocket = listener->address.kind == ADDRESS_WEBSOCKET;
    struct link *link =
        status < 0 ? NULL : link_accept(server, is_websocket ? &listener->rules : NULL);
    if (link)
        vec_push(&listener->accepted, link);
}

static npgo_error *start_listening(struct listener *listener)
{
    struct address *address = &listener->address;
    int status = 0, size = sizeof address->v6;
    if (address->kind == ADDRESS_LOCAL)
        TRY(host_bind_port(&listener->pipe, address->path, &listener->files));
    else
        status = uv_tcp_bind(&listener->tcp, &address->any, 0);
    if (status == 0)
        status = uv_listen(&listener->stream, SOMAXCONN, on_connection);
    if (status == UV_EADDRINUSE)
        return error_new("%s: cannot listen: the port is taken, perhaps by another router. "
                         "Stop that, or choose another port",
                         address_text(address).text);
    if (status < 0)
        return error_system(host_errno(status), "%s: cannot listen", address_text(address).text);
    if (address->kind != ADDRESS_LOCAL)
        uv_tcp_getsockname(&listener->tcp, &address->any, &size);
    return NULL;
}

npgo_error *listener_open(struct reactor *reactor, const struct address *address,
                          const char *const *allowed_origins, struct listener **listener)
{
    AUTO(listener_close) struct listener *opened = NEW(struct listener);
    opened->address = *address;
    opened->rules = (struct websocket_rules){opened->address.url_path, allowed_origins};
    if (address->kind == ADDRESS_LOCAL)
        uv_pipe_init(&reactor->loop, &opened->pipe, false);
    else
        uv_tcp_init(&reactor->loop, &opened->tcp);
    TRY(start_listening(opened));
    if (!address_is_loopback(address))
        log_write(reactor->log, NPGO_LOG_WARNING,
                  "other machines can reach %s, and the protocol has no authentication or "
                  "encryption. Use it only on a network that you trust",
                  address_text(&opened->address).text);
    *listener = TAKE(opened);
    return NULL;
}

void listener_add_name(struct listener *listener, const char *path)
{
    struct address address;
    if (host_link_port(&listener->files, path))
        return;
    AUTO_PTR(npgo_error_free) npgo_error *error = address_of_file(&address, path);
    if (!error)
        error = listener_open(listener->handle.loop->data, &address, NULL, &listener->second);
}

void listener_close(struct listener **listener)
{
    struct listener *closing = TAKE(*listener);
    if (!closing)
        return;
    host_remove_port(&closing->files);
    listener_close(&closing->second);
    VEC_EACH (link, &closing->accepted)
        link_close(link);
    vec_free(&closing->accepted);
    uv_close(&closing->handle, reactor_free_handle);
}

struct link *listener_take(struct listener *listener)
{
    if (!listener->accepted.count)
        return listener->second ? listener_take(listener->second) : NULL;
    struct link *link = listener->accepted.items[0];
    vec_remove(&listener->accepted, 0);
    return link;
}
