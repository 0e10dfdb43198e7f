/* Turns IR into machine code, for any target. */
#pragma once

#include "aot/ir/code.h"
#include "aot/target/target.h"

/* The working memory of one thread, kept from one function to the next. */
struct generator;

struct generator *generator_new(const struct target *target);
void generator_free(struct generator *g);
DEFINE_AUTO_PTR(generator_free, struct generator)

/* Optimises `function` in place and compiles it. Gives NULL, and a constant string in `*refusal`,
 * for one that is past a limit. Unless `passes` is NULL, appends the IR to it after each pass. */
const struct code *generator_compile(struct generator *g, struct ir_function *function,
                                     struct buffer *passes, const char **refusal);

/* Appends what a symbol from IR_FIRST_SYMBOL on stands for. */
typedef void symbol_namer(void *context, ir_symbol symbol, struct buffer *out);
/* Appends a listing. */
void code_disassemble(const struct target *target, const struct code *code, symbol_namer *name,
                      void *context, struct buffer *out);
