/* Assembles static methods of the form `void (object)` from tables of IL, into an assembly that
 * exists only to be lowered. Types and members are CoreLib's, spelled as types/spell.h does. */
#pragma once

#include "metadata/il.h"
#include "types/emit.h"

enum { ASM_MOST_LABELS = 16 };

/* Beside enum il_opcode. A method has at most one try. It has a filter, since the runtime would
 * look for a caught type's token in the assembly of the method that carries the code. */
enum asm_directive { ASM_LABEL = IL_OPCODE_LIMIT, ASM_TRY, ASM_FILTER, ASM_CATCH, ASM_END_CATCH };

struct asm_line {
    unsigned opcode;
    int64_t number; /* a constant, a local, a label or a token */
    const char *type, *member;
};

/* Start with `core`. */
struct assembler {
    const struct assembly *core;
    struct metadata_builder builder;
    struct emitter emitter;
    VEC(struct asm_line) lines; /* of the method under way */
    bool lacks_a_name;
};

void assembler_begin(struct assembler *assembler, const char *name);
void assembler_put(struct assembler *assembler, const struct asm_line *lines, size_t count);
#define ASM_PUT(assembler, ...)                                                                    \
    assembler_put(assembler, (const struct asm_line[]){__VA_ARGS__},                               \
                  sizeof((const struct asm_line[]){__VA_ARGS__}) / sizeof(struct asm_line))
/* Makes a method of the lines so far. `locals` are their types, up to NULL. Rows count from 1. */
void assembler_end_method(struct assembler *assembler, const char *name, const char *const *locals);
/* Fills an empty buffer with the file. False if CoreLib lacks something that was named. */
bool assembler_finish(struct assembler *assembler, struct buffer *out);
/* NULL if it is missing. An array's name ends in "[]". */
const struct type *core_type_named(const struct assembly *core, const char *name);
