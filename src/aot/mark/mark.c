#include "aot/mark/mark.h"

#include "base/pool.h"
#include "metadata/body.h"
#include "metadata/il.h"
#include "types/resolve.h"

/* Generic code can name ever larger instantiations; past these the JIT takes over. */
enum { MOST_DISTANCE = 5, MOST_NESTING = 6 };

enum { ROOTS_AT_ONCE = 256 };

/* NULL if there is nothing to add for this method. */
static const struct method *candidate(const struct marker *marker, const struct method *method)
{
    if (!method || (method_traits(method) & HAS_VARIABLES) || graph_find(marker->graph, method))
        return NULL;
    return marker->wanted(marker->context, method);
}

static void add_root(const struct marker *marker, const struct method *method, const char *cause)
{
    if (method)
        graph_add(marker->graph, method, 0, cause);
}

struct root {
    const struct profile_entry *entry;
    const struct method *method;
};

static int compare_roots(const void *left, const void *right)
{
    return profile_compare_first_use(((const struct root *)left)->entry,
                                     ((const struct root *)right)->entry);
}

struct root_search {
    const struct marker *marker;
    const npgo_profile *profile;
    struct root *roots; /* by entry */
};

static void find_roots(void *context, size_t first, size_t end, unsigned worker)
{
    (void)worker;
    const struct root_search *search = context;
    for (size_t i = first; i < end; i++) {
        const struct profile_entry *entry = &search->profile->entries.items[i];
        search->roots[i] =
            (struct root){entry, candidate(search->marker, method_canonical(entry->method))};
    }
}

void mark_profile(const struct marker *marker, const npgo_profile *profile, unsigned threads)
{
    size_t count = 0;
    AUTO_FREE struct root *roots = NEW_ARRAY(struct root, profile->entries.count);
    pool_run_batches(threads, profile->entries.count, ROOTS_AT_ONCE, find_roots,
                     &(struct root_search){marker, profile, roots});
    for (size_t i = 0; i < profile->entries.count; i++)
        if (roots[i].method)
            roots[count++] = roots[i];
    sort_items(roots, count, sizeof *roots, compare_roots);
    for (size_t i = 0; i < count; i++)
        add_root(marker, roots[i].method, "is in the profile");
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

void mark_methods(const struct marker *marker, const struct type *type, const char *name,
                  const char *cause)
{
    const struct metadata *file = type ? type_metadata(type) : NULL;
    if (!file)
        return;
    const struct type *owner =
        type_instance(type, shared_arguments(type->system, file, type_token(type)));
    struct token_range methods = metadata_methods_of(file, type_token(type));
    for (uint32_t token = methods.first; owner && token < methods.end; token++) {
        const struct type_list *arguments = shared_arguments(type->system, file, token);
        if (arguments && (!name || !strcmp(name, metadata_name_of(file, token))))
            add_root(marker, candidate(marker, method_at(owner, token, arguments)), cause);
    }
}

void mark_assembly(const struct marker *marker, const struct assembly *assembly)
{
    struct token_range types = metadata_all(assembly_metadata(assembly), TABLE_TYPE_DEF);
    for (uint32_t type = types.first; type < types.end; type++)
        mark_methods(marker, resolve_type(assembly, type, NULL), NULL, "is included by --all");
}

static bool can_lead_on(const struct need *need)
{
    const struct method *method = need_method(need);
    if (need->kind == NEED_CALL || need->kind == NEED_ENTRY_POINT || need->kind == NEED_DISPATCH)
        return !need->type && (method_is_instantiation(method) ||
                               (method_row(method).flags & METHOD_ATTR_PINVOKE));
    return (need->kind == NEED_NEW || need->kind == NEED_STATICS ||
            need->kind == NEED_TYPE_HANDLE) &&
           need->type->kind == TYPE_INSTANCE;
}

static void depend_on(const struct marker *marker, const struct method *method, const char *cause,
                      dependency_vec *found)
{
    method = candidate(marker, method);
    if (method)
        vec_push(found, (struct dependency){method, cause});
}

typedef void method_taker(const struct marker *marker, const struct method *method,
                          const char *cause, dependency_vec *found);

static void take_members(const struct marker *marker, const struct type *type, method_taker *take,
                         dependency_vec *found)
{
    const struct metadata *file = type_metadata(type);
    struct token_range methods = metadata_methods_of(file, type_token(type));
    for (uint32_t token = methods.first; token < methods.end; token++) {
        bool is_virtual = metadata_method_def(file, token).flags & METHOD_ATTR_VIRTUAL;
        if ((is_virtual && !metadata_arity_of(file, token)) ||
            !strcmp(metadata_name_of(file, token), ".cctor"))
            take(marker, method_at(type, token, NULL), "belongs to a type used by", found);
    }
}

static bool has_loop(const struct method *method)
{
    struct il_body body;
    metadata_body(type_metadata(method->owner), method_token(method), &body);
    struct il_instruction each = {0};
    while (each.next < body.code.size && il_decode(body.code, each.next, &each)) {
        if (il_is_branch(each.opcode) && each.operand <= each.offset)
            return true;
    }
    return false;
}

/* Nothing tells how long a loop that training never entered will run, and the JIT can replace it.
 */
static void take_nearby(const struct marker *marker, const struct method *method, const char *cause,
                        dependency_vec *found)
{
    method = candidate(marker, method);
    if (method && !has_loop(method))
        vec_push(found, (struct dependency){method, cause});
}

static void follow_nearby(const struct marker *marker, const struct need *need,
                          dependency_vec *found)
{
    bool calls =
        need->kind == NEED_CALL || need->kind == NEED_ENTRY_POINT || need->kind == NEED_DISPATCH;
    bool makes = need->kind == NEED_NEW || need->kind == NEED_STATICS;
    const struct type *type = calls ? need->method->owner : makes ? need->type : NULL;
    if (!type || type->kind != TYPE_NAMED || (calls && need->method->arguments->count) ||
        !marker->has_roots(marker->context, type->assembly))
        return;
    if (calls)
        take_nearby(marker, need->method, "is called by", found);
    if (!calls || !strcmp(need->method->name, ".ctor"))
        take_members(marker, type, take_nearby, found);
}

static void follow_need(const struct marker *marker, const struct node *node,
                        const struct need *need, dependency_vec *found)
{
    struct generic_context context = method_context(node->method);
    if (need_method(need)) {
        const struct method *callee = method_canonical(method_substitute(need->method, &context));
        if (callee && MAX_OF(callee->owner->depth, callee->arguments->depth) <= MOST_NESTING)
            depend_on(marker, callee, "is called by", found);
    } else if (marker->takes_overrides) {
        const struct type *type = type_canonical(type_substitute(need->type, &context));
        if (type && type->depth <= MOST_NESTING && !pe_is_ready_to_run(&type_metadata(type)->pe))
            take_members(marker, type, depend_on, found);
    }
}

void mark_dependencies(const struct marker *marker, const struct node *node,
                       const struct lowered *lowered, dependency_vec *found)
{
    for (size_t i = 0; node->distance < marker->nearby && i < lowered->need_count; i++)
        follow_nearby(marker, &lowered->needs[i], found);
    if (node->distance >= MOST_DISTANCE)
        return;
    for (size_t i = 0; i < lowered->need_count; i++) {
        if (can_lead_on(&lowered->needs[i]))
            follow_need(marker, node, &lowered->needs[i], found);
    }
    for (size_t i = 0; i < lowered->untrained_count; i++)
        depend_on(marker, lowered->untrained[i], "is called by", found);
}
