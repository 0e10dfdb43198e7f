/* How passes visit the parts of a function. */
#pragma once

#include "aot/ir/operations.h"

static inline struct ir_instruction *ir_first(const struct ir_function *function, ir_label label)
{
    return &function->instructions.items[function->blocks.items[label].first];
}

static inline struct ir_instruction *ir_last(const struct ir_function *function, ir_label label)
{
    return ir_first(function, label) + function->blocks.items[label].count - 1;
}

static inline bool ir_is_rare(const struct ir_function *function, ir_label label)
{
    return function->blocks.items[label].order & IR_RARE;
}

static inline bool ir_starts_funclet(const struct ir_function *function, ir_label label)
{
    return function->regions.items[function->blocks.items[label].region].entry == label;
}

#define IR_EACH(instruction, function, label)                                                      \
    for (struct ir_instruction *instruction = ir_first(function, label),                           \
                               *last_ = ir_last(function, label);                                  \
         instruction <= last_; instruction++)

static inline ir_value ir_call_target(const struct ir_call *call)
{
    return call->arguments[call->signature.count];
}

static inline ir_value *ir_operands(struct ir_instruction *instruction)
{
    return instruction->op == IR_CALL ? instruction->call->arguments : instruction->operands;
}

static inline uint32_t ir_operand_count(const struct ir_instruction *instruction)
{
    if (instruction->op == IR_CALL)
        return instruction->call->signature.count + 1;
    return instruction->at.base ? 4 : 2;
}

/* `use` points to each field that holds a value which the instruction reads. */
#define IR_EACH_USE(use, instruction)                                                              \
    for (ir_value *use = ir_operands(instruction), *end_ = use + ir_operand_count(instruction);    \
         use < end_; use++)                                                                        \
        if (*use)

struct ir_labels {
    ir_label *items;
    uint32_t count;
};

/* Where control goes from the end of a block, exceptions aside. */
static inline struct ir_labels ir_successors(const struct ir_function *function, ir_label label)
{
    struct ir_instruction *end = ir_last(function, label);
    if (end->op == IR_SWITCH)
        return (struct ir_labels){end->table->labels, end->table->count + 1};
    return (struct ir_labels){end->targets, IR_OPERATIONS[end->op].targets};
}

static inline bool ir_is_register(const struct ir_function *function, ir_value value)
{
    return function->values.items[value].kind == IR_REGISTER;
}

static inline bool ir_is_constant(const struct ir_function *function, ir_value value)
{
    return function->values.items[value].kind == IR_CONSTANT;
}

/* The slot that `value` points into, or 0. */
static inline ir_slot ir_slot_of(const struct ir_function *function, ir_value value)
{
    return function->values.items[value].slot;
}

static inline int64_t ir_bits(const struct ir_function *function, ir_value value)
{
    return function->values.items[value].bits;
}

static inline uint32_t ir_word_count(const struct ir_layout *layout)
{
    return (layout->size + IR_WORD - 1) / IR_WORD;
}

/* IR_REF, IR_BYREF, or IR_I64 for a word that holds neither. */
static inline enum ir_type ir_word_type(const struct ir_layout *layout, uint32_t word)
{
    return layout->words && layout->words[word] ? layout->words[word] : IR_I64;
}

static inline bool ir_tests_equality(enum ir_condition condition)
{
    return condition == IR_EQ || condition == IR_NE;
}

/* The condition that holds with the operands exchanged. */
static inline enum ir_condition ir_swapped(enum ir_condition condition)
{
    static const uint8_t SWAPPED[] = {IR_EQ, IR_NE,    IR_GT,    IR_GE,    IR_LT,
                                      IR_LE, IR_GT_UN, IR_GE_UN, IR_LT_UN, IR_LE_UN};
    return SWAPPED[condition];
}

static inline enum ir_condition ir_negated(enum ir_condition condition, bool is_float)
{
    static const uint8_t INTEGERS[] = {IR_NE, IR_EQ,    IR_GE,    IR_GT,    IR_LE,
                                       IR_LT, IR_GE_UN, IR_GT_UN, IR_LE_UN, IR_LT_UN};
    static const uint8_t FLOATS[] = {IR_NE,    IR_EQ, IR_GE_UN, IR_GT_UN, IR_LE_UN,
                                     IR_LT_UN, IR_GE, IR_GT,    IR_LE,    IR_LT};
    return (is_float ? FLOATS : INTEGERS)[condition];
}

/* Whether it has a check that calls one of the throwing helpers. */
static inline bool ir_may_throw_by_itself(const struct ir_instruction *instruction)
{
    bool divides = instruction->op == IR_DIV || instruction->op == IR_REM;
    return instruction->flags & IR_CHECKED || instruction->op == IR_RANGE_CHECK ||
           (divides && !ir_is_float(instruction->type) && !(instruction->flags & IR_NO_FAULT));
}

/* Reduces an instruction whose result nothing reads to its other effects. A volatile load stays
 * volatile as a null check. */
static inline void ir_drop_result(struct ir_instruction *instruction)
{
    enum ir_op op = instruction->op;
    if (op == IR_CALL) {
        instruction->result = 0;
    } else if (op == IR_LOAD && !(instruction->flags & IR_NO_FAULT)) {
        instruction->op = IR_NULL_CHECK;
        instruction->result = 0;
    } else if (ir_op_is(op, IR_NO_EFFECT) && !ir_may_throw_by_itself(instruction)) {
        *instruction = (struct ir_instruction){IR_NOP};
    }
}
