/* Calls from compiled code to C. Nothing is marshalled but a bool. */
#include "aot/native/foreign.h"

#include "aot/native/managed.h"

ir_value foreign_call(struct worker *worker, const struct ir_call *call)
{
    if (worker->program->format == OBJECT_COFF)
        return windows_call(worker, call);
    return ir_call(function_of(worker), call, 0);
}

static struct ir_signature c_signature(const struct c_function *function,
                                       struct ir_parameter *parameters)
{
    struct ir_signature signature = {{function->result}, parameters};
    for (; signature.count < MOST_C_PARAMETERS && function->parameters[signature.count];
         signature.count++)
        parameters[signature.count] = (struct ir_parameter){function->parameters[signature.count]};
    return signature;
}

ir_value call_c(struct worker *worker, const struct c_function *function, ir_value *arguments)
{
    struct ir_parameter parameters[MOST_C_PARAMETERS];
    bool differs = worker->program->format == OBJECT_COFF && function->windows_name;
    struct atom *import = import_atom(worker, differs ? function->windows_name : function->name);
    return foreign_call(worker, &(struct ir_call){c_signature(function, parameters), arguments,
                                                  atom_symbol(worker, import)});
}

static void lower_c_function(struct worker *worker)
{
    const struct c_function *callee = (const void *)worker->atom->key.number;
    struct ir_function *function = function_of(worker);
    struct ir_parameter parameters[MOST_C_PARAMETERS];
    ir_value arguments[MOST_C_PARAMETERS];
    struct ir_signature signature = c_signature(callee, parameters);
    ir_begin(function, &signature);
    for (uint32_t i = 0; i < signature.count; i++)
        arguments[i] = function->incoming[i].value;
    ir_return(function, call_c(worker, callee, arguments));
}

struct atom *c_function_atom(struct worker *worker, const struct c_function *function)
{
    static const struct atom_kind STUB = {lower_c_function, .label = "stub for the C library"};
    if (worker->program->format != OBJECT_COFF)
        return import_atom(worker, function->name);
    return atom_of(worker, (struct atom_key){&STUB, .number = (uintptr_t)function});
}

static const char *crossing_problem(struct program *program, const struct crossing *crossing)
{
    for (uint32_t position = 0; position <= crossing->signature->parameters->count; position++) {
        enum conversion conversion = crossing_conversion(program->layouts, crossing, position);
        if (!conversion || conversion > AS_PINNED_BYREF)
            return "a call to C would need marshalling. Pass numbers, pointers and structs of "
                   "those, or declare it with LibraryImport";
    }
    return NULL;
}

/* It `may_block`, or call back, if it is the user's own. */
static void cross(struct worker *worker, const struct crossing *crossing, struct ir_call call,
                  bool may_block)
{
    struct lowering *lowering = worker->lowering;
    struct ir_function *function = lower_function(lowering);
    struct signature managed = *crossing->signature;
    managed.header = SIGNATURE_DEFAULT;
    call.signature = lower_signature(lowering, &(struct call_site){&managed});
    call.arguments = ARENA_ARRAY(lower_arena(lowering), ir_value, call.signature.count);
    for (uint32_t i = call.signature.count; i--;)
        call.arguments[i] =
            lower_argument(lowering, lower_pop(lowering), call.signature.parameters[i]);
    lower_settle_stack(lowering);

    struct ir_parameter *result = &call.signature.result;
    enum conversion conversion = crossing_conversion(worker->program->layouts, crossing, 0);
    bool tests = conversion == AS_BYTE_BOOL || conversion == AS_WIDE_BOOL;
    if (conversion == AS_WIDE_BOOL)
        result->type = IR_I32;
    ir_value address = result->layout ? lower_temporary(lowering, *result) : 0;
    call.result_slot = function->values.items[address].slot;
    ir_value anchor = may_block ? managed_begin_call(worker) : 0;
    ir_value value = foreign_call(worker, &call);
    managed_end_call(worker, anchor);
    if (address)
        lower_push_value(lowering, (struct value){address, IR_STRUCT, .layout = result->layout});
    else if (tests)
        lower_push(lowering,
                   ir_compare(function, IR_NE, value, lower_integer(lowering, IR_I32, 0)));
    else if (value)
        lower_push(lowering, value);
}

void call_in_place_of(struct worker *worker, const struct method *method, const char *name)
{
    cross(worker, &(struct crossing){lower_site(worker->lowering, method).signature},
          (struct ir_call){.symbol = atom_symbol(worker, import_atom(worker, name))}, false);
}

static const char *import_name(const struct method *method)
{
    return metadata_string(type_metadata(method->owner), import_row(method).import_name);
}

static struct crossing import_crossing(struct worker *worker, const struct method *method)
{
    return crossing_of_import(method, lower_site(worker->lowering, method).signature);
}

const char *import_problem(struct worker *worker, const struct method *method)
{
    struct crossing crossing = import_crossing(worker, method);
    const char *name = import_name(method);
    if (program_is_framework(worker->program, type_assembly(method->owner)))
        return "it lies in one of .NET's own native libraries";
    if (!*name || *name == '#')
        return "it is imported by ordinal. Give it an EntryPoint";
    if (crossing.signature->header != SIGNATURE_DEFAULT)
        return "it takes a variable number of arguments";
    if (!(method_row(method).impl_flags & METHOD_IMPL_PRESERVE_SIG))
        return "it sets PreserveSig to false";
    return crossing_problem(worker->program, &crossing);
}

void call_import(struct worker *worker, const struct method *method)
{
    struct crossing crossing = import_crossing(worker, method);
    if (lower_callee(worker->lowering, method)->has_precise_initializer)
        check_class_constructor(worker->lowering, method->owner);
    struct atom *import = import_atom(worker, import_name(method));
    cross(worker, &crossing, (struct ir_call){.symbol = atom_symbol(worker, import)}, true);
}

bool call_unmanaged_pointer(struct worker *worker)
{
    struct lowering *lowering = worker->lowering;
    struct lower_position here = lower_position(lowering);
    const struct signature *signature =
        signature_plain(resolve_signature(here.scope, here.instruction.operand, &here.context));
    unsigned header = signature ? signature->header : SIGNATURE_DEFAULT;
    if (header == SIGNATURE_DEFAULT || header == SIGNATURE_VARARG || header > SIGNATURE_UNMANAGED)
        return false;
    struct crossing crossing = crossing_of_pointer(here.scope, signature);
    const char *problem = crossing_problem(worker->program, &crossing);
    if (problem)
        lower_decline(lowering, problem);
    cross(worker, &crossing, (struct ir_call){.target = lower_pop_as(lowering, IR_I64)}, true);
    return true;
}
