/* Parameters and locals. One lives in a register unless it is a struct, pinned or addressed. */
#include "aot/lower/state.h"

void variables_declare(struct lowering *lowering, struct frame *frame)
{
    const struct signature *signature = method_signature(frame->method);
    const struct type_list *locals =
        resolve_locals(frame->scope, frame->body.locals, &frame->context);
    if (!signature || !locals)
        lower_decline(lowering, MALFORMED);
    bool has_this = signature->header & SIGNATURE_HAS_THIS;
    frame->parameter_count = has_this + signature->parameters->count;
    frame->variable_count = frame->parameter_count + locals->count;
    struct variable *next = frame->variables =
        ARENA_ARRAY(&lowering->arena, struct variable, frame->variable_count);
    const struct type *owner = frame->method->owner;
    if (has_this)
        next++->type = type_is_value(owner) ? type_byref(owner) : owner;
    for (uint32_t i = 0; i < signature->parameters->count; i++)
        next++->type = signature->parameters->items[i];
    for (uint32_t i = 0; i < locals->count; i++, next++) {
        next->type = type_plain(locals->items[i]);
        next->is_pinned = type_is_pinned(locals->items[i]);
        if (next->is_pinned && frame->caller)
            lower_decline(lowering, "it pins");
    }
}

void variables_note_types(struct lowering *lowering)
{
    const struct frame *frame = lowering->frame;
    for (uint32_t i = 0; i < frame->variable_count; i++) {
        /* The JIT does not look at what a byref or a pointer leads to. */
        const struct type *type = frame->variables[i].type;
        if (type->kind != TYPE_BYREF && type->kind != TYPE_POINTER)
            note_type(lowering, type, USE_DECLARES);
    }
    note_type(lowering, method_signature(frame->method)->result, USE_DECLARES);
}

struct variable *variable_of(struct lowering *lowering, struct frame *frame,
                             const struct il_instruction *instruction)
{
    bool is_local = instruction->opcode >= IL_LDLOC;
    uint32_t index = instruction->operand + (is_local ? frame->parameter_count : 0);
    if (index >= (is_local ? frame->variable_count : frame->parameter_count))
        lower_decline(lowering, MALFORMED);
    return &frame->variables[index];
}

static void make_storage(struct lowering *lowering, struct variable *variable)
{
    struct ir_function *function = &lowering->function;
    struct ir_parameter shape = variable->shape = lower_shape(lowering, variable->type);
    if (shape.type == IR_VOID)
        lower_decline(lowering, MALFORMED);
    bool pins = variable->is_pinned && ir_is_pointer(shape.type);
    variable->is_ready = true;
    variable->in_slot = shape.layout || variable->is_addressed || pins;
    if (!variable->in_slot) {
        variable->storage = ir_variable(function, ir_widened(shape.type));
    } else if (lowering->frame->caller) {
        variable->storage = lower_temporary(lowering, shape);
    } else {
        unsigned flags =
            (pins ? IR_SLOT_PINNED : 0) | (lowering->frame->body.init_locals ? IR_SLOT_ZEROED : 0);
        const struct ir_layout *layout = shape.layout ? shape.layout : ir_scalar_layout(shape.type);
        variable->storage = ir_slot_address(function, ir_new_slot(function, layout, flags), 0);
    }
}

ir_value lower_narrow(struct lowering *lowering, struct value value, enum ir_type type)
{
    ir_value scalar = lower_coerce(lowering, value, type);
    int64_t bits;
    if (!ir_is_small(type) ||
        (lower_is_constant(lowering, scalar, &bits) && bits >= 0 && bits <= INT8_MAX))
        return scalar;
    return ir_convert(&lowering->function, type, scalar, 0);
}

static void assign(struct lowering *lowering, struct variable *variable, struct value value)
{
    if (variable->in_slot)
        lower_store(lowering, variable->shape, ir_at(variable->storage, 0), value, IR_NOT_IN_HEAP);
    else
        ir_assign(&lowering->function, variable->storage,
                  lower_narrow(lowering, value, variable->shape.type));
}

void variables_receive(struct lowering *lowering)
{
    struct ir_function *function = &lowering->function;
    const struct ir_signature *signature = &function->signature;
    struct variable *variable = lowering->frame->variables;
    for (uint32_t i = 0; i < signature->count; i++) {
        struct ir_incoming incoming = function->incoming[i];
        if (signature->hidden && i == signature->has_this) {
            lowering->context = incoming.value;
            continue;
        }
        if (i == 0 && lowering->context_kind == IR_THIS_CONTEXT)
            lowering->context = ir_move(function, IR_REF, incoming.value);
        if (!incoming.slot && variable->is_addressed) {
            make_storage(lowering, variable);
            assign(lowering, variable,
                   (struct value){incoming.value, ir_type_of(function, incoming.value)});
        } else {
            variable->is_ready = true;
            variable->shape = signature->parameters[i];
            variable->in_slot = incoming.slot;
            variable->storage =
                incoming.slot ? ir_slot_address(function, incoming.slot, 0) : incoming.value;
        }
        variable++;
    }
}

static void clear(struct lowering *lowering, struct variable *variable)
{
    if (variable->in_slot)
        lower_clear(lowering, variable->shape, ir_at(variable->storage, 0));
    else
        ir_assign(&lowering->function, variable->storage,
                  lower_integer(lowering, variable->shape.type, 0));
}

void variables_bind(struct lowering *lowering, const struct value *arguments)
{
    struct frame *frame = lowering->frame;
    for (uint32_t i = 0; i < frame->variable_count; i++) {
        struct variable *variable = &frame->variables[i];
        if (i >= frame->parameter_count) {
            make_storage(lowering, variable);
            clear(lowering, variable);
            continue;
        }
        struct value argument = arguments[i];
        if (variable->is_addressed || variable->is_assigned || argument.type == IR_STRUCT) {
            make_storage(lowering, variable);
            assign(lowering, variable, argument);
            continue;
        }
        enum ir_type type = lower_shape(lowering, variable->type).type;
        if (argument.form != FORM_TYPE_OBJECT)
            argument = (struct value){lower_narrow(lowering, argument, type), ir_widened(type)};
        variable->argument = argument;
    }
}

/* Loading such a one needs no copy, which spares every pass an instruction. */
static bool is_constant_parameter(const struct lowering *lowering, const struct variable *variable)
{
    const struct frame *frame = lowering->frame;
    return variable < frame->variables + frame->parameter_count && !variable->is_assigned &&
           !ir_is_small(variable->shape.type);
}

void lower_variable(struct lowering *lowering)
{
    const struct il_instruction *instruction = &lowering->frame->instruction;
    struct variable *variable = variable_of(lowering, lowering->frame, instruction);
    if (variable->argument.type != IR_VOID) {
        lower_push_value(lowering, variable->argument);
        return;
    }
    if (!variable->is_ready)
        make_storage(lowering, variable);
    enum il_opcode opcode = instruction->opcode;
    if (opcode == IL_STARG || opcode == IL_STLOC)
        assign(lowering, variable, lower_pop(lowering));
    else if (opcode == IL_LDARGA || opcode == IL_LDLOCA ||
             (!variable->in_slot && is_constant_parameter(lowering, variable)))
        lower_push(lowering, variable->storage);
    else if (variable->in_slot)
        lower_push_value(lowering,
                         lower_load(lowering, variable->shape, ir_at(variable->storage, 0)));
    else
        lower_push(lowering, ir_move(&lowering->function, ir_widened(variable->shape.type),
                                     variable->storage));
}
