#include "aot/ir/shortcuts.h"

#include "aot/ir/build.h"
#include "aot/ir/walk.h"

static struct ir_instruction *first_from(struct ir_instruction *instruction)
{
    while (instruction->op == IR_NOP)
        instruction++;
    return instruction;
}

static bool does_nothing(const struct ir_function *function, const struct flow *flow,
                         const struct ir_clause *clause)
{
    if (clause->kind != IR_FINALLY_CLAUSE || !flow->regions.items[clause->protected].reached)
        return false;
    struct flow_region handler = flow->regions.items[clause->handler];
    for (uint32_t position = handler.begin; position < handler.end; position++) {
        ir_label label = flow->order.items[position];
        const struct ir_instruction *only = first_from(ir_first(function, label));
        bool goes_on =
            only->op == IR_JUMP && flow->blocks.items[only->targets[0]].position > position;
        if (only->op != IR_END_FINALLY && !goes_on)
            return false;
    }
    return true;
}

static void pass_by(struct ir_function *function, const struct flow *flow, ir_region handler)
{
    VEC_EACH (label, &flow->order) {
        struct ir_instruction *end = ir_last(function, *label);
        if (end->op == IR_CALL_FINALLY && end->targets[1] == function->regions.items[handler].entry)
            *end = (struct ir_instruction){IR_JUMP, .il_offset = end->il_offset,
                                           .targets = {end->targets[0]}};
    }
}

bool drop_empty_finallies(struct ir_function *function, const struct flow *flow)
{
    size_t count = function->clauses.count;
    function->clauses.count = 0;
    for (size_t i = 0; i < count; i++) {
        struct ir_clause clause = function->clauses.items[i];
        if (does_nothing(function, flow, &clause))
            pass_by(function, flow, clause.handler);
        else
            function->clauses.items[function->clauses.count++] = clause;
    }
    return function->clauses.count < count;
}

bool is_test(const struct ir_function *function, ir_label label, unsigned longest)
{
    unsigned length = 0;
    if (ir_last(function, label)->op != IR_BRANCH)
        return false;
    IR_EACH (instruction, function, label) {
        length += instruction->op != IR_NOP;
        if (instruction->op == IR_CALL || length > longest)
            return false;
    }
    return true;
}

void copy_test(struct ir_function *function, const struct liveness *live, ir_label label)
{
    struct ir_block test = function->blocks.items[label];
    ir_value old[LONGEST_TEST], renamed[LONGEST_TEST];
    unsigned count = 0;
    for (uint32_t i = test.first; i < test.first + test.count; i++) {
        struct ir_instruction copy = function->instructions.items[i];
        IR_EACH_USE (use, &copy)
            for (unsigned n = count; n--;)
                *use = *use == old[n] ? renamed[n] : *use;
        if (copy.result && !live->values.items[copy.result].global) {
            old[count] = copy.result;
            copy.result = renamed[count++] =
                ir_variable(function, ir_type_of(function, copy.result));
        }
        if (copy.op != IR_NOP)
            ir_append(function, &copy);
    }
}

/* The variable that a block does nothing but compare with a constant, perhaps as a bool or by way
 * of a copy; else 0. */
static ir_value flag_tested_by(const struct ir_function *function, ir_label label)
{
    enum { LONGEST_FLAG_TEST = 3 };
    const struct ir_instruction *test = ir_last(function, label);
    if (!is_test(function, label, LONGEST_FLAG_TEST) || !ir_is_constant(function, test->b))
        return 0;
    ir_value flag = test->a;
    for (const struct ir_instruction *each = test; each-- > ir_first(function, label);) {
        bool narrows = each->op == IR_CONVERT && ir_is_small(each->type) && !each->flags;
        if (each->op != IR_NOP && each->op != IR_MOVE && !narrows)
            return 0;
        flag = each->result == flag ? each->a : flag;
    }
    return flag;
}

/* Whether the block leaves the variable with a constant, an object or the outcome of a comparison.
 */
static bool sets_flag(const struct ir_function *function, ir_label label, ir_value flag)
{
    for (const struct ir_instruction *each = ir_last(function, label);
         each >= ir_first(function, label); each--) {
        if (each->result != flag)
            continue;
        if (each->op != IR_MOVE)
            return each->op == IR_COMPARE;
        if (ir_is_constant(function, each->a) || each->type == IR_REF)
            return true;
        flag = each->a;
    }
    return false;
}

bool thread_jumps(struct ir_function *function, const struct flow *flow,
                  const struct liveness *live)
{
    bool has_changed = false;
    VEC_EACH (label, &flow->order) {
        struct ir_block block = function->blocks.items[*label];
        const struct ir_instruction *jump = ir_last(function, *label);
        ir_label test = jump->targets[0];
        if (jump->op != IR_JUMP || flow->blocks.items[test].predecessors == 1 ||
            function->blocks.items[test].region != block.region ||
            flow->blocks.items[test].loop_depth > flow->blocks.items[*label].loop_depth)
            continue;
        ir_value flag = flag_tested_by(function, test);
        if (!flag || !sets_flag(function, *label, flag))
            continue;
        ir_label copy = ir_last(function, *label)->targets[0] = ir_new_label(function);
        ir_begin_block(function, copy, block.region, block.order);
        function->blocks.items[copy].runs = block.runs;
        copy_test(function, live, test);
        has_changed = true;
    }
    return has_changed;
}

bool empty_idle_blocks(struct ir_function *function, const struct flow *flow,
                       const struct liveness *live)
{
    bool has_changed = false;
    for (uint32_t position = 0; position < flow->order.count; position++) {
        ir_label label = flow->order.items[position];
        struct ir_instruction *each = ir_last(function, label);
        if (each->op != IR_JUMP)
            continue;
        while (each-- > ir_first(function, label) &&
               (each->op == IR_NOP ||
                (each->op == IR_MOVE && !liveness_is_out(live, position, each->result)))) {
            has_changed |= each->op != IR_NOP;
            *each = (struct ir_instruction){IR_NOP};
        }
    }
    return has_changed;
}
