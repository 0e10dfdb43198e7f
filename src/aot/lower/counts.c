/* How often the blocks of a body ran in training. The JIT counts only the edges that lie off a
 * spanning tree of its flow graph, and names each by the IL offsets of its two blocks. The others
 * follow, since as much leaves a block as enters it. Counts that do not fit the body are ignored,
 * and wrong ones cost only speed. */
#include "aot/ir/walk.h"
#include "aot/lower/state.h"
#include "profile/profile.h"

/* A branch that went the same way this often is taken to go on doing so. */
enum { LEAST_EVIDENCE = 16, UNKNOWN = -1, MOST_BLOCKS = 500 };

static void add_edge(edge_vec *edges, struct block *from, struct block *to)
{
    for (size_t i = edges->count; i-- && edges->items[i].from == from;) {
        if (edges->items[i].to == to)
            return;
    }
    vec_push(edges, (struct edge){from, to, UNKNOWN});
}

static void list_edges(struct lowering *lowering, struct block *block, edge_vec *edges)
{
    struct bytes code = lowering->frame->body.code;
    struct il_instruction last = {.next = block->offset};
    while (last.next < block->end)
        il_decode(code, last.next, &last);
    if (il_is_branch(last.opcode))
        add_edge(edges, block, block_at(lowering, last.operand));
    for (uint32_t i = 0; last.opcode == IL_SWITCH && i < last.operand; i++)
        add_edge(edges, block, block_at(lowering, il_switch_target(code, &last, i)));
    if (!il_ends_flow(last.opcode))
        add_edge(edges, block, block_at(lowering, block->end));
    else if (!il_is_branch(last.opcode))
        add_edge(edges, block, NULL);
}

/* False if a probe names no edge. */
static bool place_probes(const struct profile_entry *entry, edge_vec *edges)
{
    bool has_any = false;
    for (const struct probe *probe = entry->probes; probe < entry->probes + entry->probe_count;
         probe++) {
        if (probe_family(probe->kind) != probe_family(PROBE_EDGE_INT) || !probe->count)
            continue;
        struct edge *found = NULL;
        VEC_EACH (edge, edges) {
            if ((int32_t)edge->from->offset == probe->il_offset &&
                (!edge->to || (int32_t)edge->to->offset == probe->other))
                found = edge;
        }
        if (!found)
            return false;
        found->count = (uint32_t)MIN_OF((uint64_t)probe->values[0].number, UINT32_MAX);
        has_any = true;
    }
    return has_any;
}

/* The edges into a block, or out of it. */
struct side {
    int64_t sum;
    uint32_t unknown_count;
    struct edge *unknown;
};

static void add_to_side(struct side *side, struct edge *edge)
{
    if (edge->count != UNKNOWN) {
        side->sum += edge->count;
        return;
    }
    side->unknown_count++;
    side->unknown = edge;
}

static bool complete(struct side side, int64_t total)
{
    if (side.unknown_count != 1 || side.unknown->count != UNKNOWN)
        return false;
    side.unknown->count = MAX_OF(total - side.sum, 0);
    return true;
}

/* Gives whether anything was learnt. */
static bool solve_once(struct frame *frame, edge_vec *edges, struct side *ins, struct side *outs)
{
    memset(ins, 0, frame->block_count * sizeof *ins);
    memset(outs, 0, frame->block_count * sizeof *outs);
    VEC_EACH (edge, edges) {
        add_to_side(&outs[edge->from - frame->blocks], edge);
        if (edge->to)
            add_to_side(&ins[edge->to - frame->blocks], edge);
    }
    bool has_learnt = false;
    for (uint32_t i = 0; i < frame->block_count; i++) {
        struct block *block = &frame->blocks[i];
        bool has_all_ins = !block->is_entry && !ins[i].unknown_count;
        if (!has_all_ins && outs[i].unknown_count)
            continue;
        block->count = has_all_ins ? ins[i].sum : outs[i].sum;
        has_learnt |= complete(outs[i], block->count);
        has_learnt |= !block->is_entry && complete(ins[i], block->count);
    }
    return has_learnt;
}

/* A block that never ran is rare if the way there was often passed by. One that training merely did
 * not come near may be the heart of a loop. */
static void mark_rare(struct frame *frame, const edge_vec *edges)
{
    VEC_EACH (edge, edges) {
        if (edge->to && !edge->to->count &&
            (edge->from->is_rare || edge->from->count >= LEAST_EVIDENCE))
            edge->to->is_rare = true;
    }
    frame->blocks[0].is_rare = false;
}

static void mark_entries(struct lowering *lowering, struct frame *frame)
{
    frame->blocks[0].is_entry = true;
    for (uint32_t i = 0; i < frame->body.clause_count; i++) {
        struct il_clause clause = il_body_clause(&frame->body, i);
        block_at(lowering, clause.handler_offset)->is_entry = true;
        if (clause.kind == IL_CLAUSE_FILTER)
            block_at(lowering, clause.filter_offset)->is_entry = true;
    }
}

void counts_apply(struct lowering *lowering)
{
    struct frame *frame = lowering->frame;
    const struct profile_entry *entry = frame->measured;
    for (uint32_t i = 0; i < frame->block_count; i++)
        frame->blocks[i].count = UNKNOWN;
    if (!entry || !frame->has_loop || frame->block_count > MOST_BLOCKS)
        return;
    struct side *sides = ARENA_ARRAY(&lowering->arena, struct side, 2 * (size_t)frame->block_count);
    mark_entries(lowering, frame);
    edge_vec *edges = &lowering->edges;
    edges->count = 0;
    for (uint32_t i = 0; i < frame->block_count; i++)
        list_edges(lowering, &frame->blocks[i], edges);
    if (!place_probes(entry, edges))
        return;
    while (solve_once(frame, edges, sides, sides + frame->block_count))
        continue;
    mark_rare(frame, edges);
}

/* Of the blocks in loops, or of the others. */
static int64_t most_runs(const struct frame *frame, bool in_loop)
{
    int64_t runs = 0;
    for (const struct block *block = frame->blocks; block < frame->blocks + frame->block_count;
         block++)
        runs = MAX_OF(runs, block->in_loop == in_loop ? block->count : 0);
    return runs;
}

enum { WHOLE_CALL = 100 };

/* How much of a call's cost stays however hard we try. A body is taken to cost as much as it has
 * bytes, since the large ones mostly make calls themselves. */
static uint32_t remaining_cost(struct lowering *lowering, const struct il_instruction *call)
{
    const struct frame *frame = lowering->frame;
    const struct method *method = resolve_method(frame->scope, call->operand, NULL);
    if (!method_token(method) || lower_callee(lowering, method)->intrinsic)
        return 0;
    const struct callee *facts = lower_callee(lowering, method);
    if (call->opcode == IL_CALLVIRT && (facts->flags & METHOD_ATTR_VIRTUAL) &&
        !(facts->flags & METHOD_ATTR_FINAL))
        return frame->measured ? WHOLE_CALL / 2 : WHOLE_CALL;
    uint32_t size = callee_inline_size(lowering, method, WHOLE_CALL);
    return !size ? WHOLE_CALL : facts->is_quiet ? 0 : size;
}

/* Without counts, every block is taken to run once a turn. */
static bool is_mostly_calls(struct lowering *lowering, int64_t turns)
{
    enum { CALLS_A_TURN = 3 };
    const struct frame *frame = lowering->frame;
    int64_t calls = 0, most = (int64_t)CALLS_A_TURN * WHOLE_CALL * MAX_OF(turns, 1);
    for (const struct block *block = frame->blocks;
         block < frame->blocks + frame->block_count && calls < most; block++) {
        int64_t runs = !block->in_loop || block->throws ? 0 : turns ? block->count : 1;
        for (struct il_instruction each = {.next = block->offset};
             runs > 0 && each.next < block->end;) {
            il_decode(frame->body.code, each.next, &each);
            if (each.opcode == IL_CALL || each.opcode == IL_CALLVIRT || each.opcode == IL_NEWOBJ)
                calls += runs * remaining_cost(lowering, &each);
        }
    }
    return calls >= most;
}

/* A library has thousands of loops. Most never ran in training, or lie in methods that are called
 * so often that tiering replaces them, or leave the work to their callees. */
bool counts_may_run_long(struct lowering *lowering)
{
    enum { FEW_ENTRIES = 2, MOST_ENTRIES = 8, MANY_TURNS = 4, LARGEST_LIBRARY_METHOD = 400 };
    const struct frame *frame = lowering->frame;
    const struct lower_target *target = lowering->target;
    if (!frame->has_loop || target->whole_program || target->has_no_tiers ||
        (target->is_program && origin_of(lowering, frame->method->owner) == ORIGIN_HOME))
        return frame->has_loop;
    int64_t entries = frame->blocks[0].count, turns = most_runs(frame, true);
    bool is_small = frame->body.code.size <= LARGEST_LIBRARY_METHOD;
    if (entries == UNKNOWN && (!turns || !is_small))
        return is_small && !is_mostly_calls(lowering, 0);
    /* A block outside the loops runs at most once a call. */
    entries = entries == UNKNOWN ? MAX_OF(most_runs(frame, false), 1) : entries;
    bool turned_often =
        turns > MANY_TURNS * entries || (entries <= FEW_ENTRIES && turns > entries && is_small);
    return entries <= MOST_ENTRIES && turned_often && !is_mostly_calls(lowering, turns);
}

static bool is_in_long_loop(const struct lowering *lowering)
{
    return lowering->is_hot && lowering->in_loop && lowering->runs && !lowering->is_rare;
}

void counts_note_call(struct lowering *lowering, const struct method *method)
{
    enum { MOST_INLINED_BY_THE_JIT = 1024 };
    if (!is_in_long_loop(lowering))
        return;
    bool is_avoidable = method && method_is_instantiation(method) &&
                        origin_of(lowering, method->owner) == ORIGIN_FRAMEWORK &&
                        shared_method(lowering, method) == method &&
                        callee_inline_size(lowering, method, MOST_INLINED_BY_THE_JIT);
    /* What a small method leaves to another is mostly its slow path. */
    if (is_avoidable)
        lowering->loop_calls.avoidable += lowering->runs;
    else if (!lowering->frame->caller)
        lowering->loop_calls.others += lowering->runs;
}

/* The JIT calls the write barrier directly, and we through a cell. That tells only where a loop
 * does little else. */
void counts_note_barrier(struct lowering *lowering)
{
    enum { LARGEST_BLOCK = 48 };
    const struct frame *frame = lowering->frame;
    const struct ir_function *function = &lowering->function;
    if (!is_in_long_loop(lowering) || frame->caller ||
        frame->block->end - frame->block->offset > LARGEST_BLOCK ||
        2 * frame->block->count < most_runs(frame, true))
        return;
    IR_EACH (instruction, function, function->current)
        if (instruction->op == IR_CALL)
            return;
    lowering->loop_calls.avoidable += lowering->runs;
}

uint32_t counts_avoidable_calls(struct lowering *lowering)
{
    enum { MOST_ENTRIES = 2, LEAST_CALLS = 4 };
    struct loop_calls calls = lowering->loop_calls;
    /* A constructor's loops fill its tables, whatever the input. */
    if (calls.avoidable < LEAST_CALLS || calls.others || lowering->method->name[0] == '.')
        return 0;
    int64_t entries = lowering->frame->blocks[0].count;
    return entries > 0 && entries <= MOST_ENTRIES ? MIN_OF(calls.avoidable, UINT32_MAX) : 0;
}
