/* A whole program on its way into an object file.
 *
 * An atom is one symbol of the object: a method, a static field, a literal, a stub, an import.
 * Atoms are interned by kind and key, so any thread may ask for one. That costs next to nothing,
 * since an atom is built only once it is marked, which is when a marked one refers to it. Atoms are
 * built in parallel, a wave at a time, and marked between the waves in an order that no thread's
 * timing affects.
 *
 * Lowering lists needs, and takes each for a cell that holds an address. Here a need is met by the
 * atom at that address, and the code is rewritten to reach it directly. */
#pragma once

#include "aot/codegen/codegen.h"
#include "aot/lower/whole_program.h"
#include "aot/mark/graph.h"
#include "aot/object/object.h"
#include "metadata/pdb.h"

#include <uv.h>

struct atom;
struct worker;

/* Without `lower` and `fill`, an atom is an import that its text names. */
struct atom_kind {
    /* For code: makes the function of `worker->atom`. It has a frame without IL, so
     * lowering's stack and calls can be used. */
    void (*lower)(struct worker *worker);
    /* For data or ready-made code: sets the section and the contents. See atom_set. */
    void (*fill)(struct worker *worker, struct atom *atom);
    /* The symbol's name is this, then whichever of the method, field or type the key has. */
    const char *label;
    bool is_cold;
    bool is_entry; /* C calls it */
};

/* Has no padding, so that equal keys are equal bytes. */
struct atom_key {
    const struct atom_kind *kind;
    const struct method *method;
    const struct field *field;
    const struct type *type;
    uint64_t number;
};

struct atom {
    struct object_symbol symbol; /* first: the target of a relocation is an atom */
    struct atom_key key;
    struct bytes text; /* the rest of its key; a NUL follows */

    /* Set while it is built. */
    const char *refusal;
    struct atom **companions; /* marked with it, though it does not refer to them */
    uint32_t companion_count;
    bool has_catch;
    const void *description; /* what managed_describe_code keeps */

    /* Set when it is marked. */
    bool is_marked;
    uint32_t position; /* in the graph, plus one: its own, or that of the method that needs it */
};

typedef VEC(struct atom *) atom_vec;

struct program {
    const struct target *target; /* whose code every format holds */
    struct type_system *system;
    struct layouts *layouts;
    enum object_format format;
    const char *framework; /* its folder */
    const struct npgo_log *log;
    bool has_runtime;
    void *managed; /* managed.c's own */

    struct graph graph;
    atom_vec marked;
    size_t built; /* how many of those */
    struct map started_modules;

    struct worker *workers;
    unsigned worker_count;
    struct atom_shard *shards;
    uv_mutex_t pdb_lock;
    struct map pdbs; /* by assembly id */
    VEC(struct pdb *) open_pdbs;
};

/* Where the statement under way began, in each frame of inlining. */
struct statement {
    const uint8_t *block; /* its IL */
    struct ir_mark start;
    bool has_ended, builds_message;
};

struct worker {
    struct program *program;
    struct lowering *lowering;
    struct lower_target target;
    struct generator *generator;
    struct arena arena; /* lasts as long as the program */

    struct atom *atom; /* being built */
    struct lowered lowered;
    atom_vec symbols, companions;
    VEC(struct object_relocation) relocations;
    struct buffer bytes; /* of the data that `fill` makes */
    struct buffer name, key;
    sequence_point_vec points;
    VEC(struct object_line) lines;
    struct statement statements[LOWER_MOST_DEPTH + 1];
    const struct type *initialized; /* in the IR block `initialized_visit` */
    uint32_t initialized_visit;
};

static inline struct worker *worker_of(const struct lowering *lowering)
{
    return (struct worker *)lower_context(lowering);
}

static inline struct ir_function *function_of(const struct worker *worker)
{
    return lower_function(worker->lowering);
}

static inline const struct stub_writer *stubs_of(const struct worker *worker)
{
    return worker->program->target->processor->stubs;
}

/* ---- program.c */

/* The caller has filled in the fields up to `has_runtime`. */
void program_begin(struct program *program, unsigned workers);
void program_free(struct program *program);
bool program_is_framework(const struct program *program, const struct assembly *assembly);
const struct type *core_type(const struct program *program, const char *namespace,
                             const char *name);

struct atom *atom_of(struct worker *worker, struct atom_key key);
struct atom *atom_with_text(struct worker *worker, struct atom_key key, struct bytes text);
struct atom *import_atom(struct worker *worker, const char *name);

/* Between waves only, where workers[0] serves for atom_of. `parent` is a position in the graph, or
 * 0 for a root; `cause` is as graph_add takes it. */
void program_mark(struct program *program, struct atom *atom, uint32_t parent, const char *cause);
/* Builds all that is marked, and all that leads to. An error shows its chain from the root. */
MUST_USE npgo_error *program_build(struct program *program);

/* ---- build.c */

extern const struct atom_kind METHOD_ATOM;
void atom_build(struct worker *worker, struct atom *atom);
/* Fails the atom being built, and gives NULL. */
struct atom *refuse(struct worker *worker, const char *format, ...) PRINTF_LIKE(2);
void add_companion(struct worker *worker, struct atom *atom);

/* For `fill`: append to `worker->bytes`, then set the atom from them. */
void append_reference(struct worker *worker, enum object_relocation_kind kind, struct atom *target,
                      int32_t addend);
void atom_set(struct worker *worker, enum object_section section, uint32_t alignment);

/* For `lower`, and for whatever else runs inside lowering. */
ir_symbol atom_symbol(struct worker *worker, struct atom *atom);
ir_value atom_address(struct worker *worker, struct atom *atom);

/* ---- target.c */

extern const struct whole_program WHOLE_PROGRAM;
struct atom *method_atom(struct worker *worker, const struct method *method);
/* NULL after `refuse`. */
struct atom *need_atom(struct worker *worker, const struct need *need);
struct atom *helper_atom(struct worker *worker, enum ir_helper helper);
/* Pushes the function's parameters. */
void push_parameters(struct worker *worker);
/* Returns the top of the stack, if the function has a result. */
void return_result(struct worker *worker);

/* What this folder adds to a struct callee. */
struct native_callee {
    const struct hook *hook;
    const struct type *thrown; /* by a method of the framework that does nothing else */
};

/* ---- statics.c */

void check_class_constructor(struct lowering *lowering, const struct type *type);
ir_value static_field_address(struct lowering *lowering, const struct field *field);
extern const struct atom_kind STATIC_ATOM;
/* A `fill` for a writable word that starts as zero. */
void fill_word(struct worker *worker, struct atom *atom);
struct atom *field_data_atom(struct worker *worker, const struct field *field);
/* The string follows its header. */
struct atom *string_atom(struct worker *worker, struct bytes utf16);
/* The address of a reference to the string. */
struct atom *literal_atom(struct worker *worker, struct bytes utf16);
/* NULL if the assembly has no module initializer. */
struct atom *module_initializer_atom(struct worker *worker, const struct assembly *assembly);

/* ---- throws.c: without the runtime library */

/* Takes the instruction over if it throws, or if only an exception could lead to it. */
bool cut_throw(struct worker *worker);
/* NULL unless every way out of the method throws one type. */
const struct type *type_always_thrown(const struct method *method);
/* Prints the name of this type of the namespace System, and aborts. */
struct atom *abort_atom(struct worker *worker, const char *name);
/* The same for the exception that .NET reports when Debug.Assert fails. */
struct atom *failed_assertion_atom(struct worker *worker);

/* ---- thread_statics.c: in memory that no collector sees */

ir_value thread_static_address(struct worker *worker, const struct field *field);

/* ---- idioms.c */

/* Takes the instruction over if it is part of Enum.HasFlag or of a default comparer's use. */
bool lower_idiom(struct worker *worker);

/* ---- lines.c */

void describe_lines(struct worker *worker, const struct code *code,
                    struct object_function *function);
