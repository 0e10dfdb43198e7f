#include "aot/ahead/uses.h"

#include "base/sort.h"
#include "metadata/body.h"
#include "metadata/il.h"
#include "types/constraints.h"
#include "types/resolve.h"

enum { MOST_DISTANCE = 4, MOST_NESTING = 6 };

static int compare_entries(const void *left, const void *right)
{
    return profile_compare_first_use(*(const struct profile_entry *const *)left,
                                     *(const struct profile_entry *const *)right);
}

void methods_by_first_use(const npgo_profile *profile, method_vec *methods)
{
    AUTO_VEC VEC(const struct profile_entry *) entries = {0};
    VEC_EACH (entry, &profile->entries)
        vec_push(&entries, entry);
    vec_sort(&entries, compare_entries);
    VEC_EACH (entry, &entries) {
        const struct method *method = method_canonical(method_or_inherited((*entry)->method));
        if (method && method_row(method).rva && method_is_complete(method) &&
            !(method_traits(method) & HAS_VARIABLES) && method_meets_constraints(method))
            vec_push(methods, method);
    }
}

void uses_begin(struct uses *uses, const method_vec *methods)
{
    VEC_EACH (method, methods)
        dense_map_set(&uses->has_run, (*method)->id, true);
}

void uses_free(struct uses *uses)
{
    dense_map_free(&uses->has_run);
    dense_map_free(&uses->seen_methods);
    dense_map_free(&uses->seen_types);
}

static bool is_new(struct dense_map *seen, uint32_t id)
{
    if (dense_map_get(seen, id))
        return false;
    dense_map_set(seen, id, true);
    return true;
}

static void use_type(struct uses *uses, const struct type *type)
{
    if (!is_new(&uses->seen_types, type->id))
        return;
    struct reach reach = {0};
    reach_type(uses->schedule->reaches, &reach, type);
    schedule_add(uses->schedule, (struct step){.type = type}, &reach);
}

static void follow(struct uses *uses, const struct method *method, unsigned distance);

static void use_method(struct uses *uses, const struct method *method, unsigned distance)
{
    if (!method || !method_is_instantiation(method) || method_traits(method) ||
        MAX_OF(method->owner->depth, method->arguments->depth) > MOST_NESTING ||
        !is_new(&uses->seen_methods, method->id) || !method_is_complete(method))
        return;
    const struct method *shared = method_canonical(method);
    if (shared == method || !shared || !dense_map_get(&uses->has_run, shared->id))
        return;
    if (method->arguments->count) {
        struct reach reach = {0};
        reach_method(uses->schedule->reaches, &reach, method);
        schedule_add(uses->schedule, (struct step){method}, &reach);
    } else {
        use_type(uses, method->owner);
    }
    if (distance < MOST_DISTANCE)
        follow(uses, method, distance + 1);
}

static void follow(struct uses *uses, const struct method *method, unsigned distance)
{
    const struct assembly *scope = type_assembly(method->owner);
    struct generic_context context = method_context(method);
    struct il_body body;
    if (!metadata_body(assembly_metadata(scope), method_token(method), &body))
        return;
    struct il_instruction each = {0};
    while (each.next < body.code.size && il_decode(body.code, each.next, &each)) {
        bool is_call = each.opcode == IL_CALL || each.opcode == IL_CALLVIRT ||
                       each.opcode == IL_NEWOBJ || each.opcode == IL_LDFTN;
        if (is_call && token_table(each.operand) != TABLE_METHOD_DEF) /* which is never generic */
            use_method(uses, resolve_method(scope, each.operand, &context), distance);
    }
}

void uses_schedule(struct uses *uses, const struct method *method)
{
    follow(uses, method, 0);
}
