/* Fields, static fields, and memory reached through a pointer. */
#include "aot/lower/state.h"

static const struct field *token_field(struct lowering *lowering)
{
    const struct frame *frame = lowering->frame;
    const struct field *field =
        resolve_field(frame->scope, frame->instruction.operand, &frame->context);
    if (!field || !field->type || type_missing_part(field->owner))
        lower_decline(lowering, LOWER_MISSING);
    if (field->flags & FIELD_ATTR_LITERAL)
        lower_decline(lowering, MALFORMED);
    note_field(lowering, field);
    return field;
}

static struct ir_address static_field(struct lowering *lowering, const struct field *field)
{
    const struct type *owner = field->owner;
    if (field->flags & FIELD_ATTR_HAS_RVA) {
        if (owner->kind == TYPE_INSTANCE)
            lower_decline(lowering, MALFORMED);
        if (type_has_initializer(owner))
            initialize_type(lowering, owner);
        return ir_at(need_value(lowering, (struct need){NEED_FIELD_DATA, .field = field}), 0);
    }
    if (lowering->target->whole_program)
        return ir_at(lowering->target->whole_program->static_address(lowering, field), 0);
    if (owner->kind != TYPE_INSTANCE && origin_of(lowering, owner) == ORIGIN_FRAMEWORK)
        return ir_at(static_address(lowering, field), 0);
    const struct field *shared = field_at(concrete(lowering, owner), field->token);
    int32_t offset = lower_offset(lowering, field);
    struct ir_address at = ir_at(statics_of(lowering, owner, static_block_of(shared)), offset);
    if (storage_of(shared->type) != ELEMENT_VALUETYPE)
        return at;
    return ir_at(ir_load(&lowering->function, IR_REF, at, IR_NO_FAULT), OBJECT_HEADER_SIZE);
}

static struct ir_address instance_field(struct lowering *lowering, const struct field *field,
                                        bool wants_address)
{
    ir_value base = lower_peek(lowering, 0)->type == IR_STRUCT ? lower_pop(lowering).ir
                                                               : lower_pop_pointer(lowering);
    int32_t offset = lower_offset(lowering, field);
    if (!type_is_value(field->owner))
        offset += OBJECT_HEADER_SIZE;
    if (wants_address || offset >= IR_NULL_REACH / 2)
        ir_null_check(&lowering->function, base);
    return ir_at(base, offset);
}

/* The runtime, not a class constructor, gives these their values. */
static bool load_known_static(struct lowering *lowering, const struct field *field)
{
    enum element owner = field->owner->primitive;
    if (owner == ELEMENT_STRING && !strcmp(field->name, "Empty"))
        lower_push(lowering, lower_string(lowering, 0));
    else if ((owner == ELEMENT_I || owner == ELEMENT_U) && !strcmp(field->name, "Zero"))
        lower_push(lowering, lower_integer(lowering, IR_I64, 0));
    else if (type_is_core(field->owner, "System", "BitConverter") &&
             !strcmp(field->name, "IsLittleEndian"))
        lower_push_int(lowering, true);
    else
        return false;
    return true;
}

/* Finding the field's address has run its class constructor. The constant is copied so that
 * lowering still takes both ways of a branch on it, as the JIT's first tier does. */
static bool load_static_constant(struct lowering *lowering, const struct field *field)
{
    struct il_instruction number;
    if (!lowering->is_hot || origin_of(lowering, field->owner) == ORIGIN_FRAMEWORK ||
        !find_static_constant(field, &number))
        return false;
    ir_value constant = constant_loaded_by(lowering, &number);
    enum ir_type type = ir_type_of(&lowering->function, constant);
    if (type != lower_shape(lowering, field->type).type)
        return false;
    lower_push(lowering, ir_move(&lowering->function, type, constant));
    return true;
}

void lower_field(struct lowering *lowering)
{
    const struct field *field = token_field(lowering);
    enum il_opcode opcode = lowering->frame->instruction.opcode;
    bool is_static = field->flags & FIELD_ATTR_STATIC, has_object = opcode <= IL_STFLD;
    if (!has_object && !is_static)
        lower_decline(lowering, MALFORMED);
    if (opcode == IL_LDSFLD && load_known_static(lowering, field))
        return;
    bool stores = opcode == IL_STFLD || opcode == IL_STSFLD;
    bool wants_address = opcode == IL_LDFLDA || opcode == IL_LDSFLDA;
    struct ir_address at = is_static ? static_field(lowering, field) : (struct ir_address){0};
    if (opcode == IL_LDSFLD && load_static_constant(lowering, field))
        return;
    struct value value = stores ? lower_pop(lowering) : (struct value){0};
    if (is_static) {
        lower_drop(lowering, has_object);
    } else {
        if (opcode != IL_LDFLD && lower_peek(lowering, 0)->type == IR_STRUCT)
            lower_decline(lowering, "it takes the address of a value on the stack");
        at = instance_field(lowering, field, wants_address);
    }
    if (wants_address) {
        lower_push(lowering, ir_address_of(&lowering->function, at));
        return;
    }
    struct ir_parameter shape = lower_shape(lowering, field->type);
    bool in_object = ir_type_of(&lowering->function, at.base) == IR_REF;
    lowering->frame->names_field =
        in_object && !is_static && !type_is_value(field->owner) && !shape.layout;
    if (stores)
        lower_store(lowering, shape, at, value, in_object ? IR_IN_HEAP : 0);
    else
        lower_push_value(lowering, lower_load(lowering, shape, at));
    int64_t null;
    if (stores && in_object && shape.type == IR_REF &&
        !lower_is_constant(lowering, value.ir, &null))
        counts_note_barrier(lowering);
}

struct ir_parameter shape_of_opcode(struct lowering *lowering)
{
    static const uint8_t LOADS[] = {IR_I8,  IR_U8,  IR_I16, IR_U16, IR_I32, IR_I32,
                                    IR_I64, IR_I64, IR_F32, IR_F64, IR_REF};
    static const uint8_t STORES[] = {IR_I64, IR_I8, IR_I16, IR_I32, IR_I64, IR_F32, IR_F64, IR_REF};
    const struct il_instruction *instruction = &lowering->frame->instruction;
    enum il_opcode opcode = instruction->opcode;
    switch (opcode) {
    case IL_LDIND_I1 ... IL_LDIND_REF:
        return (struct ir_parameter){LOADS[opcode - IL_LDIND_I1]};
    case IL_LDELEM_I1 ... IL_LDELEM_REF:
        return (struct ir_parameter){LOADS[opcode - IL_LDELEM_I1]};
    case IL_STELEM_I ... IL_STELEM_REF:
        return (struct ir_parameter){STORES[opcode - IL_STELEM_I]};
    case IL_STIND_I1 ... IL_STIND_R8:
        return (struct ir_parameter){STORES[opcode - IL_STIND_REF]};
    case IL_STIND_REF:
        return (struct ir_parameter){IR_REF};
    case IL_STIND_I:
        return (struct ir_parameter){IR_I64};
    default: {
        struct ir_parameter shape =
            lower_shape(lowering, lower_token_type(lowering, instruction->operand));
        if (shape.type == IR_VOID)
            lower_decline(lowering, MALFORMED);
        return shape;
    }
    }
}

void lower_indirect(struct lowering *lowering)
{
    enum il_opcode opcode = lowering->frame->instruction.opcode;
    struct ir_parameter shape = shape_of_opcode(lowering);
    if (opcode == IL_SIZEOF) {
        lower_push_int(lowering, lower_size(shape));
        return;
    }
    if (opcode == IL_INITOBJ) {
        lower_clear(lowering, shape, ir_at(lower_pop_pointer(lowering), 0));
        return;
    }
    bool loads = opcode <= IL_LDIND_REF || opcode == IL_LDOBJ;
    if (loads || opcode == IL_CPOBJ)
        lower_push_value(lowering,
                         lower_load(lowering, shape, ir_at(lower_pop_pointer(lowering), 0)));
    if (loads)
        return;
    struct value value = lower_pop(lowering);
    lower_store(lowering, shape, ir_at(lower_pop_pointer(lowering), 0), value, 0);
}

void lower_block_operation(struct lowering *lowering)
{
    lower_block_of_bytes(lowering, lowering->frame->instruction.opcode);
}

void lower_block_of_bytes(struct lowering *lowering, enum il_opcode opcode)
{
    struct ir_function *function = &lowering->function;
    struct value count = lower_pop(lowering);
    ir_value size = count.type == IR_I32
                        ? ir_convert(function, IR_I64, count.ir, IR_UNSIGNED | IR_TO_UNSIGNED)
                        : lower_coerce(lowering, count, IR_I64);
    lower_settle_stack(lowering);
    if (lowering->frame->is_volatile)
        ir_fence(function);
    if (opcode == IL_LOCALLOC) {
        if (lowering->frame->caller || in_handler(lowering))
            lower_decline(lowering, MALFORMED);
        lower_push(lowering, ir_allocate(function, size));
    } else if (opcode == IL_CPBLK) {
        ir_value from = lower_pop_as(lowering, IR_BYREF);
        LOWER_ROUTINE(lowering, ROUTINE_COPY_BYTES, IR_VOID, lower_pop_as(lowering, IR_BYREF), from,
                      size);
    } else {
        ir_value byte = lower_narrow(lowering, lower_pop(lowering), IR_U8);
        LOWER_ROUTINE(lowering, ROUTINE_FILL_BYTES, IR_VOID, lower_pop_as(lowering, IR_BYREF), byte,
                      size);
    }
    if (lowering->frame->is_volatile)
        ir_fence(function);
}
