#include "profile/convert/resolver.h"

#include "base/pool.h"
#include "profile/convert/traced_names.h"
#include "types/resolve.h"

enum { CONSTRAINED_TO_CLASSES = 0x4, MOST_GUESSED_ARITY = 16, METHODS_PER_JOB = 2048 };

static struct resolved_method failed(enum npgo_omission omission, uint32_t culprit)
{
    return (struct resolved_method){NULL, {omission, culprit}};
}

static struct resolved_method found(const struct method *method)
{
    return method ? (struct resolved_method){method, RESOLVED} : failed(NPGO_OMITTED_UNNAMEABLE, 0);
}

static bool has_modifiers(const struct signature *signature)
{
    return (signature->result->traits | signature->parameters->traits) & HAS_MODIFIERS;
}

static bool has_traced_name(const struct model *model, const struct model_method *traced,
                            const struct metadata *file, uint32_t token)
{
    return strcmp(metadata_name_of(file, token), model_name(model, traced->name)) == 0;
}

static const struct method *find_at_own_token(const struct resolver *resolver,
                                              const struct model_method *traced,
                                              struct buffer *scratch)
{
    const struct model *model = resolver->model;
    const struct assembly *assembly = resolver->assemblies[traced->assembly];
    if (!assembly || token_table(traced->token) != TABLE_METHOD_DEF ||
        !has_traced_name(model, traced, assembly_metadata(assembly), traced->token))
        return NULL;
    const struct method *method = resolve_method(assembly, traced->token, NULL);
    return method && traced_signature_matches(model_name(model, traced->signature),
                                              method->declared, scratch)
               ? method
               : NULL;
}

/* Decoding and comparing signatures is most of the work. */
static void take_first_looks(void *context, size_t first, size_t end, unsigned worker)
{
    (void)worker;
    const struct resolver *resolver = context;
    const struct model *model = resolver->model;
    AUTO(buffer_free) struct buffer scratch = {0};
    for (uint32_t id = (uint32_t)first + 1; id <= end; id++) {
        const struct model_method *traced = model_method(model, id);
        resolver->looks[id] = (struct first_look){
            find_at_own_token(resolver, traced, &scratch),
            traced->identity == IDENTITY_DYNAMIC ||
                strcmp(model_name(model, traced->type_name), "dynamicClass") == 0,
            resolver_is_mono(resolver, traced),
        };
    }
}

static bool fits_arity(const struct model *model, const struct model_method *traced,
                       const struct method *method)
{
    return method &&
           (!traced->owner ||
            method->declared->arity == type_table_list(&model->types, traced->arguments).count);
}

/* The method at `token`, if it is the owner's and is what the trace describes. */
static const struct method *described_at(struct resolver *resolver,
                                         const struct model_method *traced,
                                         const struct type *owner, uint32_t token)
{
    const struct model *model = resolver->model;
    const struct metadata *file = type_metadata(owner);
    if (!has_traced_name(model, traced, file, token) ||
        metadata_owner_of(file, token) != type_token(owner))
        return NULL;
    const struct method *method = method_at(owner, token, NULL);
    if (!fits_arity(model, traced, method))
        return NULL;
    if (traced_signature_matches(model_name(model, traced->signature), method->declared,
                                 &resolver->scratch))
        return method;
    /* Runtimes before .NET 5 lose their place in a signature at a custom modifier. */
    bool is_own_token =
        token == traced->token && resolver->builds[traced->assembly].match == BUILD_SAME;
    return is_own_token && has_modifiers(method->declared) ? method : NULL;
}

static struct resolved_method
search_owner(struct resolver *resolver, const struct model_method *traced, const struct type *owner)
{
    const struct method *only = NULL;
    struct token_range tokens = metadata_methods_of(type_metadata(owner), type_token(owner));
    for (uint32_t token = tokens.first; token < tokens.end; token++) {
        const struct method *method = described_at(resolver, traced, owner, token);
        if (method && only)
            return failed(NPGO_OMITTED_AMBIGUOUS, 0);
        only = method ? method : only;
    }
    return only ? found(only) : failed(NPGO_OMITTED_OTHER_BUILD, traced->assembly);
}

static struct resolved_method resolve_by_name(struct resolver *resolver,
                                              const struct model_method *traced,
                                              const struct method *at_own_token)
{
    struct resolved_type owner = resolver_named_owner(resolver, traced);
    if (!owner.type || !type_token(owner.type))
        return (struct resolved_method){NULL, owner.type ? (struct outcome){NPGO_OMITTED_DYNAMIC}
                                                         : owner.outcome};
    if (traced->assembly && resolver->builds[traced->assembly].match != BUILD_OTHER) {
        const struct method *method = method_instance(at_own_token, owner.type, NULL);
        if (!fits_arity(resolver->model, traced, method))
            method = described_at(resolver, traced, owner.type, traced->token);
        if (method)
            return found(method);
        resolver->is_contradicted[traced->assembly] = true;
    }
    return search_owner(resolver, traced, owner.type);
}

static struct resolved_method resolve_by_token(struct resolver *resolver,
                                               const struct model_method *traced)
{
    struct outcome doubt = resolver_doubt(resolver, traced->assembly);
    if (doubt.omission != NOT_OMITTED)
        return (struct resolved_method){NULL, doubt};
    const struct assembly *assembly = resolver->assemblies[traced->assembly];
    const struct metadata *file = assembly_metadata(assembly);
    uint32_t owner_token = metadata_owner_of(file, traced->token);
    struct resolved_type owner = {resolve_type(assembly, owner_token, NULL), RESOLVED};
    if (traced->owner && !(owner = resolver_type(resolver, traced->owner)).type)
        return (struct resolved_method){NULL, owner.outcome};
    if (!owner.type || token_table(traced->token) != TABLE_METHOD_DEF ||
        type_metadata(owner.type) != file || type_token(owner.type) != owner_token ||
        (traced->name && !has_traced_name(resolver->model, traced, file, traced->token)))
        return failed(NPGO_OMITTED_OTHER_BUILD, traced->assembly);
    if (type_arity(owner.type) != type_arguments(owner.type)->count)
        return failed(NPGO_OMITTED_NO_ARGUMENTS, 0);
    return found(method_at(owner.type, traced->token, NULL));
}

/* With every parameter constrained to classes, there is only one body: the shared one. */
static const struct type_list *only_possible_arguments(const struct resolver *resolver,
                                                       const struct method *method)
{
    const struct metadata *file = type_metadata(method->owner);
    struct token_range parameters = metadata_generic_params_of(file, method_token(method));
    const struct type *arguments[MOST_GUESSED_ARITY];
    uint32_t count = parameters.end - parameters.first;
    if (!resolver->shares_code || count > MOST_GUESSED_ARITY)
        return NULL;
    for (uint32_t i = 0; i < count; i++) {
        if (!(metadata_generic_param(file, parameters.first + i).flags & CONSTRAINED_TO_CLASSES))
            return NULL;
        arguments[i] = type_canon(resolver->types);
    }
    return type_list_of(resolver->types, arguments, count);
}

static struct resolved_method instantiate(struct resolver *resolver,
                                          const struct model_method *traced,
                                          const struct method *method)
{
    if (!method->declared->arity)
        return traced->arguments ? failed(NPGO_OMITTED_OTHER_BUILD, traced->assembly)
                                 : found(method);
    const struct type_list *arguments = NULL;
    struct outcome outcome = {NPGO_OMITTED_NO_ARGUMENTS};
    if (traced->arguments)
        outcome = resolver_list(resolver, traced->arguments, &arguments);
    else
        arguments = only_possible_arguments(resolver, method);
    if (!arguments || !arguments->count)
        return (struct resolved_method){NULL, outcome};
    return found(method_instance(method, method->owner, arguments));
}

struct resolved_method resolver_method(struct resolver *resolver, uint32_t id)
{
    const struct model_method *traced = model_method(resolver->model, id);
    struct resolved_method definition = resolver->methods[id];
    if (resolver->looks[id].is_mono)
        return definition.method ? resolver_finish_mono(resolver, traced, definition.method)
                                 : definition;
    if (definition.outcome.omission == NPGO_OMITTED_NO_ARGUMENTS)
        definition = resolve_by_token(resolver, traced);
    return definition.method ? instantiate(resolver, traced, definition.method) : definition;
}

static struct resolved_method weigh(struct resolver *resolver, uint32_t id)
{
    const struct model_method *traced = model_method(resolver->model, id);
    if (resolver->looks[id].is_dynamic)
        return failed(NPGO_OMITTED_DYNAMIC, 0);
    if (resolver->looks[id].is_mono)
        return resolver_weigh_mono(resolver, traced);
    if (!traced->name)
        return failed(NPGO_OMITTED_NO_ARGUMENTS, 0);
    struct resolved_method named =
        resolve_by_name(resolver, traced, resolver->looks[id].at_own_token);
    if (named.method &&
        type_assembly(named.method->owner) == resolver->assemblies[traced->assembly])
        resolver_witness(resolver, traced->assembly, traced->token, method_token(named.method));
    return named;
}

static npgo_error *bind_assemblies(struct resolver *resolver,
                                   const struct method_selection *selection,
                                   struct locator *locator)
{
    size_t count = resolver->model->assemblies.entries.count;
    AUTO_FREE bool *wanted = NEW_ARRAY(bool, count + 1);
    VEC_EACH (run, &selection->runs) {
        resolver->shares_code &= run->run->runtime != MODEL_RUNTIME_MONO;
        VEC_EACH (module, &run->run->modules)
            wanted[module->assembly] = true;
    }
    TRY(locator_find_builds(locator, resolver->model, wanted, resolver->builds));
    for (size_t id = 1; id <= count; id++)
        if (resolver->builds[id].file)
            resolver->assemblies[id] = assembly_bind(resolver->types, resolver->builds[id].file);
    return NULL;
}

npgo_error *resolver_open(struct resolver *resolver, const struct model *model,
                          const struct method_selection *selection, struct locator *locator,
                          struct type_system *types)
{
    size_t assemblies = model->assemblies.entries.count + 1;
    *resolver = (struct resolver){
        .model = model,
        .types = types,
        .shares_code = true,
        .builds = NEW_ARRAY(struct located_build, assemblies),
        .assemblies = NEW_ARRAY(const struct assembly *, assemblies),
        .is_contradicted = NEW_ARRAY(bool, assemblies),
        .is_mixed = NEW_ARRAY(bool, assemblies),
        .methods = NEW_ARRAY(struct resolved_method, model->methods.count + 1),
        .looks = NEW_ARRAY(struct first_look, model->methods.count + 1),
        .by_token = NEW_ARRAY(struct resolved_type, model->types.types.entries.count + 1),
    };
    TRY(bind_assemblies(resolver, selection, locator));
    pool_run_batches(pool_core_count(), model->methods.count, METHODS_PER_JOB, take_first_looks,
                     resolver);
    for (uint32_t id = 1; id <= model->methods.count; id++)
        resolver->methods[id] = weigh(resolver, id);
    return NULL;
}

void resolver_close(struct resolver *resolver)
{
    free(resolver->builds);
    free(resolver->assemblies);
    free(resolver->is_contradicted);
    free(resolver->is_mixed);
    free(resolver->methods);
    free(resolver->looks);
    free(resolver->by_token);
    map_free(&resolver->confirmed);
    map_free(&resolver->traced_tokens);
    interner_free(&resolver->owner_keys);
    vec_free(&resolver->owners);
    arena_free(&resolver->arena);
    buffer_free(&resolver->scratch);
}
