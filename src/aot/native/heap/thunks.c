/* The few instructions that stand between a call and its callee. A thunk ends in a jump, so it has
 * no frame, and a thread never stops in one. */
#include "aot/native/heap/heap.h"

enum { THUNK_ALIGNMENT = 4 };

struct atom *routine_import(struct worker *worker, const char *name)
{
    AUTO_FREE char *symbol = str_format("npgo_rt_%s", name);
    return import_atom(worker, symbol);
}

static void end_with_jump(struct worker *worker, struct atom *target)
{
    stubs_of(worker)->jump(&worker->bytes);
    append_reference(worker, RELOCATION_CALL, target, 0);
    atom_set(worker, SECTION_TEXT, THUNK_ALIGNMENT);
}

static void pass_type(struct worker *worker, const char *routine, const struct type *type)
{
    stubs_of(worker)->prepend_address(&worker->bytes);
    append_reference(worker, RELOCATION_RELATIVE, type_atom(worker, type), 0);
    end_with_jump(worker, routine_import(worker, routine));
}

static void fill_new(struct worker *worker, struct atom *atom)
{
    const struct type *type = atom->key.type;
    const char *problem = instance_problem(worker->program, type);
    if (problem) {
        refuse(worker, "%s", problem);
        return;
    }
    bool is_array = type_is_array(type);
    pass_type(worker, is_array || type->primitive == ELEMENT_STRING ? "new_vector" : "new_object",
              type);
    /* The methods of System.Array box elements. */
    if (is_array && type_is_value(type->element))
        add_companion(worker, new_atom(worker, type->element));
}

const struct atom_kind NEW_ATOM = {.fill = fill_new, .label = "new "};

struct atom *new_atom(struct worker *worker, const struct type *type)
{
    return atom_of(worker, (struct atom_key){&NEW_ATOM, .type = type});
}

static void fill_typed_routine(struct worker *worker, struct atom *atom)
{
    pass_type(worker, (const char *)atom->text.data, atom->key.type);
}

struct atom *typed_routine_atom(struct worker *worker, const char *name, const struct type *type)
{
    static const struct atom_kind TYPED = {.fill = fill_typed_routine, .label = "test for "};
    return atom_with_text(worker, (struct atom_key){&TYPED, .type = type}, bytes_of(name));
}

static void fill_raise(struct worker *worker, struct atom *atom)
{
    stubs_of(worker)->pass_number(&worker->bytes, atom->key.number);
    end_with_jump(worker, routine_import(worker, "raise"));
}

struct atom *raise_atom(struct worker *worker, enum native_fault fault)
{
    static const struct atom_kind RAISE = {.fill = fill_raise, .label = "throw for a failed check"};
    return atom_of(worker, (struct atom_key){&RAISE, .number = fault});
}

static void fill_slot(struct worker *worker, struct atom *atom)
{
    buffer_u32(&worker->bytes, slot_offset(worker->program, atom->key.method));
    atom_set(worker, SECTION_CONSTANTS, sizeof(uint32_t));
}

const struct atom_kind SLOT_ATOM = {.fill = fill_slot, .label = "slot of "};

struct atom *slot_atom(struct worker *worker, const struct method *method)
{
    return atom_of(worker, (struct atom_key){&SLOT_ATOM, method});
}

static void fill_dispatch(struct worker *worker, struct atom *atom)
{
    add_companion(worker, slot_atom(worker, atom->key.method));
    stubs_of(worker)->jump_through_slot(&worker->bytes,
                                        slot_offset(worker->program, atom->key.method));
    atom_set(worker, SECTION_TEXT, THUNK_ALIGNMENT);
}

const struct atom_kind DISPATCH_ATOM = {.fill = fill_dispatch, .label = "dispatch of "};

struct atom *dispatch_atom(struct worker *worker, const struct method *method)
{
    return atom_of(worker, (struct atom_key){&DISPATCH_ATOM, method});
}

static void fill_unboxing(struct worker *worker, struct atom *atom)
{
    stubs_of(worker)->advance_this(&worker->bytes, OBJECT_HEADER_SIZE);
    end_with_jump(worker, method_atom(worker, atom->key.method));
}

struct atom *unboxing_atom(struct worker *worker, const struct method *method)
{
    static const struct atom_kind UNBOXING = {.fill = fill_unboxing, .label = "unbox for "};
    return atom_of(worker, (struct atom_key){&UNBOXING, method});
}
