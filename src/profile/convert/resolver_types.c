#include "profile/convert/resolver.h"

#include "base/text.h"
#include "profile/mono.h"
#include "types/resolve.h"

#include <strings.h>

typedef VEC(const struct type *) type_vec;

static struct resolved_type failed(enum npgo_omission omission, uint32_t culprit)
{
    return (struct resolved_type){NULL, {omission, culprit}};
}

static struct resolved_type made(const struct type *type)
{
    return type ? (struct resolved_type){type, RESOLVED} : failed(NPGO_OMITTED_UNNAMEABLE, 0);
}

/* `definition` has no type for an array, pointer or byref, whose element is the one part. */
static struct resolved_type compose(const struct model_type *shape, struct resolved_type definition,
                                    const struct type_list *parts)
{
    if (!parts)
        return made(NULL);
    if (shape->kind == MODEL_TYPE_VECTOR)
        return made(type_vector(parts->items[0]));
    if (shape->kind == MODEL_TYPE_ARRAY)
        return made(type_array(parts->items[0], shape->rank));
    if (shape->kind != MODEL_TYPE_DEFINITION)
        return made(
            (shape->kind == MODEL_TYPE_POINTER ? type_pointer : type_byref)(parts->items[0]));
    struct type_home home = definition.home;
    if (home.token && metadata_arity_of(assembly_metadata(home.scope), home.token) != parts->count)
        return failed(parts->count ? NPGO_OMITTED_OTHER_BUILD : NPGO_OMITTED_NO_ARGUMENTS,
                      parts->count ? shape->assembly : 0);
    struct resolved_type instance = made(type_instance(definition.type, parts));
    instance.home = home;
    return instance;
}

/* ---- By name. `guide` is the trace's description of the same type by tokens, if it has one. */

/* OTHER_BUILD if the scope has no such type. */
static struct resolved_type find_in(struct resolver *resolver, const struct traced_type *traced,
                                    const struct assembly *scope, uint32_t likely)
{
    struct type_home home = traced->flat_name
                                ? (struct type_home){scope, flat_names_find(&resolver->flat_names,
                                                                            traced, scope, likely)}
                                : traced_type_find(traced, scope);
    if (home.token == SEVERAL_TYPES)
        return failed(NPGO_OMITTED_AMBIGUOUS, 0);
    const struct type *type = home.token ? resolve_type(home.scope, home.token, NULL) : NULL;
    return type ? (struct resolved_type){type, RESOLVED, home}
                : failed(NPGO_OMITTED_OTHER_BUILD, 0);
}

/* With no guide, a name counts only if exactly one of the run's assemblies defines it. `assembly`
 * narrows that to the builds of one. */
static struct resolved_type search_definition(struct resolver *resolver,
                                              const struct traced_type *traced,
                                              const struct assembly *assembly)
{
    struct resolved_type only = failed(NPGO_OMITTED_OTHER_BUILD, 0);
    VEC_EACH (scope, &resolver->scopes) {
        if (assembly && strcasecmp(assembly_name(*scope), assembly_name(assembly)) != 0)
            continue;
        struct resolved_type found = find_in(resolver, traced, *scope, 0);
        if (found.outcome.omission == NPGO_OMITTED_AMBIGUOUS ||
            (only.type && found.type && found.type != only.type))
            return failed(NPGO_OMITTED_AMBIGUOUS, 0);
        only = only.type ? only : found;
    }
    return only;
}

/* For a module that the trace never names, and that has no method to know it by. */
static struct resolved_type search_references(struct resolver *resolver,
                                              const struct traced_type *traced,
                                              const struct model_type *guide)
{
    struct resolved_type only = failed(NPGO_OMITTED_NO_MODULE, guide->assembly);
    const char *name = traced->flat_name ? traced->flat_name : traced->path[0];
    if (!guide->token || *name == '<') /* generated types are alike in many assemblies */
        return only;
    for (uint32_t number = 1; (name = references_name_at(resolver->references, number)); number++) {
        struct candidates files = references_named(resolver->references, name);
        if (!files.count)
            continue;
        const struct assembly *assembly = assembly_named(resolver->types, files.items[0]->name);
        struct resolved_type found = find_in(resolver, traced, assembly, guide->token);
        if (found.home.token != guide->token || found.type == only.type)
            continue;
        if (only.type)
            return failed(NPGO_OMITTED_AMBIGUOUS, 0);
        only = found;
    }
    return only;
}

/* Mono calls a variable of shared code after what it stands for: T_REF, T_INT, TKey_GSHAREDVT. */
static bool is_shared_variable(const char *name)
{
    const char *kind = name ? strrchr(name, '_') : NULL;
    return kind && !strchr(name, '.') && !strpbrk(kind, "abcdefghijklmnopqrstuvwxyz");
}

static struct resolved_type find_without_module(struct resolver *resolver,
                                                const struct traced_type *traced,
                                                const struct model_type *guide)
{
    if (guide->assembly)
        return search_references(resolver, traced, guide);
    struct resolved_type found = search_definition(resolver, traced, NULL);
    if (found.outcome.omission != NPGO_OMITTED_OTHER_BUILD)
        return found;
    /* The code for object is the very code that all reference types share. */
    if (is_shared_variable(traced->flat_name))
        return made(text_ends_with(traced->flat_name, MONO_SHARED_REFERENCE)
                        ? type_primitive(resolver->types, ELEMENT_OBJECT)
                        : NULL);
    for (uint32_t id = 1; id <= resolver->model->assemblies.entries.count; id++)
        if (!resolver->builds[id].file && resolver->builds[id].traced_path)
            return failed(NPGO_OMITTED_NO_ASSEMBLY, 0);
    return failed(NPGO_OMITTED_NO_MODULE, 0);
}

static struct resolved_type find_definition(struct resolver *resolver,
                                            const struct traced_type *traced,
                                            const struct model_type *guide)
{
    struct outcome absence = resolver_absence(resolver, guide->assembly);
    if (absence.omission == NPGO_OMITTED_NO_MODULE)
        return find_without_module(resolver, traced, guide);
    if (absence.omission != NOT_OMITTED)
        return (struct resolved_type){NULL, absence};
    struct evidence *evidence = &resolver->evidence[guide->assembly];
    struct resolved_type found = find_in(resolver, traced, evidence->scope, guide->token);
    if (found.outcome.omission == NPGO_OMITTED_AMBIGUOUS && !guide->token)
        return found;
    if (found.home.scope != evidence->scope || (guide->token && found.home.token != guide->token))
        evidence->is_contradicted = true;
    if (!found.type)
        found = search_definition(resolver, traced, evidence->scope);
    if (!found.type)
        return failed(found.outcome.omission, guide->assembly);
    resolver_confirm(resolver, guide, &found);
    return found;
}

static struct resolved_type resolve_named(struct resolver *resolver,
                                          const struct traced_type *traced, struct model_type guide)
{
    struct model_list guides = type_table_list(&resolver->model->types, guide.arguments);
    /* Mono gives an enum inside a generic type no arguments. */
    bool may_lack_arguments = !guide.token || traced->flat_name;
    if (guide.kind != traced->kind ||
        (guides.count != traced->argument_count && (guides.count || !may_lack_arguments)))
        guide = (struct model_type){traced->kind};
    guide.rank = traced->rank;
    struct resolved_type definition = made(NULL);
    if (traced->kind == MODEL_TYPE_DEFINITION &&
        !(definition = find_definition(resolver, traced, &guide)).type)
        return definition;
    AUTO_VEC type_vec parts = {0};
    for (size_t i = 0; i < traced->argument_count; i++) {
        struct resolved_type part = resolver_named_type(resolver, traced->arguments[i],
                                                        guide.arguments ? guides.items[i] : 0);
        if (!vec_push(&parts, part.type))
            return part;
    }
    return compose(&guide, definition, type_list_of(resolver->types, parts.items, parts.count));
}

struct resolved_type resolver_named_type(struct resolver *resolver,
                                         const struct traced_type *traced, uint32_t guide)
{
    return resolve_named(resolver, traced,
                         guide ? *type_table_type(&resolver->model->types, guide)
                               : (struct model_type){MODEL_TYPE_OPAQUE});
}

struct resolved_type resolver_named_owner(struct resolver *resolver,
                                          const struct model_method *method)
{
    uint32_t key[] = {method->type_name, method->owner, method->assembly};
    uint32_t number = interner_add(&resolver->owner_keys, key, sizeof key);
    if (number > resolver->owners.count) {
        const char *name = model_name(resolver->model, method->type_name);
        const struct traced_type *traced =
            model_names_are_monos(resolver->model, method)
                ? traced_type_parse_monos(bytes_of(name), &resolver->arena)
                : traced_type_parse(name, &resolver->arena);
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
    if (shape->kind == MODEL_TYPE_OPAQUE ||
        (shape->kind == MODEL_TYPE_DEFINITION &&
         !(definition = resolver_definition_at(resolver, shape)).type))
        return definition;
    const struct type_list *parts = NULL;
    struct outcome outcome = resolver_list(resolver, shape->arguments, &parts);
    return parts ? compose(shape, definition, parts) : (struct resolved_type){NULL, outcome};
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
