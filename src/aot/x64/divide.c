/* Integer division and the upper halves of products, which use rdx. */
#include "aot/x64/emitter.h"

/* The least number over -1 overflows, and so does its remainder. */
static void check_operands(struct generator *g, unsigned width, bool is_unsigned)
{
    struct assembler *as = &g->as;
    asm_op(as, OP_TEST | width, R11, in_register(R11));
    x64_throw_if(g, CC_E, IR_THROW_DIVIDE_BY_ZERO);
    if (is_unsigned)
        return;
    uint32_t safe = asm_label(as);
    asm_alu_number(as, ALU_CMP, width, in_register(R11), -1);
    asm_jump(as, CC_NE, safe);
    asm_alu_number(as, ALU_CMP, width, in_register(RAX), 1);
    x64_throw_if(g, CC_O, IR_THROW_OVERFLOW);
    asm_place(as, safe);
}

void x64_divide(struct generator *g, const struct ir_instruction *instruction)
{
    unsigned width = width_of(instruction->type);
    bool is_unsigned = instruction->flags & IR_UNSIGNED;
    gen_load_value(g, R11, instruction->b);
    gen_load_value(g, RAX, instruction->a);
    if (ir_may_throw_by_itself(instruction))
        check_operands(g, width, is_unsigned);
    if (is_unsigned)
        asm_load_number(&g->as, RDX, 0);
    else
        asm_plain(&g->as, OP_SIGN_TO_RDX | width, 0);
    asm_op(&g->as, OP_UNARY | width, is_unsigned ? UNARY_DIV : UNARY_IDIV, in_register(R11));
    gen_set_result(g, instruction->result, instruction->op == IR_DIV ? RAX : RDX);
}

void x64_multiply_high(struct generator *g, const struct ir_instruction *instruction)
{
    struct operand factor = gen_operand(g, instruction->a, R11);
    gen_load_value(g, RAX, instruction->b);
    asm_op(&g->as, OP_UNARY | WIDE, instruction->flags & IR_UNSIGNED ? UNARY_MUL : UNARY_IMUL,
           factor);
    gen_set_result(g, instruction->result, RDX);
}
