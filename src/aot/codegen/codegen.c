/* Runs the passes of generator.h, and completes the description of the code. */
#include "aot/codegen/codegen.h"

#include "aot/codegen/generator.h"
#include "aot/ir/inspect.h"

struct generator *generator_new(const struct target *target)
{
    struct generator *g = NEW(struct generator);
    g->processor = target->processor;
    g->convention = target->convention;
    g->emitter = target->processor->emitter;
    return g;
}

void generator_free(struct generator *g)
{
    if (!g)
        return;
    flow_free(&g->flow);
    liveness_free(&g->live);
    vec_free(&g->facts);
    vec_free(&g->copies);
    vec_free(&g->homes);
    vec_free(&g->ranges);
    vec_free(&g->gaps);
    vec_free(&g->saves);
    vec_free(&g->open_values);
    vec_free(&g->frame.slots);
    code_free(&g->code);
    asm_free(&g->as);
    vec_free(&g->region_ranges);
    vec_free(&g->throws);
    free(g);
}

static void settle(const struct generator *g, uint32_t *offset)
{
    *offset = asm_final_offset(&g->as, *offset);
}

static void settle_range(const struct generator *g, struct code_range *range)
{
    settle(g, &range->begin);
    settle(g, &range->end);
}

static void settle_offsets(struct generator *g)
{
    struct code *code = &g->code;
    settle(g, &code->prolog_size);
    settle(g, &code->data_offset);
    VEC_EACH (part, &code->parts) {
        settle(g, &part->begin);
        settle(g, &part->end);
        for (uint32_t i = 0; i < part->step_count; i++)
            part->steps[i].end = asm_final_offset(&g->as, part->steps[i].end) - part->begin;
    }
    VEC_EACH (offset, &code->returns)
        settle(g, offset);
    VEC_EACH (line, &code->lines)
        settle(g, &line->offset);
    VEC_EACH (registers, &code->registers)
        settle(g, &registers->offset);
    VEC_EACH (range, &code->interruptible)
        settle_range(g, range);
    VEC_EACH (range, &g->region_ranges)
        settle_range(g, range);
}

static bool is_last_of_its_try(const struct ir_function *function, const struct ir_clause *clause)
{
    for (const struct ir_clause *later = vec_last(&function->clauses); later > clause; later--)
        if (later->protected == clause->protected)
            return false;
    return true;
}

/* The catches of one try must be neighbours, or one would catch what another throws. In IL, the
 * clauses inside their handlers may lie between them. */
static void describe_clauses(struct generator *g)
{
    const struct code_range *ranges = g->region_ranges.items;
    VEC_EACH (last, &g->function->clauses) {
        if (!g->flow.regions.items[last->protected].reached ||
            !is_last_of_its_try(g->function, last))
            continue;
        size_t first = g->code.clauses.count;
        VEC_EACH (clause, &g->function->clauses)
            if (clause->protected == last->protected)
                vec_push(&g->code.clauses,
                         (struct code_clause){clause->kind, g->code.clauses.count > first,
                                              ranges[clause->protected], ranges[clause->handler],
                                              ranges[clause->filter].begin, clause->caught_type});
    }
}

/* Fragments are much shorter than they could be, which leaves room to keep an epilog in one. */
static void split_long_parts(struct generator *g)
{
    enum { LONGEST_EPILOG = 256 };
    struct code *code = &g->code;
    for (size_t i = 0; i < code->parts.count; i++) {
        struct code_part rest = code->parts.items[i];
        if (rest.end - rest.begin <= g->processor->largest_part)
            continue;
        rest.begin += align_up(g->processor->largest_part / 2, LONGEST_EPILOG);
        VEC_EACH (last, &code->returns)
            if (*last >= rest.begin && *last - rest.begin < LONGEST_EPILOG)
                rest.begin = *last + (1U << g->processor->instruction_shift);
        rest.is_fragment = true;
        vec_push(&code->parts, rest);
        struct code_part *part = &code->parts.items[i];
        memmove(part + 2, part + 1, (code->parts.count - i - 2) * sizeof *part);
        part[0].end = rest.begin;
        part[1] = rest;
    }
}

static bool emit(struct generator *g, bool is_far)
{
    struct code *code = &g->code;
    code->bytes.size = code->relocations.count = code->arguments.count = code->parts.count = 0;
    code->clauses.count = code->lines.count = code->returns.count = 0;
    code->interruptible.count = code->registers.count = 0;
    g->as.is_far = is_far;
    gen_emit_blocks(g);
    return g->emitter->finish(&g->as);
}

/* Gives a refusal, or NULL. */
static const char *run_passes(struct generator *g, struct buffer *passes)
{
    static const char TOO_INTRICATE[] = "too many variables and branches";
    struct ir_function *function = g->function;
    gen_pass_by_reference(g);
    unsigned registers = __builtin_popcountll(g->convention->allocatable & INTEGER_REGS);
    if (!optimize(function, (struct optimizer){&g->flow, &g->live, &g->facts, registers, passes}))
        return TOO_INTRICATE;
    gen_prepare(g);
    ir_after_pass("prepare", function, &g->flow, passes);
    if (!liveness_find(&g->live, function, &g->flow))
        return TOO_INTRICATE;
    gen_allocate(g);
    ir_after_pass("allocate", function, &g->flow, passes);
    if (!gen_lay_out_frame(g))
        return "a frame of more than 16 MiB";
    return emit(g, false) || emit(g, true) ? NULL
                                           : "its code is too long for the processor's jumps";
}

const struct code *generator_compile(struct generator *g, struct ir_function *function,
                                     struct buffer *passes, const char **refusal)
{
    struct code *code = &g->code;
    g->function = function;
    code->roots.count = code->outgoing_size = 0;
    code->moves_stack = code->has_tail_calls = false;
    if ((*refusal = run_passes(g, passes)))
        return NULL;
    settle_offsets(g);
    split_long_parts(g);
    describe_clauses(g);
    return code;
}
