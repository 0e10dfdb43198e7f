/* What code is compiled for: a processor, a calling convention and a runtime, each described once
 * as data. The passes and the writers read these descriptions and know no target by name. The list
 * of targets is aot/targets.c. */
#pragma once

#include "aot/target/runtime.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct target {
    const char *identifier; /* .NET's runtime identifier, such as "linux-x64" */
    unsigned dotnet_major;
    /* The Machine field of its images: the processor's number, marked for the system so that no
     * other one takes the code. */
    uint16_t machine;
    const struct processor *processor;
    const struct convention *convention;
    const struct runtime *runtime;
};

static inline bool target_is_windows(const struct target *target)
{
    return !strncmp(target->identifier, "win-", strlen("win-"));
}

/* What layouts_new gives for it. */
struct layouts *target_layouts_new(const struct target *target);

/* All targets in turn, then NULL. Identifiers that share their images, as linux-x64 and
 * linux-musl-x64 do, have a row each, and the usual one comes first. */
const struct target *target_at(size_t index);
/* These two give NULL if there is none. */
const struct target *target_find(const char *identifier, unsigned dotnet_major);
const struct target *target_of_machine(uint16_t machine, unsigned dotnet_major);
