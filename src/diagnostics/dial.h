/* Connecting to a peer that may not be there yet. A zeroed dial is ready for use. */
#pragma once

#include "diagnostics/link.h"

struct dial {
    npgo_error *failure; /* of the latest attempt that ended */

    struct link *attempt;
    struct usbmux_attempt *usbmux;
    uint64_t next_attempt;
};

/* Call once a turn: it keeps trying, and gives the link once there is one. */
struct link *dial_poll(struct dial *dial, struct reactor *reactor, const struct address *address);
/* Counts a link that proved useless as a failed attempt. Takes over the error. */
void dial_fail(struct dial *dial, struct reactor *reactor, npgo_error *failure);
/* Gives up, and leaves the dial zeroed. */
void dial_reset(struct dial *dial);
