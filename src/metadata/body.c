#include "metadata/body.h"

enum {
    FORMAT_MASK = 0x03,
    TINY_FORMAT = 0x02,
    TINY_SIZE_SHIFT = 2,
    TINY_MOST_CODE = 63,
    TINY_MAX_STACK = 8,
    FAT_FORMAT = 0x03,
    FAT_MORE_SECTIONS = 0x08,
    FAT_INIT_LOCALS = 0x10,
    FAT_WORDS_SHIFT = 12,
    FAT_HEADER_WORDS = 3,
    SECTION_KIND_MASK = 0x3F,
    SECTION_CLAUSES = 0x01,
    SECTION_FAT = 0x40,
    SECTION_MORE = 0x80,
    SMALL_CLAUSE_SIZE = 12,
    FAT_CLAUSE_SIZE = 24,
    WORD = 4,
};

static void read_sections(struct cursor *in, uint32_t rva, struct il_body *body)
{
    for (bool more = true; more && cursor_ok(in);) {
        cursor_seek(in, align_up(rva + cursor_position(in), WORD) - rva);
        uint32_t header = cursor_u32(in);
        bool fat = header & SECTION_FAT;
        uint32_t size = fat ? header >> 8 : (uint8_t)(header >> 8);
        more = header & SECTION_MORE;
        if ((header & SECTION_KIND_MASK) != SECTION_CLAUSES || body->clause_count) {
            cursor_skip(in, (uint64_t)size - WORD);
            continue;
        }
        /* Some compilers leave the header out of the size. Rounding down gives the same count
         * either way. */
        uint32_t clause_size = fat ? FAT_CLAUSE_SIZE : SMALL_CLAUSE_SIZE;
        body->fat_clauses = fat;
        body->clause_count = size / clause_size;
        body->clauses = cursor_bytes(in, (uint64_t)body->clause_count * clause_size);
    }
}

static bool clauses_are_inside(const struct il_body *body)
{
    for (uint32_t i = 0; i < body->clause_count; i++) {
        struct il_clause clause = il_body_clause(body, i);
        if ((uint64_t)clause.try_offset + clause.try_length > body->code.size ||
            (uint64_t)clause.handler_offset + clause.handler_length > body->code.size ||
            (clause.kind == IL_CLAUSE_FILTER && clause.filter_offset >= body->code.size))
            return false;
    }
    return true;
}

bool metadata_body(const struct metadata *metadata, uint32_t method_def, struct il_body *body)
{
    *body = (struct il_body){.max_stack = TINY_MAX_STACK};
    struct method_def_row row = metadata_method_def(metadata, method_def);
    if (!row.rva || (row.impl_flags & METHOD_IMPL_CODE_TYPE_MASK) != METHOD_IMPL_IL)
        return false;
    struct cursor in = cursor_over(pe_bytes_from(&metadata->pe, row.rva), 0);
    uint32_t flags = cursor_u8(&in);
    if ((flags & FORMAT_MASK) == TINY_FORMAT) {
        body->code = cursor_bytes(&in, flags >> TINY_SIZE_SHIFT);
    } else {
        flags |= (uint32_t)cursor_u8(&in) << 8;
        if ((flags & FORMAT_MASK) != FAT_FORMAT || flags >> FAT_WORDS_SHIFT < FAT_HEADER_WORDS)
            return false;
        body->init_locals = flags & FAT_INIT_LOCALS;
        body->max_stack = cursor_u16(&in);
        uint32_t size = cursor_u32(&in);
        body->locals = cursor_u32(&in);
        cursor_seek(&in, (flags >> FAT_WORDS_SHIFT) * WORD);
        body->code = cursor_bytes(&in, size);
        if (flags & FAT_MORE_SECTIONS)
            read_sections(&in, row.rva, body);
    }
    body->whole = (struct bytes){in.start, cursor_position(&in)};
    return cursor_ok(&in) && clauses_are_inside(body);
}

struct il_clause il_body_clause(const struct il_body *body, uint32_t index)
{
    bool fat = body->fat_clauses;
    struct cursor in = cursor_over(body->clauses, 0);
    cursor_seek(&in, (uint64_t)index * (fat ? FAT_CLAUSE_SIZE : SMALL_CLAUSE_SIZE));
    struct il_clause clause;
    clause.kind = fat ? cursor_u32(&in) : cursor_u16(&in);
    clause.try_offset = fat ? cursor_u32(&in) : cursor_u16(&in);
    clause.try_length = fat ? cursor_u32(&in) : cursor_u8(&in);
    clause.handler_offset = fat ? cursor_u32(&in) : cursor_u16(&in);
    clause.handler_length = fat ? cursor_u32(&in) : cursor_u8(&in);
    clause.catch_type = cursor_u32(&in);
    return clause;
}

uint32_t il_body_write(struct buffer *out, struct bytes code, uint16_t max_stack, uint32_t locals)
{
    bool tiny = code.size <= TINY_MOST_CODE && max_stack <= TINY_MAX_STACK && !locals;
    if (!tiny)
        buffer_align(out, WORD);
    uint32_t start = (uint32_t)out->size;
    if (tiny) {
        buffer_u8(out, (uint8_t)(code.size << TINY_SIZE_SHIFT | TINY_FORMAT));
    } else {
        buffer_u16(out, FAT_HEADER_WORDS << FAT_WORDS_SHIFT | FAT_INIT_LOCALS | FAT_FORMAT);
        buffer_u16(out, max_stack);
        buffer_u32(out, (uint32_t)code.size);
        buffer_u32(out, locals);
    }
    buffer_append(out, code.data, code.size);
    return start;
}

void il_body_add_clause(struct buffer *out, size_t code_size, struct il_clause clause)
{
    out->data[out->size - code_size - (size_t)FAT_HEADER_WORDS * WORD] |= FAT_MORE_SECTIONS;
    buffer_align(out, WORD);
    buffer_u32(out, (WORD + FAT_CLAUSE_SIZE) << 8 | SECTION_FAT | SECTION_CLAUSES);
    _Static_assert(sizeof clause == FAT_CLAUSE_SIZE, "as the file has it");
    buffer_append(out, &clause, sizeof clause);
}
