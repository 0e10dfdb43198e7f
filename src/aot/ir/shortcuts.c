#include "aot/ir/shortcuts.h"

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

/* The variable that a block does nothing but compare with 0, perhaps as a bool; else 0. */
static ir_value flag_tested_by(const struct ir_function *function, const struct liveness *live,
                               ir_label label)
{
    struct ir_instruction *first = first_from(ir_first(function, label)),
                          *test = ir_last(function, label);
    if (test->op != IR_BRANCH || !ir_tests_equality(test->condition) ||
        ir_type_of(function, test->a) != IR_I32 || !ir_is_constant(function, test->b) ||
        ir_bits(function, test->b))
        return 0;
    if (first == test)
        return test->a;
    bool narrows = first->op == IR_CONVERT && first->type == IR_U8 && !first->flags &&
                   first->result == test->a && !live->values.items[test->a].global;
    return narrows && first_from(first + 1) == test && ir_type_of(function, first->a) == IR_I32
               ? first->a
               : 0;
}

/* 0 or 1; or -1 unless the block leaves the variable with one of those. */
static int flag_set_by(const struct ir_function *function, ir_label label, ir_value flag)
{
    for (const struct ir_instruction *each = ir_last(function, label);
         each >= ir_first(function, label); each--) {
        if (each->result != flag)
            continue;
        bool is_known = each->op == IR_MOVE && ir_is_constant(function, each->a) &&
                        (uint64_t)ir_bits(function, each->a) <= 1;
        return is_known ? (int)ir_bits(function, each->a) : -1;
    }
    return -1;
}

bool thread_jumps(struct ir_function *function, const struct flow *flow,
                  const struct liveness *live)
{
    bool has_changed = false;
    VEC_EACH (label, &flow->order) {
        struct ir_instruction *jump = ir_last(function, *label);
        ir_label next = jump->targets[0];
        if (jump->op != IR_JUMP ||
            function->blocks.items[next].region != function->blocks.items[*label].region)
            continue;
        ir_value flag = flag_tested_by(function, live, next);
        int value = flag ? flag_set_by(function, *label, flag) : -1;
        if (value < 0)
            continue;
        const struct ir_instruction *test = ir_last(function, next);
        jump->targets[0] = test->targets[(value == 0) != (test->condition == IR_EQ)];
        has_changed = true;
    }
    return has_changed;
}
