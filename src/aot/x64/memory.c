/* Loads, stores, block operations, atomics and symbols. */
#include "aot/x64/emitter.h"

enum { LONGEST_UNROLLED = 8 * IR_VECTOR_SIZE };

static struct operand plus(struct operand place, uint32_t offset)
{
    place.offset += (int32_t)offset;
    return place;
}

static void move_vector(struct generator *g, struct operand to, const struct operand *from,
                        uint32_t offset)
{
    if (from)
        asm_op(&g->as, OP_LOAD_VECTOR, float_scratch(g), plus(*from, offset));
    asm_op(&g->as, OP_STORE_VECTOR, float_scratch(g), plus(to, offset));
}

/* Stores the float scratch over `size` bytes, at least a vector's, loading it first if there is a
 * `from`. The last vector may overlap the one before. */
static void store_vectors(struct generator *g, struct operand to, const struct operand *from,
                          uint32_t size, machine_reg counter)
{
    struct assembler *as = &g->as;
    uint32_t whole = size - size % IR_VECTOR_SIZE;
    if (whole > LONGEST_UNROLLED) {
        struct operand target = to, source = from ? *from : to;
        uint32_t again = asm_label(as);
        x64_load_bits(g, IR_I32, counter, 0);
        asm_place(as, again);
        target.index = source.index = counter;
        move_vector(g, target, from ? &source : NULL, 0);
        asm_alu_number(as, ALU_ADD, 0, in_register(counter), IR_VECTOR_SIZE);
        asm_alu_number(as, ALU_CMP, 0, in_register(counter), (int32_t)whole);
        asm_jump(as, CC_B, again);
    }
    for (uint32_t offset = 0; whole <= LONGEST_UNROLLED && offset < whole; offset += IR_VECTOR_SIZE)
        move_vector(g, to, from, offset);
    if (whole < size)
        move_vector(g, to, from, size - IR_VECTOR_SIZE);
}

static void copy_scalar(struct generator *g, enum ir_type type, struct operand to,
                        struct operand from)
{
    x64_load(g, type, R10, from);
    x64_store(g, type, to, R10);
}

void x64_copy_bytes(struct generator *g, struct operand to, struct operand from, uint32_t size)
{
    /* A struct in the frame was mostly just stored by words, and a wider load would wait. */
    enum { LARGEST_BY_WORDS = 40 };
    bool by_scalars = size < IR_VECTOR_SIZE ||
                      (g->function->stays && from.base == RBP && size <= LARGEST_BY_WORDS);
    if (!by_scalars)
        store_vectors(g, to, &from, size, R10);
    for (uint32_t done = 0; by_scalars && done < size;) {
        enum ir_type type = largest_integer(size - done);
        copy_scalar(g, type, plus(to, done), plus(from, done));
        done += ir_size_of(type);
    }
}

void x64_zero_bytes(struct generator *g, struct operand to, uint32_t size)
{
    if (size >= IR_VECTOR_SIZE) {
        x64_load_bits(g, IR_F64, float_scratch(g), 0);
        store_vectors(g, to, NULL, size, RAX);
    }
    for (uint32_t done = 0; size < IR_VECTOR_SIZE && done < size;) {
        uint32_t step = ir_size_of(largest_integer(size - done));
        asm_store_number(&g->as, step, plus(to, done), 0);
        done += step;
    }
}

/* An address that does not use r10. */
static struct operand clear_of_r10(struct generator *g, ir_value base, int32_t offset,
                                   machine_reg scratch)
{
    if (ir_slot_of(g->function, base))
        return gen_slot_operand(g, base, offset);
    if (reg_of(g, base) != R10)
        return in_memory(gen_in_register(g, base, scratch), offset);
    gen_load_value(g, scratch, base);
    return in_memory(scratch, offset);
}

static void copy(struct generator *g, const struct ir_instruction *instruction)
{
    const struct ir_layout *layout = instruction->layout;
    struct operand to = clear_of_r10(g, instruction->at.base, instruction->at.offset, R11);
    struct operand from = clear_of_r10(g, instruction->a, instruction->source_offset, RAX);
    uint32_t done = 0;
    /* Another thread must not see half of a reference, and nothing may fault where stops are
     * forbidden. */
    bool by_words = layout->words && (from.base != RBP || layout->size < IR_VECTOR_SIZE ||
                                      (g->is_interruptible && to.base != RBP));
    for (; by_words && done + IR_WORD <= layout->size; done += IR_WORD)
        copy_scalar(g, ir_word_type(layout, done / IR_WORD), plus(to, done), plus(from, done));
    /* The collector cannot see a pointer in a vector register. */
    if (layout->words && !by_words)
        gen_forbid_stops(g);
    x64_copy_bytes(g, plus(to, done), plus(from, done), layout->size - done);
    gen_allow_stops(g, asm_offset(&g->as));
}

static void zero(struct generator *g, const struct ir_instruction *instruction)
{
    const struct ir_layout *layout = instruction->layout;
    struct operand to = x64_address(g, instruction->at);
    uint32_t done = 0;
    /* Another thread must not see half of a reference. */
    for (; layout->words && to.base != RBP && done + IR_WORD <= layout->size; done += IR_WORD)
        asm_store_number(&g->as, IR_WORD, plus(to, done), 0);
    x64_zero_bytes(g, plus(to, done), layout->size - done);
}

/* The form for bytes differs in the opcode's lowest bit. */
static unsigned sized(unsigned opcode, enum ir_type type)
{
    uint32_t size = ir_size_of(type);
    return size == 1 ? (opcode & ~1U) | BYTE_OPERAND : opcode | (size == 2 ? HALF : width_of(type));
}

static void atomic(struct generator *g, const struct ir_instruction *instruction)
{
    enum ir_type type = instruction->type;
    struct operand place = clear_of_r10(g, instruction->at.base, instruction->at.offset, R11);
    if (instruction->op == IR_COMPARE_EXCHANGE) {
        gen_load_value(g, RAX, instruction->b);
        asm_op(&g->as, sized(OP_CMPXCHG, type), gen_in_register(g, instruction->a, R10), place);
    } else {
        gen_load_value(g, RAX, instruction->a);
        asm_op(&g->as, sized(instruction->op == IR_EXCHANGE ? OP_XCHG : OP_XADD, type), RAX, place);
    }
    if (ir_is_small(type))
        x64_load(g, type, RAX, in_register(RAX));
    gen_set_result(g, instruction->result, RAX);
}

static void compute(struct generator *g, ir_value result, unsigned opcode, struct operand from)
{
    machine_reg work = gen_work_register(g, result);
    asm_op(&g->as, opcode, work, from);
    gen_set_result(g, result, work);
}

static void load(struct generator *g, const struct ir_instruction *instruction)
{
    machine_reg work = gen_work_register(g, instruction->result);
    x64_load(g, instruction->type, work, x64_address(g, instruction->at));
    gen_set_result(g, instruction->result, work);
}

/* The processor orders every load and store as a volatile one must be. */
void x64_memory(struct generator *g, const struct ir_instruction *instruction)
{
    gen_keep_fault_in_its_line(g, instruction);
    switch (instruction->op) {
    case IR_ADDRESS:
        compute(g, instruction->result, OP_LEA, x64_address(g, instruction->at));
        break;
    case IR_SYMBOL:
        compute(g, instruction->result, OP_LOAD | WIDE, in_cell(instruction->symbol));
        break;
    case IR_SYMBOL_ADDRESS:
        compute(g, instruction->result, OP_LEA, in_cell(instruction->symbol));
        break;
    case IR_LOAD:
        load(g, instruction);
        break;
    case IR_STORE:
        if (gen_needs_barrier(g->function, instruction))
            x64_call_barrier(g, instruction);
        else
            gen_store_value(g, instruction->type, x64_address(g, instruction->at), instruction->a);
        break;
    case IR_COPY:
        copy(g, instruction);
        break;
    case IR_ZERO:
        zero(g, instruction);
        break;
    case IR_NULL_CHECK:
        asm_touch(&g->as, x64_address(g, instruction->at));
        break;
    case IR_FENCE:
        asm_alu_number(&g->as, ALU_OR, LOCKED, in_memory(RSP, 0), 0);
        break;
    default:
        atomic(g, instruction);
    }
}
