/* What a program gains with the runtime library: objects, dispatch and exceptions. formats/native.h
 * says what the tables look like.
 *
 * A type has a descriptor once code names it, and instances once code makes one. A virtual method
 * is a selector once code calls it. Only the overrides of selectors in types that have instances
 * are compiled. Slots, casts and the module's tables depend on the whole program, so their atoms
 * are built twice: first to find what they refer to, and again when nothing is left to mark. */
#pragma once

#include "aot/native/hooks.h"
#include "formats/native.h"
#include "types/casting.h"

/* A type that has a descriptor. */
struct described {
    const struct type *type;
    uint32_t position; /* of what first made one, in the graph */
    bool has_instances;
    type_vec ancestry; /* itself, its base types and its interfaces */
    atom_vec methods;  /* by slot, with gaps */
    uint32_t first_gap;
    struct atom *finalizer;
};

/* ---- dispatch.c */

void dispatch_mark(struct program *program);
void dispatch_free(struct program *program);
/* NULL until nothing is left to mark. */
const struct described *final_description(const struct program *program, const struct type *type);
/* Appends the described types, other than base types, to which `described` can be cast. */
void find_supertypes(const struct program *program, const struct described *described,
                     type_vec *found);
/* Where a descriptor has the implementation of a selector; 0 until nothing is left to mark. */
uint32_t slot_offset(const struct program *program, const struct method *method);

/* ---- descriptors.c */

extern const struct atom_kind TYPE_ATOM;
struct atom *type_atom(struct worker *worker, const struct type *type);
/* The type of the object that holds a thread's copy of a field. */
struct atom *thread_static_atom(struct worker *worker, const struct field *field);
/* Why there can be no instances, or NULL. */
const char *instance_problem(struct program *program, const struct type *type);
/* Appends where a value of `type` at `offset` holds references. */
void find_references(struct program *program, const struct type *type, uint32_t offset,
                     u32_vec *found);
/* From the address of an object. */
uint32_t field_offset(struct program *program, const struct type *owner, const char *name);
/* Makes the word at `offset` of the atom being filled an address. */
void refer_at(struct worker *worker, size_t offset, struct atom *target, size_t addend);

/* ---- frozen.c: objects that lie in the program's data. Each follows its header in its atom. */

/* Appends the header and the type. */
void begin_frozen(struct worker *worker, const struct type *type);
/* The one instance of a class without fields. */
struct atom *singleton_atom(struct worker *worker, const struct type *type);
struct atom *type_object_atom(struct worker *worker, const struct type *type);
struct atom *enum_names_atom(struct worker *worker, const struct type *type);
/* What Type.ToString gives, or with `is_short` Type.Name. */
struct atom *type_name_atom(struct worker *worker, const struct type *type, bool is_short);
struct atom *text_atom(struct worker *worker, const char *utf8);
ir_value frozen_reference(struct worker *worker, struct atom *atom);

/* ---- thunks.c */

extern const struct atom_kind NEW_ATOM, SLOT_ATOM, DISPATCH_ATOM;
/* npgo_rt_NAME */
struct atom *routine_import(struct worker *worker, const char *name);
/* Allocates one; for a string or vector it takes the length. Marking it says that there are some.
 */
struct atom *new_atom(struct worker *worker, const struct type *type);
/* Calls the routine with the type before its own one argument. */
struct atom *typed_routine_atom(struct worker *worker, const char *name, const struct type *type);
struct atom *raise_atom(struct worker *worker, enum native_fault fault);
/* A uint32 that holds slot_offset. Marking it makes the method a selector. */
struct atom *slot_atom(struct worker *worker, const struct method *method);
struct atom *dispatch_atom(struct worker *worker, const struct method *method);
/* Takes a box, and calls a struct's method on its contents. */
struct atom *unboxing_atom(struct worker *worker, const struct method *method);

/* ---- synthesis.c: functions that have no IL */

/* The arguments end at the first 0. */
ir_value call_atom(struct worker *worker, struct atom *atom, enum ir_type result,
                   const ir_value arguments[static 4]);
#define CALL_RUNTIME(worker, name, result, ...)                                                    \
    call_atom(worker, routine_import(worker, name), result, (ir_value[4]){__VA_ARGS__})
/* Begins a function with the signature of an instance method of a class, or of a static one. */
void begin_like(struct worker *worker, const struct method *method);
/* The overload whose parameters are those of `like`; NULL if there is none. */
const struct method *overload_like(const struct type *owner, const char *name,
                                   const struct type_list *like);
/* Pushes `new T()`, for a class. */
void push_activated(struct worker *worker, const struct type *type);
/* Pops an object or a struct's address, and runs the constructor as `new T()` does: an exception
 * comes out inside a TargetInvocationException. */
void activate(struct worker *worker, const struct method *constructor);
/* One of the namespace System. The block stays open, though nothing more of it runs. */
void throw_new(struct worker *worker, const char *name);
struct atom *fault_factory_atom(struct worker *worker, enum native_fault fault);
/* What stands for ValueType's Equals or GetHashCode in a struct. */
struct atom *fieldwise_atom(struct worker *worker, const struct type *type,
                            const struct method *method);
/* Set, for arrays of references of several dimensions. */
struct atom *array_set_atom(struct worker *worker, const struct method *set);
/* Takes a type's progress, its class constructor and its name. */
struct atom *run_initializer_atom(struct worker *worker);

/* ---- delegates.c */

/* As a hook does, for the methods that the runtime gives every delegate. */
bool expand_delegate_call(struct worker *worker, const struct method *method);
/* The selector whose implementations are multicast_atom's. */
const struct method *multicast_selector(const struct program *program);
struct atom *multicast_atom(struct worker *worker, const struct type *type);

/* ---- tables.c */

extern const struct atom_kind MODULE_ATOM;
/* Keeps the frames, stack maps and clauses of the atom being built. */
void tables_describe(struct worker *worker, const struct code *code);

/* ---- replacements.c, reflection.c. Each ends with a row of zeros. */

extern const struct hook REPLACEMENTS[], REFLECTION_REPLACEMENTS[];
