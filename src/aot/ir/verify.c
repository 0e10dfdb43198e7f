#include "aot/ir/inspect.h"
#include "aot/ir/walk.h"

#include <stdio.h>

/* Values of one kind fit the same registers and instructions. */
static enum ir_type kind_of(enum ir_type type)
{
    return ir_is_pointer(type) ? IR_I64 : ir_widened(type);
}

static bool is_kind(const struct ir_function *function, ir_value value, enum ir_type type)
{
    return kind_of(ir_type_of(function, value)) == kind_of(type);
}

static bool is_choice(const struct ir_function *function, const struct ir_instruction *select,
                      ir_value value)
{
    return ir_is_register(function, value) && ir_type_of(function, value) == select->type;
}

static const char *verify_shape(const struct ir_function *function,
                                struct ir_instruction *instruction)
{
    const struct ir_operation *operation = &IR_OPERATIONS[instruction->op];
    IR_EACH_USE (use, instruction)
        if (*use >= function->values.count || ir_slot_of(function, *use) >= function->slots.count)
            return "an operand does not exist";
    if (instruction->result >= function->values.count ||
        !ir_is_register(function, instruction->result))
        return "a result is no register";
    if (instruction->op != IR_CALL &&
        ir_op_is(instruction->op, IR_HAS_RESULT) != (instruction->result != 0))
        return "a result is missing or out of place";
    if (operation->operands != IR_OPERANDS_VARY &&
        operation->operands != (instruction->a != 0) + (instruction->b != 0))
        return "the number of operands is wrong";
    if (instruction->op == IR_SELECT)
        return is_choice(function, instruction, instruction->if_true) &&
                       is_choice(function, instruction, instruction->if_false)
                   ? NULL
                   : "a choice is no register of the result's type";
    if (ir_op_is(instruction->op, IR_HAS_ADDRESS) != (instruction->at.base != 0))
        return "an address is missing or out of place";
    /* A null check can be what is left of a load. */
    if (instruction->at.index && !ir_op_is(instruction->op, IR_MAY_INDEX) &&
        instruction->op != IR_NULL_CHECK)
        return "an address has an index that its operation cannot take";
    if (instruction->flags & IR_VOLATILE && !ir_op_is(instruction->op, IR_ACCESSES))
        return "only an access can be volatile";
    return NULL;
}

static const char *verify_call(const struct ir_function *function, const struct ir_call *call)
{
    if (!call->symbol == !ir_call_target(call))
        return "a call needs either a symbol or a target";
    for (uint32_t i = 0; i < call->signature.count; i++) {
        enum ir_type type = call->signature.parameters[i].type;
        if (!is_kind(function, call->arguments[i], type == IR_STRUCT ? IR_BYREF : type))
            return "an argument does not suit its parameter";
    }
    return NULL;
}

static const char *verify_types(const struct ir_function *function,
                                const struct ir_instruction *instruction)
{
    enum ir_op op = instruction->op;
    ir_value a = instruction->a, b = instruction->b;
    bool shifts = op == IR_VECTOR || op == IR_SHL || op == IR_SHR || op == IR_ROTATE_LEFT;
    if (op == IR_CALL)
        return verify_call(function, instruction->call);
    if (instruction->result && !is_kind(function, instruction->result, instruction->type))
        return "a result has another type than its instruction";
    if (ir_op_is(op, IR_HAS_ADDRESS) && !is_kind(function, instruction->at.base, IR_I64))
        return "the base of an address is no word";
    if ((op == IR_MOVE || op == IR_STORE || ir_op_is(op, IR_ARITHMETIC)) &&
        !is_kind(function, a, instruction->type))
        return "an operand has another type than its instruction";
    if (b && !shifts && !is_kind(function, b, ir_type_of(function, a)))
        return "the operands differ in type";
    return NULL;
}

static ir_region funclet_of(const struct ir_function *function, ir_label label)
{
    ir_region region = function->blocks.items[label].region;
    while (function->regions.items[region].kind == IR_TRY)
        region = function->regions.items[region].parent;
    return region;
}

static const char *verify_targets(const struct ir_function *function, const struct flow *flow,
                                  ir_label label)
{
    struct ir_labels next = ir_successors(function, label);
    for (const ir_label *target = next.items; target < next.items + next.count; target++) {
        if (*target <= 1 || *target >= function->blocks.count ||
            !flow->blocks.items[*target].reached)
            return "a jump goes to the entry, or to a block that is not laid out";
        if (ir_op_is(ir_last(function, label)->op, IR_JUMPS) &&
            funclet_of(function, *target) != funclet_of(function, label))
            return "a jump leaves its funclet";
    }
    return NULL;
}

static const char *verify_block(const struct ir_function *function, const struct flow *flow,
                                ir_label label)
{
    if (!function->blocks.items[label].count)
        return "a block is empty";
    IR_EACH (instruction, function, label) {
        if (ir_ends_block(instruction->op, instruction->flags) !=
            (instruction == ir_last(function, label)))
            return "a block does not end at its last instruction";
        const char *broken = verify_shape(function, instruction);
        if (broken || (broken = verify_types(function, instruction)))
            return broken;
    }
    return verify_targets(function, flow, label);
}

const char *ir_verify(const struct ir_function *function, const struct flow *flow, ir_label *block)
{
    VEC_EACH (label, &flow->order) {
        const char *broken = verify_block(function, flow, *block = *label);
        if (broken)
            return broken;
    }
    return NULL;
}

void ir_after_pass(const char *pass, const struct ir_function *function, const struct flow *flow,
                   struct buffer *listing)
{
    if (listing) {
        buffer_format(listing, "; after %s\n", pass);
        ir_print(function, flow, listing);
    }
#ifdef NETPGO_VERIFY_IR
    ir_label block;
    const char *broken = ir_verify(function, flow, &block);
    if (!broken)
        return;
    struct buffer text = {0};
    ir_print(function, flow, &text);
    fprintf(stderr, "%safter %s, in L%u: %s\n", buffer_string(&text), pass, block, broken);
    abort();
#endif
}
