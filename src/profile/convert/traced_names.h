/* How CoreCLR spells types and signatures in its method events. These spellings are what holds a
 * trace's tokens against the files at hand.
 *
 *     App.Outer`1+Inner`1[System.Int32,System.__Canon]
 *     instance generic !!0  (class System.String,value class Inner`1<!0,int32>[])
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
    const struct traced_type *const *arguments; /* or the element, alone */
    size_t argument_count;
};

/* NULL if the text is not of this form, as a function pointer's is not. */
const struct traced_type *traced_type_parse(const char *text, struct arena *arena);
/* The definition that `path` names in an assembly, or NULL. */
const struct type *traced_type_find(const struct traced_type *traced,
                                    const struct assembly *assembly);

bool traced_signature_matches(const char *text, const struct signature *declared,
                              struct buffer *scratch);
