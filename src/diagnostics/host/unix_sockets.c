/* Local ports on Linux and macOS. */
#include "diagnostics/host.h"

#ifndef _WIN32
#include "base/file.h"

#include <poll.h>
#include <stdio.h>
#include <sys/un.h>
#include <unistd.h>

const size_t HOST_LONGEST_PORT = sizeof((struct sockaddr_un){0}).sun_path - 1;

const char *host_socket_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

char *host_port_named(const char *name)
{
    /* A shell leaves the ~ of --flag=~/port alone. */
    const char *home = host_home_folder();
    return home && strncmp(name, "~/", 2) == 0 ? str_format("%s%s", home, name + 1)
                                               : str_copy(name);
}

char *host_port_for_app(const char *path)
{
    char *absolute = host_realpath(path);
    return absolute ? absolute : str_copy(path);
}

npgo_error *host_place_port(const char *name, char **path)
{
    AUTO_FREE char *folder = host_realpath(host_socket_folder());
    if (!folder)
        return error_system(errno, "%s: cannot use as TMPDIR", host_socket_folder());
    /* A runtime cannot be given a longer path, or one with the separators of its setting. */
    bool fits = strlen(folder) + 1 + strlen(name) <= HOST_LONGEST_PORT && !strpbrk(folder, ",;");
    *path = str_format("%s/%s", fits ? folder : "/tmp", name);
    return NULL;
}

/* A new socket that is bound or connected to the path; else -1 and errno. */
static int socket_at(const char *path, bool binds)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    int made = socket(AF_UNIX, SOCK_STREAM, 0);
    host_hide_socket(made);
    fcntl(made, F_SETFL, O_NONBLOCK);
    if (made < 0 ||
        (binds ? bind : connect)(made, (struct sockaddr *)&address, sizeof address) == 0)
        return made;
    int cause = errno;
    close(made);
    errno = cause;
    return -1;
}

int host_probe_port(const char *path)
{
    return socket_at(path, false);
}

/* A killed program leaves a stale socket, which is removed. Anything else at the path is kept. */
static npgo_error *remove_dead_socket(const char *path)
{
    struct host_status status;
    if (host_lstat(path, &status) != 0)
        return NULL;
    if (!S_ISSOCK(status.mode))
        return error_new("%s: cannot listen: it exists and is not a socket. Name another path",
                         path);
    AUTO(file_close) int probe = host_probe_port(path);
    if (probe >= 0 || errno == EAGAIN)
        return error_new("%s: cannot listen: another program does. Stop it, or name another path",
                         path);
    if (errno != ECONNREFUSED || host_remove(path) != 0)
        return error_system(errno, "%s: cannot listen", path);
    return NULL;
}

/* Not uv_pipe_bind, which on closing removes whatever has the name by then. */
npgo_error *host_bind_port(uv_pipe_t *pipe, const char *path, struct port_files *files)
{
    TRY(remove_dead_socket(path));
    AUTO(file_close) int descriptor = socket_at(path, true);
    struct host_status status;
    if (descriptor < 0 || host_lstat(path, &status) != 0)
        return error_system(errno, "%s: cannot listen", path);
    files->inode = status.inode;
    vec_push(&files->paths, str_copy(path));
    /* Nobody can connect before listen is called, so the wider mode is never of use. */
    if (host_chmod(path, S_IRUSR | S_IWUSR) != 0 || uv_pipe_open(pipe, descriptor) < 0)
        return error_system(errno, "%s: cannot listen", path);
    descriptor = -1;
    return NULL;
}

bool host_link_port(struct port_files *files, const char *path)
{
    if (host_link(files->paths.items[0], path) != 0)
        return false;
    vec_push(&files->paths, str_copy(path));
    return true;
}

void host_remove_port(struct port_files *files)
{
    struct host_status status;
    VEC_EACH (path, &files->paths)
        if (host_lstat(*path, &status) == 0 && S_ISSOCK(status.mode) &&
            status.inode == files->inode)
            host_remove(*path);
    string_vec_free(&files->paths);
}

bool host_peer_has_left(const uv_handle_t *stream)
{
    /* macOS reports a hang-up only along with an event that was asked for. */
    struct pollfd peer = {.fd = -1, .events = POLLOUT};
    uv_fileno(stream, &peer.fd);
    return poll(&peer, 1, 0) > 0 && peer.revents & ~POLLOUT;
}

void host_hide_socket(int socket)
{
    fcntl(socket, F_SETFD, FD_CLOEXEC);
}

void host_close_socket(int *socket)
{
    file_close(socket);
}
#endif
