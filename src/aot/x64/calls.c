/* Calls and returns. */
#include "aot/x64/generator.h"

enum save_step { SAVE, RESTORE };

static void keep_across_call(struct x64 *x, enum save_step step)
{
    for (uint32_t save = x->gap->saves; save; save = x->saves.items[save].next) {
        ir_value value = x->saves.items[save].value;
        struct operand place = in_memory(RBP, x->homes.items[value].offset);
        if (step == SAVE)
            x64_store(x, type_of(x, value), place, reg_of(x, value));
        else
            x64_load(x, type_of(x, value), reg_of(x, value), place);
    }
}

static enum ir_type word_type(struct ir_parameter parameter, struct passing passing, uint32_t word)
{
    if (parameter.type != IR_STRUCT)
        return ir_widened(parameter.type);
    return passing.count && passing.regs[word] >= XMM0 ? IR_F64
                                                       : ir_word_type(parameter.layout, word);
}

/* Of the registers, only preserved ones that stay in use still hold pointers. */
static void call_through(struct x64 *x, struct operand target, bool returns)
{
    asm_op(&x->as, OP_INDIRECT, INDIRECT_CALL, target);
    x->last_return_address = asm_offset(&x->as);
    if (target.kind == IN_CELL)
        vec_last(&x->code.relocations)->is_call = true;
    uint32_t kept = returns ? x->gap[1].taken & PRESERVED_REGS : 0;
    x64_hold_only(x, x->refs & kept, x->byrefs & kept);
}

static void add_safe_point(struct x64 *x)
{
    if (!x->is_interruptible)
        vec_push(&x->code.registers,
                 (struct code_registers){asm_offset(&x->as), x->refs, x->byrefs});
}

void x64_call_helper(struct x64 *x, enum ir_helper helper)
{
    bool returns = helper >= IR_STORE_HEAP_REF;
    call_through(x, in_cell(helper), returns);
    add_safe_point(x);
    if (!returns)
        asm_plain(&x->as, OP_INT3, 0);
}

void x64_call_barrier(struct x64 *x, const struct ir_instruction *store)
{
    keep_across_call(x, SAVE);
    enum reg address = reg_of(x, store->a) == RDI ? R11 : RDI;
    struct operand place = x64_address(x, store->at);
    asm_op(&x->as, OP_LEA, address, place);
    x64_hold(x, address, IR_BYREF);
    x64_load_value(x, RSI, store->a);
    x64_load(x, IR_BYREF, RDI, in_register(address));
    x64_call_helper(x, store->flags & IR_IN_HEAP ? IR_STORE_HEAP_REF : IR_STORE_ANY_REF);
    keep_across_call(x, RESTORE);
}

static void list_arguments(struct x64 *x, const struct ir_signature *signature, bool on_stack)
{
    struct convention convention = convention_begin(signature);
    for (uint32_t i = 0; i < signature->count; i++) {
        struct ir_parameter parameter = signature->parameters[i];
        struct passing passing = convention_next(&convention);
        if (on_stack != !passing.count)
            continue;
        enum ir_context context = i == signature->has_this ? signature->hidden : IR_NO_CONTEXT;
        uint32_t words = parameter.type == IR_STRUCT ? ir_word_count(parameter.layout) : 1;
        for (uint32_t word = 0; word < words; word++) {
            enum ir_type type = word_type(parameter, passing, word);
            if (!ir_is_pointer(type) && !context)
                continue;
            uint32_t index = on_stack ? passing.stack_offset / IR_WORD + word
                                      : convention_argument_index(passing.regs[word]);
            vec_push(&x->code.arguments, (struct code_argument){on_stack, type, context, index});
        }
    }
}

/* Describes the call's arguments in the latest relocation. */
static void describe_arguments(struct x64 *x, const struct ir_signature *signature)
{
    struct code_relocation *relocation = vec_last(&x->code.relocations);
    relocation->is_call = true;
    relocation->first_argument = x->code.arguments.count;
    list_arguments(x, signature, false);
    if (x->code.outgoing_size)
        list_arguments(x, signature, true);
    relocation->argument_count = x->code.arguments.count - relocation->first_argument;
}

static size_t add_moves(const struct x64 *x, struct move *moves, struct ir_parameter parameter,
                        struct passing passing, ir_value value)
{
    for (uint32_t word = 0; word < passing.count; word++) {
        moves[word] = (struct move){passing.regs[word], word_type(parameter, passing, word)};
        if (parameter.type == IR_STRUCT)
            moves[word].from = x64_slot_operand(x, value, word * IR_WORD);
        else
            moves[word].value = value;
    }
    return passing.count;
}

/* Nothing reports the outgoing area, so the thread must not stop between here and the callee. */
static void pass_on_stack(struct x64 *x, const struct ir_call *call, bool structs)
{
    struct convention convention = convention_begin(&call->signature);
    for (uint32_t i = 0; x->code.outgoing_size && i < call->signature.count; i++) {
        struct ir_parameter parameter = call->signature.parameters[i];
        struct passing passing = convention_next(&convention);
        if (passing.count || structs != (parameter.type == IR_STRUCT))
            continue;
        struct operand place = in_memory(RSP, passing.stack_offset);
        if (structs ? parameter.layout->words != NULL : ir_is_pointer(parameter.type))
            x64_forbid_stops(x);
        if (structs)
            x64_copy_bytes(x, place, x64_slot_operand(x, call->arguments[i], 0),
                           align_up(parameter.layout->size, IR_WORD));
        else
            x64_store_value(x, ir_widened(parameter.type), place, call->arguments[i]);
    }
}

static void pass_in_registers(struct x64 *x, const struct ir_call *call)
{
    struct move moves[MOST_REGISTER_ARGUMENTS + 1];
    size_t count = 0;
    struct convention convention = convention_begin(&call->signature);
    for (uint32_t i = 0; i < call->signature.count; i++)
        count += add_moves(x, moves + count, call->signature.parameters[i],
                           convention_next(&convention), call->arguments[i]);
    if (!call->symbol)
        moves[count++] = (struct move){DISPATCH_REG, .value = ir_call_target(call)};
    x64_move_all(x, moves, count);
    if (convention.result_buffer == NO_REG)
        return;
    asm_op(&x->as, OP_LEA, convention.result_buffer,
           in_memory(RBP, x->frame.slots.items[call->result_slot].offset));
    x64_hold(x, convention.result_buffer, IR_I64);
}

static void take_result(struct x64 *x, const struct ir_instruction *instruction)
{
    const struct ir_call *call = instruction->call;
    struct ir_parameter result = call->signature.result;
    struct passing passing = convention_result(&call->signature);
    if (!instruction->result && !call->result_slot)
        passing.count = 0;
    for (uint32_t word = 0; word < passing.count; word++)
        x64_hold(x, passing.regs[word], word_type(result, passing, word));
    add_safe_point(x);
    if (instruction->result)
        x64_set_result(x, instruction->result, passing.regs[0]);
    for (uint32_t word = 0; result.type == IR_STRUCT && word < passing.count; word++) {
        int32_t offset = x->frame.slots.items[call->result_slot].offset + word * IR_WORD;
        x64_store(x, word_type(result, passing, word), in_memory(RBP, offset), passing.regs[word]);
    }
}

bool x64_tail_calls_fit(const struct ir_function *function)
{
    for (size_t i = 0; function->stops_anywhere && i < function->instructions.count; i++) {
        const struct ir_instruction *instruction = &function->instructions.items[i];
        if (instruction->op != IR_CALL || !(instruction->flags & IR_TAIL))
            continue;
        struct convention convention = convention_begin(&instruction->call->signature);
        for (uint32_t left = instruction->call->signature.count; left; left--)
            convention_next(&convention);
        if (convention.stack_size || convention.result_buffer != NO_REG)
            return false;
    }
    return true;
}

static void tail_call(struct x64 *x, const struct ir_instruction *instruction)
{
    const struct ir_call *call = instruction->call;
    pass_in_registers(x, call);
    if (call->symbol) {
        asm_op(&x->as, OP_LEA, DISPATCH_REG, in_cell(call->symbol));
        describe_arguments(x, &call->signature);
    }
    x64_leave_frame(x, RAX);
    /* The unwinder knows a jump for the end of an epilog by its REX.W prefix. */
    bool is_cell = call->symbol || (instruction->flags & IR_DISPATCH);
    asm_op(&x->as, OP_INDIRECT | WIDE, INDIRECT_JUMP,
           is_cell ? in_memory(DISPATCH_REG, 0) : in_register(DISPATCH_REG));
    x64_hold_only(x, 0, 0);
}

void x64_call(struct x64 *x, const struct ir_instruction *instruction)
{
    if (instruction->flags & IR_TAIL) {
        tail_call(x, instruction);
        return;
    }
    const struct ir_call *call = instruction->call;
    bool returns = !(instruction->flags & IR_NO_RETURN);
    keep_across_call(x, SAVE);
    pass_on_stack(x, call, false);
    pass_in_registers(x, call);
    pass_on_stack(x, call, true);
    struct operand target = call->symbol ? in_cell(call->symbol) : in_register(DISPATCH_REG);
    if (instruction->flags & IR_DISPATCH) {
        if (call->symbol)
            asm_op(&x->as, OP_LEA, DISPATCH_REG, target);
        target = in_memory(DISPATCH_REG, 0);
    }
    /* From inside the call instruction: its return address, but not its start. */
    x64_allow_stops(x, asm_offset(&x->as) + 1);
    call_through(x, target, returns);
    if (call->symbol)
        describe_arguments(x, &call->signature);
    take_result(x, instruction);
    if (returns)
        keep_across_call(x, RESTORE);
    else
        asm_plain(&x->as, OP_INT3, 0);
}

void x64_return(struct x64 *x, ir_value value)
{
    const struct ir_signature *signature = &x->function->signature;
    struct move moves[2];
    if (x->result_buffer)
        x64_load_value(x, RAX, value);
    else
        x64_move_all(x, moves,
                     add_moves(x, moves, signature->result, convention_result(signature), value));
    x64_epilog(x);
}
