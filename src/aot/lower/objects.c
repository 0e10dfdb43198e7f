/* Boxes, casts, literals and tokens. Generic code boxes a value only to test it or to change its
 * static type; those sequences are recognized, since a byref-like value cannot be boxed at all. */
#include "aot/lower/state.h"

enum sameness compare_types(struct lowering *lowering, const struct type *a, const struct type *b)
{
    if (a == b)
        return SAME;
    if (has_function_pointer(a) || has_function_pointer(b))
        return UNDECIDED;
    if (!((a->traits | b->traits) & HAS_VARIABLES))
        return DIFFERENT;
    bool could_match = type_canonical_argument(concrete(lowering, a)) ==
                       type_canonical_argument(concrete(lowering, b));
    return could_match ? UNDECIDED : DIFFERENT;
}

static bool is_nullable(struct lowering *lowering, const struct type *type)
{
    return type_is_nullable(concrete(lowering, type));
}

ir_value box_value(struct lowering *lowering, const struct type *type, struct value value)
{
    struct ir_parameter shape = shape_of(lowering, type);
    if (!type_is_value(concrete(lowering, type)) || type_is_byref_like(concrete(lowering, type)))
        decline(lowering, "it boxes what cannot be boxed");
    if (is_nullable(lowering, type)) {
        ir_value address = as_argument(lowering, value, shape);
        return CALL_ROUTINE(lowering, ROUTINE_BOX_NULLABLE, IR_REF, type_handle(lowering, type),
                            address);
    }
    ir_value object = new_object(lowering, type);
    store_value(lowering, shape, ir_at(object, OBJECT_HEADER_SIZE), value, IR_IN_HEAP);
    return object;
}

static bool next_tests_for_null(struct lowering *lowering)
{
    struct il_instruction next;
    return next_is(lowering, IL_BRTRUE, &next) || next_is(lowering, IL_BRFALSE, &next);
}

/* Passes over an `isinst` that a box of this type is sure to pass, or sure to fail. */
static enum sameness skip_known_test(struct lowering *lowering, const struct type *type)
{
    struct il_instruction next;
    if (!next_is(lowering, IL_ISINST, &next) || is_nullable(lowering, type))
        return SAME;
    const struct type *wanted = token_type(lowering, next.operand);
    if (!type_is_value(concrete(lowering, wanted)) || is_nullable(lowering, wanted))
        return UNDECIDED;
    enum sameness sameness = compare_types(lowering, type, wanted);
    if (sameness != UNDECIDED)
        skip_to(lowering, &next);
    return sameness;
}

static void lower_box(struct lowering *lowering, const struct type *type)
{
    if (shape_of(lowering, type).type == IR_REF)
        return;
    struct il_instruction next;
    if (skip_known_test(lowering, type) == DIFFERENT) {
        drop(lowering, 1);
        push(lowering, integer(lowering, IR_REF, 0));
    } else if (next_is(lowering, IL_UNBOX_ANY, &next) &&
               token_type(lowering, next.operand) == type) {
        skip_to(lowering, &next);
        struct ir_parameter shape = shape_of(lowering, type);
        if (!shape.layout)
            push(lowering, narrowed(lowering, pop(lowering), shape.type));
    } else if (!next_tests_for_null(lowering)) {
        push(lowering, box_value(lowering, type, pop(lowering)));
    } else if (is_nullable(lowering, type)) {
        ir_value address = as_argument(lowering, pop(lowering), shape_of(lowering, type));
        push(lowering, ir_load(&lowering->function, IR_U8, ir_at(address, 0), 0));
    } else {
        drop(lowering, 1);
        push_int(lowering, true);
    }
}

static ir_value unbox(struct lowering *lowering, const struct type *type, ir_value object)
{
    struct ir_function *function = &lowering->function;
    ir_value handle = type_handle(lowering, type);
    if (is_nullable(lowering, type)) {
        ir_value address = new_temporary(lowering, shape_of(lowering, type));
        CALL_ROUTINE(lowering, ROUTINE_UNBOX_NULLABLE, IR_VOID, address, handle, object);
        return address;
    }
    /* The routine throws, or accepts an enum for its underlying type. */
    ir_label after =
        begin_if(lowering, IR_NE, ir_load(function, IR_I64, ir_at(object, 0), 0), handle);
    CALL_ROUTINE(lowering, ROUTINE_UNBOX, IR_BYREF, handle, object);
    end_if(lowering, after);
    return ir_address_of(function, ir_at(object, OBJECT_HEADER_SIZE));
}

static ir_value cast(struct lowering *lowering, const struct type *type, bool throws)
{
    ir_value object = pop_as(lowering, IR_REF);
    int64_t bits;
    if (constant_of(lowering, object, &bits))
        return object;
    if (is_nullable(lowering, type) && type->kind == TYPE_INSTANCE)
        type = type->arguments->items[0];
    settle_stack(lowering); /* an object can answer for its own interfaces */
    return cast_object(lowering, type, object, throws);
}

void lower_object(struct lowering *lowering)
{
    enum il_opcode opcode = lowering->frame->instruction.opcode;
    const struct type *type = token_type(lowering, lowering->frame->instruction.operand);
    if (opcode == IL_BOX) {
        lower_box(lowering, type);
        return;
    }
    const struct type *shared = concrete(lowering, type);
    bool is_value = type_is_value(shared);
    if (opcode == IL_UNBOX ? !is_value || is_nullable(lowering, type)
                           : !is_value && !type_is_reference(shared))
        decline(lowering, "it unboxes to a pointer or a nullable's address");
    if (opcode == IL_CASTCLASS || opcode == IL_ISINST || !is_value) {
        push(lowering, cast(lowering, type, opcode != IL_ISINST));
        return;
    }
    ir_value address = unbox(lowering, type, pop_as(lowering, IR_REF));
    if (opcode == IL_UNBOX)
        push(lowering, address);
    else
        push_value(lowering, load_value(lowering, shape_of(lowering, type), ir_at(address, 0)));
}

ir_value string_literal(struct lowering *lowering, uint32_t token)
{
    const struct assembly *scope = lowering->frame->scope;
    struct need need = {NEED_STRING};
    if (token && metadata_user_string(assembly_metadata(scope), token).size)
        need = (struct need){NEED_STRING, .number = token, .scope = scope};
    return ir_load(&lowering->function, IR_REF, ir_at(need_value(lowering, need), 0), IR_NO_FAULT);
}

void lower_token(struct lowering *lowering)
{
    const struct frame *frame = lowering->frame;
    uint32_t token = frame->instruction.operand;
    enum table table = token_table(token);
    if (frame->instruction.opcode == IL_LDSTR) {
        push(lowering, string_literal(lowering, token));
    } else if (table == TABLE_TYPE_DEF || table == TABLE_TYPE_REF || table == TABLE_TYPE_SPEC) {
        const struct type *type = resolve_type(frame->scope, token, &frame->context);
        if (!type || type->kind != TYPE_NAMED || !type_token(type))
            type = token_type(lowering, token);
        note_type(lowering, type, USE_ACTIVATES);
        check_type_access(lowering, token);
        push_value(lowering, (struct value){0, IR_STRUCT, FORM_TYPE_TOKEN, .named_type = type});
    } else if (resolve_is_field(frame->scope, token)) {
        const struct field *field = resolve_field(frame->scope, token, &frame->context);
        if (!field || type_missing_part(field->owner))
            decline(lowering, MISSING);
        note_field(lowering, field);
        push_value(lowering, (struct value){0, IR_STRUCT, FORM_FIELD_TOKEN, .named_field = field});
    } else {
        const struct method *method = token_method(lowering);
        if (!method_token(method))
            decline(lowering, "it takes the handle of an array's method");
        ir_value handle = need_value(lowering, (struct need){NEED_METHOD_HANDLE, .method = method});
        push_value(lowering, handle_struct(lowering, CALL_ROUTINE(lowering, ROUTINE_METHOD_OBJECT,
                                                                  IR_REF, handle)));
    }
}
