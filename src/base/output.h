/* Writing a file so that a failure costs nothing: the bytes go beside the target and take its place
 * only when they are whole. "-", pipes and devices have no place to take, and are written as is. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include <stdio.h>

struct output {
    FILE *stream; /* write freely: output_commit finds any failure */
    char *path, *temporary;
    bool is_nameless;
};

/* Refuses an output that is the given input under any name. */
MUST_USE npgo_error *output_spares(const char *path, const char *input);

MUST_USE npgo_error *output_open(struct output *output, const char *path);
MUST_USE npgo_error *output_commit(struct output *output);
/* Discards whatever was not committed. */
void output_close(struct output *output);

MUST_USE npgo_error *output_write_file(const char *path, struct bytes contents);

/* For a name that the user did not give, which must replace nothing: creates the file, with a
 * number before the extension if the name is taken. Gives a descriptor, or -1 and errno. */
int output_create_numbered(char **path, size_t extension_size);

/* Writes out and empties a buffer in which a large output is put together. */
void output_drain(struct buffer *buffer, FILE *stream);
