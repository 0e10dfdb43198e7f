/* What takes the place of the framework's questions about types, as far as a descriptor or the
 * compiler knows the answer. */
#include "aot/native/heap/heap.h"
#include "types/casting.h"

static ir_value load_word(struct worker *worker, ir_value base, size_t offset)
{
    return ir_load(function_of(worker), IR_I64, ir_at(base, (int32_t)offset), 0);
}

static const struct type *runtime_type(struct worker *worker)
{
    return core_type(worker->program, "System", "RuntimeType");
}

/* Of a RuntimeType, a MethodTable pointer or any other object, by the method's owner. */
static ir_value pop_descriptor(struct worker *worker, const struct type *owner)
{
    ir_value value = lower_pop_pointer(worker->lowering);
    if (!strcmp(owner->name, "RuntimeType"))
        return load_word(worker, value, field_offset(worker->program, owner, "m_handle"));
    return strcmp(owner->name, "MethodTable") ? load_word(worker, value, 0) : value;
}

EXPANDER(descriptor)
{
    lower_push(worker->lowering, pop_descriptor(worker, method->owner));
    return true;
}

/* The number is the field's offset; the result's type says how wide it is. */
EXPANDER(descriptor_field)
{
    enum ir_type type = lower_shape(worker->lowering, method_signature(method)->result).type;
    lower_push(worker->lowering,
               ir_load(function_of(worker), type,
                       ir_at(pop_descriptor(worker, method->owner), hook->number), 0));
    return true;
}

static ir_value category_of(struct worker *worker, const struct method *method, uint32_t mask)
{
    struct ir_function *function = function_of(worker);
    ir_value flags = ir_load(function, IR_I32, ir_at(pop_descriptor(worker, method->owner), 0), 0);
    return ir_binary(function, IR_AND, IR_I32, flags, lower_integer(worker->lowering, IR_I32, mask),
                     0);
}

EXPANDER(has_category)
{
    uint32_t mask = hook->number == NATIVE_STRUCT || hook->number == NATIVE_ARRAY ? NATIVE_INTERFACE
                                                                                  : NATIVE_CATEGORY;
    lower_push(worker->lowering,
               ir_compare(function_of(worker), IR_EQ, category_of(worker, method, mask),
                          lower_integer(worker->lowering, IR_I32, hook->number)));
    return true;
}

EXPANDER(element_storage)
{
    struct lowering *lowering = worker->lowering;
    ir_value element = load_word(worker, pop_descriptor(worker, method->owner),
                                 offsetof(struct native_type, element));
    lower_push(lowering, ir_load(lower_function(lowering), IR_U8,
                                 ir_at(element, offsetof(struct native_type, storage)), 0));
    return true;
}

/* (RuntimeType, bool) */
EXPANDER(enum_names)
{
    lower_drop(worker->lowering, 1);
    ir_value type = pop_descriptor(worker, runtime_type(worker));
    lower_push(worker->lowering, ir_load(function_of(worker), IR_REF,
                                         ir_at(type, offsetof(struct native_type, enum_names)), 0));
    return true;
}

/* The framework's own method, without the cache around it. */
EXPANDER(type_code)
{
    lower_call_directly(worker->lowering, method_find(core_type(worker->program, "System", "Type"),
                                                      "GetRuntimeTypeCode", NULL));
    return true;
}

/* Only for a type that is known here. */
EXPANDER(underlying_type)
{
    struct value *value = lower_peek(worker->lowering, 0);
    if (value->form != FORM_TYPE_OBJECT || !type_enum_underlying(value->named_type))
        return false;
    value->named_type = type_enum_underlying(value->named_type);
    return true;
}

/* Enum.GetValues(typeof(T)) is Enum.GetValues<T>(). */
EXPANDER(enum_values)
{
    if (method->declared->arity)
        return false;
    const struct value type = *lower_peek(worker->lowering, 0);
    if (type.form != FORM_TYPE_OBJECT || !type_enum_underlying(type.named_type))
        return false;
    struct type_system *system = worker->program->system;
    const struct method *generic =
        overload_like(method->owner, method->name, type_list_of(system, NULL, 0));
    lower_drop(worker->lowering, 1);
    lower_call_directly(
        worker->lowering,
        method_instance(generic, method->owner, type_list_of(system, &type.named_type, 1)));
    return true;
}

/* On a TypeHandle, a struct that holds a descriptor's address, with another. */
EXPANDER(can_cast)
{
    struct lowering *lowering = worker->lowering;
    ir_value to = load_word(worker, lower_pop(lowering).ir, 0),
             from = load_word(worker, lower_pop_pointer(lowering), 0);
    lower_push(lowering, CALL_RUNTIME(worker, "cast_allows", IR_U8, from, to));
    return true;
}

/* (Type, length). Only array[range] is sure to pass the type of an array that exists. */
EXPANDER(new_slice)
{
    struct lowering *lowering = worker->lowering;
    const struct method *caller = lower_position(lowering).method;
    if (!caller ||
        !type_is_core(caller->owner, "System.Runtime.CompilerServices", "RuntimeHelpers"))
        return false;
    ir_value length = lower_pop_as(lowering, IR_I64);
    lower_push(lowering, CALL_RUNTIME(worker, "new_vector", IR_REF,
                                      pop_descriptor(worker, runtime_type(worker)), length));
    return true;
}

/* (RuntimeTypeHandle, long) */
EXPANDER(box_enum)
{
    struct lowering *lowering = worker->lowering;
    ir_value value = lower_temporary(lowering, (struct ir_parameter){IR_I64});
    ir_store(lower_function(lowering), IR_I64, ir_at(value, 0), lower_pop_as(lowering, IR_I64), 0);
    lower_push(lowering,
               ir_load(lower_function(lowering), IR_REF, ir_at(lower_pop(lowering).ir, 0), 0));
    lower_push(lowering, CALL_RUNTIME(worker, "box", IR_REF,
                                      pop_descriptor(worker, runtime_type(worker)), value));
    return true;
}

/* ---- The default comparers, which the framework would choose by reflection */

#define GENERIC "System.Collections.Generic"

static bool relates_to_itself(struct worker *worker, const struct type *type, const char *interface)
{
    return type_is_assignable(type, type_instance(core_type(worker->program, "System", interface),
                                                  type_list_of(type->system, &type, 1)));
}

static void push_singleton(struct worker *worker, const char *kind, const char *name,
                           const struct type_list *arguments)
{
    AUTO_FREE char *whole = str_format("%s%s", kind, name);
    const struct type *type = type_instance(core_type(worker->program, GENERIC, whole), arguments);
    lower_push(worker->lowering, frozen_reference(worker, singleton_atom(worker, type)));
}

/* The hook names the interface that makes a type comparable. */
EXPANDER(default_comparer)
{
    const struct type_list *arguments = type_arguments(method->owner);
    const struct type *type = arguments->items[0];
    const char *name = type_definition(method->owner)->name;
    if (type->primitive == ELEMENT_STRING && strstr(name, "Equality"))
        push_singleton(worker, "String", "EqualityComparer", type_list_of(type->system, NULL, 0));
    else if (relates_to_itself(worker, type, hook->c_name))
        push_singleton(worker, "Generic", name, arguments);
    else if (type_is_nullable(type))
        push_singleton(worker, "Nullable", name, type_arguments(type));
    else
        push_singleton(worker, type_enum_underlying(type) ? "Enum" : "Object", name, arguments);
    return true;
}

EXPANDER(default_sorter)
{
    const struct type_list *arguments = type_arguments(method->owner);
    bool compares = relates_to_itself(worker, arguments->items[0], "IComparable`1");
    push_singleton(worker, compares ? "Generic" : "", type_definition(method->owner)->name,
                   arguments);
    return true;
}

#define SERVICES "System.Runtime.CompilerServices."
#define FIELD(name) .number = offsetof(struct native_type, name)

const struct hook REFLECTION_REPLACEMENTS[] = {
    {"System.Object", "GetType", descriptor_field, FIELD(reflected)},
    {SERVICES "RuntimeHelpers", "GetMethodTable", descriptor},
    {SERVICES "MethodTable", "GetNumInstanceFieldBytes", descriptor_field, FIELD(value_size)},
    {SERVICES "MethodTable", "GetPrimitiveCorElementType", descriptor_field, FIELD(storage)},
    {SERVICES "TypeHandle", "CanCastTo", can_cast},
    {"System.Array", "GetCorElementTypeOfElementType", element_storage},
    {"System.RuntimeType", "ToString", descriptor_field, FIELD(name)},
    {"System.RuntimeType", "get_FullName", descriptor_field, FIELD(name)},
    {"System.RuntimeType", "get_Name", descriptor_field, FIELD(short_name)},
    {"System.RuntimeType", "IsValueTypeImpl", has_category, .number = NATIVE_STRUCT},
    {"System.RuntimeType", "IsArrayImpl", has_category, .number = NATIVE_ARRAY},
    {"System.RuntimeType", "IsPrimitiveImpl", has_category, .number = NATIVE_PRIMITIVE},
    {"System.RuntimeType", "get_IsEnum", has_category, .number = NATIVE_ENUM},
    {"System.RuntimeType", "get_IsActualEnum", has_category, .number = NATIVE_ENUM},
    {"System.RuntimeType", "GetTypeCodeImpl", type_code},
    {"System.Type", "GetEnumUnderlyingType", underlying_type},
    {"System.Enum", "GetEnumInfo", enum_names},
    {"System.Enum", "GetValues", enum_values},
    {GENERIC ".EqualityComparer`1", "get_Default", default_comparer, "IEquatable`1"},
    {GENERIC ".Comparer`1", "get_Default", default_comparer, "IComparable`1"},
    {GENERIC ".ArraySortHelper`*", "get_Default", default_sorter},
    {"System.Array", "CreateInstanceFromArrayType", new_slice},
    {"System.Enum", "InternalBoxEnum", box_enum},
    {0},
};
