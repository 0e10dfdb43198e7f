/* Emits the blocks in order, with what goes at the edges of regions, and the instructions that end
 * blocks. A block's label is its label in the assembler too. */
#include "aot/x64/generator.h"

/* Up to this many cases, comparing beats a table. */
enum { MOST_COMPARED_CASES = 3 };

static void set_il_offset(struct x64 *x, int32_t il_offset)
{
    x->il_offset = il_offset;
    struct code *code = &x->code;
    if (il_offset == IR_NO_IL_OFFSET ||
        (code->lines.count && vec_last(&code->lines)->il_offset == il_offset))
        return;
    if (code->lines.count && vec_last(&code->lines)->offset == asm_offset(&x->as))
        code->lines.count--;
    vec_push(&code->lines, (struct code_line){asm_offset(&x->as), il_offset});
}

/* Each statement has its own call, so that a stack trace names the right line. */
void x64_throw_if(struct x64 *x, enum cc cc, enum ir_helper helper)
{
    const struct throw_site *last = x->throws.count ? vec_last(&x->throws) : NULL;
    if (!last || last->helper != helper || last->region != x->region ||
        last->il_offset != x->il_offset)
        vec_push(&x->throws,
                 (struct throw_site){asm_label(&x->as), helper, x->region, x->il_offset});
    asm_jump(&x->as, cc, vec_last(&x->throws)->label);
}

/* Regions nest, so those of the one that is ending are the last. */
static void emit_throws(struct x64 *x, ir_region region)
{
    for (; x->throws.count && vec_last(&x->throws)->region == region; x->throws.count--) {
        struct throw_site site = *vec_last(&x->throws);
        x64_allow_stops(x, asm_offset(&x->as));
        x64_hold_only(x, 0, 0);
        asm_place(&x->as, site.label);
        set_il_offset(x, site.il_offset);
        x64_call_helper(x, site.helper);
    }
}

/* The block that control runs into after the one at `position`, or 0. */
static ir_label following(const struct x64 *x, uint32_t position)
{
    if (position + 1 == x->flow.order.count)
        return 0;
    bool throws_between =
        x->throws.count && x->flow.regions.items[vec_last(&x->throws)->region].end == position + 1;
    return throws_between ? 0 : x->flow.order.items[position + 1];
}

static void go_to(struct x64 *x, ir_label target, ir_label next)
{
    if (target != next)
        asm_jump(&x->as, CC_ALWAYS, target);
}

static void emit_branch(struct x64 *x, const struct ir_instruction *branch, ir_label next)
{
    ir_label taken = branch->targets[0], other = branch->targets[1];
    enum cc cc = x64_compare(x, branch->condition, branch->a, branch->b);
    if (ir_is_float(type_of(x, branch->a)) && branch->condition <= IR_NE)
        asm_jump(&x->as, CC_P, branch->condition == IR_NE ? taken : other);
    if (taken == next) {
        asm_jump(&x->as, cc ^ 1, other);
        return;
    }
    asm_jump(&x->as, cc, taken);
    go_to(x, other, next);
}

/* The table is made of jumps, so the code holds no data. */
static void emit_switch(struct x64 *x, const struct ir_instruction *instruction, ir_label next)
{
    struct assembler *as = &x->as;
    const struct ir_switch *table = instruction->table;
    enum reg index = x64_in_register(x, instruction->a, RAX);
    unsigned width = width_of(type_of(x, instruction->a));
    if (table->count <= MOST_COMPARED_CASES) {
        for (uint32_t i = 0; i < table->count; i++) {
            asm_alu_number(as, ALU_CMP, width, in_register(index), i);
            asm_jump(as, CC_E, table->labels[i]);
        }
        go_to(x, table->labels[table->count], next);
        return;
    }
    uint32_t entries = asm_label(as);
    asm_alu_number(as, ALU_CMP, width, in_register(index), table->count);
    asm_jump(as, CC_AE, table->labels[table->count]);
    asm_op(as, OP_LEA, RAX, (struct operand){IN_MEMORY, index, index, ASM_TABLE_ENTRY_SIZE - 1});
    asm_label_address(as, R11, entries);
    asm_alu(as, ALU_ADD, WIDE, RAX, in_register(R11));
    asm_op(as, OP_INDIRECT, INDIRECT_JUMP, in_register(RAX));
    asm_place(as, entries);
    for (uint32_t i = 0; i < table->count; i++)
        asm_table_entry(as, table->labels[i]);
}

/* The label of a funclet's prolog. */
static uint32_t funclet_label(const struct x64 *x, ir_region region)
{
    return x->function->blocks.count + region;
}

static void emit_end(struct x64 *x, const struct ir_instruction *end, ir_label next)
{
    switch (end->op) {
    case IR_JUMP:
        go_to(x, end->targets[0], next);
        break;
    case IR_BRANCH:
        emit_branch(x, end, next);
        break;
    case IR_SWITCH:
        emit_switch(x, end, next);
        break;
    case IR_RETURN:
        x64_return(x, end->a);
        break;
    case IR_CALL_FINALLY:
        asm_call_label(&x->as, funclet_label(x, x->function->blocks.items[end->targets[1]].region));
        x->last_return_address = asm_offset(&x->as);
        go_to(x, end->targets[0], next);
        break;
    case IR_END_CATCH:
        asm_label_address(&x->as, RAX, end->targets[0]);
        x64_epilog(x);
        break;
    case IR_END_FILTER:
        x64_load_value(x, RAX, end->a);
        x64_epilog(x);
        break;
    case IR_END_FINALLY:
        x64_epilog(x);
        break;
    default:
        asm_plain(&x->as, OP_INT3, 0);
    }
}

static void emit_move(struct x64 *x, ir_value to, ir_value from)
{
    if (reg_of(x, to) == NO_REG) {
        x64_store_value(x, type_of(x, to), in_memory(RBP, x->homes.items[to].offset), from);
        return;
    }
    x64_load_value(x, reg_of(x, to), from);
}

static void emit_instruction(struct x64 *x, const struct ir_instruction *instruction)
{
    enum ir_op op = instruction->op;
    if (op == IR_MOVE)
        emit_move(x, instruction->result, instruction->a);
    else if (op == IR_CALL)
        x64_call(x, instruction);
    else if ((op == IR_DIV || op == IR_REM) && !ir_is_float(instruction->type))
        x64_divide(x, instruction);
    else if (op < IR_CONVERT)
        x64_arithmetic(x, instruction);
    else if (op < IR_COMPARE)
        x64_convert(x, instruction);
    else if (op == IR_COMPARE)
        x64_compare_to_value(x, instruction);
    else if (op == IR_RANGE_CHECK)
        x64_throw_if(x, x64_compare(x, IR_GE_UN, instruction->a, instruction->b), IR_THROW_RANGE);
    else if (op == IR_ALLOCATE)
        x64_allocate_stack(x, instruction);
    else if (op == IR_CAUGHT)
        x64_set_result(x, instruction->result, EXCEPTION_REG);
    else if (op != IR_KEEP_ALIVE)
        x64_memory(x, instruction);
}

static void emit_block(struct x64 *x, uint32_t position)
{
    ir_label label = x->flow.order.items[position];
    /* What a safe point reports need not hold for a thread that jumps there. */
    if (x->flow.blocks.items[label].predecessors > 1 && !x->is_interruptible)
        x64_pad_after_call(x);
    asm_place(&x->as, label);
    x64_allow_stops(x, asm_offset(&x->as));
    x->gap = &x->gaps.items[x->function->blocks.items[label].first - x->first_instruction];
    /* The runtime throws an abort again where a catch resumes, which must lie inside the try. */
    if (x->flow.blocks.items[label].follows_catch && x->region) {
        x64_hold_only(x, x->gap->refs, x->gap->byrefs);
        asm_plain(&x->as, OP_NOP, 0);
    }
    IR_EACH (instruction, x->function, label) {
        if (instruction->op != IR_NOP) {
            x64_hold_only(x, x->gap->refs, x->gap->byrefs);
            set_il_offset(x, instruction->il_offset);
            if (instruction->op < IR_JUMP)
                emit_instruction(x, instruction);
            else
                emit_end(x, instruction, following(x, position));
        }
        x->gap++;
    }
}

static void begin_part(struct x64 *x, ir_region region, ir_label first)
{
    struct ir_region_info info = x->function->regions.items[region];
    vec_push(&x->code.parts, (struct code_part){asm_offset(&x->as), .kind = info.kind});
    asm_place(&x->as, funclet_label(x, region));
    if (!region) {
        x64_prolog(x, IR_BODY);
        return;
    }
    const struct ir_instruction *entry = ir_first(x->function, info.entry);
    set_il_offset(x, entry->il_offset);
    x64_prolog(x, info.kind);
    /* The runtime looks for a place to stop just after the prolog. */
    x64_allow_stops(x, asm_offset(&x->as));
    x64_hold_only(x, entry->op == IR_CAUGHT ? REG_BIT(EXCEPTION_REG) : 0, 0);
    asm_plain(&x->as, OP_NOP, 0);
    go_to(x, info.entry, first);
}

/* Outer ones first. */
static void begin_regions(struct x64 *x, ir_region region, uint32_t position)
{
    struct ir_region_info info = x->function->regions.items[region];
    if (x->flow.regions.items[region].begin != position)
        return;
    if (info.kind == IR_TRY) {
        begin_regions(x, info.parent, position);
        x64_pad_after_call(x);
    }
    x->region_ranges.items[region].begin = asm_offset(&x->as);
    if (info.kind != IR_TRY)
        begin_part(x, region, x->flow.order.items[position]);
}

static void end_regions(struct x64 *x, ir_region region, uint32_t position)
{
    struct ir_region_info info = x->function->regions.items[region];
    struct code_range *range = &x->region_ranges.items[region];
    if (x->flow.regions.items[region].end != position + 1)
        return;
    emit_throws(x, region);
    x64_pad_after_call(x);
    if (range->begin == asm_offset(&x->as))
        asm_plain(&x->as, OP_NOP, 0);
    range->end = asm_offset(&x->as);
    if (info.kind == IR_TRY) {
        end_regions(x, info.parent, position);
        return;
    }
    x64_forbid_stops(x);
    vec_last(&x->code.parts)->end = range->end;
}

void x64_emit_blocks(struct x64 *x)
{
    const struct ir_function *function = x->function;
    asm_begin(&x->as, &x->code, function->blocks.count + function->regions.count);
    x->region_ranges.count = 0;
    vec_resize(&x->region_ranges, function->regions.count);
    x->refs = x->byrefs = 0;
    x->last_return_address = UINT32_MAX;
    x->is_interruptible = x->flow.has_loop || x->flow.has_funclets || function->stops_anywhere;
    for (uint32_t position = 0; position < x->flow.order.count; position++) {
        x->region = function->blocks.items[x->flow.order.items[position]].region;
        begin_regions(x, x->region, position);
        emit_block(x, position);
        end_regions(x, x->region, position);
    }
}
