/* What the parts of the object writer share: sections as bytes and the fixups that remain in them.
 *
 * Symbols are written in batches, each on one thread into sections of its own, which are then
 * joined. Every table that the writer derives is whole within its batch. */
#pragma once

#include "aot/object/object.h"

/* Points `addend` bytes past `symbol`; or, without one, into this batch's part of `section`, and
 * once the batches are joined into the whole of it. */
struct fixup {
    uint32_t offset;
    uint8_t kind;    /* enum object_relocation_kind */
    uint8_t section; /* enum object_section: the target's */
    int64_t addend;
    const struct object_symbol *symbol;
};

struct section {
    struct buffer bytes; /* empty for SECTION_ZEROS */
    uint64_t size;       /* once the batches are joined */
    uint32_t alignment;
    VEC(struct fixup) fixups;
};

/* Neighbours in one section. */
struct batch {
    const struct object *object;
    struct object_symbol **symbols;
    size_t count;
    uint32_t start; /* where the batch before ended */
    struct section sections[SECTION_COUNT];
};

/* An object with its symbols placed and its batches joined. */
struct placed {
    const struct object *object;
    /* Local ones by section and offset, then the exported, then the imported. */
    VEC(struct object_symbol *) symbols;
    struct section sections[SECTION_COUNT];
};

static inline bool section_is_text(enum object_section section)
{
    return section >= SECTION_HOT_TEXT && section <= SECTION_COLD_TEXT;
}

static inline bool symbol_is_global(const struct object_symbol *symbol)
{
    return symbol->exported || symbol->section == SECTION_IMPORTED;
}

static inline size_t fixup_size(enum object_relocation_kind kind)
{
    bool wide = kind == RELOCATION_ADDRESS || kind == RELOCATION_SELF_RELATIVE;
    return wide ? sizeof(uint64_t) : sizeof(uint32_t);
}

/* From the start of the target's section, or from an imported symbol. */
static inline int64_t fixup_place(const struct fixup *fixup)
{
    return fixup->addend + (fixup->symbol ? fixup->symbol->offset : 0);
}

/* Sets the bytes that a fixup covers. */
static inline void fixup_store(struct section *section, const struct fixup *fixup, int64_t value)
{
    memcpy(section->bytes.data + fixup->offset, &value, fixup_size(fixup->kind));
}

/* These two append a field and its fixup. */
static inline void section_refer(struct section *section, enum object_relocation_kind kind,
                                 const struct object_symbol *symbol, int64_t addend)
{
    vec_push(&section->fixups, {section->bytes.size, kind, symbol->section, addend, symbol});
    buffer_zeros(&section->bytes, fixup_size(kind));
}

static inline void section_refer_within(struct section *section, enum object_relocation_kind kind,
                                        enum object_section target, size_t offset)
{
    vec_push(&section->fixups, {section->bytes.size, kind, target, (int64_t)offset});
    buffer_zeros(&section->bytes, fixup_size(kind));
}

/* Both DWARF tables open each record with its length. */
static inline size_t record_begin(struct buffer *out)
{
    buffer_u32(out, 0);
    return out->size;
}

static inline void record_end(struct buffer *out, size_t begin)
{
    buffer_patch_u32(out, begin - sizeof(uint32_t), out->size - begin);
}

/* Each adds one part of a function to the batch's unwind tables. The first gives the offset of its
 * entry in SECTION_UNWIND. */
size_t call_frames_add(struct batch *batch, const struct object_symbol *symbol,
                       const struct code_part *part);
void compact_unwind_add(struct batch *batch, const struct object_symbol *symbol,
                        const struct code_part *part);
void windows_unwind_add(struct batch *batch, const struct object_symbol *symbol,
                        const struct code_part *part);
/* Describes a batch of functions, if any of them has lines. */
void debug_info_add(struct batch *batch);

/* They fill in the fields that fixups cover, as their formats want. */
void elf_write(struct placed *placed, struct buffer *out);
void coff_write(struct placed *placed, struct buffer *out);
void macho_write(struct placed *placed, struct buffer *out);
