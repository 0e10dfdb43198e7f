#include "aot/ir/rename.h"

#include "aot/ir/build.h"
#include "aot/ir/walk.h"

struct name {
    const struct ir_instruction *last; /* that assigns the variable in the block */
    ir_label block;                    /* in which `current` holds */
    ir_value current;
};

static bool rename_in_block(struct ir_function *function, const struct liveness *live,
                            ir_label label, uint32_t position, struct name *names)
{
    bool has_changed = false;
    IR_EACH (instruction, function, label)
        names[instruction->result].last = instruction;
    IR_EACH (instruction, function, label) {
        IR_EACH_USE (use, instruction)
            *use = names[*use].block == label ? names[*use].current : *use;
        ir_value variable = instruction->result;
        struct live_value facts = live->values.items[variable];
        if (!variable || facts.shared || live_is_assigned_once(facts))
            continue;
        if (names[variable].last != instruction || !liveness_is_out(live, position, variable)) {
            instruction->result = ir_variable(function, ir_type_of(function, variable));
            has_changed = true;
        }
        names[variable].block = label;
        names[variable].current = instruction->result;
    }
    return has_changed;
}

bool rename_locals(struct ir_function *function, const struct flow *flow,
                   const struct liveness *live)
{
    struct name *names = ARENA_ARRAY(&function->arena, struct name, function->values.count);
    bool has_changed = false;
    for (uint32_t position = 0; position < flow->order.count; position++)
        has_changed |=
            rename_in_block(function, live, flow->order.items[position], position, names);
    return has_changed;
}
