/* Thread statics, through the C library's keys: each field has a key, made at its first use, under
 * which each thread keeps a block that is freed when the thread ends. */
#include "aot/native/foreign.h"

static void abort_unless(struct worker *worker, enum ir_condition condition, ir_value a, ir_value b)
{
    ir_label after = lower_if(worker->lowering, condition == IR_EQ ? IR_NE : IR_EQ, a, b);
    ir_symbol fail = atom_symbol(worker, abort_atom(worker, "OutOfMemoryException"));
    ir_call(function_of(worker), &(struct ir_call){.symbol = fail}, IR_NO_RETURN);
    lower_end_if(worker->lowering, after);
}

static void fill_destructor(struct worker *worker, struct atom *atom)
{
    (void)atom;
    append_reference(worker, RELOCATION_ADDRESS, import_atom(worker, "free"), 0);
    atom_set(worker, SECTION_POINTERS, IR_WORD);
}

static ir_value new_key(struct worker *worker)
{
    static const struct atom_kind DESTRUCTOR = {.fill = fill_destructor,
                                                .label = "address of free"};
    static const struct c_function POSIX = {"pthread_key_create", IR_I32, {IR_I64, IR_I64}};
    static const struct c_function WINDOWS = {"FlsAlloc", IR_I32, {IR_I64}};
    struct ir_function *function = function_of(worker);
    ir_value cell = atom_address(worker, atom_of(worker, (struct atom_key){&DESTRUCTOR}));
    ir_value destructor = ir_load(function, IR_I64, ir_at(cell, 0), 0);
    if (worker->program->format == OBJECT_COFF) {
        ir_value key = call_c(worker, &WINDOWS, &destructor);
        abort_unless(worker, IR_NE, key, ir_constant(function, IR_I32, -1));
        return ir_convert(function, IR_I64, key, 0);
    }
    ir_slot slot = ir_new_slot(function, ir_scalar_layout(IR_I64), IR_SLOT_ZEROED);
    ir_value key = ir_move(function, IR_I64, ir_slot_address(function, slot, 0));
    abort_unless(worker, IR_EQ, call_c(worker, &POSIX, (ir_value[]){key, destructor}),
                 ir_constant(function, IR_I32, 0));
    return ir_load(function, IR_I64, ir_at(key, 0), 0);
}

/* `cell` holds the key plus one. A thread that loses the race to fill it gives its key back. */
static ir_value key_in(struct worker *worker, ir_value cell)
{
    static const struct c_function DELETE_KEY = {
        "pthread_key_delete", IR_VOID, {IR_I64}, "FlsFree"};
    struct lowering *lowering = worker->lowering;
    struct ir_function *function = lower_function(lowering);
    ir_value none = lower_integer(lowering, IR_I64, 0), one = lower_integer(lowering, IR_I64, 1);
    ir_label known =
        lower_if(lowering, IR_EQ, ir_load(function, IR_I64, ir_at(cell, 0), IR_VOLATILE), none);
    ir_value key = new_key(worker), stored = ir_binary(function, IR_ADD, IR_I64, key, one, 0);
    ir_label won =
        lower_if(lowering, IR_NE,
                 ir_atomic(function, IR_COMPARE_EXCHANGE, IR_I64, cell, stored, none), none);
    call_c(worker, &DELETE_KEY, &key);
    lower_end_if(lowering, won);
    lower_end_if(lowering, known);
    return ir_binary(function, IR_SUB, IR_I64,
                     ir_load(function, IR_I64, ir_at(cell, 0), IR_VOLATILE), one, 0);
}

static void lower_thread_static(struct worker *worker)
{
    static const struct atom_kind KEY = {.fill = fill_word, .label = "key of "};
    static const struct c_function GET = {"pthread_getspecific", IR_I64, {IR_I64}, "FlsGetValue"};
    static const struct c_function SET = {
        "pthread_setspecific", IR_VOID, {IR_I64, IR_I64}, "FlsSetValue"};
    static const struct c_function ALLOCATE = {"calloc", IR_I64, {IR_I64, IR_I64}};
    struct lowering *lowering = worker->lowering;
    struct ir_function *function = lower_function(lowering);
    const struct field *field = worker->atom->key.field;
    ir_begin(function, &(struct ir_signature){{IR_I64}});
    ir_value key = key_in(
        worker, atom_address(worker, atom_of(worker, (struct atom_key){&KEY, .field = field})));
    ir_value block = ir_variable(function, IR_I64), null = lower_integer(lowering, IR_I64, 0);
    ir_assign(function, block, call_c(worker, &GET, &key));

    ir_label after = lower_if(lowering, IR_EQ, block, null);
    ir_value size = lower_integer(lowering, IR_I64, lower_size(lower_shape(lowering, field->type)));
    ir_assign(function, block,
              call_c(worker, &ALLOCATE, (ir_value[]){lower_integer(lowering, IR_I64, 1), size}));
    abort_unless(worker, IR_NE, block, null);
    call_c(worker, &SET, (ir_value[]){key, block});
    lower_end_if(lowering, after);
    ir_return(function, block);
}

ir_value thread_static_address(struct worker *worker, const struct field *field)
{
    static const struct atom_kind FINDER = {lower_thread_static, .label = "this thread's "};
    struct atom *finder = atom_of(worker, (struct atom_key){&FINDER, .field = field});
    return ir_call(function_of(worker),
                   &(struct ir_call){{{IR_I64}}, .symbol = atom_symbol(worker, finder)}, 0);
}
