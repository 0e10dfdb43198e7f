/* Writes events of our own as blocks of format 4, which go between those of a runtime's trace.
 *
 * Their descriptions, stacks and capturing thread have numbers that a runtime never reaches. Each
 * flush is a multiple of four bytes long, so the padding of the runtime's later blocks stays right.
 * A zeroed writer is ready. */
#pragma once

#include "base/buffer.h"
#include "base/hash.h"

struct written_rows {
    struct buffer bytes;
    uint64_t first_ticks, last_ticks;
};

struct block_writer {
    struct written_rows descriptions, events;
    uint32_t described, sequence_number, lost;
    uint64_t latest_ticks;
    struct interner stacks;
    uint32_t stacks_written;
};

struct written_event {
    uint32_t description;
    uint64_t ticks, thread;
    struct bytes stack; /* addresses of eight bytes, innermost first */
    struct bytes payload;
};

/* Returns the number by which events refer to it. */
uint32_t block_writer_describe(struct block_writer *writer, const char *provider, uint32_t id,
                               const char *name, uint32_t version);
/* An event that is earlier than the one before is moved up to it. */
void block_writer_add(struct block_writer *writer, struct written_event event);
/* Readers will count so many events as lost. */
void block_writer_lose(struct block_writer *writer, uint32_t count);
/* Appends the blocks to `out`, whose first byte is at `offset` in the trace. */
void block_writer_flush(struct block_writer *writer, struct buffer *out, uint64_t offset);
/* A sequence point ends the life of every stack. */
void block_writer_forget_stacks(struct block_writer *writer);
void block_writer_free(struct block_writer *writer);
