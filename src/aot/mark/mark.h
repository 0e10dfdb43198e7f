/* What is compiled for a runtime that has a JIT. The roots are a profile's methods, or all of an
 * assembly's. A method depends on the generic instantiations that it uses, since nothing but its
 * use says that they exist, on the stubs of its DllImports, which no trace names, and on what it
 * calls where the JIT's code did not. Any other callee is a root or is left to the JIT. */
#pragma once

#include "aot/lower/lower.h"
#include "aot/mark/graph.h"
#include "profile/profile.h"

struct marker {
    struct graph *graph;
    /* For a canonical method: itself or what it stands for, if that has IL and nothing else gives
     * it code; else NULL. Any thread may call it. */
    const struct method *(*wanted)(void *context, const struct method *method);
    void *context;
    bool takes_overrides; /* a generic type that is used brings its virtual methods */
    /* Another input takes other paths. So up to this many calls from a root, methods that are not
     * generic count too, where `has_roots` says so of their assembly. */
    unsigned nearby;
    bool (*has_roots)(void *context, const struct assembly *assembly);
};

/* In order of first use, then of weight. */
void mark_profile(const struct marker *marker, const npgo_profile *profile, unsigned threads);
/* A generic method is taken in the form that all reference types share. */
void mark_assembly(const struct marker *marker, const struct assembly *assembly);
/* Likewise those of one type definition, which may be NULL: all, or the ones of this name. */
void mark_methods(const struct marker *marker, const struct type *type, const char *name,
                  const char *cause);

struct dependency {
    const struct method *method;
    const char *cause;
};
typedef VEC(struct dependency) dependency_vec;

/* Appends what the node's code calls for and the graph lacks. Any thread may ask, while the
 * graph does not change. */
void mark_dependencies(const struct marker *marker, const struct node *node,
                       const struct lowered *lowered, dependency_vec *found);
