/* The PE file around an image: the assembly's own sections, then one of cells and one of code and
 * tables. The assembly's stay at their addresses, so that its metadata needs no change, unless the
 * target has pages so large that they would share one. Those of a ReadyToRun image always stay. */
#pragma once

#include "aot/target/processor.h"
#include "aot/target/target.h"
#include "base/buffer.h"
#include "metadata/pe.h"

#include <stdio.h>

enum { CONTAINER_PAGE = 0x1000, CONTAINER_MOST_SECTIONS = 64 };

/* A section under construction, or the part of one that is not yet in the file. */
struct new_section {
    uint32_t rva;
    struct buffer bytes;
};

static inline uint32_t section_end(const struct new_section *section)
{
    return section->rva + section->bytes.size;
}

/* Of a RUNTIME_FUNCTION. */
static inline size_t function_record_size(const struct processor *processor)
{
    return (2 + processor->lists_function_ends) * sizeof(uint32_t);
}

struct sections {
    struct pe_section headers[CONTAINER_MOST_SECTIONS + 3];
    unsigned count;
    uint32_t file_size;
};

struct container {
    const struct target *target;
    FILE *out;
    struct sections written;
    uint64_t flushed; /* bytes of the text */
    struct pe input;
    uint64_t image_base;
    uint32_t section_alignment;
    uint32_t moves[CONTAINER_MOST_SECTIONS]; /* of each of the input's sections */
    struct new_section cells, text;
    struct pe_range native_header, functions, relocations;
};

/* Where new sections can start. 0 if the assembly's own do not start on pages, overlap, or are
 * too many or too large: such an assembly cannot become an image. */
uint32_t container_first_free_rva(const struct pe *input);
/* Copies the assembly, and gives `cells` its address. `out` is an empty file. */
MUST_USE npgo_error *container_open(struct container *container, const struct target *target,
                                    struct bytes assembly, FILE *out);
/* Gives `text` its address. */
void container_place_text(struct container *container, uint32_t cells_size);
/* Once the cells are whole: writes them. */
void container_begin_text(struct container *container);
/* After that: appends bytes to the text, and stores their address in the assembly's word at the
 * address `pointer`. */
void container_put_pointed_to(struct container *container, struct bytes bytes, uint32_t pointer);
/* Moves the text so far from memory to the file. */
void container_flush_text(struct container *container);
/* Writes the rest, and leaves the file at its end. */
void container_finish(struct container *container);
void container_free(struct container *container);
