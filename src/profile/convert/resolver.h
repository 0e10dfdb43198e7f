/* From a model's methods and types to the type system's, through the real assemblies.
 *
 * A token means something only in the very build that ran, and no event proves which that was. So
 * names lead: whatever the trace names is looked up by name, and its token then serves as evidence
 * for or against the file. What comes with no name, above all a generic method's type arguments, is
 * taken by token only as far as resolver_trust.c allows.
 *
 * The type system binds one file a name. Each other build is read through a scope of its own, and
 * what it defines goes by name, which is all that a profile holds. */
#pragma once

#include "profile/convert/locator.h"
#include "profile/convert/selection.h"
#include "profile/convert/traced_names.h"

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
    struct type_home home; /* of its definition, if it has one */
};

/* What can be learned of a method with no other evidence, and so on any thread. */
struct first_look {
    const struct method *at_own_token; /* the definition there, if its names agree */
    bool is_dynamic, is_mono;
    bool names_its_arguments; /* found later: Mono's signature spells them all */
};

struct evidence {
    const struct assembly *scope; /* NULL if it has no file */
    uint32_t agreeing;            /* names that stand at their tokens */
    bool is_contradicted;
    bool is_mixed;   /* several builds ran under this one id, so no token is confirmed for all */
    bool is_vouched; /* for, by its names, in place of a PDB id */
};

struct resolver {
    const struct model *model;
    struct type_system *types;
    struct references *references;
    bool shares_code;        /* as CoreCLR does, under __Canon */
    bool has_async_variants; /* as .NET 11 does, or may have */

    /* By the model's assembly id. */
    struct located_build *builds;
    struct evidence *evidence;

    VEC(const struct assembly *) scopes, unbound_scopes; /* the first has them all */
    struct resolved_method *methods; /* by the model's id; at first without their own arguments */
    struct first_look *looks;        /* likewise */
    struct resolved_type *by_token;  /* by the model's type id */
    struct map confirmed;            /* assembly and token -> const struct type * */
    struct map traced_tokens;        /* assembly and the file's token -> the trace's */
    struct map instantiated; /* scopes that were read, and the types that they instantiate with */
    struct flat_names flat_names;
    struct interner owner_keys; /* so that each type name is parsed once */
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

static inline bool resolver_is_other_build(const struct resolver *resolver, uint32_t assembly)
{
    return resolver->builds[assembly].match == BUILD_OTHER ||
           resolver->evidence[assembly].is_contradicted;
}

/* ---- Among the resolver's own files */

#define RESOLVED ((struct outcome){NOT_OMITTED})

static inline struct resolved_method method_failed(enum npgo_omission omission, uint32_t culprit)
{
    return (struct resolved_method){NULL, {omission, culprit}};
}

static inline struct resolved_method method_found(const struct method *method)
{
    return method ? (struct resolved_method){method, RESOLVED}
                  : method_failed(NPGO_OMITTED_UNNAMEABLE, 0);
}

/* resolver.c. The owner's method at `token` in `scope`, if it is what the trace describes. */
typedef const struct method *method_test(struct resolver *resolver,
                                         const struct model_method *traced,
                                         const struct resolved_type *owner, uint32_t token);
/* The owner's one method that passes: in its own file, or else in another build of that. */
struct resolved_method resolver_search_owner(struct resolver *resolver,
                                             const struct model_method *traced,
                                             struct resolved_type owner, method_test *test);
/* The owner's method at `token`, if it has the traced name and number of type arguments. */
const struct method *resolver_namesake_at(const struct resolver *resolver,
                                          const struct model_method *traced,
                                          const struct resolved_type *owner, uint32_t token);

/* resolver_types.c. The type that a method's events name; NO_ARGUMENTS if they name none that can
 * be read. `guide` is the trace's description of the same type by tokens, or 0. */
struct resolved_type resolver_named_owner(struct resolver *resolver,
                                          const struct model_method *method);
struct resolved_type resolver_named_type(struct resolver *resolver,
                                         const struct traced_type *traced, uint32_t guide);
struct outcome resolver_list(struct resolver *resolver, uint32_t list,
                             const struct type_list **types);

/* resolver_trust.c. Why an assembly has no file, if it has none. */
struct outcome resolver_absence(const struct resolver *resolver, uint32_t assembly);
/* Why its tokens cannot be trusted, if they cannot. */
struct outcome resolver_doubt(const struct resolver *resolver, uint32_t assembly);
/* Notes that a name which the trace has at one token stands in the file at that or another. */
void resolver_witness(struct resolver *resolver, uint32_t assembly, uint32_t traced_token,
                      uint32_t token);
/* Notes that a name has shown what the token of a definition stands for. */
void resolver_confirm(struct resolver *resolver, const struct model_type *shape,
                      const struct resolved_type *definition);
/* Once all methods are weighed. */
void resolver_settle_trust(struct resolver *resolver, const struct method_selection *selection);
/* What the token of a definition stands for, if that can be known. */
struct resolved_type resolver_definition_at(struct resolver *resolver,
                                            const struct model_type *shape);

/* resolver_mono.c. Weighing gives the method without its own arguments; once all the evidence is
 * in, finishing instantiates it. */
struct resolved_method resolver_weigh_mono(struct resolver *resolver, uint32_t id);
struct resolved_method resolver_finish_mono(struct resolver *resolver, uint32_t id);
