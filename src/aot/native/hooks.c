#include "aot/native/hooks.h"

#include "aot/native/foreign.h"
#include "aot/native/heap/heap.h"
#include "base/text.h"

#include <ctype.h>

EXPANDER(do_nothing)
{
    lower_drop(worker->lowering, method->declared->parameters->count);
    return true;
}

/* Vector128<T>.IsSupported asks about T, and its IL knows. */
EXPANDER(lacks_hardware)
{
    if (method->owner->kind == TYPE_INSTANCE)
        return false;
    lower_push_int(worker->lowering, false);
    return true;
}

EXPANDER(fence)
{
    lower_settle_stack(worker->lowering);
    ir_fence(function_of(worker));
    return true;
}

/* The C function takes what the method takes. */
EXPANDER(c_function)
{
    call_in_place_of(worker, method, hook->c_name);
    return true;
}

/* Windows would need its own function to free the block. */
EXPANDER(posix_function)
{
    return worker->program->format != OBJECT_COFF && c_function(worker, hook, method);
}

/* Those without IL have their names from <math.h>. */
EXPANDER(math_function)
{
    if (method_row(method).rva)
        return false;
    char name[32] = {0};
    size_t length = 0;
    for (const char *at = hook->c_name ? hook->c_name : method->name;
         *at && length + 2 < sizeof name; at++)
        name[length++] = (char)tolower(*at);
    name[length] = strcmp(method->owner->name, "MathF") ? 0 : 'f';
    call_in_place_of(worker, method, name);
    return true;
}

EXPANDER(use_il)
{
    return false;
}

/* (x, *sine, *cosine); not every C library has sincos. */
EXPANDER(sine_and_cosine)
{
    struct lowering *lowering = worker->lowering;
    if (method_row(method).rva)
        return false;
    enum ir_type type = lower_shape(lowering, method->declared->parameters->items[0]).type;
    ir_value cosine = lower_pop_pointer(lowering), sine = lower_pop_pointer(lowering);
    ir_value angle = lower_pop_as(lowering, type);
    lower_settle_stack(lowering);
    struct c_function function = {type == IR_F32 ? "sinf" : "sin", type, {type}};
    ir_store(lower_function(lowering), type, ir_at(sine, 0), call_c(worker, &function, &angle), 0);
    function.name = type == IR_F32 ? "cosf" : "cos";
    ir_store(lower_function(lowering), type, ir_at(cosine, 0), call_c(worker, &function, &angle),
             0);
    return true;
}

/* An estimate may be as good as it likes: 1 / x, 1 / sqrt(x), or x * y + z. */
EXPANDER(estimate)
{
    struct lowering *lowering = worker->lowering;
    struct ir_function *function = lower_function(lowering);
    enum ir_type type = lower_shape(lowering, method->declared->result).type;
    ir_value last = lower_pop_as(lowering, type);
    if (method->declared->parameters->count == 3) {
        ir_value right = lower_pop_as(lowering, type), left = lower_pop_as(lowering, type);
        ir_value product = ir_binary(function, IR_MUL, type, left, right, 0);
        lower_push(lowering, ir_binary(function, IR_ADD, type, product, last, 0));
        return true;
    }
    if (strstr(method->name, "Sqrt"))
        last = ir_unary(function, IR_SQRT, last);
    lower_push(lowering,
               ir_binary(function, IR_DIV, type, ir_float_constant(function, type, 1), last, 0));
    return true;
}

static ir_value pop_size(struct lowering *lowering)
{
    struct value size = lower_pop(lowering);
    if (size.type != IR_I32)
        return lower_coerce(lowering, size, IR_I64);
    return ir_convert(lower_function(lowering), IR_I64, size.ir, IR_UNSIGNED | IR_TO_UNSIGNED);
}

/* (to, from, size); the generic one counts elements. */
EXPANDER(copy_bytes)
{
    struct lowering *lowering = worker->lowering;
    if (method->declared->arity)
        return false;
    ir_value size = pop_size(lowering), from = lower_pop_as(lowering, IR_BYREF);
    ir_value to = lower_pop_as(lowering, IR_BYREF);
    lower_settle_stack(lowering);
    LOWER_ROUTINE(lowering, ROUTINE_COPY_BYTES, IR_VOID, to, from, size);
    return true;
}

/* (to, byte, size), or (to, size) for zeros. */
EXPANDER(fill_bytes)
{
    struct lowering *lowering = worker->lowering;
    ir_value size = pop_size(lowering);
    ir_value byte = method->declared->parameters->count == 3 ? lower_pop_as(lowering, IR_I32)
                                                             : lower_integer(lowering, IR_I32, 0);
    ir_value to = lower_pop_as(lowering, IR_BYREF);
    lower_settle_stack(lowering);
    LOWER_ROUTINE(lowering, ROUTINE_FILL_BYTES, IR_VOID, to, byte, size);
    return true;
}

/* Saying no is always right: the caller then uses Equals. */
EXPANDER(struct_is_not_bitwise)
{
    if (lower_shape(worker->lowering, method->arguments->items[0]).type != IR_STRUCT)
        return false;
    lower_push_int(worker->lowering, false);
    return true;
}

/* `new T()` */
EXPANDER(new_value)
{
    struct lowering *lowering = worker->lowering;
    if (method->arguments->count != 1)
        return false;
    const struct type *type = method->arguments->items[0];
    if (!type_is_value(type) && !worker->program->has_runtime)
        return false;
    if (!type_is_value(type)) {
        push_activated(worker, type);
        return true;
    }
    struct ir_parameter shape = lower_shape(lowering, type);
    struct ir_address at = ir_at(lower_temporary(lowering, shape), 0);
    lower_clear(lowering, shape, at);
    for (const struct method *each = NULL; (each = method_next_named(type, ".ctor", each));) {
        if (!each->declared->parameters->count) {
            lower_push(lowering, at.base);
            if (worker->program->has_runtime)
                activate(worker, method_instance(each, type, NULL));
            else
                lower_call_directly(lowering, method_instance(each, type, NULL));
        }
    }
    lower_push_value(lowering, lower_load(lowering, shape, at));
    return true;
}

EXPANDER(fail_assertion)
{
    do_nothing(worker, hook, method);
    lower_settle_stack(worker->lowering);
    call_atom(worker, failed_assertion_atom(worker), IR_VOID, (ir_value[4]){0});
    return true;
}

/* Messages are not in the object, so each is its own key. */
EXPANDER(resource_key)
{
    static const size_t PREFIX = sizeof "get_" - 1;
    if (method->declared->result->primitive != ELEMENT_STRING)
        return false;
    AUTO(buffer_free) struct buffer key = {0};
    text_to_utf16(&key, method->name + PREFIX);
    ir_value cell = atom_address(worker, literal_atom(worker, buffer_bytes(&key)));
    lower_push(worker->lowering, ir_load(function_of(worker), IR_REF, ir_at(cell, 0), IR_NO_FAULT));
    return true;
}

/* Another method of the owner will do. */
EXPANDER(sibling)
{
    lower_call_directly(worker->lowering,
                        method_instance(method_find(method->owner, hook->c_name, NULL),
                                        method->owner, method->arguments));
    return true;
}

#define COMPILER_SERVICES "System.Runtime.CompilerServices."

/* The first row that fits counts. */
static const struct hook HOOKS[] = {
    {"System.Runtime.Intrinsics.*", "get_IsSupported", lacks_hardware},
    {"System.Runtime.Intrinsics.*", "get_IsHardwareAccelerated", lacks_hardware},
    {"System.Numerics.Vector", "get_IsHardwareAccelerated", lacks_hardware},

    {"System.Double", "ConvertToIntegerNative", sibling, "ConvertToInteger"},
    {"System.Single", "ConvertToIntegerNative", sibling, "ConvertToInteger"},
    {"System.Math*", "Sqrt", use_il},
    {"System.Math*", "Abs", use_il},
    {"System.Math*", "Reciprocal*", estimate},
    {"System.Double", "MultiplyAddEstimate", estimate},
    {"System.Single", "MultiplyAddEstimate", estimate},
    {"System.Math*", "SinCos", sine_and_cosine},
    {"System.Math*", "Ceiling", math_function, "ceil"},
    {"System.Math*", "FusedMultiplyAdd", math_function, "fma"},
    {"System.Math*", "*", math_function},

    {"System.SpanHelpers", "Memmove", copy_bytes},
    {"System.Buffer", "BulkMoveWithWriteBarrier", copy_bytes},
    {COMPILER_SERVICES "Unsafe", "CopyBlock*", copy_bytes},
    {"System.SpanHelpers", "ClearWithoutReferences", fill_bytes},
    {COMPILER_SERVICES "Unsafe", "InitBlock*", fill_bytes},

    {".Interop", "Malloc", c_function, "malloc"},
    {".Interop", "Calloc", c_function, "calloc"},
    {".Interop", "Realloc", c_function, "realloc"},
    {".Interop", "Free", c_function, "free"},
    {".Interop", "AlignedAlloc", posix_function, "aligned_alloc"},
    {".Interop", "AlignedFree", posix_function, "free"},

    {"System.Threading.Interlocked", "MemoryBarrier", fence},
    {"System.Threading.Volatile", "ReadBarrier", fence},
    {"System.Threading.Volatile", "WriteBarrier", fence},
    {"System.Threading.Thread", "FastPollGC", do_nothing},

    {COMPILER_SERVICES "RuntimeHelpers", "IsBitwiseEquatable", struct_is_not_bitwise},
    {"System.Activator", "CreateInstance", new_value},
    {"System.SR", "get_*", resource_key},
    {"System.Diagnostics.Debug", "Fail", fail_assertion},
    {"System.Diagnostics.Debug", "Write*", do_nothing},
};

static bool matches(const char *pattern, const char *text)
{
    size_t length = strcspn(pattern, "*");
    return !strncmp(pattern, text, length) && (pattern[length] || !text[length]);
}

const struct hook *hook_find(const struct program *program, const struct method *method)
{
    const struct type *type = method->owner;
    while (type->enclosing)
        type = type->enclosing;
    AUTO_FREE char *owner = str_format("%s.%s", type->namespace, type->name);
    const struct hook *tables[] = {REFLECTION_REPLACEMENTS, REPLACEMENTS};
    for (size_t i = 0; program->has_runtime && i < COUNT_OF(tables); i++)
        for (const struct hook *hook = tables[i]; hook->name; hook++)
            if (matches(hook->name, method->name) && matches(hook->owner, owner))
                return hook;
    for (const struct hook *hook = HOOKS; hook < HOOKS + COUNT_OF(HOOKS); hook++)
        if (matches(hook->name, method->name) && matches(hook->owner, owner))
            return hook;
    return NULL;
}
