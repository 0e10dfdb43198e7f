/* A method in the image's formats, waiting for its addresses. */
#pragma once

#include "aot/r2r/image.h"

enum { R2R_IMPORT_KINDS = R2R_IMPORT_STRING + 1 };

/* What makes a cell distinct. */
struct cell_name {
    uint32_t hash;   /* of the rest */
    uint8_t kind;    /* enum r2r_import_kind */
    uint8_t objects; /* how many of a helper's first arguments are */
    uint8_t helper;  /* enum helper, in place of a key */
    uint8_t key_size;
    uint32_t map_size;
    /* Then come the key, and a call's ref map. */
};

static inline const uint8_t *cell_name_key(const struct cell_name *name)
{
    return (const uint8_t *)(name + 1);
}

static inline size_t cell_name_size(const struct cell_name *name)
{
    return sizeof *name + name->key_size + name->map_size;
}

/* A method's names lie one after another. */
static inline const struct cell_name *cell_name_after(const struct cell_name *name)
{
    return (const void *)((const uint8_t *)name +
                          align_up(cell_name_size(name), _Alignof(struct cell_name)));
}

struct cell_use {
    uint32_t offset; /* in the code */
    uint32_t cell;   /* among the method's */
};

/* The body or a funclet. */
struct encoded_part {
    uint32_t begin, end;
    uint32_t unwind, personality; /* offsets in `unwind` */
    bool is_filter;
};

struct r2r_method {
    struct bytes code;
    struct bytes unwind; /* of each part; the GC information follows the body's */
    struct bytes clauses, lines;
    const struct cell_name *cells;
    struct cell_use *uses;
    struct encoded_part *parts;
    uint32_t cell_count, use_count, part_count;
    uint32_t row, hash, alignment;
    struct bytes signature;
};
