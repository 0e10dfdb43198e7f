/* Calls from C to compiled code. An adapter takes C's arguments and calls the method. */
#include "aot/native/foreign.h"
#include "aot/native/managed.h"

static void receive(struct worker *worker, const struct ir_signature *signature)
{
    if (worker->program->format == OBJECT_COFF) {
        windows_receive(worker, signature);
        return;
    }
    ir_begin(function_of(worker), signature);
    managed_enter(worker);
    push_parameters(worker);
}

static void give_back(struct worker *worker, struct ir_parameter result)
{
    managed_leave(worker);
    if (worker->program->format == OBJECT_COFF)
        windows_return(worker, result);
    else
        return_result(worker);
}

static void lower_adapter(struct worker *worker)
{
    const struct method *method = worker->atom->key.method;
    struct call_site site = lower_site(worker->lowering, method);
    struct ir_signature signature = lower_signature(worker->lowering, &site);
    receive(worker, &signature);
    lower_call_directly(worker->lowering, method);
    give_back(worker, signature.result);
}

static struct atom *entry_through(struct worker *worker, struct atom *adapter)
{
    return worker->program->format == OBJECT_COFF ? windows_entry_atom(worker, adapter) : adapter;
}

struct atom *entry_atom(struct worker *worker, const struct method *method)
{
    static const struct atom_kind ADAPTER = {lower_adapter, .label = "entry to ", .is_entry = true};
    if (worker->program->format != OBJECT_COFF && !worker->program->has_runtime)
        return method_atom(worker, method);
    return entry_through(worker, atom_of(worker, (struct atom_key){&ADAPTER, method}));
}

/* Top-level statements always get the parameter, and seldom read it. */
static bool reads_arguments(const struct method *method)
{
    struct il_body body = {0};
    struct il_instruction instruction = {0};
    metadata_body(type_metadata(method->owner), method_token(method), &body);
    while (instruction.next < body.code.size &&
           il_decode(body.code, instruction.next, &instruction))
        if (instruction.opcode == IL_LDARG || instruction.opcode == IL_LDARGA)
            return true;
    return false;
}

static void lower_main(struct worker *worker)
{
    static const struct ir_parameter PARAMETERS[] = {{IR_I32}, {IR_I64}};
    static const struct ir_signature SIGNATURE = {{IR_I32}, PARAMETERS, COUNT_OF(PARAMETERS)};
    struct lowering *lowering = worker->lowering;
    const struct method *method = worker->atom->key.method;
    receive(worker, &SIGNATURE);
    ir_value words = lower_pop_as(lowering, IR_I64), count = lower_pop_as(lowering, IR_I32);
    if (method->declared->parameters->count)
        lower_push(lowering, reads_arguments(method) ? managed_arguments(worker, count, words)
                                                     : lower_integer(lowering, IR_REF, 0));
    lower_call_directly(lowering, method);
    if (!lower_position(lowering).stack_size)
        lower_push_int(lowering, 0);
    give_back(worker, SIGNATURE.result);
}

struct atom *main_atom(struct worker *worker, const struct method *method)
{
    static const struct atom_kind MAIN = {lower_main, .label = "entry to ", .is_entry = true};
    return entry_through(worker, atom_of(worker, (struct atom_key){&MAIN, method}));
}
