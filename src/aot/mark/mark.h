/* What is compiled for a runtime that has a JIT. The roots are a profile's methods, or all of an
 * assembly's. A method depends on the generic instantiations that it uses, since nothing but its
 * use says that they exist; any other callee is a root or is left to the JIT. */
#pragma once

#include "aot/lower/needs.h"
#include "aot/mark/graph.h"
#include "profile/profile.h"

struct marker {
    struct graph *graph;
    /* Whether a canonical method has IL, and nothing else gives it code. */
    bool (*is_wanted)(void *context, const struct method *method);
    void *context;
    bool takes_overrides; /* a generic type that is used brings its virtual methods */
};

/* In order of first use, then of weight. */
void mark_profile(const struct marker *marker, const npgo_profile *profile);
/* A generic method is taken in the form that all reference types share. */
void mark_assembly(const struct marker *marker, const struct assembly *assembly);

/* Whether a need can lead to a dependency. */
bool need_can_mark(const struct need *need);
void mark_need(const struct marker *marker, uint32_t index, const struct need *need);
