/* Calls and returns. */
#include "aot/codegen/generator.h"

void gen_keep_across_call(struct generator *g, enum save_step step)
{
    for (uint32_t save = g->gap->saves; save; save = g->saves.items[save].next) {
        ir_value value = g->saves.items[save].value;
        struct operand place = in_frame(g, g->homes.items[value].offset);
        if (step == SAVE)
            g->emitter->store(g, type_of(g, value), place, reg_of(g, value));
        else
            g->emitter->load(g, type_of(g, value), reg_of(g, value), place);
    }
}

enum ir_type gen_part_type(struct ir_parameter parameter, struct passing passing, uint32_t part)
{
    if (parameter.type != IR_STRUCT)
        return ir_widened(parameter.type);
    return passing.count && is_float_reg(passing.regs[part]) ? parameter.layout->parts[part]
                                                             : ir_word_type(parameter.layout, part);
}

/* Of the registers, only preserved ones that stay in use still hold pointers. */
static void call_through(struct generator *g, ir_symbol symbol, unsigned flags)
{
    g->emitter->call(g, symbol, flags);
    g->last_return_address = asm_offset(&g->as);
    uint32_t kept = flags & IR_NO_RETURN ? 0 : g->gap[1].taken & g->convention->preserved;
    gen_hold_only(g, g->refs & kept, g->byrefs & kept);
}

static void add_safe_point(struct generator *g)
{
    if (!g->is_interruptible)
        vec_push(&g->code.registers,
                 (struct code_registers){asm_offset(&g->as), g->refs, g->byrefs});
}

void gen_call_helper(struct generator *g, enum ir_helper helper)
{
    bool returns = helper == IR_STORE_HEAP_REF || helper == IR_STORE_ANY_REF;
    call_through(g, helper, returns ? 0 : IR_NO_RETURN);
    add_safe_point(g);
    if (!returns)
        g->emitter->trap(g);
}

static void list_arguments(struct generator *g, const struct ir_signature *signature, bool on_stack)
{
    struct argument_walk walk = arguments_begin(g->convention, signature);
    for (uint32_t i = 0; i < signature->count; i++) {
        struct ir_parameter parameter = signature->parameters[i];
        struct passing passing = arguments_next(&walk);
        if (on_stack != !passing.count || (parameter.type == IR_STRUCT && !parameter.layout->words))
            continue;
        enum ir_context context = i == signature->has_this ? signature->hidden : IR_NO_CONTEXT;
        uint32_t words = parameter.type == IR_STRUCT ? ir_word_count(parameter.layout) : 1;
        for (uint32_t word = 0; word < words; word++) {
            enum ir_type type = gen_part_type(parameter, passing, word);
            if (!ir_is_pointer(type) && !context)
                continue;
            uint32_t index = on_stack
                                 ? passing.stack_offset / IR_WORD + word
                                 : convention_argument_index(g->convention, passing.regs[word]);
            vec_push(&g->code.arguments, (struct code_argument){on_stack, type, context, index});
        }
    }
}

/* Describes the call's arguments in the latest relocation. */
static void describe_arguments(struct generator *g, const struct ir_signature *signature)
{
    struct code_relocation *relocation = vec_last(&g->code.relocations);
    relocation->first_argument = g->code.arguments.count;
    list_arguments(g, signature, false);
    if (g->code.outgoing_size)
        list_arguments(g, signature, true);
    relocation->argument_count = g->code.arguments.count - relocation->first_argument;
}

static size_t add_moves(const struct generator *g, struct move *moves,
                        struct ir_parameter parameter, struct passing passing, ir_value value)
{
    for (uint32_t word = 0; word < passing.count; word++) {
        moves[word] = (struct move){passing.regs[word], gen_part_type(parameter, passing, word)};
        if (parameter.type == IR_STRUCT)
            moves[word].from = gen_slot_operand(g, value, part_offset(parameter, word));
        else
            moves[word].value = value;
    }
    return passing.count;
}

/* Nothing reports the outgoing area, so the thread must not stop between here and the callee. */
static void pass_on_stack(struct generator *g, const struct ir_call *call, bool structs)
{
    struct argument_walk walk = arguments_begin(g->convention, &call->signature);
    for (uint32_t i = 0; g->code.outgoing_size && i < call->signature.count; i++) {
        struct ir_parameter parameter = call->signature.parameters[i];
        struct passing passing = arguments_next(&walk);
        if (passing.count || structs != (parameter.type == IR_STRUCT))
            continue;
        struct operand place = in_memory(g->processor->stack_pointer, passing.stack_offset);
        if (structs ? parameter.layout->words != NULL : ir_is_pointer(parameter.type))
            gen_forbid_stops(g);
        if (structs)
            g->emitter->copy_bytes(g, place, gen_slot_operand(g, call->arguments[i], 0),
                                   align_up(parameter.layout->size, IR_WORD));
        else
            gen_store_value(g, ir_widened(parameter.type), place, call->arguments[i]);
    }
}

/* Gives the finished walk. A tail call's result slot holds the address of our own buffer. */
static struct argument_walk pass_arguments(struct generator *g,
                                           const struct ir_instruction *instruction)
{
    const struct ir_call *call = instruction->call;
    pass_on_stack(g, call, false);
    struct move moves[MOST_REGISTER_ARGUMENTS + 1];
    size_t count = 0;
    struct argument_walk walk = arguments_begin(g->convention, &call->signature);
    for (uint32_t i = 0; i < call->signature.count; i++)
        count += add_moves(g, moves + count, call->signature.parameters[i], arguments_next(&walk),
                           call->arguments[i]);
    if (!call->symbol)
        moves[count++] = (struct move){g->processor->dispatch, .value = ir_call_target(call)};
    gen_move_all(g, moves, count);
    struct operand slot = in_frame(g, g->frame.slots.items[call->result_slot].offset);
    if (walk.result_buffer != NO_REG && instruction->flags & IR_TAIL)
        g->emitter->load(g, IR_I64, walk.result_buffer, slot);
    else if (walk.result_buffer != NO_REG)
        g->emitter->load_address(g, walk.result_buffer, slot);
    pass_on_stack(g, call, true);
    return walk;
}

static void take_result(struct generator *g, const struct ir_instruction *instruction)
{
    const struct ir_call *call = instruction->call;
    struct ir_parameter result = call->signature.result;
    struct passing passing = convention_result(g->convention, &call->signature);
    if (!instruction->result && !call->result_slot)
        passing.count = 0;
    for (uint32_t word = 0; word < passing.count; word++)
        gen_hold(g, passing.regs[word], gen_part_type(result, passing, word));
    add_safe_point(g);
    if (instruction->result)
        gen_set_result(g, instruction->result, passing.regs[0]);
    for (uint32_t word = 0; result.type == IR_STRUCT && word < passing.count; word++) {
        int32_t offset = g->frame.slots.items[call->result_slot].offset + part_offset(result, word);
        g->emitter->store(g, gen_part_type(result, passing, word), in_frame(g, offset),
                          passing.regs[word]);
    }
}

/* Our own parameters may be among the arguments, so those for the stack are put together in the
 * outgoing area first. Once they have moved, the frame's roots are no longer what they seem. */
static void tail_call(struct generator *g, const struct ir_instruction *instruction)
{
    const struct ir_call *call = instruction->call;
    struct argument_walk walk = pass_arguments(g, instruction);
    int32_t first = g->convention->shadow_size;
    if (walk.stack_size > (uint32_t)first) {
        gen_forbid_stops(g);
        g->emitter->copy_bytes(g, in_frame(g, g->frame.incoming + first),
                               in_memory(g->processor->stack_pointer, first),
                               walk.stack_size - first);
    }
    g->emitter->tail_call(g, call->symbol, instruction->flags);
    if (call->symbol)
        describe_arguments(g, &call->signature);
    g->code.has_tail_calls = true;
    gen_hold_only(g, 0, 0);
}

/* Gives the label to put there. */
static uint32_t note_return_address(struct generator *g, ir_slot slot)
{
    uint32_t label = asm_label(&g->as);
    g->emitter->load_label(g, g->processor->scratch, label);
    g->emitter->store(g, IR_I64, in_frame(g, g->frame.slots.items[slot].offset),
                      g->processor->scratch);
    return label;
}

void gen_call(struct generator *g, const struct ir_instruction *instruction)
{
    if (instruction->flags & IR_TAIL) {
        tail_call(g, instruction);
        return;
    }
    const struct ir_call *call = instruction->call;
    bool returns = !(instruction->flags & IR_NO_RETURN);
    gen_keep_across_call(g, SAVE);
    uint32_t noted = call->noted_slot ? note_return_address(g, call->noted_slot) : 0;
    pass_arguments(g, instruction);
    call_through(g, call->symbol, instruction->flags);
    if (noted)
        asm_place(&g->as, noted);
    if (call->symbol)
        describe_arguments(g, &call->signature);
    take_result(g, instruction);
    if (returns)
        gen_keep_across_call(g, RESTORE);
    else
        g->emitter->trap(g);
}

void gen_return(struct generator *g, ir_value value)
{
    const struct ir_signature *signature = &g->function->signature;
    struct move moves[IR_MOST_PARTS];
    if (g->result_buffer && value)
        gen_load_value(g, g->convention->integer_results[0], value);
    else
        gen_move_all(g, moves,
                     add_moves(g, moves, signature->result,
                               convention_result(g->convention, signature), value));
    g->emitter->leave(g);
}
