/* Inlining. At start-up every call costs a binding and a method's preparation, which is more than a
 * small body costs. The callee is lowered in place; if it declines, all that it made is undone. */
#include "aot/lower/state.h"

/* In bytes of IL. */
enum {
    EMPTY_BODY = 1,
    INLINED_OF_THE_FRAMEWORK = 12,
    SMALLER_THAN_A_CALL = 20,
    INLINED_OF_THE_APP = 32,
    INLINED_UNTRAINED = 48,
    INLINED_FOR_SPEED = 100,
    INLINED_OF_STRUCTS_FOR_SPEED = 128, /* an enumerator, whose fields can then stay in registers */
    INLINED_ON_REQUEST = 200,
    MOST_INLINED_IN_ALL = 4000,
    MOST_INLINED_IN_LIBRARY_LOOPS = 600,
    MOST_DEPTH = 7,
};

/* For code that the JIT may never replace. */
static uint32_t limit_for_speed(struct lowering *lowering, const struct method *method)
{
    const struct lower_target *target = lowering->target;
    bool is_repeated = lowering->in_loop || target->whole_program;
    /* The framework's own code for it is as good as ours, or better. */
    if (!is_repeated && origin_of(lowering, method->owner) == ORIGIN_FRAMEWORK &&
        !method_is_instantiation(method))
        return SMALLER_THAN_A_CALL;
    if (lower_callee(lowering, method)->impl_flags & METHOD_IMPL_AGGRESSIVE_INLINING)
        return INLINED_ON_REQUEST;
    if (!is_repeated && !target->expects_method(target->context, shared_method(lowering, method)))
        return INLINED_UNTRAINED;
    return type_is_value(method->owner) ? INLINED_OF_STRUCTS_FOR_SPEED : INLINED_FOR_SPEED;
}

/* For a whole method; as much again goes to the smallest bodies. A library has many loops, and the
 * callees that stay calls get the JIT's best code. */
static uint32_t budget_of(const struct lowering *lowering)
{
    const struct lower_target *target = lowering->target;
    bool is_library = !target->is_program && !target->has_no_tiers && !target->whole_program;
    return is_library && lowering->is_hot ? MOST_INLINED_IN_LIBRARY_LOOPS : MOST_INLINED_IN_ALL;
}

/* The largest body that is worth inlining here. */
static uint32_t size_limit(struct lowering *lowering, const struct method *method)
{
    bool is_final = lowering->target->whole_program; /* no JIT will do better later */
    if (!lowering->may_inline || lowering->frame->depth >= LOWER_MOST_DEPTH)
        return 0;
    for (const struct frame *frame = lowering->frame; frame; frame = frame->caller) {
        if (frame->method->definition == method->definition)
            return 0;
    }
    uint32_t budget = budget_of(lowering);
    if (lowering->inlined_size > budget || (!is_final && lowering->frame->depth >= MOST_DEPTH))
        return lowering->is_hot && lowering->inlined_size <= 2 * budget ? SMALLER_THAN_A_CALL : 0;
    if (lowering->is_hot || is_final)
        return limit_for_speed(lowering, method);
    /* The framework has its own code for the rest, and checking a body costs as much as a call. */
    if (origin_of(lowering, method->owner) != ORIGIN_FRAMEWORK)
        return INLINED_OF_THE_APP;
    return method_is_instantiation(method) || lower_callee(lowering, method)->is_non_versionable
               ? INLINED_OF_THE_FRAMEWORK
               : 0;
}

/* The size of the body, or 0 if the call is better made. */
static uint32_t worthwhile_size(struct lowering *lowering, const struct method *method)
{
    uint32_t limit = lowering->frame->is_tail ? 0 : size_limit(lowering, method);
    uint32_t size =
        limit ? callee_inline_size(lowering, method, lowering->is_cold ? EMPTY_BODY : limit) : 0;
    /* The JIT's first tier shows every frame in a stack trace. It gives that up only in long loops.
     */
    bool keeps_frames = !lowering->is_hot && !lowering->target->whole_program;
    return keeps_frames && !lower_callee(lowering, method)->is_quiet ? 0 : size;
}

void lower_inlined_return(struct lowering *lowering)
{
    struct frame *frame = lowering->frame;
    struct ir_parameter shape = lower_shape(lowering, method_signature(frame->method)->result);
    if (frame->exit.label || frame->pending_count) {
        if (!frame->exit.label)
            frame->exit = join_new(lowering, shape);
        join_arrive(lowering, &frame->exit);
        return;
    }
    /* The only return needs no block to meet in. */
    struct value *result = &frame->exit.result;
    *result = (struct value){0, ir_widened(shape.type), .layout = shape.layout};
    if (shape.layout) {
        lower_settle_stack(lowering);
        result->ir = lower_argument(lowering, lower_pop(lowering), shape);
    } else if (shape.type != IR_VOID) {
        result->ir = lower_narrow(lowering, lower_pop(lowering), shape.type);
    }
    frame->has_returned = true;
}

static void lower_inlined(struct lowering *lowering, struct frame *frame,
                          const struct method *method, const struct value *arguments)
{
    frame_open(lowering, frame, method);
    lowering->frame = frame;
    variables_note_types(lowering);
    if ((frame->has_loop && !lowering->is_hot) || frame->blocks[0].predecessors > 1)
        lower_decline(lowering, "it has a loop");
    const struct type *owner = concrete(lowering, method->owner);
    if (!lower_callee(lowering, method)->is_non_versionable || !type_is_value(owner) ||
        !is_fixed_type(lowering, owner))
        assume_body(lowering, method);
    variables_bind(lowering, arguments);
    lower_blocks(lowering);
    if (frame->exit.label)
        lower_begin_block(lowering, frame->exit.label);
    else if (!frame->has_returned)
        lower_decline(lowering, "it never returns");
}

static bool attempt(struct lowering *lowering, struct frame *frame, const struct method *method,
                    const struct value *arguments)
{
    jmp_buf escape;
    lowering->escape = &escape;
    if (setjmp(escape))
        return false;
    lower_inlined(lowering, frame, method, arguments);
    return true;
}

/* The JIT's first tier does not know what a call returns, so it loads what both ways of a branch on
 * that name. The framework names no dependency. */
static struct value as_unknown(struct lowering *lowering, struct value result)
{
    int64_t bits;
    if (!lowering->target->whole_program && lower_is_constant(lowering, result.ir, &bits) &&
        origin_of(lowering, lowering->frame->method->owner) != ORIGIN_FRAMEWORK)
        result.ir = ir_move(&lowering->function, result.type, result.ir);
    return result;
}

bool try_inline(struct lowering *lowering, const struct method *method)
{
    uint32_t size = worthwhile_size(lowering, method);
    return size && inline_call(lowering, method, size);
}

bool inline_call(struct lowering *lowering, const struct method *method, uint32_t size)
{
    struct frame *caller = lowering->frame;
    size_t count = method->declared->parameters->count +
                   ((method->declared->header & SIGNATURE_HAS_THIS) != 0);
    const struct value *arguments = take_arguments(lowering, count);
    lower_settle_stack(lowering);

    struct ir_mark mark = ir_mark(&lowering->function);
    size_t need_count = lowering->needs.count, stack_count = lowering->stack.count;
    uint32_t order = lowering->order;
    bool is_rare = lowering->is_rare;
    struct loop_calls loop_calls = lowering->loop_calls;
    jmp_buf *escape = lowering->escape;
    struct frame frame = {.caller = caller, .depth = caller->depth + 1};
    bool is_inlined = attempt(lowering, &frame, method, arguments);
    lowering->escape = escape;
    lowering->frame = caller;
    lowering->is_rare = is_rare;
    lowering->stack.count = stack_count;
    lowering->inlined_size += size;
    if (is_inlined) {
        if (frame.exit.result.type != IR_VOID)
            lower_push_value(lowering, as_unknown(lowering, frame.exit.result));
        return true;
    }
    ir_rewind(&lowering->function, mark);
    needs_truncate(lowering, need_count);
    lowering->order = order;
    lowering->loop_calls = loop_calls;
    lowering->visit++;
    for (size_t i = 0; i < count; i++)
        lower_push_value(lowering, arguments[i]);
    return false;
}
