/* Calls from compiled code to C. Nothing is marshalled but a bool. */
#include "aot/native/foreign.h"

#include "aot/native/managed.h"

enum {
    IMPORT_CHARACTER_SET = 0x06,
    IMPORT_UNICODE = 0x04,
    METHOD_IMPL_PRESERVE_SIG = 0x80,
    MARSHAL_BOOL = 0x02,
    MARSHAL_I1 = 0x03,
    MARSHAL_U1 = 0x04,
};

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

static bool is_blittable_within(struct program *program, const struct type *type, bool marshals,
                                unsigned depth)
{
    enum element storage = storage_of(type);
    if (storage != ELEMENT_VALUETYPE)
        return storage != ELEMENT_CLASS && storage != ELEMENT_BYREF && storage != ELEMENT_NONE &&
               !(marshals && (storage == ELEMENT_BOOLEAN || storage == ELEMENT_CHAR));
    const struct layout *layout = layout_of(program->layouts, type);
    if (layout->problem || layout->is_simd || depth > TYPE_MOST_DEPTH ||
        !(type_flags(type) & TYPE_ATTR_LAYOUT_MASK))
        return false;
    for (const struct field *field = NULL; (field = field_next_instance(type, field));)
        if (!is_blittable_within(program, field->type, marshals, depth + 1))
            return false;
    return true;
}

bool is_blittable(struct program *program, const struct type *type, bool marshals)
{
    return is_blittable_within(program, type, marshals, 0);
}

static bool marshals(const struct metadata *file)
{
    return !metadata_find_attribute(file, token_of(TABLE_ASSEMBLY, 1),
                                    "System.Runtime.CompilerServices",
                                    "DisableRuntimeMarshallingAttribute");
}

uint32_t parameter_token(const struct method *method, uint32_t position)
{
    const struct metadata *file = type_metadata(method->owner);
    uint32_t next = metadata_method_def(file, method_token(method) + 1).param_list;
    uint32_t end = next ? next : metadata_all(file, TABLE_PARAM).end;
    for (uint32_t token = method_row(method).param_list;
         token < end && metadata_has(file, TABLE_PARAM, token); token++)
        if (metadata_param(file, token).sequence == position)
            return token;
    return 0;
}

/* What MarshalAs says; else 0. */
static unsigned marshalled_as(const struct method *method, uint32_t position)
{
    const struct metadata *file = type_metadata(method->owner);
    struct token_range rows =
        metadata_find(file, TABLE_FIELD_MARSHAL, COLUMN(field_marshal, parent),
                      parameter_token(method, position));
    if (rows.first == rows.end)
        return 0;
    struct cursor in =
        cursor_over(metadata_blob(file, metadata_field_marshal(file, rows.first).native_type), 0);
    return cursor_u8(&in);
}

/* A call to C as its declaration describes it. */
struct crossing {
    const struct signature *signature;
    const struct method *import; /* NULL for a pointer */
    bool marshals, has_wide_characters;
    bool may_block; /* or call back: it is the user's own */
};

static const struct type *type_at(const struct crossing *crossing, uint32_t position)
{
    const struct signature *signature = crossing->signature;
    return position ? signature->parameters->items[position - 1] : signature->result;
}

static unsigned wanted_form(const struct crossing *crossing, uint32_t position)
{
    return crossing->import && crossing->marshals ? marshalled_as(crossing->import, position) : 0;
}

static bool can_cross(struct program *program, const struct crossing *crossing, uint32_t position)
{
    const struct type *type = type_at(crossing, position);
    unsigned form = wanted_form(crossing, position);
    if (type->primitive == ELEMENT_BOOLEAN)
        return !form || (form >= MARSHAL_BOOL && form <= MARSHAL_U1);
    if (type->kind == TYPE_BYREF && position)
        type = type->element;
    return !form && (is_blittable(program, type, crossing->marshals) ||
                     (type->primitive == ELEMENT_CHAR && crossing->has_wide_characters));
}

static const char *crossing_problem(struct program *program, const struct crossing *crossing)
{
    for (uint32_t position = 0; position <= crossing->signature->parameters->count; position++)
        if (!can_cross(program, crossing, position))
            return "a call to C would need marshalling. Pass numbers, pointers and structs of "
                   "those, or declare it with LibraryImport";
    return NULL;
}

/* Unless told otherwise, .NET passes a bool as an int. */
static bool is_wide_bool(const struct crossing *crossing, uint32_t position)
{
    return crossing->marshals && type_at(crossing, position)->primitive == ELEMENT_BOOLEAN &&
           wanted_form(crossing, position) < MARSHAL_I1;
}

static void cross(struct worker *worker, const struct crossing *crossing, struct ir_call call)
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
    bool tests = crossing->marshals && managed.result->primitive == ELEMENT_BOOLEAN;
    if (is_wide_bool(crossing, 0))
        result->type = IR_I32;
    ir_value address = result->layout ? lower_temporary(lowering, *result) : 0;
    call.result_slot = function->values.items[address].slot;
    ir_value anchor = crossing->may_block ? managed_begin_call(worker) : 0;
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
          (struct ir_call){.symbol = atom_symbol(worker, import_atom(worker, name))});
}

static struct impl_map_row import_row(const struct method *method)
{
    const struct metadata *file = type_metadata(method->owner);
    struct token_range rows =
        metadata_find(file, TABLE_IMPL_MAP, COLUMN(impl_map, member), method_token(method));
    return metadata_impl_map(file, rows.first < rows.end ? rows.first : 0);
}

static const char *import_name(const struct method *method)
{
    return metadata_string(type_metadata(method->owner), import_row(method).import_name);
}

static struct crossing import_crossing(struct worker *worker, const struct method *method)
{
    return (struct crossing){lower_site(worker->lowering, method).signature, method,
                             marshals(type_metadata(method->owner)),
                             (import_row(method).flags & IMPORT_CHARACTER_SET) == IMPORT_UNICODE};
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
    crossing.may_block = true;
    if (lower_callee(worker->lowering, method)->has_precise_initializer)
        check_class_constructor(worker->lowering, method->owner);
    struct atom *import = import_atom(worker, import_name(method));
    cross(worker, &crossing, (struct ir_call){.symbol = atom_symbol(worker, import)});
}

bool call_unmanaged_pointer(struct worker *worker)
{
    struct lowering *lowering = worker->lowering;
    struct lower_position here = lower_position(lowering);
    struct crossing crossing = {
        signature_plain(resolve_signature(here.scope, here.instruction.operand, &here.context))};
    unsigned header = crossing.signature ? crossing.signature->header : SIGNATURE_DEFAULT;
    if (header == SIGNATURE_DEFAULT || header == SIGNATURE_VARARG || header > SIGNATURE_UNMANAGED)
        return false;
    crossing.marshals = marshals(assembly_metadata(here.scope));
    crossing.may_block = true;
    const char *problem = crossing_problem(worker->program, &crossing);
    if (problem)
        lower_decline(lowering, problem);
    cross(worker, &crossing, (struct ir_call){.target = lower_pop_as(lowering, IR_I64)});
    return true;
}
