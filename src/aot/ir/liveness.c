#include "aot/ir/liveness.h"

#include "aot/ir/walk.h"

enum set { LIVE_IN, LIVE_OUT, ASSIGNED, SETS_PER_BLOCK };
enum { MOST_SET_WORDS = 4 << 20 };

void liveness_free(struct liveness *live)
{
    vec_free(&live->values);
    vec_free(&live->globals);
    vec_free(&live->sets);
    vec_free(&live->mentions);
}

static uint64_t *set_of(const struct liveness *live, uint32_t position, enum set set)
{
    return live->sets.items + ((size_t)position * SETS_PER_BLOCK + set) * live->words;
}

const uint64_t *liveness_out(const struct liveness *live, uint32_t position)
{
    return set_of(live, position, LIVE_OUT);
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

/* Notes that `value` belongs in a set, before it is known which values have bits. */
static void mention(struct liveness *live, uint32_t position, enum set set, ir_value value)
{
    vec_push(&live->mentions, ((uint64_t)position * SETS_PER_BLOCK + set) << 32 | value);
}

static void scan_block(struct liveness *live, const struct ir_function *function, ir_label label,
                       uint32_t position)
{
    IR_EACH (instruction, function, label) {
        IR_EACH_USE (use, instruction) {
            struct live_value *value = &live->values.items[*use];
            value->uses++;
            if (value->assigned_in == label || !ir_is_register(function, *use))
                continue;
            if (!value->global) {
                vec_push(&live->globals, *use);
                value->global = live->globals.count;
            }
            mention(live, position, LIVE_IN, *use);
        }
        if (instruction->result) {
            live->values.items[instruction->result].assigned_in = label;
            live->values.items[instruction->result].assignments++;
            mention(live, position, ASSIGNED, instruction->result);
        }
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
    for (uint32_t bit = 0; (bit = liveness_next(live, set, bit)) < live->globals.count; bit++)
        live->values.items[live->globals.items[bit]].shared = true;
}

static void find_shared(struct liveness *live, const struct ir_function *function,
                        const struct flow *flow)
{
    for (uint32_t position = 0; position < flow->order.count; position++) {
        ir_label label = flow->order.items[position];
        enum ir_op end = ir_last(function, label)->op;
        if (function->regions.items[function->blocks.items[label].region].entry == label)
            share(live, set_of(live, position, LIVE_IN));
        if (end == IR_CALL_FINALLY || end == IR_END_CATCH)
            share(live, set_of(live, position, LIVE_OUT));
    }
}

bool liveness_find(struct liveness *live, const struct ir_function *function,
                   const struct flow *flow)
{
    live->values.count = live->globals.count = live->sets.count = live->mentions.count = 0;
    vec_resize(&live->values, function->values.count);
    for (uint32_t position = 0; position < flow->order.count; position++)
        scan_block(live, function, flow->order.items[position], position);
    live->words = live->globals.count / 64 + 1;
    if (live->words * SETS_PER_BLOCK * flow->order.count > MOST_SET_WORDS)
        return false;
    vec_resize(&live->sets, live->words * SETS_PER_BLOCK * flow->order.count);
    VEC_EACH (mentioned, &live->mentions) {
        uint32_t global = live->values.items[(uint32_t)*mentioned].global;
        if (global--)
            live->sets.items[(*mentioned >> 32) * live->words + global / 64] |= 1ULL << global % 64;
    }
    bool changed;
    do {
        changed = false;
        for (uint32_t position = flow->order.count; position--;)
            changed |= flow_back(live, function, flow, position);
    } while (changed && (flow->has_loop || flow->has_funclets));
    if (flow->has_funclets)
        find_shared(live, function, flow);
    const uint64_t *entry = set_of(live, 0, LIVE_IN);
    for (uint32_t bit = 0; (bit = liveness_next(live, entry, bit)) < live->globals.count; bit++)
        live->values.items[live->globals.items[bit]].at_entry = true;
    return true;
}
