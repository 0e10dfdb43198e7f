/* Asking the runtime for things: the method's list of needs, generic lookups, and the operations
 * that can be had in two ways. A handle that is read must be loaded before the method first runs,
 * while a need that is bound at its first call makes the runtime write a stub. So a type that the
 * run loads in any case goes by its handle, and any other is bound late. So is one in hot code,
 * since the stub leads to a helper that suits the type, which is several times as fast. */
#include "aot/lower/state.h"

enum origin origin_of(struct lowering *lowering, const struct type *type)
{
    return lowering->target->origin_of(lowering->target->context, type_assembly(type));
}

static uint32_t *bucket_of(struct lowering *lowering, const struct need *need)
{
    uint64_t mixed = (uintptr_t)need->type + (uintptr_t)need->method + need->number + need->kind;
    return &lowering->need_buckets[hash_u64(mixed) % NEED_BUCKETS];
}

static bool list_has_function_pointer(const struct type_list *list)
{
    for (uint32_t i = 0; i < list->count; i++) {
        if (has_function_pointer(list->items[i]))
            return true;
    }
    return false;
}

bool has_function_pointer(const struct type *type)
{
    while (type->kind >= TYPE_VECTOR && type->kind <= TYPE_BYREF)
        type = type->element;
    return type->kind == TYPE_FUNCTION_POINTER ||
           (type->kind == TYPE_INSTANCE && list_has_function_pointer(type->arguments));
}

static void check_nameable(struct lowering *lowering, const struct need *need)
{
    const struct method *method = need_method(need);
    const struct type *owner = method             ? method->owner
                               : need_field(need) ? need->field->owner
                                                  : NULL;
    if ((need->type && has_function_pointer(need->type)) ||
        (owner && has_function_pointer(owner)) ||
        (method && list_has_function_pointer(method->arguments)))
        lower_decline(lowering, "it needs the handle of a function pointer type");
    if (method && method->private_token && origin_of(lowering, owner) != ORIGIN_HOME)
        lower_decline(lowering, "it calls a method that has no name of its own");
}

ir_symbol need_symbol(struct lowering *lowering, struct need need)
{
    uint32_t *bucket = bucket_of(lowering, &need);
    for (uint32_t at = *bucket; at; at = lowering->need_chains.items[at - 1]) {
        if (!memcmp(&lowering->needs.items[at - 1], &need, sizeof need))
            return IR_FIRST_SYMBOL + at - 1;
    }
    if (!lowering->target->whole_program)
        check_nameable(lowering, &need);
    vec_push(&lowering->needs, need);
    vec_push(&lowering->need_chains, *bucket);
    *bucket = lowering->needs.count;
    return IR_FIRST_SYMBOL + *bucket - 1;
}

void needs_truncate(struct lowering *lowering, size_t count)
{
    for (; lowering->needs.count > count; lowering->needs.count--, lowering->need_chains.count--)
        *bucket_of(lowering, vec_last(&lowering->needs)) = *vec_last(&lowering->need_chains);
}

ir_value lower_call_symbol(struct lowering *lowering, ir_symbol symbol, enum ir_type result,
                           const ir_value arguments[static 4], unsigned flags)
{
    struct ir_parameter parameters[4];
    ir_value values[4];
    struct ir_call call = {{{result}, parameters}, values, symbol};
    for (; call.signature.count < COUNT_OF(values) && arguments[call.signature.count];
         call.signature.count++) {
        ir_value value = values[call.signature.count] = arguments[call.signature.count];
        parameters[call.signature.count] =
            (struct ir_parameter){ir_type_of(&lowering->function, value)};
    }
    return ir_call(&lowering->function, &call, flags);
}

ir_value lower_call_need(struct lowering *lowering, struct need need, enum ir_type result,
                         const ir_value arguments[static 4])
{
    bool throws = need.kind == NEED_ROUTINE && need.number <= ROUTINE_THROW_OVERFLOW;
    return lower_call_symbol(lowering, need_symbol(lowering, need), result, arguments,
                             throws ? IR_NO_RETURN : 0);
}

static ir_value call_idempotent(struct lowering *lowering, struct need need, enum ir_type result,
                                ir_value argument)
{
    return lower_call_symbol(lowering, need_symbol(lowering, need), result, (ir_value[4]){argument},
                             IR_IDEMPOTENT);
}

static size_t answer_for(struct lowering *lowering, const struct need *need)
{
    size_t index = 0;
    while (index < lowering->answers.count &&
           memcmp(&lowering->answers.items[index].need, need, sizeof *need) != 0)
        index++;
    if (index == lowering->answers.count)
        vec_push(&lowering->answers, (struct answer){*need});
    return index;
}

typedef ir_value need_caller(struct lowering *lowering, struct need need);

/* For a call that always gives the same answer: makes it once in a block, and once for a loop. */
static ir_value call_once(struct lowering *lowering, struct need need, enum ir_type type,
                          need_caller *call)
{
    struct ir_function *function = &lowering->function;
    size_t index = answer_for(lowering, &need);
    struct answer answer = lowering->answers.items[index];
    if (answer.visit == lowering->visit)
        return answer.recent;
    if (lowering->in_loop && !lowering->is_cold) {
        if (!answer.kept)
            answer.kept = ir_variable(function, type);
        struct rare_way first =
            begin_rarely(lowering, IR_EQ, answer.kept, lower_integer(lowering, type, 0));
        ir_assign(function, answer.kept, call(lowering, need));
        end_rarely(lowering, first);
        answer.recent = ir_move(function, type, answer.kept);
    } else {
        answer.recent = call(lowering, need);
    }
    answer.visit = lowering->visit;
    lowering->answers.items[index] = answer;
    return answer.recent;
}

static bool has_variables(const struct need *need)
{
    const struct method *method = need_method(need);
    unsigned traits = need->type ? need->type->traits : 0;
    traits |= method ? method_traits(method) : 0;
    traits |= need_field(need) ? need->field->owner->traits : 0;
    return traits & HAS_VARIABLES;
}

static struct need in_context(struct lowering *lowering, struct need need)
{
    if (!has_variables(&need))
        return need;
    /* The callee's own dictionary serves all its callers; ours would need a new entry. */
    if (lowering->frame->caller && !lowering->is_hot)
        lower_decline(lowering, "it looks up a generic type");
    if (!lowering->context_kind)
        lower_decline(lowering, MALFORMED);
    need.context = lowering->function.reported_context = lowering->context_kind;
    if (need.context == IR_METHOD_CONTEXT)
        need.context_method = lowering->method;
    else
        need.context_type = lowering->method->owner;
    return need;
}

static ir_value look_up(struct lowering *lowering, struct need need)
{
    ir_value context = lowering->context;
    if (need.context == IR_THIS_CONTEXT)
        context = ir_load(&lowering->function, IR_I64, ir_at(context, 0), IR_INVARIANT);
    return call_idempotent(lowering, need, IR_I64, context);
}

/* Whether the hidden argument is itself the handle that is wanted. */
static bool is_own_context(struct lowering *lowering, const struct need *need)
{
    const struct method *own = lowering->open_method;
    if (lowering->context_kind == IR_TYPE_CONTEXT)
        return need->kind == NEED_TYPE_HANDLE && need->type == own->owner;
    return lowering->context_kind == IR_METHOD_CONTEXT && need->kind == NEED_METHOD_HANDLE &&
           need->method == own;
}

ir_value need_value(struct lowering *lowering, struct need need)
{
    if (is_own_context(lowering, &need)) {
        lowering->function.reported_context = lowering->context_kind;
        return lowering->context;
    }
    need = in_context(lowering, need);
    if (!need.context)
        return ir_symbol_value(&lowering->function, need_symbol(lowering, need));
    return call_once(lowering, need, IR_I64, look_up);
}

ir_value lower_type_handle(struct lowering *lowering, const struct type *type)
{
    return need_value(lowering, (struct need){NEED_TYPE_HANDLE, .type = type});
}

static bool goes_by_handle(struct lowering *lowering, const struct type *type)
{
    const struct lower_target *target = lowering->target;
    bool is_hot = (lowering->is_hot && !lowering->is_cold) || target->has_no_tiers;
    return (type->traits & HAS_VARIABLES) ||
           (!is_hot && target->expects_type(target->context, type));
}

/* Allocating so is slow enough to be felt in any loop. */
static bool allocates_by_handle(struct lowering *lowering, const struct type *type)
{
    return goes_by_handle(lowering, type) && (!lowering->in_loop || (type->traits & HAS_VARIABLES));
}

ir_value lower_new(struct lowering *lowering, const struct type *type)
{
    if (allocates_by_handle(lowering, type))
        return LOWER_ROUTINE(lowering, ROUTINE_NEW, IR_REF, lower_type_handle(lowering, type));
    return lower_call_need(lowering, (struct need){NEED_NEW, .type = type}, IR_REF,
                           (ir_value[4]){0});
}

ir_value lower_new_vector(struct lowering *lowering, const struct type *element, ir_value length)
{
    const struct type *type = type_vector(element);
    if (!type)
        lower_decline(lowering, MALFORMED);
    if (allocates_by_handle(lowering, type))
        return LOWER_ROUTINE(lowering, ROUTINE_NEW_VECTOR, IR_REF,
                             lower_type_handle(lowering, type), length);
    return lower_call_need(lowering, (struct need){NEED_NEW_VECTOR, .type = type}, IR_REF,
                           (ir_value[4]){length});
}

/* Whether only objects of this very type can be cast to it. */
static bool has_no_subtypes(struct lowering *lowering, const struct type *type)
{
    if (type->primitive)
        return type->primitive != ELEMENT_OBJECT;
    return type->kind == TYPE_NAMED && (type_flags(type) & TYPE_ATTR_SEALED) &&
           origin_of(lowering, type) != ORIGIN_FRAMEWORK;
}

static ir_value cast_by_helper(struct lowering *lowering, const struct type *type, ir_value object,
                               bool throws)
{
    if (goes_by_handle(lowering, type))
        return LOWER_ROUTINE(lowering, throws ? ROUTINE_CAST : ROUTINE_IS_INSTANCE, IR_REF,
                             lower_type_handle(lowering, type), object);
    return lower_call_need(lowering,
                           (struct need){throws ? NEED_CAST : NEED_IS_INSTANCE, .type = type},
                           IR_REF, (ir_value[4]){object});
}

/* Whether comparing the object's type with this one settles the cast often enough. */
static bool is_worth_comparing(struct lowering *lowering, const struct type *type, bool is_decisive)
{
    const struct lower_target *target = lowering->target;
    bool is_hot = lowering->is_hot && !lowering->is_cold;
    if (type->traits & HAS_VARIABLES)
        return is_hot;
    if (!is_decisive && (!is_hot || (type_token(type) && (type_flags(type) & TYPE_ATTR_ABSTRACT))))
        return false;
    return target->expects_type(target->context, type) ||
           (is_decisive && (is_hot || goes_by_handle(lowering, type)));
}

ir_value cast_object(struct lowering *lowering, const struct type *type, ir_value object,
                     bool throws)
{
    struct ir_function *function = &lowering->function;
    if (type->primitive == ELEMENT_OBJECT)
        return object;
    bool is_decisive = !throws && has_no_subtypes(lowering, type);
    if (!is_worth_comparing(lowering, type, is_decisive))
        return cast_by_helper(lowering, type, object, throws);
    ir_value handle = lower_type_handle(lowering, type);
    ir_value result = ir_variable(function, IR_REF), null = lower_integer(lowering, IR_REF, 0);
    /* Each way sets the result in a block of its own, which a test of it can then be copied to. */
    ir_label after = ir_new_label(function), next = lower_if(lowering, IR_EQ, object, null);
    ir_assign(function, result, null);
    ir_jump(function, after);
    lower_begin_block(lowering, next);
    next = lower_if(lowering, IR_EQ, ir_load(function, IR_I64, ir_at(object, 0), IR_INVARIANT),
                    handle);
    ir_assign(function, result, object);
    ir_jump(function, after);
    lower_begin_block(lowering, next);
    ir_assign(function, result,
              is_decisive ? null : cast_by_helper(lowering, type, object, throws));
    lower_end_if(lowering, after);
    return ir_move(function, IR_REF, result);
}

static ir_value call_for_statics(struct lowering *lowering, struct need need)
{
    if (need.kind == NEED_STATIC_ADDRESS || !goes_by_handle(lowering, need.type))
        return call_idempotent(lowering, need, IR_BYREF, 0);
    return call_idempotent(lowering,
                           (struct need){NEED_ROUTINE, .number = ROUTINE_STATICS + need.number},
                           IR_BYREF, lower_type_handle(lowering, need.type));
}

ir_value statics_of(struct lowering *lowering, const struct type *type, enum static_block block)
{
    lower_settle_stack(lowering); /* a class constructor may run */
    struct need need = {NEED_STATICS, .number = block, .type = type};
    return call_once(lowering, need, IR_BYREF, call_for_statics);
}

ir_value static_address(struct lowering *lowering, const struct field *field)
{
    lower_settle_stack(lowering);
    struct need need = {NEED_STATIC_ADDRESS, .field = field};
    return call_once(lowering, need, IR_BYREF, call_for_statics);
}

/* Asking for its statics would not do: a type that has none has no block to test. */
void initialize_type(struct lowering *lowering, const struct type *type)
{
    if (lowering->target->whole_program) {
        lowering->target->whole_program->initialize(lowering, type);
        return;
    }
    const struct type *helpers =
        type_find(lowering->core, "System.Runtime.CompilerServices", "InitHelpers");
    const struct method *helper = helpers ? method_find(helpers, "InitClass", NULL) : NULL;
    if (!helper || helper->declared->parameters->count != 1)
        lower_decline(lowering, LOWER_MISSING);
    lower_settle_stack(lowering);
    assume_body(lowering, helper);
    ir_value handle = lower_type_handle(lowering, type);
    call_idempotent(lowering, (struct need){NEED_CALL, .method = helper}, IR_VOID, handle);
}

void initialize_on_entry(struct lowering *lowering)
{
    const struct method *method = lowering->open_method;
    if (lower_callee(lowering, method)->has_precise_initializer)
        initialize_type(lowering, method->owner);
}
