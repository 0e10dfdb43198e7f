/* A single-file app: a host program, the files that it carries, and a list of them. An assembly
 * inside goes by the path PROGRAM/NAME.dll, which metadata_open takes. */
#pragma once

#include "base/file.h"

/* Appends the paths of the assemblies in it; none if it is any other file. */
void bundle_list(const char *program, string_vec *paths);
/* Loads the file at such a path. `image` lies inside `contents`. */
MUST_USE npgo_error *bundle_load(const char *path, struct file_contents *contents,
                                 struct bytes *image);
