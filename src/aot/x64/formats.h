/* The parts of X64 that serve the writers of files and the listing. */
#pragma once

#include "aot/target/processor.h"

void x64_skip_unwind(struct cursor *in);
void x64_write_unwind(const struct code_part *part, const u32_vec *returns, bool has_handler,
                      struct buffer *out);
extern const struct stub_writer X64_STUBS;
