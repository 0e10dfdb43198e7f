#include "aot/ir/select.h"

#include "aot/ir/build.h"
#include "aot/ir/walk.h"

/* Both ways are computed, so they must cost less than a wrong guess now and then. */
enum { MOST_STEPS = 2 };

/* One way from a branch to where the two meet. It has no steps if it goes straight there. */
struct arm {
    struct ir_instruction steps[MOST_STEPS];
    unsigned count;
    ir_label end;
};

static bool is_cheap(const struct ir_function *function, const struct ir_instruction *step)
{
    enum ir_op op = step->op;
    /* A byref that is computed in vain could point outside its object. */
    bool is_number = !ir_is_pointer(step->type) && !ir_is_float(ir_type_of(function, step->a));
    return ir_op_is(op, IR_PURE) && !ir_may_throw_by_itself(step) && !ir_is_float(step->type) &&
           (op == IR_MOVE || (is_number && op != IR_DIV && op != IR_REM));
}

/* Whether an assignment that should not have happened would go unnoticed. */
static bool is_temporary(const struct liveness *live, ir_value value)
{
    return value < live->values.count && live_is_assigned_once(live->values.items[value]);
}

static struct arm arm_of(const struct ir_function *function, const struct flow *flow,
                         const struct liveness *live, ir_label from, ir_label label)
{
    const struct arm straight = {.end = label};
    const struct ir_instruction *last = ir_last(function, label);
    if (last->op != IR_JUMP || flow->blocks.items[label].predecessors != 1 ||
        function->blocks.items[label].region != function->blocks.items[from].region ||
        flow->blocks.items[label].loop_depth != flow->blocks.items[from].loop_depth)
        return straight;
    struct arm arm = {.end = last->targets[0]};
    for (const struct ir_instruction *step = ir_first(function, label); step < last; step++) {
        if (step->op == IR_NOP)
            continue;
        if (arm.count == MOST_STEPS || !is_cheap(function, step) ||
            (arm.count && !is_temporary(live, arm.steps[arm.count - 1].result)))
            return straight;
        arm.steps[arm.count++] = *step;
    }
    return arm;
}

static ir_value assigned_by(const struct arm *arm)
{
    return arm->count ? arm->steps[arm->count - 1].result : 0;
}

/* The variable that the block's branch chooses for, or 0. Only loops are worth it. */
static ir_value find_choice(const struct ir_function *function, const struct flow *flow,
                            const struct liveness *live, ir_label label, struct arm arms[2])
{
    const struct ir_instruction *branch = ir_last(function, label);
    if (branch->op != IR_BRANCH || !flow->blocks.items[label].loop_depth ||
        (ir_is_float(ir_type_of(function, branch->a)) && ir_tests_equality(branch->condition)))
        return 0;
    /* A branch that nearly always goes one way costs less. */
    if (ir_is_rare(function, branch->targets[0]) || ir_is_rare(function, branch->targets[1]))
        return 0;
    for (int way = 0; way < 2; way++)
        arms[way] = arm_of(function, flow, live, label, branch->targets[way]);
    ir_value first = assigned_by(&arms[0]), second = assigned_by(&arms[1]);
    if (arms[0].end != arms[1].end || (first && second && first != second))
        return 0;
    return first ? first : second;
}

/* Gives a register with what `variable` would hold after the arm. */
static ir_value take_arm(struct ir_function *function, struct arm *arm, ir_value variable)
{
    if (!arm->count)
        return variable;
    struct ir_instruction *last = &arm->steps[arm->count - 1];
    enum ir_type type = ir_type_of(function, variable);
    bool is_copy = last->op == IR_MOVE && ir_is_register(function, last->a) &&
                   ir_type_of(function, last->a) == type;
    last->result = is_copy ? last->a : ir_variable(function, type);
    for (unsigned i = 0; i < arm->count - is_copy; i++)
        ir_append(function, &arm->steps[i]);
    return last->result;
}

static void put_choice(struct ir_function *function, struct ir_instruction branch,
                       struct arm arms[2], ir_value variable)
{
    struct ir_instruction select = {IR_SELECT, ir_type_of(function, variable), branch.condition,
                                    .result = variable, .il_offset = branch.il_offset};
    select.a = branch.a;
    select.b = branch.b;
    select.if_true = take_arm(function, &arms[0], variable);
    select.if_false = take_arm(function, &arms[1], variable);
    ir_append(function, &select);
    ir_set_il_offset(function, branch.il_offset);
    ir_jump(function, arms[0].end);
}

bool select_branches(struct ir_function *function, const struct flow *flow,
                     const struct liveness *live)
{
    struct arm arms[2];
    bool has_choice = false;
    for (size_t i = 0; flow->has_loop && !has_choice && i < flow->order.count; i++)
        has_choice = find_choice(function, flow, live, flow->order.items[i], arms);
    if (!has_choice)
        return false;
    /* All blocks are written again, which keeps their order. */
    VEC_EACH (label, &flow->order) {
        struct ir_block old = function->blocks.items[*label];
        ir_value variable = find_choice(function, flow, live, *label, arms);
        ir_begin_block(function, *label, old.region, old.order);
        for (uint32_t i = 0; i < old.count; i++) {
            struct ir_instruction instruction = function->instructions.items[old.first + i];
            if (variable && i + 1 == old.count)
                put_choice(function, instruction, arms, variable);
            else if (instruction.op != IR_NOP)
                ir_append(function, &instruction);
        }
    }
    return true;
}
