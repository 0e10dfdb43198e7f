/* A layout does not list fields, so they are learnt from the accesses, spread along copies from
 * slot to slot, and completed with integers that cover the rest. Any disagreement leaves a slot
 * alone. */
#include "aot/ir/promote.h"

#include "aot/ir/build.h"
#include "aot/ir/walk.h"

enum { LARGEST_PROMOTED = 32, MOST_FIELDS = 8, SPREADING_ROUNDS = 3 };

struct fields {
    bool is_promoted, is_accessed, is_passed;
    uint64_t starts, covered, edges; /* a bit for each byte */
    uint8_t types[LARGEST_PROMOTED];
    ir_value *values; /* by offset */
};

/* Some bytes of a slot; `fields` is NULL for any other memory. */
struct window {
    struct fields *fields;
    uint32_t offset, size;
};

struct copy {
    struct window to, from;
};

struct promoter {
    struct ir_function *function;
    struct fields *slots;
    const struct liveness *live;
    VEC(struct copy) copies;
};

static uint64_t bytes_mask(uint32_t offset, uint32_t size)
{
    return ((1ULL << size) - 1) << offset;
}

static struct window window_at(const struct promoter *p, ir_value base, int32_t offset,
                               uint32_t size)
{
    ir_slot slot = ir_slot_of(p->function, base);
    struct fields *fields = &p->slots[slot];
    if (!fields->is_promoted)
        return (struct window){0};
    int64_t start = ir_bits(p->function, base) + offset;
    fields->is_promoted = start >= 0 && start + size <= p->function->slots.items[slot].layout->size;
    return (struct window){fields->is_promoted ? fields : NULL, (uint32_t)start, size};
}

static bool is_open(struct window window)
{
    return window.fields && window.fields->is_promoted;
}

/* The fields that start in a window, by their offsets from its start. */
static uint64_t starts_in(struct window window)
{
    return window.fields->starts >> window.offset & bytes_mask(0, window.size);
}

static bool agree(enum ir_type a, enum ir_type b)
{
    return ir_size_of(a) == ir_size_of(b) && ir_is_pointer(a) == ir_is_pointer(b);
}

static void claim(struct fields *fields, uint32_t offset, enum ir_type type)
{
    uint64_t bytes = bytes_mask(offset, ir_size_of(type));
    if (fields->covered & bytes) {
        fields->is_promoted &= agree(fields->types[offset], type);
        return;
    }
    fields->types[offset] = type;
    fields->starts |= 1ULL << offset;
    fields->covered |= bytes;
}

static void list_candidates(struct promoter *p)
{
    for (ir_slot slot = 1; slot < p->function->slots.count; slot++) {
        struct ir_slot_info info = p->function->slots.items[slot];
        if (info.layout->size > LARGEST_PROMOTED || info.flags & IR_SLOT_PINNED)
            continue;
        p->slots[slot].is_promoted = true;
        for (uint32_t word = 0; info.layout->words && word < ir_word_count(info.layout); word++)
            if (info.layout->words[word])
                claim(&p->slots[slot], word * IR_WORD, info.layout->words[word]);
    }
    for (uint32_t i = 0; i < p->function->signature.count; i++)
        p->slots[p->function->incoming[i].slot].is_passed = true;
}

static struct window with_edges(struct window window)
{
    if (window.fields)
        window.fields->edges |= 1ULL << window.offset | 1ULL << (window.offset + window.size);
    return window;
}

static void escape(struct promoter *p, ir_value value)
{
    p->slots[ir_slot_of(p->function, value)].is_promoted = false;
}

static void scan_passed(struct promoter *p, struct ir_parameter parameter, ir_value value)
{
    if (parameter.type != IR_STRUCT)
        escape(p, value);
    else if (with_edges(window_at(p, value, 0, parameter.layout->size)).fields)
        p->slots[ir_slot_of(p->function, value)].is_passed = true;
}

static void scan_access(struct promoter *p, const struct ir_instruction *access)
{
    struct window window =
        window_at(p, access->at.base, access->at.offset, ir_size_of(access->type));
    escape(p, access->a);
    if (!window.fields)
        return;
    window.fields->is_accessed = true;
    /* Only the layout can make a word a pointer. */
    if (ir_is_pointer(access->type) && !window.fields->types[window.offset])
        window.fields->is_promoted = false;
    claim(window.fields, window.offset, access->type);
}

static bool may_touch_slot(const struct ir_function *function,
                           const struct ir_instruction *instruction)
{
    ir_slot any = instruction->op == IR_CALL;
    for (size_t i = 0; i < IR_OPERANDS; i++)
        any |= ir_slot_of(function, instruction->operands[i]);
    return any;
}

static void scan_instruction(struct promoter *p, struct ir_instruction *instruction)
{
    enum ir_op op = instruction->op;
    struct ir_address at = instruction->at;
    bool is_plain = !at.index && !(instruction->flags & IR_VOLATILE);
    if (is_plain && (op == IR_LOAD || op == IR_STORE)) {
        scan_access(p, instruction);
    } else if (is_plain && (op == IR_COPY || op == IR_ZERO)) {
        uint32_t size = instruction->layout->size;
        struct copy copy = {
            with_edges(window_at(p, at.base, at.offset, size)),
            with_edges(window_at(p, instruction->a, instruction->source_offset, size))};
        if (copy.to.fields && copy.from.fields)
            vec_push(&p->copies, copy);
    } else if (op == IR_CALL) {
        const struct ir_call *call = instruction->call;
        for (uint32_t i = 0; i < call->signature.count; i++)
            scan_passed(p, call->signature.parameters[i], call->arguments[i]);
        escape(p, ir_call_target(call));
        p->slots[call->result_slot].is_passed = true;
    } else if (op == IR_RETURN) {
        scan_passed(p, p->function->signature.result, instruction->a);
    } else if (op != IR_MOVE || p->live->values.items[instruction->result].uses) {
        IR_EACH_USE (use, instruction)
            escape(p, *use);
    }
}

static void spread(struct window from, struct window to)
{
    if (!is_open(from) || !is_open(to))
        return;
    for (uint64_t starts = starts_in(from); starts; starts &= starts - 1) {
        uint32_t at = __builtin_ctzll(starts);
        enum ir_type type = from.fields->types[from.offset + at];
        if (!ir_is_pointer(type) && at + ir_size_of(type) <= from.size)
            claim(to.fields, to.offset + at, type);
    }
}

static void complete(struct fields *fields, uint32_t size)
{
    static const uint8_t INTEGERS[] = {IR_I64, IR_I32, IR_U16, IR_U8};
    for (uint32_t offset = 0; offset < size; offset++)
        for (size_t i = 0; !(fields->covered >> offset & 1); i++) {
            uint32_t width = ir_size_of(INTEGERS[i]);
            uint64_t inside = bytes_mask(offset + 1, width - 1);
            if (offset % width == 0 && offset + width <= size &&
                !((fields->covered | fields->edges) & inside))
                claim(fields, offset, INTEGERS[i]);
        }
    bool cuts_a_field = fields->edges & fields->covered & ~fields->starts;
    if (cuts_a_field || __builtin_popcountll(fields->starts) > MOST_FIELDS)
        fields->is_promoted = false;
}

static bool match(struct copy copy)
{
    for (uint32_t at = 0; at < copy.to.size; at++)
        if (!agree(copy.to.fields->types[copy.to.offset + at],
                   copy.from.fields->types[copy.from.offset + at]))
            return false;
    return true;
}

/* Gives whether any slot is promoted. */
static bool decide(struct promoter *p)
{
    struct ir_function *function = p->function;
    for (ir_slot slot = 1; slot < function->slots.count; slot++)
        p->slots[slot].is_promoted &= p->slots[slot].is_accessed || !p->slots[slot].is_passed;
    for (int round = 0; round < SPREADING_ROUNDS; round++)
        VEC_EACH (copy, &p->copies) {
            spread(copy->from, copy->to);
            spread(copy->to, copy->from);
        }
    for (ir_slot slot = 1; slot < function->slots.count; slot++)
        if (p->slots[slot].is_promoted)
            complete(&p->slots[slot], function->slots.items[slot].layout->size);
    VEC_EACH (copy, &p->copies)
        if (is_open(copy->to) && is_open(copy->from) && !match(*copy))
            copy->to.fields->is_promoted = false;
    bool any = false;
    for (struct fields *fields = p->slots; fields < p->slots + function->slots.count; fields++) {
        if (!fields->is_promoted)
            continue;
        any = true;
        fields->values = ARENA_ARRAY(&function->arena, ir_value, LARGEST_PROMOTED);
        for (uint64_t starts = fields->starts; starts; starts &= starts - 1)
            fields->values[__builtin_ctzll(starts)] =
                ir_variable(function, fields->types[__builtin_ctzll(starts)]);
    }
    return any;
}

/* The register of a small field holds it in its low bits, and anything above. */
static void assign_bits(struct ir_function *function, ir_value to, ir_value from)
{
    if (ir_is_float(ir_type_of(function, to)) != ir_is_float(ir_type_of(function, from)))
        from = ir_unary(function, IR_BITCAST, from);
    ir_assign(function, to, from);
}

static void load_fields(struct ir_function *function, struct window to, struct ir_address from,
                        unsigned flags)
{
    for (uint64_t starts = to.fields ? starts_in(to) : 0; starts; starts &= starts - 1) {
        uint32_t at = __builtin_ctzll(starts);
        ir_value loaded = ir_load(function, to.fields->types[to.offset + at],
                                  ir_at(from.base, from.offset + at), flags);
        ir_assign(function, to.fields->values[to.offset + at], loaded);
    }
}

static ir_value joined(struct ir_function *function, ir_value low, ir_value high)
{
    high = ir_binary(function, IR_SHL, IR_I64, ir_convert(function, IR_I64, high, IR_UNSIGNED),
                     ir_constant(function, IR_I32, 32), 0);
    return ir_binary(function, IR_OR, IR_I64, ir_convert(function, IR_I64, low, IR_UNSIGNED), high,
                     0);
}

/* Two halves of a word in the frame are stored as one: loading it whole would stall otherwise. */
static void store_fields(struct ir_function *function, struct ir_address to, struct window from,
                         unsigned flags)
{
    for (uint64_t starts = from.fields ? starts_in(from) : 0; starts; starts &= starts - 1) {
        uint32_t at = __builtin_ctzll(starts);
        const uint8_t *types = from.fields->types + from.offset + at;
        const ir_value *values = from.fields->values + from.offset + at;
        struct ir_address place = ir_at(to.base, to.offset + at);
        if (ir_slot_of(function, to.base) && at % IR_WORD == 0 && starts >> (at + 4) & 1 &&
            types[0] == IR_I32 && types[4] == IR_I32) {
            ir_store(function, IR_I64, place, joined(function, values[0], values[4]), flags);
            starts &= starts - 1;
        } else {
            ir_store(function, types[0], place, values[0], flags);
        }
    }
}

static void reload_slot(struct promoter *p, ir_slot slot)
{
    if (p->slots[slot].is_promoted)
        load_fields(
            p->function,
            (struct window){&p->slots[slot], 0, p->function->slots.items[slot].layout->size},
            ir_at(ir_slot_address(p->function, slot, 0), 0), 0);
}

static void write_back(struct promoter *p, struct ir_parameter parameter, ir_value address)
{
    if (parameter.type == IR_STRUCT)
        store_fields(p->function, ir_at(address, 0),
                     window_at(p, address, 0, parameter.layout->size), 0);
}

/* These two give whether they replaced the instruction. */

static bool rewrite_access(struct promoter *p, const struct ir_instruction *access)
{
    struct window window =
        window_at(p, access->at.base, access->at.offset, ir_size_of(access->type));
    if (!window.fields)
        return false;
    ir_value field = window.fields->values[window.offset];
    if (access->op == IR_STORE)
        assign_bits(p->function, field, access->a);
    else if (ir_is_small(access->type))
        ir_assign(p->function, access->result, ir_convert(p->function, access->type, field, 0));
    else
        assign_bits(p->function, access->result, field);
    return true;
}

static bool rewrite_block_operation(struct promoter *p, const struct ir_instruction *instruction)
{
    struct ir_function *function = p->function;
    uint32_t size = instruction->layout->size;
    struct window to = window_at(p, instruction->at.base, instruction->at.offset, size);
    struct window from = window_at(p, instruction->a, instruction->source_offset, size);
    if (!to.fields) {
        store_fields(function, instruction->at, from, instruction->flags);
        return from.fields;
    }
    if (instruction->op == IR_COPY && !from.fields) {
        load_fields(function, to, ir_at(instruction->a, instruction->source_offset),
                    instruction->flags & IR_NO_FAULT);
        return true;
    }
    for (uint64_t starts = starts_in(to); starts; starts &= starts - 1) {
        uint32_t at = __builtin_ctzll(starts);
        ir_value field = to.fields->values[to.offset + at];
        assign_bits(function, field,
                    from.fields ? from.fields->values[from.offset + at]
                                : ir_constant(function, ir_type_of(function, field), 0));
    }
    return true;
}

static void rewrite(struct promoter *p, struct ir_instruction instruction)
{
    enum ir_op op = instruction.op;
    ir_set_il_offset(p->function, instruction.il_offset);
    if (op == IR_NOP || ((op == IR_LOAD || op == IR_STORE) && rewrite_access(p, &instruction)) ||
        ((op == IR_COPY || op == IR_ZERO) && rewrite_block_operation(p, &instruction)))
        return;
    if (op == IR_RETURN)
        write_back(p, p->function->signature.result, instruction.a);
    for (uint32_t i = 0; op == IR_CALL && i < instruction.call->signature.count; i++)
        write_back(p, instruction.call->signature.parameters[i], instruction.call->arguments[i]);
    ir_append(p->function, &instruction);
    if (op == IR_CALL && !(instruction.flags & IR_NO_RETURN))
        reload_slot(p, instruction.call->result_slot);
}

static void rewrite_blocks(struct promoter *p, const struct flow *flow)
{
    struct ir_function *function = p->function;
    VEC_EACH (label, &flow->order) {
        struct ir_block old = function->blocks.items[*label];
        ir_begin_block(function, *label, old.region, old.order);
        ir_set_il_offset(function, IR_NO_IL_OFFSET);
        for (uint32_t i = 0; *label == 1 && i < function->signature.count; i++)
            reload_slot(p, function->incoming[i].slot);
        for (uint32_t i = old.first; i < old.first + old.count; i++)
            rewrite(p, function->instructions.items[i]);
    }
}

bool promote_slots(struct ir_function *function, const struct flow *flow,
                   const struct liveness *live)
{
    if (function->slots.count == 1)
        return false;
    struct promoter p = {function,
                         ARENA_ARRAY(&function->arena, struct fields, function->slots.count), live};
    list_candidates(&p);
    VEC_EACH (label, &flow->order)
        IR_EACH (instruction, function, *label)
            if (may_touch_slot(function, instruction))
                scan_instruction(&p, instruction);
    bool any = decide(&p);
    vec_free(&p.copies);
    if (any)
        rewrite_blocks(&p, flow);
    return any;
}
