/* The output folder. It is built beside its place and moved there whole. Nobody may use a
 * file in it who could not use the original. */
#pragma once

#include "aot/app/app.h"

#include <stdio.h>

struct folder {
    char *path, *temporary;
    char *staging; /* inside `temporary`: what will be moved */
};

/* Refuses a place that holds anything but an earlier output. */
MUST_USE npgo_error *folder_check_place(const char *path);
/* Also refuses one that overlaps the input, and an input that is compiled. `path` may be NULL. */
MUST_USE npgo_error *folder_check(const char *path, const struct app *app);
/* Makes the folders among `files`, empty. */
MUST_USE npgo_error *folder_open(struct folder *folder, const char *path, const app_files *files);
/* Opens it with all that `source` holds now. */
MUST_USE npgo_error *folder_open_copy(struct folder *folder, const char *path, const char *source);
/* Any thread may call the next three. A file that nobody else uses may be linked, not copied. */
MUST_USE npgo_error *folder_copy(const struct folder *folder, const char *source, bool may_link,
                                 const struct app_file *file);
/* Need not check its writes: the stream's errors are found afterwards. */
typedef npgo_error *folder_filler(void *context, FILE *stream);
/* These two replace a file that is there. */
MUST_USE npgo_error *folder_write_with(const struct folder *folder, const char *name,
                                       struct access access, folder_filler *fill, void *context);
MUST_USE npgo_error *folder_write(const struct folder *folder, const char *name,
                                  struct access access, struct bytes contents);
MUST_USE npgo_error *folder_commit(struct folder *folder);
/* Discards whatever was not committed. */
void folder_close(struct folder *folder);
