#include "model/spill.h"

#include "base/fatal.h"
#include "base/file.h"

#include <errno.h>
#include <unistd.h>

bool spill_write(struct spill_file *file, struct bytes bytes, struct spilled_chunk *chunk)
{
    if (!file->is_open && !file->has_failed) {
        file->descriptor = file_create_nameless(file_temporary_folder());
        file->is_open = file->descriptor >= 0;
    }
    file->has_failed =
        file->has_failed || !file->is_open ||
        pwrite(file->descriptor, bytes.data, bytes.size, (off_t)file->size) != (ssize_t)bytes.size;
    if (file->has_failed)
        return false;
    *chunk = (struct spilled_chunk){file->size, bytes.size};
    file->size += bytes.size;
    return true;
}

void spill_read(const struct spill_file *file, struct spilled_chunk chunk, void *target)
{
    /* Only failing hardware loses what we wrote to a file that nobody else can open. */
    ssize_t got = pread(file->descriptor, target, chunk.size, (off_t)chunk.offset);
    if (got != (ssize_t)chunk.size)
        fatal("cannot read back a temporary file in %s: %s. Set TMPDIR to a folder on another disk",
              file_temporary_folder(), strerror(got < 0 ? errno : EIO));
}

void spill_file_close(struct spill_file *file)
{
    if (file->is_open)
        close(file->descriptor);
    *file = (struct spill_file){0};
}
