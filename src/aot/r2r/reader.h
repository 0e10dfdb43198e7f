/* Reads ReadyToRun images, ours and others', as far as the compiler needs to. What is malformed or
 * absent reads as empty. */
#pragma once

#include "metadata/metadata.h"

enum r2r_section {
    R2R_SECTION_IMPORTS = 101,
    R2R_SECTION_INSTANCES = 109,
    R2R_SECTION_MANIFEST = 112
};

struct r2r_header {
    uint16_t major;
    uint32_t flags;
};

struct r2r_header reader_header(const struct pe *pe);
struct pe_range reader_section(const struct pe *pe, enum r2r_section type);

/* Offsets in the table may lead outside its section, so `image` runs on to the end of the PE's. */
struct instance_table {
    struct cursor image;
    size_t start; /* of the bucket offsets */
    uint32_t bucket_count, offset_size;
};

struct instance_table reader_instances(const struct pe *pe);
struct cursor reader_bucket(const struct instance_table *table, uint32_t index);
/* `entry` is left at the method's signature. */
bool reader_next_instance(const struct instance_table *table, struct cursor *bucket,
                          uint8_t *low_byte, struct cursor *entry);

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
