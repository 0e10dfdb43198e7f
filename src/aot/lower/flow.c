/* The flow graph of a body, and how the evaluation stack crosses its edges. A block is lowered only
 * once something reaches it, so code behind a test that is decided here asks for nothing. */
#include "aot/lower/state.h"

/* An IR block's order is its IL offset, then its place among those made from one IL block. */
enum { ORDER_BITS = 14, MOST_CODE_SIZE = 1 << (32 - ORDER_BITS - 1) };

/* What scanning leaves in block_at; the low bits count the edges to an offset. */
enum { STARTS_INSTRUCTION = 1 << 30, STARTS_BLOCK = 1 << 29, EDGE_COUNT = STARTS_BLOCK - 1 };

static void add_edge(struct lowering *lowering, struct frame *frame, int64_t target)
{
    if (target < 0 || target >= (int64_t)frame->body.code.size)
        lower_decline(lowering, MALFORMED);
    frame->block_at[target] = (frame->block_at[target] | STARTS_BLOCK) + 1;
}

static void scan_instruction(struct lowering *lowering, struct frame *frame,
                             const struct il_instruction *instruction)
{
    enum il_opcode opcode = instruction->opcode;
    if (opcode == IL_LDARGA || opcode == IL_LDLOCA)
        variable_of(lowering, frame, instruction)->is_addressed = true;
    else if (opcode == IL_STARG)
        variable_of(lowering, frame, instruction)->is_assigned = true;
    else if (il_is_branch(opcode))
        add_edge(lowering, frame, instruction->operand);
    for (uint32_t i = 0; opcode == IL_SWITCH && i < instruction->operand; i++)
        add_edge(lowering, frame, il_switch_target(frame->body.code, instruction, i));
    if (il_is_branch(opcode) || opcode == IL_SWITCH || il_ends_flow(opcode))
        frame->block_at[instruction->next] |= STARTS_BLOCK;
}

static void scan_clauses(struct lowering *lowering, struct frame *frame)
{
    for (uint32_t i = 0; i < frame->body.clause_count; i++) {
        struct il_clause clause = il_body_clause(&frame->body, i);
        add_edge(lowering, frame, clause.try_offset);
        add_edge(lowering, frame, clause.handler_offset);
        if (clause.kind == IL_CLAUSE_FILTER)
            add_edge(lowering, frame, clause.filter_offset);
        frame->block_at[clause.try_offset + clause.try_length] |= STARTS_BLOCK;
        frame->block_at[clause.handler_offset + clause.handler_length] |= STARTS_BLOCK;
    }
}

static void make_blocks(struct lowering *lowering, struct frame *frame)
{
    uint32_t size = frame->body.code.size;
    for (uint32_t offset = 0; offset < size; offset++)
        frame->block_count += (frame->block_at[offset] & STARTS_BLOCK) != 0;
    frame->blocks = ARENA_ARRAY(&lowering->arena, struct block, frame->block_count);
    for (uint32_t offset = size, end = size, index = frame->block_count; offset--;) {
        uint32_t found = frame->block_at[offset];
        frame->block_at[offset] = found & STARTS_BLOCK ? index : 0;
        if (!(found & STARTS_BLOCK))
            continue;
        if (!(found & STARTS_INSTRUCTION))
            lower_decline(lowering, MALFORMED);
        frame->blocks[--index] = (struct block){offset, end, found & EDGE_COUNT};
        end = offset;
    }
}

static void mark_loop(struct frame *frame, struct block *last, int64_t target)
{
    for (struct block *block = last; block >= frame->blocks && block->offset >= target; block--)
        frame->has_loop = block->in_loop = true;
}

/* Counts the edges that fall through, and finds loops and blocks that throw. */
static void link_blocks(struct frame *frame, const struct il_instruction *endings, size_t count)
{
    size_t next = 0;
    for (struct block *block = frame->blocks; block < frame->blocks + frame->block_count; block++) {
        bool falls_through = true;
        if (next < count && endings[next].next == block->end) {
            const struct il_instruction *last = &endings[next++];
            falls_through = !il_ends_flow(last->opcode);
            block->throws = last->opcode == IL_THROW || last->opcode == IL_RETHROW;
            if (il_is_branch(last->opcode))
                mark_loop(frame, block, last->operand);
            for (uint32_t i = 0; last->opcode == IL_SWITCH && i < last->operand; i++)
                mark_loop(frame, block, il_switch_target(frame->body.code, last, i));
        }
        if (falls_through && block->end < frame->body.code.size)
            block[1].predecessors++;
    }
}

void frame_open(struct lowering *lowering, struct frame *frame, const struct method *method)
{
    frame->method = method;
    frame->scope = type_assembly(method->owner);
    frame->context = method_context(method);
    frame->stack_base = lowering->stack.count;
    if (!metadata_body(type_metadata(method->owner), method_token(method), &frame->body))
        lower_decline(lowering, "it has no IL");
    struct bytes code = frame->body.code;
    if (code.size >= MOST_CODE_SIZE)
        lower_decline(lowering, "it is too large");
    variables_declare(lowering, frame);
    frame->block_at = ARENA_ARRAY(&lowering->arena, uint32_t, code.size + 1);
    add_edge(lowering, frame, 0);
    lowering->endings.count = 0;
    struct il_instruction instruction = {0};
    while (instruction.next < code.size) {
        if (!il_decode(code, instruction.next, &instruction))
            lower_decline(lowering, MALFORMED);
        frame->block_at[instruction.offset] |= STARTS_INSTRUCTION;
        scan_instruction(lowering, frame, &instruction);
        if (frame->block_at[instruction.next] & STARTS_BLOCK)
            vec_push(&lowering->endings, instruction);
    }
    scan_clauses(lowering, frame);
    make_blocks(lowering, frame);
    link_blocks(frame, lowering->endings.items, lowering->endings.count);
    const struct lower_target *target = lowering->target;
    if (target->measures_of)
        frame->measured = target->measures_of(target->context, shared_method(lowering, method));
}

struct block *block_at(struct lowering *lowering, int64_t offset)
{
    struct frame *frame = lowering->frame;
    if (offset >= (int64_t)frame->body.code.size)
        lower_decline(lowering, MALFORMED);
    return &frame->blocks[frame->block_at[offset] - 1];
}

void order_at(struct lowering *lowering, uint32_t offset, bool before_its_block)
{
    enum { ROOM_BEFORE = 64 };
    lowering->order = offset << ORDER_BITS | (before_its_block ? 1 : ROOM_BEFORE);
}

void lower_begin_block(struct lowering *lowering, ir_label label)
{
    if (++lowering->order % (1 << ORDER_BITS) == 0)
        lower_decline(lowering, "it is too large");
    lowering->visit++;
    ir_begin_block(&lowering->function, label, lowering->region,
                   lowering->order | (lowering->is_rare ? IR_RARE : 0));
    lowering->function.blocks.items[label].runs = MIN_OF(lowering->runs, UINT32_MAX);
}

/* The type that holds both, or IR_VOID. */
static enum ir_type wider_of(enum ir_type a, enum ir_type b)
{
    if (a == b)
        return a;
    if (ir_is_float(a) && ir_is_float(b))
        return IR_F64;
    if (MAX_OF(a, b) > IR_BYREF)
        return IR_VOID;
    if (a == IR_REF || b == IR_REF)
        return MIN_OF(a, b) == IR_I32 ? IR_VOID : IR_BYREF;
    return MAX_OF(a, b);
}

static struct value entry_variable(struct lowering *lowering, const struct block *block,
                                   uint32_t position, struct value first)
{
    struct ir_function *function = &lowering->function;
    if (first.type == IR_STRUCT)
        return (struct value){ir_slot_address(function, ir_new_slot(function, first.layout, 0), 0),
                              IR_STRUCT, FORM_BORROWED, .layout = first.layout};
    enum ir_type type = first.type;
    VEC_EACH (widening, &lowering->widenings) {
        if (!lowering->frame->caller && widening->offset == block->offset &&
            widening->position == position)
            type = widening->type;
    }
    return (struct value){ir_variable(function, type), type};
}

static void hand_over(struct lowering *lowering, const struct block *block, uint32_t position,
                      struct value value)
{
    struct value entry = block->entry[position];
    enum ir_type wider = wider_of(entry.type, value.type);
    if (wider == IR_VOID || (wider == IR_STRUCT && entry.layout->size != value.layout->size))
        lower_decline(lowering, MALFORMED);
    if (wider != entry.type) {
        if (!lowering->frame->caller)
            vec_push(&lowering->widenings, (struct widening){block->offset, position, wider});
        lower_decline(lowering, NULL);
    }
    if (wider == IR_STRUCT)
        ir_copy(&lowering->function, entry.layout, ir_at(entry.ir, 0), ir_at(value.ir, 0),
                IR_NOT_IN_HEAP);
    else
        ir_assign(&lowering->function, entry.ir, lower_coerce(lowering, value, wider));
}

ir_label reach(struct lowering *lowering, struct block *block)
{
    struct frame *frame = lowering->frame;
    uint32_t depth = lowering->stack.count - frame->stack_base;
    bool is_new = !block->label;
    if (is_new) {
        block->label = ir_new_label(&lowering->function);
        block->depth = depth;
        block->entry = ARENA_ARRAY(&lowering->arena, struct value, depth);
        frame->first_pending = MIN_OF(frame->first_pending, (uint32_t)(block - frame->blocks));
        frame->pending_count++;
    }
    if (block->depth != depth || (is_new && block->is_done))
        lower_decline(lowering, MALFORMED);
    lower_settle_stack(lowering);
    for (uint32_t i = 0; i < depth; i++) {
        struct value *value = &lowering->stack.items[frame->stack_base + i];
        lower_realize(lowering, value);
        if (is_new)
            block->entry[i] = entry_variable(lowering, block, i, *value);
        hand_over(lowering, block, i, *value);
    }
    return block->label;
}

struct block *next_pending(struct frame *frame)
{
    if (!frame->pending_count)
        return NULL;
    struct block *block = &frame->blocks[frame->first_pending];
    while (!block->label || block->is_done)
        block++;
    frame->first_pending = block - frame->blocks;
    frame->pending_count--;
    return block;
}

void enter_block(struct lowering *lowering, struct block *block)
{
    block->is_done = true;
    lowering->stack.count = lowering->frame->stack_base;
    if (!lowering->frame->caller) {
        reach_handlers(lowering, block->region);
        lowering->region = block->region;
        order_at(lowering, block->offset, false);
        lowering->is_rare = block->is_rare && lowering->may_run_long;
        lowering->runs = MAX_OF(block->count, 0);
    }
    lower_begin_block(lowering, block->label);
    for (uint32_t i = 0; i < block->depth; i++) {
        struct value value = block->entry[i];
        if (value.type != IR_STRUCT)
            value.ir = ir_move(&lowering->function, value.type, value.ir);
        lower_push_value(lowering, value);
    }
}

ir_label lower_if(struct lowering *lowering, enum ir_condition condition, ir_value a, ir_value b)
{
    ir_label inside = ir_new_label(&lowering->function), after = ir_new_label(&lowering->function);
    ir_branch(&lowering->function, condition, a, b, inside, after);
    lower_begin_block(lowering, inside);
    return after;
}

void lower_end_if(struct lowering *lowering, ir_label after)
{
    if (lowering->function.current)
        ir_jump(&lowering->function, after);
    lower_begin_block(lowering, after);
}

struct rare_way begin_rarely(struct lowering *lowering, enum ir_condition condition, ir_value a,
                             ir_value b)
{
    bool was_rare = lowering->is_rare;
    lowering->is_rare |= lowering->is_hot;
    return (struct rare_way){lower_if(lowering, condition, a, b), was_rare};
}

void end_rarely(struct lowering *lowering, struct rare_way way)
{
    lowering->is_rare = way.was_rare;
    lower_end_if(lowering, way.after);
}

struct join join_new(struct lowering *lowering, struct ir_parameter shape)
{
    struct join join = {ir_new_label(&lowering->function),
                        shape,
                        {0, ir_widened(shape.type), .layout = shape.layout}};
    if (shape.type != IR_VOID)
        join.result.ir = shape.layout ? lower_temporary(lowering, shape)
                                      : ir_variable(&lowering->function, join.result.type);
    return join;
}

void join_arrive(struct lowering *lowering, struct join *join)
{
    struct ir_function *function = &lowering->function;
    if (join->shape.layout)
        lower_store(lowering, join->shape, ir_at(join->result.ir, 0), lower_pop(lowering),
                    IR_NOT_IN_HEAP);
    else if (join->shape.type != IR_VOID)
        ir_assign(function, join->result.ir,
                  lower_narrow(lowering, lower_pop(lowering), join->shape.type));
    ir_jump(function, join->label);
}

void lower_switch(struct lowering *lowering)
{
    const struct il_instruction *instruction = &lowering->frame->instruction;
    struct value index = lower_pop(lowering);
    if (index.type != IR_I32)
        lower_decline(lowering, "it switches on a native integer");
    ir_label *labels = ARENA_ARRAY(&lowering->arena, ir_label, instruction->operand);
    for (uint32_t i = 0; i < instruction->operand; i++) {
        int64_t target = il_switch_target(lowering->frame->body.code, instruction, i);
        labels[i] = reach(lowering, successor_at(lowering, target));
    }
    ir_switch(&lowering->function, index.ir, labels, instruction->operand,
              reach(lowering, successor_at(lowering, instruction->next)));
}
