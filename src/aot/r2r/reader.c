#include "aot/r2r/reader.h"

#include "aot/r2r/names.h"

static struct r2r_header read_header(const struct pe *pe, struct cursor *in)
{
    enum { SIGNATURE = 0x525452 };
    *in = cursor_over(pe_bytes_from(pe, pe->cli.native_header.rva), 0);
    if (!pe_is_ready_to_run(pe) || cursor_u32(in) != SIGNATURE)
        cursor_fail(in);
    struct r2r_header header = {cursor_u16(in)};
    cursor_skip(in, sizeof(uint16_t));
    header.flags = cursor_u32(in);
    return header;
}

struct r2r_header reader_header(const struct pe *pe)
{
    return read_header(pe, &(struct cursor){0});
}

struct pe_range reader_section(const struct pe *pe, enum r2r_section type)
{
    struct cursor in;
    read_header(pe, &in);
    for (uint32_t left = cursor_u32(&in); left && cursor_ok(&in); left--) {
        uint32_t found = cursor_u32(&in);
        struct pe_range range;
        cursor_copy(&in, &range, sizeof range);
        if (found == type)
            return range;
    }
    return (struct pe_range){0};
}

/* The count of low one bits says how many more bytes follow; four mean a whole 32-bit number. */
static uint32_t read_number(struct cursor *in, bool is_signed)
{
    uint32_t bits = cursor_u8(in), more = __builtin_ctz(~bits);
    if (more >= sizeof(uint32_t))
        return cursor_u32(in);
    for (uint32_t i = 1; i <= more; i++)
        bits |= (uint32_t)cursor_u8(in) << 8 * i;
    unsigned unused = 8 * (sizeof(uint32_t) - 1 - more);
    bits <<= unused;
    return is_signed ? (uint32_t)((int32_t)bits >> (unused + more + 1))
                     : bits >> (unused + more + 1);
}

struct instance_table reader_instances(const struct pe *pe)
{
    enum { MOST_BUCKET_BITS = 24 };
    struct pe_range range = reader_section(pe, R2R_SECTION_INSTANCES);
    struct bytes section = pe_bytes(pe, range);
    struct instance_table table = {cursor_over(pe->file, 0)};
    if (!section.size || section.data[0] >> 2 > MOST_BUCKET_BITS || (section.data[0] & 3) == 3)
        return table;
    table.start = section.data + 1 - pe->file.data;
    table.bucket_count = 1U << (section.data[0] >> 2);
    table.offset_size = 1U << (section.data[0] & 3);
    return table;
}

struct cursor reader_bucket(const struct instance_table *table, uint32_t index)
{
    struct cursor in = table->image;
    uint32_t first = 0, end = 0;
    if (index >= table->bucket_count)
        cursor_fail(&in);
    cursor_seek(&in, table->start + (size_t)index * table->offset_size);
    cursor_copy(&in, &first, table->offset_size);
    cursor_copy(&in, &end, table->offset_size);
    cursor_seek(&in, table->start + first);
    return cursor_split(&in, end - first);
}

bool reader_next_instance(const struct instance_table *table, struct cursor *bucket,
                          uint8_t *low_byte, struct cursor *entry)
{
    *low_byte = cursor_u8(bucket);
    uint64_t field = cursor_offset(bucket);
    *entry = table->image;
    cursor_seek(entry, field + (int32_t)read_number(bucket, true));
    return cursor_ok(bucket);
}

static void skip_numbers(struct cursor *in)
{
    for (uint32_t left = cursor_compressed(in); left && cursor_ok(in); left--)
        cursor_compressed(in);
}

static void skip_type(struct cursor *in, unsigned depth)
{
    enum element element = cursor_u8(in);
    bool has_module = (unsigned)element == ELEMENT_IN_MODULE;
    if (element == ELEMENT_FNPTR || depth > 2 * TYPE_MOST_DEPTH)
        cursor_fail(in);
    if (has_module || element == ELEMENT_CLASS || element == ELEMENT_VALUETYPE ||
        element == ELEMENT_VAR || element == ELEMENT_MVAR)
        cursor_compressed(in);
    if (has_module || element == ELEMENT_GENERICINST || element == ELEMENT_SZARRAY ||
        element == ELEMENT_ARRAY || element == ELEMENT_PTR || element == ELEMENT_BYREF)
        skip_type(in, depth + 1);
    if (element == ELEMENT_ARRAY) {
        cursor_compressed(in);
        skip_numbers(in);
        skip_numbers(in);
    }
    for (uint32_t left = element == ELEMENT_GENERICINST ? cursor_compressed(in) : 0;
         left && cursor_ok(in); left--)
        skip_type(in, depth + 1);
}

struct method_header reader_method_header(struct cursor *in)
{
    struct method_header header = {cursor_compressed(in)};
    if (header.flags & MEMBER_HAS_MODULE)
        header.module = cursor_compressed(in);
    if (header.flags & MEMBER_HAS_OWNER)
        skip_type(in, 0);
    header.token =
        token_of(header.flags & MEMBER_BY_REFERENCE ? TABLE_MEMBER_REF : TABLE_METHOD_DEF,
                 token_row(cursor_compressed(in)));
    for (uint32_t left = header.flags & MEMBER_HAS_ARGUMENTS ? cursor_compressed(in) : 0;
         left && cursor_ok(in); left--)
        skip_type(in, 0);
    return header;
}

struct fixup_list reader_fixups(const struct pe *pe, struct cursor entry)
{
    if (!(read_number(&entry, false) & 1))
        cursor_fail(&entry);
    return (struct fixup_list){pe, entry, -1};
}

/* Three bits a nibble, the highest first; the fourth says that more follow. */
static uint32_t read_nibbles(struct fixup_list *list)
{
    for (uint32_t number = 0;;) {
        int nibble = list->spare_nibble;
        list->spare_nibble = -1;
        if (nibble < 0) {
            nibble = cursor_u8(&list->in);
            list->spare_nibble = nibble >> 4;
        }
        number = number << 3 | (nibble & 7);
        if (!(nibble & 8))
            return number;
    }
}

bool reader_next_fixup(struct fixup_list *list, uint32_t *signature)
{
    enum { SECTION_SIZE = 20, SIGNATURES_FIELD = 12 };
    uint32_t step = list->has_begun ? read_nibbles(list) : 0;
    list->cell += step;
    if (!step) {
        step = read_nibbles(list);
        if (!step && list->has_begun)
            return false;
        list->section += step;
        list->cell = read_nibbles(list);
    }
    list->has_begun = true;
    struct cursor in =
        cursor_over(pe_bytes(list->pe, reader_section(list->pe, R2R_SECTION_IMPORTS)), 0);
    cursor_seek(&in, (uint64_t)list->section * SECTION_SIZE + SIGNATURES_FIELD);
    in = cursor_over(pe_bytes_from(list->pe, cursor_u32(&in)), 0);
    cursor_seek(&in, (uint64_t)list->cell * sizeof *signature);
    *signature = cursor_u32(&in);
    return cursor_ok(&list->in) && cursor_ok(&in);
}
