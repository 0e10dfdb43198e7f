/* Reads ReadyToRun images, ours and others', as far as the compiler needs to. What is malformed or
 * absent reads as empty. */
#pragma once

#include "metadata/metadata.h"

enum r2r_section {
    R2R_SECTION_IMPORTS = 101,
    R2R_SECTION_FUNCTIONS,
    R2R_SECTION_METHODS,
    R2R_SECTION_CLAUSES,
    R2R_SECTION_LINES,
    R2R_SECTION_THUNKS,
    R2R_SECTION_INSTANCES = 109,
    R2R_SECTION_MANIFEST = 112,
    R2R_SECTION_MANIFEST_MVIDS = 118,
    R2R_SECTION_HOT_AND_COLD = 120,
};

enum { R2R_IMPORT_SECTION_SIZE = 20 };

/* As the header lists them. */
struct listed_section {
    uint32_t type;
    struct pe_range range;
};

struct r2r_header {
    uint16_t major;
    uint32_t flags;
};

struct r2r_header reader_header(const struct pe *pe);
struct pe_range reader_section(const struct pe *pe, enum r2r_section type);
/* Its struct listed_section records. */
struct cursor reader_sections(const struct pe *pe);
MUST_USE npgo_error *reader_manifest(const struct pe *pe, struct metadata **manifest);

/* The offset of each of these cursors is an address. */
struct cursor reader_at(const struct pe *pe, uint32_t rva);
uint32_t reader_number(struct cursor *in);

/* What native_array writes. */
struct sparse_array {
    struct cursor whole;
    uint32_t count, offset_size;
    uint32_t offsets; /* the address of the blocks' offsets */
};

struct sparse_array reader_array(struct bytes bytes, uint32_t rva);
/* Its address. */
uint32_t reader_block(const struct sparse_array *array, uint32_t block);
/* Has failed if there is none. */
struct cursor reader_element(const struct sparse_array *array, uint32_t index);

/* Offsets in the table may lead outside its section, so `rest` runs on to the end of the PE's. */
struct instance_table {
    struct cursor rest; /* from the bucket offsets on */
    uint32_t bucket_count, offset_size;
};

struct instance_table reader_instances(const struct pe *pe);
struct cursor reader_bucket(const struct instance_table *table, uint32_t index);
/* `entry` is the address of the method's signature. */
bool reader_next_instance(struct cursor *bucket, uint8_t *low_byte, uint32_t *entry);

struct method_header {
    uint32_t flags, module, token;
};

/* Reads a method's signature, passing over its types. */
struct method_header reader_method_header(struct cursor *in);

/* The cells that are filled before a method first runs. */
struct fixup_list {
    const struct pe *pe;
    struct cursor in;
    int spare_nibble; /* or -1 */
    uint32_t section, cell;
    bool has_begun;
};

/* `entry` is just past the method's signature. */
struct fixup_list reader_fixups(const struct pe *pe, struct cursor entry);
/* Gives the address of the next cell's signature. */
bool reader_next_fixup(struct fixup_list *list, uint32_t *signature);
