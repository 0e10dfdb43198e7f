/* Runs the passes of generator.h, and completes the description of the code. */
#include "aot/x64/x64.h"

#include "aot/x64/generator.h"

struct x64 *x64_new(void)
{
    return NEW(struct x64);
}

void x64_free(struct x64 *x)
{
    if (!x)
        return;
    flow_free(&x->flow);
    liveness_free(&x->live);
    vec_free(&x->facts);
    vec_free(&x->homes);
    vec_free(&x->ranges);
    vec_free(&x->gaps);
    vec_free(&x->saves);
    vec_free(&x->open_values);
    vec_free(&x->frame.slots);
    code_free(&x->code);
    asm_free(&x->as);
    vec_free(&x->region_ranges);
    vec_free(&x->throws);
    free(x);
}

static void clear_code(struct code *code)
{
    code->bytes.size = code->relocations.count = code->arguments.count = code->parts.count = 0;
    code->clauses.count = code->lines.count = code->returns.count = code->roots.count = 0;
    code->interruptible.count = code->registers.count = 0;
    code->moves_stack = false;
    code->outgoing_size = 0;
}

static void settle(const struct x64 *x, uint32_t *offset)
{
    *offset = asm_final_offset(&x->as, *offset);
}

static void settle_range(const struct x64 *x, struct code_range *range)
{
    settle(x, &range->begin);
    settle(x, &range->end);
}

static void settle_offsets(struct x64 *x)
{
    struct code *code = &x->code;
    settle(x, &code->prolog_size);
    VEC_EACH (part, &code->parts) {
        settle(x, &part->begin);
        settle(x, &part->end);
        for (uint32_t i = 0; i < part->step_count; i++)
            part->steps[i].end = asm_final_offset(&x->as, part->steps[i].end) - part->begin;
    }
    VEC_EACH (offset, &code->returns)
        settle(x, offset);
    VEC_EACH (line, &code->lines)
        settle(x, &line->offset);
    VEC_EACH (registers, &code->registers)
        settle(x, &registers->offset);
    VEC_EACH (range, &code->interruptible)
        settle_range(x, range);
    VEC_EACH (range, &x->region_ranges)
        settle_range(x, range);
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
static void describe_clauses(struct x64 *x)
{
    const struct code_range *ranges = x->region_ranges.items;
    VEC_EACH (last, &x->function->clauses) {
        if (!x->flow.regions.items[last->protected].reached ||
            !is_last_of_its_try(x->function, last))
            continue;
        size_t first = x->code.clauses.count;
        VEC_EACH (clause, &x->function->clauses)
            if (clause->protected == last->protected)
                vec_push(&x->code.clauses,
                         (struct code_clause){clause->kind, x->code.clauses.count > first,
                                              ranges[clause->protected], ranges[clause->handler],
                                              ranges[clause->filter].begin, clause->caught_type});
    }
}

const struct code *x64_compile(struct x64 *x, struct ir_function *function, const char **refusal)
{
    x->function = function;
    clear_code(&x->code);
    *refusal = "a tail call has arguments or a result on the stack";
    if (!x64_tail_calls_fit(function))
        return NULL;
    *refusal = "too many variables and branches";
    if (!optimize(function, &x->flow, &x->live, &x->facts))
        return NULL;
    x64_prepare(x);
    if (!liveness_find(&x->live, function, &x->flow))
        return NULL;
    x64_allocate(x);
    *refusal = "a frame of more than 16 MiB";
    if (!x64_lay_out_frame(x))
        return NULL;
    *refusal = NULL;
    x64_emit_blocks(x);
    asm_finish(&x->as);
    settle_offsets(x);
    describe_clauses(x);
    return &x->code;
}
