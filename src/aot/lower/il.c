#include "aot/lower/il.h"

enum operand {
    NONE,
    IMPLIED_VARIABLE,
    IMPLIED_NUMBER,
    VARIABLE_8,
    SHORT_BRANCH,
    NUMBER_8,
    UNSIGNED_8,
    UNSIGNED_16,
    NUMBER_32,
    NUMBER_64,
    TOKEN,
    BRANCH,
    TARGETS,
};

/* clang-format off */
static const uint8_t OPERANDS[IL_TWO_BYTES + 256] = {
    [IL_LDARG_0 ... IL_LDARG_S - 1] = IMPLIED_VARIABLE,
    [IL_LDARG_S ... IL_STLOC_S] = VARIABLE_8,
    [IL_LDC_I4_M1 ... IL_LDC_I4_S - 1] = IMPLIED_NUMBER,
    [IL_LDC_I4_S] = NUMBER_8,
    [IL_LDC_I4] = NUMBER_32, [IL_LDC_R4] = NUMBER_32,
    [IL_LDC_I8] = NUMBER_64, [IL_LDC_R8] = NUMBER_64,
    [IL_BR_S ... IL_BR - 1] = SHORT_BRANCH, [IL_LEAVE_S] = SHORT_BRANCH,
    [IL_BR ... IL_BLT_UN] = BRANCH, [IL_LEAVE] = BRANCH,
    [IL_SWITCH] = TARGETS,
    [IL_LDARG ... IL_STLOC] = UNSIGNED_16,
    [IL_UNALIGNED] = UNSIGNED_8, [IL_NO] = UNSIGNED_8,
    [IL_JMP ... IL_CALLI] = TOKEN, [IL_CALLVIRT ... IL_ISINST] = TOKEN, [IL_UNBOX] = TOKEN,
    [IL_LDFLD ... IL_STOBJ] = TOKEN, [IL_BOX] = TOKEN, [IL_NEWARR] = TOKEN, [IL_LDELEMA] = TOKEN,
    [IL_LDELEM ... IL_UNBOX_ANY] = TOKEN, [IL_REFANYVAL] = TOKEN, [IL_MKREFANY] = TOKEN,
    [IL_LDTOKEN] = TOKEN, [IL_LDFTN] = TOKEN, [IL_LDVIRTFTN] = TOKEN, [IL_INITOBJ] = TOKEN,
    [IL_CONSTRAINED] = TOKEN, [IL_SIZEOF] = TOKEN,
};
/* clang-format on */

static int64_t read_operand(struct cursor *in, unsigned *opcode)
{
    static const enum il_opcode NUMBERED[] = {IL_LDARG, IL_LDLOC, IL_STLOC};
    enum { FORMS_OF_EACH = 4 };
    unsigned encoded = *opcode;
    switch (OPERANDS[encoded]) {
    case IMPLIED_VARIABLE:
        *opcode = NUMBERED[(encoded - IL_LDARG_0) / FORMS_OF_EACH];
        return (encoded - IL_LDARG_0) % FORMS_OF_EACH;
    case IMPLIED_NUMBER:
        *opcode = IL_LDC_I4;
        return (int)encoded - IL_LDC_I4_0;
    case VARIABLE_8:
        *opcode += IL_LDARG - IL_LDARG_S;
        return cursor_u8(in);
    case SHORT_BRANCH:
        *opcode = encoded == IL_LEAVE_S ? IL_LEAVE : encoded + IL_BR - IL_BR_S;
        return (int8_t)cursor_u8(in);
    case NUMBER_8:
        *opcode = IL_LDC_I4;
        return (int8_t)cursor_u8(in);
    case UNSIGNED_8:
        return cursor_u8(in);
    case UNSIGNED_16:
        return cursor_u16(in);
    case NUMBER_32:
    case BRANCH:
        return (int32_t)cursor_u32(in);
    case NUMBER_64:
        return (int64_t)cursor_u64(in);
    case TOKEN:
    case TARGETS:
        return cursor_u32(in);
    default:
        return 0;
    }
}

bool il_decode(struct bytes code, uint32_t offset, struct il_instruction *instruction)
{
    struct cursor in = cursor_over(code, 0);
    cursor_skip(&in, offset);
    unsigned opcode = cursor_u8(&in);
    if (opcode == IL_PREFIX)
        opcode = IL_TWO_BYTES + cursor_u8(&in);
    int64_t operand = read_operand(&in, &opcode);
    if (opcode == IL_SWITCH)
        cursor_skip(&in, operand * sizeof(int32_t));
    uint32_t next = cursor_position(&in);
    if (il_is_branch(opcode))
        operand += next;
    *instruction = (struct il_instruction){opcode, offset, next, operand};
    return cursor_ok(&in);
}

int64_t il_switch_target(struct bytes code, const struct il_instruction *instruction,
                         uint32_t index)
{
    int32_t distance;
    size_t from_end = (instruction->operand - index) * sizeof distance;
    memcpy(&distance, code.data + instruction->next - from_end, sizeof distance);
    return (int64_t)instruction->next + distance;
}

bool il_has_token(enum il_opcode opcode)
{
    return OPERANDS[opcode] == TOKEN;
}
