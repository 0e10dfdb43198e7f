/* Methods of the core library that are expanded in place. Each could be called instead, but then
 * the JIT would compile it for every instantiation, and tests on types would stay undecided. */
#include "aot/lower/intrinsics.h"

static const struct type *argument_type(const struct expansion *call, uint32_t index)
{
    const struct type_list *arguments = call->method->arguments->count
                                            ? call->method->arguments
                                            : type_arguments(call->method->owner);
    if (index >= arguments->count)
        lower_decline(call->lowering, MALFORMED);
    return arguments->items[index];
}

static struct ir_parameter argument_shape(const struct expansion *call, uint32_t index)
{
    return lower_shape(call->lowering, argument_type(call, index));
}

static bool answer(const struct expansion *call, size_t dropped, int32_t number)
{
    lower_drop(call->lowering, dropped);
    lower_push_int(call->lowering, number);
    return true;
}

static bool do_nothing(const struct expansion *call)
{
    lower_drop(call->lowering, 1);
    return true;
}

static bool give_false(const struct expansion *call)
{
    return answer(call, 1, false);
}

/* ---- Unsafe */

static bool reinterpret(const struct expansion *call)
{
    lower_push(call->lowering, lower_pop_as(call->lowering, result_shape(call).type));
    return true;
}

enum { BY_ELEMENTS = 1, BACKWARDS = 2 };

static bool move_pointer(const struct expansion *call)
{
    struct lowering *lowering = call->lowering;
    ir_value distance = lower_pop_as(lowering, IR_I64);
    uint32_t size = call->variant & BY_ELEMENTS ? lower_size(argument_shape(call, 0)) : 1;
    if (size != 1)
        distance = ir_binary(call->function, IR_MUL, IR_I64, distance,
                             lower_integer(lowering, IR_I64, size), 0);
    enum ir_type type = result_shape(call).type;
    lower_push(lowering, ir_binary(call->function, call->variant & BACKWARDS ? IR_SUB : IR_ADD,
                                   type, lower_pop_as(lowering, type), distance, 0));
    return true;
}

static bool subtract_pointers(const struct expansion *call)
{
    ir_value target = lower_pop_as(call->lowering, IR_BYREF),
             origin = lower_pop_as(call->lowering, IR_BYREF);
    lower_push(call->lowering, ir_binary(call->function, IR_SUB, IR_I64, target, origin, 0));
    return true;
}

static bool null_pointer(const struct expansion *call)
{
    lower_push(call->lowering, lower_integer(call->lowering, IR_BYREF, 0));
    return true;
}

static bool compare_pointers(const struct expansion *call)
{
    if (call->method->declared->parameters->count == 1)
        null_pointer(call);
    ir_value b = lower_pop_as(call->lowering, IR_BYREF), a = lower_pop_as(call->lowering, IR_BYREF);
    lower_push(call->lowering, ir_compare(call->function, call->variant, a, b));
    return true;
}

static bool give_size(const struct expansion *call)
{
    return answer(call, 0, lower_size(argument_shape(call, 0)));
}

static bool read_memory(const struct expansion *call)
{
    struct lowering *lowering = call->lowering;
    lowering->frame->is_volatile = call->variant;
    lower_push_value(
        lowering, lower_load(lowering, result_shape(call), ir_at(lower_pop_pointer(lowering), 0)));
    return true;
}

static bool write_memory(const struct expansion *call)
{
    struct lowering *lowering = call->lowering;
    struct ir_parameter shape = parameter_shape(call, 1);
    lowering->frame->is_volatile = call->variant;
    struct value value = lower_pop(lowering);
    lower_store(lowering, shape, ir_at(lower_pop_pointer(lowering), 0), value, 0);
    return true;
}

static bool block_operation(const struct expansion *call)
{
    lower_block_of_bytes(call->lowering, call->variant);
    return true;
}

static bool cast_bits(const struct expansion *call)
{
    struct lowering *lowering = call->lowering;
    const struct signature *signature = method_signature(call->method);
    const struct type *source = concrete(lowering, signature->parameters->items[0]);
    struct ir_parameter from = lower_shape(lowering, source), to = result_shape(call);
    if (from.type == IR_REF || to.type == IR_REF || lower_size(from) != lower_size(to) ||
        type_is_core(source, "System", "Nullable`1") ||
        type_is_core(concrete(lowering, signature->result), "System", "Nullable`1"))
        return false;
    struct value value = lower_pop(lowering);
    if (!from.layout && !to.layout) {
        value = (struct value){lower_coerce(lowering, value, from.type), ir_widened(to.type)};
        if (ir_is_float(from.type) != ir_is_float(to.type))
            value.ir = ir_unary(call->function, IR_BITCAST, value.ir);
        lower_push(lowering, lower_narrow(lowering, value, to.type));
        return true;
    }
    struct ir_address at = ir_at(lower_temporary(lowering, from), 0);
    lower_store(lowering, from, at, value, IR_NOT_IN_HEAP);
    lower_push_value(lowering, lower_load(lowering, to, at));
    return true;
}

/* ---- Types */

static bool holds_references(const struct expansion *call)
{
    struct ir_parameter shape = argument_shape(call, 0);
    return answer(call, 0, shape.type == IR_REF || (shape.layout && shape.layout->words));
}

static bool is_bitwise_equatable(const struct expansion *call)
{
    const struct type *type = concrete(call->lowering, argument_type(call, 0));
    enum ir_type stored = lower_shape(call->lowering, type).type;
    if (stored != IR_STRUCT)
        return answer(call, 0, stored <= IR_I64);
    return lower_layout(call->lowering, type)->has_references && holds_references(call) &&
           answer(call, 1, false);
}

static bool type_of_object(const struct expansion *call)
{
    ir_value object = lower_pop_as(call->lowering, IR_REF);
    lower_push(call->lowering, ir_load(call->function, IR_I64, ir_at(object, 0), IR_INVARIANT));
    return true;
}

static bool type_from_handle(const struct expansion *call)
{
    struct value *value = lower_peek(call->lowering, 0);
    if (value->form != FORM_TYPE_TOKEN)
        return false;
    *value = (struct value){0, IR_REF, FORM_TYPE_OBJECT, .named_type = value->named_type};
    return true;
}

static bool compare_type_objects(const struct expansion *call)
{
    struct lowering *lowering = call->lowering;
    struct value a = *lower_peek(lowering, 1), b = *lower_peek(lowering, 0);
    if (a.form != FORM_TYPE_OBJECT && b.form != FORM_TYPE_OBJECT)
        return false;
    /* One of the runtime's own types equals only itself. */
    if (a.form != b.form) {
        ir_value second = lower_pop_as(lowering, IR_REF), first = lower_pop_as(lowering, IR_REF);
        lower_push(lowering, ir_compare(call->function, call->variant, first, second));
        return true;
    }
    enum sameness sameness = compare_types(lowering, a.named_type, b.named_type);
    if (sameness != UNDECIDED)
        return answer(call, 2, (sameness == SAME) == (call->variant == IR_EQ));
    lower_drop(lowering, 2);
    ir_value first = lower_type_handle(lowering, a.named_type);
    lower_push(lowering, ir_compare(call->function, call->variant, first,
                                    lower_type_handle(lowering, b.named_type)));
    return true;
}

enum { IS_VALUE, IS_ENUM, IS_PRIMITIVE };

static bool test_type(const struct expansion *call)
{
    const struct value *value = lower_peek(call->lowering, 0);
    if (value->form != FORM_TYPE_OBJECT)
        return false;
    const struct type *type = concrete(call->lowering, value->named_type);
    if (type->primitive == ELEMENT_VOID || type->primitive == ELEMENT_TYPEDBYREF)
        return false;
    bool is_value = type_is_value(type);
    if (call->variant == IS_ENUM)
        return answer(call, 1, is_value && type_enum_underlying(type));
    return answer(call, 1, is_value && (call->variant == IS_VALUE || type->primitive));
}

/* ---- Strings, arrays and spans */

static bool string_length(const struct expansion *call)
{
    ir_value string = lower_pop_as(call->lowering, IR_REF);
    lower_push(call->lowering,
               ir_load(call->function, IR_I32, ir_at(string, LENGTH_OFFSET), IR_INVARIANT));
    return true;
}

static bool string_character(const struct expansion *call)
{
    struct value index = lower_pop(call->lowering);
    ir_value string = lower_pop_as(call->lowering, IR_REF);
    ir_value length = ir_load(call->function, IR_I32, ir_at(string, LENGTH_OFFSET), IR_INVARIANT);
    struct ir_address at = checked_element(call->lowering, string, length, index, sizeof(uint16_t));
    at.offset = CHARACTERS_OFFSET;
    lower_push(call->lowering, ir_load(call->function, IR_U16, at, 0));
    return true;
}

static bool first_element(const struct expansion *call)
{
    if (!call->method->arguments->count)
        return false;
    ir_value array = lower_pop_as(call->lowering, IR_REF);
    ir_null_check(call->function, array);
    lower_push(call->lowering, ir_address_of(call->function, ir_at(array, ELEMENTS_OFFSET)));
    return true;
}

enum { SPAN_LENGTH_OFFSET = IR_WORD };

static bool span_length(const struct expansion *call)
{
    ir_value span = lower_pop_pointer(call->lowering);
    lower_push(call->lowering, ir_load(call->function, IR_I32, ir_at(span, SPAN_LENGTH_OFFSET), 0));
    return true;
}

static bool span_element(const struct expansion *call)
{
    struct value index = lower_pop(call->lowering);
    ir_value span = lower_pop_pointer(call->lowering);
    ir_value length = ir_load(call->function, IR_I32, ir_at(span, SPAN_LENGTH_OFFSET), 0);
    ir_value first = ir_load(call->function, IR_BYREF, ir_at(span, 0), 0);
    struct ir_address at =
        checked_element(call->lowering, first, length, index, lower_size(argument_shape(call, 0)));
    lower_push(call->lowering, ir_address_of(call->function, at));
    return true;
}

static bool span_over_data(const struct expansion *call)
{
    struct lowering *lowering = call->lowering;
    const struct value *token = lower_peek(lowering, 0);
    struct ir_parameter element = argument_shape(call, 0);
    if (token->form != FORM_FIELD_TOKEN || !(token->named_field->flags & FIELD_ATTR_HAS_RVA) ||
        element.type == IR_STRUCT || element.type == IR_REF)
        return false;
    const struct field *field = token->named_field;
    uint32_t count = lower_size(lower_shape(lowering, field->type)) / lower_size(element);
    lower_drop(lowering, 1);
    struct ir_parameter shape = result_shape(call);
    ir_value span = lower_temporary(lowering, shape);
    struct value data = {need_value(lowering, (struct need){NEED_FIELD_DATA, .field = field}),
                         IR_I64};
    ir_store(call->function, IR_BYREF, ir_at(span, 0), lower_coerce(lowering, data, IR_BYREF),
             IR_NOT_IN_HEAP);
    ir_store(call->function, IR_I32, ir_at(span, SPAN_LENGTH_OFFSET),
             lower_integer(lowering, IR_I32, count), 0);
    lower_push_value(lowering, (struct value){span, IR_STRUCT, .layout = shape.layout});
    return true;
}

/* ---- Threads */

static bool exchange(const struct expansion *call)
{
    struct lowering *lowering = call->lowering;
    enum ir_type type = result_shape(call).type;
    if (call->method->arguments->count || (ir_widened(type) != IR_I32 && type != IR_I64))
        return false;
    ir_value expected = call->variant == IR_COMPARE_EXCHANGE ? lower_pop_as(lowering, type) : 0;
    ir_value value = lower_pop_as(lowering, type), address = lower_pop_pointer(lowering);
    lower_settle_stack(lowering);
    lower_push(lowering, ir_atomic(call->function, call->variant, type, address, value, expected));
    return true;
}

/* A volatile access that may be unaligned is a plain one beside just the barrier that is wanted. */
static bool half_barrier(const struct expansion *call)
{
    struct lowering *lowering = call->lowering;
    struct ir_address at = ir_at(new_slot_address(lowering, ir_scalar_layout(IR_I32), 0), 0);
    lower_settle_stack(lowering);
    if (call->variant == IR_LOAD)
        ir_load(call->function, IR_I32, at, IR_VOLATILE | IR_UNALIGNED);
    else
        ir_store(call->function, IR_I32, at, lower_integer(lowering, IR_I32, 0),
                 IR_VOLATILE | IR_UNALIGNED);
    return true;
}

static bool poll_collector(const struct expansion *call)
{
    const struct method *poll =
        core_helper(call->lowering, "System.Threading", "Thread", "PollGC", 0);
    vec_push(&call->lowering->untrained, poll);
    lower_call_directly(call->lowering, poll);
    return true;
}

static bool keep_alive(const struct expansion *call)
{
    ir_keep_alive(call->function, lower_pop_as(call->lowering, IR_REF));
    return true;
}

#define UNSAFE "System.Runtime.CompilerServices.Unsafe"
#define HELPERS "System.Runtime.CompilerServices.RuntimeHelpers"

static const struct intrinsic INTRINSICS[] = {
    {"System.Object", ".ctor", 0, do_nothing},
    {UNSAFE, "As", 1, reinterpret},
    {UNSAFE, "AsRef", 1, reinterpret},
    {UNSAFE, "AsPointer", 1, reinterpret},
    {UNSAFE, "Add", 2, move_pointer, BY_ELEMENTS},
    {UNSAFE, "Subtract", 2, move_pointer, BY_ELEMENTS | BACKWARDS},
    {UNSAFE, "AddByteOffset", 2, move_pointer},
    {UNSAFE, "SubtractByteOffset", 2, move_pointer, BACKWARDS},
    {UNSAFE, "ByteOffset", 2, subtract_pointers},
    {UNSAFE, "NullRef", 0, null_pointer},
    {UNSAFE, "IsNullRef", 1, compare_pointers, IR_EQ},
    {UNSAFE, "AreSame", 2, compare_pointers, IR_EQ},
    {UNSAFE, "IsAddressLessThan", 2, compare_pointers, IR_LT_UN},
    {UNSAFE, "IsAddressGreaterThan", 2, compare_pointers, IR_GT_UN},
    {UNSAFE, "IsAddressLessThanOrEqualTo", 2, compare_pointers, IR_LE_UN},
    {UNSAFE, "IsAddressGreaterThanOrEqualTo", 2, compare_pointers, IR_GE_UN},
    {UNSAFE, "SizeOf", 0, give_size},
    {UNSAFE, "SkipInit", 1, do_nothing},
    {UNSAFE, "Read", 1, read_memory},
    {UNSAFE, "ReadUnaligned", 1, read_memory},
    {UNSAFE, "Write", 2, write_memory},
    {UNSAFE, "WriteUnaligned", 2, write_memory},
    {UNSAFE, "BitCast", 1, cast_bits},
    {UNSAFE, "CopyBlock", 3, block_operation, IL_CPBLK},
    {UNSAFE, "CopyBlockUnaligned", 3, block_operation, IL_CPBLK},
    {UNSAFE, "InitBlock", 3, block_operation, IL_INITBLK},
    {UNSAFE, "InitBlockUnaligned", 3, block_operation, IL_INITBLK},
    {HELPERS, "GetMethodTable", 1, type_of_object},
    {HELPERS, "IsReferenceOrContainsReferences", 0, holds_references},
    {HELPERS, "IsBitwiseEquatable", 0, is_bitwise_equatable},
    {HELPERS, "IsKnownConstant", 1, give_false},
    {HELPERS, "CreateSpan", 1, span_over_data},
    {"System.Type", "GetTypeFromHandle", 1, type_from_handle},
    {"System.Type", "op_Equality", 2, compare_type_objects, IR_EQ},
    {"System.Type", "op_Inequality", 2, compare_type_objects, IR_NE},
    {"System.Type", "get_IsValueType", 0, test_type, IS_VALUE},
    {"System.Type", "get_IsEnum", 0, test_type, IS_ENUM},
    {"System.Type", "get_IsPrimitive", 0, test_type, IS_PRIMITIVE},
    {"System.String", "get_Length", 0, string_length},
    {"System.String", "get_Chars", 1, string_character},
    {"System.Runtime.InteropServices.MemoryMarshal", "GetArrayDataReference", 1, first_element},
    {"System.Span`1", "get_Length", 0, span_length},
    {"System.Span`1", "get_Item", 1, span_element},
    {"System.ReadOnlySpan`1", "get_Length", 0, span_length},
    {"System.ReadOnlySpan`1", "get_Item", 1, span_element},
    {"System.BitConverter", "DoubleToInt64Bits", 1, cast_bits},
    {"System.BitConverter", "Int64BitsToDouble", 1, cast_bits},
    {"System.BitConverter", "DoubleToUInt64Bits", 1, cast_bits},
    {"System.BitConverter", "UInt64BitsToDouble", 1, cast_bits},
    {"System.BitConverter", "SingleToUInt32Bits", 1, cast_bits},
    {"System.BitConverter", "UInt32BitsToSingle", 1, cast_bits},
    {"System.BitConverter", "SingleToInt32Bits", 1, cast_bits},
    {"System.BitConverter", "Int32BitsToSingle", 1, cast_bits},
    {"System.Threading.Volatile", "Read", 1, read_memory, true},
    {"System.Threading.Volatile", "Write", 2, write_memory, true},
    {"System.Threading.Volatile", "ReadBarrier", 0, half_barrier, IR_LOAD},
    {"System.Threading.Volatile", "WriteBarrier", 0, half_barrier, IR_STORE},
    {"System.Runtime.CompilerServices.StaticsHelpers", "VolatileReadAsByref", 1, read_memory, true},
    {"System.Threading.Thread", "FastPollGC", 0, poll_collector},
    {"System.Threading.Interlocked", "Exchange", 2, exchange, IR_EXCHANGE},
    {"System.Threading.Interlocked", "ExchangeAdd", 2, exchange, IR_EXCHANGE_ADD},
    {"System.Threading.Interlocked", "CompareExchange", 3, exchange, IR_COMPARE_EXCHANGE},
    {"System.GC", "KeepAlive", 1, keep_alive},
    {0},
};

static const struct intrinsic *find_among(const struct intrinsic *row,
                                          const struct method *definition)
{
    const struct type *owner = definition->owner;
    size_t length = strlen(owner->namespace);
    for (; row->owner; row++) {
        if (row->parameter_count == (int)definition->declared->parameters->count &&
            !strcmp(row->name, definition->name) &&
            !strncmp(row->owner, owner->namespace, length) && row->owner[length] == '.' &&
            !strcmp(row->owner + length + 1, owner->name))
            return row;
    }
    return NULL;
}

const struct intrinsic *intrinsic_find(const struct method *definition)
{
    const struct intrinsic *found = find_among(INTRINSICS, definition);
    return found ? found : find_among(NUMBER_INTRINSICS, definition);
}

bool lower_intrinsic(struct lowering *lowering, const struct intrinsic *intrinsic,
                     const struct method *method)
{
    if (!method_signature(method))
        lower_decline(lowering, MALFORMED);
    return intrinsic->expand(
        &(struct expansion){lowering, &lowering->function, method, intrinsic->variant});
}
