/* Exception clauses: the tree of regions, the entries of handlers, and the way out of a region. */
#include "aot/lower/state.h"

enum { MOST_CLAUSES = 1000 };

static struct ir_region_info *info_of(struct lowering *lowering, ir_region region)
{
    return &lowering->function.regions.items[region];
}

static ir_region add_region(struct lowering *lowering, enum ir_region_kind kind, uint32_t begin,
                            uint32_t end)
{
    struct ir_function *function = &lowering->function;
    ir_region region =
        ir_new_region(function, kind, 0, kind == IR_TRY ? 0 : ir_new_label(function));
    vec_resize(&lowering->regions, region + 1);
    lowering->regions.items[region] = (struct region){begin, end};
    return region;
}

static bool contains(struct lowering *lowering, ir_region region, uint32_t begin, uint32_t end)
{
    const struct region *range = &lowering->regions.items[region];
    return range->begin <= begin && end <= range->end;
}

static ir_region innermost(struct lowering *lowering, uint32_t begin, uint32_t end,
                           ir_region except)
{
    ir_region best = 0;
    for (ir_region region = 1; region < lowering->regions.count; region++) {
        const struct region *range = &lowering->regions.items[region];
        if (region == except || range->end <= begin || end <= range->begin)
            continue;
        if (!contains(lowering, region, begin, end)) {
            if (range->begin < begin || end < range->end)
                lower_decline(lowering, MALFORMED);
        } else if (contains(lowering, best, range->begin, range->end)) {
            best = region;
        }
    }
    return best;
}

static ir_region protected_region(struct lowering *lowering, uint32_t index,
                                  struct il_clause clause)
{
    uint32_t end = clause.try_offset + clause.try_length;
    for (uint32_t i = 0; i < index; i++) {
        const struct ir_clause *earlier = &lowering->clauses[i];
        const struct region *range = &lowering->regions.items[earlier->protected];
        if (range->begin != clause.try_offset || range->end != end)
            continue;
        if (earlier->kind >= IR_FINALLY_CLAUSE || clause.kind >= IL_CLAUSE_FINALLY)
            lower_decline(lowering, "a finally shares its try with another handler");
        return earlier->protected;
    }
    return add_region(lowering, IR_TRY, clause.try_offset, end);
}

/* The runtime reads a clause's token in the module that now defines the method, and knows nothing
 * of our variables. Where either matters, a filter tests the type in its place. */
static bool needs_filter(struct lowering *lowering, uint32_t token)
{
    lower_token_type(lowering, token);
    return origin_of(lowering, lowering->method->owner) != ORIGIN_HOME ||
           (resolve_type(lowering->frame->scope, token, NULL)->traits & HAS_VARIABLES);
}

static struct ir_clause make_clause(struct lowering *lowering, uint32_t index)
{
    struct il_clause clause = il_body_clause(&lowering->frame->body, index);
    uint32_t handler = clause.handler_offset;
    if (!clause.try_length || !clause.handler_length)
        lower_decline(lowering, MALFORMED);
    struct ir_clause made = {.protected = protected_region(lowering, index, clause)};
    made.handler = add_region(lowering, IR_HANDLER, handler, handler + clause.handler_length);
    if (clause.kind == IL_CLAUSE_FINALLY) {
        made.kind = IR_FINALLY_CLAUSE;
        lowering->regions.items[made.protected].finally = made.handler;
    } else if (clause.kind == IL_CLAUSE_FAULT) {
        made.kind = IR_FAULT_CLAUSE;
    } else if (clause.kind == IL_CLAUSE_FILTER && clause.filter_offset < handler) {
        made.kind = IR_FILTER_CLAUSE;
        made.filter = add_region(lowering, IR_FILTER, clause.filter_offset, handler);
    } else if (clause.kind != IL_CLAUSE_CATCH) {
        lower_decline(lowering, MALFORMED);
    } else if (needs_filter(lowering, clause.catch_type)) {
        made.kind = IR_FILTER_CLAUSE;
        made.filter = add_region(lowering, IR_FILTER, 0, 0);
    } else {
        made.caught_type = clause.catch_type;
    }
    return made;
}

void regions_build(struct lowering *lowering)
{
    struct frame *frame = lowering->frame;
    uint32_t count = frame->body.clause_count;
    if (count > MOST_CLAUSES)
        lower_decline(lowering, "it is too large");
    lowering->regions.count = 0;
    vec_push(&lowering->regions, (struct region){0, frame->body.code.size});
    lowering->clauses = ARENA_ARRAY(&lowering->arena, struct ir_clause, count);
    for (uint32_t i = 0; i < count; i++)
        lowering->clauses[i] = make_clause(lowering, i);
    for (const struct ir_clause *clause = lowering->clauses; clause < lowering->clauses + count;
         clause++) {
        const struct region *try = &lowering->regions.items[clause->protected];
        const struct region *handler = &lowering->regions.items[clause->handler];
        ir_region parent = innermost(lowering, try->begin, try->end, clause->protected);
        if (parent != innermost(lowering, handler->begin, handler->end, clause->handler))
            lower_decline(lowering, "a handler lies outside the region of its try");
        info_of(lowering, clause->protected)->parent = parent;
        info_of(lowering, clause->handler)->parent = parent;
        if (clause->filter)
            info_of(lowering, clause->filter)->parent = parent;
    }
    for (uint32_t i = 0; count && i < frame->block_count; i++)
        frame->blocks[i].region =
            innermost(lowering, frame->blocks[i].offset, frame->blocks[i].end, 0);
}

static void begin_entry(struct lowering *lowering, ir_region region, uint32_t offset)
{
    lowering->region = region;
    ir_set_il_offset(&lowering->function, offset);
    order_at(lowering, offset, true);
    lower_begin_block(lowering, info_of(lowering, region)->entry);
}

static void enter_handler(struct lowering *lowering, ir_region region, bool catches)
{
    struct block *block = block_at(lowering, lowering->regions.items[region].begin);
    begin_entry(lowering, region, block->offset);
    if (catches)
        lower_push(lowering, ir_caught(&lowering->function));
    ir_jump(&lowering->function, reach(lowering, block));
    lower_drop(lowering, catches);
}

static void filter_by_type(struct lowering *lowering, ir_region region, struct il_clause clause)
{
    begin_entry(lowering, region, clause.handler_offset - 1);
    ir_value exception = ir_caught(&lowering->function);
    ir_value handle = lower_type_handle(lowering, lower_token_type(lowering, clause.catch_type));
    ir_end_filter(&lowering->function,
                  LOWER_ROUTINE(lowering, ROUTINE_CATCHES, IR_U8, handle, exception));
}

void reach_handlers(struct lowering *lowering, ir_region region)
{
    for (; region; region = info_of(lowering, region)->parent) {
        if (lowering->regions.items[region].is_reached)
            continue;
        lowering->regions.items[region].is_reached = true;
        for (uint32_t i = 0; i < lowering->frame->body.clause_count; i++) {
            const struct ir_clause *clause = &lowering->clauses[i];
            if (clause->protected != region)
                continue;
            struct il_clause source = il_body_clause(&lowering->frame->body, i);
            if (source.kind == IL_CLAUSE_FILTER)
                enter_handler(lowering, clause->filter, true);
            else if (clause->filter)
                filter_by_type(lowering, clause->filter, source);
            enter_handler(lowering, clause->handler, clause->kind < IR_FINALLY_CLAUSE);
        }
    }
}

void regions_finish(struct lowering *lowering)
{
    for (uint32_t i = 0; i < lowering->frame->body.clause_count; i++) {
        if (lowering->regions.items[lowering->clauses[i].protected].is_reached)
            ir_add_clause(&lowering->function, lowering->clauses[i]);
    }
}

/* The kind of clause that a handler or filter belongs to. */
static enum ir_clause_kind clause_kind_of(struct lowering *lowering, ir_region region)
{
    const struct ir_clause *clause = lowering->clauses;
    while (clause->handler != region && clause->filter != region)
        clause++;
    return clause->kind;
}

struct block *successor_at(struct lowering *lowering, int64_t offset)
{
    struct block *block = block_at(lowering, offset);
    if (lowering->frame->caller)
        return block;
    for (ir_region region = block->region; region != lowering->region;
         region = info_of(lowering, region)->parent) {
        if (!region || info_of(lowering, region)->kind != IR_TRY)
            lower_decline(lowering, MALFORMED);
    }
    return block;
}

void lower_leave(struct lowering *lowering)
{
    struct ir_function *function = &lowering->function;
    uint32_t target = lowering->frame->instruction.operand;
    lowering->stack.count = lowering->frame->stack_base;
    while (!lowering->frame->caller && !contains(lowering, lowering->region, target, target + 1)) {
        ir_region left = lowering->region, finally = lowering->regions.items[left].finally;
        enum ir_region_kind kind = info_of(lowering, left)->kind;
        lowering->region = info_of(lowering, left)->parent;
        if (kind == IR_TRY && !finally)
            continue;
        ir_label next = ir_new_label(function);
        if (kind == IR_TRY) {
            ir_label call = ir_new_label(function);
            ir_jump(function, call);
            lower_begin_block(lowering, call);
            ir_call_finally(function, finally, next);
        } else if (kind == IR_HANDLER && clause_kind_of(lowering, left) < IR_FINALLY_CLAUSE) {
            ir_end_catch(function, next);
        } else {
            lower_decline(lowering, MALFORMED);
        }
        lower_begin_block(lowering, next);
    }
    ir_jump(function, reach(lowering, successor_at(lowering, target)));
}

void lower_handler_end(struct lowering *lowering)
{
    ir_region region = lowering->region;
    enum ir_region_kind kind = info_of(lowering, region)->kind;
    if (lowering->frame->instruction.opcode == IL_ENDFILTER && kind == IR_FILTER)
        ir_end_filter(&lowering->function, lower_pop_as(lowering, IR_I32));
    else if (lowering->frame->instruction.opcode == IL_ENDFINALLY && kind == IR_HANDLER &&
             clause_kind_of(lowering, region) >= IR_FINALLY_CLAUSE)
        ir_end_finally(&lowering->function);
    else
        lower_decline(lowering, MALFORMED);
}

bool in_handler(struct lowering *lowering)
{
    ir_region region = lowering->region;
    while (region && info_of(lowering, region)->kind == IR_TRY)
        region = info_of(lowering, region)->parent;
    return region;
}

static void move_to(struct lowering *lowering, ir_region region)
{
    ir_label label = ir_new_label(&lowering->function);
    ir_jump(&lowering->function, label);
    lowering->region = region;
    lower_begin_block(lowering, label);
}

void begin_own_try(struct lowering *lowering)
{
    move_to(lowering, add_region(lowering, IR_TRY, 0, 0));
}

void end_own_try(struct lowering *lowering, cleaner *clean_up, const void *context)
{
    struct ir_function *function = &lowering->function;
    struct ir_clause clause = {IR_FAULT_CLAUSE, lowering->region,
                               add_region(lowering, IR_HANDLER, 0, 0)};
    ir_label after = ir_new_label(function);
    ir_jump(function, after);
    lowering->region = clause.handler;
    lower_begin_block(lowering, info_of(lowering, clause.handler)->entry);
    clean_up(lowering, context);
    ir_end_finally(function);
    ir_add_clause(function, clause);
    lowering->region = 0;
    lower_begin_block(lowering, after);
    clean_up(lowering, context);
}

void begin_try_around_body(struct lowering *lowering)
{
    struct frame *frame = lowering->frame;
    ir_region try = add_region(lowering, IR_TRY, 0, frame->body.code.size);
    for (ir_region region = 1; region < try; region++)
        if (!info_of(lowering, region)->parent)
            info_of(lowering, region)->parent = try;
    for (struct block *block = frame->blocks; block < frame->blocks + frame->block_count; block++)
        block->region = block->region ? block->region : try;
    move_to(lowering, try);
}
