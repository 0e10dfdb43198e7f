/* Builds metadata, and a minimal IL-only PE file around it. A zeroed builder is empty.
 *
 * Rows stay in the order given, so the caller adds those of a sorted table in order. Equal strings,
 * blobs and user strings are stored once. */
#pragma once

#include "base/hash.h"
#include "metadata/metadata.h"

struct heap_builder {
    struct buffer bytes;
    struct interner known;
    u32_vec offsets; /* by id in `known`, less one */
};

struct metadata_builder {
    u32_vec columns[TABLE_COUNT];
    uint32_t row_counts[TABLE_COUNT];
    struct heap_builder strings, blobs, user_strings;
    struct buffer guids;
    struct buffer bodies;
    uint32_t entry_point; /* a MethodDef token, or 0 */
};

void metadata_builder_free(struct metadata_builder *builder);

/* Adds the Module and Assembly rows and the type <Module>, which owns the first methods. Without
 * an `mvid`, one is derived from the contents when they are written. */
void builder_begin_assembly(struct metadata_builder *builder, const char *name,
                            const struct guid *mvid);

/* Fills an empty builder with the heaps of `file`, and all its rows but the Module. */
void builder_continue(struct metadata_builder *builder, const struct metadata *file);

/* These return what a row's column holds. */
uint32_t builder_string(struct metadata_builder *builder, const char *text);
uint32_t builder_blob(struct metadata_builder *builder, struct bytes blob);
uint32_t builder_guid(struct metadata_builder *builder, const struct guid *guid);
/* The `rva` of a MethodDef with this code. */
uint32_t builder_body(struct metadata_builder *builder, struct bytes code, uint16_t max_stack,
                      uint32_t locals);
/* ldstr's token for UTF-8 text. */
uint32_t builder_user_string(struct metadata_builder *builder, const char *text);
/* The same for UTF-16, which need not be well formed. */
uint32_t builder_utf16_string(struct metadata_builder *builder, struct bytes text);

/* Returns the new row's token. */
uint32_t builder_row(struct metadata_builder *builder, enum table table, const void *row);

/* builder_add_type_ref(builder, (struct type_ref_row){...}), and its like for each table. */
#define TABLE(constant, name, columns)                                                             \
    static inline uint32_t builder_add_##name(struct metadata_builder *builder,                    \
                                              struct name##_row row)                               \
    {                                                                                              \
        return builder_row(builder, TABLE_##constant, &row);                                       \
    }
#include "formats/metadata_tables.def"
#undef TABLE

/* Appends the metadata alone, from its "BSJB" on. Fails past the format's limits. */
MUST_USE npgo_error *builder_write_metadata(const struct metadata_builder *builder,
                                            struct buffer *out);
/* Fills an empty buffer with a library for any processor. Uses up the bodies. */
MUST_USE npgo_error *builder_write_pe(struct metadata_builder *builder, struct buffer *out);
