/* Zip archives in memory. An entry's name is only ever text: nothing is written through it. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

struct zip;

struct zip_entry {
    const char *name; /* valid until the next zip_next */
    uint64_t size;    /* as the archive claims */
};

static inline bool zip_has_magic(struct bytes start)
{
    return bytes_start_with(start, "PK\3\4", 4) || bytes_start_with(start, "PK\5\6", 4);
}

/* The bytes must outlive the archive. */
MUST_USE npgo_error *zip_open(struct bytes archive, struct zip **zip);
void zip_close(struct zip *zip);
DEFINE_AUTO_PTR(zip_close, struct zip)

/* Moves to the next file, passing over folders and the "__MACOSX" copies that Finder adds.
 * At the end, entry->name is NULL, and the next call starts again from the first. */
MUST_USE npgo_error *zip_next(struct zip *zip, struct zip_entry *entry);
/* Reads on in the current entry; `got` is below `size` only at its end, whose checksum is tested.
 */
MUST_USE npgo_error *zip_read(struct zip *zip, void *target, size_t size, size_t *got);
/* Appends the rest of the current entry, unless the entry is larger than `limit` bytes. */
MUST_USE npgo_error *zip_read_rest(struct zip *zip, size_t limit, struct buffer *out);

/* Bare deflate data, which must give exactly `size` bytes; else NULL. The caller frees them. */
uint8_t *zip_inflate(struct bytes packed, uint64_t size);

/* The reverse. Appends to `out`. */
void zip_deflate(struct bytes plain, struct buffer *out);

/* Appends an archive of one entry, with a fixed date. */
MUST_USE npgo_error *zip_pack(const char *name, struct bytes contents, struct buffer *out);
