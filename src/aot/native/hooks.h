/* The methods of the framework that the .NET runtime or its JIT would have supplied, and what takes
 * their place. Those that lowering expands for every target are in aot/lower/intrinsics.c. */
#pragma once

#include "aot/native/program.h"

struct hook;

/* Pops the arguments and pushes the result; or pops nothing and gives false, so that the method's
 * IL is used. */
typedef bool hook_expander(struct worker *worker, const struct hook *hook,
                           const struct method *method);

#define EXPANDER(name)                                                                             \
    static bool name(__attribute__((unused)) struct worker *worker,                                \
                     __attribute__((unused)) const struct hook *hook,                              \
                     __attribute__((unused)) const struct method *method)

struct hook {
    /* A type goes by its namespace and name, and those nested in it go with it. Both this and the
     * method's name may end in `*`. */
    const char *owner, *name;
    hook_expander *expand;
    const char *c_name;
    int32_t number;
};

/* For a definition in the framework. NULL if it has no hook. */
const struct hook *hook_find(const struct program *program, const struct method *method);

static inline bool hook_expand(struct worker *worker, const struct hook *hook,
                               const struct method *method)
{
    return hook->expand(worker, hook, method);
}
