#include "model/sample_log.h"

enum { CHUNK_SIZE = 1 << 14, MOST_INTERVALS_APART = 4 };

void sample_log_add(struct sample_log *log, struct spill_file *file, struct sample_span span)
{
    span.time = MAX_OF(span.time, log->time);
    span.last_time = MAX_OF(span.last_time, span.time);
    bool is_single = span.count == 1 && span.last_time == span.time;
    buffer_varint(&log->tail, (uint64_t)span.total << 1 | is_single);
    buffer_varint(&log->tail, (uint64_t)(span.time - log->time));
    if (!is_single) {
        buffer_varint(&log->tail, (uint64_t)(span.last_time - span.time));
        buffer_varint(&log->tail, span.count);
    }
    log->time = span.last_time;
    struct spilled_chunk chunk;
    if (log->tail.size >= CHUNK_SIZE && spill_write(file, buffer_bytes(&log->tail), &chunk)) {
        vec_push(&log->chunks, chunk);
        log->tail.size = 0;
    }
}

void sample_log_free(struct sample_log *log)
{
    vec_free(&log->chunks);
    buffer_free(&log->tail);
    vec_free(&log->renumbered);
}

static struct bytes next_chunk(struct sample_reader *reader)
{
    size_t index = reader->next_chunk++;
    if (index >= reader->log->chunks.count)
        return index == reader->log->chunks.count ? buffer_bytes(&reader->log->tail)
                                                  : (struct bytes){0};
    struct spilled_chunk chunk = reader->log->chunks.items[index];
    reader->chunk.size = 0;
    spill_read(reader->file, chunk, buffer_extend(&reader->chunk, chunk.size));
    return buffer_bytes(&reader->chunk);
}

static void read_ahead(struct sample_reader *reader)
{
    struct cursor *bytes = &reader->bytes;
    struct sample_span *span = &reader->ahead;
    if (!cursor_left(bytes))
        *bytes = cursor_over(next_chunk(reader), 0);
    span->count = 0;
    if (!cursor_left(bytes))
        return;
    uint64_t head = cursor_varint(bytes);
    bool is_single = head & 1;
    const u32_vec *renumbered = &reader->log->renumbered;
    span->total = renumbered->count ? renumbered->items[head >> 1] : (uint32_t)(head >> 1);
    span->time = span->last_time + (int64_t)cursor_varint(bytes);
    span->last_time = span->time + (is_single ? 0 : (int64_t)cursor_varint(bytes));
    span->count = is_single ? 1 : cursor_varint(bytes);
}

struct sample_reader sample_reader_open(const struct sample_log *log, const struct spill_file *file,
                                        int64_t interval)
{
    struct sample_reader reader = {log, file, interval, .bytes = cursor_over((struct bytes){0}, 0)};
    read_ahead(&reader);
    return reader;
}

bool sample_reader_adjoins(const struct sample_reader *reader, const struct sample_span *span)
{
    return reader->ahead.count &&
           reader->ahead.time - span->last_time <= MOST_INTERVALS_APART * reader->interval;
}

bool sample_reader_next(struct sample_reader *reader, struct sample_span *span)
{
    *span = reader->ahead;
    if (!span->count)
        return false;
    for (read_ahead(reader);
         reader->ahead.total == span->total && sample_reader_adjoins(reader, span);
         read_ahead(reader)) {
        span->count += reader->ahead.count;
        span->last_time = reader->ahead.last_time;
    }
    return true;
}

void sample_reader_close(struct sample_reader *reader)
{
    buffer_free(&reader->chunk);
}
