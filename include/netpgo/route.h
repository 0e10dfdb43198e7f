/* Bridging diagnostic tools, which speak over Unix sockets, and a runtime on TCP or a WebSocket.
 * docs/devices.md describes the options, as the command's modes and flags. */
#ifndef NETPGO_ROUTE_H
#define NETPGO_ROUTE_H

#include <netpgo/device.h>
#include <netpgo/error.h>
#include <netpgo/stop.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct npgo_router npgo_router;

/* Zero is the default throughout. The text must outlive the router. */
struct npgo_route_options {
    /* At most one. With neither, tools find the router by its process id. */
    const char *ipc_listen, *ipc_connect;

    /* Exactly one, unless the kind of device gives the address. */
    const char *tcp_listen, *tcp_connect, *websocket_listen;
    struct npgo_device device;
    /* Pages that may connect besides the local machine's, or "*"; closed by NULL. */
    const char *const *allowed_origins;

    /* Launched once the ports are open, and ended with the router. The word
     * ${DOTNET_DiagnosticPorts} in it is replaced; without that, the variable is set. */
    const char *const *command;
    bool show_child_io;

    double runtime_timeout_seconds; /* end after so long without a runtime */
    unsigned stop_triggers;         /* npgo_stop_trigger bits */
    bool advise;                    /* log what to set on the device, and how to attach */
    const struct npgo_log *log;
};

/* Checks the options; nothing is opened yet. */
npgo_error *npgo_router_new(const struct npgo_route_options *options, npgo_router **router);
/* Serves until it is stopped; once for each router. */
npgo_error *npgo_router_run(npgo_router *router);
/* Returns at once, and is safe from any thread or a signal handler. */
void npgo_router_stop(npgo_router *router);
void npgo_router_free(npgo_router *router);

#ifdef __cplusplus
}
#endif
#endif
