/* dotnet-pgo's method list: a profile as JSON that a person can review and edit. */
#pragma once

#include "profile/profile.h"

#include <stdio.h>

/* A list must name a runtime, a system and a processor; this stands in where the profile does not.
 */
#define NOT_STATED "unknown"

/* Fills an empty profile that has assemblies. The text is overwritten. */
MUST_USE npgo_error *method_list_read(char *text, npgo_profile *profile);
MUST_USE npgo_error *method_list_print(FILE *stream, const npgo_profile *profile,
                                       const struct npgo_log *log);

/* Whether the owner or the method is generic and lacks its arguments, as far as can be told. */
bool method_is_open(const struct method *method);
