/* The rows of an event block: the reader's inner loop. Formats 4 and 5 keep event descriptions in
 * such rows too, and netperf has a plainer row of its own. */
#include "trace/blocks.h"

#include <inttypes.h>

struct row {
    uint32_t metadata_id, sequence_number, processor, stack_id, labels_id, payload_size;
    uint64_t thread, capture_thread, ticks;
    bool is_sorted; /* no later row has an earlier time */
    struct event_activity activity;
    const uint8_t *payload;
    uint64_t offset; /* of the payload */
};

static inline void read_payload(struct cursor *body, uint32_t size, struct row *row)
{
    row->payload_size = size;
    row->offset = cursor_offset(body);
    row->payload = cursor_bytes(body, size).data;
}

static inline void define_type(struct block_reader *reader, const struct row *row)
{
    struct cursor description =
        cursor_over((struct bytes){row->payload, row->payload_size}, row->offset);
    blocks_define_type(reader, &description);
}

static inline void read_compressed_row(struct cursor *body, bool has_tables, struct row *row)
{
    uint8_t flags = cursor_u8(body);
    if (flags & HAS_METADATA_ID)
        row->metadata_id = (uint32_t)cursor_varint(body);
    if (flags & HAS_CAPTURE) {
        row->sequence_number += (uint32_t)cursor_varint(body);
        row->capture_thread = cursor_varint(body);
        row->processor = (uint32_t)cursor_varint(body);
    }
    row->sequence_number++;
    if (flags & HAS_THREAD)
        row->thread = cursor_varint(body);
    if (flags & HAS_STACK)
        row->stack_id = (uint32_t)cursor_varint(body);
    row->ticks += cursor_varint(body);
    if (flags & HAS_ACTIVITY_OR_LABELS && has_tables)
        row->labels_id = (uint32_t)cursor_varint(body);
    if (flags & HAS_ACTIVITY_OR_LABELS && !has_tables)
        cursor_copy(body, row->activity.id, GUID_SIZE);
    if (flags & HAS_RELATED_ACTIVITY && !has_tables)
        cursor_copy(body, row->activity.related_id, GUID_SIZE);
    row->is_sorted = flags & IS_SORTED;
    read_payload(body, flags & HAS_PAYLOAD_SIZE ? (uint32_t)cursor_varint(body) : row->payload_size,
                 row);
}

static void skip_padding(struct cursor *body)
{
    size_t position = cursor_position(body);
    cursor_skip(body, MIN_OF(align_up(position, ROW_ALIGNMENT) - position, cursor_left(body)));
}

static inline void read_plain_row(struct cursor *body, bool has_tables, struct row *row)
{
    cursor_skip(body, sizeof(uint32_t)); /* the row's size, which its fields give as well */
    uint32_t id_and_flag = cursor_u32(body);
    row->metadata_id = id_and_flag & INT32_MAX;
    row->is_sorted = id_and_flag > INT32_MAX;
    row->sequence_number = cursor_u32(body);
    row->thread = cursor_u64(body);
    row->capture_thread = cursor_u64(body);
    row->processor = cursor_u32(body);
    row->stack_id = cursor_u32(body);
    row->ticks = cursor_u64(body);
    if (has_tables)
        row->labels_id = cursor_u32(body);
    else
        cursor_copy(body, &row->activity, sizeof row->activity);
    read_payload(body, cursor_u32(body), row);
    if (!has_tables)
        skip_padding(body);
}

static struct event_type *find_type(struct block_reader *reader, uint32_t id, uint64_t offset)
{
    struct event_type *type = (struct event_type *)dense_map_get(&reader->types, id);
    if (!type) {
        reader->stream->lost_events++;
        event_stream_note_damage(
            reader->stream,
            error_new("the event at offset %" PRIu64 " has no description", offset));
    }
    return type;
}

/* In place: a copy of fields that were only just written would stall the processor. */
static inline void fill_event(struct event *event, const struct block_reader *reader,
                              const struct event_type *type, const struct row *row)
{
    event->type = type;
    event->time = event_stream_time(reader->stream, row->ticks);
    event->thread = row->thread;
    event->process = reader->stream->header.process;
    event->processor = row->processor;
    event->payload = (struct bytes){row->payload, row->payload_size};
    event->offset = row->offset;
    event->activity = row->activity;
    event->stack = (struct event_stack *)dense_map_get(&reader->stacks, row->stack_id);
    if (reader->stream->header.version < FIRST_TABLE_VERSION)
        return;
    event->thread = dense_map_get(&reader->thread_ids, row->thread);
    event->process = (uint32_t)dense_map_get(&reader->thread_processes, row->thread);
    const struct event_activity *labelled =
        (void *)dense_map_get(&reader->activities, row->labels_id);
    if (labelled)
        event->activity = *labelled;
}

/* What stays the same from row to row is looked up only when it changes. */
struct stretch {
    struct event_type *type;
    uint32_t metadata_id;
    uint64_t capture_thread;
    uint32_t sequence_number;
    bool started;
    int64_t latest_ticks;
};

static void end_stretch(struct block_reader *reader, uint64_t thread, uint32_t sequence_number)
{
    *map_slot(&reader->sequence_numbers, thread) = sequence_number;
}

static inline npgo_error *take_row(struct block_reader *reader, struct stretch *last,
                                   const struct row *row)
{
    if (!last->started || row->capture_thread != last->capture_thread ||
        row->sequence_number != last->sequence_number + 1) {
        if (last->started)
            end_stretch(reader, last->capture_thread, last->sequence_number);
        blocks_count_losses(reader, row->capture_thread, row->sequence_number - 1);
        last->capture_thread = row->capture_thread;
        last->started = true;
    }
    last->sequence_number = row->sequence_number;
    last->latest_ticks = MAX_OF(last->latest_ticks, (int64_t)row->ticks);
    if (!last->type || row->metadata_id != last->metadata_id)
        last->type = find_type(reader, row->metadata_id, row->offset);
    last->metadata_id = row->metadata_id;
    if (!last->type)
        return NULL;
    last->type->count++;
    if (last->type->sinks) {
        struct event event;
        fill_event(&event, reader, last->type, row);
        TRY(event_stream_emit(reader->stream, &event));
    }
    if (row->is_sorted)
        return event_stream_settle(reader->stream, event_stream_time(reader->stream, row->ticks));
    return NULL;
}

static void extend_duration(struct event_stream *stream, uint64_t ticks)
{
    stream->duration = MAX_OF(stream->duration, event_stream_time(stream, ticks));
}

npgo_error *rows_read(struct block_reader *reader, enum block_kind kind, struct cursor *body)
{
    uint16_t header_size = cursor_u16(body);
    bool compressed = cursor_u16(body) & BLOCK_IS_COMPRESSED;
    if (header_size < BLOCK_HEADER_SIZE)
        cursor_fail(body);
    cursor_seek(body, header_size);
    bool has_tables = reader->stream->header.version >= FIRST_TABLE_VERSION;
    struct cursor rows = *body; /* a local one can live in registers */
    struct stretch last = {.latest_ticks = INT64_MIN};
    for (struct row row = {0}; cursor_left(&rows);) {
        if (compressed)
            read_compressed_row(&rows, has_tables, &row);
        else
            read_plain_row(&rows, has_tables, &row);
        if (!cursor_ok(&rows))
            break;
        if (kind == BLOCK_METADATA)
            define_type(reader, &row);
        else
            TRY(take_row(reader, &last, &row));
    }
    *body = rows;
    if (last.started) {
        end_stretch(reader, last.capture_thread, last.sequence_number);
        extend_duration(reader->stream, (uint64_t)last.latest_ticks);
    }
    return NULL;
}

/* Netperf rows are in time order and carry their own stacks. */
static npgo_error *take_netperf_row(struct block_reader *reader, const struct row *row,
                                    struct bytes stack)
{
    struct event_type *type = find_type(reader, row->metadata_id, row->offset);
    if (!type)
        return NULL;
    type->count++;
    extend_duration(reader->stream, row->ticks);
    if (!type->sinks)
        return NULL;
    struct event event;
    fill_event(&event, reader, type, row);
    event.stack = blocks_copy_stack(reader, stack);
    return event_stream_emit(reader->stream, &event);
}

npgo_error *rows_read_netperf(struct block_reader *reader, struct cursor *body)
{
    while (cursor_left(body)) {
        struct cursor fields = cursor_split(body, cursor_u32(body));
        struct row row = {.metadata_id = cursor_u32(&fields), .processor = UINT32_MAX};
        row.thread = cursor_u32(&fields);
        row.ticks = cursor_u64(&fields);
        cursor_copy(&fields, &row.activity, sizeof row.activity);
        read_payload(&fields, cursor_u32(&fields), &row);
        struct bytes stack = cursor_bytes(&fields, cursor_u32(&fields));
        skip_padding(body);
        if (!cursor_ok(&fields))
            cursor_fail(body);
        else if (row.metadata_id == 0)
            define_type(reader, &row);
        else
            TRY(take_netperf_row(reader, &row, stack));
    }
    return event_stream_end_region(reader->stream, &reader->region);
}
