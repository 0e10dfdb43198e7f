/* Emits the blocks in order, with what goes at the edges of regions, and the instructions that end
 * blocks. A block's label is its label in the assembler too. */
#include "aot/codegen/generator.h"

static void set_il_offset(struct generator *g, int32_t il_offset)
{
    g->il_offset = il_offset;
    struct code *code = &g->code;
    if (il_offset == IR_NO_IL_OFFSET ||
        (code->lines.count && vec_last(&code->lines)->il_offset == il_offset))
        return;
    if (code->lines.count && vec_last(&code->lines)->offset == asm_offset(&g->as))
        code->lines.count--;
    vec_push(&code->lines, (struct code_line){asm_offset(&g->as), il_offset});
}

static bool may_fault(const struct ir_function *function, const struct ir_instruction *instruction)
{
    if (!ir_op_is(instruction->op, IR_ACCESSES) || (instruction->flags & IR_NO_FAULT))
        return false;
    return !ir_slot_of(function, instruction->at.base) ||
           (instruction->op == IR_COPY && !ir_slot_of(function, instruction->a));
}

void gen_keep_fault_in_its_line(struct generator *g, const struct ir_instruction *instruction)
{
    if (g->code.lines.count && vec_last(&g->code.lines)->offset == asm_offset(&g->as) &&
        may_fault(g->function, instruction))
        g->emitter->nop(g);
}

/* Each statement has its own call, so that a stack trace names the right line. */
uint32_t gen_throw_label(struct generator *g, enum ir_helper helper)
{
    const struct throw_site *last = g->throws.count ? vec_last(&g->throws) : NULL;
    if (!last || last->helper != helper || last->region != g->region ||
        last->il_offset != g->il_offset)
        vec_push(&g->throws,
                 (struct throw_site){asm_label(&g->as), helper, g->region, g->il_offset});
    return vec_last(&g->throws)->label;
}

/* Regions nest, so those of the one that is ending are the last. */
static void emit_throws(struct generator *g, ir_region region)
{
    for (; g->throws.count && vec_last(&g->throws)->region == region; g->throws.count--) {
        struct throw_site site = *vec_last(&g->throws);
        gen_allow_stops(g, asm_offset(&g->as));
        gen_hold_only(g, 0, 0);
        asm_place(&g->as, site.label);
        set_il_offset(g, site.il_offset);
        gen_call_helper(g, site.helper);
    }
}

/* The block that control runs into after the one at `position`, or 0. */
static ir_label following(const struct generator *g, uint32_t position)
{
    if (position + 1 == g->flow.order.count)
        return 0;
    bool throws_between =
        g->throws.count && g->flow.regions.items[vec_last(&g->throws)->region].end == position + 1;
    return throws_between ? 0 : g->flow.order.items[position + 1];
}

void gen_go_to(struct generator *g, ir_label target, ir_label next)
{
    if (target != next)
        g->emitter->jump(g, target);
}

/* The label of a funclet's prolog. */
static uint32_t funclet_label(const struct generator *g, ir_region region)
{
    return g->function->blocks.count + region;
}

static void emit_end(struct generator *g, const struct ir_instruction *end, ir_label next)
{
    switch (end->op) {
    case IR_JUMP:
        gen_go_to(g, end->targets[0], next);
        break;
    case IR_BRANCH:
    case IR_SWITCH:
        g->emitter->branch(g, end, next);
        break;
    case IR_RETURN:
        gen_return(g, end->a);
        break;
    case IR_CALL_FINALLY:
        g->emitter->call_label(g,
                               funclet_label(g, g->function->blocks.items[end->targets[1]].region));
        g->last_return_address = asm_offset(&g->as);
        gen_go_to(g, end->targets[0], next);
        break;
    case IR_END_CATCH:
        g->emitter->load_label(g, g->convention->integer_results[0], end->targets[0]);
        g->emitter->leave(g);
        break;
    case IR_END_FILTER:
        gen_load_value(g, g->convention->integer_results[0], end->a);
        g->emitter->leave(g);
        break;
    case IR_END_FINALLY:
        g->emitter->leave(g);
        break;
    default:
        g->emitter->trap(g);
    }
}

static void emit_move(struct generator *g, ir_value to, ir_value from)
{
    if (reg_of(g, to) == NO_REG) {
        gen_store_value(g, type_of(g, to), in_frame(g, g->homes.items[to].offset), from);
        return;
    }
    gen_load_value(g, reg_of(g, to), from);
}

static void emit_instruction(struct generator *g, const struct ir_instruction *instruction)
{
    enum ir_op op = instruction->op;
    if (op == IR_MOVE)
        emit_move(g, instruction->result, instruction->a);
    else if (op == IR_CALL)
        gen_call(g, instruction);
    else if (op == IR_CAUGHT)
        gen_set_result(g, instruction->result, g->convention->integer_arguments[0]);
    else if (op == IR_FENCE && instruction->flags & IR_NO_FAULT)
        gen_forbid_stops(g);
    else if (op != IR_KEEP_ALIVE)
        g->emitter->instruction(g, instruction);
}

/* The padding may come to nothing, so no line starts with it. */
static void align_loop(struct generator *g, ir_label top)
{
    struct code *code = &g->code;
    uint32_t start = asm_offset(&g->as);
    g->latch = g->flow.blocks.items[top].latch;
    g->loop_end = asm_label(&g->as);
    g->emitter->align_loop(&g->as, g->loop_end);
    if (code->lines.count && vec_last(&code->lines)->offset == start)
        vec_last(&code->lines)->offset = asm_offset(&g->as);
}

static void emit_block(struct generator *g, uint32_t position)
{
    ir_label label = g->flow.order.items[position];
    /* What a safe point reports need not hold for a thread that jumps there. */
    if (g->flow.blocks.items[label].predecessors > 1 && !g->is_interruptible)
        gen_pad_after_call(g);
    gen_allow_stops(g, asm_offset(&g->as));
    g->gap = &g->gaps.items[g->function->blocks.items[label].first - g->first_instruction];
    if (g->function->stays && g->emitter->align_loop && flow_is_innermost(&g->flow, label)) {
        gen_hold_only(g, g->gap->refs, g->gap->byrefs);
        align_loop(g, label);
    }
    asm_place(&g->as, label);
    /* The runtime throws an abort again where a catch resumes, which must lie inside the try. */
    if (g->flow.blocks.items[label].follows_catch && g->region) {
        gen_hold_only(g, g->gap->refs, g->gap->byrefs);
        g->emitter->nop(g);
    }
    IR_EACH (instruction, g->function, label) {
        if (instruction->op != IR_NOP) {
            gen_hold_only(g, g->gap->refs, g->gap->byrefs);
            set_il_offset(g, instruction->il_offset);
            if (!ir_op_is(instruction->op, IR_ENDS_BLOCK))
                emit_instruction(g, instruction);
            else
                emit_end(g, instruction, following(g, position));
        }
        g->gap++;
    }
    if (label == g->latch)
        asm_place(&g->as, g->loop_end);
}

static void begin_part(struct generator *g, ir_region region, ir_label first)
{
    struct ir_region_info info = g->function->regions.items[region];
    vec_push(&g->code.parts, (struct code_part){asm_offset(&g->as), .kind = info.kind});
    asm_place(&g->as, funclet_label(g, region));
    g->funclet = region;
    g->epilog = 0;
    if (!region) {
        gen_prolog(g, IR_BODY);
        return;
    }
    const struct ir_instruction *entry = ir_first(g->function, info.entry);
    set_il_offset(g, entry->il_offset);
    gen_prolog(g, info.kind);
    /* The runtime looks for a place to stop just after the prolog. */
    gen_allow_stops(g, asm_offset(&g->as));
    gen_hold_only(g, entry->op == IR_CAUGHT ? REG_BIT(g->convention->integer_arguments[0]) : 0, 0);
    g->emitter->nop(g);
    gen_go_to(g, info.entry, first);
}

/* Outer ones first. */
static void begin_regions(struct generator *g, ir_region region, uint32_t position)
{
    struct ir_region_info info = g->function->regions.items[region];
    if (g->flow.regions.items[region].begin != position)
        return;
    if (info.kind == IR_TRY) {
        begin_regions(g, info.parent, position);
        gen_pad_after_call(g);
    }
    g->region_ranges.items[region].begin = asm_offset(&g->as);
    ir_label first = g->flow.order.items[position];
    if (info.kind != IR_TRY)
        begin_part(g, region, first);
    /* An abort counts as thrown by the instruction before the one where the thread stopped. */
    else if (region == g->region && g->flow.blocks.items[first].predecessors > 1)
        g->emitter->nop(g);
}

static void end_regions(struct generator *g, ir_region region, uint32_t position)
{
    struct ir_region_info info = g->function->regions.items[region];
    struct code_range *range = &g->region_ranges.items[region];
    if (g->flow.regions.items[region].end != position + 1)
        return;
    emit_throws(g, region);
    gen_pad_after_call(g);
    if (range->begin == asm_offset(&g->as))
        g->emitter->nop(g);
    range->end = asm_offset(&g->as);
    if (info.kind == IR_TRY) {
        end_regions(g, info.parent, position);
        return;
    }
    gen_forbid_stops(g);
    vec_last(&g->code.parts)->end = range->end;
}

void gen_emit_blocks(struct generator *g)
{
    const struct ir_function *function = g->function;
    asm_begin(&g->as, &g->code, function->blocks.count + function->regions.count);
    g->region_ranges.count = 0;
    vec_resize(&g->region_ranges, function->regions.count);
    g->refs = g->byrefs = g->latch = g->code.alignment = 0;
    g->last_return_address = UINT32_MAX;
    g->is_interruptible = g->flow.has_loop || g->flow.has_funclets || function->stops_anywhere;
    for (uint32_t position = 0; position < g->flow.order.count; position++) {
        g->region = function->blocks.items[g->flow.order.items[position]].region;
        begin_regions(g, g->region, position);
        emit_block(g, position);
        end_regions(g, g->region, position);
    }
    g->code.data_offset = asm_offset(&g->as);
    if (g->emitter->put_data)
        g->emitter->put_data(&g->as);
    vec_last(&g->code.parts)->end = asm_offset(&g->as);
}
