/* Moves values between their homes and registers, and keeps the collector's view in step. */
#include "aot/x64/generator.h"

void x64_hold_only(struct x64 *x, uint32_t refs, uint32_t byrefs)
{
    if (refs == x->refs && byrefs == x->byrefs)
        return;
    x->refs = refs;
    x->byrefs = byrefs;
    if (!x->is_interruptible)
        return;
    uint32_t offset = asm_offset(&x->as);
    if (x->code.registers.count && vec_last(&x->code.registers)->offset == offset)
        x->code.registers.count--;
    vec_push(&x->code.registers, (struct code_registers){offset, refs, byrefs});
}

void x64_hold(struct x64 *x, enum reg reg, enum ir_type type)
{
    uint32_t bit = REG_BIT(reg);
    x64_hold_only(x, type == IR_REF ? x->refs | bit : x->refs & ~bit,
                  type == IR_BYREF ? x->byrefs | bit : x->byrefs & ~bit);
}

void x64_pad_after_call(struct x64 *x)
{
    if (x->last_return_address == asm_offset(&x->as))
        asm_plain(&x->as, OP_NOP, 0);
}

/* The open range is the last, and has no end yet. */
static bool stops_are_allowed(const struct x64 *x)
{
    return x->code.interruptible.count && !vec_last(&x->code.interruptible)->end;
}

void x64_allow_stops(struct x64 *x, uint32_t from)
{
    if (x->is_interruptible && !stops_are_allowed(x))
        vec_push(&x->code.interruptible, (struct code_range){from});
}

void x64_forbid_stops(struct x64 *x)
{
    if (!stops_are_allowed(x))
        return;
    x64_pad_after_call(x);
    struct code_range *range = vec_last(&x->code.interruptible);
    range->end = asm_offset(&x->as);
    x->code.interruptible.count -= range->begin == range->end;
}

void x64_load(struct x64 *x, enum ir_type type, enum reg reg, struct operand from)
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
    };
    bool is_whole = ir_is_float(type) && from.kind == IN_REGISTER;
    /* Loading fewer than 64 bits of a register into itself clears the rest. */
    if (!is_register(from, reg) || type <= IR_I32)
        asm_op(&x->as, is_whole ? OP_MOVAPS : OPCODES[type], reg, from);
    x64_hold(x, reg, type);
}

void x64_store(struct x64 *x, enum ir_type type, struct operand to, enum reg reg)
{
    unsigned opcode = ir_is_float(type)       ? OP_STORE_VECTOR | precision_of(type)
                      : ir_size_of(type) == 1 ? OP_STORE_BYTE
                      : ir_size_of(type) == 2 ? OP_STORE | HALF
                                              : OP_STORE | width_of(type);
    asm_op(&x->as, opcode, reg, to);
}

struct operand x64_slot_operand(const struct x64 *x, ir_value slot_address, int32_t offset)
{
    int32_t slot = x->frame.slots.items[ir_slot_of(x->function, slot_address)].offset;
    return in_memory(RBP, (int32_t)(slot + ir_bits(x->function, slot_address) + offset));
}

static struct operand home_of(const struct x64 *x, ir_value value)
{
    const struct home *home = &x->homes.items[value];
    return home->reg == NO_REG ? in_memory(RBP, home->offset) : in_register(home->reg);
}

void x64_load_bits(struct x64 *x, enum ir_type type, enum reg reg, int64_t bits)
{
    if (reg < XMM0) {
        asm_load_number(&x->as, reg, width_of(type) ? bits : (uint32_t)bits);
        x64_hold(x, reg, IR_I64);
    } else if (bits) {
        x64_load_bits(x, type, RAX, bits);
        asm_op(&x->as, OP_BITS_TO_FLOAT | width_of(type), reg, in_register(RAX));
    } else {
        asm_op(&x->as, OP_XORPS, reg, in_register(reg));
    }
}

void x64_load_value(struct x64 *x, enum reg reg, ir_value value)
{
    if (ir_is_constant(x->function, value)) {
        x64_load_bits(x, type_of(x, value), reg, ir_bits(x->function, value));
    } else if (!ir_is_register(x->function, value)) {
        asm_op(&x->as, OP_LEA, reg, x64_slot_operand(x, value, 0));
        x64_hold(x, reg, IR_I64);
    } else if (reg_of(x, value) != reg) {
        x64_load(x, type_of(x, value), reg, home_of(x, value));
    }
}

enum reg x64_in_register(struct x64 *x, ir_value value, enum reg scratch)
{
    if (reg_of(x, value) != NO_REG)
        return reg_of(x, value);
    x64_load_value(x, scratch, value);
    return scratch;
}

struct operand x64_operand(struct x64 *x, ir_value value, enum reg scratch)
{
    return ir_is_register(x->function, value) ? home_of(x, value)
                                              : in_register(x64_in_register(x, value, scratch));
}

bool x64_is_immediate(const struct x64 *x, ir_value value)
{
    return ir_is_constant(x->function, value) && fits_32_bits(ir_bits(x->function, value));
}

void x64_store_value(struct x64 *x, enum ir_type type, struct operand to, ir_value value)
{
    if (x64_is_immediate(x, value))
        asm_store_number(&x->as, ir_size_of(type), to, ir_bits(x->function, value));
    else
        x64_store(x, type, to, x64_in_register(x, value, ir_is_float(type) ? XMM15 : RAX));
}

enum reg x64_work_register(const struct x64 *x, ir_value result)
{
    if (reg_of(x, result) != NO_REG)
        return reg_of(x, result);
    return ir_is_float(type_of(x, result)) ? XMM15 : RAX;
}

void x64_set_result(struct x64 *x, ir_value result, enum reg reg)
{
    enum ir_type type = type_of(x, result);
    x64_hold(x, reg, type);
    if (reg_of(x, result) == NO_REG)
        x64_store(x, type, home_of(x, result), reg);
    else if (reg_of(x, result) != reg)
        x64_load(x, type, reg_of(x, result), in_register(reg));
}

struct operand x64_address(struct x64 *x, struct ir_address at)
{
    struct operand place = ir_slot_of(x->function, at.base)
                               ? x64_slot_operand(x, at.base, at.offset)
                               : in_memory(x64_in_register(x, at.base, R11), at.offset);
    if (!at.index)
        return place;
    place.index = x64_in_register(x, at.index, place.base == R11 ? RAX : R11);
    place.scale = at.scale;
    if (place.index != RAX)
        return place;
    asm_op(&x->as, OP_LEA, R11, place);
    x64_hold(x, R11, ir_is_pointer(type_of(x, at.base)) ? IR_BYREF : IR_I64);
    return in_memory(R11, 0);
}

static uint32_t sources_of(const struct move *moves, size_t count)
{
    uint32_t sources = 0;
    for (size_t i = 0; i < count; i++)
        if (moves[i].from.kind == IN_REGISTER && moves[i].from.base != moves[i].to)
            sources |= REG_BIT(moves[i].from.base);
    return sources;
}

/* Only cycles are left: opens one by setting a source aside. */
static void break_cycle(struct x64 *x, struct move *moves, size_t count)
{
    struct move *move = moves;
    while (move->from.kind != IN_REGISTER || move->from.base == move->to)
        move++;
    enum reg source = move->from.base, aside = source < XMM0 ? RAX : XMM15;
    x64_load(x, move->type, aside, move->from);
    for (size_t i = 0; i < count; i++)
        if (is_register(moves[i].from, source))
            moves[i].from.base = aside;
}

void x64_move_all(struct x64 *x, struct move *moves, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct move *move = &moves[i];
        if (!move->value)
            continue;
        move->type = type_of(x, move->value);
        move->from = home_of(x, move->value);
    }
    /* Registers first, since the other moves read none that these could change. */
    for (bool stuck = true; stuck;) {
        uint32_t sources = sources_of(moves, count);
        size_t before = count;
        stuck = false;
        for (size_t i = count; i--;) {
            struct move move = moves[i];
            if (move.from.kind != IN_REGISTER)
                continue;
            if (move.from.base != move.to && sources & REG_BIT(move.to)) {
                stuck = true;
                continue;
            }
            if (!move.value || move.from.base != move.to)
                x64_load(x, move.type, move.to, move.from);
            moves[i] = moves[--count];
        }
        if (stuck && count == before)
            break_cycle(x, moves, count);
    }
    for (size_t i = 0; i < count; i++)
        if (moves[i].value)
            x64_load_value(x, moves[i].to, moves[i].value);
        else
            x64_load(x, moves[i].type, moves[i].to, moves[i].from);
}
