/* A single-file app is compiled as the folder that it was made from, and then packed again. */
#pragma once

#include "aot/app/folder.h"

/* Unpacks the named file, or else the folder's one such app, into a new `home`, and adds what it
 * holds to `files`. Does nothing if there is none. */
MUST_USE npgo_error *single_file_unpack(struct app *app, const char *named);
/* In the output, the files that changed stand in a folder with the program's name. This puts the
 * whole program in its place. */
MUST_USE npgo_error *single_file_pack(const struct folder *folder, const struct app *app);
bool single_file_is_signed(const struct app *app);
