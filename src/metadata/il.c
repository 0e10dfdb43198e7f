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

/* The longest instruction but a switch. */
enum { MOST_BYTES = 2 + sizeof(int64_t) };

/* Reads eight bytes whatever the size, since a branch on that would often be guessed wrong. */
static int64_t operand_at(const uint8_t *bytes, struct form form)
{
    uint64_t bits;
    memcpy(&bits, bytes, sizeof bits);
    uint64_t all = (uint64_t)1 << 4 * form.size << 4 * form.size; /* 0 for 2 to the 64th */
    uint64_t sign = all / 2 * form.is_signed;
    return (int64_t)(((bits & (all - 1)) ^ sign) - sign);
}

bool il_decode(struct bytes code, uint32_t offset, struct il_instruction *instruction)
{
    size_t left = offset < code.size ? code.size - offset : 0;
    uint8_t padded[MOST_BYTES] = {0};
    for (size_t i = 0; left < MOST_BYTES && i < left; i++)
        padded[i] = code.data[offset + i];
    const uint8_t *bytes = left < MOST_BYTES ? padded : code.data + offset;
    bool has_prefix = *bytes == IL_PREFIX;
    int opcode = has_prefix ? IL_TWO_BYTES + bytes[1] : *bytes;
    struct form form = FORMS[opcode];
    int64_t operand = operand_at(bytes + 1 + has_prefix, form);
    uint64_t size =
        1 + has_prefix + form.size + (opcode == IL_SWITCH ? operand * sizeof(int32_t) : 0);
    uint32_t next = size <= left ? offset + size : code.size;
    int number = (opcode - form.zero) * form.is_numbered;
    *instruction = (struct il_instruction){opcode - number + form.step, offset, next,
                                           operand + number + (int64_t)next * form.is_branch};
    return size <= left;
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
