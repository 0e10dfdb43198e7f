/* Lengths of time as people type them. */
#pragma once

#include "base/error.h"

/* .NET's [dd:]hh:mm:ss[.fff], d.hh:mm:ss and hh:mm; or a number with ms, s, m or h. A bare number
 * is refused, since dotnet-trace takes it for days and nobody means that. */
MUST_USE npgo_error *duration_parse(const char *text, double *seconds);
