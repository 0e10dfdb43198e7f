/* The frames that an output names. Methods that are spelled alike are one frame, since no reader
 * could tell them apart. Frames count from 1 in order of first use, so only those that an output
 * needs are ever spelled. */
#pragma once

#include "base/buffer.h"
#include "model/model.h"

struct frame {
    const char *name, *assembly;
    size_t name_size, short_name_size;
};

struct frame_table {
    const struct model *model;
    VEC(struct frame) frames;
    uint32_t *of_method;
    struct interner spellings;
    struct buffer scratch;
};

struct frame_table frame_table_open(const struct model *model);
void frame_table_free(struct frame_table *table);

uint32_t frame_of_method(struct frame_table *table, uint32_t method);
/* The frame that sets apart, on top of their stack, samples of threads that were not running; 0 for
 * those that were. */
uint32_t frame_of_state(struct frame_table *table, enum sample_state state);

static inline const struct frame *frame_at(const struct frame_table *table, uint32_t frame)
{
    return &table->frames.items[frame - 1];
}
