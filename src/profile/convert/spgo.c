#include "profile/convert/spgo.h"

#include "metadata/body.h"
#include "metadata/il.h"
#include "profile/convert/flow_fit.h"

/* Counts are only relative. This is about how many bytes of code run in a sample's millisecond. */
enum { BYTES_IN_A_SAMPLE = 1 << 24 };

struct il_graph {
    struct il_body body;
    uint32_t *block_at; /* by IL offset: first whether a block starts there, then which it is in */
    u32_vec starts;
    struct flow flow;
};

static void il_graph_free(struct il_graph *graph)
{
    free(graph->block_at);
    vec_free(&graph->starts);
    flow_fit_free(&graph->flow);
}

/* Where control may go from an instruction other than to the next. False if that is outside the
 * method. */
static bool find_targets(struct bytes code, const struct il_instruction *instruction,
                         u32_vec *targets)
{
    bool is_switch = instruction->opcode == IL_SWITCH;
    targets->count = 0;
    for (uint32_t i = 0; i < (is_switch ? instruction->operand : il_is_branch(instruction->opcode));
         i++) {
        int64_t target = is_switch ? il_switch_target(code, instruction, i) : instruction->operand;
        if (target < 0 || (uint64_t)target >= code.size)
            return false;
        vec_push(targets, (uint32_t)target);
    }
    return true;
}

static bool find_blocks(struct il_graph *graph)
{
    struct bytes code = graph->body.code;
    uint32_t *starts_block = graph->block_at = NEW_ARRAY(uint32_t, code.size + 1);
    starts_block[0] = true;
    for (uint32_t i = 0; i < graph->body.clause_count; i++) {
        struct il_clause clause = il_body_clause(&graph->body, i);
        starts_block[clause.try_offset] = starts_block[clause.handler_offset] = true;
    }
    AUTO_VEC u32_vec targets = {0};
    for (struct il_instruction each = {0}; each.next < code.size;) {
        if (!il_decode(code, each.next, &each) || !find_targets(code, &each, &targets))
            return false;
        starts_block[each.next] |= targets.count || il_ends_flow(each.opcode);
        VEC_EACH (target, &targets)
            starts_block[*target] = true;
    }
    for (uint32_t offset = 0; offset < code.size; offset++) {
        if (starts_block[offset])
            vec_push(&graph->starts, offset);
        graph->block_at[offset] = (uint32_t)graph->starts.count - 1;
    }
    vec_resize(&graph->flow.blocks, graph->starts.count);
    return code.size;
}

static void add_edge(struct il_graph *graph, uint32_t from, uint32_t to)
{
    vec_push(&graph->flow.edges, (struct flow_edge){from, to});
}

/* Handlers are entered from outside, as the method is. */
static void find_edges(struct il_graph *graph)
{
    struct bytes code = graph->body.code;
    add_edge(graph, FLOW_OUTSIDE, 0);
    for (uint32_t i = 0; i < graph->body.clause_count; i++) {
        uint32_t handler = il_body_clause(&graph->body, i).handler_offset;
        if (handler < code.size)
            add_edge(graph, FLOW_OUTSIDE, graph->block_at[handler]);
    }
    AUTO_VEC u32_vec targets = {0};
    for (struct il_instruction each = {0}; each.next < code.size;) {
        il_decode(code, each.next, &each);
        find_targets(code, &each, &targets);
        uint32_t block = graph->block_at[each.offset];
        VEC_EACH (target, &targets)
            add_edge(graph, block, graph->block_at[*target]);
        if (il_ends_flow(each.opcode) && !targets.count)
            add_edge(graph, block, FLOW_OUTSIDE);
        if (!il_ends_flow(each.opcode) && each.next < code.size &&
            graph->block_at[each.next] != block)
            add_edge(graph, block, block + 1);
    }
}

/* A block's cost is the size of its native code. */
struct profile_entry spgo_counts(const struct method *method, const struct code_samples *rows,
                                 size_t row_count, struct arena *arena)
{
    struct profile_entry entry = {method};
    AUTO(il_graph_free) struct il_graph graph = {0};
    if (!method_token(method) ||
        !metadata_body(type_metadata(method->owner), method_token(method), &graph.body) ||
        !find_blocks(&graph))
        return entry;
    find_edges(&graph);
    for (size_t i = 0; i < row_count && rows[i].il_offset < graph.body.code.size; i++) {
        struct flow_block *block = &graph.flow.blocks.items[graph.block_at[rows[i].il_offset]];
        block->samples += (double)rows[i].count;
        block->cost += rows[i].size;
    }
    flow_fit(&graph.flow);
    entry.probes = ARENA_ARRAY(arena, struct probe, graph.starts.count);
    VEC_EACH (start, &graph.starts) {
        double count = graph.flow.blocks.items[entry.probe_count].count * BYTES_IN_A_SAMPLE;
        union probe_value *value = ARENA_NEW(arena, union probe_value);
        /* To the JIT, a method that was never entered has no profile. */
        value->number = MAX_OF((int64_t)MIN_OF(count, 0x1p62), !*start);
        entry.probes[entry.probe_count++] =
            (struct probe){(int32_t)*start, PROBE_BLOCK_LONG, .count = 1, .values = value};
    }
    return entry;
}
