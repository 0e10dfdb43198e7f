/* A loop that is tested at its bottom gets a copy of the test in place of the jump that enters it.
 * One that is tested at its top, as an inlined one is, gets it in place of the jump back. */
#include "aot/ir/build.h"
#include "aot/ir/loops.h"
#include "aot/ir/shortcuts.h"
#include "aot/ir/walk.h"

enum { MOST_TESTS = 3 };

/* If the block is a short test that may end the loop, where the loop goes on from it; else 0. */
static ir_label goes_on_at(const struct loop_pass *pass, const struct loop *loop, ir_label label)
{
    const struct ir_function *function = pass->function;
    const struct ir_instruction *branch = ir_last(function, label);
    if (!is_test(function, label, LONGEST_TEST) ||
        function->blocks.items[label].region != function->blocks.items[loop->entry].region)
        return 0;
    bool stays = loop_holds(pass, loop, branch->targets[0]);
    return stays == loop_holds(pass, loop, branch->targets[1]) ? 0 : branch->targets[!stays];
}

/* `a && b` is two tests. */
static void test_in_front(const struct loop_pass *pass, const struct loop *loop)
{
    struct ir_function *function = pass->function;
    ir_label top = pass->flow->order.items[loop->first], test = loop->entry;
    loop_begin_preheader(pass, loop);
    for (unsigned count = 1;; count++) {
        ir_label copy = function->current, next = goes_on_at(pass, loop, test);
        copy_test(function, pass->live, test);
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
    copy_test(function, pass->live, loop->entry);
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
