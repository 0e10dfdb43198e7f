/* Functions that the .NET runtime would have written itself, or run without IL. */
#include "aot/native/heap/heap.h"

ir_value call_atom(struct worker *worker, struct atom *atom, enum ir_type result,
                   const ir_value arguments[static 4])
{
    return lower_call_symbol(worker->lowering, atom_symbol(worker, atom), result, arguments, 0);
}

void begin_like(struct worker *worker, const struct method *method)
{
    struct call_site site = lower_site(worker->lowering, method);
    site.this_type = site.this_type ? IR_REF : IR_VOID;
    struct ir_signature signature = lower_signature(worker->lowering, &site);
    ir_begin(function_of(worker), &signature);
}

const struct method *overload_like(const struct type *owner, const char *name,
                                   const struct type_list *like)
{
    for (const struct method *each = NULL; (each = method_next_named(owner, name, each));)
        if (each->declared->parameters == like)
            return method_instance(each, owner, NULL);
    return NULL;
}

static const struct method *plain_constructor(const struct type *type)
{
    return overload_like(type, ".ctor", type_list_of(type->system, NULL, 0));
}

static void push_new(struct worker *worker, const struct type *type)
{
    struct lowering *lowering = worker->lowering;
    ir_value object = lower_new(lowering, type);
    lower_push(lowering, object);
    lower_call_directly(lowering, plain_constructor(type));
    lower_push(lowering, object);
}

void push_activated(struct worker *worker, const struct type *type)
{
    struct lowering *lowering = worker->lowering;
    const struct method *constructor = plain_constructor(type);
    if (!constructor || (type_flags(type) & TYPE_ATTR_ABSTRACT) ||
        (method_row(constructor).flags & MEMBER_ACCESS_MASK) != ACCESS_PUBLIC) {
        throw_new(worker, "MissingMethodException");
        lower_push(lowering, lower_integer(lowering, IR_REF, 0));
        return;
    }
    ir_value object = lower_new(lowering, type);
    lower_push(lowering, object);
    activate(worker, constructor);
    lower_push(lowering, object);
}

void throw_new(struct worker *worker, const char *name)
{
    push_new(worker, core_type(worker->program, "System", name));
    CALL_RUNTIME(worker, "throw", IR_VOID, lower_pop_as(worker->lowering, IR_REF));
}

static void lower_fault_factory(struct worker *worker)
{
    ir_begin(function_of(worker), &(struct ir_signature){{IR_REF}});
    push_new(worker, worker->atom->key.type);
    return_result(worker);
}

struct atom *fault_factory_atom(struct worker *worker, enum native_fault fault)
{
    static const struct atom_kind FACTORY = {lower_fault_factory, .label = "make ",
                                             .is_cold = true};
    static const char *const NAMES[NATIVE_FAULT_COUNT] = {
        [NATIVE_NULL_REFERENCE] = "NullReferenceException",
        [NATIVE_OUT_OF_RANGE] = "IndexOutOfRangeException",
        [NATIVE_OVERFLOW] = "OverflowException",
        [NATIVE_DIVIDE_BY_ZERO] = "DivideByZeroException",
        [NATIVE_INVALID_CAST] = "InvalidCastException",
        [NATIVE_ARRAY_MISMATCH] = "ArrayTypeMismatchException",
        [NATIVE_OUT_OF_MEMORY] = "OutOfMemoryException",
        [NATIVE_LOCK_NOT_HELD] = "SynchronizationLockException",
        [NATIVE_BAD_ARGUMENT] = "ArgumentOutOfRangeException",
    };
    const char *namespace = fault == NATIVE_LOCK_NOT_HELD ? "System.Threading" : "System";
    return atom_of(worker, (struct atom_key){&FACTORY, .type = core_type(worker->program, namespace,
                                                                         NAMES[fault])});
}

/* ---- Equals and GetHashCode of a struct that has none. Integers are taken as they are, and any
 * other field is asked as an object. */

static struct value field_of(struct worker *worker, ir_value box, const struct field *field)
{
    struct lowering *lowering = worker->lowering;
    struct ir_parameter shape = lower_shape(lowering, field->type);
    struct value value =
        lower_load(lowering, shape, ir_at(box, OBJECT_HEADER_SIZE + lower_offset(lowering, field)));
    if (shape.type == IR_STRUCT || ir_is_float(shape.type))
        return (struct value){lower_box_value(lowering, field->type, value), IR_REF};
    return value;
}

static void return_unless(struct lowering *lowering, enum ir_condition condition, ir_value a,
                          ir_value b)
{
    ir_label after = lower_if(lowering, condition == IR_EQ ? IR_NE : IR_EQ, a, b);
    ir_return(lower_function(lowering), lower_integer(lowering, IR_I32, false));
    lower_end_if(lowering, after);
}

static void compare_field(struct worker *worker, const struct field *field)
{
    struct lowering *lowering = worker->lowering;
    const struct ir_incoming *boxes = lower_function(lowering)->incoming;
    struct value own = field_of(worker, boxes[0].value, field),
                 other = field_of(worker, boxes[1].value, field);
    if (own.type == IR_REF) {
        const struct type *object = type_primitive(lower_system(lowering), ELEMENT_OBJECT);
        lower_push_value(lowering, own);
        lower_push_value(lowering, other);
        lower_call_directly(
            lowering, overload_like(object, "Equals",
                                    type_list_of(lower_system(lowering),
                                                 (const struct type *[]){object, object}, 2)));
        return_unless(lowering, IR_NE, lower_pop_as(lowering, IR_I32),
                      lower_integer(lowering, IR_I32, false));
    } else {
        return_unless(lowering, IR_EQ, own.ir, other.ir);
    }
}

static void hash_field(struct worker *worker, const struct field *field, ir_value hash)
{
    enum { HASH_FACTOR = 1000003 };
    struct lowering *lowering = worker->lowering;
    struct ir_function *function = lower_function(lowering);
    struct value value = field_of(worker, function->incoming[0].value, field);
    ir_label after = 0;
    if (value.type == IR_REF) {
        after = lower_if(lowering, IR_NE, value.ir, lower_integer(lowering, IR_REF, 0));
        lower_push_value(lowering, value);
        lower_call_virtually(lowering,
                             method_find(type_primitive(lower_system(lowering), ELEMENT_OBJECT),
                                         "GetHashCode", NULL));
        value = lower_pop(lowering);
    }
    ir_value scaled =
        ir_binary(function, IR_MUL, IR_I32, hash, lower_integer(lowering, IR_I32, HASH_FACTOR), 0);
    ir_assign(
        function, hash,
        ir_binary(function, IR_ADD, IR_I32, scaled, ir_convert(function, IR_I32, value.ir, 0), 0));
    if (after)
        lower_end_if(lowering, after);
}

static void lower_fieldwise(struct worker *worker)
{
    struct lowering *lowering = worker->lowering;
    struct ir_function *function = lower_function(lowering);
    const struct type *type = worker->atom->key.type;
    const struct method *method = worker->atom->key.method;
    bool compares = method->declared->parameters->count;
    begin_like(worker, method);
    ir_value result = ir_variable(function, IR_I32);
    ir_assign(function, result, lower_integer(lowering, IR_I32, true));
    if (compares) {
        ir_value other = function->incoming[1].value;
        return_unless(lowering, IR_NE, other, lower_integer(lowering, IR_REF, 0));
        return_unless(lowering, IR_EQ, ir_load(function, IR_I64, ir_at(other, 0), 0),
                      lower_type_handle(lowering, type));
    }
    if (lower_layout(lowering, type)->repeats > 1) /* as .NET does for an inline array */
        throw_new(worker, "NotSupportedException");
    for (const struct field *field = NULL; (field = field_next_instance(type, field));) {
        if (compares)
            compare_field(worker, field);
        else
            hash_field(worker, field, result);
    }
    ir_return(function, result);
}

struct atom *fieldwise_atom(struct worker *worker, const struct type *type,
                            const struct method *method)
{
    static const struct atom_kind FIELDWISE = {lower_fieldwise, .label = "by fields: "};
    return atom_of(worker, (struct atom_key){&FIELDWISE, method, .type = type});
}

/* After the check, the reference is stored as it would be in an array of native integers. */
static void lower_array_set(struct worker *worker)
{
    struct lowering *lowering = worker->lowering;
    struct ir_function *function = lower_function(lowering);
    const struct method *set = worker->atom->key.method;
    begin_like(worker, set);
    ir_value object = function->incoming[function->signature.count - 1].value;
    CALL_RUNTIME(worker, "check_element", IR_VOID, function->incoming[0].value, object);
    push_parameters(worker);
    lower_drop(lowering, 1);
    lower_push(lowering, ir_move(function, IR_I64, object));
    const struct type *integers =
        type_array(type_primitive(lower_system(lowering), ELEMENT_I), set->owner->number);
    lower_array_method(lowering, method_named(integers, set->name, set->declared));
    ir_keep_alive(function, object);
    ir_return(function, 0);
}

struct atom *array_set_atom(struct worker *worker, const struct method *set)
{
    static const struct atom_kind ARRAY_SET = {lower_array_set, .label = ""};
    return atom_of(worker, (struct atom_key){&ARRAY_SET, set});
}

/* ---- Constructors whose exceptions .NET wraps in another */

struct guard {
    ir_region handler;
    ir_label failed;
};

/* What follows, up to end_guard, is protected by a catch of everything. */
static struct guard begin_guard(struct lowering *lowering)
{
    struct ir_function *function = lower_function(lowering);
    ir_label inside = ir_new_label(function), failed = ir_new_label(function);
    struct ir_clause clause = {IR_CATCH_CLAUSE, ir_new_region(function, IR_TRY, 0, 0),
                               ir_new_region(function, IR_HANDLER, 0, failed)};
    ir_add_clause(function, clause);
    ir_jump(function, inside);
    lower_set_region(lowering, clause.protected);
    lower_begin_block(lowering, inside);
    return (struct guard){clause.handler, failed};
}

static void end_guard(struct lowering *lowering)
{
    ir_label after = ir_new_label(lower_function(lowering));
    lower_set_region(lowering, 0);
    lower_end_if(lowering, after);
}

/* Begins the catch, and gives a new `wrapper` around the exception. Its constructor takes `name`
 * first, unless that is 0. */
static ir_value wrap_caught(struct worker *worker, struct guard guard, const struct type *wrapper,
                            ir_value name)
{
    struct lowering *lowering = worker->lowering;
    const struct type *parameters[] = {type_primitive(lower_system(lowering), ELEMENT_STRING),
                                       core_type(worker->program, "System", "Exception")};
    size_t skipped = !name;
    lower_set_region(lowering, guard.handler);
    lower_begin_block(lowering, guard.failed);
    ir_value cause = ir_caught(lower_function(lowering)), exception = lower_new(lowering, wrapper);
    lower_push(lowering, exception);
    if (name)
        lower_push(lowering, name);
    lower_push(lowering, cause);
    lower_call_directly(lowering,
                        overload_like(wrapper, ".ctor",
                                      type_list_of(lower_system(lowering), parameters + skipped,
                                                   COUNT_OF(parameters) - skipped)));
    return exception;
}

static void lower_activation(struct worker *worker)
{
    struct lowering *lowering = worker->lowering;
    struct ir_function *function = lower_function(lowering);
    const struct method *constructor = worker->atom->key.method;
    struct ir_parameter *made = ARENA_NEW(lower_arena(lowering), struct ir_parameter);
    made->type = type_is_value(constructor->owner) ? IR_BYREF : IR_REF;
    ir_begin(function, &(struct ir_signature){{IR_VOID}, made, 1});
    struct guard guard = begin_guard(lowering);
    push_parameters(worker);
    lower_call_directly(lowering, constructor);
    end_guard(lowering);
    ir_return(function, 0);

    const struct type *wrapper =
        core_type(worker->program, "System.Reflection", "TargetInvocationException");
    CALL_RUNTIME(worker, "throw", IR_VOID, wrap_caught(worker, guard, wrapper, 0));
    ir_unreachable(function);
}

void activate(struct worker *worker, const struct method *constructor)
{
    static const struct atom_kind ACTIVATION = {lower_activation, .label = "activate "};
    ir_value made =
        lower_pop_as(worker->lowering, type_is_value(constructor->owner) ? IR_BYREF : IR_REF);
    lower_settle_stack(worker->lowering);
    call_atom(worker, atom_of(worker, (struct atom_key){&ACTIVATION, constructor}), IR_VOID,
              (ir_value[4]){made});
}

static void lower_run_initializer(struct worker *worker)
{
    static const struct ir_parameter PARAMETERS[] = {{IR_I64}, {IR_I64}, {IR_REF}};
    struct lowering *lowering = worker->lowering;
    struct ir_function *function = lower_function(lowering);
    ir_begin(function, &(struct ir_signature){{IR_VOID}, PARAMETERS, COUNT_OF(PARAMETERS)});
    ir_value progress = function->incoming[0].value;
    ir_label done =
        lower_if(lowering, IR_NE, CALL_RUNTIME(worker, "begin_initializer", IR_U8, progress),
                 lower_integer(lowering, IR_I32, false));
    struct guard guard = begin_guard(lowering);
    ir_call(function, &(struct ir_call){.target = function->incoming[1].value}, 0);
    end_guard(lowering);
    CALL_RUNTIME(worker, "end_initializer", IR_VOID, progress);
    lower_end_if(lowering, done);
    ir_return(function, 0);

    const struct type *wrapper =
        core_type(worker->program, "System", "TypeInitializationException");
    CALL_RUNTIME(worker, "fail_initializer", IR_VOID, progress,
                 wrap_caught(worker, guard, wrapper, function->incoming[2].value));
    ir_unreachable(function);
}

struct atom *run_initializer_atom(struct worker *worker)
{
    static const struct atom_kind RUN = {lower_run_initializer, .label = "run class constructor",
                                         .is_cold = true};
    return atom_of(worker, (struct atom_key){&RUN});
}
