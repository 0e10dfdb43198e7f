/* Loads, stores, atomics and symbols.
 *
 * The processor reorders plain accesses freely. A volatile load acquires and a volatile store
 * releases; an atomic operation does both, and ends in a full barrier. A reference reaches the heap
 * only through the runtime's write barrier, whose store releases: that is what publishes an
 * object's fields before the object. */
#include "aot/arm64/emitter.h"

static struct place base_of(struct generator *g, ir_value base, int32_t offset, machine_reg scratch)
{
    if (ir_slot_of(g->function, base))
        return place_at(FP, gen_slot_operand(g, base, offset).offset);
    return place_at(gen_in_register(g, base, scratch), offset);
}

/* For an access of `size` bytes, or with 0 a place without an index. What it gives may use
 * x17, and with an index x12 or x13. */
static struct place place_of(struct generator *g, struct ir_address at, uint32_t size)
{
    struct place place = base_of(g, at.base, at.offset, X17);
    if (!at.index)
        return place;
    bool is_narrow = type_of(g, at.index) == IR_I32;
    machine_reg index = gen_in_register(g, at.index, X13);
    if (size && !place.offset && (at.scale == 1 || at.scale == size))
        return (struct place){place.base, index, is_narrow, at.scale > 1};
    uint32_t add = OP_ADD | WIDE | extended(is_narrow ? UXTW : UXTX, __builtin_ctz(at.scale));
    enum ir_type type = place.base != FP && ir_is_pointer(type_of(g, at.base)) ? IR_BYREF : IR_I64;
    /* The collector must never find a sum that has left its object, as a partial one could. */
    if (type == IR_BYREF && g->is_interruptible && place.offset &&
        (!is_narrow || place.offset < 0)) {
        a64_load_number(&g->as, WIDE, X12, place.offset);
        a64_op(&g->as, add, X12, X12, index);
        if (size)
            return (struct place){place.base, X12};
        add = OP_ADD | WIDE;
        index = X12;
        place.offset = 0;
    }
    a64_op(&g->as, add, X17, place.base, index);
    gen_hold(g, X17, type);
    return place_at(X17, place.offset);
}

static void put_address(struct generator *g, machine_reg reg, struct ir_address at)
{
    struct place place = place_of(g, at, 0);
    a64_offset(&g->as, reg, place.base, place.offset);
    gen_hold(g, reg, ir_is_pointer(type_of(g, at.base)) ? IR_BYREF : IR_I64);
}

/* Ordered accesses take no offset. */
static machine_reg address_in_register(struct generator *g, struct ir_address at)
{
    if (!at.index && !at.offset && reg_of(g, at.base) != NO_REG)
        return reg_of(g, at.base);
    put_address(g, X17, at);
    return X17;
}

/* Any other volatile access is a plain one beside a barrier. */
static bool has_ordered_form(const struct ir_instruction *access, machine_reg reg)
{
    return (access->flags & (IR_VOLATILE | IR_UNALIGNED)) == IR_VOLATILE && !is_float_reg(reg);
}

static void load_into(struct generator *g, const struct ir_instruction *instruction,
                      enum ir_type type, machine_reg reg)
{
    struct assembler *as = &g->as;
    bool is_volatile = instruction->flags & IR_VOLATILE;
    if (has_ordered_form(instruction, reg)) {
        machine_reg address = address_in_register(g, instruction->at);
        gen_keep_fault_in_its_line(g, instruction);
        a64_ordered(as, OP_LDAR, type, reg, address, 0);
        gen_hold(g, reg, type);
        if (type == IR_I8 || type == IR_I16)
            arm64_load(g, type, reg, in_register(reg));
        return;
    }
    struct place place = place_of(g, instruction->at, ir_size_of(type));
    gen_keep_fault_in_its_line(g, instruction);
    a64_access(as, LOAD, type, reg, place);
    gen_hold(g, reg, type);
    if (is_volatile)
        a64_plain(as, OP_DMB_ISHLD);
}

static void store(struct generator *g, const struct ir_instruction *instruction)
{
    struct assembler *as = &g->as;
    enum ir_type type = instruction->type;
    bool is_volatile = instruction->flags & IR_VOLATILE;
    bool is_bits =
        !ir_is_float(type) || (type != IR_V128 && ir_is_constant(g->function, instruction->a));
    machine_reg value =
        arm64_in_register_or_zero(g, instruction->a, is_bits ? X15 : float_scratch(g));
    if (has_ordered_form(instruction, value)) {
        machine_reg address = address_in_register(g, instruction->at);
        gen_keep_fault_in_its_line(g, instruction);
        a64_ordered(as, OP_STLR, type, value, address, 0);
        return;
    }
    if (is_volatile)
        a64_plain(as, OP_DMB_ISH);
    struct place place = place_of(g, instruction->at, ir_size_of(type));
    gen_keep_fault_in_its_line(g, instruction);
    a64_access(as, STORE, type, value, place);
}

/* No collection starts inside the barrier, so its return address is no safe point. */
static void call_barrier(struct generator *g, const struct ir_instruction *store)
{
    put_address(g, X14, store->at);
    gen_load_value(g, X15, store->a);
    gen_hold(g, X17, IR_I64);
    arm64_call(g, store->flags & IR_IN_HEAP ? IR_STORE_HEAP_REF : IR_STORE_ANY_REF, 0);
    g->last_return_address = asm_offset(&g->as);
    gen_hold_only(g, g->gap[1].refs, g->gap[1].byrefs);
}

static void copy(struct generator *g, const struct ir_instruction *instruction)
{
    const struct ir_layout *layout = instruction->layout;
    bool is_volatile = instruction->flags & IR_VOLATILE;
    struct place to = base_of(g, instruction->at.base, instruction->at.offset, X17);
    struct place from = base_of(g, instruction->a, instruction->source_offset, X16);
    if (is_volatile)
        a64_plain(&g->as, OP_DMB_ISH);
    gen_keep_fault_in_its_line(g, instruction);
    arm64_copy(g, to, from, layout->size, layout->words && g->is_interruptible ? layout : NULL);
    if (is_volatile)
        a64_plain(&g->as, OP_DMB_ISHLD);
}

/* A loop of exclusive accesses, since single instructions for this came only with Armv8.1. */
static void atomic(struct generator *g, const struct ir_instruction *instruction)
{
    struct assembler *as = &g->as;
    enum ir_type type = instruction->type;
    uint32_t again = asm_label(as), done = asm_label(as);
    machine_reg address = address_in_register(g, instruction->at);
    machine_reg value = arm64_in_register_or_zero(g, instruction->a, X15);
    machine_reg expected = instruction->b ? arm64_in_register_or_zero(g, instruction->b, X14) : ZR;
    gen_keep_fault_in_its_line(g, instruction);
    asm_place(as, again);
    a64_ordered(as, OP_LDAXR, type, X16, address, 0);
    if (instruction->op == IR_COMPARE_EXCHANGE) {
        uint32_t low_bits =
            !ir_is_small(type) ? 0 : extended(ir_size_of(type) == 1 ? UXTB : UXTH, 0);
        a64_op(as, OP_SUB | SETS_FLAGS | width_of(type) | low_bits, ZR, X16, expected);
        a64_jump(as, OP_B_IF | CC_NE, done);
    } else if (instruction->op == IR_EXCHANGE_ADD) {
        a64_op(as, OP_ADD | width_of(type), X14, X16, value);
        value = X14;
    }
    a64_ordered(as, OP_STLXR, type, value, address, X13);
    a64_jump(as, OP_CBNZ | X13, again);
    asm_place(as, done);
    a64_plain(as, OP_DMB_ISH);
    arm64_load(g, type, X16, in_register(X16));
    gen_set_result(g, instruction->result, X16);
}

static void compute(struct generator *g, const struct ir_instruction *instruction)
{
    machine_reg work = gen_work_register(g, instruction->result);
    if (instruction->op == IR_ADDRESS)
        put_address(g, work, instruction->at);
    else if (instruction->op == IR_LOAD)
        load_into(g, instruction, instruction->type, work);
    else
        a64_use_cell(&g->as, work, instruction->symbol, instruction->op == IR_SYMBOL);
    gen_set_result(g, instruction->result, work);
}

void arm64_memory(struct generator *g, const struct ir_instruction *instruction)
{
    switch (instruction->op) {
    case IR_ADDRESS:
    case IR_LOAD:
    case IR_SYMBOL:
    case IR_SYMBOL_ADDRESS:
        compute(g, instruction);
        break;
    case IR_STORE:
        (gen_needs_barrier(g->function, instruction) ? call_barrier : store)(g, instruction);
        break;
    case IR_COPY:
        copy(g, instruction);
        break;
    case IR_ZERO:
        gen_keep_fault_in_its_line(g, instruction);
        arm64_zero(g, place_of(g, instruction->at, 0), instruction->layout->size);
        break;
    case IR_NULL_CHECK:
        load_into(g, instruction, IR_U8, ZR);
        break;
    case IR_FENCE:
        a64_plain(&g->as, OP_DMB_ISH);
        break;
    default:
        atomic(g, instruction);
    }
}
