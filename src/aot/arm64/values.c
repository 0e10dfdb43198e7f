/* Moves between registers, memory and constants. */
#include "aot/arm64/emitter.h"

static void move(struct assembler *as, enum ir_type type, machine_reg to, machine_reg from)
{
    if (ir_is_small(type))
        a64_bit_field(as, type == IR_I8 || type == IR_I16 ? OP_SBFM : OP_UBFM, to, from, 0,
                      8 * ir_size_of(type) - 1);
    else if (to != from && type == IR_V128)
        a64_op(as, OP_ORR_VECTORS, to, from, from);
    else if (to != from && is_float_reg(to))
        a64_op(as, OP_FMOV | DOUBLE, to, from, 0);
    else if (to != from)
        a64_op(as, OP_ORR | width_of(type), to, ZR, from);
}

void arm64_load(struct generator *g, enum ir_type type, machine_reg reg, struct operand from)
{
    if (from.kind == IN_REGISTER)
        move(&g->as, type, reg, from.base);
    else
        a64_access(&g->as, LOAD, type, reg, place_at(from.base, from.offset));
    gen_hold(g, reg, type);
}

void arm64_load_bits(struct generator *g, enum ir_type type, machine_reg reg, int64_t bits)
{
    if (!is_float_reg(reg)) {
        gen_hold(g, reg, IR_I64); /* first, since a number can take several instructions */
        a64_load_number(&g->as, width_of(type), reg, bits);
        return;
    }
    if (bits)
        arm64_load_bits(g, type, X16, bits);
    a64_op(&g->as, OP_FMOV_FROM_INTEGER | WIDE | DOUBLE, reg, bits ? X16 : ZR, 0);
}

void arm64_load_address(struct generator *g, machine_reg reg, struct operand place)
{
    a64_offset(&g->as, reg, place.base, place.offset);
    gen_hold(g, reg, IR_I64);
}

void arm64_store(struct generator *g, enum ir_type type, struct operand to, machine_reg reg)
{
    a64_access(&g->as, STORE, type, reg, place_at(to.base, to.offset));
}

bool arm64_store_bits(struct generator *g, enum ir_type type, struct operand to, int64_t bits)
{
    if (type == IR_V128)
        return false;
    if (bits)
        arm64_load_bits(g, type, X16, bits);
    arm64_store(g, type, to, bits ? X16 : ZR);
    return true;
}

machine_reg arm64_in_register_or_zero(struct generator *g, ir_value value, machine_reg scratch)
{
    bool is_zero = ir_is_constant(g->function, value) && !ir_bits(g->function, value);
    return is_zero && !is_float_reg(scratch) ? ZR : gen_in_register(g, value, scratch);
}
