/* Plain arithmetic can move in front of a loop from anywhere in it. What may throw, or reads
 * memory, moves only if it is the first thing that can be noticed after the loop is entered: a test
 * of a type, a length or a pointer may be all that makes a later one safe. Outer loops go first, so
 * an instruction moves once, and as far as it can. */
#include "aot/ir/aliasing.h"
#include "aot/ir/build.h"
#include "aot/ir/loops.h"
#include "aot/ir/walk.h"

enum { MOST_CONSTANTS = 8 };

struct hoister {
    const struct loop_pass *pass;
    const struct loop *loop;
    /* By value: the latest loop in which it changes, and in front of which it is needed. */
    const struct loop **changes_in, **needed_by;
    unsigned written;   /* the kinds of memory that the loop writes */
    u32_vec invariants; /* instructions, each after those that it reads */
    bool is_at_start;   /* nothing has been tested or noticed since the entry */
};

static void note_changes(struct hoister *h)
{
    const struct ir_function *function = h->pass->function;
    h->written = 0;
    for (uint32_t position = h->loop->first; position <= h->loop->last; position++)
        IR_EACH (instruction, function, h->pass->flow->order.items[position]) {
            h->changes_in[instruction->result] = h->loop;
            h->written |= memory_written(function, instruction);
        }
}

static bool is_arithmetic(const struct ir_function *function,
                          const struct ir_instruction *instruction)
{
    /* The collector may move an object, and so change any number that was made from its address. */
    return ir_op_is(instruction->op, IR_PURE) && instruction->result &&
           instruction->op != IR_MOVE && !instruction->at.base &&
           !ir_is_pointer(instruction->type) &&
           !ir_is_pointer(ir_type_of(function, instruction->a)) &&
           !ir_is_pointer(ir_type_of(function, instruction->b));
}

static bool can_move(const struct hoister *h, const struct ir_instruction *instruction)
{
    enum ir_op op = instruction->op;
    if (op == IR_SYMBOL || is_arithmetic(h->pass->function, instruction))
        return h->is_at_start || !ir_may_throw_by_itself(instruction);
    if (!h->is_at_start || instruction->flags & IR_VOLATILE)
        return false;
    return op == IR_RANGE_CHECK || op == IR_NULL_CHECK ||
           (op == IR_LOAD && !(memory_read(instruction) & h->written));
}

static bool is_invariant(const struct hoister *h, struct ir_instruction *instruction)
{
    ir_value result = instruction->result;
    if (!can_move(h, instruction) ||
        (result && !live_is_assigned_once(h->pass->live->values.items[result])))
        return false;
    IR_EACH_USE (use, instruction)
        if (h->changes_in[*use] == h->loop)
            return false;
    return true;
}

static bool may_throw(const struct ir_instruction *instruction)
{
    return ir_may_throw_by_itself(instruction) ||
           (ir_op_is(instruction->op, IR_ACCESSES) && !(instruction->flags & IR_NO_FAULT));
}

static bool goes_unnoticed(const struct hoister *h, const struct ir_instruction *instruction)
{
    return ir_op_is(instruction->op, IR_NO_EFFECT) && !may_throw(instruction) &&
           !h->pass->live->values.items[instruction->result].shared;
}

static void search_block(struct hoister *h, ir_label label, ir_label next)
{
    const struct ir_function *function = h->pass->function;
    IR_EACH (instruction, function, label) {
        if (is_invariant(h, instruction)) {
            h->changes_in[instruction->result] = NULL;
            vec_push(&h->invariants, instruction - function->instructions.items);
        } else if (instruction->op == IR_JUMP) {
            h->is_at_start &=
                instruction->targets[0] == next &&
                function->blocks.items[next].region == function->blocks.items[label].region;
        } else {
            h->is_at_start &= goes_unnoticed(h, instruction);
        }
    }
}

/* From the entry, and round. */
static void find_invariants(struct hoister *h)
{
    const struct flow *flow = h->pass->flow;
    uint32_t start = flow->blocks.items[h->loop->entry].position, position = start;
    h->invariants.count = 0;
    h->is_at_start = true;
    do {
        ir_label label = flow->order.items[position];
        position = position == h->loop->last ? h->loop->first : position + 1;
        if (ir_is_rare(h->pass->function, label))
            h->is_at_start = false;
        else
            search_block(h, label, flow->order.items[position]);
    } while (position != start);
}

/* Whether it costs more than reading its result from the frame. What may throw must move in any
 * case, or others would overtake it. */
static bool is_costly(const struct ir_instruction *instruction)
{
    enum ir_op op = instruction->op;
    return op == IR_MUL || op == IR_DIV || op == IR_REM || ir_is_float(instruction->type) ||
           may_throw(instruction);
}

/* Keeps those, and what they read. */
static void keep_the_costly(struct hoister *h)
{
    size_t kept = h->invariants.count;
    for (size_t i = h->invariants.count; i--;) {
        uint32_t index = h->invariants.items[i];
        struct ir_instruction *instruction = &h->pass->function->instructions.items[index];
        if (!is_costly(instruction) && h->needed_by[instruction->result] != h->loop)
            continue;
        IR_EACH_USE (use, instruction)
            h->needed_by[*use] = h->loop;
        h->invariants.items[--kept] = index;
    }
    h->invariants.count -= kept;
    memmove(h->invariants.items, h->invariants.items + kept,
            h->invariants.count * sizeof *h->invariants.items);
}

static bool hoist_from(struct hoister *h)
{
    struct ir_function *function = h->pass->function;
    note_changes(h);
    find_invariants(h);
    if (h->invariants.count &&
        (h->loop->calls || (int)h->invariants.count > loop_spare_registers(h->pass, h->loop)))
        keep_the_costly(h);
    if (!h->invariants.count)
        return false;
    loop_begin_preheader(h->pass, h->loop);
    VEC_EACH (index, &h->invariants) {
        struct ir_instruction moved = function->instructions.items[*index];
        function->instructions.items[*index] = (struct ir_instruction){IR_NOP};
        ir_append(function, &moved);
    }
    ir_jump(function, h->loop->entry);
    return true;
}

bool hoist_invariants(const struct loop_pass *pass)
{
    struct ir_function *function = pass->function;
    struct hoister h = {pass};
    h.changes_in = ARENA_ARRAY(&function->arena, const struct loop *, function->values.count);
    h.needed_by = ARENA_ARRAY(&function->arena, const struct loop *, function->values.count);
    bool has_changed = false;
    LOOPS_EACH (loop, pass) {
        h.loop = loop;
        has_changed |= hoist_from(&h);
    }
    vec_free(&h.invariants);
    return has_changed;
}

struct constants {
    ir_value constants[MOST_CONSTANTS], holders[MOST_CONSTANTS];
    unsigned count;
};

/* Gives the constant itself if there is no room. */
static ir_value holder_of(struct ir_function *function, struct constants *found, ir_value constant)
{
    enum ir_type type = ir_type_of(function, constant);
    for (unsigned i = 0; i < found->count; i++) {
        if (ir_type_of(function, found->constants[i]) == type &&
            ir_bits(function, found->constants[i]) == ir_bits(function, constant))
            return found->holders[i];
    }
    if (found->count == MOST_CONSTANTS)
        return constant;
    found->constants[found->count] = constant;
    return found->holders[found->count++] = ir_variable(function, type);
}

static void replace_constants(struct ir_function *function, ir_label label, struct constants *found)
{
    IR_EACH (instruction, function, label) {
        if (!ir_op_is(instruction->op, IR_ARITHMETIC) && instruction->op != IR_BRANCH &&
            instruction->op != IR_COMPARE && instruction->op != IR_SELECT)
            continue;
        IR_EACH_USE (use, instruction)
            if (ir_is_constant(function, *use) && ir_is_float(ir_type_of(function, *use)))
                *use = holder_of(function, found, *use);
    }
}

bool hoist_constants(const struct loop_pass *pass)
{
    struct ir_function *function = pass->function;
    bool has_changed = false;
    LOOPS_EACH (loop, pass) {
        struct constants found = {0};
        for (uint32_t position = loop->first; !loop->calls && position <= loop->last; position++) {
            if (!ir_is_rare(function, pass->flow->order.items[position]))
                replace_constants(function, pass->flow->order.items[position], &found);
        }
        if (!found.count)
            continue;
        loop_begin_preheader(pass, loop);
        for (unsigned i = 0; i < found.count; i++)
            ir_assign(function, found.holders[i], found.constants[i]);
        ir_jump(function, loop->entry);
        has_changed = true;
    }
    return has_changed;
}
