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

ir_value lower_box_value(struct lowering *lowering, const struct type *type, struct value value)
{
    struct ir_parameter shape = lower_shape(lowering, type);
    if (!type_is_value(concrete(lowering, type)) || type_is_byref_like(concrete(lowering, type)))
        lower_decline(lowering, "it boxes what cannot be boxed");
    if (is_nullable(lowering, type)) {
        ir_value address = lower_argument(lowering, value, shape);
        return LOWER_ROUTINE(lowering, ROUTINE_BOX_NULLABLE, IR_REF,
                             lower_type_handle(lowering, type), address);
    }
    ir_value object = lower_new(lowering, type);
    lower_store(lowering, shape, ir_at(object, OBJECT_HEADER_SIZE), value, IR_IN_HEAP);
    return object;
}

static bool next_tests_for_null(struct lowering *lowering)
{
    struct il_instruction next;
    return lower_next_is(lowering, IL_BRTRUE, &next) || lower_next_is(lowering, IL_BRFALSE, &next);
}

/* Passes over an `isinst` that a box of this type is sure to pass, or sure to fail. */
static enum sameness skip_known_test(struct lowering *lowering, const struct type *type)
{
    struct il_instruction next;
    if (!lower_next_is(lowering, IL_ISINST, &next) || is_nullable(lowering, type))
        return SAME;
    const struct type *wanted = lower_token_type(lowering, next.operand);
    if (!type_is_value(concrete(lowering, wanted)) || is_nullable(lowering, wanted))
        return UNDECIDED;
    enum sameness sameness = compare_types(lowering, type, wanted);
    if (sameness != UNDECIDED)
        lower_skip_to(lowering, &next);
    return sameness;
}

static void lower_box(struct lowering *lowering, const struct type *type)
{
    if (lower_shape(lowering, type).type == IR_REF)
        return;
    struct il_instruction next;
    if (skip_known_test(lowering, type) == DIFFERENT) {
        lower_drop(lowering, 1);
        lower_push(lowering, lower_integer(lowering, IR_REF, 0));
    } else if (lower_next_is(lowering, IL_UNBOX_ANY, &next) &&
               lower_token_type(lowering, next.operand) == type) {
        lower_skip_to(lowering, &next);
        struct ir_parameter shape = lower_shape(lowering, type);
        if (!shape.layout)
            lower_push(lowering, lower_narrow(lowering, lower_pop(lowering), shape.type));
    } else if (!next_tests_for_null(lowering)) {
        lower_push(lowering, lower_box_value(lowering, type, lower_pop(lowering)));
    } else if (is_nullable(lowering, type)) {
        ir_value address =
            lower_argument(lowering, lower_pop(lowering), lower_shape(lowering, type));
        lower_push(lowering, ir_load(&lowering->function, IR_U8, ir_at(address, 0), 0));
    } else {
        lower_drop(lowering, 1);
        lower_push_int(lowering, true);
    }
}

static ir_value unbox(struct lowering *lowering, const struct type *type, ir_value object)
{
    struct ir_function *function = &lowering->function;
    ir_value handle = lower_type_handle(lowering, type);
    if (is_nullable(lowering, type)) {
        ir_value address = lower_temporary(lowering, lower_shape(lowering, type));
        LOWER_ROUTINE(lowering, ROUTINE_UNBOX_NULLABLE, IR_VOID, address, handle, object);
        return address;
    }
    /* The routine throws, or accepts an enum for its underlying type. */
    ir_value actual = ir_load(function, IR_I64, ir_at(object, 0), IR_INVARIANT);
    struct rare_way other = begin_rarely(lowering, IR_NE, actual, handle);
    LOWER_ROUTINE(lowering, ROUTINE_UNBOX, IR_BYREF, handle, object);
    end_rarely(lowering, other);
    return ir_address_of(function, ir_at(object, OBJECT_HEADER_SIZE));
}

static ir_value cast(struct lowering *lowering, const struct type *type, bool throws)
{
    ir_value object = lower_pop_as(lowering, IR_REF);
    int64_t bits;
    if (lower_is_constant(lowering, object, &bits))
        return object;
    if (is_nullable(lowering, type) && type->kind == TYPE_INSTANCE)
        type = type->arguments->items[0];
    lower_settle_stack(lowering); /* an object can answer for its own interfaces */
    return cast_object(lowering, type, object, throws);
}

void lower_object(struct lowering *lowering)
{
    enum il_opcode opcode = lowering->frame->instruction.opcode;
    const struct type *type = lower_token_type(lowering, lowering->frame->instruction.operand);
    if (opcode == IL_BOX) {
        lower_box(lowering, type);
        return;
    }
    const struct type *shared = concrete(lowering, type);
    bool is_value = type_is_value(shared);
    if (opcode == IL_UNBOX ? !is_value || is_nullable(lowering, type)
                           : !is_value && !type_is_reference(shared))
        lower_decline(lowering, "it unboxes to a pointer or a nullable's address");
    if (opcode == IL_CASTCLASS || opcode == IL_ISINST || !is_value) {
        lower_push(lowering, cast(lowering, type, opcode != IL_ISINST));
        return;
    }
    ir_value address = unbox(lowering, type, lower_pop_as(lowering, IR_REF));
    if (opcode == IL_UNBOX)
        lower_push(lowering, address);
    else
        lower_push_value(lowering,
                         lower_load(lowering, lower_shape(lowering, type), ir_at(address, 0)));
}

ir_value lower_string(struct lowering *lowering, uint32_t token)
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
        lower_push(lowering, lower_string(lowering, token));
    } else if (table == TABLE_TYPE_DEF || table == TABLE_TYPE_REF || table == TABLE_TYPE_SPEC) {
        const struct type *type = resolve_type(frame->scope, token, &frame->context);
        if (!type || type->kind != TYPE_NAMED || !type_token(type))
            type = lower_token_type(lowering, token);
        note_type(lowering, type, USE_ACTIVATES);
        check_type_access(lowering, token);
        lower_push_value(lowering,
                         (struct value){0, IR_STRUCT, FORM_TYPE_TOKEN, .named_type = type});
    } else if (resolve_is_field(frame->scope, token)) {
        const struct field *field = resolve_field(frame->scope, token, &frame->context);
        if (!field || type_missing_part(field->owner))
            lower_decline(lowering, LOWER_MISSING);
        note_field(lowering, field);
        lower_push_value(lowering,
                         (struct value){0, IR_STRUCT, FORM_FIELD_TOKEN, .named_field = field});
    } else {
        const struct method *method = lower_token_method(lowering);
        if (!method_token(method))
            lower_decline(lowering, "it takes the handle of an array's method");
        ir_value handle = need_value(lowering, (struct need){NEED_METHOD_HANDLE, .method = method});
        lower_push_value(lowering,
                         handle_struct(lowering, LOWER_ROUTINE(lowering, ROUTINE_METHOD_OBJECT,
                                                               IR_REF, handle)));
    }
}
