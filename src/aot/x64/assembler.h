/* Encodes x86-64 instructions. Jumps go to labels; they are written long, and asm_finish shortens
 * those that it can. */
#pragma once

#include "aot/codegen/assembler.h"
#include "formats/x64_registers.h"

enum { XMM0 = FIRST_FLOAT_REG };

/* An opcode is its last byte, with marks for what goes before. */
enum opcode {
    ESCAPED = 1 << 8,
    WIDE = 1 << 9,
    BYTE_OPERAND = 1 << 10,
    LOCKED = 1 << 11,
    MAP_38 = 1 << 12, /* these two follow ESCAPED */
    MAP_3A = 1 << 13,
    PREFIX_SHIFT = 16,
    HALF = 0x66 << PREFIX_SHIFT,
    DOUBLE = 0xF2 << PREFIX_SHIFT,
    SINGLE = 0xF3 << PREFIX_SHIFT,

    OP_MOVSXD = 0x63 | WIDE,
    OP_IMUL_IMMEDIATE = 0x69,
    OP_TEST_BYTE = 0x84 | BYTE_OPERAND,
    OP_TEST = 0x85,
    OP_XCHG = 0x87,
    OP_STORE_BYTE = 0x88 | BYTE_OPERAND,
    OP_STORE = 0x89,
    OP_LOAD = 0x8B,
    OP_LEA = 0x8D | WIDE,
    OP_SHIFT_BY_CL = 0xD3,
    OP_UNARY = 0xF7,
    OP_INDIRECT = 0xFF,
    OP_LOAD_VECTOR = 0x10 | ESCAPED,
    OP_STORE_VECTOR = 0x11 | ESCAPED,
    OP_MOVAPS = 0x28 | ESCAPED,
    OP_INT_TO_FLOAT = 0x2A | ESCAPED,
    OP_FLOAT_TO_INT = 0x2C | ESCAPED,
    OP_UCOMIS = 0x2E | ESCAPED,
    OP_CMOV = 0x40 | ESCAPED,
    OP_SQRT = 0x51 | ESCAPED,
    OP_ANDPS = 0x54 | ESCAPED,
    OP_XORPS = 0x57 | ESCAPED,
    OP_FLOAT_ADD = 0x58 | ESCAPED,
    OP_FLOAT_MUL = 0x59 | ESCAPED,
    OP_FLOAT_RESIZE = 0x5A | ESCAPED,
    OP_FLOAT_SUB = 0x5C | ESCAPED,
    OP_FLOAT_MIN = 0x5D | ESCAPED,
    OP_FLOAT_DIV = 0x5E | ESCAPED,
    OP_FLOAT_MAX = 0x5F | ESCAPED,
    OP_BITS_TO_FLOAT = 0x6E | ESCAPED | HALF,
    OP_FLOAT_TO_BITS = 0x7E | ESCAPED | HALF,
    OP_SET = 0x90 | ESCAPED | BYTE_OPERAND,
    OP_IMUL = 0xAF | ESCAPED,
    OP_CMPXCHG = 0xB1 | ESCAPED | LOCKED,
    OP_MOVZX_BYTE = 0xB6 | ESCAPED | BYTE_OPERAND,
    OP_MOVZX_HALF = 0xB7 | ESCAPED,
    OP_POPCNT = 0xB8 | ESCAPED | SINGLE,
    OP_TZCNT = 0xBC | ESCAPED | SINGLE, /* an older processor takes it for bsf */
    OP_BSR = 0xBD | ESCAPED,
    OP_MOVSX_BYTE = 0xBE | ESCAPED | BYTE_OPERAND,
    OP_MOVSX_HALF = 0xBF | ESCAPED,
    OP_XADD = 0xC1 | ESCAPED | LOCKED,

    /* These take no operand, or a register in their low bits. */
    OP_PUSH = 0x50,
    OP_POP = 0x58,
    OP_NOP = 0x90,
    OP_SIGN_TO_RDX = 0x99,
    OP_BSWAP = 0xC8 | ESCAPED,
    OP_RET = 0xC3,
    OP_INT3 = 0xCC,
};

/* What some opcodes take in place of a register. */
enum alu { ALU_ADD, ALU_OR, ALU_AND = 4, ALU_SUB, ALU_XOR, ALU_CMP };
enum shift { SHIFT_ROL, SHIFT_SHL = 4, SHIFT_SHR, SHIFT_SAR = 7 };
enum unary { UNARY_NOT = 2, UNARY_NEG, UNARY_MUL, UNARY_IMUL, UNARY_DIV, UNARY_IDIV };
enum indirect { INDIRECT_CALL = 2, INDIRECT_JUMP = 4 };

/* The lowest bit negates one. */
enum cc {
    CC_O,
    CC_NO,
    CC_B,
    CC_AE,
    CC_E,
    CC_NE,
    CC_BE,
    CC_A,
    CC_S,
    CC_NS,
    CC_P,
    CC_NP,
    CC_L,
    CC_GE,
    CC_LE,
    CC_G,
    CC_ALWAYS,
};

/* As the emitter's functions of these names. */
void asm_align_loop(struct assembler *as, uint32_t end);
void asm_put_data(struct assembler *as);
/* Resolves labels, and moves the relocations. Every label is in reach. */
bool asm_finish(struct assembler *as);

static inline bool fits_32_bits(int64_t number)
{
    return number == (int32_t)number;
}

/* `width` is WIDE or 0 throughout. */
void asm_op(struct assembler *as, unsigned opcode, unsigned reg, struct operand operand);
void asm_plain(struct assembler *as, unsigned opcode, machine_reg reg);
void asm_alu(struct assembler *as, enum alu alu, unsigned width, machine_reg reg,
             struct operand from);
void asm_alu_number(struct assembler *as, enum alu alu, unsigned width, struct operand operand,
                    int32_t number);
void asm_shift(struct assembler *as, enum shift shift, unsigned width, machine_reg reg, int count);
void asm_multiply_number(struct assembler *as, unsigned width, machine_reg reg, struct operand from,
                         int32_t number);
/* May change the flags. */
void asm_load_number(struct assembler *as, machine_reg reg, int64_t number);
void asm_store_number(struct assembler *as, unsigned size, struct operand to, int32_t number);
void asm_touch(struct assembler *as, struct operand place);

void asm_jump(struct assembler *as, enum cc cc, uint32_t label);
/* Eight bytes after the code. They cannot be the operand of an instruction with a number. */
struct operand asm_constant(struct assembler *as, int64_t bits);
/* The same for a table. Each entry is the distance from its own end to its case, in four bytes. */
struct operand asm_table(struct assembler *as, const struct ir_switch *table);
void asm_call_label(struct assembler *as, uint32_t label);
