/* The sockets or pipes on which this machine's runtimes and routers wait for a tool, and whose they
 * are. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

#define RUNTIME_SOCKET_PREFIX "dotnet-diagnostic-"
#define ROUTER_SOCKET_PREFIX RUNTIME_SOCKET_PREFIX "dsrouter-"

struct runtime_socket {
    char *path;
    int process_id;
    bool is_router;
    bool is_foreign; /* we cannot see its process, and give the id that it knows itself by */
};

typedef VEC(struct runtime_socket) runtime_sockets;

/* One for each process, in no order. */
MUST_USE npgo_error *runtime_sockets_list(runtime_sockets *found);
/* Also finds a process that has another $TMPDIR, or runs in a container. Finds none, with no
 * error, if no such process runs. */
MUST_USE npgo_error *runtime_sockets_find(int process_id, runtime_sockets *found);

static inline void runtime_sockets_free(runtime_sockets *sockets)
{
    VEC_EACH (each, sockets)
        free(each->path);
    vec_free(sockets);
}

/* Where a tool looks for a router, and for a runtime, in this process. The caller frees them. */
char *runtime_socket_of_router(void);
char *runtime_socket_of_self(void);
