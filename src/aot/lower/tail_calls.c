/* Explicit tail calls. One whose arguments fit where the caller's own arrived is a jump. Any other
 * goes by relay, as the JIT's do (RuntimeHelpers.DispatchTailCalls):
 *
 * The first method of a chain stays on the stack, links a record to the thread, and makes calls in
 * a loop. A method that finds its own return address in that record leaves its call there for the
 * loop to make, with the arguments in the thread's buffer, and returns.
 *
 * The JIT leaves a stub that reads the buffer and calls. We can make no such stub, since the stack
 * walker would know no method for it. So we leave the registers and stack words as they must be,
 * which only a loop of ours can take. Under the runtime's loop we start our own, which then serves
 * both compilers: a chain never has more than those two. */
#include "aot/ir/walk.h"
#include "aot/lower/state.h"

enum {
    STACK_WORDS = 16,
    FIRST_FLOAT_WORD = 8,
    FIRST_STACK_WORD = 16,
    WORD_COUNT = FIRST_STACK_WORD + STACK_WORDS,
    MAP_WORDS = 2,
};

/* The runtime's TailCallTls. */
enum { THREAD_RECORD = 0, THREAD_BUFFER = 8 };

/* Its TailCallArgBuffer, which points the collector to a map of the words. Ours lies after them. */
enum {
    BUFFER_STATE = 0,
    BUFFER_MAP_POINTER = 8,
    BUFFER_WORDS = 16,
    BUFFER_MAP = BUFFER_WORDS + WORD_COUNT * IR_WORD,
    BUFFER_SIZE = BUFFER_MAP + MAP_WORDS * IR_WORD,
    STATE_INACTIVE = 2,
};

/* Its PortableTailCallFrame, and what we add. All images of a process must agree on these. */
enum {
    RECORD_RETURN_ADDRESS = 0,
    RECORD_STUB = 8,
    RECORD_SEAL = 16, /* its own address, changed by SEAL, while it is one of ours */
    RECORD_TARGET = 24,
    RECORD_RESULT = 32, /* where the result goes */
    RECORD_COPIES = 40, /* of the structs that are passed by reference */
    RECORD_SIZE = RECORD_COPIES + 8 * IR_WORD,
};
static const int64_t SEAL = 0x6E70676F;

#define TOO_LARGE "a tail call has more arguments than can be relayed"

/* With an address in place of each struct that goes by reference. */
static struct argument_walk begin_walk(struct lowering *lowering,
                                       const struct ir_signature *signature)
{
    struct ir_signature *passed = arena_copy(&lowering->arena, signature, sizeof *signature);
    struct ir_parameter *parameters =
        ARENA_ARRAY(&lowering->arena, struct ir_parameter, signature->count);
    for (uint32_t i = 0; i < signature->count; i++)
        parameters[i] = ir_goes_by_reference(signature->parameters[i])
                            ? (struct ir_parameter){IR_I64}
                            : signature->parameters[i];
    passed->parameters = parameters;
    return arguments_begin(lowering->target->machine->convention, passed);
}

static uint32_t stack_size_of(struct lowering *lowering, const struct ir_signature *signature)
{
    struct argument_walk walk = begin_walk(lowering, signature);
    for (uint32_t i = 0; i < signature->count; i++)
        arguments_next(&walk);
    return walk.stack_size;
}

bool tail_call_is_a_jump(struct lowering *lowering, const struct ir_signature *signature)
{
    for (uint32_t i = 0; i < signature->count; i++)
        if (ir_goes_by_reference(signature->parameters[i]))
            return false;
    return stack_size_of(lowering, signature) <=
           stack_size_of(lowering, &lowering->function.signature);
}

/* One call on its way. All the values are addresses. */
struct relay {
    struct lowering *lowering;
    struct ir_function *function;
    const struct convention *convention;
    const struct relay_slots *own;
    ir_value thread, previous;
    ir_value record; /* whose loop makes the call: the previous one, or our own */
    ir_value buffer;
    uint8_t types[WORD_COUNT];
    uint32_t copies_end;
};

static ir_value word_at(const struct relay *relay, ir_value base, int32_t offset)
{
    return ir_load(relay->function, IR_I64, ir_at(base, offset), 0);
}

static void set_word(const struct relay *relay, ir_value base, int32_t offset, ir_value value)
{
    ir_store(relay->function, IR_I64, ir_at(base, offset), value, 0);
}

static ir_value number(const struct relay *relay, int64_t bits)
{
    return lower_integer(relay->lowering, IR_I64, bits);
}

static ir_value as_number(const struct relay *relay, ir_value address)
{
    return ir_move(relay->function, IR_I64, address);
}

static ir_value seal_of(const struct relay *relay, ir_value record)
{
    return ir_binary(relay->function, IR_XOR, IR_I64, as_number(relay, record), number(relay, SEAL),
                     0);
}

static const struct method *helper(struct lowering *lowering, const char *name, uint32_t count)
{
    return core_helper(lowering, "System.Runtime.CompilerServices", "RuntimeHelpers", name, count);
}

static const struct relay_slots *own_slots(struct lowering *lowering)
{
    static const struct ir_layout RECORD = {RECORD_SIZE};
    const struct ir_layout *word = ir_scalar_layout(IR_I64);
    struct ir_parameter result = lowering->function.signature.result;
    if (!result.layout)
        result.layout = result.type == IR_VOID ? word : ir_scalar_layout(ir_widened(result.type));
    if (!lowering->relay.record)
        lowering->relay =
            (struct relay_slots){new_slot_address(lowering, &RECORD, 0),
                                 new_slot_address(lowering, result.layout, IR_SLOT_ZEROED),
                                 new_slot_address(lowering, word, IR_SLOT_RETURN_ADDRESS)};
    return &lowering->relay;
}

/* The runtime gives the true return address, even while it has put another in its place. */
static void choose_record(struct relay *relay)
{
    struct lowering *lowering = relay->lowering;
    ir_value own = relay->own->record;
    relay->thread = CALL_HELPER(lowering, helper(lowering, "GetTailCallInfo", 2), IR_I64,
                                relay->own->return_address, own);
    relay->previous = word_at(relay, relay->thread, THREAD_RECORD);
    relay->record = ir_variable(relay->function, IR_I64);
    ir_assign(relay->function, relay->record, as_number(relay, own));
    set_word(relay, own, RECORD_RESULT, as_number(relay, relay->own->result));
    ir_label after = lower_if(lowering, IR_EQ, word_at(relay, own, RECORD_RETURN_ADDRESS),
                              word_at(relay, relay->previous, RECORD_RETURN_ADDRESS));
    ir_label after_seal = lower_if(lowering, IR_EQ, word_at(relay, relay->previous, RECORD_SEAL),
                                   seal_of(relay, relay->previous));
    ir_assign(relay->function, relay->record, relay->previous);
    lower_end_if(lowering, after_seal);
    lower_end_if(lowering, after);
}

static uint32_t word_of(const struct relay *relay, machine_reg reg)
{
    if (!is_float_reg(reg))
        return convention_argument_index(relay->convention, reg);
    if (relay->convention->rule == BY_POSITION)
        lower_decline(relay->lowering, TOO_LARGE);
    return FIRST_FLOAT_WORD + reg - FIRST_FLOAT_REG;
}

static struct ir_address in_buffer(const struct relay *relay, uint32_t word)
{
    return ir_at(relay->buffer, (int32_t)(BUFFER_WORDS + word * IR_WORD));
}

/* The first of the two passes over the arguments has no buffer yet, and only notes their types. */
static void put_scalar(struct relay *relay, uint32_t word, enum ir_type type, ir_value value)
{
    if (word >= WORD_COUNT || ir_size_of(type) > IR_WORD)
        lower_decline(relay->lowering, TOO_LARGE);
    relay->types[word] = type;
    if (relay->buffer)
        ir_store(relay->function, type, in_buffer(relay, word), value, IR_NOT_IN_HEAP);
}

static void put_part(struct relay *relay, uint32_t word, enum ir_type type, struct ir_address at)
{
    put_scalar(relay, word, type, relay->buffer ? ir_load(relay->function, type, at, 0) : 0);
}

/* Nothing would report pointers in the copy. */
static ir_value copy_into_record(struct relay *relay, const struct ir_layout *layout, ir_value from)
{
    struct ir_address at = ir_at(relay->record, (int32_t)relay->copies_end);
    relay->copies_end += align_up(layout->size, IR_WORD);
    if (layout->words || relay->copies_end > RECORD_SIZE)
        lower_decline(relay->lowering, TOO_LARGE);
    if (!relay->buffer)
        return 0;
    ir_copy(relay->function, layout, at, ir_at(from, 0), IR_NOT_IN_HEAP);
    return ir_address_of(relay->function, at);
}

static void put_argument(struct relay *relay, struct ir_parameter parameter, struct passing passing,
                         ir_value value)
{
    const struct ir_layout *layout = parameter.layout;
    uint32_t first =
        passing.count
            ? word_of(relay, passing.regs[0])
            : FIRST_STACK_WORD + (passing.stack_offset - relay->convention->shadow_size) / IR_WORD;
    if (ir_goes_by_reference(parameter)) {
        put_scalar(relay, first, IR_I64, copy_into_record(relay, layout, value));
    } else if (!layout) {
        enum ir_type type = ir_widened(parameter.type);
        put_scalar(relay, first, type,
                   lower_narrow(relay->lowering, (struct value){value, type}, parameter.type));
    } else if (!passing.count) {
        for (uint32_t word = 0; word < ir_word_count(layout); word++)
            put_part(relay, first + word, ir_word_type(layout, word),
                     ir_at(value, (int32_t)word * IR_WORD));
    }
    for (uint32_t part = 0; layout && layout->parts[0] && part < passing.count; part++)
        put_part(relay, word_of(relay, passing.regs[part]),
                 is_float_reg(passing.regs[part]) ? layout->parts[part]
                                                  : ir_word_type(layout, part),
                 ir_at(value, (int32_t)(part * ir_size_of(layout->parts[0]))));
}

static void put_arguments(struct relay *relay, const struct ir_call *call)
{
    struct argument_walk walk = begin_walk(relay->lowering, &call->signature);
    relay->copies_end = RECORD_COPIES;
    if (relay->buffer && walk.after_buffer != UINT32_MAX)
        put_scalar(relay, walk.after_buffer, IR_I64, word_at(relay, relay->record, RECORD_RESULT));
    for (uint32_t i = 0; i < call->signature.count; i++)
        put_argument(relay, call->signature.parameters[i], arguments_next(&walk),
                     call->arguments[i]);
}

/* A GC ref map: two bits a word, in the low seven of each byte. The eighth says that more follow.
 */
static void put_map(const struct relay *relay)
{
    enum { BITS = 7, LAST_BYTE = 2 * WORD_COUNT / BITS, MORE = 0x80 };
    uint64_t map[MAP_WORDS] = {0};
    for (uint32_t byte = 0; byte < LAST_BYTE; byte++)
        map[byte / IR_WORD] |= (uint64_t)MORE << byte % IR_WORD * 8;
    for (uint32_t word = 0; word < WORD_COUNT; word++) {
        uint32_t bit = 2 * word + (relay->types[word] == IR_BYREF), byte = bit / BITS;
        if (ir_is_pointer(relay->types[word]))
            map[byte / IR_WORD] |= (uint64_t)1 << (byte % IR_WORD * 8 + bit % BITS);
    }
    for (int32_t i = 0; i < MAP_WORDS; i++)
        set_word(relay, relay->buffer, BUFFER_MAP + i * IR_WORD, number(relay, (int64_t)map[i]));
    set_word(relay, relay->buffer, BUFFER_MAP_POINTER,
             ir_address_of(relay->function, ir_at(relay->buffer, BUFFER_MAP)));
}

static void fill_buffer(struct relay *relay, const struct ir_call *call)
{
    struct lowering *lowering = relay->lowering;
    put_arguments(relay, call);
    relay->buffer = CALL_HELPER(lowering, helper(lowering, "AllocTailCallArgBuffer", 2), IR_I64,
                                lower_integer(lowering, IR_I32, BUFFER_SIZE), number(relay, 0));
    put_map(relay);
    put_arguments(relay, call);
}

static ir_value release_buffer(const struct relay *relay)
{
    ir_value buffer = word_at(relay, relay->thread, THREAD_BUFFER);
    ir_store(relay->function, IR_I32, ir_at(buffer, BUFFER_STATE),
             lower_integer(relay->lowering, IR_I32, STATE_INACTIVE), 0);
    return buffer;
}

/* It fills every register that can carry an argument, and so suits any callee. */
static void call_from_buffer(const struct relay *relay, ir_value target)
{
    static const struct ir_layout STACK = {STACK_WORDS * IR_WORD};
    struct ir_function *function = relay->function;
    const struct convention *convention = relay->convention;
    struct ir_parameter parameters[FIRST_STACK_WORD + 1], result = function->signature.result;
    ir_value arguments[FIRST_STACK_WORD + 1];
    struct ir_call call = {{result, parameters},
                           arguments,
                           .target = target,
                           .noted_slot = ir_slot_of(function, relay->own->record)};
    if (arguments_begin(convention, &call.signature).after_buffer != UINT32_MAX)
        call.signature.result = (struct ir_parameter){IR_VOID};
    else if (result.layout)
        call.result_slot = ir_slot_of(function, relay->own->result);
    ir_forbid_stops(function);
    ir_value buffer = release_buffer(relay);
    uint32_t floats = convention->rule == BY_POSITION ? 0 : convention->float_argument_count;
    for (uint32_t word = 0; word < FIRST_FLOAT_WORD + floats; word++) {
        enum ir_type type = word < FIRST_FLOAT_WORD ? IR_I64 : IR_F64;
        if (type == IR_I64 && word >= convention->integer_argument_count)
            continue;
        parameters[call.signature.count] = (struct ir_parameter){type};
        arguments[call.signature.count++] =
            ir_load(function, type, ir_at(buffer, (int32_t)(BUFFER_WORDS + word * IR_WORD)), 0);
    }
    parameters[call.signature.count] = (struct ir_parameter){IR_STRUCT, &STACK};
    arguments[call.signature.count++] =
        ir_address_of(function, ir_at(buffer, BUFFER_WORDS + FIRST_STACK_WORD * IR_WORD));
    ir_value value = ir_call(function, &call, 0);
    if (value)
        ir_store(function, ir_widened(result.type), ir_at(relay->own->result, 0), value,
                 IR_NOT_IN_HEAP);
}

static void call_stub(const struct relay *relay, ir_value stub)
{
    static const struct ir_parameter PARAMETERS[] = {{IR_I64}, {IR_BYREF}, {IR_BYREF}};
    ir_value arguments[] = {word_at(relay, relay->thread, THREAD_BUFFER), relay->own->result,
                            relay->own->record};
    struct ir_call call = {{{IR_VOID}, PARAMETERS, COUNT_OF(arguments)}, arguments, .target = stub};
    ir_call(relay->function, &call, 0);
}

static void unlink_record(struct lowering *lowering, const void *context)
{
    (void)lowering;
    const struct relay *relay = context;
    set_word(relay, relay->thread, THREAD_RECORD, relay->previous);
    set_word(relay, relay->own->record, RECORD_SEAL, number(relay, 0));
    release_buffer(relay);
}

static void run_loop(const struct relay *relay)
{
    struct lowering *lowering = relay->lowering;
    struct ir_function *function = relay->function;
    ir_value own = relay->own->record;
    set_word(relay, own, RECORD_STUB, number(relay, 0));
    begin_own_try(lowering);
    set_word(relay, own, RECORD_SEAL, seal_of(relay, own));
    set_word(relay, relay->thread, THREAD_RECORD, as_number(relay, own));
    ir_label again = ir_new_label(function);
    lower_end_if(lowering, again);

    ir_value target = word_at(relay, own, RECORD_TARGET);
    ir_label after = lower_if(lowering, IR_NE, target, number(relay, 0));
    set_word(relay, own, RECORD_TARGET, number(relay, 0));
    call_from_buffer(relay, target);
    ir_jump(function, again);
    lower_end_if(lowering, after);

    ir_value stub = word_at(relay, own, RECORD_STUB);
    after = lower_if(lowering, IR_NE, stub, number(relay, 0));
    call_stub(relay, stub);
    ir_jump(function, again);
    lower_end_if(lowering, after);
    end_own_try(lowering, unlink_record, relay);
}

static ir_value target_of(struct lowering *lowering, const struct ir_call *call)
{
    if (!call->symbol)
        return call->target;
    struct need need = lowering->needs.items[call->symbol - IR_FIRST_SYMBOL];
    return need_value(lowering,
                      (struct need){NEED_ENTRY_POINT, .type = need.type, .method = need.method});
}

/* A method that leaves its call to another's loop returns zeros, which that loop overwrites. */
static void relay_call(struct lowering *lowering, const struct ir_call *call)
{
    struct ir_function *function = &lowering->function;
    struct relay relay = {lowering, function, lowering->target->machine->convention,
                          own_slots(lowering)};
    helper(lowering, "DispatchTailCalls", 3); /* for the check of its IL */
    choose_record(&relay);
    fill_buffer(&relay, call);
    set_word(&relay, relay.record, RECORD_TARGET, target_of(lowering, call));
    ir_label after = lower_if(lowering, IR_NE, relay.record, relay.previous);
    run_loop(&relay);
    lower_end_if(lowering, after);
    struct ir_parameter result = function->signature.result;
    if (result.type == IR_VOID || result.layout)
        ir_return(function, result.layout ? relay.own->result : 0);
    else
        ir_return(function, ir_load(function, result.type, ir_at(relay.own->result, 0), 0));
}

void lower_tail_call(struct lowering *lowering, struct ir_call *call, unsigned flags)
{
    struct ir_parameter result = call->signature.result, own = lowering->function.signature.result;
    if (result.type != own.type || result.layout != own.layout)
        lower_decline(lowering, "a tail call returns another type than its caller");
    if (!tail_call_is_a_jump(lowering, &call->signature)) {
        relay_call(lowering, call);
        return;
    }
    if (call->symbol) {
        struct need need = lowering->needs.items[call->symbol - IR_FIRST_SYMBOL];
        need.number = need.kind == NEED_CALL;
        call->symbol = need_symbol(lowering, need);
    }
    ir_call(&lowering->function, call, flags | IR_TAIL | IR_NO_RETURN);
}
