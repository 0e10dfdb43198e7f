/* Static read-only numbers. The JIT's later tiers read their values; we read the class constructor.
 * Only its first statements count, since until it calls something, no other code can see a field.
 */
#include "aot/lower/state.h"

/* Leaves `number` at the constant, and gives the field that the statement after `*at` stores it in.
 */
static const struct field *next_assignment(const struct method *constructor, struct bytes code,
                                           struct il_instruction *at, struct il_instruction *number)
{
    if (!il_decode(code, at->next, number) || number->opcode < IL_LDC_I4 ||
        number->opcode > IL_LDC_R8 || !il_decode(code, number->next, at))
        return NULL;
    if (at->opcode == IL_CONV_I8 && number->opcode == IL_LDC_I4) {
        number->opcode = IL_LDC_I8;
        if (!il_decode(code, at->next, at))
            return NULL;
    }
    const struct field *field =
        at->opcode == IL_STSFLD
            ? resolve_field(type_assembly(constructor->owner), at->operand, NULL)
            : NULL;
    return field && field->owner == constructor->owner ? field : NULL;
}

static bool is_changed_after(struct bytes code, struct il_instruction at, const struct field *field)
{
    while (at.next < code.size) {
        if (!il_decode(code, at.next, &at) ||
            ((at.opcode == IL_STSFLD || at.opcode == IL_LDSFLDA) &&
             resolve_field(type_assembly(field->owner), at.operand, NULL) == field))
            return true;
    }
    return false;
}

bool find_static_constant(const struct field *field, struct il_instruction *number)
{
    enum element storage = storage_of(field->type);
    if (!(field->flags & FIELD_ATTR_INIT_ONLY) || field->owner->kind != TYPE_NAMED ||
        storage < ELEMENT_I4 || storage > ELEMENT_R8 || static_block_of(field) != STATICS_PLAIN)
        return false;
    const struct method *constructor = method_find(field->owner, ".cctor", NULL);
    struct il_body body;
    if (!constructor ||
        !metadata_body(type_metadata(field->owner), method_token(constructor), &body))
        return false;
    struct il_instruction at = {0};
    for (const struct field *each; (each = next_assignment(constructor, body.code, &at, number));) {
        if (each == field)
            return !is_changed_after(body.code, at, field);
    }
    return false;
}
