/* Reaching a TCP port on an iOS device through usbmuxd, the daemon that owns the USB cable. */
#pragma once

#include "base/error.h"

/* Blocks until the daemon answers. With no `device_id`, there must be only one device. */
MUST_USE npgo_error *usbmux_connect(const char *device_id, uint16_t port, int *descriptor);
