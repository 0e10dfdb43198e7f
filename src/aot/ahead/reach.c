#include "aot/ahead/walk.h"
#include "types/resolve.h"

struct reaches *reaches_new(const struct assembly *active)
{
    struct reaches *reaches = NEW(struct reaches);
    reaches->core = assembly_core(active->system);
    reaches->active = active;
    vec_push(&reaches->assemblies, NULL);
    return reaches;
}

void reaches_free(struct reaches *reaches)
{
    VEC_EACH (manifest, &reaches->manifests) {
        if (*manifest)
            metadata_close(*manifest);
    }
    vec_free(&reaches->manifests);
    arena_free(&reaches->arena);
    vec_free(&reaches->assemblies);
    dense_map_free(&reaches->numbers);
    dense_map_free(&reaches->versions);
    map_free(&reaches->known);
    map_free(&reaches->virtuals);
    free(reaches);
}

#define VERSION_OF(row)                                                                            \
    ((uint64_t)(row).major << 48 | (uint64_t)(row).minor << 32 | (row).build << 16 | (row).revision)

void reaches_note_references(struct reaches *reaches, const struct metadata *file)
{
    struct token_range references = metadata_all(file, TABLE_ASSEMBLY_REF);
    for (uint32_t token = references.first; token < references.end; token++) {
        uint32_t id = assembly_named(reaches->core->system, metadata_name_of(file, token))->id;
        struct assembly_ref_row row = metadata_assembly_ref(file, token);
        dense_map_set(&reaches->versions, id,
                      MAX_OF(VERSION_OF(row), dense_map_get(&reaches->versions, id)));
    }
}

/* Taking a type's handle runs the initializer of its module, and no API tells whether that has run.
 */
static bool can_be_awaited(const struct reaches *reaches, const struct assembly *assembly)
{
    const struct metadata *file = assembly_metadata(assembly);
    if (!file || reaches->assemblies.count == REACH_MOST_ASSEMBLIES)
        return false;
    struct assembly_row row = metadata_assembly(file, token_of(TABLE_ASSEMBLY, 1));
    const struct type *module = resolve_type(assembly, token_of(TABLE_TYPE_DEF, 1), NULL);
    return VERSION_OF(row) >= dense_map_get(&reaches->versions, assembly->id) &&
           (assembly == reaches->active || !module || !type_has_initializer(module));
}

uint32_t reaches_number(struct reaches *reaches, const struct assembly *assembly)
{
    if (!dense_map_get(&reaches->numbers, assembly->id)) {
        uint32_t number = can_be_awaited(reaches, assembly) ? reaches->assemblies.count : 0;
        if (number)
            vec_push(&reaches->assemblies, assembly);
        dense_map_set(&reaches->numbers, assembly->id, number + 1);
    }
    return dense_map_get(&reaches->numbers, assembly->id) - 1;
}

uint32_t reaches_count(const struct reaches *reaches)
{
    return reaches->assemblies.count;
}

const struct assembly *reaches_assembly(const struct reaches *reaches, uint32_t number)
{
    return reaches->assemblies.items[number];
}

void walk_forbid(struct walk *walk)
{
    reach_add(walk->reach, REACH_FORBIDDEN);
}

void walk_assembly(struct walk *walk, const struct assembly *assembly)
{
    if (assembly != walk->reaches->core)
        reach_add(walk->reach,
                  assembly ? reaches_number(walk->reaches, assembly) : REACH_FORBIDDEN);
}

void walk_definition(struct walk *walk, const struct assembly *assembly, uint32_t type_def)
{
    struct reaches *reaches = walk->reaches;
    if (assembly == reaches->core)
        return;
    /* A call with varargs has a method where its type would be, and `known` has those too. */
    if (token_table(type_def) != TABLE_TYPE_DEF || !token_row(type_def)) {
        walk_forbid(walk);
        return;
    }
    uint64_t *known = map_slot(&reaches->known, key_of(assembly, type_def));
    struct definition *definition = (struct definition *)(uintptr_t)*known;
    if (!definition) {
        definition = ARENA_NEW(&reaches->arena, struct definition);
        *definition = (struct definition){assembly, type_def};
        *known = (uintptr_t)definition;
    }
    if (definition->is_complete)
        reach_join(walk->reach, &definition->reach);
    else
        vec_push(&walk->loaded, definition);
}

static void visit(struct reaches *reaches, struct definition *definition)
{
    struct walk walk = {reaches, &definition->reach};
    walk_inside(&walk, definition->assembly, definition->token);
    definition->other_count = walk.loaded.count;
    if (walk.loaded.count)
        definition->others = ARENA_COPY_VEC(&reaches->arena, &walk.loaded);
    definition->is_visited = true;
    vec_free(&walk.loaded);
}

/* Types name each other in circles, so only the one that is asked about becomes complete. */
static void complete(struct reaches *reaches, struct definition *first)
{
    AUTO_VEC definition_vec queue = {0};
    vec_push(&queue, first);
    first->mark = ++reaches->mark;
    for (size_t i = 0; i < queue.count; i++) {
        struct definition *each = queue.items[i];
        if (!each->is_visited)
            visit(reaches, each);
        reach_join(&first->reach, &each->reach);
        for (uint32_t other = 0; !each->is_complete && other < each->other_count; other++) {
            if (each->others[other]->mark != reaches->mark)
                vec_push(&queue, each->others[other])->mark = reaches->mark;
        }
    }
    first->is_complete = true;
}

void walk_finish(struct walk *walk)
{
    VEC_EACH (definition, &walk->loaded) {
        if (!(*definition)->is_complete)
            complete(walk->reaches, *definition);
        reach_join(walk->reach, &(*definition)->reach);
    }
    vec_free(&walk->loaded);
}

static void reach_types(struct reaches *reaches, struct reach *reach, const struct type_list *types)
{
    for (uint32_t i = 0; i < types->count; i++)
        reach_type(reaches, reach, types->items[i]);
}

void reach_type(struct reaches *reaches, struct reach *reach, const struct type *type)
{
    while (type->kind >= TYPE_VECTOR && type->kind <= TYPE_BYREF)
        type = type->element;
    if (type->kind > TYPE_INSTANCE) {
        reach_add(reach, REACH_FORBIDDEN);
        return;
    }
    reach_types(reaches, reach, type_arguments(type));
    struct walk walk = {reaches, reach};
    if (!type->primitive && type != type_canon(type->system))
        walk_definition(&walk, type_assembly(type), type_token(type));
    walk_finish(&walk);
}

/* A reference by name, and an image's entry for an instantiation, are compared with the signature.
 */
void reach_method(struct reaches *reaches, struct reach *reach, const struct method *method)
{
    reach_type(reaches, reach, method->owner);
    reach_types(reaches, reach, method->arguments);
    struct walk walk = {reaches, reach};
    if (method_token(method))
        walk_member_token(&walk, type_assembly(method->owner), method_token(method),
                          FINDS | LOADS_STRUCTS);
    walk_finish(&walk);
}

/* The runtime loads the types that the IL names, to compare them with ours. */
static void reach_checked_body(struct reaches *reaches, struct reach *reach,
                               const struct method *method)
{
    const struct assembly *assembly = type_assembly(method->owner);
    if (assembly == reaches->core)
        return;
    uint64_t key = key_of(assembly, method_token(method));
    struct reach *known = (struct reach *)(uintptr_t)map_get(&reaches->known, key);
    if (!known) {
        struct walk walk = {reaches, known = ARENA_NEW(&reaches->arena, struct reach)};
        walk_body(&walk, method);
        walk_finish(&walk);
        *map_slot(&reaches->known, key) = (uintptr_t)known;
    }
    reach_join(reach, known);
}

void reach_need(struct reaches *reaches, struct reach *reach, const struct need *need)
{
    const struct field *field = need_field(need);
    const struct method *method = need_method(need);
    if (need->kind == NEED_IMPORT) /* it would ask the app's resolvers for a native library */
        reach_add(reach, REACH_FORBIDDEN);
    if (need->type)
        reach_type(reaches, reach, need->type);
    if (method)
        reach_method(reaches, reach, method);
    if (need->kind == NEED_SAME_BODY || need->kind == NEED_SAME_BUILD)
        reach_checked_body(reaches, reach, method);
    if (field) {
        struct walk walk = {reaches, reach};
        reach_type(reaches, reach, field->owner);
        walk_member_token(&walk, type_assembly(field->owner), field->token, FINDS);
        walk_finish(&walk);
    }
}
