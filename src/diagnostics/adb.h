/* A port mapping between this machine and an Android device, made by the SDK's adb. It is made
 * again after the device is replugged, and undone at the end unless it was there before. */
#pragma once

#include "diagnostics/reactor.h"

struct adb_plan {
    bool reverse; /* the device connects to us */
    uint16_t local_port, device_port;
    const char *device_id; /* NULL leaves the choice to adb */
};

struct adb_mapping;

MUST_USE npgo_error *adb_map(struct reactor *reactor, const struct adb_plan *plan,
                             struct adb_mapping **mapping);
/* Call once a turn. */
void adb_update(struct adb_mapping *mapping);
/* Undoes the mapping, if there is one, and clears the variable. */
void adb_unmap(struct adb_mapping **mapping);
