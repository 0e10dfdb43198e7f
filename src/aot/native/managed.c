#include "aot/native/managed.h"

#include "aot/native/heap/heap.h"
#include "types/spell.h"

static const char *routine_purpose(enum routine routine)
{
    switch (routine) {
    case ROUTINE_NEW ... ROUTINE_NEW_ARRAY:
    case ROUTINE_BOX_NULLABLE:
        return "allocates";
    case ROUTINE_TYPE_OBJECT ... ROUTINE_FIELD_OBJECT:
        return "uses reflection";
    case ROUTINE_VIRTUAL_TARGET:
        return "makes a virtual call";
    default:
        return "tests an object's type";
    }
}

static const char *need_purpose(const struct need *need)
{
    switch (need->kind) {
    case NEED_ROUTINE:
        return routine_purpose(need->number);
    case NEED_NEW:
    case NEED_NEW_VECTOR:
        return "allocates";
    case NEED_CAST:
    case NEED_IS_INSTANCE:
        return "casts to";
    case NEED_DISPATCH:
        return "makes a virtual call of";
    default:
        return "needs the run-time description of";
    }
}

static struct atom *routine_atom(struct worker *worker, enum routine routine)
{
    static const char *const NAMES[ROUTINE_COUNT] = {
        [ROUTINE_THROW] = "throw",
        [ROUTINE_RETHROW] = "rethrow",
        [ROUTINE_NEW_ARRAY] = "new_array",
        [ROUTINE_CATCHES] = "catches",
        [ROUTINE_BOX_NULLABLE] = "box",
        [ROUTINE_UNBOX] = "unbox",
        [ROUTINE_UNBOX_NULLABLE] = "unbox_nullable",
        [ROUTINE_STORE_ELEMENT] = "store_element",
        [ROUTINE_ELEMENT_ADDRESS] = "element_address",
        [ROUTINE_TYPE_OBJECT] = "type_object",
        [ROUTINE_VIRTUAL_TARGET] = "virtual_target",
        [ROUTINE_COPY_BYTES] = "copy_bytes",
        [ROUTINE_FILL_BYTES] = "fill_bytes",
    };
    return NAMES[routine] ? routine_import(worker, NAMES[routine]) : NULL;
}

/* A string's constructors have static twins. */
static struct atom *supplied_method_atom(struct worker *worker, const struct method *method)
{
    if (method->owner->kind == TYPE_ARRAY)
        return array_set_atom(worker, method);
    const struct method *twin = overload_like(method->owner, "Ctor", method->declared->parameters);
    return twin && method->owner->primitive == ELEMENT_STRING ? method_atom(worker, twin) : NULL;
}

static struct atom *runtime_atom(struct worker *worker, const struct need *need)
{
    switch (need->kind) {
    case NEED_ROUTINE:
        return routine_atom(worker, need->number);
    case NEED_CALL:
        return supplied_method_atom(worker, need->method);
    case NEED_DISPATCH:
        return dispatch_atom(worker, need->method);
    case NEED_METHOD_HANDLE:
        return slot_atom(worker, need->method);
    case NEED_NEW:
    case NEED_NEW_VECTOR:
        return new_atom(worker, need->type);
    case NEED_CAST:
    case NEED_IS_INSTANCE:
        return typed_routine_atom(worker, need->kind == NEED_CAST ? "cast" : "is_instance",
                                  need->type);
    case NEED_TYPE_HANDLE:
        if (need->type->kind == TYPE_ARRAY) /* these are made from their handle */
            add_companion(worker, new_atom(worker, need->type));
        return type_atom(worker, need->type);
    default:
        return NULL;
    }
}

struct atom *managed_need(struct worker *worker, const struct need *need)
{
    if (worker->program->has_runtime) {
        struct atom *atom = runtime_atom(worker, need);
        return atom ? atom : refuse(worker, "it uses reflection");
    }
    const struct method *method = need_method(need);
    AUTO_FREE char *subject = method       ? method_text(method)
                              : need->type ? type_text(need->type)
                                           : str_copy(need->field ? need->field->name : "");
    return refuse(worker, "it %s%s%s, which takes the runtime library (--runtime)",
                  need_purpose(need), *subject ? " " : "", subject);
}

struct atom *managed_throw(struct worker *worker, enum ir_helper helper)
{
    static const enum native_fault FAULTS[] = {[IR_THROW_OVERFLOW] = NATIVE_OVERFLOW,
                                               [IR_THROW_RANGE] = NATIVE_OUT_OF_RANGE,
                                               [IR_THROW_DIVIDE_BY_ZERO] = NATIVE_DIVIDE_BY_ZERO};
    return raise_atom(worker, FAULTS[helper]);
}

/* A selector's thunk is called like any function. Even code without loops must be able to stop,
 * since recursion can keep a thread in it for ever. */
void managed_prepare_code(struct worker *worker)
{
    struct ir_function *function = function_of(worker);
    function->stops_anywhere = worker->program->has_runtime;
    VEC_EACH (instruction, &function->instructions)
        instruction->flags &= ~IR_DISPATCH;
}

void managed_describe_code(struct worker *worker, const struct code *code)
{
    if (worker->program->has_runtime)
        tables_describe(worker, code);
}

void managed_mark(struct program *program)
{
    if (program->has_runtime)
        dispatch_mark(program);
}

void managed_free(struct program *program)
{
    dispatch_free(program);
}

bool managed_expand_call(struct worker *worker, const struct method *method)
{
    return worker->program->has_runtime && expand_delegate_call(worker, method);
}

/* Generic code asks a value for an interface by boxing it. The answer is known here, and mostly the
 * box is not needed. */
static bool fold_test_of_box(struct lowering *lowering)
{
    struct il_instruction test, branch;
    const struct type *type =
        lower_token_type(lowering, lower_position(lowering).instruction.operand);
    if (!type_is_value(type) || type_is_nullable(type) ||
        !lower_next_is(lowering, IL_ISINST, &test))
        return false;
    const struct type *wanted = lower_token_type(lowering, test.operand);
    if (type_is_value(wanted))
        return false;
    lower_skip_to(lowering, &test);
    struct value value = lower_pop(lowering);
    if (!type_is_assignable(type, wanted))
        lower_push(lowering, lower_integer(lowering, IR_REF, 0));
    else if (lower_next_is(lowering, IL_BRTRUE, &branch) ||
             lower_next_is(lowering, IL_BRFALSE, &branch))
        lower_push_int(lowering, true);
    else
        lower_push(lowering, lower_box_value(lowering, type, value));
    return true;
}

/* A descriptor has only some of what CoreCLR's has. */
static void check_descriptor_field(struct lowering *lowering)
{
    static const char *const PRESENT[] = {"ComponentSize", "Flags", "BaseSize", "ParentMethodTable",
                                          "ElementType"};
    struct lower_position here = lower_position(lowering);
    const struct field *field = resolve_field(here.scope, here.instruction.operand, &here.context);
    if (!field || !type_is_core(field->owner, "System.Runtime.CompilerServices", "MethodTable"))
        return;
    for (size_t i = 0; i < COUNT_OF(PRESENT); i++)
        if (!strcmp(field->name, PRESENT[i]))
            return;
    lower_decline(lowering, "it uses reflection");
}

bool managed_lower_instruction(struct worker *worker)
{
    struct lowering *lowering = worker->lowering;
    struct lower_position here = lower_position(lowering);
    if (here.instruction.opcode == IL_LDFLD && here.scope == assembly_core(lower_system(lowering)))
        check_descriptor_field(lowering);
    /* An enum hashes as its value does, and that takes no box. */
    if (here.constraint && type_enum_underlying(here.constraint) &&
        !strcmp(lower_token_method(lowering)->name, "GetHashCode"))
        lower_constrain(lowering, type_enum_underlying(here.constraint));
    return here.instruction.opcode == IL_BOX && fold_test_of_box(lowering);
}

void managed_enter(struct worker *worker)
{
    if (worker->program->has_runtime)
        CALL_RUNTIME(worker, "enter", IR_VOID,
                     atom_address(worker, atom_of(worker, (struct atom_key){&MODULE_ATOM})));
}

void managed_leave(struct worker *worker)
{
    if (worker->program->has_runtime)
        CALL_RUNTIME(worker, "leave", IR_VOID, 0);
}

ir_value managed_begin_call(struct worker *worker)
{
    static const struct ir_layout ANCHOR = {NATIVE_ANCHOR_SIZE};
    struct ir_function *function = function_of(worker);
    if (!worker->program->has_runtime)
        return 0;
    ir_value anchor = ir_slot_address(function, ir_new_slot(function, &ANCHOR, 0), 0);
    CALL_RUNTIME(worker, "begin_call", IR_VOID, anchor);
    return anchor;
}

void managed_end_call(struct worker *worker, ir_value anchor)
{
    if (anchor)
        CALL_RUNTIME(worker, "end_call", IR_VOID, anchor);
}

ir_value managed_thread_static(struct worker *worker, const struct field *field)
{
    if (!worker->program->has_runtime)
        return thread_static_address(worker, field);
    return CALL_RUNTIME(worker, "thread_statics", IR_BYREF,
                        atom_address(worker, thread_static_atom(worker, field)));
}

/* The first word is the program's own name. */
ir_value managed_arguments(struct worker *worker, ir_value count, ir_value words)
{
    struct lowering *lowering = worker->lowering;
    struct ir_function *function = lower_function(lowering);
    if (!worker->program->has_runtime)
        lower_decline(lowering,
                      "it reads its arguments, whose array takes the runtime library (--runtime)");
    const struct type *string = type_primitive(lower_system(lowering), ELEMENT_STRING);
    const struct type *bytes = type_pointer(type_primitive(lower_system(lowering), ELEMENT_I1));
    ir_value one = lower_integer(lowering, IR_I64, 1), left = ir_variable(function, IR_I64);
    ir_assign(function, left,
              ir_binary(function, IR_SUB, IR_I64, ir_convert(function, IR_I64, count, 0), one, 0));
    ir_value array = lower_new_vector(lowering, string, left);
    ir_label again = ir_new_label(function);
    ir_jump(function, again);
    lower_begin_block(lowering, again);
    ir_label done = lower_if(lowering, IR_NE, left, lower_integer(lowering, IR_I64, 0));
    lower_push(lowering,
               ir_load(function, IR_I64, (struct ir_address){words, left, 0, IR_WORD}, 0));
    lower_call_directly(
        lowering, overload_like(string, "Ctor", type_list_of(lower_system(lowering), &bytes, 1)));
    ir_assign(function, left, ir_binary(function, IR_SUB, IR_I64, left, one, 0));
    ir_store(function, IR_REF, (struct ir_address){array, left, ELEMENTS_OFFSET, IR_WORD},
             lower_pop_as(lowering, IR_REF), 0);
    ir_jump(function, again);
    lower_end_if(lowering, done);
    return array;
}
