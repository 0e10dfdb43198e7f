#include "aot/r2r/reader.h"

#include "aot/r2r/encoding.h"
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

struct cursor reader_sections(const struct pe *pe)
{
    struct cursor in;
    read_header(pe, &in);
    uint64_t count = cursor_u32(&in);
    return cursor_split(&in, count * sizeof(struct listed_section));
}

struct pe_range reader_section(const struct pe *pe, enum r2r_section type)
{
    for (struct cursor in = reader_sections(pe); cursor_left(&in);) {
        struct listed_section section;
        cursor_copy(&in, &section, sizeof section);
        if (section.type == type)
            return section.range;
    }
    return (struct pe_range){0};
}

npgo_error *reader_manifest(const struct pe *pe, struct metadata **manifest)
{
    return metadata_over_root(pe_bytes(pe, reader_section(pe, R2R_SECTION_MANIFEST)),
                              "its manifest", manifest);
}

struct cursor reader_at(const struct pe *pe, uint32_t rva)
{
    return cursor_over(pe_bytes_from(pe, rva), rva);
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

uint32_t reader_number(struct cursor *in)
{
    return read_number(in, false);
}

struct sparse_array reader_array(struct bytes bytes, uint32_t rva)
{
    struct sparse_array array = {cursor_over(bytes, rva)};
    uint32_t header = reader_number(&array.whole), count = header >> 2;
    array.offset_size = 1U << (header & 3);
    array.offsets = cursor_offset(&array.whole);
    if ((header & 3) != 3 && count / NATIVE_BLOCK * array.offset_size < cursor_left(&array.whole))
        array.count = count;
    return array;
}

static void seek_address(struct cursor *in, uint32_t rva)
{
    cursor_seek(in, rva - (uint32_t)in->origin);
}

uint32_t reader_block(const struct sparse_array *array, uint32_t block)
{
    struct cursor in = array->whole;
    uint32_t offset = 0;
    seek_address(&in, array->offsets + block * array->offset_size);
    cursor_copy(&in, &offset, MIN_OF(array->offset_size, sizeof offset));
    return array->offsets + offset;
}

/* A node without children is a leaf: it gives the index, within the block, of what follows. */
struct cursor reader_element(const struct sparse_array *array, uint32_t index)
{
    struct cursor in = array->whole;
    if (index >= array->count)
        cursor_fail(&in);
    seek_address(&in, reader_block(array, index / NATIVE_BLOCK));
    for (uint32_t bit = NATIVE_BLOCK / 2; bit; bit /= 2) {
        uint32_t start = cursor_offset(&in), node = reader_number(&in);
        if (node == index % NATIVE_BLOCK << 2)
            break;
        if (!(node & (index & bit ? NATIVE_HAS_RIGHT : NATIVE_HAS_LEFT)))
            cursor_fail(&in);
        if (index & bit)
            seek_address(&in, start + (node >> 2));
    }
    return in;
}

struct instance_table reader_instances(const struct pe *pe)
{
    enum { MOST_BUCKET_BITS = 24 };
    struct pe_range range = reader_section(pe, R2R_SECTION_INSTANCES);
    struct bytes section = pe_bytes(pe, range);
    struct instance_table table = {reader_at(pe, range.rva + 1)};
    if (!section.size || section.data[0] >> 2 > MOST_BUCKET_BITS || (section.data[0] & 3) == 3)
        return table;
    table.bucket_count = 1U << (section.data[0] >> 2);
    table.offset_size = 1U << (section.data[0] & 3);
    return table;
}

struct cursor reader_bucket(const struct instance_table *table, uint32_t index)
{
    struct cursor in = table->rest;
    uint32_t first = 0, end = 0;
    if (index >= table->bucket_count)
        cursor_fail(&in);
    cursor_seek(&in, (size_t)index * table->offset_size);
    cursor_copy(&in, &first, table->offset_size);
    cursor_copy(&in, &end, table->offset_size);
    cursor_seek(&in, first);
    return cursor_split(&in, end - first);
}

bool reader_next_instance(struct cursor *bucket, uint8_t *low_byte, uint32_t *entry)
{
    *low_byte = cursor_u8(bucket);
    *entry = cursor_offset(bucket);
    *entry += read_number(bucket, true);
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
    enum { HAS_LIST = 1, SHARES_LIST = 2 };
    uint32_t flags = reader_number(&entry), start = cursor_offset(&entry);
    if (!(flags & HAS_LIST))
        cursor_fail(&entry);
    else if (flags & SHARES_LIST)
        entry = reader_at(pe, start - reader_number(&entry));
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
    enum { SIGNATURES_FIELD = 12 };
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
    cursor_seek(&in, (uint64_t)list->section * R2R_IMPORT_SECTION_SIZE + SIGNATURES_FIELD);
    in = cursor_over(pe_bytes_from(list->pe, cursor_u32(&in)), 0);
    cursor_seek(&in, (uint64_t)list->cell * sizeof *signature);
    *signature = cursor_u32(&in);
    return cursor_ok(&list->in) && cursor_ok(&in);
}
