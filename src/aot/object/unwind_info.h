/* Windows x64 unwind information, which COFF objects and ReadyToRun images both hold. */
#pragma once

#include "aot/ir/code.h"

enum { X64_SAVED_VECTORS = 10, X64_VECTOR_SIZE = 16 };

/* Appends the UNWIND_INFO of a part, padded to four bytes; `handler_flags` says what the caller
 * puts after it. If `vectors_saved` is not 0, the prolog ends at that offset, with xmm6 to xmm15
 * stored from the stack pointer up. */
void x64_unwind_info(struct buffer *out, const struct code_part *part, unsigned handler_flags,
                     uint32_t vectors_saved);
