/* The metadata tables as C sees them: TABLE_TYPE_DEF, struct type_def_row and so on, for each table
 * of formats/metadata_tables.def. Every column is a uint32_t. One that points to a row, coded or
 * not, holds that row's token, or 0 for none; one that points into a heap holds the offset. */
#pragma once

#include "base/memory.h"

enum table {
#define TABLE(constant, name, columns) TABLE_##constant,
#include "formats/metadata_tables.def"
#undef TABLE
    TABLE_COUNT,
    TABLE_USER_STRING = 0x70, /* not a table, but the top byte of ldstr's token */
};

#define NUMBER(bytes, name) uint32_t name;
#define HEAP(heap, name) uint32_t name;
#define ROW(table, name) uint32_t name;
#define CODED(kind, name) uint32_t name;
#define TABLE(constant, name, columns)                                                             \
    struct name##_row {                                                                            \
        columns                                                                                    \
    };
#include "formats/metadata_tables.def"
#undef TABLE
#undef NUMBER
#undef HEAP
#undef ROW
#undef CODED

/* COLUMN(nested_class, enclosing) is that column's position. */
#define COLUMN(table, name) ((unsigned)(offsetof(struct table##_row, name) / sizeof(uint32_t)))

enum { MOST_COLUMNS = 9, MOST_ROWS = 0xFFFFFF };

struct guid {
    uint8_t bytes[GUID_SIZE];
};

static inline uint32_t token_of(enum table table, uint32_t row)
{
    return (uint32_t)table << 24 | row;
}

static inline enum table token_table(uint32_t token)
{
    return (enum table)(token >> 24);
}

static inline uint32_t token_row(uint32_t token)
{
    return token & MOST_ROWS;
}

/* Consecutive tokens: for (uint32_t token = range.first; token < range.end; token++). */
struct token_range {
    uint32_t first, end;
};

/* Where the columns of one table lie in a row, which depends on the sizes of tables and heaps. */
struct table_layout {
    uint8_t row_size, column_count;
    uint8_t offsets[MOST_COLUMNS], widths[MOST_COLUMNS];
};

enum coded_index {
    TYPE_DEF_OR_REF,
    HAS_CONSTANT,
    HAS_CUSTOM_ATTRIBUTE,
    HAS_FIELD_MARSHAL,
    HAS_DECL_SECURITY,
    MEMBER_REF_PARENT,
    HAS_SEMANTICS,
    METHOD_DEF_OR_REF,
    MEMBER_FORWARDED,
    IMPLEMENTATION,
    CUSTOM_ATTRIBUTE_TYPE,
    RESOLUTION_SCOPE,
    TYPE_OR_METHOD_DEF,
};

enum wide_heap { WIDE_STRING = 1, WIDE_GUID = 2, WIDE_BLOB = 4 };

unsigned table_column_count(enum table table);
struct table_layout table_layout(enum table table, const uint32_t row_counts[TABLE_COUNT],
                                 unsigned wide_heaps);

/* From a column's value as the file stores it to how the row structs hold it. No table has
 * MOST_ROWS rows, so a row past the limit stays one that does not exist. */
static inline uint32_t row_index_decode(enum table table, uint32_t row)
{
    return row ? token_of(table, MIN_OF(row, MOST_ROWS)) : 0;
}
__attribute__((const)) uint32_t coded_index_decode(enum coded_index kind, uint32_t stored);
/* The other way, for a column of any kind. */
uint32_t column_encode(enum table table, unsigned column, uint32_t value);
