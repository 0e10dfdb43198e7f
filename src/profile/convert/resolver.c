#include "profile/convert/resolver.h"

#include "base/pool.h"
#include "types/resolve.h"

enum { MOST_GUESSED_ARITY = 16, METHODS_PER_JOB = 2048 };
enum { FIRST_WITH_RUNTIME_ASYNC = 11 };

static bool has_modifiers(const struct signature *signature)
{
    return (signature->result->traits | signature->parameters->traits) & HAS_MODIFIERS;
}

static bool has_traced_name(const struct model *model, const struct model_method *traced,
                            const struct metadata *file, uint32_t token)
{
    return strcmp(metadata_name_of(file, token), model_name(model, traced->name)) == 0;
}

static bool has_traced_signature(const struct resolver *resolver, const struct model_method *traced,
                                 const struct method *method, struct buffer *scratch)
{
    bool or_async_variant =
        resolver->has_async_variants || resolver->builds[traced->assembly].match == BUILD_SAME;
    return traced_signature_matches(model_name(resolver->model, traced->signature),
                                    method->declared, or_async_variant, scratch);
}

static const struct method *find_at_own_token(const struct resolver *resolver,
                                              const struct model_method *traced,
                                              struct buffer *scratch)
{
    const struct assembly *scope = resolver->evidence[traced->assembly].scope;
    if (!scope || token_table(traced->token) != TABLE_METHOD_DEF ||
        !has_traced_name(resolver->model, traced, assembly_metadata(scope), traced->token))
        return NULL;
    const struct method *method = resolve_method_as_named(scope, traced->token);
    return method && has_traced_signature(resolver, traced, method, scratch) ? method : NULL;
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
        bool is_mono = model_names_are_monos(model, traced);
        resolver->looks[id] = (struct first_look){
            is_mono ? NULL : find_at_own_token(resolver, traced, &scratch),
            traced->identity == IDENTITY_DYNAMIC ||
                strcmp(model_name(model, traced->type_name), "dynamicClass") == 0,
            is_mono,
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

const struct method *resolver_namesake_at(const struct resolver *resolver,
                                          const struct model_method *traced,
                                          const struct resolved_type *owner, uint32_t token)
{
    const struct metadata *file = assembly_metadata(owner->home.scope);
    if (token_table(token) != TABLE_METHOD_DEF ||
        !has_traced_name(resolver->model, traced, file, token))
        return NULL;
    const struct method *method =
        method_instance(resolve_method_as_named(owner->home.scope, token), owner->type, NULL);
    return fits_arity(resolver->model, traced, method) ? method : NULL;
}

static const struct method *described_at(struct resolver *resolver,
                                         const struct model_method *traced,
                                         const struct resolved_type *owner, uint32_t token)
{
    const struct method *method = resolver_namesake_at(resolver, traced, owner, token);
    if (!method || has_traced_signature(resolver, traced, method, &resolver->scratch))
        return method;
    /* Runtimes before .NET 5 lose their place in a signature at a custom modifier. */
    bool is_own_token = token == traced->token &&
                        owner->home.scope == resolver->evidence[traced->assembly].scope &&
                        resolver->builds[traced->assembly].match == BUILD_SAME;
    return is_own_token && has_modifiers(method->declared) ? method : NULL;
}

static struct resolved_method search_home(struct resolver *resolver,
                                          const struct model_method *traced,
                                          const struct resolved_type *owner, method_test *test)
{
    const struct method *only = NULL;
    struct token_range tokens =
        metadata_methods_of(assembly_metadata(owner->home.scope), owner->home.token);
    for (uint32_t token = tokens.first; token < tokens.end; token++) {
        const struct method *method = test(resolver, traced, owner, token);
        if (method && only)
            return method_failed(NPGO_OMITTED_AMBIGUOUS, traced->assembly);
        only = method ? method : only;
    }
    return only ? method_found(only) : method_failed(NPGO_OMITTED_OTHER_BUILD, traced->assembly);
}

struct resolved_method resolver_search_owner(struct resolver *resolver,
                                             const struct model_method *traced,
                                             struct resolved_type owner, method_test *test)
{
    struct resolved_method found = search_home(resolver, traced, &owner, test);
    VEC_EACH (scope, &resolver->scopes) {
        if (found.outcome.omission != NPGO_OMITTED_OTHER_BUILD || !resolver->unbound_scopes.count)
            break;
        owner.home = type_home_in(*scope, owner.type);
        if (owner.home.scope == *scope)
            found = search_home(resolver, traced, &owner, test);
    }
    return found;
}

static struct resolved_method resolve_by_name(struct resolver *resolver,
                                              const struct model_method *traced,
                                              const struct method *at_own_token)
{
    struct resolved_type owner = resolver_named_owner(resolver, traced);
    if (!owner.type || !owner.home.token)
        return owner.type ? method_failed(NPGO_OMITTED_DYNAMIC, 0)
                          : (struct resolved_method){NULL, owner.outcome};
    struct evidence *evidence = &resolver->evidence[traced->assembly];
    if (evidence->scope && resolver->builds[traced->assembly].match != BUILD_OTHER) {
        const struct method *method = method_instance(at_own_token, owner.type, NULL);
        if (!fits_arity(resolver->model, traced, method))
            method = described_at(resolver, traced, &owner, traced->token);
        if (method) {
            resolver_witness(resolver, traced->assembly, traced->token, traced->token);
            return method_found(method);
        }
        evidence->is_contradicted = true;
    }
    struct resolved_method found = resolver_search_owner(resolver, traced, owner, described_at);
    if (found.method && type_assembly(owner.type) == evidence->scope && method_token(found.method))
        resolver_witness(resolver, traced->assembly, traced->token, method_token(found.method));
    return found;
}

static struct resolved_method resolve_by_token(struct resolver *resolver,
                                               const struct model_method *traced)
{
    struct outcome doubt = resolver_doubt(resolver, traced->assembly);
    if (doubt.omission != NOT_OMITTED)
        return (struct resolved_method){NULL, doubt};
    const struct assembly *scope = resolver->evidence[traced->assembly].scope;
    const struct metadata *file = assembly_metadata(scope);
    const struct method *method = token_table(traced->token) == TABLE_METHOD_DEF
                                      ? resolve_method_as_named(scope, traced->token)
                                      : NULL;
    if (!method || (traced->name && !has_traced_name(resolver->model, traced, file, traced->token)))
        return method_failed(NPGO_OMITTED_OTHER_BUILD, traced->assembly);
    uint32_t owner_token = metadata_owner_of(file, traced->token);
    const struct model_type *shape =
        traced->owner ? type_table_type(&resolver->model->types, traced->owner) : NULL;
    const struct type_list *arguments = NULL;
    struct outcome outcome = resolver_list(resolver, shape ? shape->arguments : 0, &arguments);
    if (!arguments)
        return (struct resolved_method){NULL, outcome};
    if (shape && (shape->token != owner_token || shape->assembly != traced->assembly))
        return method_failed(NPGO_OMITTED_OTHER_BUILD, traced->assembly);
    if (metadata_arity_of(file, owner_token) != arguments->count)
        return method_failed(NPGO_OMITTED_NO_ARGUMENTS, 0);
    return method_found(method_instance(method, type_instance(method->owner, arguments), NULL));
}

/* With every parameter constrained to classes, there is only one body: the shared one. */
static const struct type_list *only_possible_arguments(const struct resolver *resolver,
                                                       const struct method *method)
{
    const struct metadata *file = type_metadata(method->owner);
    if (!method_token(method))
        return NULL;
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
        return traced->arguments ? method_failed(NPGO_OMITTED_OTHER_BUILD, traced->assembly)
                                 : method_found(method);
    const struct type_list *arguments = NULL;
    struct outcome outcome = {NPGO_OMITTED_NO_ARGUMENTS};
    if (traced->arguments)
        outcome = resolver_list(resolver, traced->arguments, &arguments);
    else
        arguments = only_possible_arguments(resolver, method);
    if (!arguments || !arguments->count)
        return (struct resolved_method){NULL, outcome};
    return method_found(method_instance(method, method->owner, arguments));
}

struct resolved_method resolver_method(struct resolver *resolver, uint32_t id)
{
    const struct model_method *traced = model_method(resolver->model, id);
    struct resolved_method definition = resolver->methods[id];
    if (resolver->looks[id].is_mono && definition.method)
        return resolver_finish_mono(resolver, id);
    if (definition.outcome.omission == NPGO_OMITTED_NO_ARGUMENTS)
        definition = resolve_by_token(resolver, traced);
    return definition.method ? instantiate(resolver, traced, definition.method) : definition;
}

static struct resolved_method weigh(struct resolver *resolver, uint32_t id)
{
    const struct model_method *traced = model_method(resolver->model, id);
    if (resolver->looks[id].is_dynamic)
        return method_failed(NPGO_OMITTED_DYNAMIC, 0);
    if (resolver->looks[id].is_mono)
        return resolver_weigh_mono(resolver, id);
    if (!traced->name)
        return method_failed(NPGO_OMITTED_NO_ARGUMENTS, 0);
    return resolve_by_name(resolver, traced, resolver->looks[id].at_own_token);
}

static const struct assembly *scope_for(struct resolver *resolver, const struct metadata *file)
{
    VEC_EACH (scope, &resolver->scopes)
        if (assembly_metadata(*scope) == file)
            return *scope;
    const struct assembly *scope = assembly_bind(resolver->types, file);
    if (!scope)
        scope = vec_push(&resolver->unbound_scopes, scope_open(resolver->types, file));
    return vec_push(&resolver->scopes, scope);
}

static npgo_error *bind_assemblies(struct resolver *resolver,
                                   const struct method_selection *selection,
                                   struct locator *locator)
{
    size_t count = resolver->model->assemblies.entries.count;
    AUTO_FREE bool *wanted = NEW_ARRAY(bool, count + 1);
    VEC_EACH (each, &selection->runs) {
        const struct run_facts *run = run_facts(each->run);
        long version = strtol(model_text(resolver->model, run->runtime_version), NULL, 10);
        resolver->has_async_variants |= !version || version >= FIRST_WITH_RUNTIME_ASYNC;
        resolver->shares_code &= run->runtime != MODEL_RUNTIME_MONO;
        VEC_EACH (module, &run->modules)
            wanted[module->assembly] = true;
    }
    TRY(locator_find_builds(locator, resolver->model, wanted, resolver->builds));
    for (size_t id = 1; id <= count; id++)
        if (resolver->builds[id].file)
            resolver->evidence[id].scope = scope_for(resolver, resolver->builds[id].file);
    VEC_EACH (file, &locator->other_files)
        scope_for(resolver, *file);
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
        .references = locator->references,
        .shares_code = true,
        .builds = NEW_ARRAY(struct located_build, assemblies),
        .evidence = NEW_ARRAY(struct evidence, assemblies),
        .methods = NEW_ARRAY(struct resolved_method, model->methods.count + 1),
        .looks = NEW_ARRAY(struct first_look, model->methods.count + 1),
        .by_token = NEW_ARRAY(struct resolved_type, model->types.types.entries.count + 1),
    };
    TRY(bind_assemblies(resolver, selection, locator));
    pool_run_batches(pool_core_count(), model->methods.count, METHODS_PER_JOB, take_first_looks,
                     resolver);
    for (uint32_t id = 1; id <= model->methods.count; id++)
        resolver->methods[id] = weigh(resolver, id);
    resolver_settle_trust(resolver, selection);
    return NULL;
}

void resolver_close(struct resolver *resolver)
{
    free(resolver->builds);
    free(resolver->evidence);
    VEC_EACH (scope, &resolver->unbound_scopes)
        scope_close(*scope);
    vec_free(&resolver->unbound_scopes);
    vec_free(&resolver->scopes);
    map_free(&resolver->instantiated);
    flat_names_free(&resolver->flat_names);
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
