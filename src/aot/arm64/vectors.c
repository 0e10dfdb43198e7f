/* Advanced SIMD instructions, on whole registers. */
#include "aot/arm64/emitter.h"

enum {
    UNSIGNED_FORM = 1 << 29,
    OP_SHL_NUMBER = 0x4F005400,
    OP_SSHR_NUMBER = 0x4F000400,
    OP_DUP_BYTES = 0x4E010C00,
};

/* A pair is of signed and unsigned lanes; `u` is what tells their opcodes apart. */
#define PAIR(code, u, size) (code) | (size) << 22, (code) | (u) | (size) << 22
#define UP_TO_32(code, u) PAIR(code, u, 0), PAIR(code, u, 1), PAIR(code, u, 2)
#define INTEGERS(code, u) UP_TO_32(code, u), PAIR(code, u, 3)
#define FLOATS(code) [LANES_F32] = (code), (code) | 1 << 22
#define MOVING(code) INTEGERS(code, 0), (code) | 2 << 22, (code) | 3 << 22
#define ANY(code) code, code, code, code, code, code, code, code, code, code
#define CONVERTING(code) [LANES_I32] = PAIR(code, UNSIGNED_FORM, 0), PAIR(code, UNSIGNED_FORM, 1)

static const vector_opcodes OPCODES = {
    [V_FROM_SCALAR] = {ANY(OP_FMOV_FROM_INTEGER)},
    [V_TO_SCALAR] = {ANY(OP_FMOV_TO_INTEGER)},
    [V_AND] = {ANY(0x4E201C00)},
    [V_OR] = {ANY(OP_ORR_VECTORS)},
    [V_XOR] = {ANY(0x6E201C00)},
    [V_AND_NOT] = {ANY(0x4E601C00)},
    [V_ADD] = {INTEGERS(0x4E208400, 0), FLOATS(0x4E20D400)},
    [V_SUBTRACT] = {INTEGERS(0x6E208400, 0), FLOATS(0x4EA0D400)},
    [V_MULTIPLY] = {UP_TO_32(0x4E209C00, 0), FLOATS(0x6E20DC00)},
    [V_DIVIDE] = {FLOATS(0x6E20FC00)},
    [V_ADD_SATURATED] = {INTEGERS(0x4E200C00, UNSIGNED_FORM)},
    [V_SUBTRACT_SATURATED] = {INTEGERS(0x4E202C00, UNSIGNED_FORM)},
    [V_AVERAGE] = {UP_TO_32(0x4E201400, UNSIGNED_FORM)},
    [V_MIN] = {UP_TO_32(0x4E206C00, UNSIGNED_FORM), FLOATS(0x4EA0F400)},
    [V_MAX] = {UP_TO_32(0x4E206400, UNSIGNED_FORM), FLOATS(0x4E20F400)},
    [V_ABS] = {0x4E20B800, 0, 0x4E60B800, 0, 0x4EA0B800, 0, 0x4EE0B800, FLOATS(0x4EA0F800)},
    [V_SQRT] = {FLOATS(0x6EA1F800)},
    [V_FLOOR] = {FLOATS(0x4E219800)},
    [V_CEILING] = {FLOATS(0x4EA18800)},
    [V_TRUNCATE] = {FLOATS(0x4EA19800)},
    [V_ROUND] = {FLOATS(0x4E218800)},
    [V_TO_FLOAT] = {CONVERTING(0x4E21D800)},
    [V_TO_INTEGER] = {CONVERTING(0x4EA1B800)},
    [V_COUNT_ONES] = {0x4E205800, 0x4E205800},
    [V_EQUAL] = {INTEGERS(0x6E208C00, 0), FLOATS(0x4E20E400)},
    [V_GREATER] = {INTEGERS(0x4E203400, UNSIGNED_FORM), FLOATS(0x6EA0E400)},
    [V_AT_LEAST] = {INTEGERS(0x4E203C00, UNSIGNED_FORM), FLOATS(0x6E20E400)},
    [V_SHIFT_LEFT] = {INTEGERS(0x4E204400, UNSIGNED_FORM)},
    [V_SHIFT_RIGHT] = {INTEGERS(0x4E204400, UNSIGNED_FORM)},
    [V_ZIP_LOW] = {MOVING(0x4E003800)},
    [V_ZIP_HIGH] = {MOVING(0x4E007800)},
    [V_EVENS] = {MOVING(0x4E001800)},
    [V_ODDS] = {MOVING(0x4E005800)},
    [V_ADD_PAIRS] = {INTEGERS(0x4E20BC00, 0), FLOATS(0x6E20D400)},
    [V_MIN_PAIRS] = {UP_TO_32(0x4E20AC00, UNSIGNED_FORM), FLOATS(0x6EA0F400)},
    [V_MAX_PAIRS] = {UP_TO_32(0x4E20A400, UNSIGNED_FORM), FLOATS(0x6E20F400)},
    [V_LOOK_UP] = {0x4E000000, 0x4E000000},
};

static const struct instruction_set SETS[] = {{"AdvSimd", 17}, {0}};

const struct vector_unit ARM64_VECTORS = {
    .opcodes = &OPCODES,
    .namespace = VECTOR_NAMESPACE ".Arm",
    .sets = SETS,
    .narrowest = 8,
    .widest = 16,
    .has_exact_extremes = true,
    .usual_type = "Vector128`1",
    .usual_size_set = 39,
};

/* Writing a scalar clears the rest of its register. */
static void move_scalar(struct generator *g, uint32_t opcode, machine_reg work, ir_value from)
{
    machine_reg source = gen_in_register(g, from, scratch_for(g, type_of(g, from)));
    bool is_float = is_float_reg(work) && is_float_reg(source);
    a64_op(&g->as, is_float ? OP_FMOV | DOUBLE : opcode | WIDE | DOUBLE, work, source, 0);
}

/* A count in a register is one for each lane, and negative for a shift to the right. */
static void shift(struct generator *g, const struct ir_instruction *instruction, uint32_t opcode,
                  machine_reg work)
{
    struct assembler *as = &g->as;
    bool is_left = instruction->condition == V_SHIFT_LEFT;
    machine_reg from = gen_in_register(g, instruction->a, float_scratch(g));
    if (ir_is_constant(g->function, instruction->b)) {
        uint32_t bits = 8 * lane_size(instruction->lanes);
        uint32_t count = ir_bits(g->function, instruction->b);
        a64_op(as,
               is_left || !count
                   ? OP_SHL_NUMBER | (bits + count) << 16
                   : OP_SSHR_NUMBER | (opcode & UNSIGNED_FORM) | (2 * bits - count) << 16,
               work, from, 0);
        return;
    }
    machine_reg count = gen_in_register(g, instruction->b, X16);
    gen_hold(g, X16, IR_I32);
    if (!is_left)
        a64_op(as, OP_SUB, X16, ZR, count);
    a64_op(as, OP_DUP_BYTES, second_float_scratch(g), is_left ? count : X16, 0);
    a64_op(as, opcode, work, from, second_float_scratch(g));
}

void arm64_vector(struct generator *g, const struct ir_instruction *instruction)
{
    enum ir_vector_op op = instruction->condition;
    uint32_t opcode = OPCODES[op][instruction->lanes];
    machine_reg work = gen_work_register(g, instruction->result);
    if (op == V_FROM_SCALAR || op == V_TO_SCALAR) {
        move_scalar(g, opcode, work, instruction->a);
    } else if (op == V_SHIFT_LEFT || op == V_SHIFT_RIGHT) {
        shift(g, instruction, opcode, work);
    } else {
        machine_reg a = gen_in_register(g, instruction->a, float_scratch(g));
        a64_op(&g->as, opcode, work, a,
               instruction->b ? gen_in_register(g, instruction->b, second_float_scratch(g)) : 0);
    }
    gen_set_result(g, instruction->result, work);
}
