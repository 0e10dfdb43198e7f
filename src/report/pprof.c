/* pprof's profile.proto, gzipped. Each sample has three values: running samples, their time as
 * "cpu", and the time of all samples as "wall". A frame is both a location and a function. */
#include "report/report.h"

#define ZLIB_CONST
#include <zlib.h>

enum { WIRE_VARINT = 0, WIRE_BYTES = 2, WIRE_BITS = 3 };
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING = 6,
    PROFILE_TIME = 9,
    PROFILE_DURATION = 10,
    PROFILE_PERIOD_TYPE = 11,
    PROFILE_PERIOD = 12,
    PROFILE_DEFAULT_SAMPLE_TYPE = 14,
};
enum { VALUE_TYPE_TYPE = 1, VALUE_TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES };
enum { LOCATION_ID = 1, LOCATION_LINE = 4, LINE_FUNCTION = 1 };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_FILE = 4 };
enum { GZIP_WINDOW_BITS = 16 + MAX_WBITS, GZIP_MEMORY_LEVEL = 8, PIECE_SIZE = 1 << 16 };

struct writer {
    struct buffer profile, message, inner;
    struct interner strings;
};

static void put_number(struct buffer *out, unsigned field, uint64_t value)
{
    buffer_varint(out, field << WIRE_BITS | WIRE_VARINT);
    buffer_varint(out, value);
}

static void put_bytes(struct buffer *out, unsigned field, struct bytes bytes)
{
    buffer_varint(out, field << WIRE_BITS | WIRE_BYTES);
    buffer_varint(out, bytes.size);
    buffer_append(out, bytes.data, bytes.size);
}

/* Empties `part` for the next use. */
static void put_part(struct buffer *out, unsigned field, struct buffer *part)
{
    put_bytes(out, field, buffer_bytes(part));
    part->size = 0;
}

/* Entry 0 of the table is the empty string. */
static uint64_t string_index(struct writer *writer, const char *text)
{
    return *text ? interner_add_string(&writer->strings, text) : 0;
}

static void put_value_type(struct writer *writer, unsigned field, const char *type,
                           const char *unit)
{
    put_number(&writer->message, VALUE_TYPE_TYPE, string_index(writer, type));
    put_number(&writer->message, VALUE_TYPE_UNIT, string_index(writer, unit));
    put_part(&writer->profile, field, &writer->message);
}

static void put_sample(struct writer *writer, const struct call_tree *tree, uint32_t leaf)
{
    const struct sample_counts *counts = &tree->self.items[leaf];
    for (uint32_t stack = leaf; stack; stack = tree->stacks.items[stack - 1].caller)
        buffer_varint(&writer->inner, tree->stacks.items[stack - 1].method);
    put_part(&writer->message, SAMPLE_LOCATIONS, &writer->inner);
    buffer_varint(&writer->inner, counts->by_state[SAMPLE_RUNNING]);
    buffer_varint(&writer->inner, counts->by_state[SAMPLE_RUNNING] * (uint64_t)tree->interval);
    buffer_varint(&writer->inner, sample_counts_sum(counts) * (uint64_t)tree->interval);
    put_part(&writer->message, SAMPLE_VALUES, &writer->inner);
    put_part(&writer->profile, PROFILE_SAMPLE, &writer->message);
}

static void put_frame(struct writer *writer, uint32_t id, const struct frame *frame)
{
    put_number(&writer->message, LOCATION_ID, id);
    put_number(&writer->inner, LINE_FUNCTION, id);
    put_part(&writer->message, LOCATION_LINE, &writer->inner);
    put_part(&writer->profile, PROFILE_LOCATION, &writer->message);
    put_number(&writer->message, FUNCTION_ID, id);
    put_number(&writer->message, FUNCTION_NAME, string_index(writer, frame->name));
    put_number(&writer->message, FUNCTION_FILE, string_index(writer, frame->assembly));
    put_part(&writer->profile, PROFILE_FUNCTION, &writer->message);
}

static void put_header(struct writer *writer, const struct model *model, int64_t interval)
{
    put_value_type(writer, PROFILE_SAMPLE_TYPE, "samples", "count");
    put_value_type(writer, PROFILE_SAMPLE_TYPE, "cpu", "nanoseconds");
    put_value_type(writer, PROFILE_SAMPLE_TYPE, "wall", "nanoseconds");
    put_value_type(writer, PROFILE_PERIOD_TYPE, "cpu", "nanoseconds");
    put_number(&writer->profile, PROFILE_PERIOD, (uint64_t)interval);
    put_number(&writer->profile, PROFILE_DEFAULT_SAMPLE_TYPE, string_index(writer, "cpu"));
    uint64_t duration = 0;
    VEC_EACH (trace, &model->traces)
        duration += (uint64_t)(*trace)->duration;
    put_number(&writer->profile, PROFILE_DURATION, duration);
    if (model->traces.count)
        put_number(&writer->profile, PROFILE_TIME,
                   (uint64_t)model->traces.items[0]->start_time * NANOSECONDS_PER_MILLISECOND);
}

static void write_gzipped(struct bytes bytes, FILE *stream)
{
    z_stream gzip = {.next_in = bytes.data, .avail_in = (uInt)bytes.size};
    int status = deflateInit2(&gzip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, GZIP_MEMORY_LEVEL,
                              Z_DEFAULT_STRATEGY);
    gz_header header = {.os = 3}; /* Unix, so that every host writes the same */
    deflateSetHeader(&gzip, &header);
    for (uint8_t piece[PIECE_SIZE]; status == Z_OK;) {
        gzip.next_out = piece;
        gzip.avail_out = sizeof piece;
        status = deflate(&gzip, Z_FINISH);
        fwrite(piece, 1, sizeof piece - gzip.avail_out, stream);
    }
    deflateEnd(&gzip);
}

void report_pprof(const struct model *model, FILE *stream)
{
    AUTO(call_tree_free) struct call_tree tree = call_tree_build(model, true);
    struct writer writer = {0};
    put_header(&writer, model, tree.interval);
    for (uint32_t stack = 1; stack <= tree.stacks.count; stack++)
        if (sample_counts_sum(&tree.self.items[stack]))
            put_sample(&writer, &tree, stack);
    for (uint32_t frame = 1; frame <= tree.frames.frames.count; frame++)
        put_frame(&writer, frame, frame_at(&tree.frames, frame));
    for (uint32_t index = 0; index <= writer.strings.entries.count; index++)
        put_bytes(&writer.profile, PROFILE_STRING, interner_bytes(&writer.strings, index));
    write_gzipped(buffer_bytes(&writer.profile), stream);
    buffer_free(&writer.profile);
    buffer_free(&writer.message);
    buffer_free(&writer.inner);
    interner_free(&writer.strings);
}
