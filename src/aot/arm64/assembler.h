/* Encodes A64 instructions, all of which are in Armv8.0. An opcode is an instruction with zeros for
 * its operands. Jumps go to labels, and take their short forms unless the assembler `is_far`. */
#pragma once

#include "aot/codegen/assembler.h"

enum {
    X0,
    X1,
    X2,
    X3,
    X4,
    X5,
    X6,
    X7,
    X8,
    X9,
    X10,
    X11,
    X12,
    X13,
    X14,
    X15,
    X16,
    X17,
    X19 = 19,
    X28 = 28,
    FP,
    LR,
    SP, /* as the base of an address, and in additions of a number; elsewhere it reads as zero */
    ZR = SP,
    V0 = FIRST_FLOAT_REG,
};

enum { INSTRUCTION_SIZE = 4, PAIR_SIZE = 2 * IR_WORD, LARGEST_PAIR_OFFSET = 504 };

/* Added to an opcode, these select 64 bits. */
static const uint32_t WIDE = 1U << 31, DOUBLE = 1U << 22;

enum opcode {
    /* These have a form with a number: see a64_add_number and a64_logical_number. */
    OP_ADD = 0x0B000000,
    OP_SUB = 0x4B000000,
    SETS_FLAGS = 1 << 29,
    OP_AND = 0x0A000000,
    OP_ORR = 0x2A000000,
    OP_EOR = 0x4A000000,

    OP_ORN = 0x2A200000,
    OP_MOVZ = 0x52800000,
    OP_SBFM = 0x13000000,
    OP_UBFM = 0x53000000,
    OP_EXTR = 0x13800000,
    OP_UDIV = 0x1AC00800,
    OP_SDIV = 0x1AC00C00,
    OP_LSLV = 0x1AC02000,
    OP_LSRV = 0x1AC02400,
    OP_ASRV = 0x1AC02800,
    OP_RORV = 0x1AC02C00,
    OP_MUL = 0x1B007C00,
    OP_MSUB = 0x1B008000,
    OP_SMULL = 0x1B207C00, /* these four are always WIDE */
    OP_UMULL = 0x1BA07C00,
    OP_SMULH = 0x1B407C00,
    OP_UMULH = 0x1BC07C00,
    OP_RBIT = 0x5AC00000,
    OP_REV = 0x5AC00800, /* with WIDE, the next opcode */
    OP_REV_64 = 0x5AC00C00,
    OP_CLZ = 0x5AC01000,
    OP_CSEL = 0x1A800000,
    OP_CSINC = 0x1A800400,
    OP_CCMP_NUMBER = 0x7A400800,
    OP_ADRP = 0x10000000, /* with WIDE */

    OP_CNT = 0x0E205800, /* these two are of eight bytes */
    OP_ADDV = 0x0E31B800,
    OP_ORR_VECTORS = 0x4EA01C00,
    OP_FMOV = 0x1E204000,
    OP_FABS = 0x1E20C000,
    OP_FNEG = 0x1E214000,
    OP_FSQRT = 0x1E21C000,
    OP_FCVT_TO_DOUBLE = 0x1E22C000,
    OP_FCVT_TO_SINGLE = 0x1E624000,
    OP_FMUL = 0x1E200800,
    OP_FDIV = 0x1E201800,
    OP_FADD = 0x1E202800,
    OP_FSUB = 0x1E203800,
    OP_FCMP = 0x1E202000,
    OP_SCVTF = 0x1E220000,
    OP_UCVTF = 0x1E230000,
    OP_FCVTZS = 0x1E380000,
    OP_FCVTZU = 0x1E390000,
    OP_FMOV_TO_INTEGER = 0x1E260000,
    OP_FMOV_FROM_INTEGER = 0x1E270000,

    /* For a64_ordered. */
    OP_LDAR = 0x08DFFC00,
    OP_STLR = 0x089FFC00,
    OP_LDAXR = 0x085FFC00,
    OP_STLXR = 0x0800FC00,

    /* For a64_jump. */
    OP_B = 0x14000000,
    OP_B_IF = 0x54000000, /* plus an enum cc */
    OP_CBZ = 0x34000000,  /* these two plus a register */
    OP_CBNZ = 0x35000000,
};

static const uint32_t OP_BL = 0x94000000, OP_BR = 0xD61F0000, OP_BLR = 0xD63F0000,
                      OP_RET = 0xD65F03C0, OP_NOP = 0xD503201F, OP_BRK = 0xD4200000,
                      OP_DMB_ISH = 0xD5033BBF, OP_DMB_ISHLD = 0xD50339BF;

/* The lowest bit negates one. */
enum cc {
    CC_EQ,
    CC_NE,
    CC_HS,
    CC_LO,
    CC_MI,
    CC_PL,
    CC_VS,
    CC_VC,
    CC_HI,
    CC_LS,
    CC_GE,
    CC_LT,
    CC_GT,
    CC_LE,
};

enum extension { UXTB, UXTH, UXTW, UXTX, SXTB, SXTH, SXTW };
enum shift { LSL, LSR, ASR };
enum direction { STORE, LOAD };
/* Where an access goes, and whether it moves its base by the offset. */
enum indexing { MOVES_AFTER = 1, AT_OFFSET, MOVES_BEFORE };

/* base + offset, or else base + index, which may be scaled by the size of the access. */
struct place {
    machine_reg base, index;
    bool is_index_narrow, is_scaled;
    int32_t offset;
};

static inline struct place place_at(machine_reg base, int32_t offset)
{
    return (struct place){base, NO_REG, .offset = offset};
}

static inline uint32_t width_of(enum ir_type type)
{
    return ir_size_of(type) == IR_WORD ? WIDE : 0;
}

static inline uint32_t precision_of(enum ir_type type)
{
    return type == IR_F64 ? DOUBLE : 0;
}

/* With its registers in the usual places: d = n op m. */
static inline uint32_t a64_encode(uint32_t opcode, machine_reg d, machine_reg n, machine_reg m)
{
    return opcode | (m & 31U) << 16 | (n & 31U) << 5 | (d & 31U);
}

static inline void a64_op(struct assembler *as, uint32_t opcode, machine_reg d, machine_reg n,
                          machine_reg m)
{
    buffer_u32(&as->code->bytes, a64_encode(opcode, d, n, m));
}

static inline void a64_plain(struct assembler *as, uint32_t opcode)
{
    buffer_u32(&as->code->bytes, opcode);
}

/* Added to OP_ADD or OP_SUB, these change the last operand on its way. */
static inline uint32_t shifted(enum shift shift, unsigned count)
{
    return shift << 22 | count << 10;
}

static inline uint32_t extended(enum extension extension, unsigned count)
{
    return 1U << 21 | extension << 13 | count << 10;
}

/* These two append nothing, and give false, if one instruction cannot hold the number. */
bool a64_add_number(struct assembler *as, uint32_t opcode, machine_reg d, machine_reg n,
                    int64_t number);
bool a64_logical_number(struct assembler *as, uint32_t opcode, machine_reg d, machine_reg n,
                        int64_t number);
void a64_load_number(struct assembler *as, uint32_t width, machine_reg reg, int64_t number);
/* d = n + number in 64 bits, with one write to d. Either may be sp. May use x12. */
void a64_offset(struct assembler *as, machine_reg d, machine_reg n, int64_t number);
void a64_bit_field(struct assembler *as, uint32_t opcode, machine_reg d, machine_reg n,
                   unsigned rotation, unsigned top_bit);

/* Takes any offset, for which it may use x12. */
void a64_access(struct assembler *as, enum direction direction, enum ir_type type, machine_reg reg,
                struct place place);
/* Of one or two words, in `first` and the register after it; or in zr twice. */
void a64_access_words(struct assembler *as, enum direction direction, machine_reg first,
                      unsigned count, struct place place, enum indexing indexing);
void a64_ordered(struct assembler *as, enum opcode opcode, enum ir_type type, machine_reg reg,
                 machine_reg address, machine_reg status);

/* A relocation is an adrp, then an addition or a load of the rest of the cell's address. */
void a64_write_cell_use(struct buffer *out, machine_reg reg, bool loads);
void a64_use_cell(struct assembler *as, machine_reg reg, ir_symbol symbol, bool loads);
void a64_link(uint8_t *bytes, uint32_t address, uint32_t cell);

void a64_jump(struct assembler *as, uint32_t opcode, uint32_t label);
void a64_label_address(struct assembler *as, machine_reg reg, uint32_t label);
/* False if a label is out of reach. */
bool a64_finish(struct assembler *as);
