/* Relocatable object files for x86-64: one model, written as ELF, COFF or Mach-O.
 *
 * An object is a list of symbols. Each defined one owns its bytes, and points to the symbols that
 * those refer to, so any thread can make one without knowing where anything will lie. The writer
 * places them in the list's order, settles the references that stay inside a section, and derives
 * unwind tables and debug information from the functions among them. */
#pragma once

#include "aot/target/processor.h"
#include "base/error.h"

enum object_format { OBJECT_ELF, OBJECT_COFF, OBJECT_MACHO };

enum object_section {
    SECTION_IMPORTED, /* none: the linker finds the symbol elsewhere */
    SECTION_HOT_TEXT,
    SECTION_TEXT,
    SECTION_COLD_TEXT,
    SECTION_CONSTANTS, /* without addresses */
    SECTION_POINTERS,  /* constant once the program is loaded */
    SECTION_DATA,
    SECTION_INITIALIZERS, /* addresses of functions that run when the program is loaded */
    SECTION_ZEROS,

    /* The writer makes the rest. */
    SECTION_FUNCTION_INDEX, /* .pdata, __compact_unwind */
    SECTION_UNWIND,         /* .eh_frame, .xdata */
    SECTION_DEBUG_ABBREVIATIONS,
    SECTION_DEBUG_INFO,
    SECTION_DEBUG_LINES,
    SECTION_COUNT,
};

enum object_relocation_kind {
    RELOCATION_CALL,     /* four bytes: from their end to the target, or to a stub for it */
    RELOCATION_RELATIVE, /* four bytes: from their end to the target, which is not imported */
    RELOCATION_ADDRESS,  /* eight bytes */

    /* For the writer's own tables. */
    RELOCATION_SELF_RELATIVE,  /* eight bytes: from their start to the target */
    RELOCATION_IN_IMAGE,       /* four bytes: from the start of the linked program */
    RELOCATION_IN_SECTION,     /* four bytes: from the start of the target's linked section */
    RELOCATION_COMPACT_OFFSET, /* the low 24 bits: from the start of the target's section here */
};

struct object_relocation {
    uint32_t offset;
    enum object_relocation_kind kind;
    int32_t addend;
    const struct object_symbol *target;
};

/* The code from `offset` up to the next of these came from this place. Line 0 is no place. */
struct object_line {
    uint32_t offset, line, column;
    const char *file;
};

/* What a symbol that is code has beside its bytes. */
struct object_function {
    const struct code_part *parts;
    const uint32_t *returns; /* ascending: the offset of each `ret`, which follows a part's pops */
    const struct object_line *lines;
    uint32_t part_count, return_count, line_count;
};

struct object_symbol {
    const char *name; /* as C spells it; need not be unique unless it is exported or imported */
    enum object_section section;
    bool exported;
    uint32_t size, alignment;
    const uint8_t *data; /* NULL for zeros; what lies under a relocation is overwritten */
    const struct object_relocation *relocations;
    uint32_t relocation_count;
    const struct object_function *function;

    uint32_t offset, index; /* the writer's own: in the section, and in the symbol table */
};

struct object {
    enum object_format format;
    const char *name;
    struct object_symbol *const *symbols; /* every target of a relocation is among them */
    size_t symbol_count;
    const struct processor *processor;
};

/* The bytes do not depend on `workers`. */
MUST_USE npgo_error *object_write(const struct object *object, unsigned workers,
                                  struct buffer *out);
