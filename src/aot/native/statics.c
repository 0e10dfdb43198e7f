/* Static fields, class constructors, and the data that lies in an assembly. */
#include "aot/native/foreign.h"
#include "aot/native/heap/heap.h"
#include "aot/native/managed.h"
#include "base/text.h"

enum { MOST_ALIGNMENT = 64 };

static void set_zeros(struct atom *atom, uint32_t size, uint32_t alignment)
{
    atom->symbol.section = SECTION_ZEROS;
    atom->symbol.size = size;
    atom->symbol.alignment = alignment;
}

void fill_word(struct worker *worker, struct atom *atom)
{
    (void)worker;
    set_zeros(atom, IR_WORD, IR_WORD);
}

/* Gives 0 after `refuse`. */
static uint32_t field_size(struct worker *worker, const struct field *field, uint32_t *alignment)
{
    enum element storage = storage_of(field->type);
    if (storage != ELEMENT_VALUETYPE && storage != ELEMENT_NONE)
        return *alignment = storage_size(storage);
    const struct layout *layout = layout_of(worker->program->layouts, field->type);
    if (layout->problem) {
        refuse(worker, "%s", layout->problem);
        return 0;
    }
    *alignment = MIN_OF(MAX_OF(layout->alignment, IR_WORD), MOST_ALIGNMENT);
    return layout->size;
}

static void fill_static(struct worker *worker, struct atom *atom)
{
    uint32_t alignment = 1, size = field_size(worker, atom->key.field, &alignment);
    set_zeros(atom, size, alignment);
}

const struct atom_kind STATIC_ATOM = {.fill = fill_static, .label = ""};

static void fill_field_data(struct worker *worker, struct atom *atom)
{
    const struct field *field = atom->key.field;
    const struct metadata *file = type_metadata(field->owner);
    uint32_t alignment = 1, size = field_size(worker, field, &alignment);
    uint32_t row =
        metadata_find(file, TABLE_FIELD_RVA, COLUMN(field_rva, field), field->token).first;
    struct bytes data =
        pe_bytes(&file->pe, (struct pe_range){metadata_field_rva(file, row).rva, size});
    if (!data.size)
        refuse(worker, "its data is not in the file");
    buffer_append(&worker->bytes, data.data, data.size);
    atom_set(worker, field->flags & FIELD_ATTR_INIT_ONLY ? SECTION_CONSTANTS : SECTION_DATA,
             alignment);
}

struct atom *field_data_atom(struct worker *worker, const struct field *field)
{
    static const struct atom_kind FIELD_DATA = {.fill = fill_field_data, .label = ""};
    return atom_of(worker, (struct atom_key){&FIELD_DATA, .field = field});
}

/* Without the runtime library nothing asks for its type. */
static void fill_string(struct worker *worker, struct atom *atom)
{
    bool has_type = worker->program->has_runtime;
    if (has_type)
        begin_frozen(worker, type_primitive(worker->program->system, ELEMENT_STRING));
    else
        buffer_zeros(&worker->bytes, NATIVE_HEADER_SIZE + sizeof(struct native_object));
    buffer_u32(&worker->bytes, atom->text.size / sizeof(uint16_t));
    buffer_append(&worker->bytes, atom->text.data, atom->text.size);
    buffer_u16(&worker->bytes, 0);
    atom_set(worker, has_type ? SECTION_DATA : SECTION_CONSTANTS, IR_WORD);
}

struct atom *string_atom(struct worker *worker, struct bytes utf16)
{
    static const struct atom_kind STRING = {.fill = fill_string, .label = "string"};
    return atom_with_text(worker, (struct atom_key){&STRING}, utf16);
}

static void fill_literal(struct worker *worker, struct atom *atom)
{
    append_reference(worker, RELOCATION_ADDRESS, string_atom(worker, atom->text),
                     NATIVE_HEADER_SIZE);
    atom_set(worker, SECTION_POINTERS, IR_WORD);
}

struct atom *literal_atom(struct worker *worker, struct bytes utf16)
{
    static const struct atom_kind LITERAL = {.fill = fill_literal, .label = "string reference"};
    return atom_with_text(worker, (struct atom_key){&LITERAL}, utf16);
}

static void take_lock(struct worker *worker, ir_value lock, ir_value self)
{
    static const struct c_function YIELD = {"sched_yield", IR_VOID, {0}, "SwitchToThread"};
    struct lowering *lowering = worker->lowering;
    struct ir_function *function = lower_function(lowering);
    ir_value nobody = lower_integer(lowering, IR_I64, 0);
    ir_label again = ir_new_label(function);
    ir_jump(function, again);
    lower_begin_block(lowering, again);
    ir_label taken =
        lower_if(lowering, IR_NE,
                 ir_atomic(function, IR_COMPARE_EXCHANGE, IR_I64, lock, self, nobody), nobody);
    call_c(worker, &YIELD, NULL);
    ir_jump(function, again);
    lower_end_if(lowering, taken);
}

static ir_value thread_identity(struct worker *worker)
{
    static const struct c_function POSIX = {"pthread_self", IR_I64};
    static const struct c_function WINDOWS = {"GetCurrentThreadId", IR_I32};
    if (worker->program->format != OBJECT_COFF)
        return call_c(worker, &POSIX, NULL);
    return ir_convert(function_of(worker), IR_I64, call_c(worker, &WINDOWS, NULL), 0);
}

/* Takes the address of a type's progress, and its class constructor. All class constructors run
 * under one lock, so that threads which enter a cycle of them at different places cannot deadlock.
 * As in .NET, the thread that is running one sees its fields as they are. */
static void lower_run_once(struct worker *worker)
{
    static const struct atom_kind LOCK = {.fill = fill_word, .label = "class constructor lock"};
    static const struct ir_parameter PARAMETERS[] = {{IR_I64}, {IR_I64}};
    struct lowering *lowering = worker->lowering;
    struct ir_function *function = lower_function(lowering);
    ir_begin(function, &(struct ir_signature){{IR_VOID}, PARAMETERS, COUNT_OF(PARAMETERS)});
    struct ir_address progress = ir_at(function->incoming[0].value, 0);
    ir_value lock = atom_address(worker, atom_of(worker, (struct atom_key){&LOCK}));
    ir_value self = thread_identity(worker);
    ir_value holder = ir_load(function, IR_I64, ir_at(lock, 0), IR_VOLATILE);
    ir_label after = lower_if(lowering, IR_NE, holder, self);
    take_lock(worker, lock, self);
    lower_end_if(lowering, after);

    after = lower_if(lowering, IR_EQ, ir_load(function, IR_I32, progress, IR_VOLATILE),
                     lower_integer(lowering, IR_I32, NATIVE_NOT_RUN));
    ir_store(function, IR_I32, progress, lower_integer(lowering, IR_I32, NATIVE_RUNNING),
             IR_VOLATILE);
    ir_call(function, &(struct ir_call){.target = function->incoming[1].value}, 0);
    ir_store(function, IR_I32, progress, lower_integer(lowering, IR_I32, NATIVE_DONE), IR_VOLATILE);
    lower_end_if(lowering, after);

    after = lower_if(lowering, IR_NE, holder, self);
    ir_store(function, IR_I64, ir_at(lock, 0), lower_integer(lowering, IR_I64, 0), IR_VOLATILE);
    lower_end_if(lowering, after);
    ir_return(function, 0);
}

static ir_value progress_address(struct worker *worker, const struct type *type)
{
    static const struct atom_kind PROGRESS = {.fill = fill_word, .label = "progress of "};
    return atom_address(worker, atom_of(worker, (struct atom_key){&PROGRESS, .type = type}));
}

static void lower_initialize(struct worker *worker)
{
    static const struct atom_kind RUN_ONCE = {lower_run_once, .label = "run class constructor",
                                              .is_cold = true};
    const struct type *type = worker->atom->key.type;
    struct ir_function *function = function_of(worker);
    ir_begin(function, &(struct ir_signature){0});
    ir_value arguments[4] = {
        progress_address(worker, type),
        atom_address(worker, method_atom(worker, method_find(type, ".cctor", NULL))),
    };
    bool can_fail = worker->program->has_runtime;
    if (can_fail) {
        /* CoreCLR names it without its enclosing types or its arguments. */
        const struct type *named = type_definition(type);
        AUTO_FREE char *name =
            str_format("%s%s%s", named->namespace, *named->namespace ? "." : "", named->name);
        arguments[2] = frozen_reference(worker, text_atom(worker, name));
    }
    call_atom(worker,
              can_fail ? run_initializer_atom(worker)
                       : atom_of(worker, (struct atom_key){&RUN_ONCE}),
              IR_VOID, arguments);
    ir_return(function, 0);
}

/* Whether the function's own entry has seen to it. */
static bool is_initialized_on_entry(struct lowering *lowering, const struct type *type)
{
    const struct method *own = worker_of(lowering)->atom->key.method;
    if (!own || own->owner != type || !lower_position(lowering).block.size)
        return false;
    return !strcmp(own->name, ".cctor") || lower_callee(lowering, own)->has_precise_initializer;
}

void check_class_constructor(struct lowering *lowering, const struct type *type)
{
    static const struct atom_kind INITIALIZE = {lower_initialize, .label = "initialize ",
                                                .is_cold = true};
    struct worker *worker = worker_of(lowering);
    struct ir_function *function = lower_function(lowering);
    if ((worker->initialized == type &&
         worker->initialized_visit == lower_position(lowering).visit) ||
        is_initialized_on_entry(lowering, type) || !type_has_initializer(type))
        return;
    lower_settle_stack(lowering);
    ir_value progress =
        ir_load(function, IR_I32, ir_at(progress_address(worker, type), 0), IR_VOLATILE);
    ir_label after =
        lower_if(lowering, IR_NE, progress, lower_integer(lowering, IR_I32, NATIVE_DONE));
    struct atom *stub = atom_of(worker, (struct atom_key){&INITIALIZE, .type = type});
    ir_call(function, &(struct ir_call){.symbol = atom_symbol(worker, stub)}, 0);
    lower_end_if(lowering, after);
    worker->initialized = type;
    worker->initialized_visit = lower_position(lowering).visit;
}

ir_value static_field_address(struct lowering *lowering, const struct field *field)
{
    struct worker *worker = worker_of(lowering);
    check_class_constructor(lowering, field->owner);
    if (static_block_of(field) >= STATICS_THREAD_PLAIN)
        return managed_thread_static(worker, field);
    return atom_address(worker, atom_of(worker, (struct atom_key){&STATIC_ATOM, .field = field}));
}

static void fill_initializer(struct worker *worker, struct atom *atom)
{
    append_reference(worker, RELOCATION_ADDRESS, entry_atom(worker, atom->key.method), 0);
    atom_set(worker, SECTION_INITIALIZERS, IR_WORD);
}

struct atom *module_initializer_atom(struct worker *worker, const struct assembly *assembly)
{
    static const struct atom_kind INITIALIZER = {.fill = fill_initializer, .label = "at load: "};
    const struct type *module = resolve_type(assembly, token_of(TABLE_TYPE_DEF, 1), NULL);
    const struct method *method = module ? method_find(module, ".cctor", NULL) : NULL;
    return method ? atom_of(worker, (struct atom_key){&INITIALIZER, method}) : NULL;
}
