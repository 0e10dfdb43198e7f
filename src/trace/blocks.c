#include "trace/blocks.h"

#include "trace/descriptions.h"

enum { FORGET_THREADS = 1, FORGET_METADATA = 2 };
enum { THREAD_NAME = 1, THREAD_PROCESS_ID, THREAD_OS_ID, THREAD_KEY_VALUE };
enum {
    LABEL_ACTIVITY = 1,
    LABEL_RELATED_ACTIVITY,
    LABEL_TRACE_ID,
    LABEL_SPAN_ID,
    LABEL_TEXT,
    LABEL_NUMBER,
    LABEL_OPCODE,
    LABEL_KEYWORDS,
    LABEL_LEVEL,
    LABEL_VERSION,
    LABEL_IS_LAST = 0x80,
};

static bool has_tables(const struct block_reader *reader)
{
    return reader->stream->header.version >= FIRST_TABLE_VERSION;
}

void blocks_define_type(struct block_reader *reader, struct cursor *description)
{
    struct event_stream *stream = reader->stream;
    uint64_t id = has_tables(reader) ? cursor_varint(description) : cursor_u32(description);
    uint32_t number =
        interner_add(&reader->descriptions, description->at, cursor_left(description));
    vec_resize(&reader->described, reader->descriptions.entries.count);
    struct event_type **type = &reader->described.items[number - 1];
    if (!*type) {
        struct event_type described =
            description_read(description, has_tables(reader), &stream->arena);
        if (!cursor_ok(description)) {
            event_stream_note_damage(stream, cursor_error(description, "an event's description"));
            return;
        }
        *type = event_stream_define(stream, &described);
    }
    dense_map_set(&reader->types, id, (uintptr_t)*type);
}

static void read_metadata_table(struct block_reader *reader, struct cursor *body)
{
    cursor_skip(body, cursor_u16(body)); /* a header that holds nothing yet */
    while (cursor_left(body)) {
        struct cursor row = cursor_split(body, cursor_u16(body));
        if (cursor_ok(body))
            blocks_define_type(reader, &row);
    }
}

struct event_stack *blocks_copy_stack(struct block_reader *reader, struct bytes addresses)
{
    size_t width = reader->stream->header.pointer_size;
    size_t depth = MIN_OF(addresses.size / width, reader->stream->frames_wanted);
    if (!depth)
        return NULL;
    struct event_stack *stack =
        arena_take(&reader->region, sizeof *stack + depth * sizeof *stack->addresses);
    *stack = (struct event_stack){.depth = depth};
    struct cursor narrow = cursor_over(addresses, 0);
    if (width == sizeof(uint64_t))
        memcpy(stack->addresses, addresses.data, depth * width);
    else
        for (size_t i = 0; i < depth; i++)
            stack->addresses[i] = cursor_u32(&narrow);
    return stack;
}

static void read_stacks(struct block_reader *reader, struct cursor *body)
{
    uint32_t id = cursor_u32(body);
    for (uint32_t count = cursor_u32(body); count && cursor_ok(body); count--) {
        struct bytes addresses = cursor_bytes(body, cursor_u32(body));
        dense_map_set(&reader->stacks, id++, (uintptr_t)blocks_copy_stack(reader, addresses));
    }
}

void blocks_count_losses(struct block_reader *reader, uint64_t thread, uint32_t attempted)
{
    uint64_t *last = map_slot(&reader->sequence_numbers, thread);
    /* A sequence number that goes back means a reused thread id, not four billion lost events. */
    int32_t gap = (int32_t)(attempted - (uint32_t)*last);
    reader->stream->lost_events += (uint64_t)MAX_OF(gap, 0);
    *last = attempted;
}

static uint64_t read_thread_position(struct block_reader *reader, struct cursor *body)
{
    uint64_t thread = has_tables(reader) ? cursor_varint(body) : cursor_u64(body);
    uint32_t attempted = has_tables(reader) ? (uint32_t)cursor_varint(body) : cursor_u32(body);
    uint32_t seen = (uint32_t)map_get(&reader->sequence_numbers, thread);
    if (cursor_ok(body) && (int32_t)(attempted - seen) > 0) /* it is only a lower bound */
        blocks_count_losses(reader, thread, attempted);
    return thread;
}

static npgo_error *read_sequence_point(struct block_reader *reader, struct cursor *body)
{
    TRY(event_stream_end_region(reader->stream, &reader->region));
    dense_map_clear(&reader->stacks);
    dense_map_clear(&reader->activities);
    cursor_skip(body, sizeof(uint64_t)); /* its time */
    uint32_t flags = has_tables(reader) ? cursor_u32(body) : 0;
    for (uint32_t count = cursor_u32(body); count && cursor_ok(body); count--)
        read_thread_position(reader, body);
    if (flags & FORGET_THREADS) {
        dense_map_clear(&reader->thread_ids);
        dense_map_clear(&reader->thread_processes);
        map_clear(&reader->sequence_numbers);
    }
    if (flags & FORGET_METADATA)
        dense_map_clear(&reader->types);
    return NULL;
}

static void read_thread(struct block_reader *reader, struct cursor *row)
{
    uint64_t index = cursor_varint(row), id = index, process = reader->stream->header.process;
    const char *name = NULL;
    for (bool understood = true; understood && cursor_left(row);) {
        uint8_t kind = cursor_u8(row);
        if (kind == THREAD_NAME) {
            name = description_text(row, &reader->region);
        } else if (kind == THREAD_PROCESS_ID) {
            process = cursor_varint(row);
        } else if (kind == THREAD_OS_ID) {
            id = cursor_varint(row);
        } else if (kind == THREAD_KEY_VALUE) {
            cursor_skip(row, cursor_varint(row));
            cursor_skip(row, cursor_varint(row));
        } else {
            understood = false;
        }
    }
    dense_map_set(&reader->thread_ids, index, id);
    dense_map_set(&reader->thread_processes, index, process);
    if (name)
        event_stream_name_thread(reader->stream, (uint32_t)process, id, name);
}

static void read_threads(struct block_reader *reader, struct cursor *body)
{
    while (cursor_left(body)) {
        struct cursor row = cursor_split(body, cursor_u16(body));
        if (cursor_ok(body))
            read_thread(reader, &row);
    }
}

static void read_removed_threads(struct block_reader *reader, struct cursor *body)
{
    while (cursor_left(body)) {
        uint64_t index = read_thread_position(reader, body);
        dense_map_set(&reader->thread_ids, index, 0);
        dense_map_set(&reader->thread_processes, index, 0);
        map_remove(&reader->sequence_numbers, index);
    }
}

static void read_label(struct cursor *body, unsigned kind, struct event_activity *activity)
{
    static const uint8_t FIXED_SIZES[] = {
        [LABEL_TRACE_ID] = GUID_SIZE, [LABEL_SPAN_ID] = 8, [LABEL_OPCODE] = 1,
        [LABEL_KEYWORDS] = 8,         [LABEL_LEVEL] = 1,   [LABEL_VERSION] = 1};
    if (kind == LABEL_ACTIVITY || kind == LABEL_RELATED_ACTIVITY) {
        cursor_copy(body, kind == LABEL_ACTIVITY ? activity->id : activity->related_id, GUID_SIZE);
    } else if (kind == LABEL_TEXT || kind == LABEL_NUMBER) {
        cursor_skip(body, cursor_varint(body));
        uint64_t number_or_size = cursor_varint(body);
        cursor_skip(body, kind == LABEL_TEXT ? number_or_size : 0);
    } else if (kind < COUNT_OF(FIXED_SIZES) && FIXED_SIZES[kind]) {
        cursor_skip(body, FIXED_SIZES[kind]);
    } else {
        cursor_fail(body);
    }
}

static void read_labels(struct block_reader *reader, struct cursor *body)
{
    uint32_t id = cursor_u32(body);
    for (uint32_t count = cursor_u32(body); count && cursor_ok(body); count--) {
        struct event_activity *activity = ARENA_NEW(&reader->region, struct event_activity);
        for (unsigned kind = 0; !(kind & LABEL_IS_LAST) && cursor_ok(body);) {
            kind = cursor_u8(body);
            read_label(body, kind & ~LABEL_IS_LAST, activity);
        }
        dense_map_set(&reader->activities, id++, (uintptr_t)activity);
    }
}

npgo_error *blocks_read(struct block_reader *reader, enum block_kind kind, struct cursor *body)
{
    if (kind == BLOCK_EVENTS && reader->stream->header.version == NETPERF_VERSION)
        return rows_read_netperf(reader, body);
    if (kind == BLOCK_EVENTS || (kind == BLOCK_METADATA && !has_tables(reader)))
        return rows_read(reader, kind, body);
    if (kind == BLOCK_SEQUENCE_POINT)
        return read_sequence_point(reader, body);
    if (kind == BLOCK_METADATA)
        read_metadata_table(reader, body);
    else if (kind == BLOCK_STACKS && reader->stream->frames_wanted)
        read_stacks(reader, body);
    else if (kind == BLOCK_THREADS)
        read_threads(reader, body);
    else if (kind == BLOCK_REMOVED_THREADS)
        read_removed_threads(reader, body);
    else if (kind == BLOCK_LABELS)
        read_labels(reader, body);
    return NULL;
}

void blocks_free(struct block_reader *reader)
{
    dense_map_free(&reader->types);
    interner_free(&reader->descriptions);
    vec_free(&reader->described);
    map_free(&reader->sequence_numbers);
    dense_map_free(&reader->thread_ids);
    dense_map_free(&reader->thread_processes);
    dense_map_free(&reader->stacks);
    dense_map_free(&reader->activities);
    arena_free(&reader->region);
}
