/* Moves between registers, memory and constants. */
#include "aot/x64/emitter.h"

void x64_load(struct generator *g, enum ir_type type, machine_reg reg, struct operand from)
{
    static const unsigned OPCODES[] = {
        [IR_I8] = OP_MOVSX_BYTE,
        [IR_U8] = OP_MOVZX_BYTE,
        [IR_I16] = OP_MOVSX_HALF,
        [IR_U16] = OP_MOVZX_HALF,
        [IR_I32] = OP_LOAD,
        [IR_I64] = OP_LOAD | WIDE,
        [IR_REF] = OP_LOAD | WIDE,
        [IR_BYREF] = OP_LOAD | WIDE,
        [IR_F32] = OP_LOAD_VECTOR | SINGLE,
        [IR_F64] = OP_LOAD_VECTOR | DOUBLE,
        [IR_V128] = OP_LOAD_VECTOR,
    };
    bool is_whole = ir_is_float(type) && from.kind == IN_REGISTER;
    /* Loading fewer than 64 bits of a register into itself clears the rest. */
    if (!is_register(from, reg) || type <= IR_I32)
        asm_op(&g->as, is_whole ? OP_MOVAPS : OPCODES[type], reg, from);
    gen_hold(g, reg, type);
}

void x64_store(struct generator *g, enum ir_type type, struct operand to, machine_reg reg)
{
    unsigned opcode = type == IR_V128         ? OP_STORE_VECTOR
                      : ir_is_float(type)     ? OP_STORE_VECTOR | precision_of(type)
                      : ir_size_of(type) == 1 ? OP_STORE_BYTE
                      : ir_size_of(type) == 2 ? OP_STORE | HALF
                                              : OP_STORE | width_of(type);
    asm_op(&g->as, opcode, reg, to);
}

void x64_load_bits(struct generator *g, enum ir_type type, machine_reg reg, int64_t bits)
{
    if (!is_float_reg(reg)) {
        asm_load_number(&g->as, reg, width_of(type) ? bits : (uint32_t)bits);
        gen_hold(g, reg, IR_I64);
    } else if (bits) {
        x64_load(g, type == IR_F32 ? IR_F32 : IR_F64, reg, asm_constant(&g->as, bits));
    } else {
        asm_op(&g->as, OP_XORPS, reg, in_register(reg));
    }
}

void x64_load_address(struct generator *g, machine_reg reg, struct operand place)
{
    asm_op(&g->as, OP_LEA, reg, place);
    gen_hold(g, reg, IR_I64);
}

bool x64_store_bits(struct generator *g, enum ir_type type, struct operand to, int64_t bits)
{
    bool fits = fits_32_bits(bits) && type != IR_V128;
    if (fits)
        asm_store_number(&g->as, ir_size_of(type), to, (int32_t)bits);
    return fits;
}

struct operand x64_address(struct generator *g, struct ir_address at)
{
    struct operand place = ir_slot_of(g->function, at.base)
                               ? gen_slot_operand(g, at.base, at.offset)
                               : in_memory(gen_in_register(g, at.base, R11), at.offset);
    if (!at.index)
        return place;
    place.index = gen_in_register(g, at.index, place.base == R11 ? RAX : R11);
    place.scale = at.scale;
    if (place.index != RAX)
        return place;
    asm_op(&g->as, OP_LEA, R11, place);
    gen_hold(g, R11, ir_is_pointer(type_of(g, at.base)) ? IR_BYREF : IR_I64);
    return in_memory(R11, 0);
}
