/* The list of targets. Outside a processor's own folder, only this file names one. */
#include "aot/target/target.h"

#include "aot/arm64/arm64.h"
#include "aot/x64/x64.h"
#include "base/vec.h"

#include <string.h>

enum { MACHINE_X64 = 0x8664, MACHINE_ARM64 = 0xAA64, MARK_OF_LINUX = 0x7B79 };

static const struct target TARGETS[] = {
    {"linux-x64", 10, MACHINE_X64 ^ MARK_OF_LINUX, &X64, &X64_SYSTEM_V, &DOTNET_10},
    {"linux-musl-x64", 10, MACHINE_X64 ^ MARK_OF_LINUX, &X64, &X64_SYSTEM_V, &DOTNET_10},
    {"linux-arm64", 10, MACHINE_ARM64 ^ MARK_OF_LINUX, &ARM64, &ARM64_AAPCS, &DOTNET_10},
    {"linux-musl-arm64", 10, MACHINE_ARM64 ^ MARK_OF_LINUX, &ARM64, &ARM64_AAPCS, &DOTNET_10},
    {"win-x64", 10, MACHINE_X64, &X64, &X64_WINDOWS, &DOTNET_10},
    {"linux-x64", 11, MACHINE_X64 ^ MARK_OF_LINUX, &X64, &X64_SYSTEM_V, &DOTNET_11},
    {"linux-musl-x64", 11, MACHINE_X64 ^ MARK_OF_LINUX, &X64, &X64_SYSTEM_V, &DOTNET_11},
    {"linux-arm64", 11, MACHINE_ARM64 ^ MARK_OF_LINUX, &ARM64, &ARM64_AAPCS, &DOTNET_11},
    {"linux-musl-arm64", 11, MACHINE_ARM64 ^ MARK_OF_LINUX, &ARM64, &ARM64_AAPCS, &DOTNET_11},
    {"win-x64", 11, MACHINE_X64, &X64, &X64_WINDOWS, &DOTNET_11},
};

const struct target *target_at(size_t index)
{
    return index < COUNT_OF(TARGETS) ? &TARGETS[index] : NULL;
}

const struct target *target_find(const char *identifier, unsigned dotnet_major)
{
    for (const struct target *target = TARGETS; target < TARGETS + COUNT_OF(TARGETS); target++)
        if (target->dotnet_major == dotnet_major && !strcmp(target->identifier, identifier))
            return target;
    return NULL;
}

const struct target *target_of_machine(uint16_t machine, unsigned dotnet_major)
{
    for (const struct target *target = TARGETS; target < TARGETS + COUNT_OF(TARGETS); target++)
        if (target->dotnet_major == dotnet_major && target->machine == machine)
            return target;
    return NULL;
}
