/* What takes the place of the framework's calls into CoreCLR, and of the few methods that reflect
 * or start threads only as a means to an end. Everything else in the framework is compiled from its
 * IL. docs/native.md has this table in words. */
#include "aot/native/heap/heap.h"
#include "base/text.h"
#include "metadata/resources.h"
#include "types/casting.h"

static void drop_arguments(struct worker *worker, const struct method *method)
{
    drop(worker->lowering, method->declared->parameters->count +
                               ((method->declared->header & SIGNATURE_HAS_THIS) != 0));
}

/* The runtime's function takes what the method takes. */
EXPANDER(routine)
{
    struct call_site site = site_of(worker->lowering, method);
    site.symbol = atom_symbol(worker, routine_import(worker, hook->c_name));
    emit_call(worker->lowering, &site);
    return true;
}

/* The same, for the overload that has no IL. */
EXPANDER(inner_routine)
{
    return !method_row(method).rva && routine(worker, hook, method);
}

/* The same, for the overload that is static. */
EXPANDER(static_routine)
{
    return !(method->declared->header & SIGNATURE_HAS_THIS) && routine(worker, hook, method);
}

/* Does nothing, and gives the number, or null, if there is a result. */
EXPANDER(constant)
{
    enum ir_type type = shape_of(worker->lowering, method_signature(method)->result).type;
    drop_arguments(worker, method);
    if (type != IR_VOID)
        push(worker->lowering, integer(worker->lowering, ir_widened(type), hook->number));
    return true;
}

/* The runtime's function for the overload that takes a timeout, and the number for the other. */
EXPANDER(routine_with_timeout)
{
    return (method->declared->parameters->count == 2 ? routine : constant)(worker, hook, method);
}

/* For what ordinary code reaches but seldom runs, as formatting a date reaches the local time zone.
 */
EXPANDER(unsupported)
{
    throw_new(worker, "PlatformNotSupportedException");
    return constant(worker, hook, method);
}

/* ---- Objects and types */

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
    ir_value value = pop_pointer(worker->lowering);
    if (!strcmp(owner->name, "RuntimeType"))
        return load_word(worker, value, field_offset(worker->program, owner, "m_handle"));
    return strcmp(owner->name, "MethodTable") ? load_word(worker, value, 0) : value;
}

EXPANDER(descriptor)
{
    push(worker->lowering, pop_descriptor(worker, method->owner));
    return true;
}

/* The number is the field's offset; the result's type says how wide it is. */
EXPANDER(descriptor_field)
{
    enum ir_type type = shape_of(worker->lowering, method_signature(method)->result).type;
    push(worker->lowering, ir_load(function_of(worker), type,
                                   ir_at(pop_descriptor(worker, method->owner), hook->number), 0));
    return true;
}

static ir_value category_of(struct worker *worker, const struct method *method, uint32_t mask)
{
    struct ir_function *function = function_of(worker);
    ir_value flags = ir_load(function, IR_I32, ir_at(pop_descriptor(worker, method->owner), 0), 0);
    return ir_binary(function, IR_AND, IR_I32, flags, integer(worker->lowering, IR_I32, mask), 0);
}

EXPANDER(has_category)
{
    uint32_t mask = hook->number == NATIVE_STRUCT || hook->number == NATIVE_ARRAY ? NATIVE_INTERFACE
                                                                                  : NATIVE_CATEGORY;
    push(worker->lowering, ir_compare(function_of(worker), IR_EQ, category_of(worker, method, mask),
                                      integer(worker->lowering, IR_I32, hook->number)));
    return true;
}

EXPANDER(element_storage)
{
    struct lowering *lowering = worker->lowering;
    ir_value element = load_word(worker, pop_descriptor(worker, method->owner),
                                 offsetof(struct native_type, element));
    push(lowering, ir_load(&lowering->function, IR_U8,
                           ir_at(element, offsetof(struct native_type, storage)), 0));
    return true;
}

/* (RuntimeType, bool) */
EXPANDER(enum_names)
{
    drop(worker->lowering, 1);
    ir_value type = pop_descriptor(worker, runtime_type(worker));
    push(worker->lowering, ir_load(function_of(worker), IR_REF,
                                   ir_at(type, offsetof(struct native_type, enum_names)), 0));
    return true;
}

/* The framework's own method, without the cache around it. */
EXPANDER(type_code)
{
    call_directly(worker->lowering, method_find(core_type(worker->program, "System", "Type"),
                                                "GetRuntimeTypeCode", NULL));
    return true;
}

/* Only for a type that is known here. */
EXPANDER(underlying_type)
{
    struct value *value = peek(worker->lowering, 0);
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
    const struct value type = *peek(worker->lowering, 0);
    if (type.form != FORM_TYPE_OBJECT || !type_enum_underlying(type.named_type))
        return false;
    struct type_system *system = worker->program->system;
    const struct method *generic =
        overload_like(method->owner, method->name, type_list_of(system, NULL, 0));
    drop(worker->lowering, 1);
    call_directly(worker->lowering, method_instance(generic, method->owner,
                                                    type_list_of(system, &type.named_type, 1)));
    return true;
}

/* On a TypeHandle, a struct that holds a descriptor's address, with another. */
EXPANDER(can_cast)
{
    struct lowering *lowering = worker->lowering;
    ir_value to = load_word(worker, pop(lowering).ir, 0),
             from = load_word(worker, pop_pointer(lowering), 0);
    push(lowering, CALL_RUNTIME(worker, "cast_allows", IR_U8, from, to));
    return true;
}

EXPANDER(equal_integers)
{
    struct lowering *lowering = worker->lowering;
    enum ir_type type = shape_of(lowering, method->arguments->items[0]).type;
    ir_value b = narrowed(lowering, pop(lowering), type),
             a = narrowed(lowering, pop(lowering), type);
    push(lowering, ir_compare(&lowering->function, IR_EQ, a, b));
    return true;
}

/* base.Equals and base.GetHashCode in a struct, whose box is on the stack. */
EXPANDER(by_fields)
{
    const struct method *caller = worker->lowering->frame->method;
    if (!caller || !type_is_value(caller->owner))
        return false;
    struct call_site site = site_of(worker->lowering, method);
    site.symbol = atom_symbol(worker, fieldwise_atom(worker, caller->owner, method));
    emit_call(worker->lowering, &site);
    return true;
}

EXPANDER(multicast_code)
{
    ir_value slot = atom_address(worker, slot_atom(worker, multicast_selector(worker->program)));
    push(worker->lowering, CALL_RUNTIME(worker, "virtual_target", IR_I64,
                                        pop_as(worker->lowering, IR_REF), slot, slot));
    return true;
}

/* Regex would go on in a new thread when the stack runs low; here it throws. */
EXPANDER(require_stack)
{
    const struct type *helpers =
        core_type(worker->program, "System.Runtime.CompilerServices", "RuntimeHelpers");
    call_directly(worker->lowering, method_find(helpers, "EnsureSufficientExecutionStack", NULL));
    push_int(worker->lowering, true);
    return true;
}

/* ---- Making things */

static void push_vector(struct worker *worker, const struct type *type)
{
    struct lowering *lowering = worker->lowering;
    ir_value length = pop_as(lowering, IR_I64);
    push(lowering, call_atom(worker, new_atom(worker, type), IR_REF, (ir_value[4]){length}));
}

EXPANDER(new_string)
{
    push_vector(worker, method->owner);
    return true;
}

/* (length, pinned) */
EXPANDER(new_elements)
{
    drop(worker->lowering, 1);
    push_vector(worker, method_signature(method)->result);
    return true;
}

/* (Type, length). Only array[range] is sure to pass the type of an array that exists. */
EXPANDER(new_slice)
{
    struct lowering *lowering = worker->lowering;
    const struct method *caller = lowering->frame->method;
    if (!caller ||
        !type_is_core(caller->owner, "System.Runtime.CompilerServices", "RuntimeHelpers"))
        return false;
    ir_value length = pop_as(lowering, IR_I64);
    push(lowering, CALL_RUNTIME(worker, "new_vector", IR_REF,
                                pop_descriptor(worker, runtime_type(worker)), length));
    return true;
}

/* (pool, length) */
EXPANDER(rent)
{
    push_vector(worker, method_signature(method)->result);
    struct value array = pop(worker->lowering);
    drop(worker->lowering, 1);
    push_value(worker->lowering, array);
    return true;
}

/* (RuntimeTypeHandle, long) */
EXPANDER(box_enum)
{
    struct lowering *lowering = worker->lowering;
    ir_value value = new_temporary(lowering, (struct ir_parameter){IR_I64});
    ir_store(&lowering->function, IR_I64, ir_at(value, 0), pop_as(lowering, IR_I64), 0);
    push(lowering, ir_load(&lowering->function, IR_REF, ir_at(pop(lowering).ir, 0), 0));
    push(lowering,
         CALL_RUNTIME(worker, "box", IR_REF, pop_descriptor(worker, runtime_type(worker)), value));
    return true;
}

/* (array, field) */
EXPANDER(initialize_array)
{
    struct lowering *lowering = worker->lowering;
    const struct value token = *peek(lowering, 0);
    if (token.form != FORM_FIELD_TOKEN || !(token.named_field->flags & FIELD_ATTR_HAS_RVA))
        return false;
    drop(lowering, 1);
    ir_value array = pop_as(lowering, IR_REF);
    settle_stack(lowering);
    CALL_RUNTIME(worker, "initialize_array", IR_VOID, array,
                 atom_address(worker, field_data_atom(worker, token.named_field)),
                 integer(lowering, IR_I64, size_of(shape_of(lowering, token.named_field->type))));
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
    push(worker->lowering, frozen_reference(worker, singleton_atom(worker, type)));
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

/* ---- Text */

EXPANDER(resource)
{
    struct bytes utf8 =
        resources_find_string(type_metadata(method->owner), method->name + strlen("get_"));
    if (!utf8.data || method->declared->result->primitive != ELEMENT_STRING)
        return false;
    AUTO_FREE char *text = str_format("%.*s", (int)utf8.size, utf8.data);
    push(worker->lowering, frozen_reference(worker, text_atom(worker, text)));
    return true;
}

EXPANDER(environment_variable)
{
    const struct type *marshal =
        core_type(worker->program, "System.Runtime.InteropServices", "Marshal");
    const struct type *address = type_primitive(marshal->system, ELEMENT_I);
    push(worker->lowering,
         CALL_RUNTIME(worker, "environment_variable", IR_I64, pop_as(worker->lowering, IR_REF)));
    call_directly(worker->lowering, overload_like(marshal, "PtrToStringUTF8",
                                                  type_list_of(marshal->system, &address, 1)));
    return true;
}

/* The method that makes the text for an overload of Write; it may push one more argument. */
static const struct method *text_maker(struct worker *worker, const struct type_list *parameters)
{
    const struct type *string = type_primitive(worker->program->system, ELEMENT_STRING);
    const struct method *constructor = overload_like(string, "Ctor", parameters);
    if (constructor)
        return constructor;
    if (parameters->items[0]->primitive == ELEMENT_OBJECT) {
        insert(worker->lowering, 1,
               (struct value){frozen_reference(worker, text_atom(worker, "{0}")), IR_REF});
        parameters =
            type_list_of(string->system, (const struct type *[]){string, parameters->items[0]}, 2);
    }
    return parameters->count > 1 ? overload_like(string, "Format", parameters)
                                 : overload_like(core_type(worker->program, "System", "Convert"),
                                                 "ToString", parameters);
}

/* The number says whether a line ends. */
EXPANDER(console_write)
{
    struct lowering *lowering = worker->lowering;
    const struct type_list *parameters = method->declared->parameters;
    if (!parameters->count) {
        push(lowering, integer(lowering, IR_REF, 0));
    } else if (parameters->count > 1 || parameters->items[0]->primitive != ELEMENT_STRING) {
        const struct method *maker = text_maker(worker, parameters);
        if (!maker)
            return false;
        call_directly(lowering, maker);
    }
    ir_value text = pop_as(lowering, IR_REF);
    settle_stack(lowering);
    CALL_RUNTIME(worker, "console_write", IR_VOID, text, integer(lowering, IR_I32, hook->number));
    return true;
}

enum { LONGEST_SPIN = 8 };

#define SERVICES "System.Runtime.CompilerServices."
#define HANDLE "System.Runtime.InteropServices.GCHandle"
#define MONITOR "System.Threading.Monitor"
#define THREAD "System.Threading.Thread"
#define FIELD(name) .number = offsetof(struct native_type, name)

/* The first row that fits counts, before any of hooks.c. */
const struct hook REPLACEMENTS[] = {
    /* Objects and arrays */
    {"System.Object", "MemberwiseClone", routine, "clone"},
    {"System.String", "FastAllocateString", new_string},
    {"System.GC", "Allocate*", new_elements},
    {"System.Array", "CreateInstanceFromArrayType", new_slice},
    {"System.RuntimeTypeHandle", "InternalAllocNoChecks", routine, "new_object"},
    {"System.Buffer", "BulkMoveWithWriteBarrier", routine, "copy_references"},
    {"System.Threading.Interlocked", "ExchangeObject", routine, "exchange"},
    {"System.Threading.Interlocked", "CompareExchangeObject", routine, "compare_exchange"},
    {SERVICES "RuntimeHelpers", "GetHashCode", routine, "hash_code"},
    {SERVICES "RuntimeHelpers", "InitializeArray", initialize_array},
    {SERVICES "RuntimeHelpers", "EnumEquals", equal_integers},
    {SERVICES "CastHelpers", "Box*", routine, "box"},
    {SERVICES "CastHelpers", "Unbox_Nullable", routine, "unbox_nullable"},
    {SERVICES "CastHelpers", "ChkCastAny", routine, "cast"},
    {SERVICES "CastHelpers", "IsInstanceOfAny", routine, "is_instance"},
    {"System.Enum", "InternalBoxEnum", box_enum},
    {"System.ValueType", "Equals", by_fields},
    {"System.ValueType", "GetHashCode", by_fields},

    /* Types, as far as a descriptor knows them */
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

    /* Delegates. A method has one address, so comparing those is enough. */
    {"System.Delegate", "GetMulticastInvoke", multicast_code},
    {"System.Delegate", "GetInvokeMethod", constant, .number = 1},
    {"System.Delegate", "InternalEqualMethodHandles", constant},

    /* Exceptions keep no stack trace. */
    {"System.Exception", "get_StackTrace", constant},
    {"System.Exception", "get_Source", constant},
    {"System.Exception", "GetMessageFromNativeResources", constant},
    {"System.Exception", "GetFrozenStackTrace", constant},
    {"System.Exception", "IsImmutableAgileException", constant},
    {"System.Exception", "PrepareForForeignExceptionRaise", constant},
    {"System.Environment", "FailFast", routine, "fail_fast"},
    {"System.Diagnostics.Debug", "Fail", routine, "fail_fast"},
    {"System.SR", "get_*", resource},
    {"System.SR", "UsingResourceKeys", constant},

    /* The collector has one generation, and there is no COM. */
    {"System.GC", "_Collect", routine, "collect"},
    {"System.GC", "_WaitForPendingFinalizers", routine, "wait_for_finalizers"},
    {"System.GC", "_CollectionCount", routine, "collection_count"},
    {"System.GC", "GetTotalMemory", inner_routine, "total_memory"},
    {"System.GC", "get_MaxGeneration", constant},
    {"System.GC", "GetGenerationInternal", constant},
    {"System.GC", "_AddMemoryPressure", constant},
    {"System.GC", "_RemoveMemoryPressure", constant},
    {"System.GC", "SuppressFinalizeInternal", routine, "suppress_finalizer"},
    {"System.GC", "ReRegisterForFinalize", inner_routine, "restore_finalizer"},
    {HANDLE, "InternalAlloc", routine, "handle_new"},
    {HANDLE, "InternalFree", routine, "handle_free"},
    {HANDLE, "InternalGet", routine, "handle_get"},
    {HANDLE, "InternalSet", routine, "handle_set"},
    {HANDLE, "InternalCompareExchange", routine, "handle_compare_exchange"},
    {"System.WeakReference`1", "Finalize", routine, "finalize_weak_reference"},
    {"System.ComAwareWeakReference", "*", constant},
    {"System.Buffers.SharedArrayPool`1", "Rent", rent},
    {"System.Buffers.SharedArrayPool`1", "Return", routine, "return_to_pool"},
    {"System.Buffers.SharedArrayPool`1", ".ctor", constant},

    /* Threads */
    {MONITOR, "TryEnter_FastPath", routine, "monitor_enter"},
    {MONITOR, "TryEnter_FastPath_WithTimeout", routine, "monitor_enter_in_time"},
    {MONITOR, "Exit_FastPath", routine, "monitor_leave"},
    {MONITOR, "IsEnteredNative", routine, "monitor_is_entered"},
    {MONITOR, "Enter_Slowpath", constant},
    {MONITOR, "TryEnter_Slowpath", routine_with_timeout, "monitor_give_up"},
    {MONITOR, "Exit_Slowpath", constant},
    {MONITOR, "<Wait>*", routine, "monitor_wait"},
    {MONITOR, "Pulse", inner_routine, "monitor_pulse"},
    {MONITOR, "PulseAll", inner_routine, "monitor_pulse_all"},
    {"System.Threading.Lock", "TryEnter_Inlined", routine, "monitor_enter_in_time"},
    {"System.Threading.Lock", "Exit", routine, "monitor_leave"},
    {"System.Threading.Lock", "get_IsHeldByCurrentThread", routine, "monitor_is_entered"},
    {"System.Threading.EventWaitHandle", "Set", unsupported},
    {THREAD, "SleepInternal", routine, "sleep"},
    {THREAD, "YieldInternal", routine, "yield"},
    {THREAD, "SpinWait", routine, "spin"},
    {THREAD, "get_OptimalMaxSpinWaitsPerSpinIteration", constant, .number = LONGEST_SPIN},
    {"System.Environment", "GetProcessorCount", routine, "processor_count"},
    {"System.Environment", "get_CurrentManagedThreadId", routine, "thread_id"},
    {SERVICES "RuntimeHelpers", "TryEnsureSufficientExecutionStack", routine, "has_stack"},
    {"System.Threading.StackHelper", "TryEnsureSufficientExecutionStack", require_stack},

    /* The world outside: the invariant culture, no switches, clocks, and standard output */
    {"System.Globalization.GlobalizationMode", "get_*", constant, .number = true},
    {"System.TimeZoneInfo", "GetLocalTimeZoneFromTzFile", unsupported},
    {"System.Environment", "GetEnvironmentVariableCore", environment_variable},
    {"System.LocalAppContextSwitches", "get_*", constant},
    {SERVICES "RuntimeFeature", "get_IsDynamicCode*", constant},
    {"System.Diagnostics.Debugger", "get_IsAttached", constant},
    {"System.Diagnostics.Debugger", "NotifyOfCrossThreadDependency", constant},
    {"System.Security.Cryptography.RandomNumberGeneratorImplementation", "GetBytes", static_routine,
     "random_bytes"},
    {".Interop", "GetRandomBytes", routine, "random_bytes"},
    {".Interop", "GetCryptographicallySecureRandomBytes", routine, "random_bytes"},
    {".Interop", "GetTimestamp", routine, "nanoseconds"},
    {".Interop", "GetLowResolutionTimestamp", routine, "milliseconds"},
    {".Interop", "GetSystemTimeAsTicks", routine, "ticks_since_1970"},
    {"System.Environment", "_Exit", routine, "exit"},
    {"System.Console", "Write", console_write},
    {"System.Console", "WriteLine", console_write, .number = true},
    {0},
};
