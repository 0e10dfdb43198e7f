/* What takes the place of the framework's calls into CoreCLR, and of the few methods that start
 * threads only as a means to an end; reflection.c has those that ask about types. Everything else
 * in the framework is compiled from its IL. docs/native.md has both tables in words. */
#include "aot/native/heap/heap.h"
#include "base/text.h"
#include "metadata/resources.h"

static void drop_arguments(struct worker *worker, const struct method *method)
{
    lower_drop(worker->lowering, method->declared->parameters->count +
                                     ((method->declared->header & SIGNATURE_HAS_THIS) != 0));
}

/* The runtime's function takes what the method takes. */
EXPANDER(routine)
{
    struct call_site site = lower_site(worker->lowering, method);
    site.symbol = atom_symbol(worker, routine_import(worker, hook->c_name));
    lower_call_site(worker->lowering, &site);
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
    enum ir_type type = lower_shape(worker->lowering, method_signature(method)->result).type;
    drop_arguments(worker, method);
    if (type != IR_VOID)
        lower_push(worker->lowering,
                   lower_integer(worker->lowering, ir_widened(type), hook->number));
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

/* ---- Objects */

EXPANDER(equal_integers)
{
    struct lowering *lowering = worker->lowering;
    enum ir_type type = lower_shape(lowering, method->arguments->items[0]).type;
    ir_value b = lower_narrow(lowering, lower_pop(lowering), type),
             a = lower_narrow(lowering, lower_pop(lowering), type);
    lower_push(lowering, ir_compare(lower_function(lowering), IR_EQ, a, b));
    return true;
}

/* base.Equals and base.GetHashCode in a struct, whose box is on the stack. */
EXPANDER(by_fields)
{
    const struct method *caller = lower_position(worker->lowering).method;
    if (!caller || !type_is_value(caller->owner))
        return false;
    struct call_site site = lower_site(worker->lowering, method);
    site.symbol = atom_symbol(worker, fieldwise_atom(worker, caller->owner, method));
    lower_call_site(worker->lowering, &site);
    return true;
}

EXPANDER(multicast_code)
{
    ir_value slot = atom_address(worker, slot_atom(worker, multicast_selector(worker->program)));
    lower_push(worker->lowering, CALL_RUNTIME(worker, "virtual_target", IR_I64,
                                              lower_pop_as(worker->lowering, IR_REF), slot, slot));
    return true;
}

/* Regex would go on in a new thread when the stack runs low; here it throws. */
EXPANDER(require_stack)
{
    const struct type *helpers =
        core_type(worker->program, "System.Runtime.CompilerServices", "RuntimeHelpers");
    lower_call_directly(worker->lowering,
                        method_find(helpers, "EnsureSufficientExecutionStack", NULL));
    lower_push_int(worker->lowering, true);
    return true;
}

/* ---- Making things */

static void push_vector(struct worker *worker, const struct type *type)
{
    struct lowering *lowering = worker->lowering;
    ir_value length = lower_pop_as(lowering, IR_I64);
    lower_push(lowering, call_atom(worker, new_atom(worker, type), IR_REF, (ir_value[4]){length}));
}

EXPANDER(new_string)
{
    push_vector(worker, method->owner);
    return true;
}

/* (length, pinned) */
EXPANDER(new_elements)
{
    lower_drop(worker->lowering, 1);
    push_vector(worker, method_signature(method)->result);
    return true;
}

/* (pool, length) */
EXPANDER(rent)
{
    push_vector(worker, method_signature(method)->result);
    struct value array = lower_pop(worker->lowering);
    lower_drop(worker->lowering, 1);
    lower_push_value(worker->lowering, array);
    return true;
}

/* (array, field) */
EXPANDER(initialize_array)
{
    struct lowering *lowering = worker->lowering;
    const struct value token = *lower_peek(lowering, 0);
    if (token.form != FORM_FIELD_TOKEN || !(token.named_field->flags & FIELD_ATTR_HAS_RVA))
        return false;
    lower_drop(lowering, 1);
    ir_value array = lower_pop_as(lowering, IR_REF);
    lower_settle_stack(lowering);
    CALL_RUNTIME(worker, "initialize_array", IR_VOID, array,
                 atom_address(worker, field_data_atom(worker, token.named_field)),
                 lower_integer(lowering, IR_I64,
                               lower_size(lower_shape(lowering, token.named_field->type))));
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
    lower_push(worker->lowering, frozen_reference(worker, text_atom(worker, text)));
    return true;
}

EXPANDER(environment_variable)
{
    const struct type *marshal =
        core_type(worker->program, "System.Runtime.InteropServices", "Marshal");
    const struct type *address = type_primitive(marshal->system, ELEMENT_I);
    lower_push(worker->lowering, CALL_RUNTIME(worker, "environment_variable", IR_I64,
                                              lower_pop_as(worker->lowering, IR_REF)));
    lower_call_directly(
        worker->lowering,
        overload_like(marshal, "PtrToStringUTF8", type_list_of(marshal->system, &address, 1)));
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
        lower_insert(worker->lowering, 1,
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
        lower_push(lowering, lower_integer(lowering, IR_REF, 0));
    } else if (parameters->count > 1 || parameters->items[0]->primitive != ELEMENT_STRING) {
        const struct method *maker = text_maker(worker, parameters);
        if (!maker)
            return false;
        lower_call_directly(lowering, maker);
    }
    ir_value text = lower_pop_as(lowering, IR_REF);
    lower_settle_stack(lowering);
    CALL_RUNTIME(worker, "console_write", IR_VOID, text,
                 lower_integer(lowering, IR_I32, hook->number));
    return true;
}

enum { LONGEST_SPIN = 8 };

#define SERVICES "System.Runtime.CompilerServices."
#define HANDLE "System.Runtime.InteropServices.GCHandle"
#define MONITOR "System.Threading.Monitor"
#define THREAD "System.Threading.Thread"

/* The first row that fits counts, before any of hooks.c. */
const struct hook REPLACEMENTS[] = {
    /* Objects and arrays */
    {"System.Object", "MemberwiseClone", routine, "clone"},
    {"System.String", "FastAllocateString", new_string},
    {"System.GC", "Allocate*", new_elements},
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
    {"System.ValueType", "Equals", by_fields},
    {"System.ValueType", "GetHashCode", by_fields},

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
