/* Calls of every kind, object construction, delegates and function pointers. */
#include "aot/lower/state.h"
#include "types/access.h"

struct ir_signature lower_signature(struct lowering *lowering, const struct call_site *site)
{
    const struct signature *signature = site->signature;
    if ((signature->header & SIGNATURE_KIND_MASK) != SIGNATURE_DEFAULT)
        lower_decline(lowering, "it uses varargs");
    if (signature->header & SIGNATURE_EXPLICIT_THIS)
        lower_decline(lowering, MALFORMED);
    const struct type_list *declared = signature->parameters;
    struct ir_parameter *parameters =
        arena_take(&lowering->arena, (declared->count + 2) * sizeof *parameters);
    struct ir_signature lowered = {lower_shape(lowering, signature->result), parameters, 0,
                                   site->this_type != IR_VOID, site->hidden};
    if (lowered.has_this)
        parameters[lowered.count++] = (struct ir_parameter){site->this_type};
    if (site->hidden)
        parameters[lowered.count++] = (struct ir_parameter){IR_I64};
    for (uint32_t i = 0; i < declared->count; i++) {
        parameters[lowered.count] = lower_shape(lowering, declared->items[i]);
        if (parameters[lowered.count++].type == IR_VOID)
            lower_decline(lowering, MALFORMED);
    }
    return lowered;
}

static bool is_relayed(struct lowering *lowering, const struct call_site *site)
{
    if (!lowering->frame->is_tail)
        return false;
    struct ir_signature signature = lower_signature(lowering, site);
    return !tail_call_is_a_jump(lowering, &signature);
}

void lower_call_site(struct lowering *lowering, const struct call_site *site)
{
    struct ir_function *function = &lowering->function;
    struct ir_call call = {lower_signature(lowering, site), NULL, site->symbol, site->target};
    load_values_of_call(lowering, site->signature);
    if (is_relayed(lowering, site))
        lower_settle_stack(lowering); /* a relay reads structs by whole words */
    call.arguments = arena_take(&lowering->arena, call.signature.count * sizeof(ir_value));
    for (uint32_t i = call.signature.count; i--;) {
        bool is_hidden = site->hidden && i == call.signature.has_this;
        call.arguments[i] =
            is_hidden ? site->hidden_value
                      : lower_argument(lowering, lower_pop(lowering), call.signature.parameters[i]);
    }
    if (lowering->frame->is_tail) {
        lower_tail_call(lowering, &call, site->flags);
        return;
    }
    lower_settle_stack(lowering);
    struct ir_parameter result = call.signature.result;
    ir_value address = result.layout ? lower_temporary(lowering, result) : 0;
    call.result_slot = address ? function->values.items[address].slot : 0;
    ir_value value = ir_call(function, &call, site->flags);
    if (result.layout)
        lower_push_value(lowering, (struct value){address, IR_STRUCT, .layout = result.layout});
    else if (value)
        lower_push(lowering, value);
}

struct call_site lower_site(struct lowering *lowering, const struct method *method)
{
    struct call_site site = {method_signature(method)};
    if (!site.signature)
        lower_decline(lowering, MALFORMED);
    if (site.signature->header & SIGNATURE_HAS_THIS)
        site.this_type = type_is_value(method->owner) ? IR_BYREF : IR_REF;
    return site;
}

const struct method *shared_method(struct lowering *lowering, const struct method *method)
{
    if (!method_is_instantiation(method) || lowering->target->whole_program)
        return method;
    if (method_traits(method) & HAS_VARIABLES)
        method = method_substitute(method, &lowering->shared);
    method = method_canonical(method);
    if (!method)
        lower_decline(lowering, MALFORMED);
    return method;
}

const struct method *core_helper(struct lowering *lowering, const char *namespace,
                                 const char *owner, const char *name, uint32_t parameter_count)
{
    const struct type *type = type_find(lowering->core, namespace, owner);
    const struct method *helper = type ? method_find(type, name, NULL) : NULL;
    while (helper && helper->declared->parameters->count != parameter_count)
        helper = method_next_named(type, name, helper);
    if (!helper)
        lower_decline(lowering, LOWER_MISSING);
    struct method_def_row row = method_row(helper);
    if (row.rva && !member_is_public(type, row.flags))
        assume_body(lowering, helper);
    return helper;
}

struct value *lower_receiver(struct lowering *lowering, const struct method *method)
{
    struct value *receiver = lower_peek(lowering, method->declared->parameters->count);
    lower_realize(lowering, receiver);
    return receiver;
}

static bool try_expand(struct lowering *lowering, const struct method *method)
{
    const struct callee *facts = lower_callee(lowering, method);
    const struct whole_program *whole = lowering->target->whole_program;
    if (whole && whole->expand_call(lowering, method))
        return true;
    if (facts->uses_vectors)
        return simd_expand(lowering, method);
    if (facts->intrinsic && lower_intrinsic(lowering, facts->intrinsic, method))
        return true;
    if (facts->is_geometric && !whole)
        simd_allow_slow_code(lowering);
    if (facts->differs_when_expanded && !whole)
        lower_decline(lowering, "it calls an intrinsic that only the JIT can expand");
    return false;
}

/* The framework's helpers only read the struct that they throw for. So they get a copy, and the
 * original's fields can stay in registers. */
static void spare_receiver(struct lowering *lowering, const struct method *method,
                           struct call_site site)
{
    if (site.this_type != IR_BYREF || !lowering->is_hot ||
        origin_of(lowering, method->owner) != ORIGIN_FRAMEWORK)
        return;
    struct value *receiver = lower_receiver(lowering, method);
    if (!lowering->function.values.items[receiver->ir].slot)
        return;
    struct ir_parameter shape = lower_shape(lowering, method->owner);
    if (!shape.layout)
        return;
    ir_value copy = lower_temporary(lowering, shape);
    ir_copy(&lowering->function, shape.layout, ir_at(copy, 0), ir_at(receiver->ir, 0),
            IR_NOT_IN_HEAP);
    receiver->ir = copy;
}

/* The thread that runs ahead binds what is bound on entry. Code that stays is better off with a
 * cell that comes to lead straight to its callee. */
static bool binds_early(struct lowering *lowering, const struct method *callee)
{
    const struct lower_target *target = lowering->target;
    return target->binds_early && !target->has_no_tiers && !lowering->is_hot &&
           !lowering->is_cold && !lowering->frame->is_tail &&
           target->expects_method(target->context, callee);
}

void lower_call_directly(struct lowering *lowering, const struct method *method)
{
    const struct callee *facts = lower_callee(lowering, method);
    if (facts->flags & METHOD_ATTR_ABSTRACT)
        lower_decline(lowering, MALFORMED);
    if (try_expand(lowering, method) || try_inline(lowering, method) ||
        (lowering->has_vectors && simd_avoid_call(lowering, method)))
        return;
    if (lowering->frame->caller &&
        (facts->has_false_body || (facts->flags & METHOD_ATTR_REQUIRE_SEC_OBJECT)))
        lower_decline(lowering, "its callee may look at its caller");
    const struct lower_target *target = lowering->target;
    if (facts->is_intrinsic && !target->whole_program && method == lowering->frame->method)
        lower_decline(lowering, SUPPLIED_BODY);
    if ((facts->is_intrinsic || lowering->has_asked) && !method_is_instantiation(method))
        vec_push(&lowering->untrained, method);
    struct call_site site = lower_site(lowering, method);
    struct need need = {NEED_CALL, .method = shared_method(lowering, method)};
    site.hidden = hidden_argument_of(need.method);
    /* The stub that would find the hidden argument may keep a frame of its own. */
    if (site.hidden && !(method_traits(method) & HAS_VARIABLES) && !lowering->frame->is_tail &&
        !target->expects_method(target->context, need.method)) {
        need = (struct need){NEED_CALL, .is_exact = true, .method = method};
        site.hidden = IR_NO_CONTEXT;
    } else if (site.hidden == IR_METHOD_CONTEXT) {
        site.hidden_value =
            need_value(lowering, (struct need){NEED_METHOD_HANDLE, .method = method});
    } else if (site.hidden) {
        site.hidden_value = lower_type_handle(lowering, method->owner);
    }
    need.is_early = binds_early(lowering, need.method);
    site.symbol = need_symbol(lowering, need);
    if (facts->only_throws && !lowering->frame->is_tail) {
        site.flags = IR_NO_RETURN;
        spare_receiver(lowering, method, site);
    } else {
        counts_note_call(lowering, method);
    }
    lower_call_site(lowering, &site);
    /* Nothing reaches this block, but the JIT loads what the IL goes on to name. */
    if (site.flags)
        lower_begin_block(lowering, ir_new_label(&lowering->function));
}

static bool is_delegate(const struct type *type)
{
    const struct type *base = type_base(type_definition(type));
    return base && type_is_core(base, "System", "MulticastDelegate");
}

static void invoke_delegate(struct lowering *lowering, const struct method *invoke)
{
    struct ir_function *function = &lowering->function;
    struct call_site site = lower_site(lowering, invoke);
    struct value *receiver = lower_receiver(lowering, invoke);
    ir_value delegate = lower_coerce(lowering, *receiver, IR_REF);
    *receiver = (struct value){
        ir_load(function, IR_REF, ir_at(delegate, lowering->runtime->delegate_target_offset), 0),
        IR_REF};
    site.target =
        ir_load(function, IR_I64, ir_at(delegate, lowering->runtime->delegate_code_offset), 0);
    lower_call_site(lowering, &site);
    /* The delegate may be all that keeps a dynamic method's code alive. */
    if (function->current)
        ir_keep_alive(function, delegate);
}

static ir_value virtual_target(struct lowering *lowering, const struct method *method,
                               ir_value object)
{
    ir_null_check(&lowering->function, object);
    ir_value owner = lower_type_handle(lowering, method->owner);
    ir_value handle = need_value(lowering, (struct need){NEED_METHOD_HANDLE, .method = method});
    return LOWER_ROUTINE(lowering, ROUTINE_VIRTUAL_TARGET, IR_I64, object, owner, handle);
}

/* Whether no override can exist, now or after the framework is serviced. */
static bool has_one_target(struct lowering *lowering, const struct method *method)
{
    uint32_t flags = lower_callee(lowering, method)->flags;
    if (type_is_value(method->owner) || type_is_interface(method->owner))
        return type_is_value(method->owner) || !(flags & METHOD_ATTR_VIRTUAL);
    bool is_sealed = type_flags(method->owner) & TYPE_ATTR_SEALED;
    /* Nothing will ever derive from String, whose inner methods the conversions to spans call. */
    if (origin_of(lowering, method->owner) == ORIGIN_FRAMEWORK &&
        method->owner->primitive != ELEMENT_STRING && !member_is_public(method->owner, flags))
        return false;
    return !(flags & METHOD_ATTR_VIRTUAL) || (flags & METHOD_ATTR_FINAL) || is_sealed;
}

static void dispatch(struct lowering *lowering, const struct method *method)
{
    struct call_site site = lower_site(lowering, method);
    ir_value object = lower_coerce(lowering, *lower_receiver(lowering, method), site.this_type);
    if (method->arguments->count || is_relayed(lowering, &site)) {
        site.target = virtual_target(lowering, method, object);
        lower_call_site(lowering, &site);
        return;
    }
    /* The cell serves a method that is not virtual too, but then tests nothing. */
    ir_null_check(&lowering->function, object);
    site.flags = IR_DISPATCH;
    bool is_interface = type_is_interface(method->owner);
    struct need need = {NEED_DISPATCH,
                        .method = is_interface ? method : shared_method(lowering, method)};
    /* An interface's cell is fast for one type, so a call that stays gets one of its own. */
    if (is_interface && lowering->is_hot && !(method_traits(method) & HAS_VARIABLES)) {
        need.number = lowering->function.instructions.count;
        need.context_method = lowering->method;
    }
    if (method_traits(need.method) & HAS_VARIABLES)
        site.target = need_value(lowering, need);
    else
        site.symbol = need_symbol(lowering, need);
    lower_call_site(lowering, &site);
}

void lower_call_virtually(struct lowering *lowering, const struct method *method)
{
    const struct callee *facts = lower_callee(lowering, method);
    if (facts->flags & METHOD_ATTR_STATIC)
        lower_decline(lowering, MALFORMED);
    if (method->declared->parameters->count == 0 &&
        lower_peek(lowering, 0)->form == FORM_TYPE_OBJECT && try_expand(lowering, method))
        return;
    if (!facts->is_invoke && has_one_target(lowering, method)) {
        enum ir_type this_type = lower_site(lowering, method).this_type;
        ir_null_check(&lowering->function,
                      lower_coerce(lowering, *lower_receiver(lowering, method), this_type));
        lower_call_directly(lowering, method);
        return;
    }
    call_lowerer *usual = facts->is_invoke ? invoke_delegate : dispatch;
    if (try_guesses(lowering, method, usual))
        return;
    counts_note_call(lowering, NULL);
    usual(lowering, method);
}

/* A delegate over an instance method of a class holds only the object and the code. Any other kind,
 * and the exception for a null object, is left to the delegate's constructor. */
static bool bind_delegate(struct lowering *lowering, const struct method *constructor)
{
    struct ir_function *function = &lowering->function;
    if (constructor->declared->parameters->count != 2 ||
        lower_peek(lowering, 0)->form != FORM_FUNCTION || !is_delegate(constructor->owner))
        return false;
    const struct method *target = lower_peek(lowering, 0)->named_method;
    const struct method *invoke = method_find(constructor->owner, "Invoke", NULL);
    if (!invoke || (lower_callee(lowering, target)->flags & METHOD_ATTR_STATIC) ||
        type_is_value(target->owner) || type_is_interface(target->owner) ||
        target->arguments->count ||
        invoke->declared->parameters->count != target->declared->parameters->count)
        return false;
    lower_drop(lowering, 1);
    ir_value object = lower_pop_as(lowering, IR_REF);
    lower_settle_stack(lowering);
    struct need entry = {NEED_ENTRY_POINT, .method = shared_method(lowering, target)};
    ir_value code = need_value(lowering, entry), delegate = lower_new(lowering, constructor->owner);
    ir_label after = lower_if(lowering, IR_EQ, object, lower_integer(lowering, IR_REF, 0));
    lower_push(lowering, delegate);
    lower_push(lowering, object);
    lower_push(lowering, code);
    lower_call_directly(lowering, constructor);
    lower_end_if(lowering, after);
    ir_store(function, IR_REF, ir_at(delegate, lowering->runtime->delegate_target_offset), object,
             IR_IN_HEAP);
    ir_store(function, IR_I64, ir_at(delegate, lowering->runtime->delegate_code_offset), code,
             IR_IN_HEAP);
    lower_push(lowering, delegate);
    return true;
}

/* A string's constructor takes no `this`, and returns the string. */
static void new_string(struct lowering *lowering, const struct method *constructor)
{
    struct signature parts = *lower_site(lowering, constructor).signature;
    parts.result = constructor->owner;
    struct call_site site = {&parts};
    site.symbol = need_symbol(lowering, (struct need){NEED_CALL, .method = constructor});
    lower_call_site(lowering, &site);
}

static void construct(struct lowering *lowering, const struct method *constructor)
{
    const struct type *type = constructor->owner;
    uint32_t count = constructor->declared->parameters->count;
    if (strcmp(constructor->name, ".ctor") != 0 || (type_flags(type) & TYPE_ATTR_ABSTRACT))
        lower_decline(lowering, MALFORMED);
    if (type->primitive == ELEMENT_STRING) {
        new_string(lowering, constructor);
    } else if (type_is_value(type)) {
        struct ir_parameter shape = lower_shape(lowering, type);
        ir_value address = lower_temporary(lowering, shape);
        lower_clear(lowering, shape, ir_at(address, 0));
        lower_insert(lowering, count, (struct value){address, IR_BYREF});
        lower_call_directly(lowering, constructor);
        struct value made = lower_load(lowering, shape, ir_at(address, 0));
        made.form = FORM_PLAIN;
        lower_push_value(lowering, made);
    } else if (!bind_delegate(lowering, constructor)) {
        ir_value object = lower_new(lowering, type);
        lower_insert(lowering, count, (struct value){object, IR_REF});
        lower_call_directly(lowering, constructor);
        lower_push(lowering, object);
    }
}

static void call_pointer(struct lowering *lowering)
{
    const struct frame *frame = lowering->frame;
    const struct signature *declared =
        resolve_signature(frame->scope, frame->instruction.operand, &frame->context);
    struct call_site site = {signature_plain(declared)};
    if (!site.signature)
        lower_decline(lowering, MALFORMED);
    unsigned kind = declared->header & SIGNATURE_KIND_MASK;
    if (kind != SIGNATURE_DEFAULT && kind != SIGNATURE_VARARG) {
        call_unmanaged(lowering, declared);
        return;
    }
    site.target = lower_pop_as(lowering, IR_I64);
    if (site.signature->header & SIGNATURE_HAS_THIS)
        site.this_type = lower_peek(lowering, site.signature->parameters->count)->type == IR_REF
                             ? IR_REF
                             : IR_BYREF;
    lower_call_site(lowering, &site);
}

const struct method *lower_token_method(struct lowering *lowering)
{
    const struct frame *frame = lowering->frame;
    const struct method *method =
        resolve_method(frame->scope, frame->instruction.operand, &frame->context);
    if (!method || type_missing_part(method->owner))
        lower_decline(lowering, LOWER_MISSING);
    if (!type_is_array(method->owner) &&
        (!method_token(method) || method->arguments->count != method->declared->arity ||
         type_list_missing_part(method->arguments)))
        lower_decline(lowering, LOWER_MISSING);
    if (method_token(method) && lower_callee(lowering, method)->is_replaced)
        lower_decline(lowering, "it calls a method that its own class overrides");
    note_method(lowering, method);
    return method;
}

void lower_call(struct lowering *lowering)
{
    enum il_opcode opcode = lowering->frame->instruction.opcode;
    if (opcode == IL_CALLI) {
        call_pointer(lowering);
        return;
    }
    const struct method *method = lower_token_method(lowering);
    bool takes_address = opcode == IL_LDFTN || opcode == IL_LDVIRTFTN;
    if (!method_token(method) && takes_address)
        lower_decline(lowering, "it takes the handle of an array's method");
    if (!method_token(method))
        lower_array_method(lowering, method);
    else if (lowering->frame->constraint)
        lower_constrained(lowering, method);
    else if (opcode == IL_NEWOBJ && lowering->frame->is_tail)
        lower_decline(lowering, MALFORMED);
    else if (opcode == IL_NEWOBJ)
        construct(lowering, method);
    else if (opcode == IL_CALL)
        lower_call_directly(lowering, method);
    else if (opcode == IL_CALLVIRT)
        lower_call_virtually(lowering, method);
    else if (opcode == IL_LDFTN)
        lower_push_value(lowering,
                         (struct value){0, IR_I64, FORM_FUNCTION, .named_method = method});
    else
        lower_push(lowering, virtual_target(lowering, method, lower_pop_as(lowering, IR_REF)));
}
