/* What the files behind reach.h share: a walk gathers assemblies, and the type definitions that are
 * loaded. What those load in turn is added at its end. */
#pragma once

#include "aot/ahead/reach.h"
#include "base/hash.h"

struct definition {
    const struct assembly *assembly;
    uint32_t token;
    bool is_visited;  /* `reach` and `others` hold what it loads by itself */
    bool is_complete; /* `reach` holds all */
    uint32_t mark;
    struct reach reach;
    struct definition **others;
    uint32_t other_count;
};
typedef VEC(struct definition *) definition_vec;

struct reaches {
    const struct assembly *core, *active;
    struct arena arena;
    VEC(const struct assembly *) assemblies; /* by number */
    struct dense_map numbers;                /* by assembly id, plus one */
    struct dense_map versions;               /* by assembly id: the latest that is asked for */
    struct map known;                        /* by key_of: a pointer into the arena */
    struct map virtuals;                     /* working space */
    VEC(struct metadata *) manifests;        /* by number; NULL until needed */
    uint32_t mark;
};

/* `number` is a token, or for what no token names, one of a table that does not exist. */
static inline uint64_t key_of(const struct assembly *assembly, uint32_t number)
{
    return (uint64_t)assembly->id << 32 | number;
}

/* Start with `reaches` and `reach`. */
struct walk {
    struct reaches *reaches;
    struct reach *reach;
    definition_vec loaded;
    /* In a fixup: its image, and the assembly whose tokens it uses unless it says otherwise. */
    const struct assembly *image, *fixup_scope;
    unsigned depth;
};

/* What the runtime does with the types in a signature. */
enum handling {
    /* To compare two signatures, it finds the assembly that defines each type. */
    FINDS = 1,
    LOADS = 2,
    /* The same for structs that are passed or held by value. */
    FINDS_STRUCTS = 4,
    LOADS_STRUCTS = 8,
    OF_STRUCTS = FINDS_STRUCTS | LOADS_STRUCTS,
};

/* ---- reach.c */
void walk_forbid(struct walk *walk);
void walk_assembly(struct walk *walk, const struct assembly *assembly);
void walk_definition(struct walk *walk, const struct assembly *assembly, uint32_t type_def);
void walk_finish(struct walk *walk);

/* ---- definitions.c: what loading a type's definition does by itself */
void walk_inside(struct walk *walk, const struct assembly *assembly, uint32_t type_def);

/* ---- tokens.c */
void walk_type_token(struct walk *walk, const struct assembly *scope, uint32_t token,
                     unsigned handling);
void walk_type(struct walk *walk, const struct assembly *scope, struct cursor *in,
               unsigned handling);
/* Of a method, a field, locals or an instantiation. */
void walk_signature(struct walk *walk, const struct assembly *scope, uint32_t blob,
                    unsigned handling);
/* Of a method or a field. */
void walk_member_token(struct walk *walk, const struct assembly *scope, uint32_t token,
                       unsigned handling);
/* Loads all that the IL names. */
void walk_body(struct walk *walk, const struct method *method);

/* ---- precompiled.c. NULL, and the walk is forbidden, if the image has no such module. */
const struct assembly *walk_module(struct walk *walk, uint32_t index);
