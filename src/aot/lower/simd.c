/* What becomes of a call to a method of the vector classes. The first of these that applies:
 *
 *   1. It has a row, and is expanded.
 *   2. Its result is the processor's own, so that its IL says nothing: the JIT takes the caller.
 *   3. Its IL comes down to methods that have rows, and is inlined.
 *   4. It is called. Its IL works lane by lane, which is exact but slow. */
#include "aot/lower/simd.h"
#include "base/text.h"

#include <ctype.h>

enum { LARGEST_INLINED = 400, LARGEST_HELPER = 32 }; /* in bytes of IL */

const char JIT_INSTRUCTIONS[] = "it is written for instructions that only the JIT has";
static const char SLOWER[] = "its vector code would stay slower than the JIT's";

static const struct vector_unit *unit_of(const struct lowering *lowering)
{
    return lowering->target->machine->processor->vectors;
}

/* ---- Types */

static bool is_vector(const struct type *type)
{
    static const char *const SIZED[] = {"Vector64`1", "Vector128`1", "Vector256`1", "Vector512`1"};
    if (type->kind != TYPE_INSTANCE || !text_starts_with(type->generic->name, "Vector"))
        return false;
    for (size_t i = 0; i < COUNT_OF(SIZED); i++) {
        if (type_is_core(type, VECTOR_NAMESPACE, SIZED[i]))
            return true;
    }
    return type_is_core(type, "System.Numerics", "Vector`1");
}

static int lanes_of_element(const struct type *type)
{
    enum element element = type->primitive;
    if (element == ELEMENT_I || element == ELEMENT_U)
        return element == ELEMENT_I ? LANES_I64 : LANES_U64;
    return element >= ELEMENT_I1 && element <= ELEMENT_R8 ? (int)element - ELEMENT_I1 : -1;
}

int simd_lanes_of(const struct type *type)
{
    return is_vector(type) ? lanes_of_element(type->arguments->items[0]) : -1;
}

bool simd_is_fixed_type(const struct type *type)
{
    return simd_lanes_of(type) >= 0 && !strcmp(type->generic->namespace, VECTOR_NAMESPACE);
}

const struct type *simd_sized_type(struct lowering *lowering, const struct type *variable)
{
    const struct vector_unit *unit = unit_of(lowering);
    if (lowering->target->whole_program || simd_lanes_of(variable) < 0)
        return variable;
    const struct type *sized = type_find(lowering->core, VECTOR_NAMESPACE, unit->usual_type);
    if (!sized)
        return variable;
    simd_need_set(lowering, unit->usual_size_set);
    return type_instance(sized, variable->arguments);
}

/* ---- Rows */

static bool has_name(const char *name, const char *pattern)
{
    size_t length = strcspn(pattern, "*");
    return !strncmp(name, pattern, length) &&
           (pattern[length] ? !islower((unsigned char)name[length]) : !name[length]);
}

static bool suits(const struct type *type, char letter)
{
    type = type_plain(type);
    if (type->kind == TYPE_POINTER || type->kind == TYPE_BYREF)
        return letter == 'p';
    if (is_vector(type))
        return letter == 'v' || letter == 'x';
    if (type->primitive || type->kind == TYPE_VARIABLE || type->kind == TYPE_METHOD_VARIABLE)
        return letter == 's' || letter == 'x';
    return letter == '?';
}

static bool takes(const struct type_list *parameters, const char *letters)
{
    for (uint32_t i = 0; i < parameters->count; i++, letters++) {
        letters -= *letters == '+';
        if (!suits(parameters->items[i], *letters))
            return false;
    }
    return !*letters || *letters == '+';
}

/* An explicit implementation of ISimdVector does what its namesake does. */
static const struct simd_row *find_row(const struct simd_row *row, const struct method *method)
{
    const char *dot = strrchr(method->name, '.');
    for (; row->name && !(method->declared->header & SIGNATURE_HAS_THIS); row++) {
        if (has_name(dot ? dot + 1 : method->name, row->name) &&
            takes(method->declared->parameters, row->parameters))
            return row;
    }
    return NULL;
}

static const struct simd_row *row_of(const struct vector_unit *unit, const struct method *method)
{
    const struct type *owner = method->owner;
    if (!simd_is_hardware_class(owner)) {
        bool is_portable =
            text_starts_with(owner->name, "Vector") && strcmp(owner->name, "VectorMath") != 0;
        return is_portable ? find_row(PORTABLE_ROWS, method) : NULL;
    }
    if (!simd_set_of(unit, owner))
        return NULL;
    const struct simd_row *own =
        find_row(text_ends_with(unit->namespace, "X86") ? X86_ROWS : ARM_ROWS, method);
    return own ? own : find_row(HARDWARE_ROWS, method);
}

/* Their operations are called, where the JIT would keep them in a register. */
static bool is_geometric(const struct type *type)
{
    static const char *const NAMES[] = {"Vector2", "Vector3", "Vector4", "Quaternion", "Plane"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        if (type_is_core(type, "System.Numerics", NAMES[i]))
            return true;
    }
    return false;
}

void simd_examine(struct lowering *lowering, struct callee *facts, const struct method *method)
{
    const struct type *owner = method->owner;
    bool is_hardware = simd_is_hardware_class(owner);
    facts->uses_vectors = is_hardware || !strcmp(owner->namespace, VECTOR_NAMESPACE) ||
                          type_is_core(owner, "System.Numerics", "Vector") ||
                          type_is_core(owner, "System.Numerics", "Vector`1");
    facts->is_geometric = facts->is_intrinsic && is_geometric(owner);
    if (!facts->uses_vectors || lowering->target->whole_program)
        return;
    facts->simd_row = row_of(unit_of(lowering), method);
    facts->has_false_body = facts->is_supplied = is_hardware;
}

/* ---- Expanding */

/* False if a vector is not of numbers, for which the method throws. */
static bool find_lanes(struct simd_call *call, const struct type *owner)
{
    const struct type_list *parameters = call->signature->parameters;
    for (uint32_t i = 0; i < parameters->count + 2; i++) {
        bool is_result = i == parameters->count;
        const struct type *type = i < parameters->count ? parameters->items[i]
                                  : is_result           ? call->signature->result
                                                        : owner;
        if (!is_vector(type))
            continue;
        int lanes = simd_lanes_of(type);
        if (lanes < 0)
            return false;
        uint32_t size = lower_size(lower_shape(call->lowering, type));
        if (size < IR_WORD || size > MOST_LANES || (size & (size - 1)))
            lower_decline(call->lowering, MALFORMED);
        if (is_result) {
            call->result_lanes = lanes;
            call->result_size = size;
        }
        if (!call->size) {
            call->lanes = lanes;
            call->size = size;
        }
    }
    return call->size;
}

static bool expand_row(struct lowering *lowering, const struct simd_row *row,
                       const struct method *method)
{
    struct simd_call call = {lowering, &lowering->function, unit_of(lowering),
                             lower_site(lowering, method).signature, .variant = row->variant};
    if (!find_lanes(&call, method->owner))
        return false;
    size_t count = call.signature->parameters->count;
    call.arguments = take_arguments(lowering, count);
    size_t stack_count = lowering->stack.count;
    struct ir_mark mark = ir_mark(call.function);
    row->expand(&call);
    if (call.is_slow)
        simd_allow_slow_code(lowering);
    if (call.has_failed) {
        ir_rewind(call.function, mark);
        lowering->stack.count = stack_count;
        for (size_t i = 0; i < count; i++)
            lower_push_value(lowering, call.arguments[i]);
        return false;
    }
    const struct instruction_set *set = simd_set_of(call.unit, method->owner);
    if (set)
        simd_need_set(lowering, set->number);
    if (call.function->instructions.count != mark.instruction_count)
        simd_need_set(lowering, call.unit->sets->number);
    return true;
}

/* The framework's loops pass once over a span, so one that takes long waits for memory anyway. */
void simd_allow_slow_code(struct lowering *lowering)
{
    bool may_stay =
        lowering->may_run_long && lowering->in_loop &&
        !text_starts_with(assembly_name(type_assembly(lowering->method->owner)), "System.");
    if ((lowering->target->has_no_tiers || may_stay) && !lowering->is_cold)
        lower_decline(lowering, SLOWER);
}

/* With a loop or a call left in it, the body would be no better than a call. */
static bool inline_without_calls(struct lowering *lowering, const struct method *method,
                                 uint32_t most)
{
    if (!lowering->may_inline || lowering->frame->is_tail ||
        lowering->frame->depth >= LOWER_MOST_DEPTH || !callee_inline_size(lowering, method, most))
        return false;
    bool was_hot = lowering->is_hot, could_not_call = lowering->must_not_call;
    lowering->is_hot = false;
    lowering->must_not_call = true;
    bool is_inlined = inline_call(lowering, method, 0);
    lowering->is_hot = was_hot;
    lowering->must_not_call = could_not_call;
    return is_inlined;
}

static bool depends_on_processor(struct lowering *lowering, const struct method *method)
{
    if (simd_is_hardware_class(method->owner))
        return simd_is_native_class(unit_of(lowering), method->owner);
    return text_ends_with(method->name, "Native") || text_ends_with(method->name, "Estimate");
}

bool simd_expand(struct lowering *lowering, const struct method *method)
{
    const struct callee *facts = lower_callee(lowering, method);
    lowering->has_vectors = true;
    if (simd_is_query(method)) {
        simd_answer_query(lowering, method);
        return true;
    }
    if (facts->simd_row && expand_row(lowering, facts->simd_row, method))
        return true;
    if (depends_on_processor(lowering, method))
        lower_decline(lowering, JIT_INSTRUCTIONS);
    if (inline_without_calls(lowering, method, LARGEST_INLINED))
        return true;
    if (facts->is_intrinsic)
        simd_allow_slow_code(lowering);
    return false;
}

static bool passes_vectors(const struct signature *signature)
{
    for (uint32_t i = 0; i < signature->parameters->count; i++) {
        if (is_vector(signature->parameters->items[i]))
            return true;
    }
    return is_vector(signature->result);
}

/* Whether the JIT would inline what we have just failed to. */
static bool is_missed(struct lowering *lowering, const struct callee *facts)
{
    const char *reason = TAKE(lowering->reason);
    return facts->uses_vectors || (facts->impl_flags & METHOD_IMPL_AGGRESSIVE_INLINING) ||
           reason == SLOWER || reason == JIT_INSTRUCTIONS;
}

bool simd_avoid_call(struct lowering *lowering, const struct method *method)
{
    const struct callee *facts = lower_callee(lowering, method);
    /* CoreLib's vector code is written in small helpers, which its stack traces never show. */
    if (!facts->uses_vectors && type_assembly(method->owner) == lowering->core &&
        (lowering->must_not_call || type_assembly(lowering->method->owner) == lowering->core) &&
        inline_without_calls(lowering, method,
                             facts->impl_flags & METHOD_IMPL_AGGRESSIVE_INLINING ? LARGEST_INLINED
                                                                                 : LARGEST_HELPER))
        return true;
    if (lowering->must_not_call)
        lower_decline(lowering, "it makes a call");
    if (is_missed(lowering, facts) && lowering->in_loop &&
        passes_vectors(lower_site(lowering, method).signature))
        simd_allow_slow_code(lowering);
    return false;
}
