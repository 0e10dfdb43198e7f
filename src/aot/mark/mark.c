#include "aot/mark/mark.h"

#include "types/resolve.h"

/* Generic code can name ever larger instantiations; past these the JIT takes over. */
enum { MOST_DISTANCE = 5, MOST_NESTING = 6 };

static void mark(const struct marker *marker, const struct method *method, uint32_t parent,
                 const char *cause)
{
    if (method && !(method_traits(method) & HAS_VARIABLES) && !graph_find(marker->graph, method) &&
        marker->is_wanted(marker->context, method))
        graph_add(marker->graph, method, parent, cause);
}

static int compare_entries(const void *left, const void *right)
{
    const struct profile_entry *a = *(const struct profile_entry *const *)left;
    const struct profile_entry *b = *(const struct profile_entry *const *)right;
    /* A rank of 0 is unknown, and wraps round to come last. */
    if (a->rank != b->rank)
        return ORDER_OF(a->rank - 1, b->rank - 1);
    return a->weight != b->weight ? ORDER_OF(b->weight, a->weight) : ORDER_OF(a, b);
}

void mark_profile(const struct marker *marker, const npgo_profile *profile)
{
    AUTO_VEC VEC(const struct profile_entry *) entries = {0};
    VEC_EACH (entry, &profile->entries)
        vec_push(&entries, entry);
    vec_sort(&entries, compare_entries);
    VEC_EACH (entry, &entries)
        mark(marker, method_canonical((*entry)->method), 0, "is in the profile");
}

/* NULL if a parameter must be a value type. */
static const struct type_list *shared_arguments(struct type_system *system,
                                                const struct metadata *file, uint32_t token)
{
    enum { MUST_BE_VALUE = 0x08, MOST_ARGUMENTS = 64 };
    const struct type *arguments[MOST_ARGUMENTS];
    size_t count = 0;
    struct token_range parameters = metadata_generic_params_of(file, token);
    for (uint32_t parameter = parameters.first; parameter < parameters.end; parameter++) {
        if (count == MOST_ARGUMENTS ||
            (metadata_generic_param(file, parameter).flags & MUST_BE_VALUE))
            return NULL;
        arguments[count++] = type_canon(system);
    }
    return type_list_of(system, arguments, count);
}

void mark_assembly(const struct marker *marker, const struct assembly *assembly)
{
    const struct metadata *file = assembly_metadata(assembly);
    struct token_range types = metadata_all(file, TABLE_TYPE_DEF);
    for (uint32_t type = types.first; type < types.end; type++) {
        const struct type *owner = type_instance(resolve_type(assembly, type, NULL),
                                                 shared_arguments(assembly->system, file, type));
        struct token_range methods = metadata_methods_of(file, type);
        for (uint32_t token = methods.first; owner && token < methods.end; token++) {
            const struct type_list *arguments = shared_arguments(assembly->system, file, token);
            if (arguments)
                mark(marker, method_at(owner, token, arguments), 0, "is included by --all");
        }
    }
}

bool need_can_mark(const struct need *need)
{
    const struct method *method = need_method(need);
    if (need->kind == NEED_CALL || need->kind == NEED_ENTRY_POINT || need->kind == NEED_DISPATCH)
        return !need->type && method_is_instantiation(method);
    return (need->kind == NEED_NEW || need->kind == NEED_STATICS ||
            need->kind == NEED_TYPE_HANDLE) &&
           need->type->kind == TYPE_INSTANCE;
}

static void mark_members(const struct marker *marker, uint32_t parent, const struct type *type)
{
    const struct metadata *file = type_metadata(type);
    struct token_range methods = metadata_methods_of(file, type_token(type));
    for (uint32_t token = methods.first; token < methods.end; token++) {
        bool is_virtual = metadata_method_def(file, token).flags & METHOD_ATTR_VIRTUAL;
        if ((is_virtual && !metadata_arity_of(file, token)) ||
            !strcmp(metadata_name_of(file, token), ".cctor"))
            mark(marker, method_at(type, token, NULL), parent, "belongs to a type used by");
    }
}

void mark_need(const struct marker *marker, uint32_t index, const struct need *need)
{
    const struct node *node = &marker->graph->nodes.items[index];
    if (node->distance >= MOST_DISTANCE)
        return;
    struct generic_context context = method_context(node->method);
    if (need_method(need)) {
        const struct method *callee = method_canonical(method_substitute(need->method, &context));
        if (callee && MAX_OF(callee->owner->depth, callee->arguments->depth) <= MOST_NESTING)
            mark(marker, callee, index + 1, "is called by");
    } else if (marker->takes_overrides) {
        const struct type *type = type_canonical(type_substitute(need->type, &context));
        if (type && type->depth <= MOST_NESTING && !pe_is_ready_to_run(&type_metadata(type)->pe))
            mark_members(marker, index + 1, type);
    }
}
