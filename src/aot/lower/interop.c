/* The border with native code, under the runtime: the stubs of DllImports, calls through unmanaged
 * function pointers, and methods that native code calls. Whatever the runtime's own stub would
 * copy, or would refuse with an exception, is left to it.
 *
 * While native code runs, the collector may too. It then finds our frame through a record in it,
 * which knows the frame and stack registers and no others: see ir_function.calls_native. */
#include "aot/lower/crossing.h"
#include "aot/lower/state.h"

#define INTEROP "System.Runtime.InteropServices"
#define NEEDS_MARSHALLING "its arguments need marshalling"
#define CONVENTION_PREFIX "CallConv"

enum {
    IMPORT_SETS_LAST_ERROR = 0x40,
    IMPORT_CONVENTION = 0x700,
    IMPORT_WINAPI = 0x100,
    IMPORT_STDCALL = 0x300,
    SIGNATURE_STDCALL = 0x02,
};

/* The runtime fills in 11 words at most on the way out, and 2 on the way in. */
static const struct ir_layout OUTWARD_RECORD = {12 * IR_WORD}, INWARD_RECORD = {2 * IR_WORD};

/* What a list of CallConv types asks for. On these processors, Cdecl and Stdcall are one. */
struct conventions {
    unsigned bases, others;
    bool suppresses_transition;
};

static bool starts_with(struct bytes text, const char *start)
{
    return text.size >= strlen(start) && !memcmp(text.data, start, strlen(start));
}

static void add_convention(struct conventions *found, struct bytes name)
{
    if (starts_with(name, CONVENTION_PREFIX "SuppressGCTransition"))
        found->suppresses_transition = true;
    else if (starts_with(name, CONVENTION_PREFIX "Cdecl") ||
             starts_with(name, CONVENTION_PREFIX "Stdcall"))
        found->bases++;
    else if (starts_with(name, CONVENTION_PREFIX) && !starts_with(name, CONVENTION_PREFIX "s"))
        found->others++;
}

/* The attribute's value spells the types out, after the field's name, "CallConvs". */
static struct conventions conventions_in(const struct metadata *file, uint32_t attribute)
{
    struct conventions found = {0};
    struct bytes rest = metadata_blob(file, metadata_custom_attribute(file, attribute).value);
    for (; rest.size; rest.data++, rest.size--)
        add_convention(&found, rest);
    return found;
}

static void check_conventions(struct lowering *lowering, struct conventions conventions)
{
    if (conventions.bases > 1 || conventions.others)
        lower_decline(lowering, "it has an unusual calling convention");
}

/* The runtime has rules of its own for these, wherever in a struct they lie. */
static bool is_special(const struct type *type)
{
    static const char *const NAMES[] = {"ArgIterator",           "Decimal", "Half", "Int128",
                                        "RuntimeArgumentHandle", "UInt128"};
    if (storage_of(type) != ELEMENT_VALUETYPE)
        return false;
    bool found = type->kind == TYPE_INSTANCE;
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        found |= type_is_core(type, "System", NAMES[i]);
    for (const struct field *field = NULL; !found && (field = field_next_instance(type, field));)
        found = is_special(field->type);
    return found;
}

/* A framework's struct may gain a field that needs marshalling, which no check would notice. */
static bool may_change(struct lowering *lowering, const struct type *type)
{
    return storage_of(type) == ELEMENT_VALUETYPE && !type_is_core(type, "System", "Guid") &&
           origin_of(lowering, type) == ORIGIN_FRAMEWORK;
}

static enum conversion conversion_at(struct lowering *lowering, const struct crossing *crossing,
                                     uint32_t position)
{
    const struct type *type = crossing_type(crossing, position);
    enum conversion conversion =
        type->traits & HAS_VARIABLES && type->kind != TYPE_POINTER
            ? CANNOT_CROSS
            : crossing_conversion(lowering->target->layouts, crossing, position);
    if (conversion == AS_PINNED_BYREF)
        type = type->element;
    if (!conversion || (!crossing->marshals && conversion != AS_IT_IS) || is_special(type) ||
        may_change(lowering, type))
        lower_decline(lowering, NEEDS_MARSHALLING);
    if (type->kind != TYPE_POINTER)
        note_type(lowering, type, USE_DECLARES);
    return conversion;
}

static void check_blittable(struct lowering *lowering, const struct crossing *crossing)
{
    for (uint32_t position = 0; position <= crossing->signature->parameters->count; position++)
        if (conversion_at(lowering, crossing, position) != AS_IT_IS)
            lower_decline(lowering, NEEDS_MARSHALLING);
}

static struct ir_call managed_call(struct lowering *lowering, const struct signature *signature)
{
    struct signature managed = *signature;
    managed.header = SIGNATURE_DEFAULT;
    struct ir_call call = {lower_signature(lowering, &(struct call_site){&managed})};
    call.arguments = ARENA_ARRAY(&lowering->arena, ir_value, call.signature.count);
    return call;
}

/* Between the two routines nothing may touch the heap, or write a pointer in the frame. */
static struct value call_native(struct lowering *lowering, struct ir_call *call,
                                bool has_transition)
{
    struct ir_function *function = &lowering->function;
    struct ir_parameter result = call->signature.result;
    ir_value address = result.layout ? lower_temporary(lowering, result) : 0, record = 0;
    call->result_slot = function->values.items[address].slot;
    if (has_transition) {
        function->calls_native = true;
        record = new_slot_address(lowering, &OUTWARD_RECORD, 0);
        LOWER_ROUTINE(lowering, ROUTINE_BEGIN_NATIVE_CALL, IR_VOID, record);
    }
    ir_value value = ir_call(function, call, 0);
    if (has_transition)
        LOWER_ROUTINE(lowering, ROUTINE_END_NATIVE_CALL, IR_VOID, record);
    else /* the thread cannot be stopped in there, where a loop may spend all its time */
        LOWER_ROUTINE(lowering, ROUTINE_POLL_COLLECTOR, IR_VOID, 0);
    return (struct value){address ? address : value, ir_widened(result.type),
                          .layout = result.layout};
}

/* ---- Function pointers */

static struct conventions conventions_of_pointer(const struct signature *signature)
{
    struct conventions found = {.others = signature->header > SIGNATURE_STDCALL &&
                                          signature->header != SIGNATURE_UNMANAGED};
    for (const struct type *type = signature->result;
         signature->header == SIGNATURE_UNMANAGED && type->kind == TYPE_MODIFIED;
         type = type->element) {
        if (type->modifier->kind == TYPE_NAMED)
            add_convention(&found, bytes_of(type->modifier->name));
    }
    return found;
}

void call_unmanaged(struct lowering *lowering, const struct signature *declared)
{
    struct conventions conventions = conventions_of_pointer(declared);
    check_conventions(lowering, conventions);
    /* A handler of the same frame would run with the record still in place. */
    if (lowering->region || lowering->frame->caller || lowering->frame->is_tail)
        lower_decline(lowering, "it calls an unmanaged function pointer inside a try");
    struct crossing crossing =
        crossing_of_pointer(lowering->frame->scope, signature_plain(declared));
    check_blittable(lowering, &crossing);
    struct ir_call call = managed_call(lowering, crossing.signature);
    call.target = lower_pop_as(lowering, IR_I64);
    lower_settle_stack(lowering);
    for (uint32_t i = call.signature.count; i--;)
        call.arguments[i] =
            lower_argument(lowering, lower_pop(lowering), call.signature.parameters[i]);
    struct value result = call_native(lowering, &call, !conventions.suppresses_transition);
    if (result.ir)
        lower_push_value(lowering, result);
}

/* ---- Methods that native code calls */

void enter_from_native(struct lowering *lowering)
{
    const struct method *method = lowering->method;
    const struct metadata *file = type_metadata(method->owner);
    struct conventions conventions =
        conventions_in(file, unmanaged_callers_only(file, method_token(method)));
    conventions.others += conventions.suppresses_transition;
    check_conventions(lowering, conventions);
    if (method_is_instantiation(method))
        lower_decline(lowering, MALFORMED);
    struct crossing crossing =
        crossing_of_pointer(type_assembly(method->owner), method_signature(method));
    check_blittable(lowering, &crossing);
    lowering->native_caller = new_slot_address(lowering, &INWARD_RECORD, IR_SLOT_NATIVE_CALLER);
    LOWER_ROUTINE(lowering, ROUTINE_ENTER_FROM_NATIVE, IR_VOID, lowering->native_caller);
}

void return_to_native(struct lowering *lowering)
{
    lower_settle_stack(lowering); /* the result may still lie in the heap */
    LOWER_ROUTINE(lowering, ROUTINE_RETURN_TO_NATIVE, IR_VOID, lowering->native_caller);
}

/* ---- The stub of a DllImport */

struct stub {
    struct crossing crossing;
    struct ir_call call;
    ir_value *held; /* by parameter: the address of a bool that says so of a SafeHandle */
    bool holds_handles;
};

static ir_value as_bool(struct lowering *lowering, ir_value number)
{
    return ir_compare(&lowering->function, IR_NE, number, lower_integer(lowering, IR_I32, 0));
}

static ir_value pinned(struct lowering *lowering, ir_value pointer)
{
    struct ir_function *function = &lowering->function;
    enum ir_type type = ir_type_of(function, pointer);
    ir_value pin = new_slot_address(lowering, ir_scalar_layout(type), IR_SLOT_PINNED);
    ir_store(function, type, ir_at(pin, 0), pointer, IR_NOT_IN_HEAP);
    return ir_move(function, IR_I64, pointer);
}

static ir_value pinned_elements(struct lowering *lowering, ir_value array)
{
    struct ir_function *function = &lowering->function;
    ir_value address = ir_variable(function, IR_I64);
    ir_assign(function, address, lower_integer(lowering, IR_I64, 0));
    ir_label after = lower_if(lowering, IR_NE, array, lower_integer(lowering, IR_REF, 0));
    ir_assign(function, address,
              pinned(lowering, ir_address_of(function, ir_at(array, ELEMENTS_OFFSET))));
    lower_end_if(lowering, after);
    return address;
}

static const struct method *stub_helper(struct lowering *lowering, const char *name, uint32_t count)
{
    return core_helper(lowering, "System.StubHelpers", "StubHelpers", name, count);
}

static void convert_argument(struct lowering *lowering, struct stub *stub, uint32_t index)
{
    struct ir_incoming incoming = lowering->function.incoming[index];
    struct ir_parameter *parameter = (struct ir_parameter *)&stub->call.signature.parameters[index];
    ir_value value =
        incoming.slot ? ir_slot_address(&lowering->function, incoming.slot, 0) : incoming.value;
    switch (conversion_at(lowering, &stub->crossing, index + 1)) {
    case AS_BYTE_BOOL:
    case AS_WIDE_BOOL:
        value = as_bool(lowering, ir_convert(&lowering->function, IR_U8, value, 0));
        break;
    case AS_PINNED_BYREF:
        value = pinned(lowering, value);
        break;
    case AS_PINNED_ARRAY:
        value = pinned_elements(lowering, value);
        break;
    case AS_HELD_HANDLE:
        value = CALL_HELPER(lowering, stub_helper(lowering, "SafeHandleAddRef", 2), IR_I64, value,
                            stub->held[index]);
        break;
    default:
        break;
    }
    if (ir_is_pointer(parameter->type))
        parameter->type = IR_I64;
    stub->call.arguments[index] = value;
}

static void release_handles(struct lowering *lowering, const void *context)
{
    const struct stub *stub = context;
    struct ir_function *function = &lowering->function;
    for (uint32_t i = 0; i < stub->call.signature.count; i++) {
        if (!stub->held[i])
            continue;
        ir_value is_held = ir_load(function, IR_U8, ir_at(stub->held[i], 0), 0);
        ir_label after = lower_if(lowering, IR_NE, is_held, lower_integer(lowering, IR_I32, 0));
        CALL_HELPER(lowering, stub_helper(lowering, "SafeHandleRelease", 1), IR_VOID,
                    function->incoming[i].value);
        lower_end_if(lowering, after);
    }
}

static void find_handles(struct lowering *lowering, struct stub *stub)
{
    stub->held = ARENA_ARRAY(&lowering->arena, ir_value, stub->call.signature.count);
    for (uint32_t i = 0; i < stub->call.signature.count; i++) {
        if (conversion_at(lowering, &stub->crossing, i + 1) != AS_HELD_HANDLE)
            continue;
        stub->held[i] = new_slot_address(lowering, ir_scalar_layout(IR_I64), IR_SLOT_ZEROED);
        stub->holds_handles = true;
    }
}

/* Gives whether the call makes a transition. */
static bool check_import(struct lowering *lowering, const struct stub *stub)
{
    const struct method *method = lowering->method;
    const struct metadata *file = type_metadata(method->owner);
    const struct callee *facts = lower_callee(lowering, method);
    uint32_t token = method_token(method), flags = import_row(method).flags;
    struct conventions conventions = conventions_in(
        file, metadata_find_attribute(file, token, INTEROP, "UnmanagedCallConvAttribute"));
    conventions.others += (flags & IMPORT_CONVENTION) < IMPORT_WINAPI ||
                          (flags & IMPORT_CONVENTION) > IMPORT_STDCALL ||
                          stub->crossing.signature->header != SIGNATURE_DEFAULT ||
                          unmanaged_callers_only(file, token);
    check_conventions(lowering, conventions);
    if (method_row(method).rva || method_is_instantiation(method) ||
        (facts->impl_flags & METHOD_IMPL_SYNCHRONIZED))
        lower_decline(lowering, MALFORMED);
    if (!(facts->impl_flags & METHOD_IMPL_PRESERVE_SIG) ||
        (!stub->crossing.marshals && (flags & IMPORT_SETS_LAST_ERROR)) ||
        metadata_find_attribute(file, token, INTEROP, "LCIDConversionAttribute"))
        lower_decline(lowering, NEEDS_MARSHALLING);
    return !conventions.suppresses_transition &&
           !metadata_find_attribute(file, token, INTEROP, "SuppressGCTransitionAttribute");
}

/* The runtime finds the library and the function when it would for its own stub, which the app's
 * resolvers and Marshal.Prelink can tell. Its word can do so late only behind a transition. */
static ir_value import_target(struct lowering *lowering, bool has_transition)
{
    bool is_late = has_transition && lowering->runtime->finds_imports_late;
    ir_value target = need_value(lowering, (struct need){is_late ? NEED_IMPORT_WORD : NEED_IMPORT,
                                                         .method = lowering->method});
    return is_late ? ir_load(&lowering->function, IR_I64, ir_at(target, 0), 0) : target;
}

static struct value call_import(struct lowering *lowering, struct stub *stub, bool has_transition)
{
    bool sets_error = import_row(lowering->method).flags & IMPORT_SETS_LAST_ERROR;
    enum conversion result = conversion_at(lowering, &stub->crossing, 0);
    if (result == AS_WIDE_BOOL)
        stub->call.signature.result.type = IR_I32;
    for (uint32_t i = 0; i < stub->call.signature.count; i++)
        convert_argument(lowering, stub, i);
    if (sets_error)
        CALL_HELPER(lowering, stub_helper(lowering, "ClearLastError", 0), IR_VOID, 0);
    stub->call.target = import_target(lowering, has_transition);
    struct value value = call_native(lowering, &stub->call, has_transition);
    if (sets_error)
        CALL_HELPER(lowering, stub_helper(lowering, "SetLastError", 0), IR_VOID, 0);
    if (result != AS_IT_IS)
        value.ir = as_bool(lowering, value.ir);
    return value;
}

void lower_import_stub(struct lowering *lowering)
{
    const struct method *method = lowering->open_method = lowering->method;
    lower_without_body(lowering);
    lowering->frame->method = method;
    lowering->frame->scope = type_assembly(method->owner);
    lowering->context_kind = IR_NO_CONTEXT;
    struct stub stub = {crossing_of_import(method, lower_site(lowering, method).signature)};
    bool has_transition = check_import(lowering, &stub);
    loading_begin(lowering);
    stub.call = managed_call(lowering, stub.crossing.signature);
    ir_begin(&lowering->function, &stub.call.signature);
    regions_build(lowering);
    find_handles(lowering, &stub);
    initialize_on_entry(lowering);
    if (stub.holds_handles)
        begin_own_try(lowering);
    struct value result = call_import(lowering, &stub, has_transition);
    if (stub.holds_handles)
        end_own_try(lowering, release_handles, &stub);
    ir_return(&lowering->function, result.ir);
    loading_finish(lowering);
    VEC_EACH (need, &lowering->needs)
        if (need->kind == NEED_SAME_BODY && need->method == method)
            lower_decline(lowering, "it has no IL by which to check a forwarded type");
}
