/* An image's import cells: a section for each kind, in the order of first use. A cell that is
 * resolved at its first call starts out pointing at a thunk that calls the runtime. */
#pragma once

#include "aot/r2r/container.h"
#include "aot/r2r/encoded.h"
#include "aot/target/processor.h"

enum { HELPER_THUNKS = 3 };

struct cell {
    const struct cell_name *name;
    uint32_t index; /* in its section */
    uint8_t kind;
};

/* Start with a zeroed one that has its processor. Ids count from 1, in the order of first use. */
struct cells {
    const struct processor *processor;
    VEC(struct cell) by_id;
    u32_vec by_hash; /* ids */
    u32_vec of_kind[R2R_IMPORT_KINDS];
    struct buffer signatures;
    u32_vec signature_offsets; /* by id, as far as they are encoded */
    u64_vec places;            /* working space */
    uint32_t first_section;    /* ours are numbered after those of the base */
    uint32_t section_rvas[R2R_IMPORT_KINDS];
    uint32_t call_thunk, dispatch_thunk, helper_thunks[HELPER_THUNKS];
    uint32_t personality, filter_personality;
};

/* Makes room for `most` more than the cells that thunks use, and adds those. */
void cells_begin(struct cells *cells, size_t most);
/* The name must stay in place. */
uint32_t cells_add(struct cells *cells, const struct cell_name *name);
/* Encodes the signatures up to that of cell `id`. */
void cells_encode(struct cells *cells, const struct r2r_image *image, uint32_t id);
/* Once all are added: fills the section of cells, and starts the text with the thunks. */
void cells_place(struct cells *cells, struct container *container);
/* Appends the tables that describe the cells to the text, and gives the list of their sections. */
struct pe_range cells_describe(const struct cells *cells, struct container *container);
/* Appends the list of the cells among `ids` that are filled before a method runs, if there are any.
 */
void cells_fixup_list(struct cells *cells, const uint32_t *ids, size_t count, struct buffer *out);
void cells_free(struct cells *cells);

static inline uint32_t cell_rva(const struct cells *cells, uint32_t id)
{
    struct cell cell = cells->by_id.items[id - 1];
    return cells->section_rvas[cell.kind] + cell.index * IR_WORD;
}
