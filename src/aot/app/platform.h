/* The system and processor that an app runs on, from whatever tells them: a runtime identifier, an
 * image's machine, a launcher's header. It names any platform, so that one which is no target of
 * the compiler can be refused by name. */
#pragma once

#include "base/vec.h"
#include "metadata/pe.h"

/* As runtime identifiers spell them: "linux-musl" and "arm64". Either is "" if it is left open. */
struct platform {
    char system[32], processor[16];
};

struct platform_name {
    char text[sizeof(struct platform)];
};

struct platform platform_of_host(void);
/* A distribution's own identifier, such as "rhel.9-x64", counts as the general one. */
struct platform platform_of_identifier(const char *identifier);
/* What the assembly is tied to: all of it by native code, the processor by PlatformTarget. */
struct platform platform_of_assembly(const struct pe *pe);
struct platform platform_of_program(const char *path);

/* Fills in what `platform` leaves open. */
void platform_complete(struct platform *platform, struct platform more);
static inline bool platform_is_whole(struct platform platform)
{
    return *platform.system && *platform.processor;
}
/* Whether no image could serve both. */
bool platforms_clash(struct platform a, struct platform b);
struct platform_name platform_name(struct platform platform);
/* Adds the identifiers whose assets the host would take, the most fitting first. */
void platform_fallbacks(struct platform platform, string_vec *identifiers);
static inline bool platform_is_windows(struct platform platform)
{
    return !strcmp(platform.system, "win");
}
