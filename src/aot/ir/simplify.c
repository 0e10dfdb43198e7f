/* Values are assigned many times, so what is known of one holds only within a "run": blocks that
 * are entered from the one before and nowhere else. The exception is a "stable" value, whose one
 * assignment comes before every use. Most are. */
#include "aot/ir/simplify.h"

#include "aot/ir/build.h"
#include "aot/ir/fold.h"
#include "aot/ir/walk.h"

enum { FARTHEST_OFFSET = 1 << 30 };
static const uint32_t CHECKED_FOR_GOOD = UINT32_MAX;

struct simplifier {
    struct ir_function *function;
    struct liveness *live;
    struct fact *facts;
    uint32_t clock, run_start;
    bool on_every_path;                /* nothing has branched yet */
    struct ir_instruction *last_check; /* a null check with no effects after it */
};

static bool is_stable(const struct simplifier *s, ir_value value)
{
    struct live_value live = s->live->values.items[value];
    return !live.assignments || live_is_assigned_once(live);
}

/* Whether `operand` still holds what it did when `user` was computed from it. */
static bool is_unchanged(const struct simplifier *s, ir_value operand, ir_value user)
{
    if (!operand || !ir_is_register(s->function, operand) || is_stable(s, operand))
        return true;
    uint32_t then = s->facts[user].assigned_at;
    return then >= s->run_start && s->facts[operand].assigned_at < then &&
           !s->live->values.items[operand].shared;
}

/* The instruction that made `value`, or NULL if that is not known. */
static const struct ir_instruction *source_of(const struct simplifier *s, ir_value value)
{
    if (!ir_is_register(s->function, value))
        return NULL;
    struct fact fact = s->facts[value];
    struct live_value live = s->live->values.items[value];
    bool is_always_so = fact.alike == live.assignments && !live.at_entry;
    bool holds =
        is_stable(s, value) || (!live.shared && (fact.assigned_at >= s->run_start || is_always_so));
    return holds ? fact.definition : NULL;
}

/* The same, if it could also be done again here. */
static const struct ir_instruction *definition_of(const struct simplifier *s, ir_value value)
{
    const struct ir_instruction *made = source_of(s, value);
    if (!made || !ir_op_is(made->op, IR_PURE) || made->flags & IR_CHECKED)
        return NULL;
    bool holds = is_unchanged(s, made->a, value) && is_unchanged(s, made->b, value) &&
                 is_unchanged(s, made->at.base, value) && is_unchanged(s, made->at.index, value);
    return holds ? made : NULL;
}

static ir_value propagated(const struct simplifier *s, ir_value value)
{
    struct ir_function *function = s->function;
    const struct ir_instruction *copy = source_of(s, value);
    if (!copy || copy->op != IR_MOVE || !is_unchanged(s, copy->a, value))
        return value;
    enum ir_type type = ir_type_of(function, value);
    bool same_type = type == ir_type_of(function, copy->a);
    if (ir_is_constant(function, copy->a) && !same_type)
        return ir_constant(function, type, ir_bits(function, copy->a));
    if (!ir_is_register(function, copy->a))
        return copy->a;
    /* A variable stands for itself, so that what it was computed in can be merged with it. A
     * comparison is better merged with its test. */
    const struct ir_instruction *made = s->facts[copy->a].definition;
    return same_type && (is_stable(s, value) || (made && made->op == IR_COMPARE)) ? copy->a : value;
}

static bool add_offset(int32_t *offset, int64_t more)
{
    if (more <= -FARTHEST_OFFSET || more >= FARTHEST_OFFSET ||
        llabs(*offset + more) >= FARTHEST_OFFSET)
        return false;
    *offset += (int32_t)more;
    return true;
}

/* A pointer's place may be taken only by another that the collector moves with it. */
static void fold_base(const struct simplifier *s, struct ir_address *at, bool may_index)
{
    const struct ir_function *function = s->function;
    const struct ir_instruction *made = definition_of(s, at->base);
    bool retypes = made && made->op == IR_MOVE && made->type != ir_type_of(function, made->a);
    if (!made || (made->op != IR_ADDRESS && made->op != IR_ADD && !retypes))
        return;
    struct ir_address from =
        made->op == IR_ADDRESS ? made->at : (struct ir_address){made->a, made->b, 0, 1};
    if (ir_is_pointer(made->type) != ir_is_pointer(ir_type_of(function, from.base)) ||
        ir_is_pointer(ir_type_of(function, from.index)))
        return;
    int64_t offset = from.offset;
    if (made->op == IR_ADD && ir_is_constant(function, from.index)) {
        offset = ir_bits(function, from.index);
        from.index = 0;
    }
    if ((from.index && (at->index || !may_index)) || !add_offset(&at->offset, offset))
        return;
    at->base = from.base;
    if (from.index) {
        at->index = from.index;
        at->scale = from.scale;
    }
}

static void fold_index(const struct simplifier *s, struct ir_address *at)
{
    const struct ir_function *function = s->function;
    const struct ir_instruction *made = definition_of(s, at->index);
    if (made && made->op == IR_SHL && made->type == IR_I64 && at->scale == 1 &&
        ir_is_constant(function, made->b) && (uint64_t)ir_bits(function, made->b) <= 3) {
        at->scale <<= ir_bits(function, made->b);
        at->index = made->a;
    }
    int64_t number = ir_bits(function, at->index);
    if (ir_is_constant(function, at->index) && number == (int32_t)number &&
        add_offset(&at->offset, number * at->scale))
        at->index = 0;
}

static void fold_addresses(const struct simplifier *s, struct ir_instruction *instruction)
{
    fold_base(s, &instruction->at, ir_op_is(instruction->op, IR_MAY_INDEX));
    if (instruction->at.index)
        fold_index(s, &instruction->at);
    if (instruction->op != IR_COPY)
        return;
    struct ir_address from = ir_at(instruction->a, instruction->source_offset);
    fold_base(s, &from, false);
    instruction->a = from.base;
    instruction->source_offset = from.offset;
}

/* Testing a comparison's result against zero is that comparison, or its opposite. */
static void fuse_comparison(const struct simplifier *s, struct ir_instruction *test)
{
    const struct ir_instruction *made = definition_of(s, test->a);
    if (!made || made->op != IR_COMPARE || test->condition > IR_NE ||
        !ir_is_constant(s->function, test->b) || ir_bits(s->function, test->b))
        return;
    bool is_float = ir_is_float(ir_type_of(s->function, made->a));
    test->condition =
        test->condition == IR_NE ? made->condition : ir_negated(made->condition, is_float);
    test->a = made->a;
    test->b = made->b;
}

static void drop_narrowing(const struct simplifier *s, struct ir_instruction *conversion)
{
    const struct ir_instruction *made = source_of(s, conversion->a);
    if (!made || !ir_is_small(conversion->type) || conversion->flags & IR_CHECKED)
        return;
    if (made->op == IR_COMPARE ||
        ((made->op == IR_LOAD || made->op == IR_CONVERT) && made->type == conversion->type))
        become_move(conversion, conversion->a);
}

static bool is_checked(const struct simplifier *s, ir_value base)
{
    if (!ir_is_register(s->function, base))
        return ir_slot_of(s->function, base);
    struct fact fact = s->facts[base];
    return fact.checked_at >= s->run_start && fact.checked_at > fact.assigned_at;
}

static void note_checked(struct simplifier *s, ir_value base)
{
    if (!ir_is_register(s->function, base))
        return;
    if (is_stable(s, base))
        s->facts[base].checked_at = s->on_every_path ? CHECKED_FOR_GOOD : s->clock;
    else if (!s->live->values.items[base].shared)
        s->facts[base].checked_at = s->clock;
}

static void check_once(struct simplifier *s, struct ir_instruction *instruction)
{
    struct ir_address at = instruction->at;
    enum ir_op op = instruction->op;
    bool is_near = at.base && !at.index && (uint32_t)at.offset < IR_NULL_REACH &&
                   (op == IR_LOAD || op == IR_STORE || op == IR_NULL_CHECK);
    if (is_near && is_checked(s, at.base)) {
        if (op == IR_NULL_CHECK)
            *instruction = (struct ir_instruction){IR_NOP};
        else if (op == IR_LOAD && !(instruction->flags & IR_VOLATILE))
            instruction->flags |= IR_NO_FAULT;
    } else if (is_near && !(instruction->flags & IR_NO_FAULT)) {
        note_checked(s, at.base);
    }
    /* An explicit check waits in case the next access of its statement makes it. */
    if (s->last_check && is_near && op != IR_NULL_CHECK && s->last_check->at.base == at.base &&
        s->last_check->il_offset == instruction->il_offset) {
        *s->last_check = (struct ir_instruction){IR_NOP};
        instruction->flags &= ~IR_NO_FAULT;
    }
    if (instruction->op == IR_NULL_CHECK && is_near)
        s->last_check = instruction;
    else if (!ir_op_is(instruction->op, IR_PURE) || ir_may_throw_by_itself(instruction) ||
             (instruction->result && !is_stable(s, instruction->result)))
        s->last_check = NULL;
}

static void note_assignment(struct simplifier *s, struct ir_instruction *instruction)
{
    const struct ir_function *function = s->function;
    struct fact *fact = &s->facts[instruction->result];
    uint32_t alike = instruction->op == IR_MOVE && !ir_is_register(function, instruction->a);
    if (alike && fact->alike &&
        ir_slot_of(function, fact->definition->a) == ir_slot_of(function, instruction->a) &&
        ir_bits(function, fact->definition->a) == ir_bits(function, instruction->a))
        alike += fact->alike;
    *fact =
        (struct fact){instruction, s->clock, .alike = alike, .is_copy = instruction->op == IR_MOVE};
}

static void add_use(struct simplifier *s, ir_value value)
{
    if (ir_is_register(s->function, value))
        s->live->values.items[value].uses++;
}

/* Drops a plain computation along with its last use. Counts may be too high, never too low. */
static void remove_use(struct simplifier *s, ir_value value)
{
    if (!value || !ir_is_register(s->function, value) || --s->live->values.items[value].uses)
        return;
    struct ir_instruction *made = s->facts[value].definition;
    if (!made || !is_stable(s, value) || !ir_op_is(made->op, IR_PURE) ||
        ir_may_throw_by_itself(made))
        return;
    struct ir_instruction dropped = *made;
    *made = (struct ir_instruction){IR_NOP};
    IR_EACH_USE (use, &dropped)
        remove_use(s, *use);
}

static void propagate(struct simplifier *s, struct ir_instruction *instruction)
{
    /* Few instructions read a copy, and one test for all operands is easier to guess. */
    bool may_read_copy = instruction->op == IR_CALL;
    for (size_t i = 0; i < IR_OPERANDS; i++)
        may_read_copy |= s->facts[instruction->operands[i]].is_copy;
    if (!may_read_copy)
        return;
    IR_EACH_USE (use, instruction) {
        ir_value old = *use;
        *use = s->facts[old].is_copy ? propagated(s, old) : old;
        if (*use != old) {
            add_use(s, *use);
            remove_use(s, old);
        }
    }
}

static void simplify_instruction(struct simplifier *s, struct ir_instruction *instruction)
{
    s->clock++;
    if (instruction->op == IR_MOVE && !s->live->values.items[instruction->result].uses) {
        remove_use(s, instruction->a);
        *instruction = (struct ir_instruction){IR_NOP};
        return;
    }
    propagate(s, instruction);
    ir_value before[COUNT_OF(instruction->operands)];
    memcpy(before, instruction->operands, sizeof before);
    if (instruction->at.base)
        fold_addresses(s, instruction);
    else if (instruction->op == IR_BRANCH || instruction->op == IR_COMPARE)
        fuse_comparison(s, instruction);
    else if (instruction->op == IR_CONVERT)
        drop_narrowing(s, instruction);
    fold(s->function, instruction);
    if (memcmp(before, instruction->operands, sizeof before) != 0) {
        IR_EACH_USE (use, instruction)
            add_use(s, *use);
        for (size_t i = 0; i < COUNT_OF(before); i++)
            remove_use(s, before[i]);
    }
    check_once(s, instruction);
    if (instruction->result)
        note_assignment(s, instruction);
}

static bool continues_run(const struct ir_function *function, const struct flow *flow,
                          ir_label before, ir_label label)
{
    const struct ir_instruction *end = ir_last(function, before);
    return flow->blocks.items[label].predecessors == 1 &&
           ((end->op == IR_JUMP && end->targets[0] == label) ||
            (end->op == IR_BRANCH && (end->targets[0] == label || end->targets[1] == label)));
}

bool simplify(struct ir_function *function, const struct flow *flow, struct liveness *live,
              fact_vec *facts)
{
    facts->count = 0;
    vec_resize(facts, function->values.count);
    struct simplifier s = {function, live, facts->items, .run_start = 1, .on_every_path = true};
    bool changed_flow = false;
    ir_label before = 0;
    VEC_EACH (label, &flow->order) {
        bool continues = !before || continues_run(function, flow, before, *label);
        if (!continues)
            s.run_start = s.clock + 1;
        s.on_every_path &= continues && !function->blocks.items[*label].region;
        enum ir_op end = ir_last(function, *label)->op;
        IR_EACH (instruction, function, *label)
            if (instruction->op != IR_NOP)
                simplify_instruction(&s, instruction);
        changed_flow |= end != ir_last(function, *label)->op;
        s.on_every_path &= ir_last(function, *label)->op == IR_JUMP;
        before = *label;
    }
    return changed_flow;
}
