/* The code generator for x86-64 under the System V convention. It uses nothing past SSE2. */
#pragma once

#include "aot/ir/code.h"

/* The working memory of one thread, kept from one function to the next. */
struct x64;

struct x64 *x64_new(void);
void x64_free(struct x64 *x64);
DEFINE_AUTO_PTR(x64_free, struct x64)

/* Optimises `function` in place and compiles it. Gives NULL, and a constant string in `*refusal`,
 * for one that is past a limit. */
const struct code *x64_compile(struct x64 *x64, struct ir_function *function, const char **refusal);

/* Appends the UNWIND_INFO of Windows, which ReadyToRun uses everywhere, padded to four bytes. With
 * `has_handler`, the caller appends the handler's address. */
void x64_windows_unwind(const struct code_part *part, bool has_handler, struct buffer *out);

/* Appends what `symbol` stands for. */
typedef void x64_symbol_namer(void *context, ir_symbol symbol, struct buffer *out);
/* Appends a listing; `name` may be NULL. */
void x64_disassemble(const struct code *code, x64_symbol_namer *name, void *context,
                     struct buffer *out);
