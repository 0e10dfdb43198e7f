/* What a whole_program may see and set of the state. */
#include "aot/lower/state.h"

struct lower_position lower_position(const struct lowering *lowering)
{
    const struct frame *frame = lowering->frame;
    const struct block *block = frame->block;
    return (struct lower_position){
        .method = frame->method,
        .scope = frame->scope,
        .context = frame->context,
        .instruction = frame->instruction,
        .constraint = frame->constraint,
        .block = {frame->body.code.data, block ? block->end : 0},
        .block_start = block ? block->offset : 0,
        .depth = frame->depth,
        .stack_size = lowering->stack.count - frame->stack_base,
        .visit = lowering->visit,
    };
}

bool lower_is_in_catch(const struct lowering *lowering)
{
    for (uint32_t i = 0; lowering->region && i < lowering->frame->body.clause_count; i++) {
        const struct ir_clause *clause = &lowering->clauses[i];
        if (clause->kind < IR_FINALLY_CLAUSE &&
            (clause->handler == lowering->region || clause->filter == lowering->region))
            return true;
    }
    return false;
}

struct ir_function *lower_function(struct lowering *lowering)
{
    return &lowering->function;
}

struct type_system *lower_system(const struct lowering *lowering)
{
    return lowering->system;
}

const void *lower_context(const struct lowering *lowering)
{
    return lowering->target->context;
}

struct arena *lower_arena(struct lowering *lowering)
{
    return &lowering->arena;
}

void lower_without_body(struct lowering *lowering)
{
    lowering->frame = ARENA_NEW(&lowering->arena, struct frame);
    lowering->may_inline = false;
    lowering->stack.count = 0;
}

void lower_constrain(struct lowering *lowering, const struct type *constraint)
{
    lowering->frame->constraint = constraint;
}

void lower_set_region(struct lowering *lowering, ir_region region)
{
    lowering->region = region;
}
