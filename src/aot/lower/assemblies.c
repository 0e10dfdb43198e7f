/* What lowering needs to know of a whole assembly, found once for each thread. */
#include "aot/lower/state.h"

/* DebuggableAttribute takes its modes, or two bools: tracking, and that optimizations are off. The
 * second byte tells either way. The runtime heeds it only together with tracking. */
static bool is_debug_build(const struct metadata *file)
{
    uint32_t attribute = metadata_find_attribute(file, token_of(TABLE_ASSEMBLY, 1),
                                                 "System.Diagnostics", "DebuggableAttribute");
    if (!attribute)
        return false;
    struct cursor value =
        cursor_over(metadata_blob(file, metadata_custom_attribute(file, attribute).value), 0);
    cursor_skip(&value, sizeof(uint16_t));
    bool tracks = cursor_u8(&value) & 1;
    return tracks && cursor_u8(&value);
}

/* The assembly that a TypeRef names, whether or not the type is there. */
static const struct assembly *named_assembly(const struct assembly *scope, uint32_t token)
{
    const struct metadata *file = assembly_metadata(scope);
    for (unsigned depth = 0; token_table(token) == TABLE_TYPE_REF && depth < TYPE_MOST_DEPTH;
         depth++)
        token = metadata_type_ref(file, token).scope;
    return token_table(token) == TABLE_ASSEMBLY_REF ? resolve_assembly(scope, token) : NULL;
}

/* The framework's forwarders are part of its public shape; an app's can change with any update. */
static bool note_forwarded_types(struct lowering *lowering, const struct assembly *scope)
{
    const struct lower_target *target = lowering->target;
    bool found = false;
    struct token_range references = metadata_all(assembly_metadata(scope), TABLE_TYPE_REF);
    for (uint32_t token = references.first; token < references.end; token++) {
        const struct assembly *named = named_assembly(scope, token);
        if (!named || target->origin_of(target->context, named) == ORIGIN_FRAMEWORK ||
            !assembly_metadata(named) || !assembly_metadata(named)->row_counts[TABLE_EXPORTED_TYPE])
            continue;
        const struct type *type = resolve_type(scope, token, NULL);
        if (!type || type_assembly(type) == named)
            continue;
        *map_slot(&lowering->forwarded, (uint64_t)scope->id << 32 | type->id) = true;
        found = true;
    }
    return found;
}

const struct assembly_facts *assembly_facts_of(struct lowering *lowering,
                                               const struct assembly *assembly)
{
    if (assembly->id >= lowering->assemblies.count)
        vec_resize(&lowering->assemblies, assembly->id + 1);
    struct assembly_facts *facts = &lowering->assemblies.items[assembly->id];
    if (facts->is_known)
        return facts;
    facts->is_known = true;
    facts->is_debug_build = is_debug_build(assembly_metadata(assembly));
    facts->has_forwarded_types = note_forwarded_types(lowering, assembly);
    const struct type *module = resolve_type(assembly, token_of(TABLE_TYPE_DEF, 1), NULL);
    facts->has_initializer = module && type_has_initializer(module);
    return facts;
}
