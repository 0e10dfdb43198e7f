/* GC information is a header, a table of "slots", and when each tracked slot is live. Our tracked
 * slots are the registers, once for references and once for byrefs; words of the frame are
 * untracked, so they count everywhere. The names of the group sizes below follow the fields that
 * they encode. Offsets in the code count the processor's smallest instructions. */
#include "aot/r2r/gc_info.h"

#include "aot/r2r/encoding.h"

enum group_size {
    CODE_LENGTH = 8,
    PROLOG_SIZE = 5,
    STACK_OFFSET = 6,
    STACK_DELTA = 4,
    OUTGOING_AREA = 3,
    RANGE_COUNT = 1,
    RANGE_PART = 6,
    TRACKED_COUNT = 2,
    UNTRACKED_COUNT = 1,
    REGISTER = 3,
    REGISTER_DELTA = 2,
    POINTER_WIDTH = 3,
};

enum {
    HEADER_FLAG_BITS = 10,
    CONTEXT_SHIFT = 4,
    HAS_FRAME_REGISTER = 0x40,
    LAST_FLAG = 0x80,
    HAS_NATIVE_CALLER = 0x200,
    SLOT_INTERIOR = 1,
    SLOT_PINNED = 2,
    FROM_FRAME_REGISTER = 2,
    REGISTERS = FIRST_FLOAT_REG,
    CHUNK_BITS = 6,
    CHUNK = 1 << CHUNK_BITS,
};

/* A bit for each slot that could be tracked, in the table's order: byrefs come first. */
static uint64_t slots_of(struct code_registers registers)
{
    return registers.byrefs | (uint64_t)registers.refs << REGISTERS;
}

/* A bit of `state` for each bit of `among`. */
static void put_states(struct bit_writer *bits, uint64_t state, uint64_t among)
{
    while (among) {
        uint32_t packed = 0;
        unsigned count = 0;
        for (; among && count < 32; among &= among - 1)
            packed |= (uint32_t)(state >> __builtin_ctzll(among) & 1) << count++;
        bits_put(bits, packed, count);
    }
}

static void put_header(struct bit_writer *bits, const struct processor *processor,
                       const struct code *code, size_t safe_points)
{
    const struct gc_encoding *encoding = &processor->gc;
    unsigned shift = processor->instruction_shift;
    bool has_last_flag =
        encoding->last_flag == FLAGS_FUNCLETS ? code->parts.count > 1 : code->has_tail_calls;
    bool is_fat =
        code->context || code->interruptible.count || code->outgoing_size || code->native_caller;
    bits_put(bits, is_fat, 1);
    if (is_fat)
        bits_put(
            bits,
            code->context << CONTEXT_SHIFT | (code->has_frame_register ? HAS_FRAME_REGISTER : 0) |
                (has_last_flag ? LAST_FLAG : 0) | (code->native_caller ? HAS_NATIVE_CALLER : 0),
            HEADER_FLAG_BITS);
    else
        bits_put(bits, code->has_frame_register, 1);
    uint32_t length = code->bytes.size >> shift;
    bits_unsigned(bits, length, CODE_LENGTH);
    if (code->context) {
        bits_unsigned(bits, (code->prolog_size >> shift) - 1, PROLOG_SIZE);
        bits_signed(bits, code->context_offset / IR_WORD, STACK_OFFSET);
    }
    if (is_fat && code->has_frame_register)
        bits_unsigned(bits, 0, encoding->base_register);
    if (code->native_caller)
        bits_signed(bits, code->native_caller / IR_WORD, STACK_OFFSET);
    if (is_fat)
        bits_unsigned(bits, code->outgoing_size / IR_WORD, OUTGOING_AREA);
    bits_unsigned(bits, safe_points, encoding->safe_point_count);
    if (is_fat)
        bits_unsigned(bits, code->interruptible.count, RANGE_COUNT);
    for (size_t i = 0; i < safe_points; i++)
        bits_put(bits, code->registers.items[i].offset >> shift, bits_needed(length - 1));
    uint32_t previous_end = 0;
    VEC_EACH (range, &code->interruptible) {
        bits_unsigned(bits, (range->begin - previous_end) >> shift, RANGE_PART);
        bits_unsigned(bits, ((range->end - range->begin) >> shift) - 1, RANGE_PART);
        previous_end = range->end;
    }
}

/* After a slot with no flags, the format has room only for the distance to another such. */
static void put_registers(struct bit_writer *bits, uint64_t tracked)
{
    for (unsigned previous = 0; tracked; tracked &= tracked - 1) {
        unsigned slot = __builtin_ctzll(tracked);
        if (previous >= REGISTERS) {
            bits_unsigned(bits, slot - previous - 1, REGISTER_DELTA);
        } else {
            bits_unsigned(bits, slot % REGISTERS, REGISTER);
            bits_put(bits, slot < REGISTERS ? SLOT_INTERIOR : 0, 2);
        }
        previous = slot;
    }
}

static unsigned flags_of(const struct code_root *root)
{
    return (root->interior ? SLOT_INTERIOR : 0) | (root->pinned ? SLOT_PINNED : 0);
}

static void put_roots(struct bit_writer *bits, const struct code *code, bool flagged)
{
    const struct code_root *previous = NULL;
    VEC_EACH (root, &code->roots) {
        if (flagged != (flags_of(root) != 0))
            continue;
        bits_put(bits, FROM_FRAME_REGISTER, 2);
        if (previous && !flagged) {
            bits_unsigned(bits, (root->offset - previous->offset) / IR_WORD, STACK_DELTA);
        } else {
            bits_signed(bits, root->offset / IR_WORD, STACK_OFFSET);
            bits_put(bits, flags_of(root), 2);
        }
        previous = root;
    }
}

static void put_slot_table(struct bit_writer *bits, const struct gc_encoding *encoding,
                           const struct code *code, uint64_t tracked)
{
    bits_put(bits, tracked != 0, 1);
    if (tracked)
        bits_unsigned(bits, __builtin_popcountll(tracked), encoding->register_count);
    bits_put(bits, code->roots.count != 0, 1);
    if (code->roots.count) {
        bits_unsigned(bits, 0, TRACKED_COUNT);
        bits_unsigned(bits, code->roots.count, UNTRACKED_COUNT);
    }
    put_registers(bits, tracked);
    put_roots(bits, code, true);
    put_roots(bits, code, false);
}

/* `position` counts only the code that can be interrupted. */
struct change {
    uint32_t position;
    uint64_t state;
};
typedef VEC(struct change) change_vec;

static void add_change(change_vec *changes, uint32_t position, uint64_t state)
{
    if (changes->count && vec_last(changes)->position == position)
        changes->count--;
    if (state != (changes->count ? vec_last(changes)->state : 0))
        vec_push(changes, (struct change){position, state});
}

/* Gives the number of positions. */
static uint32_t find_changes(const struct code *code, unsigned shift, change_vec *changes)
{
    const struct code_registers *next = code->registers.items, *end = next + code->registers.count;
    uint32_t position = 0;
    uint64_t state = 0;
    VEC_EACH (range, &code->interruptible) {
        for (; next < end && next->offset <= range->begin; next++)
            state = slots_of(*next);
        add_change(changes, position, state);
        for (; next < end && next->offset < range->end; next++)
            add_change(changes, position + ((next->offset - range->begin) >> shift),
                       state = slots_of(*next));
        position += (range->end - range->begin) >> shift;
    }
    return position;
}

/* The slots that are ever live in the chunk, their states at its end, and where each one flips. */
static void put_chunk(struct bit_writer *bits, uint64_t tracked, uint64_t before,
                      const struct change *first, const struct change *end)
{
    if (first->position % CHUNK == 0)
        before = first->state;
    uint64_t ever = before;
    for (const struct change *change = first; change < end; change++)
        ever |= change->state;
    bits_put(bits, 0, 1); /* not run-length encoded */
    put_states(bits, ever, tracked);
    put_states(bits, end[-1].state, ever);
    for (; ever; ever &= ever - 1) {
        uint64_t slot = ever & -ever, state = before;
        for (const struct change *change = first; change < end; state = change++->state)
            if ((change->state ^ state) & slot)
                bits_put(bits, change->position % CHUNK << 1 | 1, CHUNK_BITS + 1);
        bits_put(bits, 0, 1);
    }
}

/* A chunk in which nothing changes is left out, and its pointer is 0. */
static void put_chunks(struct bit_writer *bits, const struct code *code, unsigned shift,
                       uint64_t tracked)
{
    AUTO_VEC change_vec changes = {0};
    uint32_t chunk_count = (find_changes(code, shift, &changes) + CHUNK - 1) / CHUNK;
    AUTO_FREE uint32_t *pointers = NEW_ARRAY(uint32_t, chunk_count);
    AUTO(buffer_free) struct buffer chunks = {0};
    struct bit_writer chunk_bits = {&chunks};
    uint32_t largest = 0;
    for (size_t first = 0, end = 0; first < changes.count; first = end) {
        uint32_t chunk = changes.items[first].position / CHUNK;
        while (end < changes.count && changes.items[end].position / CHUNK == chunk)
            end++;
        largest = pointers[chunk] = chunks.size * 8 - chunk_bits.free + 1;
        put_chunk(&chunk_bits, tracked, first ? changes.items[first - 1].state : 0,
                  changes.items + first, changes.items + end);
    }
    bits_unsigned(bits, bits_needed(largest), POINTER_WIDTH);
    for (uint32_t chunk = 0; chunk < chunk_count; chunk++)
        bits_put(bits, pointers[chunk], bits_needed(largest));
    buffer_append(bits->out, chunks.data, chunks.size);
}

void gc_info_write(const struct processor *processor, const struct code *code, struct buffer *out)
{
    struct bit_writer bits = {out};
    uint64_t tracked = 0;
    VEC_EACH (registers, &code->registers)
        tracked |= slots_of(*registers);
    /* Safe points say nothing unless registers are tracked. */
    size_t safe_points = tracked && !code->interruptible.count ? code->registers.count : 0;
    put_header(&bits, processor, code, safe_points);
    put_slot_table(&bits, &processor->gc, code, tracked);
    if (safe_points)
        bits_put(&bits, 0, 1); /* the states follow directly, not through a table */
    for (size_t i = 0; i < safe_points; i++)
        put_states(&bits, slots_of(code->registers.items[i]), tracked);
    if (tracked && !safe_points)
        put_chunks(&bits, code, processor->instruction_shift, tracked);
}

enum ref_map_token { MAP_SKIP, MAP_REF, MAP_INTERIOR, MAP_ESCAPE };
enum {
    MAP_METHOD_CONTEXT = 1,
    MAP_TYPE_CONTEXT = 3,
    SHORTEST_LONG_SKIP = 4,
    MORE_BYTES = 0x80,
};

/* Seven bits a byte; zeros at the end are left out. */
struct ref_map_writer {
    struct buffer *out;
    size_t start, bit;
};

static void map_put(struct ref_map_writer *map, uint32_t value, unsigned count)
{
    for (unsigned i = 0; i < count; i++, map->bit++) {
        if (!(value >> i & 1))
            continue;
        while (map->out->size <= map->start + map->bit / 7) {
            map->out->data[map->out->size - 1] |= MORE_BYTES;
            buffer_u8(map->out, 0);
        }
        map->out->data[map->out->size - 1] |= 1 << map->bit % 7;
    }
}

static void map_escape(struct ref_map_writer *map, uint32_t number)
{
    map_put(map, MAP_ESCAPE, 2);
    for (; number > 7; number >>= 3)
        map_put(map, number | 8, 4);
    map_put(map, number, 4);
}

void gc_ref_map_write(const struct convention *convention, const struct code_argument *arguments,
                      size_t count, struct buffer *out)
{
    struct ref_map_writer map = {out, out->size};
    buffer_u8(out, 0);
    uint32_t next = 0;
    for (const struct code_argument *argument = arguments; count--; argument++) {
        uint32_t position =
            argument->index + (argument->on_stack ? convention->first_stack_position
                                                  : convention->first_register_position);
        if (position - next >= SHORTEST_LONG_SKIP)
            map_escape(&map, (position - next - SHORTEST_LONG_SKIP) << 1);
        else
            map_put(&map, MAP_SKIP, 2 * (position - next));
        if (argument->context)
            map_escape(&map, argument->context == IR_METHOD_CONTEXT ? MAP_METHOD_CONTEXT
                                                                    : MAP_TYPE_CONTEXT);
        else
            map_put(&map, argument->type == IR_REF ? MAP_REF : MAP_INTERIOR, 2);
        next = position + 1;
    }
}
