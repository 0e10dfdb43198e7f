/* The Windows x64 calling convention, in terms of System V's.
 *
 * Windows passes a row of words: four in rcx, rdx, r8 and r9, or in xmm0 to xmm3 by position, and
 * the rest on the stack above four spare words. A struct of 1, 2, 4 or 8 bytes is a word, and any
 * other goes by address. System V fills rdi, rsi, rdx, rcx, r8 and r9, so a signature of the right
 * shape puts each word where Windows wants it. What remains is that a Windows caller expects rsi,
 * rdi and xmm6 to xmm15 to be preserved, which one shared piece of machine code does. */
#include "aot/native/foreign.h"

enum {
    REGISTER_WORDS = 4,
    INTEGER_REGISTERS = 6,
    STACK_POINTER_PARAMETER = 0, /* of an adapter: the address of the fifth word */
    COPY_ALIGNMENT = 16,
    CODE_ALIGNMENT = 16,
};

/* Where each of the four words comes among System V's integer parameters. */
static const uint8_t PLACES[REGISTER_WORDS] = {3, 2, 4, 5};

/* How a parameter or a result is held in its word; IR_STRUCT if that has only its address. */
static enum ir_type word_type(struct ir_parameter parameter)
{
    static const uint8_t BY_SIZE[] = {[1] = IR_U8, [2] = IR_U16, [4] = IR_I32, [8] = IR_I64};
    if (!parameter.layout)
        return parameter.type;
    uint32_t size = parameter.layout->size;
    return size < COUNT_OF(BY_SIZE) && BY_SIZE[size] ? BY_SIZE[size] : IR_STRUCT;
}

static ir_value as_word(struct worker *worker, ir_value value)
{
    struct ir_function *function = function_of(worker);
    if (ir_is_float(ir_type_of(function, value)))
        value = ir_unary(function, IR_BITCAST, value);
    return lower_coerce(worker->lowering, (struct value){value, ir_type_of(function, value)},
                        IR_I64);
}

/* The callee may write to the copy, and with aligned vector instructions. */
static ir_value copy_for_callee(struct worker *worker, const struct ir_layout *layout,
                                ir_value source)
{
    struct ir_function *function = function_of(worker);
    struct ir_layout *padded = ARENA_NEW(lower_arena(worker->lowering), struct ir_layout);
    padded->size = layout->size + IR_WORD;
    ir_value room =
        as_word(worker, ir_slot_address(function, ir_new_slot(function, padded, 0), IR_WORD));
    ir_value copy = ir_binary(function, IR_AND, IR_I64, room,
                              ir_constant(function, IR_I64, -COPY_ALIGNMENT), 0);
    ir_copy(function, layout, ir_at(copy, 0), ir_at(source, 0), IR_NOT_IN_HEAP);
    return copy;
}

static ir_value argument_word(struct worker *worker, struct ir_parameter parameter, ir_value value)
{
    enum ir_type type = word_type(parameter);
    if (type == IR_STRUCT)
        return copy_for_callee(worker, parameter.layout, value);
    if (parameter.layout)
        return ir_load(function_of(worker), type, ir_at(value, 0), 0);
    return ir_is_small(type) ? ir_convert(function_of(worker), type, value, 0) : value;
}

/* A float goes in both of its registers, as a callee with variable arguments wants. */
static uint32_t spread_words(struct worker *worker, const ir_value *words, uint32_t count,
                             ir_value *arguments)
{
    struct ir_function *function = function_of(worker);
    uint32_t next = 0, floats = 0;
    while (next < INTEGER_REGISTERS + REGISTER_WORDS)
        arguments[next++] = ir_constant(function, IR_I64, 0);
    for (uint32_t i = 0; i < count; i++) {
        arguments[i < REGISTER_WORDS ? PLACES[i] : next++] = as_word(worker, words[i]);
        if (i < REGISTER_WORDS && ir_is_float(ir_type_of(function, words[i])))
            floats = i + 1;
    }
    for (uint32_t i = 0; i < floats; i++)
        arguments[next++] = ir_is_float(ir_type_of(function, words[i]))
                                ? words[i]
                                : ir_float_constant(function, IR_F64, 0);
    return next;
}

ir_value windows_call(struct worker *worker, const struct ir_call *call)
{
    struct ir_function *function = function_of(worker);
    struct arena *arena = lower_arena(worker->lowering);
    size_t most = call->signature.count + 1 + INTEGER_REGISTERS + 2 * REGISTER_WORDS;
    ir_value *words = ARENA_ARRAY(arena, ir_value, most);
    enum ir_type result = word_type(call->signature.result);
    ir_value result_address =
        call->result_slot ? ir_slot_address(function, call->result_slot, 0) : 0;
    uint32_t count = 0;
    if (result == IR_STRUCT)
        words[count++] = result_address;
    for (uint32_t i = 0; i < call->signature.count; i++)
        words[count++] = argument_word(worker, call->signature.parameters[i], call->arguments[i]);

    struct ir_parameter *parameters = ARENA_ARRAY(arena, struct ir_parameter, most);
    struct ir_call shaped = {{{result == IR_STRUCT ? IR_VOID : result}, parameters},
                             ARENA_ARRAY(arena, ir_value, most),
                             call->symbol,
                             call->target};
    shaped.signature.count = spread_words(worker, words, count, shaped.arguments);
    for (uint32_t i = 0; i < shaped.signature.count; i++)
        parameters[i].type = ir_type_of(function, shaped.arguments[i]);
    ir_value value = ir_call(function, &shaped, 0);
    if (value && result_address)
        ir_store(function, result, ir_at(result_address, 0), value, IR_NOT_IN_HEAP);
    return result_address ? 0 : value;
}

static ir_value received_word(struct worker *worker, uint32_t position, enum ir_type type)
{
    struct ir_function *function = function_of(worker);
    if (position >= REGISTER_WORDS)
        return ir_load(function, type,
                       ir_at(function->incoming[STACK_POINTER_PARAMETER].value,
                             (position - REGISTER_WORDS) * IR_WORD),
                       0);
    if (ir_is_float(type))
        return function->incoming[INTEGER_REGISTERS + position].value;
    ir_value word = function->incoming[PLACES[position]].value;
    return lower_narrow(worker->lowering, (struct value){word, IR_I64}, type);
}

void windows_receive(struct worker *worker, const struct ir_signature *signature)
{
    struct lowering *lowering = worker->lowering;
    enum ir_type result = word_type(signature->result);
    uint32_t first = result == IR_STRUCT;
    struct ir_parameter registers[INTEGER_REGISTERS + REGISTER_WORDS];
    for (uint32_t i = 0; i < COUNT_OF(registers); i++)
        registers[i] = (struct ir_parameter){i < INTEGER_REGISTERS ? IR_I64 : IR_F64};
    for (uint32_t i = 0; i < signature->count && first + i < REGISTER_WORDS; i++)
        if (signature->parameters[i].type == IR_F32)
            registers[INTEGER_REGISTERS + first + i].type = IR_F32;
    ir_begin(lower_function(lowering),
             &(struct ir_signature){{first ? IR_I64 : result}, registers, COUNT_OF(registers)});

    for (uint32_t i = 0; i < signature->count; i++) {
        struct ir_parameter parameter = signature->parameters[i];
        enum ir_type type = word_type(parameter);
        ir_value word = received_word(worker, first + i, type == IR_STRUCT ? IR_I64 : type);
        if (!parameter.layout) {
            lower_push(lowering, word);
            continue;
        }
        ir_value address = type == IR_STRUCT ? word : lower_temporary(lowering, parameter);
        if (type != IR_STRUCT)
            ir_store(lower_function(lowering), type, ir_at(address, 0), word, IR_NOT_IN_HEAP);
        lower_push_value(lowering, (struct value){address, IR_STRUCT, .layout = parameter.layout});
    }
}

void windows_return(struct worker *worker, struct ir_parameter result)
{
    struct ir_function *function = function_of(worker);
    enum ir_type type = word_type(result);
    if (!result.layout) {
        return_result(worker);
    } else if (type != IR_STRUCT) {
        ir_return(function, ir_load(function, type, ir_at(lower_pop(worker->lowering).ir, 0), 0));
    } else {
        ir_value buffer = function->incoming[PLACES[0]].value;
        lower_store(worker->lowering, result, ir_at(buffer, 0), lower_pop(worker->lowering), 0);
        ir_return(function, buffer);
    }
}

static void fill_bridge(struct worker *worker, struct atom *atom)
{
    struct object_function *function = ARENA_NEW(&worker->arena, struct object_function);
    struct code_part *part = ARENA_NEW(&worker->arena, struct code_part);
    stubs_of(worker)->windows_bridge(&worker->bytes, part);
    *function = (struct object_function){part, .part_count = 1};
    atom_set(worker, SECTION_TEXT, CODE_ALIGNMENT);
    atom->symbol.function = function;
}

static void fill_entry(struct worker *worker, struct atom *atom)
{
    static const struct atom_kind BRIDGE = {.fill = fill_bridge, .label = "bridge from Windows"};
    stubs_of(worker)->aim_bridge(&worker->bytes);
    append_reference(worker, RELOCATION_RELATIVE, (struct atom *)atom->key.number, 0);
    stubs_of(worker)->jump(&worker->bytes);
    append_reference(worker, RELOCATION_CALL, atom_of(worker, (struct atom_key){&BRIDGE}), 0);
    atom_set(worker, SECTION_TEXT, CODE_ALIGNMENT);
}

struct atom *windows_entry_atom(struct worker *worker, struct atom *adapter)
{
    static const struct atom_kind ENTRY = {.fill = fill_entry, .label = "Windows entry to "};
    return atom_of(worker,
                   (struct atom_key){&ENTRY, adapter->key.method, .number = (uintptr_t)adapter});
}
