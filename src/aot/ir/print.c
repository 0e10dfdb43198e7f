/* The listing of a function, for people who work on the compiler. */
#include "aot/ir/inspect.h"
#include "aot/ir/walk.h"

#include <inttypes.h>

static const char *const TYPES[] = {"void", "i8",    "u8",  "i16", "u16",  "i32",   "i64",
                                    "ref",  "byref", "f32", "f64", "v128", "struct"};
static const char *const CONDITIONS[] = {"eq", "ne",    "lt",    "le",    "gt",
                                         "ge", "lt.un", "le.un", "gt.un", "ge.un"};
static const char *const FLAGS[] = {
    "checked",   "unsigned", "to_unsigned", "in_heap",   "not_in_heap", "volatile", "no_fault",
    "no_return", "dispatch", "tail",        "unaligned", "invariant",   "field"};
static const char *const LANES[LANE_KINDS] = {"i8",  "u8",  "i16", "u16", "i32",
                                              "u32", "i64", "u64", "f32", "f64"};
static const char *const VECTOR_OPS[VECTOR_OP_COUNT] = {"from_scalar",
                                                        "to_scalar",
                                                        "sign_bits",
                                                        "and",
                                                        "or",
                                                        "xor",
                                                        "and_not",
                                                        "add",
                                                        "subtract",
                                                        "multiply",
                                                        "divide",
                                                        "add_saturated",
                                                        "subtract_saturated",
                                                        "multiply_high",
                                                        "average",
                                                        "min",
                                                        "max",
                                                        "abs",
                                                        "sqrt",
                                                        "floor",
                                                        "ceiling",
                                                        "truncate",
                                                        "round",
                                                        "to_float",
                                                        "to_integer",
                                                        "count_ones",
                                                        "equal",
                                                        "greater",
                                                        "at_least",
                                                        "shift_left",
                                                        "shift_right",
                                                        "zip_low",
                                                        "zip_high",
                                                        "evens",
                                                        "odds",
                                                        "add_pairs",
                                                        "min_pairs",
                                                        "max_pairs",
                                                        "pack",
                                                        "multiply_pairs",
                                                        "look_up",
                                                        "look_up_wrapped"};

static void print_value(const struct ir_function *function, ir_value value, struct buffer *out)
{
    if (!value)
        return;
    if (ir_is_register(function, value))
        buffer_format(out, " v%u", value);
    else if (ir_is_constant(function, value))
        buffer_format(out, " %" PRId64, ir_bits(function, value));
    else
        buffer_format(out, " &s%u%+" PRId64, ir_slot_of(function, value), ir_bits(function, value));
}

static void print_address(const struct ir_function *function, struct ir_address at,
                          struct buffer *out)
{
    buffer_text(out, " [");
    print_value(function, at.base, out);
    print_value(function, at.index, out);
    if (at.index)
        buffer_format(out, "*%u", at.scale);
    buffer_format(out, " %+d ]", at.offset);
}

static void print_call(const struct ir_function *function, const struct ir_call *call,
                       struct buffer *out)
{
    if (call->symbol)
        buffer_format(out, " #%u", call->symbol);
    print_value(function, ir_call_target(call), out);
    buffer_text(out, " (");
    for (uint32_t i = 0; i < call->signature.count; i++)
        print_value(function, call->arguments[i], out);
    buffer_text(out, " )");
    if (call->result_slot)
        buffer_format(out, " into s%u", call->result_slot);
}

static void print_instruction(const struct ir_function *function,
                              const struct ir_instruction *instruction, struct buffer *out)
{
    enum ir_op op = instruction->op;
    if (instruction->result)
        buffer_format(out, " v%u =", instruction->result);
    buffer_format(out, " %s", IR_OPERATIONS[op].name);
    if (instruction->type)
        buffer_format(out, ".%s", TYPES[instruction->type]);
    if (op == IR_COMPARE || op == IR_BRANCH || op == IR_SELECT)
        buffer_format(out, ".%s", CONDITIONS[instruction->condition]);
    if (op == IR_VECTOR)
        buffer_format(out, ".%s.%s", VECTOR_OPS[instruction->condition], LANES[instruction->lanes]);
    for (size_t i = 0; i < COUNT_OF(FLAGS); i++)
        if (instruction->flags >> i & 1)
            buffer_format(out, ".%s", FLAGS[i]);
    if (ir_op_is(op, IR_HAS_ADDRESS))
        print_address(function, instruction->at, out);
    print_value(function, instruction->a, out);
    print_value(function, instruction->b, out);
    if (op == IR_SELECT) {
        print_value(function, instruction->if_true, out);
        print_value(function, instruction->if_false, out);
    }
    if (op == IR_COPY)
        buffer_format(out, " %+d", instruction->source_offset);
    if (op == IR_COPY || op == IR_ZERO)
        buffer_format(out, ", %u bytes", instruction->layout->size);
    if (op == IR_SYMBOL || op == IR_SYMBOL_ADDRESS)
        buffer_format(out, " #%u", instruction->symbol);
    if (op == IR_CALL)
        print_call(function, instruction->call, out);
}

static void print_block(const struct ir_function *function, ir_label label, struct buffer *out)
{
    buffer_format(out, "L%u: region %u", label, function->blocks.items[label].region);
    IR_EACH (instruction, function, label) {
        if (instruction->op == IR_NOP)
            continue;
        buffer_text(out, "\n   ");
        print_instruction(function, instruction, out);
    }
    struct ir_labels next = ir_successors(function, label);
    for (uint32_t i = 0; i < next.count; i++)
        buffer_format(out, " L%u", next.items[i]);
    buffer_text(out, "\n");
}

void ir_print(const struct ir_function *function, const struct flow *flow, struct buffer *out)
{
    for (uint32_t i = 0; i < function->signature.count; i++) {
        struct ir_incoming incoming = function->incoming[i];
        buffer_format(out, "parameter %s %c%u\n", TYPES[function->signature.parameters[i].type],
                      incoming.slot ? 's' : 'v', incoming.slot ? incoming.slot : incoming.value);
    }
    VEC_EACH (label, &flow->order)
        print_block(function, *label, out);
}
