/* The table schema as data, and the coded indexes of ECMA-335 II.24.2.6. */
#include "metadata/tables.h"

enum { MOST_TAGS = 22, UNUSED_TAG = 0xFF, NARROW_BITS = 16 };

static const struct coding {
    uint8_t tag_bits, tag_count, tables[MOST_TAGS];
} CODINGS[] = {
    [TYPE_DEF_OR_REF] = {2, 3, {TABLE_TYPE_DEF, TABLE_TYPE_REF, TABLE_TYPE_SPEC}},
    [HAS_CONSTANT] = {2, 3, {TABLE_FIELD, TABLE_PARAM, TABLE_PROPERTY}},
    /* clang-format off */
    [HAS_CUSTOM_ATTRIBUTE] = {5, 22, {
        TABLE_METHOD_DEF, TABLE_FIELD, TABLE_TYPE_REF, TABLE_TYPE_DEF, TABLE_PARAM,
        TABLE_INTERFACE_IMPL, TABLE_MEMBER_REF, TABLE_MODULE, TABLE_DECL_SECURITY, TABLE_PROPERTY,
        TABLE_EVENT, TABLE_STANDALONE_SIG, TABLE_MODULE_REF, TABLE_TYPE_SPEC, TABLE_ASSEMBLY,
        TABLE_ASSEMBLY_REF, TABLE_FILE, TABLE_EXPORTED_TYPE, TABLE_MANIFEST_RESOURCE,
        TABLE_GENERIC_PARAM, TABLE_GENERIC_PARAM_CONSTRAINT, TABLE_METHOD_SPEC}},
    /* clang-format on */
    [HAS_FIELD_MARSHAL] = {1, 2, {TABLE_FIELD, TABLE_PARAM}},
    [HAS_DECL_SECURITY] = {2, 3, {TABLE_TYPE_DEF, TABLE_METHOD_DEF, TABLE_ASSEMBLY}},
    [MEMBER_REF_PARENT] = {3,
                           5,
                           {TABLE_TYPE_DEF, TABLE_TYPE_REF, TABLE_MODULE_REF, TABLE_METHOD_DEF,
                            TABLE_TYPE_SPEC}},
    [HAS_SEMANTICS] = {1, 2, {TABLE_EVENT, TABLE_PROPERTY}},
    [METHOD_DEF_OR_REF] = {1, 2, {TABLE_METHOD_DEF, TABLE_MEMBER_REF}},
    [MEMBER_FORWARDED] = {1, 2, {TABLE_FIELD, TABLE_METHOD_DEF}},
    [IMPLEMENTATION] = {2, 3, {TABLE_FILE, TABLE_ASSEMBLY_REF, TABLE_EXPORTED_TYPE}},
    [CUSTOM_ATTRIBUTE_TYPE] = {3, 4, {UNUSED_TAG, UNUSED_TAG, TABLE_METHOD_DEF, TABLE_MEMBER_REF}},
    [RESOLUTION_SCOPE] = {2,
                          4,
                          {TABLE_MODULE, TABLE_MODULE_REF, TABLE_ASSEMBLY_REF, TABLE_TYPE_REF}},
    [TYPE_OR_METHOD_DEF] = {1, 2, {TABLE_TYPE_DEF, TABLE_METHOD_DEF}},
};

enum column_kind { NO_COLUMN, NUMBER_COLUMN, HEAP_COLUMN, ROW_COLUMN, CODED_COLUMN };

static const struct column {
    uint8_t kind, detail;
} SCHEMA[TABLE_COUNT][MOST_COLUMNS + 1] = {
#define NUMBER(bytes, name) {NUMBER_COLUMN, bytes},
#define HEAP(heap, name) {HEAP_COLUMN, WIDE_##heap},
#define ROW(table, name) {ROW_COLUMN, TABLE_##table},
#define CODED(kind, name) {CODED_COLUMN, kind},
#define TABLE(constant, name, columns) {columns},
#include "formats/metadata_tables.def"
};

unsigned table_column_count(enum table table)
{
    unsigned count = 0;
    while (SCHEMA[table][count].kind != NO_COLUMN)
        count++;
    return count;
}

static bool is_wide(struct column column, const uint32_t *row_counts, unsigned wide_heaps)
{
    if (column.kind == NUMBER_COLUMN)
        return column.detail == sizeof(uint32_t);
    if (column.kind == HEAP_COLUMN)
        return wide_heaps & column.detail;
    if (column.kind == ROW_COLUMN)
        return row_counts[column.detail] >> NARROW_BITS;
    const struct coding *coding = &CODINGS[column.detail];
    for (unsigned tag = 0; tag < coding->tag_count; tag++)
        if (coding->tables[tag] != UNUSED_TAG &&
            row_counts[coding->tables[tag]] >> (NARROW_BITS - coding->tag_bits))
            return true;
    return false;
}

struct table_layout table_layout(enum table table, const uint32_t row_counts[TABLE_COUNT],
                                 unsigned wide_heaps)
{
    struct table_layout layout = {.column_count = (uint8_t)table_column_count(table)};
    for (unsigned i = 0; i < layout.column_count; i++) {
        layout.offsets[i] = layout.row_size;
        layout.widths[i] = is_wide(SCHEMA[table][i], row_counts, wide_heaps) ? 4 : 2;
        layout.row_size += layout.widths[i];
    }
    return layout;
}

uint32_t coded_index_decode(enum coded_index kind, uint32_t stored)
{
    const struct coding *coding = &CODINGS[kind];
    unsigned tag = stored & ((1U << coding->tag_bits) - 1);
    if (tag >= coding->tag_count || coding->tables[tag] == UNUSED_TAG)
        return 0;
    return row_index_decode(coding->tables[tag], stored >> coding->tag_bits);
}

uint32_t column_encode(enum table table, unsigned column, uint32_t value)
{
    struct column schema = SCHEMA[table][column];
    if (schema.kind == ROW_COLUMN)
        return token_table(value) == schema.detail ? token_row(value) : 0;
    if (schema.kind != CODED_COLUMN)
        return value;
    const struct coding *coding = &CODINGS[schema.detail];
    for (unsigned tag = 0; value && tag < coding->tag_count; tag++)
        if (coding->tables[tag] == token_table(value))
            return token_row(value) << coding->tag_bits | tag;
    return 0;
}
