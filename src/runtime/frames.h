/* Compiled code and its frames: the modules that have been entered, the method at an address, how
 * to step from a frame to its caller's, and where a frame keeps its pointers. */
#pragma once

#include "formats/x64_registers.h"
#include "runtime/marker.h"

enum { REGISTER_COUNT = R15 + 1 };

/* A frame in the middle of an instruction, usually a call. `pc` is beyond that instruction's first
 * byte and at most at its end, as a return address is. */
struct context {
    uintptr_t registers[REGISTER_COUNT];
    uintptr_t pc;
};

/* Where a thread left managed code, for C or for a signal handler. A thread's anchors form a list,
 * innermost first, and each begins a run of managed frames. C code holds objects across a
 * collection in an anchor that has no frames. */
struct anchor {
    struct anchor *outer;
    uint32_t held;      /* the registers that hold pointers, beyond what the stack map says */
    uint32_t is_flight; /* it belongs to an exception under way */
    struct context context;
};

/* A place in a method. */
struct site {
    const struct native_module *module;
    const struct native_method *method;
    uint32_t offset;
};

/* Makes the module's code and statics known, once. */
void modules_register(struct native_module *module);
bool modules_exist(void);
void modules_mark_statics(struct marker *marker);

/* False if the context is not in managed code. Takes no lock, so a signal handler may ask. */
bool frame_site(const struct context *context, struct site *site);
struct native_state frame_state(struct site site);
/* Makes `context` that of the caller. */
void frame_unwind(struct context *context, struct site site);

static inline const struct native_clause *method_clauses(const struct native_method *method)
{
    return (const struct native_clause *)(method + 1);
}

/* Visits the pointers of the anchor and of its run of frames. */
void anchor_mark(const struct anchor *anchor, struct marker *marker);
