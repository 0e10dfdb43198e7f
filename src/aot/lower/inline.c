/* Inlining. At start-up every call costs a binding and a method's preparation, which is more than a
 * small body costs. The callee is lowered in place; if it declines, all that it made is undone. */
#include "aot/lower/state.h"

/* In bytes of IL. */
enum {
    EMPTY_BODY = 1,
    ALWAYS_INLINED = 12,
    INLINED_WITHOUT_TIERS = 48,
    INLINED_IN_LOOPS = 100,
    INLINED_OF_STRUCTS_IN_LOOPS = 128, /* an enumerator, whose fields can then stay in registers */
    INLINED_ON_REQUEST = 200,
    MOST_INLINED_IN_ALL = 3000,
    MOST_DEPTH = 5,
};

/* The largest body that is worth inlining here. */
static uint32_t size_limit(struct lowering *lowering, const struct method *method)
{
    const struct callee *facts = lower_callee(lowering, method);
    bool is_final = lowering->target->whole_program; /* no JIT will do better later */
    if (!lowering->may_inline ||
        lowering->frame->depth >= (is_final ? LOWER_MOST_DEPTH : MOST_DEPTH) ||
        lowering->inlined_size > MOST_INLINED_IN_ALL)
        return 0;
    for (const struct frame *frame = lowering->frame; frame; frame = frame->caller) {
        if (frame->method->definition == method->definition)
            return 0;
    }
    if (lowering->target->has_no_tiers && !lowering->is_hot)
        return facts->impl_flags & METHOD_IMPL_AGGRESSIVE_INLINING ? INLINED_ON_REQUEST
                                                                   : INLINED_WITHOUT_TIERS;
    if (lowering->is_hot || is_final)
        return facts->impl_flags & METHOD_IMPL_AGGRESSIVE_INLINING ? INLINED_ON_REQUEST
               : type_is_value(method->owner)                      ? INLINED_OF_STRUCTS_IN_LOOPS
                                                                   : INLINED_IN_LOOPS;
    /* The framework has its own code for the rest, and checking a body costs as much as a call. */
    bool is_generic = method_is_instantiation(method);
    bool is_framework = origin_of(lowering, method->owner) == ORIGIN_FRAMEWORK;
    return !is_framework || is_generic || facts->is_non_versionable ? ALWAYS_INLINED : 0;
}

/* The size of the body, or 0 if the call is better made. */
static uint32_t worthwhile_size(struct lowering *lowering, const struct method *method)
{
    uint32_t limit = lowering->frame->is_tail ? 0 : size_limit(lowering, method);
    uint32_t size =
        limit ? callee_inline_size(lowering, method, lowering->is_cold ? EMPTY_BODY : limit) : 0;
    /* The JIT's first tier shows every frame in a stack trace. It gives that up only in long loops.
     */
    bool keeps_frames =
        !lowering->is_hot && !lowering->target->whole_program && !lowering->target->has_no_tiers;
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
    if (!size)
        return false;
    struct frame *caller = lowering->frame;
    size_t count = method->declared->parameters->count +
                   ((method->declared->header & SIGNATURE_HAS_THIS) != 0);
    lower_drop(lowering, count);
    const struct value *arguments = arena_copy(
        &lowering->arena, count ? lowering->stack.items + lowering->stack.count : (void *)"",
        count * sizeof *arguments);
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
