/* Moves values between their homes and registers, and keeps the collector's view in step. */
#include "aot/codegen/generator.h"

void gen_hold_only(struct generator *g, uint32_t refs, uint32_t byrefs)
{
    if (refs == g->refs && byrefs == g->byrefs)
        return;
    g->refs = refs;
    g->byrefs = byrefs;
    if (!g->is_interruptible)
        return;
    uint32_t offset = asm_offset(&g->as);
    if (g->code.registers.count && vec_last(&g->code.registers)->offset == offset)
        g->code.registers.count--;
    vec_push(&g->code.registers, (struct code_registers){offset, refs, byrefs});
}

void gen_hold(struct generator *g, machine_reg reg, enum ir_type type)
{
    uint32_t bit = REG_BIT(reg) & INTEGER_REGS;
    gen_hold_only(g, type == IR_REF ? g->refs | bit : g->refs & ~bit,
                  type == IR_BYREF ? g->byrefs | bit : g->byrefs & ~bit);
}

void gen_pad_after_call(struct generator *g)
{
    if (g->last_return_address == asm_offset(&g->as))
        g->emitter->nop(g);
}

/* The open range is the last, and has no end yet. */
static bool stops_are_allowed(const struct generator *g)
{
    return g->code.interruptible.count && !vec_last(&g->code.interruptible)->end;
}

void gen_allow_stops(struct generator *g, uint32_t from)
{
    if (g->is_interruptible && !stops_are_allowed(g))
        vec_push(&g->code.interruptible, (struct code_range){from});
}

void gen_forbid_stops(struct generator *g)
{
    if (!stops_are_allowed(g))
        return;
    gen_pad_after_call(g);
    struct code_range *range = vec_last(&g->code.interruptible);
    range->end = asm_offset(&g->as);
    g->code.interruptible.count -= range->begin == range->end;
}

struct operand gen_slot_operand(const struct generator *g, ir_value slot_address, int32_t offset)
{
    int32_t slot = g->frame.slots.items[ir_slot_of(g->function, slot_address)].offset;
    return in_frame(g, (int32_t)(slot + ir_bits(g->function, slot_address) + offset));
}

static struct operand home_of(const struct generator *g, ir_value value)
{
    const struct home *home = &g->homes.items[value];
    return home->reg == NO_REG ? in_frame(g, home->offset) : in_register(home->reg);
}

void gen_load_value(struct generator *g, machine_reg reg, ir_value value)
{
    if (ir_is_constant(g->function, value)) {
        g->emitter->load_bits(g, type_of(g, value), reg, ir_bits(g->function, value));
    } else if (!ir_is_register(g->function, value)) {
        g->emitter->load_address(g, reg, gen_slot_operand(g, value, 0));
    } else if (reg_of(g, value) != reg) {
        g->emitter->load(g, type_of(g, value), reg, home_of(g, value));
    }
}

machine_reg gen_in_register(struct generator *g, ir_value value, machine_reg scratch)
{
    if (reg_of(g, value) != NO_REG)
        return reg_of(g, value);
    gen_load_value(g, scratch, value);
    return scratch;
}

struct operand gen_operand(struct generator *g, ir_value value, machine_reg scratch)
{
    return ir_is_register(g->function, value) ? home_of(g, value)
                                              : in_register(gen_in_register(g, value, scratch));
}

void gen_store_value(struct generator *g, enum ir_type type, struct operand to, ir_value value)
{
    if (!ir_is_constant(g->function, value) ||
        !g->emitter->store_bits(g, type, to, ir_bits(g->function, value)))
        g->emitter->store(g, type, to, gen_in_register(g, value, scratch_for(g, type)));
}

machine_reg gen_work_register(const struct generator *g, ir_value result)
{
    if (reg_of(g, result) != NO_REG)
        return reg_of(g, result);
    return scratch_for(g, type_of(g, result));
}

void gen_set_result(struct generator *g, ir_value result, machine_reg reg)
{
    enum ir_type type = type_of(g, result);
    gen_hold(g, reg, type);
    if (reg_of(g, result) == NO_REG)
        g->emitter->store(g, type, home_of(g, result), reg);
    else if (reg_of(g, result) != reg)
        g->emitter->load(g, type, reg_of(g, result), in_register(reg));
}

static register_set sources_of(const struct move *moves, size_t count)
{
    register_set sources = 0;
    for (size_t i = 0; i < count; i++)
        if (moves[i].from.kind == IN_REGISTER && moves[i].from.base != moves[i].to)
            sources |= REG_BIT(moves[i].from.base);
    return sources;
}

/* Only cycles are left: opens one by setting a source aside. */
static void break_cycle(struct generator *g, struct move *moves, size_t count)
{
    struct move *move = moves;
    while (move->from.kind != IN_REGISTER || move->from.base == move->to)
        move++;
    machine_reg source = move->from.base, aside = scratch_for(g, move->type);
    g->emitter->load(g, move->type, aside, move->from);
    for (size_t i = 0; i < count; i++)
        if (is_register(moves[i].from, source))
            moves[i].from.base = aside;
}

void gen_move_all(struct generator *g, struct move *moves, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct move *move = &moves[i];
        if (!move->value)
            continue;
        move->type = type_of(g, move->value);
        move->from = home_of(g, move->value);
    }
    /* Registers first, since the other moves read none that these could change. */
    for (bool stuck = true; stuck;) {
        register_set sources = sources_of(moves, count);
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
                g->emitter->load(g, move.type, move.to, move.from);
            moves[i] = moves[--count];
        }
        if (stuck && count == before)
            break_cycle(g, moves, count);
    }
    for (size_t i = 0; i < count; i++)
        if (moves[i].value)
            gen_load_value(g, moves[i].to, moves[i].value);
        else
            g->emitter->load(g, moves[i].type, moves[i].to, moves[i].from);
}

struct float_limits gen_float_limits(const struct ir_instruction *conversion)
{
    bool is_wide = conversion->type == IR_I64;
    if (conversion->flags & IR_TO_UNSIGNED)
        return (struct float_limits){-1, is_wide ? 0x1p64 : 0x1p32};
    return is_wide ? (struct float_limits){-0x1.0000000000001p63, 0x1p63}
                   : (struct float_limits){-0x1p31 - 1, 0x1p31};
}
