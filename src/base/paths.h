/* Where paths really lead, and what a folder holds. The caller frees each string. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

#include <uv.h>

/* Absolute, with no links in it, even if its last parts do not exist yet. */
char *path_resolved(const char *path);
/* For resolved paths. A folder is within itself. */
bool path_is_within(const char *inner, const char *outer);
/* The file that a command's first word starts, resolved; NULL if there is none. */
char *path_of_program(const char *word);
/* Follows links. 0, or libuv's error. */
int path_status(const char *path, uv_stat_t *status);
/* Appends the names in a folder, in byte order. 0, or libuv's error. */
int path_list(const char *folder, string_vec *names);
