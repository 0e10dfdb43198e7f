/* When a token that comes with no name may be taken at its word:
 *
 * - if a name in the same run has shown what it stands for;
 * - if the file is known to be the build that ran, and no name contradicts it;
 * - if the file was given for a build without a PDB id, many names confirm it and none contradicts
 *   it. Two builds can still differ in what is never named. So a type must then also be one that
 *   some code at hand instantiates with. */
#include "model/shelf.h"
#include "profile/convert/resolver.h"
#include "types/resolve.h"

static uint64_t token_key(uint32_t assembly, uint32_t token)
{
    return (uint64_t)assembly << 32 | token;
}

struct outcome resolver_absence(const struct resolver *resolver, uint32_t assembly)
{
    if (resolver->evidence[assembly].scope)
        return RESOLVED;
    if (!assembly || model_assembly_is_unnamed(resolver->model, assembly))
        return (struct outcome){NPGO_OMITTED_NO_MODULE, assembly};
    if (model_assembly(resolver->model, assembly)->is_dynamic)
        return (struct outcome){NPGO_OMITTED_DYNAMIC};
    return (struct outcome){NPGO_OMITTED_NO_ASSEMBLY, assembly};
}

struct outcome resolver_doubt(const struct resolver *resolver, uint32_t assembly)
{
    const struct evidence *evidence = &resolver->evidence[assembly];
    if (!evidence->scope)
        return resolver_absence(resolver, assembly);
    bool is_known = resolver->builds[assembly].match == BUILD_SAME || evidence->is_vouched;
    return is_known && !evidence->is_contradicted
               ? RESOLVED
               : (struct outcome){NPGO_OMITTED_UNCONFIRMED, assembly};
}

void resolver_witness(struct resolver *resolver, uint32_t assembly, uint32_t traced_token,
                      uint32_t token)
{
    if (!traced_token)
        return;
    struct evidence *evidence = &resolver->evidence[assembly];
    uint64_t *known = map_slot(&resolver->traced_tokens, token_key(assembly, token));
    evidence->is_mixed |= *known && *known != traced_token;
    evidence->agreeing += !*known && token == traced_token;
    *known = traced_token;
}

void resolver_confirm(struct resolver *resolver, const struct model_type *shape,
                      const struct resolved_type *definition)
{
    if (!shape->token)
        return;
    struct evidence *evidence = &resolver->evidence[shape->assembly];
    uint64_t *confirmed = map_slot(&resolver->confirmed, token_key(shape->assembly, shape->token));
    evidence->is_mixed |= *confirmed && *confirmed != (uintptr_t)definition->type;
    *confirmed = (uintptr_t)definition->type;
    if (definition->home.scope == evidence->scope)
        resolver_witness(resolver, shape->assembly, shape->token, definition->home.token);
}

/* ---- Files that names vouch for */

/* A trimmer writes a whole folder at once, so an assembly with few names is trusted only if the
 * rest of its folder is. */
static bool is_in_a_confirmed_folder(const struct resolver *resolver, uint32_t assembly)
{
    AUTO_FREE char *folder = path_folder(resolver->builds[assembly].file->path);
    size_t agreeing = 0;
    for (uint32_t id = 1; id <= resolver->model->assemblies.entries.count; id++) {
        if (resolver->builds[id].match != BUILD_OFFERED)
            continue;
        AUTO_FREE char *other = path_folder(resolver->builds[id].file->path);
        if (strcmp(folder, other) != 0)
            continue;
        if (resolver->evidence[id].is_contradicted)
            return false;
        agreeing += resolver->evidence[id].agreeing;
    }
    return agreeing >= MANY_NAMES;
}

static void note_parts(struct map *known, const struct type *type);

static void note_each(struct map *known, const struct type_list *types)
{
    for (uint32_t i = 0; i < types->count; i++)
        note_parts(known, types->items[i]);
}

static void note_parts(struct map *known, const struct type *type)
{
    if (!type || (*map_slot(known, (uintptr_t)type))++)
        return;
    if (type->kind == TYPE_INSTANCE) {
        note_parts(known, type->generic);
        note_each(known, type->arguments);
    } else if (type_is_array(type) || type->kind == TYPE_POINTER) {
        note_parts(known, type->element);
    }
}

static bool instantiates_with(struct resolver *resolver, const struct assembly *scope,
                              const struct type *type)
{
    if (!(*map_slot(&resolver->instantiated, (uintptr_t)scope))++) {
        struct token_range types = metadata_all(assembly_metadata(scope), TABLE_TYPE_SPEC);
        for (uint32_t token = types.first; token < types.end; token++)
            note_parts(&resolver->instantiated, resolve_type(scope, token, NULL));
        struct token_range methods = metadata_all(assembly_metadata(scope), TABLE_METHOD_SPEC);
        for (uint32_t token = methods.first; token < methods.end; token++) {
            const struct method *method = resolve_method_as_named(scope, token);
            if (method)
                note_each(&resolver->instantiated, method->arguments);
        }
    }
    return map_get(&resolver->instantiated, (uintptr_t)type);
}

static bool is_instantiated_with(struct resolver *resolver, const struct resolved_type *definition)
{
    if (instantiates_with(resolver, definition->home.scope, definition->type))
        return true;
    VEC_EACH (scope, &resolver->scopes)
        if (instantiates_with(resolver, *scope, definition->type))
            return true;
    return false;
}

/* ---- One run's names say nothing of another's tokens, where no PDB id ties the two. */

struct run_walk {
    struct resolver *resolver;
    struct map named; /* the model's types that this run names */
    bool forgets;
};

static void walk_list(struct run_walk *walk, uint32_t list);

static void walk_type(struct run_walk *walk, uint32_t id)
{
    struct resolver *resolver = walk->resolver;
    const struct model_type *shape = type_table_type(&resolver->model->types, id);
    uint64_t key = token_key(shape->assembly, shape->token);
    if (!walk->forgets)
        map_slot(&walk->named, key);
    else if (resolver->builds[shape->assembly].in_several_runs && !map_find(&walk->named, key))
        map_remove(&resolver->confirmed, key);
    walk_list(walk, shape->arguments);
}

static void walk_list(struct run_walk *walk, uint32_t list)
{
    struct model_list ids = type_table_list(&walk->resolver->model->types, list);
    for (size_t i = 0; i < ids.count; i++)
        walk_type(walk, ids.items[i]);
}

static void forget_what_a_run_does_not_confirm(struct resolver *resolver,
                                               const struct selected_run *selected)
{
    BORROWED *run = model_borrow(resolver->model, selected->run);
    struct run_walk walk = {resolver};
    VEC_EACH (code, &run->compilations) {
        const struct model_method *traced = model_method(resolver->model, code->method);
        if (resolver->methods[code->method].method && traced->owner)
            walk_type(&walk, traced->owner);
        if (resolver->looks[code->method].names_its_arguments)
            walk_list(&walk, traced->arguments);
    }
    walk.forgets = true;
    VEC_EACH (code, &run->compilations)
        walk_list(&walk, model_method(resolver->model, code->method)->arguments);
    map_free(&walk.named);
}

void resolver_settle_trust(struct resolver *resolver, const struct method_selection *selection)
{
    bool spans_runs = false;
    for (uint32_t id = 1; id <= resolver->model->assemblies.entries.count; id++) {
        const struct located_build *build = &resolver->builds[id];
        struct evidence *evidence = &resolver->evidence[id];
        spans_runs |= build->in_several_runs;
        evidence->is_mixed |= build->twice_in_a_run;
        evidence->is_vouched =
            build->match == BUILD_OFFERED && !evidence->is_mixed &&
            (evidence->agreeing >= MANY_NAMES || is_in_a_confirmed_folder(resolver, id));
    }
    VEC_EACH (run, &selection->runs)
        if (spans_runs)
            forget_what_a_run_does_not_confirm(resolver, run);
}

struct resolved_type resolver_definition_at(struct resolver *resolver,
                                            const struct model_type *shape)
{
    const struct evidence *evidence = &resolver->evidence[shape->assembly];
    const struct type *confirmed = (const struct type *)map_get(
        &resolver->confirmed, token_key(shape->assembly, shape->token));
    if (confirmed && !evidence->is_mixed)
        return (struct resolved_type){confirmed, RESOLVED,
                                      type_home_in(evidence->scope, confirmed)};
    struct outcome doubt = resolver_doubt(resolver, shape->assembly);
    if (doubt.omission != NOT_OMITTED)
        return (struct resolved_type){NULL, doubt};
    if (!metadata_has(assembly_metadata(evidence->scope), TABLE_TYPE_DEF, shape->token))
        return (struct resolved_type){NULL, {NPGO_OMITTED_OTHER_BUILD, shape->assembly}};
    struct resolved_type found = {resolve_type(evidence->scope, shape->token, NULL),
                                  RESOLVED,
                                  {evidence->scope, shape->token}};
    if (!found.type)
        return (struct resolved_type){NULL, {NPGO_OMITTED_UNNAMEABLE}};
    if (evidence->is_vouched && !is_instantiated_with(resolver, &found))
        return (struct resolved_type){NULL, {NPGO_OMITTED_UNCONFIRMED, shape->assembly}};
    return found;
}
