/* One assembly's ECMA-335 metadata, read in place. Opening maps the file and finds its tables and
 * heaps; nothing else is parsed until it is asked for, and nothing changes afterwards, so any
 * thread may read.
 *
 * No read fails. A token that is out of range, or of another table, gives a row of zeros; a bad
 * heap offset gives "" or no bytes. */
#pragma once

#include "base/file.h"
#include "metadata/ecma.h"
#include "metadata/pe.h"

struct metadata {
    char *path;
    const char *name; /* the assembly's simple name */
    struct guid mvid;
    struct pe pe;

    struct bytes strings, user_strings, blobs, guids;
    uint32_t row_counts[TABLE_COUNT];
    const uint8_t *rows[TABLE_COUNT];
    struct table_layout layouts[TABLE_COUNT];
    struct file_contents owned;
};

/* Takes only a regular file, or an assembly inside a single-file app, since the path may come from
 * a trace. Errors name the path. */
MUST_USE npgo_error *metadata_open(const char *path, struct metadata **metadata);
/* Over a PE file in memory, which must outlive the result. `path` is only remembered. */
MUST_USE npgo_error *metadata_over(struct bytes file, const char *path, struct metadata **metadata);
/* The same over metadata alone, from its "BSJB" on, which need not describe an assembly. */
MUST_USE npgo_error *metadata_over_root(struct bytes root, const char *path,
                                        struct metadata **metadata);
void metadata_close(struct metadata *metadata);
DEFINE_AUTO_PTR(metadata_close, struct metadata)

static inline bool metadata_has(const struct metadata *metadata, enum table table, uint32_t token)
{
    return token_table(token) == table && token_row(token) - 1 < metadata->row_counts[table];
}

/* Every token of a table. */
static inline struct token_range metadata_all(const struct metadata *metadata, enum table table)
{
    return (struct token_range){token_of(table, 1),
                                token_of(table, 1) + metadata->row_counts[table]};
}

/* The tables were held against the stream's size on opening; the caller has checked the token. */
static inline uint32_t metadata_stored(const struct metadata *metadata, enum table table,
                                       uint32_t token, unsigned column)
{
    const struct table_layout *layout = &metadata->layouts[table];
    const uint8_t *at = metadata->rows[table] + (size_t)(token_row(token) - 1) * layout->row_size +
                        layout->offsets[column];
    uint32_t low = at[0] | (uint32_t)at[1] << 8;
    return layout->widths[column] == 2 ? low : low | (uint32_t)at[2] << 16 | (uint32_t)at[3] << 24;
}

/* struct type_def_row metadata_type_def(metadata, token), and its like for each table. Being
 * inlined, they read only the columns that the caller uses. */
#define STORED metadata_stored(metadata, table, token, column++)
#define NUMBER(bytes, name) row.name = STORED;
#define HEAP(heap, name) row.name = STORED;
#define ROW(target, name) row.name = row_index_decode(TABLE_##target, STORED);
#define CODED(kind, name) row.name = coded_index_decode(kind, STORED);
#define TABLE(constant, name, columns)                                                             \
    __attribute__((always_inline)) static inline struct name##_row metadata_##name(                \
        const struct metadata *metadata, uint32_t token)                                           \
    {                                                                                              \
        const enum table table = TABLE_##constant;                                                 \
        unsigned column = 0;                                                                       \
        struct name##_row row = {0};                                                               \
        if (metadata_has(metadata, table, token)) {                                                \
            columns                                                                                \
        }                                                                                          \
        return row;                                                                                \
    }
#include "formats/metadata_tables.def"
#undef TABLE
#undef NUMBER
#undef HEAP
#undef ROW
#undef CODED
#undef STORED

static inline const char *metadata_string(const struct metadata *metadata, uint32_t offset)
{
    return offset < metadata->strings.size ? (const char *)metadata->strings.data + offset : "";
}

struct bytes metadata_blob(const struct metadata *metadata, uint32_t offset);
/* The UTF-16 of ldstr's token. */
struct bytes metadata_user_string(const struct metadata *metadata, uint32_t token);

/* The rows whose `column` holds `token`, in a table that is sorted by that column:
 * metadata_find(metadata, TABLE_CLASS_LAYOUT, COLUMN(class_layout, parent), type). */
struct token_range metadata_find(const struct metadata *metadata, enum table table, unsigned column,
                                 uint32_t token);

struct token_range metadata_fields_of(const struct metadata *metadata, uint32_t type_def);
struct token_range metadata_methods_of(const struct metadata *metadata, uint32_t type_def);
/* The TypeDef that declares a MethodDef or Field, or that encloses a TypeDef; else 0. */
uint32_t metadata_owner_of(const struct metadata *metadata, uint32_t token);
/* The GenericParam rows of a TypeDef or MethodDef. A nested type repeats those around it. */
struct token_range metadata_generic_params_of(const struct metadata *metadata, uint32_t token);
uint32_t metadata_arity_of(const struct metadata *metadata, uint32_t token);
/* Of a TypeDef, TypeRef, ExportedType, MethodDef, Field, MemberRef or AssemblyRef; else "". */
const char *metadata_name_of(const struct metadata *metadata, uint32_t token);
const char *metadata_namespace_of(const struct metadata *metadata, uint32_t token);

/* Whether a CustomAttribute is of this type. */
bool metadata_attribute_is(const struct metadata *metadata, uint32_t attribute,
                           const char *namespace, const char *name);
/* The CustomAttribute token of the first attribute of this type on `parent`, or 0. */
uint32_t metadata_find_attribute(const struct metadata *metadata, uint32_t parent,
                                 const char *namespace, const char *name);

/* The parts of a metadata root, which a portable PDB has too. Those that are absent are empty. */
struct metadata_streams {
    struct cursor tables;
    struct bytes strings, user_strings, blobs, guids, pdb;
};

MUST_USE npgo_error *metadata_split(struct cursor root, struct metadata_streams *streams);
/* From a heap whose items start with their size. */
struct bytes metadata_sized_item(struct bytes heap, uint32_t offset);
