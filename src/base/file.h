/* Reading files. For writing them, see base/output.h. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/host.h"
#include "base/path.h"

/* AUTO(file_close) int descriptor = -1; */
void file_close(int *descriptor);

/* Keeps other files from taking the number of a closed standard stream, and with it our messages.
 * Writing to such a stream still fails. */
void file_fill_closed_streams(void);

/* Opens a path that the user named: a file, a pipe, or "-" for standard input. */
MUST_USE npgo_error *file_open(const char *path, int *descriptor);
/* Reads until `size` bytes are in or the input ends. */
MUST_USE npgo_error *file_read(int descriptor, void *target, size_t size, size_t *got);
MUST_USE npgo_error *file_read_rest(int descriptor, struct buffer *out);

/* A whole input in memory, mapped where it can be. */
struct file_contents {
    struct bytes bytes;
    bool mapped;
};

/* Loads what file_open opens. */
MUST_USE npgo_error *file_load(const char *path, struct file_contents *contents);
/* For a path found inside an input: takes a regular file only, so that it can never block. */
MUST_USE npgo_error *file_load_regular(const char *path, struct file_contents *contents);
void file_contents_free(struct file_contents *contents);

bool file_exists(const char *path);
bool file_is_regular(const char *path);
bool file_is_folder(const char *path);
/* Whether both paths exist and lead to one file. */
bool file_same(const char *a, const char *b);

/* A file to read and write that nothing can leave behind. -1, with errno set, on failure. */
int file_create_nameless(const char *folder);
/* For nameless files that may be large: $TMPDIR, else the host's. */
const char *file_temporary_folder(void);
