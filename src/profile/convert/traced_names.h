/* How the runtimes spell types and signatures in their method events. These spellings are what
 * holds a trace's tokens against the files at hand. CoreCLR's:
 *
 *     App.Outer`1+Inner`1[System.Int32,System.__Canon]
 *     instance generic !!0  (class System.String,value class Inner`1<!0,int32>[])
 *
 * Mono's, where a signature is instantiated, and nesting looks like a namespace in an owner:
 *
 *     App.Outer.Inner<System.Int32,System.String>
 *     bool(string,App.Outer`1/Inner`1<int, long>[])
 */
#pragma once

#include "base/arena.h"
#include "model/model.h"
#include "types/members.h"

struct traced_type {
    enum model_type_kind kind;
    uint32_t rank;
    const char *const *path; /* a definition's names, outermost first, each with its namespace */
    size_t depth;
    const char *flat_name; /* in place of a path, from Mono: all joined by dots, without arities */
    const struct traced_type *const *arguments; /* or the element, alone */
    size_t argument_count;
};

/* Where a type is defined. Zeroed for nowhere. */
struct type_home {
    const struct assembly *scope;
    uint32_t token;
};

/* The definitions of the scopes that were asked about, by flat name. Zeroed, it is empty. */
struct flat_names {
    struct map scopes, tokens;
    struct buffer name;
};

/* NULL if the text is not of this form, as a function pointer's is not. */
const struct traced_type *traced_type_parse(const char *text, struct arena *arena);
/* Takes either of Mono's forms. */
const struct traced_type *traced_type_parse_monos(struct bytes text, struct arena *arena);

/* The definition that `path` names in a scope, following forwarders. */
struct type_home traced_type_find(const struct traced_type *traced, const struct assembly *scope);
/* The definition of that type in `scope`; else the one that it is bound to. */
struct type_home type_home_in(const struct assembly *scope, const struct type *type);

/* The TypeDef that `flat_name` names in a scope: `likely` if it fits; else the only one; else 0, or
 * SEVERAL_TYPES. */
enum { SEVERAL_TYPES = 1 };
uint32_t flat_names_find(struct flat_names *names, const struct traced_type *traced,
                         const struct assembly *scope, uint32_t likely);
void flat_names_free(struct flat_names *names);

/* With `or_async_variant`, the text may also give what a Task or ValueTask result holds. */
bool traced_signature_matches(const char *text, const struct signature *declared,
                              bool or_async_variant, struct buffer *scratch);

/* What a variable of a declared signature reads as in Mono's text. */
struct spelled_variable {
    bool is_methods;
    uint32_t index;
    struct bytes text;
};

typedef VEC(struct spelled_variable) spelled_variables;

/* Whether the text is some instantiation of the signature. If so, `variables` has each mention. */
bool traced_signature_matches_monos(const char *text, const struct signature *declared,
                                    spelled_variables *variables, struct buffer *scratch);
