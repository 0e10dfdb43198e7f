/* Names the native code that samples fall in. A file and a symbol go into the trace when they are
 * first hit, as the events of Universal.System, which TraceEvent knows too. */
#pragma once

#include "diagnostics/kernel_samples.h"
#include "trace/block_writer.h"

/* Stands on top of a stack for all of the kernel's own frames. */
#define KERNEL_ADDRESS UINT64_C(0xFFFFFFFF81000000)

struct mapped_code {
    struct file_mapping mapping;
    native_symbol_vec symbols; /* by offset, once it is announced */
    bool is_announced;
};

struct native_code {
    int process;
    struct block_writer *writer;
    uint32_t mapping_event, symbol_event;
    VEC(struct mapped_code) mapped;
    struct map seen_addresses, announced_symbols;
    struct arena names;
    struct buffer payload;
};

void native_code_open(struct native_code *code, int process, struct block_writer *writer);
void native_code_map(struct native_code *code, const struct file_mapping *mapping);
/* Adds the events that name an address, unless they have been added. */
void native_code_announce(struct native_code *code, uint64_t address, uint64_t ticks);
void native_code_free(struct native_code *code);
