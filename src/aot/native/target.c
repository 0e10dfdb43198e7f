/* What lowering asks of a target that has the whole program and no JIT behind it. */
#include "aot/native/foreign.h"
#include "aot/native/hooks.h"
#include "aot/native/managed.h"
#include "types/overrides.h"

struct atom *method_atom(struct worker *worker, const struct method *method)
{
    return atom_of(worker, (struct atom_key){&METHOD_ATOM, method});
}

static struct atom *callee_atom(struct worker *worker, const struct need *need)
{
    const struct method *method = need->method;
    if (!method_token(method) ||
        (method->owner->primitive == ELEMENT_STRING && !strcmp(method->name, ".ctor")))
        return managed_need(worker, need);
    if (need->type) {
        method = method_implementation(need->type, method);
        bool takes_box = method && !(method_row(method).flags & METHOD_ATTR_STATIC) &&
                         method->owner != need->type;
        if (!method || takes_box)
            return managed_need(worker, need);
    }
    bool is_for_c = need->kind == NEED_ENTRY_POINT &&
                    unmanaged_callers_only(type_metadata(method->owner), method_token(method));
    return is_for_c ? entry_atom(worker, method) : method_atom(worker, method);
}

static struct atom *routine_atom(struct worker *worker, const struct need *need)
{
    static const struct c_function FUNCTIONS[ROUTINE_COUNT] = {
        [ROUTINE_COPY_BYTES] = {"memmove", IR_VOID, {IR_I64, IR_I64, IR_I64}},
        [ROUTINE_FILL_BYTES] = {"memset", IR_VOID, {IR_I64, IR_I32, IR_I64}},
        [ROUTINE_REMAINDER_F32] = {"fmodf", IR_F32, {IR_F32, IR_F32}},
        [ROUTINE_REMAINDER_F64] = {"fmod", IR_F64, {IR_F64, IR_F64}},
    };
    if (need->number == ROUTINE_THROW_OVERFLOW)
        return helper_atom(worker, IR_THROW_OVERFLOW);
    const struct c_function *function = &FUNCTIONS[need->number];
    bool is_long = need->number == ROUTINE_COPY_BYTES || need->number == ROUTINE_FILL_BYTES;
    if (!function->name || (is_long && worker->program->has_runtime))
        return managed_need(worker, need);
    return c_function_atom(worker, function);
}

struct atom *need_atom(struct worker *worker, const struct need *need)
{
    switch (need->kind) {
    case NEED_CALL:
    case NEED_ENTRY_POINT:
        return callee_atom(worker, need);
    case NEED_ROUTINE:
        return routine_atom(worker, need);
    case NEED_FIELD_DATA:
        return field_data_atom(worker, need->field);
    case NEED_STRING:
        return literal_atom(
            worker, need->scope ? metadata_user_string(assembly_metadata(need->scope), need->number)
                                : (struct bytes){0});
    default:
        return managed_need(worker, need);
    }
}

struct atom *helper_atom(struct worker *worker, enum ir_helper helper)
{
    static const char *const THROWN[] = {[IR_THROW_OVERFLOW] = "OverflowException",
                                         [IR_THROW_RANGE] = "IndexOutOfRangeException",
                                         [IR_THROW_DIVIDE_BY_ZERO] = "DivideByZeroException"};
    if (helper >= COUNT_OF(THROWN))
        return refuse(worker, "it needs a write barrier");
    return worker->program->has_runtime ? managed_throw(worker, helper)
                                        : abort_atom(worker, THROWN[helper]);
}

/* An intrinsic that the JIT must expand has a body that calls itself, or that only throws. */
static bool is_placeholder(const struct method *method)
{
    struct il_body body;
    if (!metadata_body(type_metadata(method->owner), method_token(method), &body))
        return true;
    bool returns = false;
    struct il_instruction instruction = {0};
    while (instruction.next < body.code.size &&
           il_decode(body.code, instruction.next, &instruction)) {
        returns |= instruction.opcode == IL_RET;
        if (instruction.opcode != IL_CALL)
            continue;
        const struct method *callee =
            resolve_method(type_assembly(method->owner), instruction.operand, NULL);
        if (callee && callee->definition == method)
            return true;
    }
    return !returns;
}

static void examine(struct lowering *lowering, struct callee *facts, const struct method *method)
{
    struct program *program = worker_of(lowering)->program;
    struct native_callee *own = ARENA_NEW(&worker_of(lowering)->arena, struct native_callee);
    facts->own = own;
    facts->impl_flags &= ~METHOD_IMPL_AGGRESSIVE_OPTIMIZATION;
    if (!program_is_framework(program, type_assembly(method->owner)))
        return;
    /* Vectors fall back on their scalar IL. */
    facts->has_false_body =
        (facts->has_false_body || facts->uses_vectors) && is_placeholder(method);
    facts->uses_vectors = false;
    own->hook = hook_find(program, method);
    if (!program->has_runtime && !facts->has_false_body)
        own->thrown = type_always_thrown(method);
}

static bool expand_call(struct lowering *lowering, const struct method *method)
{
    struct worker *worker = worker_of(lowering);
    const struct callee *facts = lower_callee(lowering, method);
    const struct native_callee *own = facts->own;
    if (own->hook && hook_expand(worker, own->hook, method))
        return true;
    if (managed_expand_call(worker, method))
        return true;
    /* What cannot be imported fails in a function of its own, which the error then names. */
    if (!(facts->flags & METHOD_ATTR_PINVOKE) || import_problem(worker, method))
        return false;
    call_import(worker, method);
    return true;
}

void push_parameters(struct worker *worker)
{
    struct ir_function *function = function_of(worker);
    for (uint32_t i = 0; i < function->signature.count; i++) {
        struct ir_incoming incoming = function->incoming[i];
        if (incoming.slot)
            lower_push_value(worker->lowering,
                             (struct value){ir_slot_address(function, incoming.slot, 0), IR_STRUCT,
                                            .layout = function->signature.parameters[i].layout});
        else
            lower_push(worker->lowering, incoming.value);
    }
}

void return_result(struct worker *worker)
{
    struct lowering *lowering = worker->lowering;
    struct ir_parameter result = lower_function(lowering)->signature.result;
    if (lower_function(lowering)->current)
        ir_return(lower_function(lowering),
                  result.type == IR_VOID ? 0
                                         : lower_argument(lowering, lower_pop(lowering), result));
}

/* A method that calls expand has a function too, for when its address is taken. */
static bool lower_expansion(struct worker *worker, const struct method *method)
{
    struct lowering *lowering = worker->lowering;
    const struct callee *facts = lower_callee(lowering, method);
    bool lacks_il = facts->has_false_body || !method_row(method).rva;
    if (!lacks_il && !((const struct native_callee *)facts->own)->hook)
        return false;
    lower_without_body(lowering);
    struct call_site site = lower_site(lowering, method);
    struct ir_signature signature = lower_signature(lowering, &site);
    ir_begin(lower_function(lowering), &signature);
    push_parameters(worker);
    if (expand_call(lowering, method) ||
        (facts->intrinsic && lower_intrinsic(lowering, facts->intrinsic, method))) {
        return_result(worker);
        return true;
    }
    if (facts->flags & METHOD_ATTR_PINVOKE)
        lower_decline(lowering, import_problem(worker, method));
    if (lacks_il)
        lower_decline(lowering, "only the .NET runtime can supply its body");
    lower_drop(lowering, lower_position(lowering).stack_size);
    return false;
}

static bool lower_without_il(struct lowering *lowering)
{
    struct worker *worker = worker_of(lowering);
    const struct atom_key *key = &worker->atom->key;
    worker->initialized = NULL;
    if (!key->kind->lower)
        return lower_expansion(worker, key->method);
    lower_without_body(lowering);
    key->kind->lower(worker);
    return true;
}

static bool lower_instruction(struct lowering *lowering)
{
    struct worker *worker = worker_of(lowering);
    bool has_runtime = worker->program->has_runtime;
    if ((!has_runtime && cut_throw(worker)) || lower_idiom(worker) ||
        (has_runtime && managed_lower_instruction(worker)))
        return true;
    return lower_position(lowering).instruction.opcode == IL_CALLI &&
           call_unmanaged_pointer(worker);
}

const struct whole_program WHOLE_PROGRAM = {
    .examine = examine,
    .lower_without_il = lower_without_il,
    .lower_instruction = lower_instruction,
    .expand_call = expand_call,
    .initialize = check_class_constructor,
    .static_address = static_field_address,
};
