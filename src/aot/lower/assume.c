/* What compiled code takes for granted about assemblies that can be replaced without it. Each
 * assumption becomes a need, and the method runs only while all of them hold. */
#include "aot/lower/state.h"

static bool is_public_type(const struct type *type)
{
    type = type_definition(type);
    uint32_t visibility = type_flags(type) & TYPE_ATTR_VISIBILITY_MASK;
    return type->enclosing
               ? visibility == TYPE_ATTR_NESTED_PUBLIC && is_public_type(type->enclosing)
               : visibility == TYPE_ATTR_PUBLIC;
}

bool is_public_member(const struct type *owner, uint32_t flags)
{
    return (flags & ACCESS_MASK) == ACCESS_PUBLIC && is_public_type(owner);
}

/* The runtime treats these layouts as part of its contract with compiled code. */
bool is_fixed_type(struct lowering *lowering, const struct type *type)
{
    if (type->primitive || !type_is_value(type))
        return true;
    enum origin origin = origin_of(lowering, type);
    if (origin == ORIGIN_HOME)
        return known_layout(lowering, type)->self_contained;
    if (origin != ORIGIN_FRAMEWORK)
        return false;
    if (type->kind != TYPE_INSTANCE)
        return is_public_type(type) && type_enum_underlying(type);
    return type_is_core(type, "System", "Span`1") ||
           type_is_core(type, "System", "ReadOnlySpan`1") ||
           (type_is_core(type, "System", "Nullable`1") &&
            is_fixed_type(lowering, type->arguments->items[0]));
}

void assume_body(struct lowering *lowering, const struct method *method)
{
    if (origin_of(lowering, method->owner) != ORIGIN_HOME)
        need_symbol(lowering, (struct need){NEED_SAME_BODY, .method = method->definition});
}

void assume_layout(struct lowering *lowering, const struct type *type)
{
    if (is_fixed_type(lowering, type))
        return;
    known_layout(lowering, type);
    need_symbol(lowering, (struct need){NEED_SAME_LAYOUT, .type = type});
}

static bool has_fixed_offset(struct lowering *lowering, const struct field *field,
                             const struct layout *layout)
{
    const struct type *owner = field->owner;
    bool is_home = origin_of(lowering, owner) == ORIGIN_HOME;
    if (!(field->flags & FIELD_ATTR_STATIC))
        return is_home ? layout_offset(layout, field) < layout->settled_size
                       : type_is_value(owner) && is_fixed_type(lowering, owner);
    return is_home && layout->has_settled_statics;
}

uint32_t assumed_offset(struct lowering *lowering, const struct field *field)
{
    const struct type *owner = concrete(lowering, field->owner);
    if (owner != field->owner)
        field = field_at(owner, field->token);
    const struct layout *layout = known_layout(lowering, owner);
    uint32_t offset = layout_offset(layout, field);
    if (!has_fixed_offset(lowering, field, layout))
        need_symbol(lowering, (struct need){NEED_SAME_OFFSET, .number = offset, .field = field});
    return offset;
}

static bool mentions(const struct assembly *scope, struct bytes code, const struct field *field)
{
    struct il_instruction instruction = {0};
    while (instruction.next < code.size && il_decode(code, instruction.next, &instruction)) {
        if (instruction.opcode < IL_LDFLD || instruction.opcode > IL_STFLD)
            continue;
        const struct field *named = resolve_field(scope, instruction.operand, NULL);
        if (named && named->token == field->token &&
            type_definition(named->owner) == type_definition(field->owner))
            return true;
    }
    return false;
}

/* The shortest method of `type` that names the field, or NULL. */
static const struct method *witness_in(const struct type *type, const struct field *field)
{
    const struct metadata *file = type_metadata(type);
    struct token_range methods = metadata_methods_of(file, type_token(type));
    uint32_t witness = 0;
    size_t least = SIZE_MAX;
    for (uint32_t token = methods.first; token < methods.end; token++) {
        struct il_body body;
        if (metadata_body(file, token, &body) && body.code.size < least &&
            mentions(type_assembly(type), body.code, field)) {
            witness = token;
            least = body.code.size;
        }
    }
    return witness ? method_at(type, witness, NULL) : NULL;
}

/* Checking the offset of a field that is gone would throw, so one that a compatible build may drop
 * is first vouched for by the body of a method that names it. */
static void assume_field_exists(struct lowering *lowering, const struct field *field)
{
    if (is_public_member(field->owner, field->flags))
        return;
    const struct method *witness = NULL;
    for (const struct type *type = type_definition(field->owner); type && !witness;
         type = type->enclosing)
        witness = witness_in(type, field);
    if (!witness)
        decline(lowering, "it passes a dependency's struct whose fields cannot be checked");
    assume_body(lowering, witness);
}

/* The layout check does not tell an int from a float, though they travel in different registers. */
void assume_registers(struct lowering *lowering, const struct type *type)
{
    if (type->primitive || storage_of(type) != ELEMENT_VALUETYPE || is_fixed_type(lowering, type) ||
        known_layout(lowering, type)->size >
            lowering->target->machine->convention->unchecked_class_size)
        return;
    enum origin origin = origin_of(lowering, type);
    if (origin == ORIGIN_FRAMEWORK && type->kind != TYPE_INSTANCE)
        return;
    for (const struct field *field = NULL; (field = field_next_instance(type, field));) {
        if (type_is_reference(field->type))
            continue;
        if (origin == ORIGIN_OTHER) {
            assume_field_exists(lowering, field);
            assumed_offset(lowering, field);
        }
        assume_registers(lowering, concrete(lowering, field->type));
    }
}
