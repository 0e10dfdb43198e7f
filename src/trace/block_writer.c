#include "trace/block_writer.h"

#include "base/text.h"
#include "trace/blocks.h"

enum { FIRST_ID = 1 << 27, CAPTURING_THREAD = INT32_MAX, BLOCK_VERSION = 2 };

static void add_text(struct buffer *out, const char *text)
{
    text_to_utf16(out, text);
    buffer_u16(out, 0);
}

static void add_row(struct written_rows *rows, struct written_event event, uint32_t sequence_gap,
                    uint32_t stack)
{
    struct buffer *out = &rows->bytes;
    bool is_first = !out->size;
    buffer_u8(out, HAS_METADATA_ID | HAS_CAPTURE | HAS_THREAD | HAS_STACK | HAS_PAYLOAD_SIZE);
    buffer_varint(out, event.description);
    buffer_varint(out, sequence_gap);
    buffer_varint(out, CAPTURING_THREAD);
    buffer_varint(out, 0); /* the processor */
    buffer_varint(out, event.thread);
    buffer_varint(out, stack);
    buffer_varint(out, event.ticks - (is_first ? 0 : rows->last_ticks));
    buffer_varint(out, event.payload.size);
    buffer_append(out, event.payload.data, event.payload.size);
    rows->first_ticks = is_first ? event.ticks : rows->first_ticks;
    rows->last_ticks = event.ticks;
}

uint32_t block_writer_describe(struct block_writer *writer, const char *provider, uint32_t id,
                               const char *name, uint32_t version)
{
    AUTO(buffer_free) struct buffer text = {0};
    buffer_u32(&text, FIRST_ID + ++writer->described);
    add_text(&text, provider);
    buffer_u32(&text, id);
    add_text(&text, name);
    buffer_u64(&text, 0); /* keywords */
    buffer_u32(&text, version);
    buffer_u32(&text, LEVEL_INFORMATIONAL);
    buffer_u32(&text, 0); /* fields: readers know these events */
    add_row(&writer->descriptions, (struct written_event){.payload = buffer_bytes(&text)}, 0, 0);
    return FIRST_ID + writer->described;
}

void block_writer_add(struct block_writer *writer, struct written_event event)
{
    writer->latest_ticks = event.ticks = MAX_OF(event.ticks, writer->latest_ticks);
    /* A row gives its distance from the row before, and a block starts from zero. */
    uint32_t gap = writer->lost + (writer->events.bytes.size ? 0 : writer->sequence_number);
    writer->sequence_number += writer->lost + 1;
    writer->lost = 0;
    uint32_t stack = event.stack.size ? FIRST_ID + interner_add(&writer->stacks, event.stack.data,
                                                                event.stack.size)
                                      : 0;
    add_row(&writer->events, event, gap, stack);
}

void block_writer_lose(struct block_writer *writer, uint32_t count)
{
    writer->lost += count;
}

/* Returns where its body starts. */
static size_t begin_block(struct buffer *out, uint64_t offset, const char *name, size_t *size_place)
{
    BUFFER_LITERAL(out, OBJECT_START);
    buffer_u32(out, BLOCK_VERSION);
    buffer_u32(out, BLOCK_VERSION); /* the oldest reader's */
    buffer_u32(out, (uint32_t)strlen(name));
    buffer_text(out, name);
    buffer_u8(out, TAG_END_OBJECT);
    *size_place = out->size;
    buffer_u32(out, 0);
    buffer_zeros(out, -(offset + out->size) % BLOCK_ALIGNMENT);
    return out->size;
}

static void end_block(struct buffer *out, size_t size_place, size_t body)
{
    buffer_patch_u32(out, size_place, (uint32_t)(out->size - body));
    buffer_u8(out, TAG_END_OBJECT);
}

/* The header may be of any size, so it takes up the slack that makes `out` a multiple of four. */
static void flush_rows(struct written_rows *rows, const char *name, struct buffer *out,
                       uint64_t offset)
{
    if (!rows->bytes.size)
        return;
    size_t size_place, body = begin_block(out, offset, name, &size_place);
    size_t slack = -(body + BLOCK_HEADER_SIZE + rows->bytes.size + 1) % BLOCK_ALIGNMENT;
    buffer_u16(out, (uint16_t)(BLOCK_HEADER_SIZE + slack));
    buffer_u16(out, BLOCK_IS_COMPRESSED);
    buffer_u64(out, rows->first_ticks);
    buffer_u64(out, rows->last_ticks);
    buffer_zeros(out, slack);
    buffer_append(out, rows->bytes.data, rows->bytes.size);
    end_block(out, size_place, body);
    rows->bytes.size = 0;
}

static void flush_stacks(struct block_writer *writer, struct buffer *out, uint64_t offset)
{
    uint32_t count = (uint32_t)writer->stacks.entries.count - writer->stacks_written;
    if (!count)
        return;
    size_t size_place, body = begin_block(out, offset, "StackBlock", &size_place);
    buffer_u32(out, FIRST_ID + writer->stacks_written + 1);
    buffer_u32(out, count);
    while (count--) {
        struct bytes stack = interner_bytes(&writer->stacks, ++writer->stacks_written);
        buffer_u32(out, (uint32_t)stack.size);
        buffer_append(out, stack.data, stack.size);
    }
    end_block(out, size_place, body);
}

void block_writer_flush(struct block_writer *writer, struct buffer *out, uint64_t offset)
{
    flush_rows(&writer->descriptions, "MetadataBlock", out, offset);
    flush_stacks(writer, out, offset);
    flush_rows(&writer->events, "EventBlock", out, offset);
}

void block_writer_forget_stacks(struct block_writer *writer)
{
    interner_free(&writer->stacks);
    writer->stacks = (struct interner){0};
    writer->stacks_written = 0;
}

void block_writer_free(struct block_writer *writer)
{
    buffer_free(&writer->descriptions.bytes);
    buffer_free(&writer->events.bytes);
    interner_free(&writer->stacks);
}
