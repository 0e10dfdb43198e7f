/* Loads, stores, block operations, atomics and symbols. */
#include "aot/x64/generator.h"

enum { VECTOR = 16, LONGEST_UNROLLED = 8 * VECTOR };

static struct operand plus(struct operand place, uint32_t offset)
{
    place.offset += (int32_t)offset;
    return place;
}

static enum ir_type largest_integer(uint32_t size)
{
    return size >= IR_WORD ? IR_I64 : size >= 4 ? IR_I32 : size >= 2 ? IR_U16 : IR_U8;
}

/* Stores xmm15 over the whole vectors of `size`, loading it first if there is a `from`. Gives the
 * bytes that it covered. */
static uint32_t store_vectors(struct x64 *x, struct operand to, const struct operand *from,
                              uint32_t size, enum reg counter)
{
    struct assembler *as = &x->as;
    size -= size % VECTOR;
    bool is_loop = size > LONGEST_UNROLLED;
    struct operand source = from ? *from : to;
    uint32_t again = is_loop ? asm_label(as) : 0;
    if (is_loop) {
        x64_load_bits(x, IR_I32, counter, 0);
        asm_place(as, again);
        to.index = source.index = counter;
    }
    for (uint32_t offset = 0; offset < (is_loop ? VECTOR : size); offset += VECTOR) {
        if (from)
            asm_op(as, OP_LOAD_VECTOR, XMM15, plus(source, offset));
        asm_op(as, OP_STORE_VECTOR, XMM15, plus(to, offset));
    }
    if (is_loop) {
        asm_alu_number(as, ALU_ADD, 0, in_register(counter), VECTOR);
        asm_alu_number(as, ALU_CMP, 0, in_register(counter), size);
        asm_jump(as, CC_B, again);
    }
    return size;
}

static void copy_scalar(struct x64 *x, enum ir_type type, struct operand to, struct operand from)
{
    x64_load(x, type, R10, from);
    x64_store(x, type, to, R10);
}

void x64_copy_bytes(struct x64 *x, struct operand to, struct operand from, uint32_t size)
{
    for (uint32_t done = store_vectors(x, to, &from, size, R10); done < size;) {
        enum ir_type type = largest_integer(size - done);
        copy_scalar(x, type, plus(to, done), plus(from, done));
        done += ir_size_of(type);
    }
}

void x64_zero_bytes(struct x64 *x, struct operand to, uint32_t size)
{
    if (size >= VECTOR)
        x64_load_bits(x, IR_F64, XMM15, 0);
    for (uint32_t done = store_vectors(x, to, NULL, size, RAX); done < size;) {
        uint32_t step = ir_size_of(largest_integer(size - done));
        asm_store_number(&x->as, step, plus(to, done), 0);
        done += step;
    }
}

/* An address that does not use r10. */
static struct operand clear_of_r10(struct x64 *x, ir_value base, int32_t offset, enum reg scratch)
{
    if (ir_slot_of(x->function, base))
        return x64_slot_operand(x, base, offset);
    if (reg_of(x, base) != R10)
        return in_memory(x64_in_register(x, base, scratch), offset);
    x64_load_value(x, scratch, base);
    return in_memory(scratch, offset);
}

static void copy(struct x64 *x, const struct ir_instruction *instruction)
{
    const struct ir_layout *layout = instruction->layout;
    struct operand to = clear_of_r10(x, instruction->at.base, instruction->at.offset, R11);
    struct operand from = clear_of_r10(x, instruction->a, instruction->source_offset, RAX);
    uint32_t done = 0;
    /* The collector cannot see a pointer in a vector register, nor may another thread tear one. */
    bool by_words = layout->words && (x->is_interruptible || from.base != RBP);
    for (; by_words && done + IR_WORD <= layout->size; done += IR_WORD)
        copy_scalar(x, ir_word_type(layout, done / IR_WORD), plus(to, done), plus(from, done));
    x64_copy_bytes(x, plus(to, done), plus(from, done), layout->size - done);
}

static void zero(struct x64 *x, const struct ir_instruction *instruction)
{
    const struct ir_layout *layout = instruction->layout;
    struct operand to = x64_address(x, instruction->at);
    uint32_t done = 0;
    /* Another thread must not see half of a reference. */
    for (; layout->words && to.base != RBP && done + IR_WORD <= layout->size; done += IR_WORD)
        asm_store_number(&x->as, IR_WORD, plus(to, done), 0);
    x64_zero_bytes(x, plus(to, done), layout->size - done);
}

/* The form for bytes differs in the opcode's lowest bit. */
static unsigned sized(unsigned opcode, enum ir_type type)
{
    uint32_t size = ir_size_of(type);
    return size == 1 ? (opcode & ~1U) | BYTE_OPERAND : opcode | (size == 2 ? HALF : width_of(type));
}

static void atomic(struct x64 *x, const struct ir_instruction *instruction)
{
    enum ir_type type = instruction->type;
    struct operand place = clear_of_r10(x, instruction->at.base, instruction->at.offset, R11);
    if (instruction->op == IR_COMPARE_EXCHANGE) {
        x64_load_value(x, RAX, instruction->b);
        asm_op(&x->as, sized(OP_CMPXCHG, type), x64_in_register(x, instruction->a, R10), place);
    } else {
        x64_load_value(x, RAX, instruction->a);
        asm_op(&x->as, sized(instruction->op == IR_EXCHANGE ? OP_XCHG : OP_XADD, type), RAX, place);
    }
    if (ir_is_small(type))
        x64_load(x, type, RAX, in_register(RAX));
    x64_set_result(x, instruction->result, RAX);
}

static void compute(struct x64 *x, ir_value result, unsigned opcode, struct operand from)
{
    enum reg work = x64_work_register(x, result);
    asm_op(&x->as, opcode, work, from);
    x64_set_result(x, result, work);
}

static void load(struct x64 *x, const struct ir_instruction *instruction)
{
    enum reg work = x64_work_register(x, instruction->result);
    x64_load(x, instruction->type, work, x64_address(x, instruction->at));
    x64_set_result(x, instruction->result, work);
}

static bool may_fault(const struct x64 *x, const struct ir_instruction *instruction)
{
    enum ir_op op = instruction->op;
    if (op < IR_LOAD || op > IR_COMPARE_EXCHANGE || (instruction->flags & IR_NO_FAULT))
        return false;
    return (instruction->at.base && !ir_slot_of(x->function, instruction->at.base)) ||
           (op == IR_COPY && !ir_slot_of(x->function, instruction->a));
}

/* The runtime finds a fault's line from the byte before it, as it does for a return address. */
static void keep_fault_in_its_line(struct x64 *x, const struct ir_instruction *instruction)
{
    if (x->code.lines.count && vec_last(&x->code.lines)->offset == asm_offset(&x->as) &&
        may_fault(x, instruction))
        asm_plain(&x->as, OP_NOP, 0);
}

void x64_memory(struct x64 *x, const struct ir_instruction *instruction)
{
    keep_fault_in_its_line(x, instruction);
    switch (instruction->op) {
    case IR_ADDRESS:
        compute(x, instruction->result, OP_LEA, x64_address(x, instruction->at));
        break;
    case IR_SYMBOL:
        compute(x, instruction->result, OP_LOAD | WIDE, in_cell(instruction->symbol));
        break;
    case IR_SYMBOL_ADDRESS:
        compute(x, instruction->result, OP_LEA, in_cell(instruction->symbol));
        break;
    case IR_LOAD:
        load(x, instruction);
        break;
    case IR_STORE:
        if (x64_needs_barrier(x->function, instruction))
            x64_call_barrier(x, instruction);
        else
            x64_store_value(x, instruction->type, x64_address(x, instruction->at), instruction->a);
        break;
    case IR_COPY:
        copy(x, instruction);
        break;
    case IR_ZERO:
        zero(x, instruction);
        break;
    case IR_NULL_CHECK:
        asm_touch(&x->as, x64_address(x, instruction->at));
        break;
    case IR_FENCE:
        asm_alu_number(&x->as, ALU_OR, LOCKED, in_memory(RSP, 0), 0);
        break;
    default:
        atomic(x, instruction);
    }
}
