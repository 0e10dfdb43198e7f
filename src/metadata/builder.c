/* The PE file has one section: the CLI header, the IL bodies, then the metadata. */
#include "metadata/builder.h"

#include "base/text.h"
#include "metadata/body.h"

enum {
    TEXT_RVA = 0x2000,
    BODIES_RVA = TEXT_RVA + sizeof(struct cli_header),
    SECTION_ALIGNMENT = 0x2000,
    FILE_ALIGNMENT = 0x200,
    LARGEST_NARROW_HEAP = 0xFFFF,
    HASH_ALGORITHM_SHA1 = 0x8004,
};

static void heap_free(struct heap_builder *heap)
{
    buffer_free(&heap->bytes);
    interner_free(&heap->known);
    vec_free(&heap->offsets);
}

void metadata_builder_free(struct metadata_builder *builder)
{
    for (enum table table = 0; table < TABLE_COUNT; table++)
        vec_free(&builder->columns[table]);
    heap_free(&builder->strings);
    heap_free(&builder->blobs);
    heap_free(&builder->user_strings);
    buffer_free(&builder->guids);
    buffer_free(&builder->bodies);
}

/* Every heap opens with an empty item. */
static uint32_t heap_add(struct heap_builder *heap, struct bytes item, bool sized)
{
    if (!item.size)
        return 0;
    if (!heap->bytes.size)
        buffer_u8(&heap->bytes, 0);
    uint32_t id = interner_add(&heap->known, item.data, item.size);
    if (id > heap->offsets.count) {
        vec_push(&heap->offsets, (uint32_t)heap->bytes.size);
        if (sized)
            buffer_compressed(&heap->bytes, (uint32_t)item.size);
        buffer_append(&heap->bytes, item.data, item.size);
    }
    return heap->offsets.items[id - 1];
}

uint32_t builder_string(struct metadata_builder *builder, const char *text)
{
    struct bytes item = {(const uint8_t *)text, *text ? strlen(text) + 1 : 0};
    return heap_add(&builder->strings, item, false);
}

uint32_t builder_blob(struct metadata_builder *builder, struct bytes blob)
{
    return heap_add(&builder->blobs, blob, true);
}

uint32_t builder_guid(struct metadata_builder *builder, const struct guid *guid)
{
    buffer_append(&builder->guids, guid, sizeof *guid);
    return (uint32_t)(builder->guids.size / sizeof *guid);
}

uint32_t builder_user_string(struct metadata_builder *builder, const char *text)
{
    AUTO(buffer_free) struct buffer item = {0};
    text_to_utf16(&item, text);
    buffer_u8(&item, item.size != 2 * strlen(text)); /* whether it goes beyond ASCII */
    return token_of(TABLE_USER_STRING, heap_add(&builder->user_strings, buffer_bytes(&item), true));
}

uint32_t builder_utf16_string(struct metadata_builder *builder, struct bytes text)
{
    AUTO(buffer_free) struct buffer item = {0};
    buffer_append(&item, text.data, text.size);
    buffer_u8(&item, true); /* it may go beyond ASCII */
    return token_of(TABLE_USER_STRING, heap_add(&builder->user_strings, buffer_bytes(&item), true));
}

uint32_t builder_body(struct metadata_builder *builder, struct bytes code, uint16_t max_stack,
                      uint32_t locals)
{
    return BODIES_RVA + il_body_write(&builder->bodies, code, max_stack, locals);
}

uint32_t builder_row(struct metadata_builder *builder, enum table table, const void *row)
{
    u32_vec *columns = &builder->columns[table];
    unsigned count = table_column_count(table);
    vec_reserve(columns, columns->count + count);
    memcpy(columns->items + columns->count, row, count * sizeof(uint32_t));
    columns->count += count;
    return token_of(table, ++builder->row_counts[table]);
}

void builder_begin_assembly(struct metadata_builder *builder, const char *name,
                            const struct guid *mvid)
{
    AUTO_FREE char *file = str_format("%s.dll", name);
    struct module_row module = {.name = builder_string(builder, file)};
    module.mvid = builder_guid(builder, mvid ? mvid : &(struct guid){0});
    builder_add_module(builder, module);
    builder_add_assembly(builder, (struct assembly_row){.hash_algorithm = HASH_ALGORITHM_SHA1,
                                                        .name = builder_string(builder, name)});
    builder_add_type_def(builder,
                         (struct type_def_row){.name = builder_string(builder, "<Module>"),
                                               .field_list = token_of(TABLE_FIELD, 1),
                                               .method_list = token_of(TABLE_METHOD_DEF, 1)});
}

static uint32_t rows_to_keep(const struct metadata *file, enum table table)
{
    return table == TABLE_MODULE ? 0 : file->row_counts[table];
}

void builder_continue(struct metadata_builder *builder, const struct metadata *file)
{
    buffer_append(&builder->strings.bytes, file->strings.data, file->strings.size);
    buffer_append(&builder->user_strings.bytes, file->user_strings.data, file->user_strings.size);
    buffer_append(&builder->blobs.bytes, file->blobs.data, file->blobs.size);
    buffer_append(&builder->guids, file->guids.data,
                  file->guids.size - file->guids.size % sizeof(struct guid));
#define TABLE(constant, name, columns)                                                             \
    for (uint32_t row = 1; row <= rows_to_keep(file, TABLE_##constant); row++)                     \
        builder_add_##name(builder, metadata_##name(file, token_of(TABLE_##constant, row)));
#include "formats/metadata_tables.def"
#undef TABLE
}

static void write_rows(const struct metadata_builder *builder, enum table table,
                       unsigned wide_heaps, struct buffer *out)
{
    struct table_layout layout = table_layout(table, builder->row_counts, wide_heaps);
    const uint32_t *value = builder->columns[table].items;
    for (uint32_t row = 0; row < builder->row_counts[table]; row++) {
        for (unsigned column = 0; column < layout.column_count; column++) {
            uint32_t stored = column_encode(table, column, *value++);
            if (layout.widths[column] == sizeof stored)
                buffer_u32(out, stored);
            else
                buffer_u16(out, (uint16_t)stored);
        }
    }
}

static void write_tables(const struct metadata_builder *builder, struct buffer *out)
{
    static const uint64_t TABLES_THAT_MUST_BE_SORTED = 0x16003301FA00;
    unsigned wide = (builder->strings.bytes.size > LARGEST_NARROW_HEAP ? WIDE_STRING : 0) |
                    (builder->guids.size > LARGEST_NARROW_HEAP ? WIDE_GUID : 0) |
                    (builder->blobs.bytes.size > LARGEST_NARROW_HEAP ? WIDE_BLOB : 0);
    uint64_t present = 0;
    for (enum table table = 0; table < TABLE_COUNT; table++)
        present |= (uint64_t)(builder->row_counts[table] != 0) << table;
    buffer_u32(out, 0);
    buffer_u16(out, 2); /* version 2.0 */
    buffer_u8(out, (uint8_t)wide);
    buffer_u8(out, 1);
    buffer_u64(out, present);
    buffer_u64(out, TABLES_THAT_MUST_BE_SORTED);
    for (enum table table = 0; table < TABLE_COUNT; table++)
        if (builder->row_counts[table])
            buffer_u32(out, builder->row_counts[table]);
    for (enum table table = 0; table < TABLE_COUNT; table++)
        write_rows(builder, table, wide, out);
    buffer_u8(out, 0);
}

static npgo_error *check_limits(const struct metadata_builder *builder)
{
    size_t size = builder->bodies.size + builder->blobs.bytes.size + builder->strings.bytes.size;
    bool fits = builder->user_strings.bytes.size <= MOST_ROWS;
    for (enum table table = 0; table < TABLE_COUNT; table++) {
        fits &= builder->row_counts[table] < MOST_ROWS;
        size += builder->columns[table].count * sizeof(uint32_t);
    }
    if (fits && size < INT32_MAX)
        return NULL;
    return error_new("too large for an assembly, which holds 2 GiB, 16 million rows a table and "
                     "16 MiB of string literals");
}

static void derive_mvid(const struct metadata_builder *builder, struct bytes metadata,
                        uint8_t *mvid)
{
    static const struct guid UNSET;
    if (!builder->guids.size || memcmp(mvid, &UNSET, sizeof UNSET) != 0)
        return;
    uint64_t halves[] = {hash_bytes(metadata.data, metadata.size),
                         hash_bytes(builder->bodies.data, builder->bodies.size)};
    memcpy(mvid, halves, sizeof halves);
}

static void pad_from(struct buffer *out, size_t start)
{
    buffer_zeros(out, (start - out->size) % 4);
}

npgo_error *builder_write_metadata(const struct metadata_builder *builder, struct buffer *out)
{
    static const char HEADER[] = "BSJB\1\0\1\0\0\0\0\0\x0C\0\0\0v4.0.30319\0\0\0";
    TRY(check_limits(builder));
    struct {
        const char *name;
        const struct buffer *heap;
        size_t header, start;
    } streams[] = {{"#~"},
                   {"#Strings", &builder->strings.bytes},
                   {"#US", &builder->user_strings.bytes},
                   {"#Blob", &builder->blobs.bytes},
                   {"#GUID", &builder->guids}};
    size_t root = out->size;
    buffer_append(out, HEADER, sizeof HEADER);
    buffer_u16(out, COUNT_OF(streams));
    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        streams[i].header = out->size;
        buffer_u64(out, 0);
        buffer_append(out, streams[i].name, strlen(streams[i].name) + 1);
        pad_from(out, root);
    }
    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        streams[i].start = out->size;
        if (!streams[i].heap)
            write_tables(builder, out);
        else if (streams[i].heap->size || streams[i].heap == &builder->guids)
            buffer_append(out, streams[i].heap->data, streams[i].heap->size);
        else
            buffer_u8(out, 0);
        pad_from(out, root);
        buffer_patch_u32(out, streams[i].header, (uint32_t)(streams[i].start - root));
        buffer_patch_u32(out, streams[i].header + 4, (uint32_t)(out->size - streams[i].start));
    }
    derive_mvid(builder, (struct bytes){out->data + root, out->size - root},
                out->data + streams[COUNT_OF(streams) - 1].start);
    return NULL;
}

/* All that precedes the section in a PE32 file, as the file stores it. */
struct pe32_headers {
    char dos_magic[60];
    uint32_t pe_offset;
    uint8_t dos_program[64];
    char pe_magic[4];
    uint16_t machine, section_count;
    uint32_t time_stamp, symbols[2];
    uint16_t optional_size, characteristics;
    uint16_t magic, linker_version;
    uint32_t code_size, data_sizes[2], entry_point, code_base, data_base, image_base;
    uint32_t section_alignment, file_alignment;
    uint16_t os_version[2], image_version[2], subsystem_version[2];
    uint32_t win32_version, image_size, headers_size, checksum;
    uint16_t subsystem, dll_characteristics;
    uint32_t stack_and_heap[4], loader_flags, directory_count;
    struct pe_range directories[PE_DIRECTORY_COUNT];
    struct pe_section text;
};

static struct pe32_headers headers_for(uint32_t text_size)
{
    uint32_t file_size = (uint32_t)align_up(text_size, FILE_ALIGNMENT);
    return (struct pe32_headers){
        .dos_magic = "MZ",
        .pe_offset = offsetof(struct pe32_headers, pe_magic),
        .pe_magic = "PE",
        .machine = PE_MACHINE_I386,
        .section_count = 1,
        .optional_size = offsetof(struct pe32_headers, text) - offsetof(struct pe32_headers, magic),
        .characteristics = 0x2022, /* an executable, large-address-aware DLL */
        .magic = PE32_MAGIC,
        .code_size = file_size,
        .code_base = TEXT_RVA,
        .image_base = 0x10000000,
        .section_alignment = SECTION_ALIGNMENT,
        .file_alignment = FILE_ALIGNMENT,
        .os_version = {4},
        .subsystem_version = {4},
        .image_size = (uint32_t)align_up(TEXT_RVA + text_size, SECTION_ALIGNMENT),
        .headers_size = FILE_ALIGNMENT,
        .subsystem = 3,                /* console */
        .dll_characteristics = 0x8540, /* relocatable, no-execute data, no SEH */
        .stack_and_heap = {0x100000, 0x1000, 0x100000, 0x1000},
        .directory_count = PE_DIRECTORY_COUNT,
        .directories = {[PE_DIRECTORY_CLI] = {TEXT_RVA, sizeof(struct cli_header)}},
        .text = {".text", text_size, TEXT_RVA, file_size, FILE_ALIGNMENT,
                 .characteristics = 0x60000020}, /* readable code */
    };
}

npgo_error *builder_write_pe(struct metadata_builder *builder, struct buffer *out)
{
    AUTO(buffer_free) struct buffer metadata = {0};
    TRY(builder_write_metadata(builder, &metadata));
    /* The bodies can be most of a file, and moving them in place touches no new memory. */
    size_t headers_size = FILE_ALIGNMENT + sizeof(struct cli_header), size = builder->bodies.size;
    buffer_free(out);
    *out = builder->bodies;
    builder->bodies = (struct buffer){0};
    buffer_extend(out, headers_size);
    memmove(out->data + headers_size, out->data, size);
    memset(out->data, 0, headers_size);
    buffer_align(out, 4);
    size_t start = out->size;
    buffer_append(out, metadata.data, metadata.size);

    struct cli_header cli = {sizeof cli, 2, 5, .flags = CLI_IL_ONLY,
                             .entry_point = builder->entry_point};
    cli.metadata.rva = (uint32_t)(TEXT_RVA + start - FILE_ALIGNMENT);
    cli.metadata.size = (uint32_t)(out->size - start);
    struct pe32_headers headers = headers_for((uint32_t)(out->size - FILE_ALIGNMENT));
    memcpy(out->data, &headers, sizeof headers);
    memcpy(out->data + FILE_ALIGNMENT, &cli, sizeof cli);
    buffer_align(out, FILE_ALIGNMENT);
    return NULL;
}
