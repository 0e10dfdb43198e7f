/* The flags with which collect and route both choose a phone. */
#pragma once

#include "cli/args.h"

#include <netpgo/device.h>

#define DEVICE_FLAGS                                                                               \
    {"--device", "ID", "adb's serial number or the iOS UDID, if there are several devices"},       \
    {                                                                                              \
        "--device-port", "PORT", "the port that the Android app uses (default: 9000)"              \
    }

/* In the order of npgo_device_kind, from NPGO_DEVICE_ANDROID; closed by NULL. */
extern const char *const DEVICE_NAMES[];

/* Reads DEVICE_FLAGS for a device of this kind. */
MUST_USE npgo_error *device_flags_read(const struct args *args, enum npgo_device_kind kind,
                                       struct npgo_device *device);
