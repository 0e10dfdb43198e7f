/* A loop that is tested at its bottom gets a copy of the test in place of the jump that enters it.
 * One that is tested at its top, as an inlined one is, gets it in place of the jump back. */
#include "aot/ir/build.h"
#include "aot/ir/loops.h"
#include "aot/ir/walk.h"

enum { LONGEST_TEST = 8, MOST_TESTS = 3 };

/* If the block is a short test that may end the loop, where the loop goes on from it; else 0. */
static ir_label goes_on_at(const struct loop_pass *pass, const struct loop *loop, ir_label label)
{
    const struct ir_function *function = pass->function;
    const struct ir_instruction *branch = ir_last(function, label);
    if (branch->op != IR_BRANCH ||
        function->blocks.items[label].region != function->blocks.items[loop->entry].region)
        return 0;
    unsigned length = 0;
    IR_EACH (instruction, function, label) {
        length += instruction->op != IR_NOP;
        if (instruction->op == IR_CALL || length > LONGEST_TEST)
            return 0;
    }
    bool stays = loop_holds(pass, loop, branch->targets[0]);
    return stays == loop_holds(pass, loop, branch->targets[1]) ? 0 : branch->targets[!stays];
}

/* Into the open block. What lives only within the test gets new names, and so is still assigned
 * once. */
static void copy_test(const struct loop_pass *pass, ir_label label)
{
    struct ir_function *function = pass->function;
    struct ir_block test = function->blocks.items[label];
    ir_value old[LONGEST_TEST], renamed[LONGEST_TEST];
    unsigned count = 0;
    for (uint32_t i = test.first; i < test.first + test.count; i++) {
        struct ir_instruction copy = function->instructions.items[i];
        IR_EACH_USE (use, &copy)
            for (unsigned n = count; n--;)
                *use = *use == old[n] ? renamed[n] : *use;
        if (copy.result && !pass->live->values.items[copy.result].global) {
            old[count] = copy.result;
            copy.result = renamed[count++] =
                ir_variable(function, ir_type_of(function, copy.result));
        }
        if (copy.op != IR_NOP)
            ir_append(function, &copy);
    }
}

/* `a && b` is two tests. */
static void test_in_front(const struct loop_pass *pass, const struct loop *loop)
{
    struct ir_function *function = pass->function;
    ir_label top = pass->flow->order.items[loop->first], test = loop->entry;
    loop_begin_preheader(pass, loop);
    for (unsigned count = 1;; count++) {
        ir_label copy = function->current, next = goes_on_at(pass, loop, test);
        copy_test(pass, test);
        if (count == MOST_TESTS || next == top || !goes_on_at(pass, loop, next))
            return;
        loop_retarget(
            function, copy, next,
            loop_begin_block(function, function->blocks.items[copy].region, top, BEFORE_BLOCK));
        test = next;
    }
}

static bool test_at_bottom(const struct loop_pass *pass, const struct loop *loop)
{
    struct ir_function *function = pass->function;
    ir_label latch = pass->flow->order.items[loop->last];
    if (ir_last(function, latch)->op != IR_JUMP ||
        pass->flow->blocks.items[loop->entry].predecessors != 2)
        return false;
    ir_region region = function->blocks.items[loop->entry].region;
    loop_retarget(function, latch, loop->entry,
                  loop_begin_block(function, region, latch, AFTER_BLOCK));
    copy_test(pass, loop->entry);
    return true;
}

bool invert_loops(const struct loop_pass *pass)
{
    bool has_changed = false;
    LOOPS_EACH (loop, pass) {
        if (!goes_on_at(pass, loop, loop->entry))
            continue;
        if (loop->entry == pass->flow->order.items[loop->first]) {
            has_changed |= test_at_bottom(pass, loop);
        } else {
            test_in_front(pass, loop);
            has_changed = true;
        }
    }
    return has_changed;
}
