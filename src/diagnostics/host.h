/* What this layer needs of the host beyond base/host.h and libuv. A local port is a Unix socket, or
 * on Windows a named pipe. Each file of host/ says which systems it serves. */
#pragma once

#include "base/error.h"
#include "base/host.h"

#include <uv.h>

/* Local ports. The caller frees each path. */

extern const size_t HOST_LONGEST_PORT;
/* The path of the port that a person names so. */
char *host_port_named(const char *name);
/* As a runtime must be told of it, in any working folder. */
char *host_port_for_app(const char *path);
/* A place for a port of our own that is called `name`. */
MUST_USE npgo_error *host_place_port(const char *name, char **path);
/* A path that is short enough, for as long as `shortcut`, a descriptor, stays open; or NULL. */
char *host_shorten_port(const char *path, int *shortcut);

/* The files that stand for a port which we listen on. */
struct port_files {
    string_vec paths;
    uint64_t inode;
};

MUST_USE npgo_error *host_bind_port(uv_pipe_t *pipe, const char *path, struct port_files *files);
/* Gives it a second path, if that is free and the host's ports can have two. */
bool host_link_port(struct port_files *files, const char *path);
void host_remove_port(struct port_files *files);

/* Connections. */

/* For a stream whose input has ended: whether the peer is known to take no more either. */
bool host_peer_has_left(const uv_handle_t *stream);
/* For a socket that another library opened. */
void host_hide_socket(int socket);
void host_close_socket(int *socket);

/* Being told to stop. */

/* What has been typed or piped in, without waiting: its size, or -1 once the input has ended. */
int host_read_keys(char *keys, size_t size);
bool host_ignores_signal(int number);
/* Makes this thread's writes to a peer that is gone fail, where they would end the process. Says
 * whether host_release_sigpipe must follow. */
bool host_hold_sigpipe(void);
void host_release_sigpipe(void);

/* Children, each in a group with all that it starts: a process group, or a job object. */

struct child;
/* Gives libuv's status. Later turns of the loop fill in how the child ended. */
int host_spawn(uv_loop_t *loop, uv_process_options_t options, struct child *child);
bool host_group_lives(const struct child *child);
/* Windows cannot ask a process to end, and always kills it. */
void host_end_group(const struct child *child, bool kills);
void host_forget_group(struct child *child);

/* Other processes. Any of them may end at any moment, so what cannot be read is simply absent. The
 * caller frees the strings. */

struct host_process {
    bool running; /* neither gone nor a zombie */
    int group;
    uint64_t start; /* as the name of a runtime's socket has it */
};

struct host_process host_process(int id);
string_vec host_process_arguments(int id);
char *host_process_program(int id);

/* These serve only host/'s files for Unix. */

/* NAME=VALUE, as it was started with them. */
string_vec host_process_settings(int id);
/* The id that the process knows itself by, which differs inside a container. */
int host_process_inner_id(int id);
/* For a group that signals still reach, since they also reach zombies. */
bool host_group_has_more_than_zombies(int group);
/* The process at the other end of a Unix socket; 0 if we cannot see it. */
int host_socket_peer(int socket);
/* A socket that is connected to this path, or -1 and errno. It never waits. */
int host_probe_port(const char *path);
/* The folder in which runtimes put their sockets: $TMPDIR, or /tmp. */
const char *host_socket_folder(void);
