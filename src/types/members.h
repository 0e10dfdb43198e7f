/* Methods and fields: a definition, on an owner that may be an instance, and for a generic method
 * its arguments. The rules of types/types.h hold here too. */
#pragma once

#include "types/types.h"

struct method {
    const struct type *owner;
    const char *name;
    const struct signature *declared;  /* as defined: with !0, !!0 and custom modifiers */
    const struct type_list *arguments; /* empty unless instantiated */
    uint64_t private_token;            /* tells compiler-controlled namesakes apart */

    const struct method *definition; /* on the owner's definition, without arguments */
    uint32_t id;
    _Atomic uint32_t known_token;
    _Atomic(const struct signature *) known_signature;
    _Atomic(const struct method *) known_canonical;
};

struct field {
    const struct type *owner;
    uint32_t token; /* in type_metadata(owner) */
    uint32_t flags; /* enum field_attribute */

    const char *name;
    const struct type *declared; /* as defined: with !0 and custom modifiers */
    const struct type *type;     /* instantiated and plain */
    uint32_t id;
};

/* By name alone: the method need not exist. */
const struct method *method_named(const struct type *owner, const char *name,
                                  const struct signature *declared);
/* The definition of `method` on `owner`, with `arguments` (NULL for none). NULL if `owner` is not
 * of the declaring type, or if there are arguments but not as many as the method takes. */
const struct method *method_instance(const struct method *method, const struct type *owner,
                                     const struct type_list *arguments);
/* The same, from a MethodDef token of the owner's assembly. */
const struct method *method_at(const struct type *owner, uint32_t method_def,
                               const struct type_list *arguments);
/* A defined method of `owner` itself. A NULL signature takes the first of that name. */
const struct method *method_find(const struct type *owner, const char *name,
                                 const struct signature *declared);
/* Steps through the definitions of one name in `owner` itself; start with `previous` NULL. */
const struct method *method_next_named(const struct type *owner, const char *name,
                                       const struct method *previous);
/* Whether it defines a class constructor. */
bool type_has_initializer(const struct type *type);
/* The method whose code this one shares. */
const struct method *method_canonical(const struct method *method);
const struct method *method_substitute(const struct method *method,
                                       const struct generic_context *context);

/* It has all its arguments, and every type in them and in its owner is defined. */
bool method_is_complete(const struct method *method);
/* The MethodDef in type_metadata(method->owner); 0 if there is none, as for an array's methods. */
uint32_t method_token(const struct method *method);
/* Zeros without a definition. */
struct method_def_row method_row(const struct method *method);
/* Instantiated and plain. */
const struct signature *method_signature(const struct method *method);
struct generic_context method_context(const struct method *method);

/* enum type_trait, over the owner and the arguments. */
static inline unsigned method_traits(const struct method *method)
{
    return method->owner->traits | method->arguments->traits;
}

/* It or its owner has type arguments. */
static inline bool method_is_instantiation(const struct method *method)
{
    return method->owner->kind == TYPE_INSTANCE || method->arguments->count;
}

/* From a Field token that the owner's definition declares. */
const struct field *field_at(const struct type *owner, uint32_t token);
/* Steps through the instance fields of `owner` itself, up to any that is malformed; start with
 * `previous` NULL. */
const struct field *field_next_instance(const struct type *owner, const struct field *previous);
/* A field of `owner` itself. A NULL type takes the first of that name. */
const struct field *field_find(const struct type *owner, const char *name,
                               const struct type *declared);
