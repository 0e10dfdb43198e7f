#include "profile/convert/resolver.h"

#include "profile/convert/traced_names.h"
#include "types/resolve.h"

typedef VEC(const struct type *) type_vec;

static struct resolved_type failed(enum npgo_omission omission, uint32_t culprit)
{
    return (struct resolved_type){NULL, {omission, culprit}};
}

static struct resolved_type made(const struct type *type)
{
    return type ? (struct resolved_type){type, RESOLVED} : failed(NPGO_OMITTED_UNNAMEABLE, 0);
}

static uint64_t token_key(uint32_t assembly, uint32_t token)
{
    return (uint64_t)assembly << 32 | token;
}

static struct outcome find_assembly(const struct resolver *resolver, uint32_t assembly)
{
    if (!assembly)
        return (struct outcome){NPGO_OMITTED_NO_MODULE};
    if (model_assembly(resolver->model, assembly)->is_dynamic)
        return (struct outcome){NPGO_OMITTED_DYNAMIC};
    return resolver->assemblies[assembly] ? RESOLVED
                                          : (struct outcome){NPGO_OMITTED_NO_ASSEMBLY, assembly};
}

struct outcome resolver_doubt(const struct resolver *resolver, uint32_t assembly)
{
    struct outcome found = find_assembly(resolver, assembly);
    if (found.omission != NOT_OMITTED ||
        (resolver->builds[assembly].match == BUILD_SAME && !resolver->is_contradicted[assembly]))
        return found;
    return (struct outcome){NPGO_OMITTED_UNCONFIRMED, assembly};
}

/* Builds without a PDB id cannot be told apart, until they give one name two tokens. */
void resolver_witness(struct resolver *resolver, uint32_t assembly, uint32_t traced_token,
                      uint32_t token)
{
    if (!traced_token)
        return;
    uint64_t *known = map_slot(&resolver->traced_tokens, token_key(assembly, token));
    resolver->is_mixed[assembly] |= *known && *known != traced_token;
    *known = traced_token;
}

void resolver_confirm(struct resolver *resolver, const struct model_type *shape,
                      const struct type *type)
{
    if (!shape->token)
        return;
    uint64_t *confirmed = map_slot(&resolver->confirmed, token_key(shape->assembly, shape->token));
    resolver->is_mixed[shape->assembly] |= *confirmed && *confirmed != (uintptr_t)type;
    *confirmed = (uintptr_t)type;
    if (type_assembly(type) == resolver->assemblies[shape->assembly])
        resolver_witness(resolver, shape->assembly, shape->token, type_token(type));
}

/* `definition` is NULL for an array, pointer or byref, whose element is the one part. */
static struct resolved_type compose(const struct model_type *shape, const struct type *definition,
                                    const struct type_list *parts)
{
    if (!parts)
        return made(NULL);
    if (shape->kind == MODEL_TYPE_DEFINITION)
        return type_arity(definition) == parts->count
                   ? made(type_instance(definition, parts))
                   : failed(parts->count ? NPGO_OMITTED_OTHER_BUILD : NPGO_OMITTED_NO_ARGUMENTS,
                            shape->assembly);
    if (shape->kind == MODEL_TYPE_VECTOR)
        return made(type_vector(parts->items[0]));
    if (shape->kind == MODEL_TYPE_ARRAY)
        return made(type_array(parts->items[0], shape->rank));
    return made((shape->kind == MODEL_TYPE_POINTER ? type_pointer : type_byref)(parts->items[0]));
}

/* ---- By name. `guide` is the trace's description of the same type by tokens, if it has one. */

/* With no guide, a name counts only if exactly one of the run's assemblies defines it. */
static struct resolved_type search_definition(struct resolver *resolver,
                                              const struct traced_type *traced)
{
    const struct type *found = NULL;
    uint32_t missing = 0;
    for (uint32_t id = 1; id <= resolver->model->assemblies.entries.count; id++) {
        const struct assembly *assembly = resolver->assemblies[id];
        const struct type *type = assembly ? traced_type_find(traced, assembly) : NULL;
        if (found && type && type != found)
            return failed(NPGO_OMITTED_AMBIGUOUS, 0);
        found = type ? type : found;
        missing += !assembly && resolver->builds[id].traced_path;
    }
    return found ? made(found)
                 : failed(missing ? NPGO_OMITTED_NO_ASSEMBLY : NPGO_OMITTED_NO_MODULE, 0);
}

static struct resolved_type find_definition(struct resolver *resolver,
                                            const struct traced_type *traced,
                                            const struct model_type *guide)
{
    struct outcome found = find_assembly(resolver, guide->assembly);
    if (!guide->assembly)
        return search_definition(resolver, traced);
    if (found.omission != NOT_OMITTED)
        return (struct resolved_type){NULL, found};
    const struct assembly *assembly = resolver->assemblies[guide->assembly];
    const struct type *type = traced_type_find(traced, assembly);
    if (!type || type_assembly(type) != assembly ||
        (guide->token && type_token(type) != guide->token))
        resolver->is_contradicted[guide->assembly] = true;
    if (!type)
        return failed(NPGO_OMITTED_OTHER_BUILD, guide->assembly);
    resolver_confirm(resolver, guide, type);
    return made(type);
}

static struct resolved_type resolve_named(struct resolver *resolver,
                                          const struct traced_type *traced, struct model_type guide)
{
    const struct type_table *table = &resolver->model->types;
    struct model_list guides = type_table_list(table, guide.arguments);
    if (guide.kind != traced->kind || (guide.token && guides.count != traced->argument_count))
        guide = (struct model_type){traced->kind};
    guide.rank = traced->rank;
    struct resolved_type definition = made(NULL);
    if (traced->kind == MODEL_TYPE_DEFINITION &&
        !(definition = find_definition(resolver, traced, &guide)).type)
        return definition;
    AUTO_VEC type_vec parts = {0};
    for (size_t i = 0; i < traced->argument_count; i++) {
        struct resolved_type part =
            resolve_named(resolver, traced->arguments[i],
                          guide.arguments ? *type_table_type(table, guides.items[i])
                                          : (struct model_type){MODEL_TYPE_OPAQUE});
        if (!vec_push(&parts, part.type))
            return part;
    }
    return compose(&guide, definition.type,
                   type_list_of(resolver->types, parts.items, parts.count));
}

struct resolved_type resolver_named_owner(struct resolver *resolver,
                                          const struct model_method *method)
{
    uint32_t key[] = {method->type_name, method->owner, method->assembly};
    uint32_t number = interner_add(&resolver->owner_keys, key, sizeof key);
    if (number > resolver->owners.count) {
        const struct traced_type *traced =
            traced_type_parse(model_name(resolver->model, method->type_name), &resolver->arena);
        struct model_type guide = {MODEL_TYPE_DEFINITION, method->assembly};
        if (method->owner)
            guide = *type_table_type(&resolver->model->types, method->owner);
        vec_push(&resolver->owners, traced ? resolve_named(resolver, traced, guide)
                                           : failed(NPGO_OMITTED_NO_ARGUMENTS, 0));
        arena_reset(&resolver->arena);
    }
    return resolver->owners.items[number - 1];
}

/* ---- By token */

static struct resolved_type definition_at(struct resolver *resolver, const struct model_type *shape)
{
    uint64_t confirmed = map_get(&resolver->confirmed, token_key(shape->assembly, shape->token));
    if (confirmed && !resolver->is_mixed[shape->assembly])
        return made((const struct type *)confirmed);
    struct outcome doubt = resolver_doubt(resolver, shape->assembly);
    if (doubt.omission != NOT_OMITTED)
        return (struct resolved_type){NULL, doubt};
    const struct assembly *assembly = resolver->assemblies[shape->assembly];
    if (!metadata_has(assembly_metadata(assembly), TABLE_TYPE_DEF, shape->token))
        return failed(NPGO_OMITTED_OTHER_BUILD, shape->assembly);
    return made(resolve_type(assembly, shape->token, NULL));
}

struct outcome resolver_list(struct resolver *resolver, uint32_t list,
                             const struct type_list **types)
{
    struct model_list ids = type_table_list(&resolver->model->types, list);
    AUTO_VEC type_vec parts = {0};
    for (size_t i = 0; i < ids.count; i++) {
        struct resolved_type part = resolver_type(resolver, ids.items[i]);
        if (!vec_push(&parts, part.type))
            return part.outcome;
    }
    *types = type_list_of(resolver->types, parts.items, parts.count);
    return *types ? RESOLVED : (struct outcome){NPGO_OMITTED_UNNAMEABLE};
}

static struct resolved_type resolve_by_token(struct resolver *resolver,
                                             const struct model_type *shape)
{
    struct resolved_type definition = made(NULL);
    if (shape->kind == MODEL_TYPE_OPAQUE || (shape->kind == MODEL_TYPE_DEFINITION &&
                                             !(definition = definition_at(resolver, shape)).type))
        return definition;
    const struct type_list *parts = NULL;
    struct outcome outcome = resolver_list(resolver, shape->arguments, &parts);
    return parts ? compose(shape, definition.type, parts) : (struct resolved_type){NULL, outcome};
}

struct resolved_type resolver_type(struct resolver *resolver, uint32_t id)
{
    if (!id)
        return made(NULL);
    if (!resolver->by_token[id].type)
        resolver->by_token[id] =
            resolve_by_token(resolver, type_table_type(&resolver->model->types, id));
    return resolver->by_token[id];
}
