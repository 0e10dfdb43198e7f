#include "diagnostics/listener.h"

#include "base/file.h"

#include <sys/stat.h>
#include <unistd.h>

static int new_unix_socket(void)
{
    return socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

/* A program that was killed leaves its socket behind. Anything else at the path is someone's. */
static npgo_error *remove_dead_socket(const struct address *address)
{
    const char *path = address->local.sun_path;
    struct stat status;
    if (lstat(path, &status) != 0)
        return NULL;
    if (!S_ISSOCK(status.st_mode))
        return error_new("%s: cannot listen: it exists and is not a socket. Name another path",
                         path);
    AUTO(file_close) int probe = new_unix_socket();
    if (connect(probe, &address->any, sizeof address->local) == 0 || errno == EAGAIN)
        return error_new("%s: cannot listen: another program does. Stop it, or name another path",
                         path);
    if (errno != ECONNREFUSED || unlink(path) != 0)
        return error_system(errno, "%s: cannot listen", path);
    return NULL;
}

/* Not uv_pipe_bind, which on closing removes whatever has the name by then. */
static npgo_error *bind_unix(struct listener *listener)
{
    const struct address *address = &listener->address;
    const char *path = address->local.sun_path;
    TRY(remove_dead_socket(address));
    AUTO(file_close) int descriptor = new_unix_socket();
    struct stat status;
    if (descriptor < 0 || bind(descriptor, &address->any, sizeof address->local) != 0 ||
        lstat(path, &status) != 0)
        return error_system(errno, "%s: cannot listen", path);
    listener->socket_inode = status.st_ino;
    vec_push(&listener->socket_files, str_copy(path));
    /* Nobody can connect before listen is called, so the wider mode is never of use. */
    if (chmod(path, S_IRUSR | S_IWUSR) != 0 || uv_pipe_open(&listener->pipe, descriptor) < 0)
        return error_system(errno, "%s: cannot listen", path);
    descriptor = -1;
    return NULL;
}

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
    if (address->kind == ADDRESS_UNIX)
        TRY(bind_unix(listener));
    else
        status = uv_tcp_bind(&listener->tcp, &address->any, 0);
    if (status == 0)
        status = uv_listen(&listener->stream, SOMAXCONN, on_connection);
    if (status == UV_EADDRINUSE)
        return error_new("%s: cannot listen: the port is taken, perhaps by another router. "
                         "Stop that, or choose another port",
                         address_text(address).text);
    if (status < 0)
        return error_system(-status, "%s: cannot listen", address_text(address).text);
    if (address->kind != ADDRESS_UNIX)
        uv_tcp_getsockname(&listener->tcp, &address->any, &size);
    return NULL;
}

npgo_error *listener_open(struct reactor *reactor, const struct address *address,
                          const char *const *allowed_origins, struct listener **listener)
{
    AUTO(listener_close) struct listener *opened = NEW(struct listener);
    opened->address = *address;
    opened->rules = (struct websocket_rules){opened->address.url_path, allowed_origins};
    if (address->kind == ADDRESS_UNIX)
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
    if (link(listener->address.local.sun_path, path) == 0)
        vec_push(&listener->socket_files, str_copy(path));
}

void listener_close(struct listener **listener)
{
    struct listener *closing = TAKE(*listener);
    if (!closing)
        return;
    struct stat status;
    VEC_EACH (path, &closing->socket_files)
        if (lstat(*path, &status) == 0 && S_ISSOCK(status.st_mode) &&
            status.st_ino == closing->socket_inode)
            unlink(*path);
    string_vec_free(&closing->socket_files);
    VEC_EACH (link, &closing->accepted)
        link_close(link);
    vec_free(&closing->accepted);
    uv_close(&closing->handle, reactor_free_handle);
}

struct link *listener_take(struct listener *listener)
{
    if (!listener->accepted.count)
        return NULL;
    struct link *link = listener->accepted.items[0];
    vec_remove(&listener->accepted, 0);
    return link;
}
