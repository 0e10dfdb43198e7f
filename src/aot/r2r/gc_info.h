/* What the collector is told, in the formats of .NET 10. */
#pragma once

#include "aot/target/convention.h"
#include "aot/target/processor.h"

/* Appends a method's GC information, version 4. */
void gc_info_write(const struct processor *processor, const struct code *code, struct buffer *out);
/* Appends the map of the arguments of a call, for while its cell is being resolved. */
void gc_ref_map_write(const struct convention *convention, const struct code_argument *arguments,
                      size_t count, struct buffer *out);
