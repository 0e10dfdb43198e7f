#include "aot/ir/liveness.h"

#include "aot/ir/walk.h"

enum set { LIVE_IN, LIVE_OUT, ASSIGNED, SETS_PER_BLOCK };
enum { MOST_SET_WORDS = 4 << 20 };

void liveness_free(struct liveness *live)
{
    vec_free(&live->values);
    vec_free(&live->globals);
    vec_free(&live->sets);
    vec_free(&live->reads);
    vec_free(&live->writes);
}

static uint64_t *set_of(const struct liveness *live, uint32_t position, enum set set)
{
    return live->sets.items + ((size_t)position * SETS_PER_BLOCK + set) * live->words;
}

const uint64_t *liveness_in(const struct liveness *live, uint32_t position)
{
    return set_of(live, position, LIVE_IN);
}

const uint64_t *liveness_out(const struct liveness *live, uint32_t position)
{
    return set_of(live, position, LIVE_OUT);
}

bool liveness_is_out(const struct liveness *live, uint32_t position, ir_value value)
{
    struct live_value facts = live->values.items[value];
    uint32_t bit = facts.global - 1;
    return facts.shared || (facts.global && liveness_out(live, position)[bit / 64] >> bit % 64 & 1);
}

const uint64_t *liveness_assigned(const struct liveness *live, uint32_t position)
{
    return set_of(live, position, ASSIGNED);
}

uint32_t liveness_next(const struct liveness *live, const uint64_t *set, uint32_t bit)
{
    for (; bit < live->globals.count; bit = (bit | 63) + 1) {
        uint64_t rest = set[bit / 64] >> bit % 64;
        if (rest)
            return bit + __builtin_ctzll(rest);
    }
    return live->globals.count;
}

/* Scanning lists the values that each block reads before it assigns them, and those that it
 * assigns, since it is not yet known which have bits. An item is written in any case and kept by
 * counting it: a branch there would often be guessed wrong. A block goes by its position
 * plus one. */
struct scan {
    struct live_value *values;
    uint64_t *reads, *writes;
    uint32_t block;
};

static inline void scan_use(struct scan *scan, ir_value use)
{
    struct live_value *value = &scan->values[use];
    value->uses++;
    *scan->reads = (uint64_t)scan->block << 32 | use;
    scan->reads += value->assigned_in < scan->block;
}

static inline void scan_result(struct scan *scan, ir_value result)
{
    struct live_value *value = &scan->values[result];
    value->assigned_in = MAX_OF(value->assigned_in, scan->block);
    value->assignments += result != 0;
    *scan->writes = (uint64_t)scan->block << 32 | result;
    scan->writes += result != 0;
}

static void scan_block(struct liveness *live, const struct ir_function *function, ir_label label,
                       uint32_t position)
{
    size_t count = function->blocks.items[label].count;
    vec_reserve(&live->reads, live->reads.count + IR_OPERANDS * count + function->argument_count);
    vec_reserve(&live->writes, live->writes.count + count);
    struct scan scan = {live->values.items, live->reads.items + live->reads.count,
                        live->writes.items + live->writes.count, position + 1};
    IR_EACH (instruction, function, label) {
        if (instruction->op == IR_CALL)
            for (uint32_t i = 0; i <= instruction->call->signature.count; i++)
                scan_use(&scan, instruction->call->arguments[i]);
        else
            for (size_t i = 0; i < IR_OPERANDS; i++)
                scan_use(&scan, instruction->operands[i]);
        scan_result(&scan, instruction->result);
    }
    live->reads.count = scan.reads - live->reads.items;
    live->writes.count = scan.writes - live->writes.items;
}

static void scan_function(struct liveness *live, const struct ir_function *function,
                          const struct flow *flow)
{
    live->values.count = live->reads.count = live->writes.count = 0;
    vec_reserve(&live->values, function->values.count);
    live->values.count = function->values.count;
    /* What is no register counts as assigned in every block. */
    for (ir_value value = 0; value < function->values.count; value++)
        live->values.items[value] =
            (struct live_value){.assigned_in = ir_is_register(function, value) ? 0 : UINT32_MAX};
    live->values.items[0].assigned_in = UINT32_MAX;
    for (uint32_t position = 0; position < flow->order.count; position++)
        scan_block(live, function, flow->order.items[position], position);
}

static void number_globals(struct liveness *live)
{
    vec_reserve(&live->globals, live->reads.count + 1);
    uint32_t count = 0;
    VEC_EACH (read, &live->reads) {
        struct live_value *value = &live->values.items[(uint32_t)*read];
        live->globals.items[count] = (uint32_t)*read;
        count += !value->global;
        value->global = value->global ? value->global : count;
    }
    live->globals.count = count;
}

static void fill_sets(struct liveness *live, const u64_vec *items, enum set set)
{
    VEC_EACH (item, items) {
        uint32_t global = live->values.items[(uint32_t)*item].global, bit = global - (global != 0);
        set_of(live, (*item >> 32) - 1, set)[bit / 64] |= (uint64_t)(global != 0) << bit % 64;
    }
}

static bool flow_back(struct liveness *live, const struct ir_function *function,
                      const struct flow *flow, uint32_t position)
{
    uint64_t *in = set_of(live, position, LIVE_IN), *out = set_of(live, position, LIVE_OUT);
    const uint64_t *assigned = set_of(live, position, ASSIGNED);
    struct ir_labels next = ir_successors(function, flow->order.items[position]);
    for (uint32_t n = 0; n < next.count; n++) {
        const uint64_t *wanted = set_of(live, flow->blocks.items[next.items[n]].position, LIVE_IN);
        for (size_t word = 0; word < live->words; word++)
            out[word] |= wanted[word];
    }
    uint64_t added = 0;
    for (size_t word = 0; word < live->words; word++) {
        added |= out[word] & ~assigned[word] & ~in[word];
        in[word] |= out[word] & ~assigned[word];
    }
    return added;
}

static void share(struct liveness *live, const uint64_t *set)
{
    EACH_LIVE (bit, live, set)
        live->values.items[live->globals.items[bit]].shared = true;
}

static void find_shared(struct liveness *live, const struct ir_function *function,
                        const struct flow *flow)
{
    for (uint32_t position = 0; position < flow->order.count; position++) {
        ir_label label = flow->order.items[position];
        enum ir_op end = ir_last(function, label)->op;
        if (ir_starts_funclet(function, label))
            share(live, set_of(live, position, LIVE_IN));
        if (end == IR_CALL_FINALLY || end == IR_END_CATCH)
            share(live, set_of(live, position, LIVE_OUT));
    }
}

bool liveness_find(struct liveness *live, const struct ir_function *function,
                   const struct flow *flow)
{
    scan_function(live, function, flow);
    number_globals(live);
    live->words = live->globals.count / 64 + 1;
    if (live->words * SETS_PER_BLOCK * flow->order.count > MOST_SET_WORDS)
        return false;
    live->sets.count = 0;
    vec_resize(&live->sets, live->words * SETS_PER_BLOCK * flow->order.count);
    fill_sets(live, &live->reads, LIVE_IN);
    fill_sets(live, &live->writes, ASSIGNED);
    bool changed;
    do {
        changed = false;
        for (uint32_t position = flow->order.count; position--;)
            changed |= flow_back(live, function, flow, position);
    } while (changed && (flow->has_loop || flow->has_funclets));
    if (flow->has_funclets)
        find_shared(live, function, flow);
    const uint64_t *entry = set_of(live, 0, LIVE_IN);
    EACH_LIVE (bit, live, entry)
        live->values.items[live->globals.items[bit]].at_entry = true;
    return true;
}
