/* Copies and clears blocks of memory, two words at a time. An aligned word of a pair is read or
 * written whole, so no thread sees half of a reference. */
#include "aot/arm64/emitter.h"

enum { LONGEST_UNROLLED = 8 * PAIR_SIZE };

static struct place plus(struct place place, uint32_t offset)
{
    place.offset += (int32_t)offset;
    return place;
}

static bool takes_pair(struct place place)
{
    return place.offset % IR_WORD == 0 && abs(place.offset) <= LARGEST_PAIR_OFFSET;
}

/* The same place, as `scratch` and no offset. */
static struct place through(struct generator *g, struct place place, machine_reg scratch)
{
    a64_offset(&g->as, scratch, place.base, place.offset);
    gen_hold(g, scratch, place.base == FP || place.base == SP ? IR_I64 : IR_BYREF);
    return place_at(scratch, 0);
}

static struct place in_reach(struct generator *g, struct place place, uint32_t size,
                             machine_reg scratch)
{
    bool is_worth_it = size >= 2 * PAIR_SIZE && !takes_pair(plus(place, size & -PAIR_SIZE));
    return is_worth_it ? through(g, place, scratch) : place;
}

/* Stores whole pairs, from `from` or else of zeros, and moves the places past them. */
static void loop_over_pairs(struct generator *g, struct place *to, struct place *from,
                            uint32_t size)
{
    struct assembler *as = &g->as;
    uint32_t again = asm_label(as);
    *to = through(g, *to, X17);
    if (from)
        *from = through(g, *from, X16);
    arm64_load_bits(g, IR_I32, X13, size / PAIR_SIZE);
    asm_place(as, again);
    if (from)
        a64_access_words(as, LOAD, X14, 2, place_at(X16, PAIR_SIZE), MOVES_AFTER);
    a64_access_words(as, STORE, from ? X14 : ZR, 2, place_at(X17, PAIR_SIZE), MOVES_AFTER);
    a64_add_number(as, OP_SUB, X13, X13, 1);
    a64_jump(as, OP_CBNZ | X13, again);
}

static enum ir_type type_at(const struct ir_layout *layout, uint32_t offset, uint32_t size)
{
    return layout && size - offset >= IR_WORD ? ir_word_type(layout, offset / IR_WORD)
                                              : largest_integer(size - offset);
}

void arm64_copy(struct generator *g, struct place to, struct place from, uint32_t size,
                const struct ir_layout *layout)
{
    struct assembler *as = &g->as;
    if (!layout && size > LONGEST_UNROLLED) {
        loop_over_pairs(g, &to, &from, size);
        size %= PAIR_SIZE;
    }
    to = in_reach(g, to, size, X17);
    from = in_reach(g, from, size, X16);
    for (uint32_t done = 0; done < size;) {
        enum ir_type type = type_at(layout, done, size);
        if (size - done < PAIR_SIZE || !takes_pair(plus(to, done)) ||
            !takes_pair(plus(from, done))) {
            arm64_load(g, type, X14, in_memory(from.base, plus(from, done).offset));
            a64_access(as, STORE, type, X14, plus(to, done));
            done += ir_size_of(type);
            continue;
        }
        a64_access_words(as, LOAD, X14, 2, plus(from, done), AT_OFFSET);
        gen_hold(g, X14, type);
        gen_hold(g, X15, type_at(layout, done + IR_WORD, size));
        a64_access_words(as, STORE, X14, 2, plus(to, done), AT_OFFSET);
        done += PAIR_SIZE;
    }
}

void arm64_zero(struct generator *g, struct place to, uint32_t size)
{
    if (size > LONGEST_UNROLLED) {
        loop_over_pairs(g, &to, NULL, size);
        size %= PAIR_SIZE;
    }
    to = in_reach(g, to, size, X17);
    for (uint32_t done = 0; done < size;) {
        bool is_pair = size - done >= PAIR_SIZE && takes_pair(plus(to, done));
        enum ir_type type = largest_integer(size - done);
        if (is_pair)
            a64_access_words(&g->as, STORE, ZR, 2, plus(to, done), AT_OFFSET);
        else
            a64_access(&g->as, STORE, type, ZR, plus(to, done));
        done += is_pair ? PAIR_SIZE : ir_size_of(type);
    }
}
