#include "model/spill.h"

#include "base/fatal.h"
#include "base/file.h"

#include <errno.h>

bool spill_write(struct spill_file *file, struct bytes bytes, struct spilled_chunk *chunk)
{
    if (!file->is_open && !file->has_failed) {
        file->descriptor = file_create_nameless(file_temporary_folder());
        file->is_open = file->descriptor >= 0;
    }
    file->has_failed =
        file->has_failed || !file->is_open ||
        host_write_at(file->descriptor, bytes.data, bytes.size, file->size) != (int64_t)bytes.size;
    if (file->has_failed)
        return false;
    *chunk = (struct spilled_chunk){file->size, bytes.size};
    file->size += bytes.size;
    return true;
}

void spill_read(const struct spill_file *file, struct spilled_chunk chunk, void *target)
{
    /* Only failing hardware loses what we wrote to a file that nobody else can open. */
    int64_t got = host_read_at(file->descriptor, target, chunk.size, chunk.offset);
    if (got != (int64_t)chunk.size)
        fatal("cannot read back a temporary file in %s: %s. Set TMPDIR to a folder on another disk",
              file_temporary_folder(), host_error_text(got < 0 ? errno : EIO));
}

void spill_file_close(struct spill_file *file)
{
    if (file->is_open)
        file_close(&file->descriptor);
    *file = (struct spill_file){0};
}
