/* The numbers do the work of SSA form without rewriting the function: a variable has the number of
 * what was last assigned to it, and gets a fresh one where paths that assign it meet. Each kind
 * of memory is one more such variable.
 *
 * A loop's counter is not negative if nothing that is assigned to it is, given that it was not. So
 * a walk assumes that of every variable, and is done again without those that prove it wrong. */
#include "aot/ir/numbering.h"

#include "aot/ir/aliasing.h"
#include "aot/ir/dominators.h"
#include "aot/ir/fold.h"
#include "aot/ir/relations.h"
#include "aot/ir/walk.h"

enum { MOST_BLOCKS = 1000, MOST_WALKS = 4 };

struct change {
    uint32_t variable, before;
};

/* A check that passes, or a branch and the way that it goes. */
struct verdict {
    struct ir_instruction *instruction;
    ir_label target;
};

struct numberer {
    struct ir_function *function;
    const struct flow *flow;
    const struct liveness *live;
    struct dominators tree;
    uint16_t *written; /* by position: memory */
    uint32_t *seen;    /* by position: the latest join that looked at it */
    uint32_t joins;
    bool *may_be_negative; /* by variable */
    ir_value *originals;   /* by value: the variable that its one assignment copied */

    /* By value; then by kind of memory; then, by number, the value that holds it. */
    u32_vec current;
    uint32_t first_memory, first_holder;
    VEC(struct change) changes;
    struct map expressions; /* hashes to numbers */
    struct relations relations;
    VEC(struct verdict) verdicts; /* they rest on the assumptions */
    u32_vec waiting;
    bool was_wrong, has_changed;
};

static value_number fresh(struct numberer *n)
{
    vec_push(&n->current, 0);
    return n->current.count - n->first_holder;
}

static void set(struct numberer *n, uint32_t variable, uint32_t contents)
{
    vec_push(&n->changes, (struct change){variable, n->current.items[variable]});
    n->current.items[variable] = contents;
}

static value_number number_of_key(struct numberer *n, const uint32_t *key, size_t count)
{
    uint64_t hash = hash_bytes(key, count * sizeof *key);
    value_number number = map_get(&n->expressions, hash);
    if (!number) {
        number = fresh(n);
        *map_slot(&n->expressions, hash) = number;
    }
    return number;
}

static value_number number_of_constant(struct numberer *n, struct ir_value_info info)
{
    uint32_t key[] = {info.kind, info.type, info.slot, info.bits, (uint64_t)info.bits >> 32};
    value_number number = number_of_key(n, key, COUNT_OF(key));
    if (info.type == IR_I32 && info.bits >= 0)
        learn_quality(&n->relations, NATURAL, number);
    if (info.type == IR_I32 && info.bits < INT32_MAX)
        learn_quality(&n->relations, BELOW_LIMIT, number);
    return number;
}

/* A funclet may have assigned a shared variable at any time. */
static value_number number_of(struct numberer *n, ir_value value)
{
    if (!value)
        return 0;
    if (ir_is_register(n->function, value) && n->live->values.items[value].shared)
        return fresh(n);
    if (!n->current.items[value])
        set(n, value,
            ir_is_register(n->function, value)
                ? fresh(n)
                : number_of_constant(n, n->function->values.items[value]));
    return n->current.items[value];
}

/* ---- Memory */

static void overwrite(struct numberer *n, unsigned kinds)
{
    value_number version = kinds ? fresh(n) : 0;
    for (; kinds; kinds &= kinds - 1)
        set(n, n->first_memory + __builtin_ctz(kinds), version);
}

/* Later versions are greater, so the greatest changes whenever one does. */
static value_number version_read_by(const struct numberer *n, const struct ir_instruction *load)
{
    value_number latest = 0;
    for (unsigned kinds = memory_read(load); kinds; kinds &= kinds - 1)
        latest = MAX_OF(latest, n->current.items[n->first_memory + __builtin_ctz(kinds)]);
    return latest;
}

/* ---- Instructions */

/* The collector may move an object, and so change any number that was made from its address. */
static bool is_repeatable(const struct ir_function *function,
                          const struct ir_instruction *instruction)
{
    enum ir_op op = instruction->op;
    if (op == IR_LOAD || op == IR_SYMBOL)
        return !(instruction->flags & IR_VOLATILE);
    return ir_op_is(op, IR_PURE) && !ir_is_pointer(ir_type_of(function, instruction->a)) &&
           !ir_is_pointer(ir_type_of(function, instruction->b)) &&
           (!instruction->at.base || ir_is_pointer(instruction->type));
}

static value_number number_of_result(struct numberer *n, const struct ir_instruction *instruction,
                                     const value_number operands[static IR_OPERANDS])
{
    const struct ir_function *function = n->function;
    enum ir_op op = instruction->op;
    if (op == IR_MOVE &&
        ir_type_of(function, instruction->a) == ir_type_of(function, instruction->result))
        return operands[0];
    if (!is_repeatable(function, instruction))
        return fresh(n);
    uint32_t key[] = {
        op | instruction->type << 8 | instruction->condition << 16 |
            ir_type_of(function, instruction->result) << 24,
        (instruction->flags & ~IR_NO_FAULT) | instruction->lanes << 16,
        operands[0],
        operands[1],
        operands[2],
        operands[3],
        instruction->at.offset,
        instruction->at.index ? instruction->at.scale : 0,
        op == IR_LOAD     ? version_read_by(n, instruction)
        : op == IR_SYMBOL ? instruction->symbol
                          : 0,
    };
    return number_of_key(n, key, COUNT_OF(key));
}

static bool gives_natural(struct numberer *n, const struct ir_instruction *instruction,
                          const value_number operands[static IR_OPERANDS])
{
    bool is_a = has_quality(&n->relations, NATURAL, operands[0]);
    bool is_known = instruction->b && ir_is_constant(n->function, instruction->b);
    int64_t b = is_known ? ir_bits(n->function, instruction->b) : 0;
    switch (instruction->op) {
    case IR_LOAD:
    case IR_CONVERT:
        return instruction->type == IR_U8 || instruction->type == IR_U16 ||
               (instruction->flags & IR_INVARIANT);
    case IR_ADD:
        return is_a && b == 1 && has_quality(&n->relations, BELOW_LIMIT, operands[0]);
    case IR_AND:
        return is_a || has_quality(&n->relations, NATURAL, operands[1]);
    case IR_SHR:
        return is_a || ((instruction->flags & IR_UNSIGNED) && b % 32);
    case IR_DIV:
    case IR_REM:
        return is_a && b > 0;
    default:
        return false;
    }
}

static bool is_worth_keeping(const struct ir_instruction *instruction)
{
    enum ir_op op = instruction->op;
    return op == IR_LOAD || op == IR_MUL || op == IR_DIV || op == IR_REM || op == IR_SQRT;
}

static bool is_assigned_once(const struct numberer *n, ir_value value)
{
    return live_is_assigned_once(n->live->values.items[value]);
}

static void assign(struct numberer *n, struct ir_instruction *instruction,
                   const value_number operands[static IR_OPERANDS])
{
    ir_value result = instruction->result;
    value_number number = number_of_result(n, instruction, operands);
    bool is_int = ir_type_of(n->function, result) == IR_I32;
    if (is_int && gives_natural(n, instruction, operands))
        learn_quality(&n->relations, NATURAL, number);
    if (is_int && !is_assigned_once(n, result) && !n->may_be_negative[result] &&
        !has_quality(&n->relations, NATURAL, number))
        n->was_wrong = n->may_be_negative[result] = true;
    set(n, result, number);
    if (instruction->op == IR_MOVE && is_assigned_once(n, result) &&
        n->live->values.items[instruction->a].global)
        n->originals[result] = instruction->a;
    if (!is_worth_keeping(instruction))
        return;
    ir_value holder = n->current.items[n->first_holder + number - 1];
    if (holder) {
        become_move(instruction, holder);
        n->has_changed = true;
    } else if (is_assigned_once(n, result)) {
        set(n, n->first_holder + number - 1, result);
    }
}

static void check_once(struct numberer *n, struct ir_instruction *access, value_number base)
{
    bool is_near = !access->at.index && (uint32_t)access->at.offset < IR_NULL_REACH;
    if (access->flags & (IR_VOLATILE | IR_NO_FAULT))
        return;
    if (!has_quality(&n->relations, NOT_NULL, base)) {
        if (is_near &&
            (access->op == IR_LOAD || access->op == IR_STORE || access->op == IR_NULL_CHECK))
            learn_quality(&n->relations, NOT_NULL, base);
    } else if (access->op == IR_NULL_CHECK) {
        *access = (struct ir_instruction){IR_NOP};
    } else if (access->op == IR_LOAD) {
        access->flags |= IR_NO_FAULT;
    }
}

static void learn(struct numberer *n, const struct ir_instruction *test,
                  enum ir_condition condition)
{
    enum ir_type type = ir_type_of(n->function, test->a);
    value_number a = number_of(n, test->a), b = number_of(n, test->b);
    learn_relation(&n->relations, condition, a, b);
    if (type == IR_I32)
        learn_bounds(&n->relations, condition, a, b);
    if (type == IR_REF && condition == IR_NE && ir_is_constant(n->function, test->b))
        learn_quality(&n->relations, NOT_NULL, a);
}

/* Pointers into different objects may change places. */
static bool keeps_its_outcome(const struct ir_function *function,
                              const struct ir_instruction *branch)
{
    enum ir_type a = ir_type_of(function, branch->a), b = ir_type_of(function, branch->b);
    return a == b && !ir_is_float(a) && (!ir_is_pointer(a) || ir_tests_equality(branch->condition));
}

static void judge(struct numberer *n, struct ir_instruction *test, value_number a, value_number b)
{
    if (test->op == IR_RANGE_CHECK) {
        if (is_related(&n->relations, IR_LT_UN, a, b))
            vec_push(&n->verdicts, (struct verdict){test});
        learn(n, test, IR_LT_UN);
    } else if (keeps_its_outcome(n->function, test)) {
        bool holds = is_related(&n->relations, test->condition, a, b);
        if (holds || is_related(&n->relations, ir_negated(test->condition, false), a, b))
            vec_push(&n->verdicts, (struct verdict){test, test->targets[!holds]});
    }
}

/* Simplifying does this only up to the next join. */
static void read_originals(struct numberer *n, struct ir_instruction *instruction)
{
    IR_EACH_USE (use, instruction) {
        ir_value original = n->originals[*use];
        if (original && number_of(n, original) == number_of(n, *use))
            *use = original;
    }
}

/* Gives whether an earlier call has taken its place. */
static bool reuse_call(struct numberer *n, struct ir_instruction *instruction)
{
    const struct ir_call *call = instruction->call;
    ir_value result = instruction->result;
    if (result && !is_assigned_once(n, result))
        return false;
    uint32_t key[] = {IR_CALL, call->symbol, result != 0,
                      call->signature.count ? number_of(n, call->arguments[0]) : 0};
    uint32_t holder = n->first_holder + number_of_key(n, key, COUNT_OF(key)) - 1;
    if (!n->current.items[holder]) {
        set(n, holder, result ? result : UINT32_MAX);
        return false;
    }
    if (result)
        become_move(instruction, n->current.items[holder]);
    else
        *instruction = (struct ir_instruction){IR_NOP};
    return true;
}

static void number_instruction(struct numberer *n, struct ir_instruction *instruction)
{
    read_originals(n, instruction);
    if (instruction->flags & IR_IDEMPOTENT)
        n->has_changed |= reuse_call(n, instruction);
    value_number operands[IR_OPERANDS] = {0};
    for (size_t i = 0; instruction->op != IR_CALL && i < IR_OPERANDS; i++)
        operands[i] = number_of(n, instruction->operands[i]);
    overwrite(n, memory_written(n->function, instruction));
    if (ir_op_is(instruction->op, IR_ACCESSES))
        check_once(n, instruction, operands[2]);
    if (instruction->op == IR_RANGE_CHECK || instruction->op == IR_BRANCH)
        judge(n, instruction, operands[0], operands[1]);
    if (instruction->result)
        assign(n, instruction, operands);
}

/* ---- Blocks */

static void forget_assignments(struct numberer *n, uint32_t position, uint64_t *forgotten)
{
    const struct liveness *live = n->live;
    const uint64_t *assigned = liveness_assigned(live, position);
    for (size_t word = 0; word < live->words; word++) {
        for (uint64_t bits = assigned[word] & ~forgotten[word]; bits; bits &= bits - 1) {
            ir_value variable = live->globals.items[word * 64 + __builtin_ctzll(bits)];
            if (is_assigned_once(n, variable))
                continue;
            value_number number = fresh(n);
            set(n, variable, number);
            if (!n->may_be_negative[variable])
                learn_quality(&n->relations, NATURAL, number);
        }
        forgotten[word] |= assigned[word];
    }
}

/* Whatever the blocks between a join and its dominator change is no longer known. */
static void enter_join(struct numberer *n, uint32_t position)
{
    const struct dominator_node *nodes = n->tree.nodes;
    uint64_t *forgotten = ARENA_ARRAY(&n->function->arena, uint64_t, n->live->words);
    unsigned written = 0;
    n->seen[nodes[position].parent] = ++n->joins;
    vec_push(&n->waiting, position);
    while (n->waiting.count) {
        const struct dominator_node *node = &nodes[n->waiting.items[--n->waiting.count]];
        for (uint32_t i = 0; i < node->predecessors; i++) {
            uint32_t from = n->tree.edges[node->first_predecessor + i];
            if (n->seen[from] == n->joins)
                continue;
            n->seen[from] = n->joins;
            written |= n->written[from];
            forget_assignments(n, from, forgotten);
            vec_push(&n->waiting, from);
        }
    }
    overwrite(n, written);
}

static void enter_block(struct numberer *n, uint32_t position)
{
    const struct dominator_node *node = &n->tree.nodes[position];
    if (node->parent == n->tree.root) {
        overwrite(n, ALL_MEMORY);
        return;
    }
    const struct ir_instruction *end = ir_last(n->function, n->flow->order.items[node->parent]);
    bool is_taken = end->targets[0] == n->flow->order.items[position];
    if (node->predecessors > 1)
        enter_join(n, position);
    else if (end->op == IR_BRANCH && keeps_its_outcome(n->function, end))
        learn(n, end, is_taken ? end->condition : ir_negated(end->condition, false));
}

static void walk_children(struct numberer *n, uint32_t parent)
{
    const struct dominator_node *nodes = n->tree.nodes;
    size_t change_count = n->changes.count, fact_count = n->relations.learnt.count;
    for (uint32_t child = nodes[parent].first_child; child; child = nodes[child - 1].next_sibling) {
        enter_block(n, child - 1);
        IR_EACH (instruction, n->function, n->flow->order.items[child - 1])
            if (instruction->op != IR_NOP)
                number_instruction(n, instruction);
        walk_children(n, child - 1);
        for (; n->changes.count > change_count; n->changes.count--)
            n->current.items[vec_last(&n->changes)->variable] = vec_last(&n->changes)->before;
        relations_rewind(&n->relations, fact_count);
    }
}

static void begin(struct numberer *n)
{
    struct ir_function *function = n->function;
    uint32_t count = n->flow->order.count;
    n->tree = dominators_find(function, n->flow);
    n->written = ARENA_ARRAY(&function->arena, uint16_t, count);
    n->seen = ARENA_ARRAY(&function->arena, uint32_t, count);
    for (uint32_t position = 0; position < count; position++)
        IR_EACH (instruction, function, n->flow->order.items[position])
            n->written[position] |= memory_written(function, instruction);
    n->originals = ARENA_ARRAY(&function->arena, ir_value, function->values.count);
    n->may_be_negative = ARENA_ARRAY(&function->arena, bool, function->values.count);
    for (ir_value value = 1; value < function->values.count; value++) {
        struct live_value live = n->live->values.items[value];
        n->may_be_negative[value] =
            ir_type_of(function, value) != IR_I32 || live.at_entry || !live.global || live.shared;
    }
    n->first_memory = function->values.count;
    n->first_holder = n->first_memory + FIELD_KINDS + 1;
    vec_resize(&n->current, n->first_holder);
}

static void apply_verdicts(struct numberer *n)
{
    VEC_EACH (verdict, &n->verdicts) {
        struct ir_instruction *test = verdict->instruction;
        *test = (struct ir_instruction){verdict->target ? IR_JUMP : IR_NOP,
                                        .il_offset = test->il_offset, .targets = {verdict->target}};
        n->has_changed = true;
    }
}

bool number_values(struct ir_function *function, const struct flow *flow,
                   const struct liveness *live)
{
    if (flow->order.count > MOST_BLOCKS)
        return false;
    struct numberer n = {function, flow, live};
    begin(&n);
    unsigned walks = 0;
    do {
        n.was_wrong = false;
        n.verdicts.count = 0;
        walk_children(&n, n.tree.root);
    } while (n.was_wrong && n.verdicts.count && ++walks < MOST_WALKS);
    if (!n.was_wrong)
        apply_verdicts(&n);
    vec_free(&n.current);
    vec_free(&n.changes);
    map_free(&n.expressions);
    relations_free(&n.relations);
    vec_free(&n.verdicts);
    vec_free(&n.waiting);
    return n.has_changed;
}
