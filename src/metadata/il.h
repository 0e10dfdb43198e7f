/* IL instructions, decoded. The short and numbered forms of an instruction come out as its general
 * form with an operand: ldarg.0 is ldarg 0, and a branch carries the offset of its target. */
#pragma once

#include "base/cursor.h"

#define IL_TWO_BYTES 0x100 /* added to the second byte of an opcode that starts with 0xFE */

/* clang-format off */
enum il_opcode {
    IL_NOP = 0x00, IL_BREAK, IL_LDARG_0, IL_LDLOC_0 = 0x06, IL_STLOC_0 = 0x0A, IL_LDARG_S = 0x0E,
    IL_LDARGA_S, IL_STARG_S, IL_LDLOC_S, IL_LDLOCA_S, IL_STLOC_S, IL_LDNULL, IL_LDC_I4_M1,
    IL_LDC_I4_0, IL_LDC_I4_1, IL_LDC_I4_S = 0x1F, IL_LDC_I4, IL_LDC_I8, IL_LDC_R4, IL_LDC_R8,
    IL_DUP = 0x25, IL_POP, IL_JMP, IL_CALL, IL_CALLI, IL_RET, IL_BR_S,
    IL_BR = 0x38, IL_BRFALSE, IL_BRTRUE, IL_BEQ, IL_BGE, IL_BGT, IL_BLE, IL_BLT, IL_BNE_UN,
    IL_BGE_UN, IL_BGT_UN, IL_BLE_UN, IL_BLT_UN, IL_SWITCH,
    IL_LDIND_I1 = 0x46, IL_LDIND_U1, IL_LDIND_I2, IL_LDIND_U2, IL_LDIND_I4, IL_LDIND_U4,
    IL_LDIND_I8, IL_LDIND_I, IL_LDIND_R4, IL_LDIND_R8, IL_LDIND_REF,
    IL_STIND_REF = 0x51, IL_STIND_I1, IL_STIND_I2, IL_STIND_I4, IL_STIND_I8, IL_STIND_R4,
    IL_STIND_R8,
    IL_ADD = 0x58, IL_SUB, IL_MUL, IL_DIV, IL_DIV_UN, IL_REM, IL_REM_UN, IL_AND, IL_OR, IL_XOR,
    IL_SHL, IL_SHR, IL_SHR_UN, IL_NEG, IL_NOT,
    IL_CONV_I1 = 0x67, IL_CONV_I2, IL_CONV_I4, IL_CONV_I8, IL_CONV_R4, IL_CONV_R8, IL_CONV_U4,
    IL_CONV_U8,
    IL_CALLVIRT = 0x6F, IL_CPOBJ, IL_LDOBJ, IL_LDSTR, IL_NEWOBJ, IL_CASTCLASS, IL_ISINST,
    IL_CONV_R_UN,
    IL_UNBOX = 0x79, IL_THROW, IL_LDFLD, IL_LDFLDA, IL_STFLD, IL_LDSFLD, IL_LDSFLDA, IL_STSFLD,
    IL_STOBJ,
    IL_CONV_OVF_I1_UN = 0x82, IL_CONV_OVF_I2_UN, IL_CONV_OVF_I4_UN, IL_CONV_OVF_I8_UN,
    IL_CONV_OVF_U1_UN, IL_CONV_OVF_U2_UN, IL_CONV_OVF_U4_UN, IL_CONV_OVF_U8_UN, IL_CONV_OVF_I_UN,
    IL_CONV_OVF_U_UN,
    IL_BOX = 0x8C, IL_NEWARR, IL_LDLEN, IL_LDELEMA, IL_LDELEM_I1, IL_LDELEM_U1, IL_LDELEM_I2,
    IL_LDELEM_U2, IL_LDELEM_I4, IL_LDELEM_U4, IL_LDELEM_I8, IL_LDELEM_I, IL_LDELEM_R4,
    IL_LDELEM_R8, IL_LDELEM_REF,
    IL_STELEM_I = 0x9B, IL_STELEM_I1, IL_STELEM_I2, IL_STELEM_I4, IL_STELEM_I8, IL_STELEM_R4,
    IL_STELEM_R8, IL_STELEM_REF, IL_LDELEM, IL_STELEM, IL_UNBOX_ANY,
    IL_CONV_OVF_I1 = 0xB3, IL_CONV_OVF_U1, IL_CONV_OVF_I2, IL_CONV_OVF_U2, IL_CONV_OVF_I4,
    IL_CONV_OVF_U4, IL_CONV_OVF_I8, IL_CONV_OVF_U8,
    IL_REFANYVAL = 0xC2, IL_CKFINITE, IL_MKREFANY = 0xC6,
    IL_LDTOKEN = 0xD0, IL_CONV_U2, IL_CONV_U1, IL_CONV_I, IL_CONV_OVF_I, IL_CONV_OVF_U, IL_ADD_OVF,
    IL_ADD_OVF_UN, IL_MUL_OVF, IL_MUL_OVF_UN, IL_SUB_OVF, IL_SUB_OVF_UN, IL_ENDFINALLY, IL_LEAVE,
    IL_LEAVE_S, IL_STIND_I, IL_CONV_U,
    IL_PREFIX = 0xFE,
    IL_ARGLIST = IL_TWO_BYTES, IL_CEQ, IL_CGT, IL_CGT_UN, IL_CLT, IL_CLT_UN, IL_LDFTN, IL_LDVIRTFTN,
    IL_LDARG = IL_TWO_BYTES + 0x09, IL_LDARGA, IL_STARG, IL_LDLOC, IL_LDLOCA, IL_STLOC, IL_LOCALLOC,
    IL_ENDFILTER = IL_TWO_BYTES + 0x11, IL_UNALIGNED, IL_VOLATILE, IL_TAIL, IL_INITOBJ,
    IL_CONSTRAINED, IL_CPBLK, IL_INITBLK, IL_NO, IL_RETHROW,
    IL_SIZEOF = IL_TWO_BYTES + 0x1C, IL_REFANYTYPE, IL_READONLY,
    IL_OPCODE_LIMIT,
};
/* clang-format on */

struct il_instruction {
    enum il_opcode opcode;
    uint32_t offset, next;
    /* A number, the bits of a floating-point number, a token, a variable, a branch's target, or
     * the count of a switch's targets. */
    int64_t operand;
};

/* False if the instruction is cut short. Opcodes that do not exist decode with no operand. */
bool il_decode(struct bytes code, uint32_t offset, struct il_instruction *instruction);
int64_t il_switch_target(struct bytes code, const struct il_instruction *instruction,
                         uint32_t index);
bool il_has_token(enum il_opcode opcode);

static inline bool il_is_branch(enum il_opcode opcode)
{
    return (opcode >= IL_BR && opcode <= IL_BLT_UN) || opcode == IL_LEAVE;
}

/* Whether control never reaches the instruction that follows. */
static inline bool il_ends_flow(enum il_opcode opcode)
{
    return opcode == IL_BR || opcode == IL_LEAVE || opcode == IL_RET || opcode == IL_THROW ||
           opcode == IL_RETHROW || opcode == IL_ENDFINALLY || opcode == IL_ENDFILTER ||
           opcode == IL_JMP;
}
