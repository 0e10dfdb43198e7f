#include "aot/ir/relations.h"

#include "aot/ir/walk.h"

enum { NUMBER_BITS = 28, FIRST_QUALITY = IR_GE_UN + 1 };

void relations_free(struct relations *relations)
{
    map_free(&relations->known);
    vec_free(&relations->learnt);
}

void relations_rewind(struct relations *relations, size_t count)
{
    while (relations->learnt.count > count)
        *map_slot(&relations->known, relations->learnt.items[--relations->learnt.count]) = false;
}

static uint64_t key_of(unsigned kind, value_number a, value_number b)
{
    return ((uint64_t)kind << NUMBER_BITS | a) << NUMBER_BITS | b;
}

static uint64_t key_of_relation(enum ir_condition condition, value_number a, value_number b)
{
    return a <= b ? key_of(condition, a, b) : key_of(ir_swapped(condition), b, a);
}

static void learn(struct relations *relations, uint64_t key)
{
    uint64_t *is_known = map_slot(&relations->known, key);
    if (!*is_known)
        vec_push(&relations->learnt, key);
    *is_known = true;
}

bool has_quality(const struct relations *relations, enum quality quality, value_number number)
{
    return map_get(&relations->known, key_of(FIRST_QUALITY + quality, number, 0));
}

void learn_quality(struct relations *relations, enum quality quality, value_number number)
{
    learn(relations, key_of(FIRST_QUALITY + quality, number, 0));
}

bool is_related(const struct relations *relations, enum ir_condition condition, value_number a,
                value_number b)
{
    return map_get(&relations->known, key_of_relation(condition, a, b));
}

void learn_relation(struct relations *relations, enum ir_condition condition, value_number a,
                    value_number b)
{
    learn(relations, key_of_relation(condition, a, b));
}

void learn_bounds(struct relations *relations, enum ir_condition condition, value_number a,
                  value_number b)
{
    switch (condition) {
    case IR_LT:
    case IR_LE:
        if (condition == IR_LT || has_quality(relations, BELOW_LIMIT, b))
            learn_quality(relations, BELOW_LIMIT, a);
        if (!has_quality(relations, NATURAL, a))
            return;
        learn_quality(relations, NATURAL, b);
        learn_relation(relations, condition == IR_LT ? IR_LT_UN : IR_LE_UN, a, b);
        return;
    case IR_LT_UN:
        if (!has_quality(relations, NATURAL, b))
            return;
        learn_quality(relations, NATURAL, a);
        learn_quality(relations, BELOW_LIMIT, a);
        learn_relation(relations, IR_LT, a, b);
        return;
    case IR_GT:
    case IR_GE:
    case IR_GT_UN:
        learn_bounds(relations, ir_swapped(condition), b, a);
        return;
    default:
        return;
    }
}
