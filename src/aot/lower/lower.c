/* The walk over a method: its entry, its blocks, and each instruction to the file that knows it. */
#include "aot/lower/crossing.h"
#include "aot/lower/state.h"

struct lowering *lowering_new(struct type_system *system)
{
    struct lowering *lowering = NEW(struct lowering);
    lowering->system = system;
    lowering->core = assembly_core(system);
    lowering->canon = type_canon(system);
    lowering->variable_vector = type_named(lowering->core, "System.Numerics", "Vector`1");
    return lowering;
}

void lowering_free(struct lowering *lowering)
{
    arena_free(&lowering->lasting);
    arena_free(&lowering->arena);
    map_free(&lowering->struct_layouts);
    vec_free(&lowering->callees);
    vec_free(&lowering->loads);
    vec_free(&lowering->assemblies);
    map_free(&lowering->forwarded);
    vec_free(&lowering->loaded);
    vec_free(&lowering->dormant);
    vec_free(&lowering->activated);
    vec_free(&lowering->tested);
    ir_function_free(&lowering->function);
    vec_free(&lowering->stack);
    vec_free(&lowering->endings);
    vec_free(&lowering->regions);
    vec_free(&lowering->temporaries);
    vec_free(&lowering->widenings);
    vec_free(&lowering->needs);
    vec_free(&lowering->need_chains);
    vec_free(&lowering->answers);
    vec_free(&lowering->untrained);
    vec_free(&lowering->edges);
    free(lowering);
}

_Noreturn void lower_decline(struct lowering *lowering, const char *reason)
{
    lowering->reason = reason;
    longjmp(*lowering->escape, 1);
}

bool lower_next_is(struct lowering *lowering, enum il_opcode opcode, struct il_instruction *next)
{
    const struct frame *frame = lowering->frame;
    return frame->instruction.next < frame->block->end &&
           il_decode(frame->body.code, frame->instruction.next, next) && next->opcode == opcode;
}

void lower_skip_to(struct lowering *lowering, const struct il_instruction *next)
{
    lowering->frame->instruction = *next;
}

ir_value constant_loaded_by(struct lowering *lowering, const struct il_instruction *instruction)
{
    static const uint8_t TYPES[] = {IR_I32, IR_I64, IR_F32, IR_F64};
    enum ir_type type =
        instruction->opcode == IL_LDNULL ? IR_REF : TYPES[instruction->opcode - IL_LDC_I4];
    return lower_integer(lowering, type, instruction->operand);
}

static void lower_constant(struct lowering *lowering)
{
    lower_push(lowering, constant_loaded_by(lowering, &lowering->frame->instruction));
}

static void lower_return(struct lowering *lowering)
{
    if (lowering->frame->caller) {
        lower_inlined_return(lowering);
        return;
    }
    struct ir_parameter result = lowering->function.signature.result;
    if (lowering->region != lowering->frame->locked)
        lower_decline(lowering, MALFORMED);
    if (lowering->region) {
        join_arrive(lowering, &lowering->frame->exit);
        return;
    }
    if (lowering->native_caller)
        return_to_native(lowering);
    ir_return(&lowering->function,
              result.type == IR_VOID ? 0 : lower_argument(lowering, lower_pop(lowering), result));
}

static void lower_stack_operation(struct lowering *lowering, enum il_opcode opcode)
{
    if (opcode == IL_POP)
        lower_drop(lowering, 1);
    else
        lower_push_value(lowering, *lower_peek(lowering, 0));
}

static bool lower_prefix(struct lowering *lowering)
{
    struct frame *frame = lowering->frame;
    switch (frame->instruction.opcode) {
    case IL_CONSTRAINED:
        frame->constraint = lower_token_type(lowering, frame->instruction.operand);
        return true;
    case IL_VOLATILE:
        frame->is_volatile = true;
        return true;
    case IL_READONLY:
        frame->is_readonly = true;
        return true;
    case IL_UNALIGNED:
        frame->is_unaligned = true;
        return true;
    case IL_TAIL:
        if (frame->caller || lowering->region || lowering->native_caller ||
            lowering->target->whole_program)
            lower_decline(lowering, "it makes an explicit tail call");
        frame->is_tail = true;
        return true;
    default:
        return false;
    }
}

/* Gives the block that control is sure to go to next, if there is one. */
static struct block *lower_control(struct lowering *lowering, enum il_opcode opcode)
{
    switch (opcode) {
    case IL_BR:
        return successor_at(lowering, lowering->frame->instruction.operand);
    case IL_BRFALSE ... IL_BLT_UN:
        return lower_branch(lowering);
    case IL_SWITCH:
        lower_switch(lowering);
        return NULL;
    case IL_LEAVE:
        lower_leave(lowering);
        return NULL;
    case IL_RET:
        lower_return(lowering);
        return NULL;
    case IL_THROW:
        LOWER_ROUTINE(lowering, ROUTINE_THROW, IR_VOID, lower_pop_as(lowering, IR_REF));
        return NULL;
    case IL_RETHROW:
        if (!in_handler(lowering))
            lower_decline(lowering, MALFORMED);
        LOWER_ROUTINE(lowering, ROUTINE_RETHROW, IR_VOID, 0);
        return NULL;
    case IL_ENDFINALLY:
    case IL_ENDFILTER:
        lower_handler_end(lowering);
        return NULL;
    case IL_NOP:
        return NULL;
    case IL_DUP:
    case IL_POP:
        lower_stack_operation(lowering, opcode);
        return NULL;
    case IL_MKREFANY:
    case IL_REFANYVAL:
    case IL_REFANYTYPE:
        lower_decline(lowering, "it uses typed references");
    default:
        lower_decline(lowering, "it has an instruction that compilers do not emit");
    }
}

typedef void instruction_lowerer(struct lowering *lowering);

/* clang-format off */
static instruction_lowerer *const LOWERERS[IL_TWO_BYTES + 256] = {
    [IL_LDARG ... IL_STLOC] = lower_variable,
    [IL_LDNULL] = lower_constant, [IL_LDC_I4 ... IL_LDC_R8] = lower_constant,
    [IL_ADD ... IL_SHR_UN] = lower_binary, [IL_ADD_OVF ... IL_SUB_OVF_UN] = lower_binary,
    [IL_NEG ... IL_NOT] = lower_unary, [IL_CKFINITE] = lower_unary,
    [IL_CONV_I1 ... IL_CONV_U8] = lower_conversion, [IL_CONV_R_UN] = lower_conversion,
    [IL_CONV_OVF_I1_UN ... IL_CONV_OVF_U_UN] = lower_conversion,
    [IL_CONV_OVF_I1 ... IL_CONV_OVF_U8] = lower_conversion,
    [IL_CONV_U2 ... IL_CONV_OVF_U] = lower_conversion, [IL_CONV_U] = lower_conversion,
    [IL_CEQ ... IL_CLT_UN] = lower_comparison,
    [IL_LDIND_I1 ... IL_STIND_R8] = lower_indirect, [IL_STIND_I] = lower_indirect,
    [IL_CPOBJ ... IL_LDOBJ] = lower_indirect, [IL_STOBJ] = lower_indirect,
    [IL_INITOBJ] = lower_indirect, [IL_SIZEOF] = lower_indirect,
    [IL_LOCALLOC] = lower_block_operation, [IL_CPBLK ... IL_INITBLK] = lower_block_operation,
    [IL_LDFLD ... IL_STSFLD] = lower_field,
    [IL_NEWARR ... IL_STELEM] = lower_vector,
    [IL_BOX] = lower_object, [IL_UNBOX] = lower_object, [IL_UNBOX_ANY] = lower_object,
    [IL_CASTCLASS ... IL_ISINST] = lower_object,
    [IL_LDSTR] = lower_token, [IL_LDTOKEN] = lower_token,
    [IL_CALL ... IL_CALLI] = lower_call, [IL_CALLVIRT] = lower_call, [IL_NEWOBJ] = lower_call,
    [IL_LDFTN ... IL_LDVIRTFTN] = lower_call,
};
/* clang-format on */

static struct block *lower_block(struct lowering *lowering, struct block *block)
{
    struct frame *frame = lowering->frame;
    frame->block = block;
    block->is_done = true;
    if (!frame->caller) {
        lowering->is_cold = block->throws || (lowering->region && in_handler(lowering));
        lowering->in_loop = block->in_loop;
        lowering->is_hot = (block->in_loop && lowering->may_run_long) || lowering->stays_whole;
        lowering->runs = MAX_OF(block->count, 0);
    }
    struct block *successor = NULL;
    bool has_prefix = false;
    for (frame->instruction.next = block->offset; frame->instruction.next < block->end;) {
        il_decode(frame->body.code, frame->instruction.next, &frame->instruction);
        if (!frame->caller && !lowering->stack.count && !has_prefix) {
            lowering->statement++;
            ir_set_il_offset(&lowering->function, frame->instruction.offset);
        }
        enum il_opcode opcode = frame->instruction.opcode;
        has_prefix = lower_prefix(lowering);
        if (has_prefix)
            continue;
        const struct whole_program *whole = lowering->target->whole_program;
        if (whole && whole->lower_instruction(lowering))
            successor = NULL;
        else if (LOWERERS[opcode])
            LOWERERS[opcode](lowering);
        else
            successor = lower_control(lowering, opcode);
        frame->constraint = NULL;
        frame->is_volatile = frame->is_unaligned = frame->is_readonly = frame->is_tail = false;
        frame->names_field = false;
        if (!lowering->function.current || frame->has_returned)
            return NULL;
    }
    if (has_prefix)
        lower_decline(lowering, MALFORMED);
    return successor ? successor : successor_at(lowering, block->end);
}

/* A block with one way in goes on in the same IR block, so what is known of the stack stays known.
 */
static bool can_run_into(struct lowering *lowering, const struct block *from,
                         const struct block *to)
{
    return to->predecessors == 1 && to->region == from->region && to->is_rare == from->is_rare &&
           (lowering->frame->caller || to == from + 1);
}

void lower_blocks(struct lowering *lowering)
{
    struct frame *frame = lowering->frame;
    struct block *block = frame->blocks;
    if (!frame->caller) {
        ir_jump(&lowering->function, reach(lowering, successor_at(lowering, 0)));
        enter_block(lowering, next_pending(frame));
    }
    while (block) {
        struct block *successor = lower_block(lowering, block);
        if (successor && can_run_into(lowering, block, successor)) {
            block = successor;
            continue;
        }
        if (successor)
            ir_jump(&lowering->function, reach(lowering, successor));
        block = next_pending(frame);
        if (block)
            enter_block(lowering, block);
    }
}

enum ir_context hidden_argument_of(const struct method *method)
{
    if (!(method_traits(method) & HAS_CANON))
        return IR_NO_CONTEXT;
    if (method->arguments->count)
        return IR_METHOD_CONTEXT;
    uint32_t flags = method_row(method).flags;
    bool is_default_method = type_is_interface(method->owner) && !(flags & METHOD_ATTR_ABSTRACT);
    return (flags & METHOD_ATTR_STATIC) || type_is_value(method->owner) || is_default_method
               ? IR_TYPE_CONTEXT
               : IR_NO_CONTEXT;
}

/* The arguments, with a variable in place of each that is shared. */
static const struct type_list *opened(struct lowering *lowering, const struct type_list *arguments,
                                      enum type_kind kind)
{
    const struct type **items =
        ARENA_ARRAY(&lowering->arena, const struct type *, arguments->count);
    for (uint32_t i = 0; i < arguments->count; i++) {
        const struct type *argument = arguments->items[i];
        items[i] =
            argument->traits & HAS_CANON ? type_variable(lowering->system, kind, i) : argument;
    }
    return type_list_of(lowering->system, items, arguments->count);
}

static const struct method *open_method(struct lowering *lowering, const struct method *method)
{
    if (!(method_traits(method) & HAS_CANON))
        return method;
    const struct type *owner =
        type_instance(type_definition(method->owner),
                      opened(lowering, type_arguments(method->owner), TYPE_VARIABLE));
    return method_instance(method, owner,
                           opened(lowering, method->arguments, TYPE_METHOD_VARIABLE));
}

static bool has_native_callers(struct lowering *lowering, const struct method *method)
{
    return (lower_callee(lowering, method)->flags & METHOD_ATTR_STATIC) &&
           !lowering->target->whole_program &&
           unmanaged_callers_only(type_metadata(method->owner), method_token(method));
}

static void check_method(struct lowering *lowering, const struct method *method)
{
    const struct callee *facts = lower_callee(lowering, method);
    if (facts->impl_flags & METHOD_IMPL_AGGRESSIVE_OPTIMIZATION)
        lower_decline(lowering, "it asks for the optimizing JIT");
    if (facts->is_unoptimized && !lowering->target->whole_program)
        lower_decline(lowering, "it is a Debug build, or marked NoOptimization");
    if ((facts->impl_flags & METHOD_IMPL_SYNCHRONIZED) &&
        (lowering->target->whole_program || has_native_callers(lowering, method)))
        lower_decline(lowering, "it is synchronized");
    if (facts->impl_flags & METHOD_IMPL_ASYNC)
        lower_decline(lowering, "it is a runtime-async method");
    if (lowering->target->whole_program ? facts->has_false_body : facts->is_supplied)
        lower_decline(lowering, SUPPLIED_BODY);
}

static void lower_body(struct lowering *lowering, const struct method *method)
{
    const struct whole_program *whole = lowering->target->whole_program;
    if (whole && whole->lower_without_il(lowering))
        return;
    if (callee_bypasses_images(lowering, method))
        lower_decline(lowering, "it is marked BypassReadyToRun");
    if (!whole && (lower_callee(lowering, method)->flags & METHOD_ATTR_PINVOKE)) {
        lower_import_stub(lowering);
        return;
    }
    check_method(lowering, method);
    lowering->may_inline = !lower_callee(lowering, method)->is_unoptimized;
    struct frame *frame = lowering->frame = ARENA_NEW(&lowering->arena, struct frame);
    const struct method *open = lowering->open_method = open_method(lowering, method);
    if (!open)
        lower_decline(lowering, MALFORMED);
    frame_open(lowering, frame, open);
    counts_apply(lowering);
    lowering->may_run_long = counts_may_run_long(lowering);
    lowering->stays_whole = lowering->target->has_no_tiers && strcmp(method->name, ".cctor") != 0;
    loading_begin(lowering);
    variables_note_types(lowering);
    assume_body(lowering, method);

    struct call_site site = lower_site(lowering, open);
    site.hidden = hidden_argument_of(method);
    struct ir_signature signature = lower_signature(lowering, &site);
    ir_reserve(&lowering->function, frame->body.code.size);
    ir_begin(&lowering->function, &signature);
    lowering->function.stays = lowering->may_run_long || lowering->stays_whole;
    lowering->context_kind =
        site.hidden || !(method_traits(method) & HAS_CANON) ? site.hidden : IR_THIS_CONTEXT;
    variables_receive(lowering);
    regions_build(lowering);
    if (has_native_callers(lowering, method))
        enter_from_native(lowering);
    if (method == lowering->target->first_method)
        lower_call_need(lowering,
                        (struct need){NEED_CALL, .method = lowering->target->called_first}, IR_VOID,
                        (ir_value[4]){lower_integer(lowering, IR_BYREF, 0)});
    initialize_on_entry(lowering);
    if (lower_callee(lowering, method)->impl_flags & METHOD_IMPL_SYNCHRONIZED) {
        lower_synchronized(lowering);
    } else {
        lower_blocks(lowering);
        regions_finish(lowering);
    }
    loading_finish(lowering);
}

static bool attempt(struct lowering *lowering, const struct method *method)
{
    arena_reset(&lowering->arena);
    needs_truncate(lowering, 0);
    lowering->stack.count = lowering->temporaries.count = lowering->answers.count = 0;
    lowering->runs = lowering->region = lowering->order = lowering->inlined_size = 0;
    lowering->native_caller = lowering->relay.record = 0;
    lowering->is_cold = lowering->in_loop = lowering->is_hot = lowering->is_rare = false;
    lowering->loop_calls = (struct loop_calls){0};
    lowering->has_vectors = lowering->must_not_call = lowering->has_asked = false;
    lowering->untrained.count = 0;
    lowering->visit++;
    jmp_buf escape;
    lowering->escape = &escape;
    if (setjmp(escape))
        return false;
    lower_body(lowering, method);
    return true;
}

const char *lower_method(struct lowering *lowering, const struct lower_target *target,
                         const struct method *method, struct lowered *result)
{
    enum { MOST_WIDENINGS = 100 };
    lowering->target = target;
    lowering->runtime = target->machine->runtime;
    lowering->method = method;
    lowering->shared = method ? method_context(method) : (struct generic_context){0};
    lowering->widenings.count = 0;
    while (!attempt(lowering, method)) {
        if (lowering->reason || lowering->widenings.count > MOST_WIDENINGS)
            return lowering->reason ? lowering->reason : "it is too large";
    }
    *result = (struct lowered){&lowering->function,       lowering->needs.items,
                               lowering->needs.count,     counts_avoidable_calls(lowering),
                               lowering->untrained.items, lowering->untrained.count};
    return NULL;
}
