/* Compiling an app where it stands. Each file that changes is kept in both forms, under the app's
 * ORIGINALS_FOLDER and with an ending that no search for assemblies takes. A file changes over by
 * one rename, and the app runs with any mix of the two forms. */
#pragma once

#include "aot/app/folder.h"

enum form { FORM_ORIGINAL, FORM_COMPILED };

/* Opens a folder for the files that change, and only those. */
MUST_USE npgo_error *in_place_open(struct folder *folder, const struct app *app);
/* On failure the app is as it was. */
MUST_USE npgo_error *in_place_commit(struct folder *folder, const struct app *app);
/* Leaves alone a file that someone has changed since, and tells `log` of it. */
MUST_USE npgo_error *in_place_switch(const char *app_folder, enum form form,
                                     const struct npgo_log *log);
