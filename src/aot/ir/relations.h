/* What is known of value numbers in a block: which are not null, which are not negative, and how
 * they compare. A walk down the dominator tree learns facts, and takes them back as it returns. */
#pragma once

#include "aot/ir/ir.h"
#include "base/hash.h"

/* Equal numbers stand for equal values. They count from 1. */
typedef uint32_t value_number;

enum quality {
    NOT_NULL,
    NATURAL,     /* an IR_I32 that is not negative */
    BELOW_LIMIT, /* an IR_I32 to which 1 can be added */
};

/* A zeroed one is ready. */
struct relations {
    struct map known;
    u64_vec learnt; /* the keys, oldest first */
};

void relations_free(struct relations *relations);
/* Forgets all but the first `count` of `learnt`. */
void relations_rewind(struct relations *relations, size_t count);

bool has_quality(const struct relations *relations, enum quality quality, value_number number);
void learn_quality(struct relations *relations, enum quality quality, value_number number);
/* These two are for integers and pointers. */
bool is_related(const struct relations *relations, enum ir_condition condition, value_number a,
                value_number b);
void learn_relation(struct relations *relations, enum ir_condition condition, value_number a,
                    value_number b);
/* What follows from that for two IR_I32. */
void learn_bounds(struct relations *relations, enum ir_condition condition, value_number a,
                  value_number b);
