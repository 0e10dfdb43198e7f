/* Arithmetic, conversions and comparisons, with the operand rules of ECMA-335 III.1.5. */
#include "aot/lower/state.h"

#include <limits.h>

struct operands {
    ir_value a, b;
    enum ir_type type; /* IR_I64 for any pair of pointers or native integers */
    bool a_points, b_points;
};

static ir_value widen(struct lowering *lowering, struct value value, bool is_unsigned)
{
    int64_t bits;
    if (value.type != IR_I32)
        return value.ir;
    if (is_unsigned && !(lower_is_constant(lowering, value.ir, &bits) && bits >= 0))
        lower_decline(lowering, "it mixes unsigned int32 and native operands");
    return lower_coerce(lowering, value, IR_I64);
}

static struct operands pair_of(struct lowering *lowering, struct value a, struct value b,
                               bool is_unsigned)
{
    if (ir_is_float(a.type) || ir_is_float(b.type)) {
        enum ir_type type = a.type == b.type ? a.type : IR_F64;
        ir_value first = lower_coerce(lowering, a, type);
        return (struct operands){first, lower_coerce(lowering, b, type), type};
    }
    if (a.type == IR_STRUCT || b.type == IR_STRUCT)
        lower_decline(lowering, MALFORMED);
    if (a.type == IR_I32 && b.type == IR_I32)
        return (struct operands){a.ir, b.ir, IR_I32};
    ir_value first = widen(lowering, a, is_unsigned);
    return (struct operands){first, widen(lowering, b, is_unsigned), IR_I64, ir_is_pointer(a.type),
                             ir_is_pointer(b.type)};
}

static struct operands pop_pair(struct lowering *lowering, bool is_unsigned)
{
    struct value b = lower_pop(lowering);
    return pair_of(lowering, lower_pop(lowering), b, is_unsigned);
}

static void lower_shift(struct lowering *lowering, enum ir_op op, unsigned flags)
{
    struct value count = lower_pop(lowering), value = lower_pop(lowering);
    enum ir_type type = value.type == IR_I32 ? IR_I32 : IR_I64;
    ir_value shifted = lower_coerce(lowering, value, type);
    lower_push(lowering, ir_binary(&lowering->function, op, type, shifted,
                                   lower_coerce(lowering, count, type), flags));
}

/* Such a division becomes a multiplication, which the quotient of the same numbers could share. */
static bool is_worth_sharing(const struct ir_function *function, ir_value divisor)
{
    struct ir_value_info info = function->values.items[divisor];
    return info.kind == IR_CONSTANT && info.bits > 0 && (info.bits & (info.bits - 1));
}

static ir_value remainder_by_quotient(struct ir_function *function, struct operands pair,
                                      unsigned flags)
{
    ir_value quotient = ir_binary(function, IR_DIV, pair.type, pair.a, pair.b, flags);
    ir_value multiple = ir_binary(function, IR_MUL, pair.type, quotient, pair.b, 0);
    return ir_binary(function, IR_SUB, pair.type, pair.a, multiple, 0);
}

void lower_binary(struct lowering *lowering)
{
    enum { CHECKED_UNSIGNED = IR_CHECKED | IR_UNSIGNED };
    static const struct {
        uint8_t op, flags;
    } OPERATIONS[] = {
        [IL_ADD] = {IR_ADD},
        [IL_SUB] = {IR_SUB},
        [IL_MUL] = {IR_MUL},
        [IL_DIV] = {IR_DIV},
        [IL_DIV_UN] = {IR_DIV, IR_UNSIGNED},
        [IL_REM] = {IR_REM},
        [IL_REM_UN] = {IR_REM, IR_UNSIGNED},
        [IL_AND] = {IR_AND},
        [IL_OR] = {IR_OR},
        [IL_XOR] = {IR_XOR},
        [IL_SHL] = {IR_SHL},
        [IL_SHR] = {IR_SHR},
        [IL_SHR_UN] = {IR_SHR, IR_UNSIGNED},
        [IL_ADD_OVF] = {IR_ADD, IR_CHECKED},
        [IL_ADD_OVF_UN] = {IR_ADD, CHECKED_UNSIGNED},
        [IL_MUL_OVF] = {IR_MUL, IR_CHECKED},
        [IL_MUL_OVF_UN] = {IR_MUL, CHECKED_UNSIGNED},
        [IL_SUB_OVF] = {IR_SUB, IR_CHECKED},
        [IL_SUB_OVF_UN] = {IR_SUB, CHECKED_UNSIGNED},
    };
    enum ir_op op = OPERATIONS[lowering->frame->instruction.opcode].op;
    unsigned flags = OPERATIONS[lowering->frame->instruction.opcode].flags;
    if (op == IR_SHL || op == IR_SHR) {
        lower_shift(lowering, op, flags);
        return;
    }
    struct operands pair = pop_pair(lowering, flags == CHECKED_UNSIGNED);
    enum ir_type type = pair.type;
    if (ir_is_float(type) && (flags || op > IR_REM))
        lower_decline(lowering, MALFORMED);
    if (ir_is_float(type) && op == IR_REM) {
        enum routine routine = type == IR_F32 ? ROUTINE_REMAINDER_F32 : ROUTINE_REMAINDER_F64;
        lower_push(lowering, LOWER_ROUTINE(lowering, routine, type, pair.a, pair.b));
        return;
    }
    if (op == IR_REM && is_worth_sharing(&lowering->function, pair.b)) {
        lower_push(lowering, remainder_by_quotient(&lowering->function, pair, flags));
        return;
    }
    if ((op == IR_ADD && pair.a_points != pair.b_points) ||
        (op == IR_SUB && pair.a_points && !pair.b_points))
        type = IR_BYREF;
    lower_push(lowering, ir_binary(&lowering->function, op, type, pair.a, pair.b, flags));
}

static void check_finite(struct lowering *lowering, struct value value)
{
    struct ir_function *function = &lowering->function;
    ir_value difference = ir_binary(function, IR_SUB, value.type, value.ir, value.ir, 0);
    ir_label after =
        lower_if(lowering, IR_NE, difference, ir_float_constant(function, value.type, 0));
    LOWER_ROUTINE(lowering, ROUTINE_THROW_OVERFLOW, IR_VOID, 0);
    lower_end_if(lowering, after);
}

void lower_unary(struct lowering *lowering)
{
    enum il_opcode opcode = lowering->frame->instruction.opcode;
    struct value value = lower_pop(lowering);
    bool is_float = ir_is_float(value.type);
    if (opcode == (is_float ? IL_NOT : IL_CKFINITE))
        lower_decline(lowering, MALFORMED);
    if (opcode == IL_CKFINITE) {
        check_finite(lowering, value);
        lower_push_value(lowering, value);
        return;
    }
    ir_value operand =
        is_float || value.type == IR_I32 ? value.ir : lower_coerce(lowering, value, IR_I64);
    lower_push(lowering,
               ir_unary(&lowering->function, opcode == IL_NEG ? IR_NEG : IR_NOT, operand));
}

struct conversion {
    uint8_t type, flags;
};

static struct conversion conversion_of(enum il_opcode opcode)
{
    enum { TO_U = IR_TO_UNSIGNED, OVF = IR_CHECKED, OVF_UN = IR_CHECKED | IR_UNSIGNED };
    /* clang-format off */
    static const struct conversion CONVERSIONS[] = {
        [IL_CONV_I1] = {IR_I8}, [IL_CONV_U1] = {IR_U8}, [IL_CONV_I2] = {IR_I16},
        [IL_CONV_U2] = {IR_U16}, [IL_CONV_I4] = {IR_I32}, [IL_CONV_U4] = {IR_I32, TO_U},
        [IL_CONV_I8] = {IR_I64}, [IL_CONV_U8] = {IR_I64, TO_U | IR_UNSIGNED},
        [IL_CONV_I] = {IR_I64}, [IL_CONV_U] = {IR_I64, TO_U | IR_UNSIGNED},
        [IL_CONV_R4] = {IR_F32}, [IL_CONV_R8] = {IR_F64}, [IL_CONV_R_UN] = {IR_F64, IR_UNSIGNED},
        [IL_CONV_OVF_I1] = {IR_I8, OVF}, [IL_CONV_OVF_I1_UN] = {IR_I8, OVF_UN},
        [IL_CONV_OVF_U1] = {IR_U8, OVF}, [IL_CONV_OVF_U1_UN] = {IR_U8, OVF_UN},
        [IL_CONV_OVF_I2] = {IR_I16, OVF}, [IL_CONV_OVF_I2_UN] = {IR_I16, OVF_UN},
        [IL_CONV_OVF_U2] = {IR_U16, OVF}, [IL_CONV_OVF_U2_UN] = {IR_U16, OVF_UN},
        [IL_CONV_OVF_I4] = {IR_I32, OVF}, [IL_CONV_OVF_I4_UN] = {IR_I32, OVF_UN},
        [IL_CONV_OVF_U4] = {IR_I32, OVF | TO_U}, [IL_CONV_OVF_U4_UN] = {IR_I32, OVF_UN | TO_U},
        [IL_CONV_OVF_I8] = {IR_I64, OVF}, [IL_CONV_OVF_I8_UN] = {IR_I64, OVF_UN},
        [IL_CONV_OVF_U8] = {IR_I64, OVF | TO_U}, [IL_CONV_OVF_U8_UN] = {IR_I64, OVF_UN | TO_U},
        [IL_CONV_OVF_I] = {IR_I64, OVF}, [IL_CONV_OVF_I_UN] = {IR_I64, OVF_UN},
        [IL_CONV_OVF_U] = {IR_I64, OVF | TO_U}, [IL_CONV_OVF_U_UN] = {IR_I64, OVF_UN | TO_U},
    };
    /* clang-format on */
    return CONVERSIONS[opcode];
}

static void limit(struct lowering *lowering, ir_value number, enum ir_condition beyond,
                  int32_t bound)
{
    ir_value constant = lower_integer(lowering, IR_I32, bound);
    ir_label after = lower_if(lowering, beyond, number, constant);
    ir_assign(&lowering->function, number, constant);
    lower_end_if(lowering, after);
}

static ir_value saturated(struct lowering *lowering, ir_value real, enum ir_type small)
{
    struct ir_function *function = &lowering->function;
    int32_t count = 1 << CHAR_BIT * ir_size_of(small);
    int32_t least = small == IR_I8 || small == IR_I16 ? -count / 2 : 0;
    ir_value number = ir_move(function, IR_I32, ir_convert(function, IR_I32, real, 0));
    limit(lowering, number, IR_LT, least);
    limit(lowering, number, IR_GT, least + count - 1);
    return ir_move(function, IR_I32, number);
}

void lower_conversion(struct lowering *lowering)
{
    enum il_opcode opcode = lowering->frame->instruction.opcode;
    struct conversion conversion = conversion_of(opcode);
    struct value value = lower_pop(lowering);
    /* IL has no unsigned conversion to float32, so the JIT reads this pair as one, and rounds once.
     */
    struct il_instruction next;
    if (opcode == IL_CONV_R_UN && lower_next_is(lowering, IL_CONV_R4, &next))
        conversion.type = IR_F32;
    if (ir_is_float(value.type))
        conversion.flags &= ~IR_UNSIGNED;
    else if (value.type != IR_I32)
        value = (struct value){lower_coerce(lowering, value, IR_I64), IR_I64};
    int64_t bits;
    if (value.type == conversion.type && !(conversion.flags & IR_CHECKED))
        lower_push_value(lowering, value);
    else if (ir_is_float(value.type) && ir_is_small(conversion.type) &&
             !(conversion.flags & IR_CHECKED) && lowering->runtime->saturates_small_integers)
        lower_push(lowering, saturated(lowering, value.ir, conversion.type));
    else if (conversion.type == IR_I64 && lower_is_constant(lowering, value.ir, &bits) && bits >= 0)
        lower_push(lowering, lower_integer(lowering, IR_I64, bits));
    else
        lower_push(lowering,
                   ir_convert(&lowering->function, conversion.type, value.ir, conversion.flags));
}

/* 0 or 1, or -1 unless both operands are integer constants. */
static int outcome_of(struct lowering *lowering, enum ir_condition condition, struct operands pair)
{
    int64_t a, b;
    if (!lower_is_constant(lowering, pair.a, &a) || !lower_is_constant(lowering, pair.b, &b))
        return -1;
    int order = condition >= IR_LT_UN ? ORDER_OF((uint64_t)a, (uint64_t)b) : ORDER_OF(a, b);
    switch (condition) {
    case IR_EQ:
        return order == 0;
    case IR_NE:
        return order != 0;
    case IR_LT:
    case IR_LT_UN:
        return order < 0;
    case IR_LE:
    case IR_LE_UN:
        return order <= 0;
    case IR_GT:
    case IR_GT_UN:
        return order > 0;
    default:
        return order >= 0;
    }
}

void lower_comparison(struct lowering *lowering)
{
    static const uint8_t CONDITIONS[] = {IR_EQ, IR_GT, IR_GT_UN, IR_LT, IR_LT_UN};
    enum ir_condition condition = CONDITIONS[lowering->frame->instruction.opcode - IL_CEQ];
    struct operands pair = pop_pair(lowering, condition >= IR_LT_UN);
    int outcome = outcome_of(lowering, condition, pair);
    if (outcome >= 0)
        lower_push_int(lowering, outcome);
    else
        lower_push(lowering, ir_compare(&lowering->function, condition, pair.a, pair.b));
}

struct block *lower_branch(struct lowering *lowering)
{
    static const uint8_t CONDITIONS[] = {IR_EQ, IR_NE, IR_EQ,    IR_GE,    IR_GT,    IR_LE,
                                         IR_LT, IR_NE, IR_GE_UN, IR_GT_UN, IR_LE_UN, IR_LT_UN};
    const struct il_instruction *instruction = &lowering->frame->instruction;
    enum ir_condition condition = CONDITIONS[instruction->opcode - IL_BRFALSE];
    struct operands pair;
    if (instruction->opcode <= IL_BRTRUE) {
        struct value value = lower_pop(lowering);
        if (value.type > IR_BYREF)
            lower_decline(lowering, MALFORMED);
        pair = (struct operands){value.ir, lower_integer(lowering, value.type, 0)};
    } else {
        pair = pop_pair(lowering, instruction->opcode >= IL_BNE_UN);
    }
    struct block *taken = successor_at(lowering, instruction->operand);
    struct block *untaken = successor_at(lowering, instruction->next);
    int outcome = outcome_of(lowering, condition, pair);
    if (outcome >= 0)
        return outcome ? taken : untaken;
    ir_label if_true = reach(lowering, taken);
    ir_branch(&lowering->function, condition, pair.a, pair.b, if_true, reach(lowering, untaken));
    return NULL;
}
