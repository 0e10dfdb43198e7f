/* Finds the header and the blocks of a trace in bytes that arrive in pieces.
 *
 * Each step reads one whole unit or, by running its cursor off the end, asks for more bytes. Units
 * are read where they lie in the caller's bytes; only one that straddles two pieces is copied.
 * Up to format 5 a block is an object with a type name and tags around it; from 6 on, a size and a
 * kind. */
#include "trace/nettrace.h"

#include "base/buffer.h"
#include "trace/blocks.h"
#include "trace/descriptions.h"

#include <inttypes.h>
#include <time.h>

#define NETTRACE_MAGIC "Nettrace"
#define SERIALIZER_MAGIC "\x14\0\0\0!FastSerialization.1"
#define LITERAL_SIZE(literal) (sizeof(literal) - 1)

enum { TAG_NULL = 1, NEWEST_VERSION = 6, MOST_TYPE_NAME_SIZE = 64 };

enum stage { AT_MAGIC, AT_HEADER, AT_BLOCK, SEEKING_BLOCK, AT_END, GAVE_UP };

struct nettrace {
    struct event_stream *stream;
    struct block_reader blocks;
    enum stage stage;
    bool has_objects; /* formats 3 to 5 */
    bool finishing;   /* so a partial block is all there will be */
    enum block_kind latest_block;
    uint64_t offset; /* of the first byte not yet used */
    struct buffer pending;
    size_t needed; /* how large `pending` must grow for another try to be worthwhile */
};

struct frame {
    enum block_kind kind;
    uint32_t version, oldest_reader;
    uint32_t size;
    bool is_sound;
};

static bool could_start_with(struct bytes start, const char *magic, size_t size)
{
    return memcmp(start.data, magic, MIN_OF(start.size, size)) == 0;
}

bool nettrace_has_magic(struct bytes start)
{
    return start.size &&
           (could_start_with(start, NETTRACE_MAGIC, LITERAL_SIZE(NETTRACE_MAGIC)) ||
            could_start_with(start, SERIALIZER_MAGIC, LITERAL_SIZE(SERIALIZER_MAGIC)));
}

static npgo_error *error_version(uint32_t version)
{
    return error_new("trace format %" PRIu32 " is not supported: netpgo reads formats %d to %d",
                     version, NETPERF_VERSION, NEWEST_VERSION);
}

static npgo_error *read_magic(struct nettrace *reader, struct cursor *input)
{
    struct bytes start = {input->at, cursor_left(input)};
    if (!nettrace_has_magic(start))
        return error_new("not a trace: it does not start as a .nettrace or .netperf file does");
    bool is_nettrace = start.data[0] == NETTRACE_MAGIC[0];
    cursor_skip(input, is_nettrace ? LITERAL_SIZE(NETTRACE_MAGIC) : 0);
    uint32_t serializer_size = cursor_u32(input);
    struct trace_header *header = &reader->stream->header;
    header->format = is_nettrace ? "nettrace" : "netperf";
    reader->has_objects = serializer_size != 0;
    if (reader->has_objects) {
        cursor_skip(input, LITERAL_SIZE(SERIALIZER_MAGIC) - sizeof serializer_size);
    } else {
        header->version = cursor_u32(input);
        cursor_skip(input, sizeof(uint32_t)); /* minor versions only add */
        if (cursor_ok(input) && header->version != NEWEST_VERSION)
            return error_version(header->version);
    }
    if (cursor_ok(input))
        reader->stage = AT_HEADER;
    return NULL;
}

static enum block_kind kind_named(struct bytes name)
{
    static const char *const NAMES[] = {[BLOCK_TRACE] = "Trace",
                                        [BLOCK_EVENTS] = "EventBlock",
                                        [BLOCK_METADATA] = "MetadataBlock",
                                        [BLOCK_SEQUENCE_POINT] = "SPBlock",
                                        [BLOCK_STACKS] = "StackBlock"};
    for (enum block_kind kind = BLOCK_TRACE; kind < COUNT_OF(NAMES); kind++)
        if (name.size == strlen(NAMES[kind]) && memcmp(name.data, NAMES[kind], name.size) == 0)
            return kind;
    return BLOCK_UNKNOWN;
}

/* .NET Core 2.1 begins its objects with another tag than later runtimes. */
static bool begins_object(uint8_t tag)
{
    return tag == 4 || tag == 5;
}

static struct frame read_object_frame(struct cursor *input)
{
    enum { TRACE_OBJECT_SIZE = 48 };
    uint8_t first = cursor_u8(input);
    if (!begins_object(first))
        return (struct frame){BLOCK_END, .is_sound = first == TAG_NULL};
    struct frame frame = {.is_sound = begins_object(cursor_u8(input))};
    frame.is_sound &= cursor_u8(input) == TAG_NULL;
    frame.version = cursor_u32(input);
    frame.oldest_reader = cursor_u32(input);
    uint32_t name_size = cursor_u32(input);
    if (!frame.is_sound || name_size > MOST_TYPE_NAME_SIZE)
        return (struct frame){0};
    frame.kind = kind_named(cursor_bytes(input, name_size));
    frame.is_sound = cursor_u8(input) == TAG_END_OBJECT;
    if (frame.kind == BLOCK_TRACE) {
        frame.size = TRACE_OBJECT_SIZE;
        return frame;
    }
    frame.size = cursor_u32(input);
    frame.is_sound &= frame.size <= NETTRACE_MOST_BLOCK_SIZE;
    cursor_skip(input, align_up(cursor_offset(input), BLOCK_ALIGNMENT) - cursor_offset(input));
    return frame;
}

static struct frame read_frame(const struct nettrace *reader, struct cursor *input)
{
    if (reader->has_objects)
        return read_object_frame(input);
    uint32_t kind_and_size = cursor_u32(input);
    return (struct frame){MIN_OF(kind_and_size >> 24, BLOCK_UNKNOWN),
                          .size = kind_and_size & 0xFFFFFF, .is_sound = true};
}

struct nettrace_block nettrace_peek(struct bytes start, uint64_t offset)
{
    struct cursor input = cursor_over(start, offset);
    cursor_skip(&input, offset ? 0 : LITERAL_SIZE(NETTRACE_MAGIC SERIALIZER_MAGIC));
    struct frame frame = read_object_frame(&input);
    struct nettrace_block block = {cursor_position(&input) + frame.size + 1, 0,
                                   frame.kind == BLOCK_SEQUENCE_POINT};
    if (frame.kind == BLOCK_EVENTS) /* its header's size and flags, and its earliest time */
        cursor_skip(&input, 2 * sizeof(uint16_t) + sizeof(uint64_t));
    if (frame.kind == BLOCK_EVENTS || block.is_sequence_point)
        block.latest_ticks = cursor_u64(&input);
    if (!cursor_ok(&input))
        return (struct nettrace_block){0};
    return frame.is_sound && frame.kind != BLOCK_END
               ? block
               : (struct nettrace_block){UINT64_MAX, UINT64_MAX};
}

static int64_t read_start_time(struct cursor *body)
{
    struct tm date = {.tm_year = cursor_u16(body) - 1900};
    date.tm_mon = cursor_u16(body) - 1;
    cursor_skip(body, sizeof(uint16_t)); /* the day of the week */
    date.tm_mday = cursor_u16(body);
    date.tm_hour = cursor_u16(body);
    date.tm_min = cursor_u16(body);
    date.tm_sec = cursor_u16(body);
    return (int64_t)timegm(&date) * 1000 + cursor_u16(body);
}

static void read_header_pairs(struct cursor *body, struct event_stream *stream)
{
    for (uint32_t count = cursor_u32(body); count && cursor_ok(body); count--) {
        const char *key = description_text(body, &stream->arena);
        uint32_t value = (uint32_t)strtoul(description_text(body, &stream->arena), NULL, 10);
        if (strcmp(key, "ProcessId") == 0)
            stream->header.process = value;
        else if (strcmp(key, "HardwareThreadCount") == 0)
            stream->header.processors = value;
        else if (strcmp(key, "ExpectedCPUSamplingRate") == 0)
            stream->header.sampling_interval = value;
    }
}

static npgo_error *read_header(struct nettrace *reader, struct frame frame, struct cursor *body)
{
    struct trace_header *header = &reader->stream->header;
    if (reader->has_objects &&
        (frame.version < NETPERF_VERSION || frame.oldest_reader >= FIRST_TABLE_VERSION))
        return error_version(frame.version);
    header->start_time = read_start_time(body);
    header->start_ticks = (int64_t)cursor_u64(body);
    header->ticks_per_second = (int64_t)cursor_u64(body);
    header->pointer_size = cursor_u32(body);
    if (reader->has_objects) {
        header->version = MIN_OF(frame.version, FIRST_TABLE_VERSION - 1);
        header->process = cursor_u32(body);
        header->processors = cursor_u32(body);
        header->sampling_interval = cursor_u32(body);
    } else {
        read_header_pairs(body, reader->stream);
    }
    if (!cursor_ok(body) || frame.kind != BLOCK_TRACE || header->ticks_per_second <= 0 ||
        (header->pointer_size != sizeof(uint32_t) && header->pointer_size != sizeof(uint64_t)))
        return cursor_error(body, "the trace's header");
    reader->stage = AT_BLOCK;
    return event_stream_begin(reader->stream);
}

/* Steps back to just after the start of what was no block, to look for the next one from there. */
static npgo_error *lose_frame(struct nettrace *reader, struct cursor *input)
{
    if (reader->stage == AT_HEADER)
        return cursor_error(input, "the trace's header");
    event_stream_note_damage(
        reader->stream, error_new("the block at offset %" PRIu64 " is damaged", input->origin));
    reader->stage = SEEKING_BLOCK;
    cursor_seek(input, 1);
    return NULL;
}

static void seek_block(struct nettrace *reader, struct cursor *input)
{
    enum { STRIDE = 1 << 16 };
    size_t size = LITERAL_SIZE(OBJECT_START);
    reader->needed = STRIDE; /* or the two bytes that it must keep would be topped up one by one */
    if (!cursor_has(input, 1, size))
        return;
    const uint8_t *found = memmem(input->at, cursor_left(input), OBJECT_START, size);
    cursor_skip(input, found ? (size_t)(found - input->at) : cursor_left(input) - (size - 1));
    if (found)
        reader->stage = AT_BLOCK;
}

static npgo_error *read_last_part(struct nettrace *reader, struct frame frame, struct cursor *input)
{
    struct cursor part = cursor_split(input, cursor_left(input));
    bool has_events = reader->stage == AT_BLOCK && frame.kind == BLOCK_EVENTS;
    return has_events ? blocks_read(&reader->blocks, frame.kind, &part) : NULL;
}

static npgo_error *read_block(struct nettrace *reader, struct cursor *input)
{
    struct frame frame = read_frame(reader, input);
    if (!cursor_ok(input))
        return NULL;
    if (!frame.is_sound || (frame.kind == BLOCK_END && reader->stage == AT_HEADER))
        return lose_frame(reader, input);
    if (frame.kind == BLOCK_END) {
        reader->stage = AT_END;
        return NULL;
    }
    size_t rest = frame.size + reader->has_objects; /* with the closing tag */
    if (rest > cursor_left(input) && reader->finishing)
        return read_last_part(reader, frame, input);
    reader->needed = cursor_position(input) + rest;
    struct cursor body = cursor_split(input, frame.size);
    bool closed = !reader->has_objects || cursor_u8(input) == TAG_END_OBJECT;
    if (!cursor_ok(input))
        return NULL;
    if (!closed)
        return lose_frame(reader, input);
    if (reader->stage == AT_HEADER)
        return read_header(reader, frame, &body);
    reader->latest_block = frame.kind;
    TRY(blocks_read(&reader->blocks, frame.kind, &body));
    if (!cursor_ok(&body))
        event_stream_note_damage(reader->stream, cursor_error(&body, "a block"));
    return NULL;
}

/* One changed byte can look like the end mark, so blocks that follow it are still looked for. */
static void read_past_end(struct nettrace *reader, struct cursor *input)
{
    event_stream_note_damage(
        reader->stream,
        error_new("more bytes follow the trace's end mark, at offset %" PRIu64, input->origin));
    bool is_another_trace = nettrace_has_magic((struct bytes){input->at, cursor_left(input)});
    reader->stage = reader->has_objects && !is_another_trace ? SEEKING_BLOCK : GAVE_UP;
}

static npgo_error *read_unit(struct nettrace *reader, struct cursor *input)
{
    if (reader->stage == AT_MAGIC)
        return read_magic(reader, input);
    if (reader->stage == AT_HEADER || reader->stage == AT_BLOCK)
        return read_block(reader, input);
    if (reader->stage == SEEKING_BLOCK)
        seek_block(reader, input);
    else if (reader->stage == AT_END)
        read_past_end(reader, input);
    else
        cursor_rest(input);
    return NULL;
}

/* Leaves in `bytes` the start of a unit that is not whole yet. */
static npgo_error *read_units(struct nettrace *reader, struct bytes *bytes)
{
    while (bytes->size) {
        struct cursor input = cursor_over(*bytes, reader->offset);
        reader->needed = 0;
        TRY(read_unit(reader, &input));
        if (!cursor_ok(&input))
            break;
        reader->offset = cursor_offset(&input);
        *bytes = cursor_rest(&input);
    }
    reader->needed = MAX_OF(reader->needed, bytes->size + 1);
    return NULL;
}

static npgo_error *read_pending(struct nettrace *reader)
{
    struct bytes rest = buffer_bytes(&reader->pending);
    TRY(read_units(reader, &rest));
    buffer_drop_front(&reader->pending, reader->pending.size - rest.size);
    return NULL;
}

struct nettrace *nettrace_new(struct event_stream *stream)
{
    struct nettrace *reader = NEW(struct nettrace);
    reader->stream = reader->blocks.stream = stream;
    return reader;
}

npgo_error *nettrace_feed(struct nettrace *reader, struct bytes more)
{
    while (reader->pending.size && more.size) {
        size_t taken = MIN_OF(more.size, reader->needed - reader->pending.size);
        buffer_append(&reader->pending, more.data, taken);
        more = (struct bytes){more.data + taken, more.size - taken};
        if (reader->pending.size == reader->needed)
            TRY(read_pending(reader));
    }
    if (more.size) {
        TRY(read_units(reader, &more));
        buffer_append(&reader->pending, more.data, more.size);
    }
    return NULL;
}

bool nettrace_is_complete(const struct nettrace *reader)
{
    return reader->stage == AT_END;
}

static bool has_event(const struct event_stream *stream, enum known_event known)
{
    VEC_EACH (type, &stream->types)
        if ((*type)->known == known && (*type)->count)
            return true;
    return false;
}

/* A Mono that exits writes all of its rundown and the last sequence point, but no end mark. No
 * other runtime's rundown has checkpoints. */
static bool lacks_only_the_end_mark(const struct nettrace *reader)
{
    return reader->stage == AT_BLOCK && !reader->pending.size &&
           reader->latest_block == BLOCK_SEQUENCE_POINT &&
           has_event(reader->stream, EVENT_DCEndComplete) &&
           has_event(reader->stream, EVENT_ExecutionCheckpointDCEnd);
}

npgo_error *nettrace_finish(struct nettrace *reader)
{
    uint64_t size = reader->offset + reader->pending.size;
    if (size == 0)
        return error_new("the trace is empty: no runtime wrote to it. Collect it again with "
                         "'netpgo collect', or with --providers " PGO_PROVIDERS);
    if (reader->stage <= AT_HEADER)
        return error_new("the trace is cut short inside its header, after %" PRIu64 " bytes, and "
                         "holds no events. Collect it again",
                         size);
    if (lacks_only_the_end_mark(reader))
        reader->stage = AT_END;
    reader->finishing = true;
    TRY(read_pending(reader));
    if (reader->stage == AT_BLOCK) {
        reader->stream->truncated = true;
        event_stream_note_damage(
            reader->stream,
            error_new("the trace is cut short: it ends at byte %" PRIu64 ", %.3f s in", size,
                      (double)reader->stream->duration / NANOSECONDS_PER_SECOND));
    }
    return event_stream_settle(reader->stream, INT64_MAX);
}

void nettrace_free(struct nettrace *reader)
{
    event_stream_wait(reader->stream); /* events under way point into the blocks' stacks */
    blocks_free(&reader->blocks);
    buffer_free(&reader->pending);
    free(reader);
}
