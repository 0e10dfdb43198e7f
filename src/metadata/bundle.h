/* A single-file app: a host program, the files that it carries, and a list of them. An assembly
 * inside goes by the path PROGRAM/NAME.dll, which metadata_open takes. */
#pragma once

#include "base/file.h"

#include <stdio.h>

enum member_kind { MEMBER_ASSEMBLY = 1, MEMBER_DEPENDENCIES = 3, MEMBER_CONFIG = 4 };

struct bundle_member {
    struct bytes name;
    enum member_kind kind;
    struct bytes stored;
    uint64_t size; /* once unpacked */
    bool is_packed;
    /* For bundle_write: what takes its place, if `data` is set. */
    struct bytes replacement;
};

/* It points into the file. A zeroed one can be freed. */
struct bundle {
    struct bytes file, host;
    size_t pointer_offset; /* in the host, of the list's offset */
    uint32_t major, minor;
    struct bytes id;
    uint64_t flags;
    VEC(struct bundle_member) members;
};

/* False if it is any other file, or damaged. */
bool bundle_read(struct bytes file, struct bundle *bundle);
void bundle_free(struct bundle *bundle);
/* False if the member is damaged. `unpacked` owns the bytes, if they had to be made. */
bool bundle_unpack(const struct bundle_member *member, struct bytes *bytes, uint8_t **unpacked);
/* Writes the app with its replacements, each of which starts on a page so that it can be mapped.
 * A Windows host loses its signature. The caller looks for errors in the stream. */
void bundle_write(const struct bundle *bundle, size_t page_size, FILE *out);

/* Appends the paths of the assemblies in it; none if it is any other file. */
void bundle_list(const char *program, string_vec *paths);
/* Loads the file at such a path. `image` lies inside `contents`. */
MUST_USE npgo_error *bundle_load(const char *path, struct file_contents *contents,
                                 struct bytes *image);

/* Before these versions the list lacks the places of the JSON files, and packed sizes. */
enum { BUNDLE_WITH_SETTINGS = 2, BUNDLE_WITH_COMPRESSION = 6 };
