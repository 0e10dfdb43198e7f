/* What the files of intrinsics share. An expander looks at the stack first, and pops nothing unless
 * it succeeds. */
#pragma once

#include "aot/lower/state.h"

struct expansion {
    struct lowering *lowering;
    struct ir_function *function;
    const struct method *method;
    int variant;
};

struct intrinsic {
    const char *owner, *name;
    int parameter_count;
    bool (*expand)(const struct expansion *);
    int variant;
};

/* In numbers.c; up to one without an owner. */
extern const struct intrinsic NUMBER_INTRINSICS[];

static inline struct ir_parameter result_shape(const struct expansion *call)
{
    return lower_shape(call->lowering, method_signature(call->method)->result);
}

static inline struct ir_parameter parameter_shape(const struct expansion *call, uint32_t index)
{
    return lower_shape(call->lowering, method_signature(call->method)->parameters->items[index]);
}
