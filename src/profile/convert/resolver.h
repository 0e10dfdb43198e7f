/* From a model's methods and types to the type system's, through the real assemblies.
 *
 * A token means something only in the very build that ran, and no event proves which that was. So
 * names lead: whatever the trace names is looked up by name, and its token then serves as evidence
 * for or against the file. What comes with no name, above all a generic method's type arguments, is
 * taken by token only if some name has confirmed that token, or the file is known to be the build
 * that ran and nothing speaks against it. */
#pragma once

#include "profile/convert/locator.h"
#include "profile/convert/selection.h"

/* What a resolution came to. */
struct outcome {
    enum npgo_omission omission; /* NOT_OMITTED on success */
    uint32_t culprit;            /* the model's assembly that was missing or did not fit, if any */
};

struct resolved_method {
    const struct method *method;
    struct outcome outcome;
};

struct resolved_type {
    const struct type *type;
    struct outcome outcome;
};

/* What can be learned of a method with no other evidence, and so on any thread. */
struct first_look {
    const struct method *at_own_token; /* the definition there, if its names agree */
    bool is_dynamic, is_mono;
};

struct resolver {
    const struct model *model;
    struct type_system *types;
    bool shares_code; /* as CoreCLR does, under __Canon */

    /* By the model's assembly id. */
    struct located_build *builds;
    const struct assembly **assemblies;
    bool *is_contradicted;
    bool *is_mixed; /* several builds ran under this one id, so no token is confirmed for all */

    struct resolved_method *methods; /* by the model's id; at first without their own arguments */
    struct first_look *looks;        /* likewise */
    struct resolved_type *by_token;  /* by the model's type id */
    struct map confirmed;            /* assembly and token -> const struct type * */
    struct map traced_tokens;        /* assembly and the file's token -> the trace's */
    struct interner owner_keys;      /* so that each type name is parsed once */
    VEC(struct resolved_type) owners;
    struct arena arena;
    struct buffer scratch;
};

/* Binds the assemblies of the selected runs to `types`, and weighs all the evidence. */
MUST_USE npgo_error *resolver_open(struct resolver *resolver, const struct model *model,
                                   const struct method_selection *selection,
                                   struct locator *locator, struct type_system *types);
void resolver_close(struct resolver *resolver);

struct resolved_method resolver_method(struct resolver *resolver, uint32_t id);
struct resolved_type resolver_type(struct resolver *resolver, uint32_t id);

/* Between resolver.c and resolver_types.c. */

#define RESOLVED ((struct outcome){NOT_OMITTED})
/* The type that a method's events name; NO_ARGUMENTS if they name none that can be read. */
struct resolved_type resolver_named_owner(struct resolver *resolver,
                                          const struct model_method *method);
/* Why an assembly's tokens cannot be taken at their word, if they cannot. */
struct outcome resolver_doubt(const struct resolver *resolver, uint32_t assembly);
struct outcome resolver_list(struct resolver *resolver, uint32_t list,
                             const struct type_list **types);
/* Notes that a name which the trace has at one token stands in the file at that or another. */
void resolver_witness(struct resolver *resolver, uint32_t assembly, uint32_t traced_token,
                      uint32_t token);
/* Notes that a name has shown what the token of a definition stands for. */
void resolver_confirm(struct resolver *resolver, const struct model_type *shape,
                      const struct type *type);

/* Between resolver.c and resolver_mono.c. Weighing gives some method of the traced type and name;
 * once all the evidence is in, finishing picks the overload and instantiates it. */

bool resolver_is_mono(const struct resolver *resolver, const struct model_method *traced);
struct resolved_method resolver_weigh_mono(struct resolver *resolver,
                                           const struct model_method *traced);
struct resolved_method resolver_finish_mono(struct resolver *resolver,
                                            const struct model_method *traced,
                                            const struct method *namesake);
