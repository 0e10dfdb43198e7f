/* Private folders for work in progress. */
#pragma once

#include "base/error.h"

/* Makes one inside `parent`. The path is the caller's, until scratch_remove. */
MUST_USE npgo_error *scratch_make(const char *parent, char **path);
/* Whether a folder of this name is one of them. */
bool scratch_is_name(const char *name);
/* Removes it with all that it holds, following no link. Does nothing if `*path` is NULL. */
void scratch_remove(char **path);
