/* What the JIT loads to compile a method: all that its IL names, and the same for each callee that
 * it may inline. It inlines in a method that asks for it, and in any other if tiering is off. */
#include "aot/ahead/walk.h"
#include "metadata/body.h"
#include "metadata/il.h"
#include "types/layout.h"
#include "types/overrides.h"
#include "types/resolve.h"

/* The JIT's limit in bytes of IL, where it has no counts of its own. */
enum { LARGEST_INLINED = 128, MOST_BODIES = 200 };

typedef VEC(const struct method *) method_vec;

/* The JIT has no way to name a caught type in another method's clauses. */
static bool has_typed_catch(const struct il_body *body)
{
    for (uint32_t i = 0; i < body->clause_count; i++) {
        if (il_body_clause(body, i).kind == IL_CLAUSE_CATCH)
            return true;
    }
    return false;
}

static bool may_be_inlined(const struct method *method)
{
    uint32_t flags = method_row(method).impl_flags;
    struct il_body body;
    return !(flags & METHOD_IMPL_NO_INLINING) &&
           metadata_body(type_metadata(method->owner), method_token(method), &body) &&
           !has_typed_catch(&body) &&
           (body.code.size <= LARGEST_INLINED || (flags & METHOD_IMPL_AGGRESSIVE_INLINING));
}

/* The JIT may know which override is meant, and we do not. It never looks into a delegate. */
static bool has_other_targets(const struct method *method)
{
    struct method_def_row row = method_row(method);
    return (row.flags & METHOD_ATTR_VIRTUAL) && !(row.flags & METHOD_ATTR_FINAL) &&
           !(type_flags(method->owner) & TYPE_ATTR_SEALED);
}

static void add_callee(method_vec *bodies, const struct method *callee)
{
    VEC_EACH (known, bodies) {
        if (*known == callee->definition)
            return;
    }
    if (may_be_inlined(callee))
        vec_push(bodies, callee->definition);
}

/* The optimizing JIT takes such a field for a constant, but only once its class is initialized. */
static bool reads_constant_to_be(const struct assembly *scope, const struct il_instruction *load)
{
    const struct field *field = resolve_field(scope, load->operand, NULL);
    return field && (field->flags & FIELD_ATTR_INIT_ONLY) && type_is_value(field->type);
}

/* CoreLib's own code names no other assembly. */
static void add_callees(struct walk *walk, const struct method *method, method_vec *bodies)
{
    const struct assembly *scope = type_assembly(method->owner);
    struct il_body body;
    if (scope == walk->reaches->core ||
        !metadata_body(assembly_metadata(scope), method_token(method), &body))
        return;
    struct il_instruction each = {0};
    const struct type *constraint = NULL;
    while (each.next < body.code.size && il_decode(body.code, each.next, &each)) {
        if (each.opcode == IL_LDSFLD && reads_constant_to_be(scope, &each))
            walk_forbid(walk);
        if (each.opcode == IL_CONSTRAINED)
            constraint = resolve_type(scope, each.operand, NULL);
        if (each.opcode != IL_CALL && each.opcode != IL_CALLVIRT && each.opcode != IL_NEWOBJ)
            continue;
        const struct method *callee = resolve_method(scope, each.operand, NULL);
        if (callee && constraint && type_token(constraint) && type_is_value(constraint))
            callee = method_implementation(constraint, callee);
        constraint = NULL;
        /* An inlined P/Invoke would ask the app's resolvers for its library. */
        if (!callee || has_other_targets(callee) ||
            (method_row(callee).flags & METHOD_ATTR_PINVOKE))
            walk_forbid(walk);
        else
            add_callee(bodies, callee);
    }
}

/* Generic code can inline the methods of a struct that it is given. */
static bool has_foreign_struct(const struct type_list *arguments, const struct assembly *core)
{
    for (uint32_t i = 0; i < arguments->count; i++) {
        const struct type *type = arguments->items[i];
        if ((type_is_value(type) && type_assembly(type) != core && !type_enum_underlying(type)) ||
            has_foreign_struct(type_arguments(type), core))
            return true;
    }
    return false;
}

/* Every `await` that waits calls it, and it only looks at the awaiter, whatever that gives. */
static bool awaits_a_task(const struct method *method, const struct assembly *core)
{
    return type_is_core(method->owner, "System.Runtime.CompilerServices",
                        "AsyncTaskMethodBuilder`1") &&
           !strcmp(method->name, "AwaitUnsafeOnCompleted") && method->arguments->count == 1 &&
           type_assembly(method->arguments->items[0]) == core;
}

void reach_jit(struct reaches *reaches, struct reach *reach, const struct method *method)
{
    struct walk walk = {reaches, reach};
    AUTO_VEC method_vec bodies = {0};
    if (!awaits_a_task(method, reaches->core) &&
        (has_foreign_struct(type_arguments(method->owner), reaches->core) ||
         has_foreign_struct(method->arguments, reaches->core)))
        walk_forbid(&walk);
    vec_push(&bodies, method->definition);
    for (size_t i = 0; i < bodies.count && !reach_has(reach, REACH_FORBIDDEN); i++) {
        const struct method *each = bodies.items[i];
        walk_member_token(&walk, type_assembly(each->owner), method_token(each), LOADS);
        walk_body(&walk, each);
        add_callees(&walk, each, &bodies);
        if (bodies.count > MOST_BODIES)
            walk_forbid(&walk);
    }
    walk_finish(&walk);
}
