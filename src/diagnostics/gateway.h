/* The way to a runtime: a port that it connects to or one that it listens on, and the forwarding
 * that carries either to a phone. The collector and the router reach runtimes through this alike,
 * which is why collecting from a device needs no router. */
#pragma once

#include "diagnostics/adb.h"
#include "diagnostics/dial.h"
#include "diagnostics/lobby.h"

#include <netpgo/device.h>

struct gateway {
    /* Filled in before opening, by hand or by gateway_plan_tcp. */
    struct address address;
    bool listens;
    bool through_adb;
    struct npgo_device device;
    const char *const *allowed_origins;

    struct reactor *reactor;
    struct lobby lobby; /* if it listens */
    struct adb_mapping *adb;
};

/* At most one of the two addresses is given; with neither, the kind of device has a default. */
MUST_USE npgo_error *gateway_plan_tcp(struct gateway *gateway, const char *listen,
                                      const char *connect, const struct npgo_device *device);

MUST_USE npgo_error *gateway_open(struct gateway *gateway, struct reactor *reactor);
void gateway_close(struct gateway *gateway);
/* Call once a turn. */
void gateway_update(struct gateway *gateway);

/* The value of DOTNET_DiagnosticPorts that leads an app here. The caller frees it. */
char *gateway_setting(const struct gateway *gateway, bool suspend);
/* Logs what to set in the app. */
void gateway_advise(const struct gateway *gateway);
/* What we are waiting for, and why it may not have come. */
MUST_USE npgo_error *gateway_absence(const struct gateway *gateway, const struct dial *dial);
/* Why a peer may have closed a connection without answering. */
MUST_USE npgo_error *gateway_hang_up(const struct gateway *gateway);
