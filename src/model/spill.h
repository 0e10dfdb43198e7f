/* A nameless file for the parts of a model that grow with its traces. */
#pragma once

#include "base/memory.h"

/* A zeroed one makes its file when it needs it. */
struct spill_file {
    int descriptor;
    bool is_open, has_failed;
    uint64_t size;
};

struct spilled_chunk {
    uint64_t offset;
    size_t size;
};

/* False if there is no file to be had, or the disk is full. The bytes then stay in memory. */
bool spill_write(struct spill_file *file, struct bytes bytes, struct spilled_chunk *chunk);
void spill_read(const struct spill_file *file, struct spilled_chunk chunk, void *target);
void spill_file_close(struct spill_file *file);
