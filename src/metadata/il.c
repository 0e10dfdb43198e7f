#include "metadata/il.h"

/* How an opcode is decoded. A table is faster than a switch, whose jump would be mispredicted. */
struct form {
    uint8_t size; /* of the operand */
    bool is_signed, is_token, is_branch;
    bool is_numbered; /* the operand is the opcode less `zero` */
    uint8_t zero;
    int16_t step; /* to the general form, from the opcode or else from `zero` */
};

#define NUMBERED(first, general)                                                                   \
    {                                                                                              \
        .is_numbered = true, .zero = (first), .step = (general) - (first)                          \
    }
#define BRANCH(bytes, to_general)                                                                  \
    {                                                                                              \
        bytes, .is_signed = true, .is_branch = true, .step = (to_general)                          \
    }
#define TOKEN                                                                                      \
    {                                                                                              \
        4, .is_token = true                                                                        \
    }

/* clang-format off */
static const struct form FORMS[IL_TWO_BYTES + 256] = {
    [IL_LDARG_0 ... IL_LDLOC_0 - 1] = NUMBERED(IL_LDARG_0, IL_LDARG),
    [IL_LDLOC_0 ... IL_STLOC_0 - 1] = NUMBERED(IL_LDLOC_0, IL_LDLOC),
    [IL_STLOC_0 ... IL_LDARG_S - 1] = NUMBERED(IL_STLOC_0, IL_STLOC),
    [IL_LDARG_S ... IL_STLOC_S] = {1, .step = IL_LDARG - IL_LDARG_S},
    [IL_LDC_I4_M1 ... IL_LDC_I4_S - 1] = NUMBERED(IL_LDC_I4_0, IL_LDC_I4),
    [IL_LDC_I4_S] = {1, true, .step = IL_LDC_I4 - IL_LDC_I4_S},
    [IL_LDC_I4] = {4, true}, [IL_LDC_R4] = {4, true},
    [IL_LDC_I8] = {8, true}, [IL_LDC_R8] = {8, true},
    [IL_BR_S ... IL_BR - 1] = BRANCH(1, IL_BR - IL_BR_S),
    [IL_LEAVE_S] = BRANCH(1, IL_LEAVE - IL_LEAVE_S),
    [IL_BR ... IL_BLT_UN] = BRANCH(4, 0), [IL_LEAVE] = BRANCH(4, 0),
    [IL_SWITCH] = {4},
    [IL_LDARG ... IL_STLOC] = {2},
    [IL_UNALIGNED] = {1}, [IL_NO] = {1},
    [IL_JMP ... IL_CALLI] = TOKEN, [IL_CALLVIRT ... IL_ISINST] = TOKEN, [IL_UNBOX] = TOKEN,
    [IL_LDFLD ... IL_STOBJ] = TOKEN, [IL_BOX] = TOKEN, [IL_NEWARR] = TOKEN, [IL_LDELEMA] = TOKEN,
    [IL_LDELEM ... IL_UNBOX_ANY] = TOKEN, [IL_REFANYVAL] = TOKEN, [IL_MKREFANY] = TOKEN,
    [IL_LDTOKEN] = TOKEN, [IL_LDFTN] = TOKEN, [IL_LDVIRTFTN] = TOKEN, [IL_INITOBJ] = TOKEN,
    [IL_CONSTRAINED] = TOKEN, [IL_SIZEOF] = TOKEN,
};
/* clang-format on */

/* Reads four bytes whatever the size, repeating the last of the code where they run out. */
static int64_t operand_at(struct bytes code, size_t offset, struct form form)
{
    if (form.size == sizeof(int64_t)) {
        int64_t number;
        memcpy(&number, code.data + offset, sizeof number);
        return number;
    }
    uint64_t bits = 0, all = (uint64_t)1 << 8 * form.size, sign = all / 2 * form.is_signed;
    for (size_t i = 0; i < sizeof(uint32_t); i++)
        bits |= (uint64_t)code.data[MIN_OF(offset + i, code.size - 1)] << 8 * i;
    return (int64_t)(((bits & (all - 1)) ^ sign) - sign);
}

bool il_decode(struct bytes code, uint32_t offset, struct il_instruction *instruction)
{
    struct cursor in = cursor_over(code, 0);
    cursor_skip(&in, offset);
    int opcode = cursor_u8(&in);
    if (opcode == IL_PREFIX)
        opcode = IL_TWO_BYTES + cursor_u8(&in);
    struct form form = FORMS[opcode];
    size_t start = cursor_position(&in);
    cursor_skip(&in, form.size);
    int64_t operand = cursor_ok(&in) ? operand_at(code, start, form) : 0;
    if (opcode == IL_SWITCH)
        cursor_skip(&in, operand * sizeof(int32_t));
    uint32_t next = cursor_position(&in);
    int number = (opcode - form.zero) * form.is_numbered;
    *instruction = (struct il_instruction){opcode - number + form.step, offset, next,
                                           operand + number + (int64_t)next * form.is_branch};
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
    return FORMS[opcode].is_token;
}
