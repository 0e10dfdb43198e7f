/* Does, ahead of time, what the runtime does before it uses a side-car's method: runs the checks on
 * its fixup list against the assemblies that are there now. */
#pragma once

#include "aot/target/target.h"
#include "types/layout.h"

/* Called for each instantiation of another assembly's generic. `cause` is NULL if it still applies.
 */
typedef void audit_report(void *context, const char *cause);
/* Whether code is tied to the assembly's build. */
typedef bool audit_is_dependency(void *context, const struct assembly *assembly);

/* `image` must be one of ours. */
MUST_USE npgo_error *audit_image(const struct target *target, const struct assembly *image,
                                 struct layouts *layouts, audit_is_dependency *is_dependency,
                                 audit_report *report, void *context);
/* Whether we wrote this image, with other assemblies' code in it. */
bool audit_is_sidecar(const struct metadata *file);
