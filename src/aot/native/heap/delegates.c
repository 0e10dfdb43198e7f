/* Delegates. Invoke calls the code with the target as `this`, so a static method needs a function
 * in between. The fields are set by the framework's own constructors for each case, as on CoreCLR.
 */
#include "aot/native/heap/heap.h"

static ir_value load_field(struct worker *worker, enum ir_type type, const char *owner,
                           const char *name)
{
    struct ir_function *function = function_of(worker);
    uint32_t offset =
        field_offset(worker->program, core_type(worker->program, "System", owner), name);
    return ir_load(function, type, ir_at(function->incoming[0].value, offset), 0);
}

static const struct method *invoke_of(const struct type *type)
{
    return method_find(type, "Invoke", NULL);
}

/* The target is the delegate itself, which also holds the static method. */
static void lower_open(struct worker *worker)
{
    const struct method *invoke = invoke_of(worker->atom->key.type);
    begin_like(worker, invoke);
    struct call_site site = {method_signature(invoke)};
    site.target = load_field(worker, IR_I64, "Delegate", "_methodPtrAux");
    push_parameters(worker);
    lower_call_site(worker->lowering, &site);
    return_result(worker);
}

/* The target is the static method's first argument. */
static void lower_closed(struct worker *worker)
{
    begin_like(worker, invoke_of(worker->atom->key.type));
    push_parameters(worker);
    lower_call_directly(worker->lowering, worker->atom->key.method);
    return_result(worker);
}

/* Invokes each of the list, which has two or more, and gives the last one's result. */
static void lower_multicast(struct worker *worker)
{
    struct lowering *lowering = worker->lowering;
    struct ir_function *function = lower_function(lowering);
    const struct method *invoke = invoke_of(worker->atom->key.type);
    begin_like(worker, invoke);
    ir_value list = load_field(worker, IR_REF, "MulticastDelegate", "_invocationList");
    ir_value count = load_field(worker, IR_I64, "MulticastDelegate", "_invocationCount");
    ir_value index = ir_variable(function, IR_I64);
    ir_label again = ir_new_label(function);
    ir_jump(function, again);
    lower_begin_block(lowering, again);
    push_parameters(worker);
    lower_receiver(lowering, invoke)->ir =
        ir_load(function, IR_REF, (struct ir_address){list, index, ELEMENTS_OFFSET, IR_WORD}, 0);
    lower_call_virtually(lowering, invoke);
    ir_assign(function, index,
              ir_binary(function, IR_ADD, IR_I64, index, lower_integer(lowering, IR_I64, 1), 0));
    ir_label last = ir_new_label(function);
    ir_branch(function, IR_LT, index, count, again, last);
    lower_begin_block(lowering, last);
    return_result(worker);
}

const struct method *multicast_selector(const struct program *program)
{
    return overload_like(core_type(program, "System", "Delegate"), "GetMulticastInvoke",
                         type_list_of(program->system, NULL, 0));
}

struct atom *multicast_atom(struct worker *worker, const struct type *type)
{
    static const struct atom_kind MULTICAST = {lower_multicast, .label = "invoke each of "};
    return atom_of(worker, (struct atom_key){&MULTICAST, .type = type});
}

static void construct_with(struct worker *worker, const char *name)
{
    lower_call_directly(
        worker->lowering,
        method_find(core_type(worker->program, "System", "MulticastDelegate"), name, NULL));
}

/* The stack holds the delegate, the target and the code. Code that is not a named method comes from
 * ldvirtftn, or else from a static abstract method, whose target is a constant null. */
static void construct(struct worker *worker, const struct type *type)
{
    static const struct atom_kind OPEN = {lower_open, .label = "invoke static for "};
    static const struct atom_kind CLOSED = {lower_closed, .label = "invoke with a target: "};
    struct lowering *lowering = worker->lowering;
    const struct method *method = lower_peek(lowering, 0)->form == FORM_FUNCTION
                                      ? lower_peek(lowering, 0)->named_method
                                      : NULL;
    int64_t null;
    bool is_static = method ? method_row(method).flags & METHOD_ATTR_STATIC
                            : lower_is_constant(lowering, lower_peek(lowering, 1)->ir, &null);
    bool takes_all = !method || method->declared->parameters->count ==
                                    invoke_of(type)->declared->parameters->count;
    if (!is_static && !takes_all)
        lower_decline(lowering, "it makes a delegate to an instance method without its object");
    if (is_static && takes_all) {
        lower_realize(lowering, lower_peek(lowering, 0));
        lower_push(lowering,
                   atom_address(worker, atom_of(worker, (struct atom_key){&OPEN, .type = type})));
        construct_with(worker, "CtorOpened");
        return;
    }
    if (is_static || (method && type_is_value(method->owner))) {
        lower_drop(lowering, 1);
        lower_push(lowering,
                   atom_address(
                       worker,
                       is_static ? atom_of(worker, (struct atom_key){&CLOSED, method, .type = type})
                                 : unboxing_atom(worker, method)));
    }
    construct_with(worker, is_static ? "CtorClosedStatic" : "CtorClosed");
}

bool expand_delegate_call(struct worker *worker, const struct method *method)
{
    const struct callee *facts = lower_callee(worker->lowering, method);
    if ((facts->impl_flags & METHOD_IMPL_CODE_TYPE_MASK) != METHOD_IMPL_RUNTIME ||
        !invoke_of(method->owner))
        return false;
    if (facts->is_invoke)
        lower_call_virtually(worker->lowering, method);
    else if (!strcmp(method->name, ".ctor") && method->declared->parameters->count == 2)
        construct(worker, method->owner);
    else
        return false;
    return true;
}
