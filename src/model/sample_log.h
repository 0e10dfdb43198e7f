/* When a thread's samples came. This is the one part of a model that grows with a trace's length,
 * so it is packed, a few bytes a span, and all but its end lies in a nameless file. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/vec.h"
#include "model/spill.h"

/* `count` samples in a row, from `time` to `last_time`, that belong to one of the thread's totals.
 */
struct sample_span {
    int64_t time, last_time;
    uint64_t count;
    uint32_t total; /* an index */
};

/* A zeroed log is empty. */
struct sample_log {
    VEC(struct spilled_chunk) chunks;
    struct buffer tail;
    int64_t time;       /* of the latest sample */
    u32_vec renumbered; /* what each `total` has become since it was added; empty if the same */
};

/* A span that begins before the latest sample, as in a damaged trace, is moved up to it. */
void sample_log_add(struct sample_log *log, struct spill_file *file, struct sample_span span);
void sample_log_free(struct sample_log *log);

/* Gives the spans in order, with neighbours of one total joined. */
struct sample_reader {
    const struct sample_log *log;
    const struct spill_file *file;
    int64_t interval;
    size_t next_chunk;
    struct buffer chunk;
    struct cursor bytes;
    struct sample_span ahead; /* the next one; its count is 0 at the end */
};

struct sample_reader sample_reader_open(const struct sample_log *log, const struct spill_file *file,
                                        int64_t interval);
bool sample_reader_next(struct sample_reader *reader, struct sample_span *span);
/* Whether another span follows on from this one, which is the latest given. The sampler sleeps for
 * an interval between rounds, so it is always somewhat late; a longer silence is a gap. */
bool sample_reader_adjoins(const struct sample_reader *reader, const struct sample_span *span);
void sample_reader_close(struct sample_reader *reader);
