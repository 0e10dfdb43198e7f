/* A synchronized method holds the monitor of `this`, or of its type's object, around all its IL. */
#include "aot/lower/state.h"

struct monitor {
    ir_value object, is_held; /* the second is the address of a bool */
};

static const struct method *monitor_method(struct lowering *lowering, const char *name,
                                           uint32_t count)
{
    return core_helper(lowering, "System.Threading", "Monitor", name, count);
}

static void release(struct lowering *lowering, const void *context)
{
    const struct monitor *monitor = context;
    ir_value is_held = ir_load(&lowering->function, IR_U8, ir_at(monitor->is_held, 0), 0);
    ir_label after = lower_if(lowering, IR_NE, is_held, lower_integer(lowering, IR_I32, 0));
    CALL_HELPER(lowering, monitor_method(lowering, "Exit", 1), IR_VOID, monitor->object);
    ir_store(&lowering->function, IR_U8, ir_at(monitor->is_held, 0),
             lower_integer(lowering, IR_I32, 0), 0);
    lower_end_if(lowering, after);
}

static ir_value object_to_lock(struct lowering *lowering)
{
    struct ir_function *function = &lowering->function;
    const struct type *owner = lowering->open_method->owner;
    if (type_is_value(owner))
        lower_decline(lowering, MALFORMED);
    if (function->signature.has_this)
        return ir_move(function, IR_REF, function->incoming[0].value);
    return LOWER_ROUTINE(lowering, ROUTINE_TYPE_OBJECT, IR_REF, lower_type_handle(lowering, owner));
}

void lower_synchronized(struct lowering *lowering)
{
    struct frame *frame = lowering->frame;
    struct monitor monitor = {object_to_lock(lowering)};
    monitor.is_held = new_slot_address(lowering, ir_scalar_layout(IR_I64), IR_SLOT_ZEROED);
    begin_try_around_body(lowering);
    frame->locked = lowering->region;
    frame->exit = join_new(lowering, lowering->function.signature.result);
    CALL_HELPER(lowering, monitor_method(lowering, "Enter", 2), IR_VOID, monitor.object,
                monitor.is_held);
    lower_blocks(lowering);
    regions_finish(lowering);

    lowering->region = frame->locked;
    lowering->is_rare = false;
    order_at(lowering, frame->body.code.size, false);
    lower_begin_block(lowering, frame->exit.label);
    release(lowering, &monitor); /* inside the try, as the JIT has it */
    end_own_try(lowering, release, &monitor);
    ir_return(&lowering->function, frame->exit.result.ir);
}
