/* Local ports on Windows. A runtime's pipe is called dotnet-diagnostic-PID and a router's
 * dotnet-diagnostic-dsrouter-PID. A pipe goes with its process, so no name is ever stale. */
#include "diagnostics/host.h"

#ifdef _WIN32
#include "diagnostics/runtime_sockets.h"

#include <psapi.h>
#include <strings.h>

#define PIPES "\\\\.\\pipe\\"

enum { MOST_PROCESSES = 1 << 16 };

const size_t HOST_LONGEST_PORT = 255;

static const char *name_of(const char *path)
{
    bool is_whole = strncasecmp(path, PIPES, strlen(PIPES)) == 0 ||
                    strncasecmp(path, "//./pipe/", strlen(PIPES)) == 0;
    return is_whole ? path + strlen(PIPES) : path;
}

char *host_port_named(const char *name)
{
    return *name ? str_format(PIPES "%s", name_of(name)) : str_copy("");
}

/* The runtime puts the folder in front by itself. */
char *host_port_for_app(const char *path)
{
    return str_copy(name_of(path));
}

npgo_error *host_place_port(const char *name, char **path)
{
    *path = host_port_named(name);
    return NULL;
}

char *host_shorten_port(const char *path, int *shortcut)
{
    (void)path;
    *shortcut = -1;
    return NULL;
}

/* By default only the user and administrators may write to a pipe. */
npgo_error *host_bind_port(uv_pipe_t *pipe, const char *path, struct port_files *files)
{
    (void)files;
    int status = uv_pipe_bind(pipe, path);
    if (status == UV_EADDRINUSE)
        return error_new("%s: cannot listen: another program does. Stop it, or name another pipe",
                         path);
    return status < 0 ? error_system(host_errno(status), "%s: cannot listen", path) : NULL;
}

bool host_link_port(struct port_files *files, const char *path)
{
    (void)files, (void)path;
    return false;
}

void host_remove_port(struct port_files *files)
{
    (void)files;
}

/* A pipe cannot be closed in one direction only. */
bool host_peer_has_left(const uv_handle_t *stream)
{
    return stream->type == UV_NAMED_PIPE;
}

void host_hide_socket(int socket)
{
    SetHandleInformation((HANDLE)(intptr_t)socket, HANDLE_FLAG_INHERIT, 0);
}

void host_close_socket(int *socket)
{
    if (*socket >= 0)
        closesocket((SOCKET)*socket);
    *socket = -1;
}

static char *pipe_of(const char *prefix, int id)
{
    return str_format(PIPES "%s%d", prefix, id);
}

/* Waiting for a pipe does not connect to it. */
static bool add_if_there(int id, bool is_router, runtime_sockets *found)
{
    AUTO_FREE char *path = pipe_of(is_router ? ROUTER_SOCKET_PREFIX : RUNTIME_SOCKET_PREFIX, id);
    if (!WaitNamedPipeA(path, 1) && GetLastError() != ERROR_SEM_TIMEOUT)
        return false;
    vec_push(found, (struct runtime_socket){TAKE(path), id, is_router});
    return true;
}

static bool add_pipe_of(int id, runtime_sockets *found)
{
    return add_if_there(id, true, found) || add_if_there(id, false, found);
}

npgo_error *runtime_sockets_list(runtime_sockets *found)
{
    AUTO_FREE DWORD *ids = NEW_ARRAY(DWORD, MOST_PROCESSES);
    DWORD size;
    if (!EnumProcesses(ids, MOST_PROCESSES * sizeof *ids, &size))
        return error_system(host_errno_of_system((int)GetLastError()), "cannot list processes");
    for (size_t i = 0; i < size / sizeof *ids; i++)
        add_pipe_of((int)ids[i], found);
    return NULL;
}

npgo_error *runtime_sockets_find(int process_id, runtime_sockets *found)
{
    if (add_pipe_of(process_id, found) || !host_process(process_id).running)
        return NULL;
    return error_new("process %d has no diagnostics pipe. It is not a .NET process, is one of .NET "
                     "Framework, or runs with DOTNET_EnableDiagnostics=0",
                     process_id);
}

char *runtime_socket_of_router(void)
{
    return pipe_of(ROUTER_SOCKET_PREFIX, uv_os_getpid());
}

char *runtime_socket_of_self(void)
{
    return pipe_of(RUNTIME_SOCKET_PREFIX, uv_os_getpid());
}
#endif
