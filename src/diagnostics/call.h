/* One command to a runtime, and its reply. Zero a call, write its request, and poll it. */
#pragma once

#include "diagnostics/gateway.h"

struct call {
    struct buffer request;
    struct dial dial;
    struct link *link;      /* after the reply, holds whatever follows it */
    struct ipc_reply reply; /* its payload is valid until the next turn */
    bool answered;
    npgo_error *failure; /* the peer left or made no sense; a refusal is an answer */
};

/* Call once a turn, until it says that the call is answered or has failed. `runtime` tells apart
 * those that connect to a listening gateway. */
bool call_poll(struct call *call, struct gateway *gateway, const struct ipc_identity *runtime);
/* Leaves the call zeroed. */
void call_reset(struct call *call);
