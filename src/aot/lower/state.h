/* The state of lowering, and what else only this folder's files share. The stack and the rest of
 * the vocabulary are in whole_program.h.
 *
 * IL is run symbolically: its evaluation stack holds IR values. A frame is one body under way, the
 * method's own or an inlined one. A type with variables is one to look up at run time, and
 * concrete() says how its values are stored. */
#pragma once

#include "aot/lower/whole_program.h"
#include "base/hash.h"

#include <setjmp.h>

#define MALFORMED "the IL is malformed"
#define SUPPLIED_BODY "the runtime supplies its body"

struct variable {
    const struct type *type;
    bool is_pinned, is_addressed, is_assigned;
    bool is_ready; /* storage is made at first use, so that dead code asks for no layouts */
    struct ir_parameter shape;
    ir_value storage; /* a register, or if `in_slot` an address */
    bool in_slot;
    struct value argument; /* of an inlined call; it stands in for a parameter that is only read */
};

struct block {
    uint32_t offset, end;
    uint32_t predecessors;
    ir_label label; /* 0 until something reaches it */
    ir_region region;
    bool is_done, in_loop, throws;
    bool is_entry; /* of the method or a handler */
    bool is_rare;
    int64_t count; /* of its runs in training; negative if unknown */
    uint32_t depth;
    struct value *entry; /* the variables in which the stack arrives */
};

/* Where several ways meet, each with a result of one shape. */
struct join {
    ir_label label;
    struct ir_parameter shape;
    struct value result;
};

/* `to` is NULL where control leaves the method or a handler. */
struct edge {
    struct block *from, *to;
    int64_t count;
};
typedef VEC(struct edge) edge_vec;

struct frame {
    struct frame *caller;
    const struct method *method;
    const struct assembly *scope;
    struct generic_context context;
    struct il_body body;
    struct variable *variables; /* the parameters, then the locals */
    uint32_t parameter_count, variable_count;
    struct block *blocks;
    uint32_t block_count, first_pending, pending_count;
    uint32_t *block_at; /* by offset: the index, plus one, of a block that starts there */
    struct block *block;
    struct il_instruction instruction;
    size_t stack_base;
    unsigned depth;
    bool has_loop;
    const struct profile_entry *measured;

    /* The prefixes of the instruction. */
    const struct type *constraint;
    bool is_volatile, is_unaligned, is_readonly, is_tail;
    bool names_field; /* a scalar one of an object */

    ir_region locked; /* the try around the body of a synchronized method */
    /* Where the returns of such a body meet, or those of an inlined one. */
    struct join exit;
    bool has_returned;
};

/* A try, handler or filter, by its ir_region. */
struct region {
    uint32_t begin, end;
    ir_region finally; /* of a try */
    bool is_reached;
};

/* What a call with a fixed result gave. */
struct answer {
    struct need need;
    uint32_t visit; /* the IR block in which `recent` holds it */
    ir_value recent;
    ir_value kept; /* holds it across the turns of a loop, and zero until the first */
};

struct temporary {
    const struct ir_layout *layout;
    ir_value address;
    uint32_t statement; /* the last to use it */
};

/* A stack entry that must be wider than what first arrived there. */
struct widening {
    uint32_t offset, position;
    enum ir_type type;
};

/* Calls that a method's loops made in training, by whether the JIT would inline them. */
struct loop_calls {
    uint64_t avoidable, others;
};

struct assembly_facts {
    bool is_known, is_debug_build, has_forwarded_types;
    bool has_initializer; /* of its module */
};

/* The addresses of what a method's relayed tail calls share. */
struct relay_slots {
    ir_value record, result, return_address;
};

enum { NEED_BUCKETS = 128 };

struct lowering {
    struct type_system *system;
    const struct assembly *core;
    const struct type *canon, *variable_vector; /* the second is Vector<> */
    struct arena lasting;
    struct map struct_layouts;             /* type id to its ir_layout */
    VEC(struct callee *) callees;          /* by the id of a definition */
    VEC(const struct loads *) loads;       /* likewise */
    VEC(struct assembly_facts) assemblies; /* by id */
    struct map forwarded; /* the ids of an assembly and of a type that it names by way of a third */

    const struct lower_target *target;
    const struct runtime *runtime; /* the target's */
    const struct method *method, *open_method;
    struct generic_context shared; /* what the open types' variables stand for */
    enum ir_context context_kind;
    ir_value context;
    struct relay_slots relay;
    ir_value native_caller; /* the record of the way in, if native code calls the method */
    struct ir_function function;
    struct arena arena;
    struct frame *frame;
    VEC(struct value) stack;
    VEC(struct il_instruction) endings; /* of the blocks of the frame being opened */
    VEC(struct region) regions;
    struct ir_clause *clauses;
    VEC(struct temporary) temporaries;
    VEC(struct widening) widenings;
    VEC(struct need) needs;
    uint32_t need_buckets[NEED_BUCKETS]; /* indexes of needs, plus one */
    u32_vec need_chains;
    VEC(struct answer) answers;
    VEC(const struct method *) untrained; /* see struct lowered */
    assembly_set loaded;                  /* by the time that the JIT has compiled this method */
    assembly_set dormant;           /* those of them whose module initializer may not have run */
    assembly_set activated, tested; /* the dormant ones, by how the method uses them */
    ir_region region;
    uint32_t order, visit, statement;
    uint32_t inlined_size;
    edge_vec edges;
    uint64_t runs; /* of the method's own block under way, in training */
    struct loop_calls loop_calls;
    bool is_cold, in_loop, may_inline;
    bool may_run_long; /* see counts_may_run_long */
    bool stays_whole;  /* there are no tiers, and it may run more than once */
    bool is_hot;       /* in a loop of such a method, or anywhere in one that stays whole */
    bool is_rare;      /* the IR blocks that begin now */
    bool has_vectors;  /* so far */
    bool has_asked; /* CoreLib has, about the processor; in training the answer may have differed */
    bool must_not_call; /* the body under way is worth inlining only if all its callees are */

    jmp_buf *escape;
    const char *reason; /* NULL to start again with more widenings */
};

/* ---- lower.c */
void lower_blocks(struct lowering *lowering);
ir_value constant_loaded_by(struct lowering *lowering, const struct il_instruction *instruction);

/* ---- flow.c */
void frame_open(struct lowering *lowering, struct frame *frame, const struct method *method);
struct block *block_at(struct lowering *lowering, int64_t offset);
/* Lays the next IR blocks out at this IL offset. */
void order_at(struct lowering *lowering, uint32_t offset, bool before_its_block);
/* Hands the stack to a block, and queues that. */
ir_label reach(struct lowering *lowering, struct block *block);
struct block *next_pending(struct frame *frame);
void enter_block(struct lowering *lowering, struct block *block);
/* As lower_if and lower_end_if, for code that seldom runs in a loop. */
struct rare_way {
    ir_label after;
    bool was_rare;
};
struct rare_way begin_rarely(struct lowering *lowering, enum ir_condition condition, ir_value a,
                             ir_value b);
void end_rarely(struct lowering *lowering, struct rare_way way);
struct join join_new(struct lowering *lowering, struct ir_parameter shape);
/* Pops the result and jumps there. */
void join_arrive(struct lowering *lowering, struct join *join);
void lower_switch(struct lowering *lowering);

/* ---- handlers.c */
void regions_build(struct lowering *lowering);
void reach_handlers(struct lowering *lowering, ir_region region);
void regions_finish(struct lowering *lowering);
/* block_at, for a jump that may enter a try but no handler, and leaves nothing. */
struct block *successor_at(struct lowering *lowering, int64_t offset);
bool in_handler(struct lowering *lowering);
void lower_leave(struct lowering *lowering);
void lower_handler_end(struct lowering *lowering);
/* A try that the IL does not have, outside all others. `clean_up` is written twice: for the usual
 * way out, and for an exception. */
typedef void cleaner(struct lowering *lowering, const void *context);
void begin_own_try(struct lowering *lowering);
void begin_try_around_body(struct lowering *lowering);
void end_own_try(struct lowering *lowering, cleaner *clean_up, const void *context);

/* ---- values.c */
const struct type *concrete(struct lowering *lowering, const struct type *type);
/* Pops them as they are, and gives them with the first one first. */
const struct value *take_arguments(struct lowering *lowering, size_t count);
struct value handle_struct(struct lowering *lowering, ir_value object);

/* ---- variables.c */
void variables_declare(struct lowering *lowering, struct frame *frame);
void variables_note_types(struct lowering *lowering);
void variables_receive(struct lowering *lowering);
void variables_bind(struct lowering *lowering, const struct value *arguments);
struct variable *variable_of(struct lowering *lowering, struct frame *frame,
                             const struct il_instruction *instruction);
void lower_variable(struct lowering *lowering);

/* ---- runtime.c */
enum origin origin_of(struct lowering *lowering, const struct type *type);
bool has_function_pointer(const struct type *type);
ir_symbol need_symbol(struct lowering *lowering, struct need need);
void needs_truncate(struct lowering *lowering, size_t count);
/* The handle or address, read or looked up. */
ir_value need_value(struct lowering *lowering, struct need need);
ir_value cast_object(struct lowering *lowering, const struct type *type, ir_value object,
                     bool throws);
ir_value statics_of(struct lowering *lowering, const struct type *type, enum static_block block);
ir_value static_address(struct lowering *lowering, const struct field *field);
/* Runs its class constructor, unless that has begun. */
void initialize_type(struct lowering *lowering, const struct type *type);
void initialize_on_entry(struct lowering *lowering);

/* ---- loading.c, assemblies.c */
enum type_use {
    USE_DECLARES,  /* only its layout matters, if anything */
    USE_TESTS,     /* we take its handle, and the JIT runs no module initializer for it */
    USE_ACTIVATES, /* the module initializers run before the method does */
};
void loading_begin(struct lowering *lowering);
void note_type(struct lowering *lowering, const struct type *type, enum type_use use);
/* Has the structs and enums that a call passes loaded before the caller runs. */
void load_values_of_call(struct lowering *lowering, const struct signature *signature);
void check_type_access(struct lowering *lowering, uint32_t token);
/* What the instruction's token names. */
void note_method(struct lowering *lowering, const struct method *method);
void note_field(struct lowering *lowering, const struct field *field);
/* Whether taking its handle on entry would load and initialize nothing new. */
bool is_loaded_already(struct lowering *lowering, const struct type *type);
void loading_finish(struct lowering *lowering);
const struct assembly_facts *assembly_facts_of(struct lowering *lowering,
                                               const struct assembly *assembly);

/* ---- counts.c, guesses.c, constants.c: what the profile and the class constructors tell */
void counts_apply(struct lowering *lowering);
/* Whether one call of the method may spend long in its loops, where tiering cannot reach it. */
bool counts_may_run_long(struct lowering *lowering);
/* Of a call that is not inlined. `method` is NULL if the target is unknown. */
void counts_note_call(struct lowering *lowering, const struct method *method);
/* After a reference is stored in a field. */
void counts_note_barrier(struct lowering *lowering);
uint32_t counts_avoidable_calls(struct lowering *lowering);
/* Whether its handle can be taken on entry, only for a guess. */
bool can_name(struct lowering *lowering, const struct type *type);
typedef void call_lowerer(struct lowering *lowering, const struct method *method);
/* Pops nothing unless it succeeds. */
bool try_guesses(struct lowering *lowering, const struct method *method, call_lowerer *usual);
/* Gives the instruction that loads the field's value, if its class constructor sets it so for good.
 */
bool find_static_constant(const struct field *field, struct il_instruction *number);

/* ---- assume.c */
void assume_body(struct lowering *lowering, const struct method *method);
void assume_layout(struct lowering *lowering, const struct type *type);
bool is_fixed_type(struct lowering *lowering, const struct type *type);

/* ---- arithmetic.c */
void lower_binary(struct lowering *lowering);
void lower_unary(struct lowering *lowering);
void lower_conversion(struct lowering *lowering);
void lower_comparison(struct lowering *lowering);
/* Gives the block to go on with if the outcome is known, else NULL. */
struct block *lower_branch(struct lowering *lowering);

/* ---- memory.c, arrays.c, objects.c */
void lower_field(struct lowering *lowering);
void lower_indirect(struct lowering *lowering);
void lower_block_operation(struct lowering *lowering);
/* localloc, cpblk or initblk. */
void lower_block_of_bytes(struct lowering *lowering, enum il_opcode opcode);
struct ir_parameter shape_of_opcode(struct lowering *lowering);
void lower_vector(struct lowering *lowering);
struct ir_address checked_element(struct lowering *lowering, ir_value base, ir_value length,
                                  struct value index, uint32_t size);
void lower_object(struct lowering *lowering);
void lower_token(struct lowering *lowering);
enum sameness { DIFFERENT, SAME, UNDECIDED };
enum sameness compare_types(struct lowering *lowering, const struct type *a, const struct type *b);

/* ---- callees.c */
/* Whether no ReadyToRun image may hold its body, as a method or inlined. */
bool callee_bypasses_images(const struct lowering *lowering, const struct method *method);
/* The size of its IL; 0 if that is above `most`, or if it is never inlined. */
uint32_t callee_inline_size(struct lowering *lowering, const struct method *method, uint32_t most);

/* ---- calls.c, constrained.c, inline.c, intrinsics.c */
/* The canonical method that an open one runs as. */
const struct method *shared_method(struct lowering *lowering, const struct method *method);
void lower_call(struct lowering *lowering);
void lower_constrained(struct lowering *lowering, const struct method *method);
/* A static method of CoreLib that our code calls of its own accord, with up to four scalars. */
const struct method *core_helper(struct lowering *lowering, const char *namespace,
                                 const char *owner, const char *name, uint32_t parameter_count);
#define CALL_HELPER(lowering, helper, result, ...)                                                 \
    lower_call_need(lowering, (struct need){NEED_CALL, .method = (helper)}, result,                \
                    (ir_value[4]){__VA_ARGS__})
bool try_inline(struct lowering *lowering, const struct method *method);
/* The same without asking whether it is worth it. `size` counts against the method's budget. */
bool inline_call(struct lowering *lowering, const struct method *method, uint32_t size);
void lower_inlined_return(struct lowering *lowering);
const struct intrinsic *intrinsic_find(const struct method *definition);

/* ---- monitors.c: in place of lower_blocks and regions_finish */
void lower_synchronized(struct lowering *lowering);

/* ---- tail_calls.c */
bool tail_call_is_a_jump(struct lowering *lowering, const struct ir_signature *signature);
/* One that is no jump cannot have IR_DISPATCH. */
void lower_tail_call(struct lowering *lowering, struct ir_call *call, unsigned flags);

/* ---- simd.c */
void simd_examine(struct lowering *lowering, struct callee *facts, const struct method *method);
/* Its layout follows from its name. */
bool simd_is_fixed_type(const struct type *type);
/* What stands for a Vector<T>, given a check of the processor; else that itself. */
const struct type *simd_sized_type(struct lowering *lowering, const struct type *variable);
/* Declines the method if code that is slower than the JIT's would matter here. */
void simd_allow_slow_code(struct lowering *lowering);
/* These two pop nothing unless they succeed. The first is for a method that `uses_vectors`, and the
 * second for any that is about to be called once the lowering `has_vectors`. */
bool simd_expand(struct lowering *lowering, const struct method *method);
bool simd_avoid_call(struct lowering *lowering, const struct method *method);

/* ---- interop.c */
void lower_import_stub(struct lowering *lowering);
/* calli. The signature still has its modifiers. */
void call_unmanaged(struct lowering *lowering, const struct signature *declared);
void enter_from_native(struct lowering *lowering);
void return_to_native(struct lowering *lowering);

static inline ir_value new_slot_address(struct lowering *lowering, const struct ir_layout *layout,
                                        unsigned flags)
{
    return ir_slot_address(&lowering->function, ir_new_slot(&lowering->function, layout, flags), 0);
}
