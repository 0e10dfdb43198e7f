/* Methods as Mono's events describe them. Their signatures are instantiated, so those often name a
 * generic method's own type arguments, which CoreCLR's never do. */
#include "profile/convert/resolver.h"
#include "profile/mono.h"

/* Whether the tokens and the name could be of one type, whatever the files say. Mono gives no
 * tokens for what a pointer points to, nor for the arguments of an enum. */
static bool has_shape(const struct type_table *table, uint32_t id, const struct traced_type *traced)
{
    const struct model_type *shape = type_table_type(table, id);
    struct model_list parts = type_table_list(table, shape->arguments);
    if (shape->kind == MODEL_TYPE_OPAQUE)
        return true;
    if (shape->kind != traced->kind || (parts.count && parts.count != traced->argument_count))
        return false;
    for (size_t i = 0; i < parts.count; i++)
        if (!has_shape(table, parts.items[i], traced->arguments[i]))
            return false;
    return true;
}

static bool variable_agrees(struct resolver *resolver, const struct model_method *traced,
                            const struct type *owner, const struct spelled_variable *variable)
{
    if (variable->is_methods) {
        struct model_list ids = type_table_list(&resolver->model->types, traced->arguments);
        const struct traced_type *named = traced_type_parse_monos(variable->text, &resolver->arena);
        return !named || variable->index >= ids.count ||
               has_shape(&resolver->model->types, ids.items[variable->index], named);
    }
    if (variable->index >= type_arguments(owner)->count)
        return false;
    AUTO_FREE char *text = str_format("%.*s", (int)variable->text.size, variable->text.data);
    resolver->scratch.size = 0;
    mono_spell_type(&resolver->scratch, type_arguments(owner)->items[variable->index]);
    return strcmp(buffer_string(&resolver->scratch), text) == 0 ||
           strstr(text, MONO_SHARED_REFERENCE);
}

static bool spell_variables(struct resolver *resolver, const struct model_method *traced,
                            const struct method *method, spelled_variables *variables)
{
    return traced_signature_matches_monos(model_name(resolver->model, traced->signature),
                                          method->declared, variables, &resolver->scratch);
}

static const struct method *described_at(struct resolver *resolver,
                                         const struct model_method *traced,
                                         const struct resolved_type *owner, uint32_t token)
{
    const struct method *method = resolver_namesake_at(resolver, traced, owner, token);
    AUTO_VEC spelled_variables variables = {0};
    if (!method || !spell_variables(resolver, traced, method, &variables))
        return NULL;
    VEC_EACH (variable, &variables)
        if (!variable_agrees(resolver, traced, owner->type, variable))
            return NULL;
    return method;
}

/* NO_ARGUMENTS if the signature does not name it. */
static struct resolved_type named_argument(struct resolver *resolver,
                                           const spelled_variables *variables, uint32_t index,
                                           struct model_list ids)
{
    const struct traced_type *named = NULL;
    VEC_EACH (variable, variables)
        if (variable->is_methods && variable->index == index)
            named = traced_type_parse_monos(variable->text, &resolver->arena);
    return named ? resolver_named_type(resolver, named, index < ids.count ? ids.items[index] : 0)
                 : (struct resolved_type){NULL, {NPGO_OMITTED_NO_ARGUMENTS}};
}

/* Without `takes_tokens`, this only gathers what the names prove. */
static struct resolved_method instantiate(struct resolver *resolver,
                                          const struct model_method *traced,
                                          const struct method *method, bool takes_tokens)
{
    struct model_list ids = type_table_list(&resolver->model->types, traced->arguments);
    AUTO_VEC spelled_variables variables = {0};
    AUTO_VEC VEC(const struct type *) arguments = {0};
    if (!spell_variables(resolver, traced, method, &variables))
        variables.count = 0;
    struct outcome outcome = RESOLVED;
    for (uint32_t i = 0; i < MIN_OF(method->declared->arity, TYPE_MOST_PARTS); i++) {
        struct resolved_type argument = named_argument(resolver, &variables, i, ids);
        if (argument.outcome.omission == NPGO_OMITTED_NO_ARGUMENTS && takes_tokens && i < ids.count)
            argument = resolver_type(resolver, ids.items[i]);
        if (!vec_push(&arguments, argument.type))
            outcome = argument.outcome;
    }
    arena_reset(&resolver->arena);
    if (outcome.omission != NOT_OMITTED)
        return (struct resolved_method){NULL, outcome};
    const struct type_list *list = type_list_of(resolver->types, arguments.items, arguments.count);
    return method_found(list ? method_instance(method, method->owner, list) : NULL);
}

static struct resolved_method find_method(struct resolver *resolver,
                                          const struct model_method *traced,
                                          const struct resolved_type *owner)
{
    struct evidence *evidence = &resolver->evidence[traced->assembly];
    enum build_match match = resolver->builds[traced->assembly].match;
    const struct method *own = owner->home.scope == evidence->scope && match != BUILD_OTHER
                                   ? described_at(resolver, traced, owner, traced->token)
                                   : NULL;
    if (own) {
        resolver_witness(resolver, traced->assembly, traced->token, traced->token);
        return method_found(own);
    }
    struct resolved_method found = resolver_search_owner(resolver, traced, *owner, described_at);
    /* If the file is known to be the build that ran, a signature that fits no overload is our own
     * misspelling. */
    if (found.outcome.omission == NPGO_OMITTED_OTHER_BUILD && match == BUILD_SAME &&
        (own = resolver_namesake_at(resolver, traced, owner, traced->token)))
        return method_found(own);
    evidence->is_contradicted = true;
    return found;
}

struct resolved_method resolver_weigh_mono(struct resolver *resolver, uint32_t id)
{
    const struct model_method *traced = model_method(resolver->model, id);
    struct resolved_type owner = resolver_named_owner(resolver, traced);
    if (!owner.type || !owner.home.token)
        return owner.type ? method_failed(NPGO_OMITTED_DYNAMIC, 0)
                          : (struct resolved_method){NULL, owner.outcome};
    struct resolved_method found = find_method(resolver, traced, &owner);
    if (found.method && traced->arguments)
        resolver->looks[id].names_its_arguments =
            instantiate(resolver, traced, found.method, false).method;
    return found;
}

struct resolved_method resolver_finish_mono(struct resolver *resolver, uint32_t id)
{
    const struct model_method *traced = model_method(resolver->model, id);
    struct resolved_method found = resolver->methods[id];
    /* Overloads can read alike once instantiated, and then only a token tells them apart. */
    if (found.method && resolver->evidence[traced->assembly].is_contradicted)
        found = resolver_search_owner(resolver, traced, resolver_named_owner(resolver, traced),
                                      described_at);
    return found.method && found.method->declared->arity
               ? instantiate(resolver, traced, found.method, true)
               : found;
}
