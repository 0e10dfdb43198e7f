/* What the files of this folder share.
 *
 * IL is run symbolically: its evaluation stack holds IR values. A frame is one body under way, the
 * method's own or an inlined one. Types are kept "open": where code is shared among instantiations
 * they hold the method's own variables, so a type with variables is one to look up at run time, and
 * concrete() says how its values are stored.
 *
 * decline() does not return. It abandons the innermost inlined call, or else the method; all
 * working memory belongs to the lowering, so nothing is left to release. */
#pragma once

#include "aot/ir/build.h"
#include "aot/lower/il.h"
#include "aot/lower/lower.h"
#include "base/hash.h"
#include "metadata/body.h"
#include "types/resolve.h"

#include <setjmp.h>

#define MALFORMED "the IL is malformed"
#define USES_VECTORS "it uses hardware vectors"
#define MISSING "a type or member is missing"

enum value_form {
    FORM_PLAIN,
    FORM_BORROWED, /* a struct still in its source, to be copied before anything is written */
    /* These have no IR until they are popped, since their usual users need none. */
    FORM_TYPE_TOKEN,
    FORM_TYPE_OBJECT,
    FORM_FIELD_TOKEN,
    FORM_FUNCTION,
};

struct value {
    ir_value ir; /* for a struct, its address */
    enum ir_type type;
    enum value_form form;
    union {
        const struct ir_layout *layout;
        const struct type *named_type;
        const struct field *named_field;
        const struct method *named_method;
    };
};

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
    uint32_t depth;
    struct value *entry; /* the variables in which the stack arrives */
};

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

    /* The prefixes of the instruction. */
    const struct type *constraint;
    bool is_volatile, is_readonly, is_tail;

    /* Where the returns of an inlined body meet. */
    ir_label exit;
    struct value result;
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

struct assembly_facts {
    bool is_known, is_debug_build, has_forwarded_types;
    bool has_initializer; /* of its module */
};

enum { NEED_BUCKETS = 128, MOST_INLINING_DEPTH = 12 };

struct lowering {
    struct type_system *system;
    const struct assembly *core;
    const struct type *canon;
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
    assembly_set loaded;            /* by the time that the JIT has compiled this method */
    assembly_set dormant;           /* those of them whose module initializer may not have run */
    assembly_set activated, tested; /* the dormant ones, by how the method uses them */
    ir_region region;
    uint32_t order, visit, statement;
    uint32_t inlined_size;
    bool is_cold, in_loop, may_inline;

    jmp_buf *escape;
    const char *reason; /* NULL to start again with more widenings */
};

/* ---- lower.c */
_Noreturn void decline(struct lowering *lowering, const char *reason);
void lower_blocks(struct lowering *lowering);
/* Whether the next instruction is in this block, and has this opcode. */
bool next_is(struct lowering *lowering, enum il_opcode opcode, struct il_instruction *next);
void skip_to(struct lowering *lowering, const struct il_instruction *next);

/* ---- flow.c */
void frame_open(struct lowering *lowering, struct frame *frame, const struct method *method);
struct block *block_at(struct lowering *lowering, int64_t offset);
/* Lays the next IR blocks out at this IL offset. */
void order_at(struct lowering *lowering, uint32_t offset, bool before_its_block);
void begin_block(struct lowering *lowering, ir_label label);
/* Hands the stack to a block, and queues that. */
ir_label reach(struct lowering *lowering, struct block *block);
struct block *next_pending(struct frame *frame);
void enter_block(struct lowering *lowering, struct block *block);
/* Code between these two runs only if the condition holds. */
ir_label begin_if(struct lowering *lowering, enum ir_condition condition, ir_value a, ir_value b);
void end_if(struct lowering *lowering, ir_label after);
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

/* ---- values.c */
const struct type *concrete(struct lowering *lowering, const struct type *type);
const struct layout *known_layout(struct lowering *lowering, const struct type *type);
struct ir_parameter shape_of(struct lowering *lowering, const struct type *type);
uint32_t size_of(struct ir_parameter shape);
const struct type *token_type(struct lowering *lowering, uint32_t token);
void push_value(struct lowering *lowering, struct value value);
void push(struct lowering *lowering, ir_value scalar);
void push_int(struct lowering *lowering, int32_t number);
/* `depth` 0 is the top. */
struct value *peek(struct lowering *lowering, size_t depth);
void insert(struct lowering *lowering, size_t depth, struct value value);
void drop(struct lowering *lowering, size_t count);
struct value pop(struct lowering *lowering);
ir_value pop_as(struct lowering *lowering, enum ir_type type);
/* An object, a byref or a native integer. */
ir_value pop_pointer(struct lowering *lowering);
struct value handle_struct(struct lowering *lowering, ir_value object);
/* Gives a deferred value its IR. */
void realize(struct lowering *lowering, struct value *value);
ir_value coerce(struct lowering *lowering, struct value value, enum ir_type type);
/* What ir_call and ir_return take. */
ir_value as_argument(struct lowering *lowering, struct value value, struct ir_parameter shape);
/* To be called before anything is written, with what the writing consumes already popped. */
void settle_stack(struct lowering *lowering);
ir_value new_temporary(struct lowering *lowering, struct ir_parameter shape);
bool constant_of(struct lowering *lowering, ir_value value, int64_t *bits);
ir_value integer(struct lowering *lowering, enum ir_type type, int64_t bits);
struct value load_value(struct lowering *lowering, struct ir_parameter shape, struct ir_address at);
void clear_value(struct lowering *lowering, struct ir_parameter shape, struct ir_address at);
void store_value(struct lowering *lowering, struct ir_parameter shape, struct ir_address at,
                 struct value value, unsigned flags);

/* ---- variables.c */
/* `value` as a variable of this type would hold it. */
ir_value narrowed(struct lowering *lowering, struct value value, enum ir_type type);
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
ir_value type_handle(struct lowering *lowering, const struct type *type);
/* The arguments end at the first 0. */
ir_value call_symbol(struct lowering *lowering, ir_symbol symbol, enum ir_type result,
                     const ir_value arguments[static 4], unsigned flags);
ir_value call_need(struct lowering *lowering, struct need need, enum ir_type result,
                   const ir_value arguments[static 4]);
#define CALL_ROUTINE(lowering, routine, result, ...)                                               \
    call_need(lowering, (struct need){NEED_ROUTINE, .number = (routine)}, result,                  \
              (ir_value[4]){__VA_ARGS__})
ir_value new_object(struct lowering *lowering, const struct type *type);
ir_value new_vector(struct lowering *lowering, const struct type *element, ir_value length);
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
void check_type_access(struct lowering *lowering, uint32_t token);
/* What the instruction's token names. */
void note_method(struct lowering *lowering, const struct method *method);
void note_field(struct lowering *lowering, const struct field *field);
void loading_finish(struct lowering *lowering);
const struct assembly_facts *assembly_facts_of(struct lowering *lowering,
                                               const struct assembly *assembly);

/* ---- assume.c */
void assume_body(struct lowering *lowering, const struct method *method);
void assume_layout(struct lowering *lowering, const struct type *type);
/* As layout_offset. */
uint32_t assumed_offset(struct lowering *lowering, const struct field *field);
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
struct ir_parameter shape_of_opcode(struct lowering *lowering);
void lower_vector(struct lowering *lowering);
void lower_array_method(struct lowering *lowering, const struct method *method);
struct ir_address checked_element(struct lowering *lowering, ir_value base, ir_value length,
                                  struct value index, uint32_t size);
ir_value box_value(struct lowering *lowering, const struct type *type, struct value value);
/* 0 gives the empty string. */
ir_value string_literal(struct lowering *lowering, uint32_t token);
void lower_object(struct lowering *lowering);
void lower_token(struct lowering *lowering);
enum sameness { DIFFERENT, SAME, UNDECIDED };
enum sameness compare_types(struct lowering *lowering, const struct type *a, const struct type *b);

/* ---- callees.c */
struct callee {
    uint32_t flags, impl_flags;
    const struct intrinsic *intrinsic;
    bool uses_vectors;
    bool has_false_body;          /* the runtime runs something other than its IL */
    bool initializes_owner;       /* entering it is among the events that run a class constructor */
    bool has_precise_initializer; /* that, and there is one which must run just then */
    bool is_invoke;               /* of a delegate */
    bool is_non_versionable;      /* the framework promises to keep its IL valid */
    bool is_unoptimized;          /* it keeps its frame, and its locals stay alive */
    bool is_replaced;             /* its own type overrides it, so even a plain call runs another */
    bool differs_when_expanded;   /* the JIT's code for a call does something that a call cannot */
    bool is_measured, is_scanned; /* how far callee_inline_size has got */
    uint32_t inline_size;
    const void *own; /* for a whole_program to use */
};
const struct callee *callee_of(struct lowering *lowering, const struct method *method);
/* The size of its IL; 0 if that is above `most`, or if it is never inlined. */
uint32_t callee_inline_size(struct lowering *lowering, const struct method *method, uint32_t most);

/* ---- calls.c, constrained.c, inline.c, intrinsics.c */
struct call_site {
    const struct signature *signature;
    enum ir_type this_type; /* IR_VOID without one */
    enum ir_context hidden;
    ir_value hidden_value;
    ir_symbol symbol;
    ir_value target;
    unsigned flags;
};
struct ir_signature lower_signature(struct lowering *lowering, const struct call_site *site);
/* Pops the arguments and pushes the result. */
void emit_call(struct lowering *lowering, const struct call_site *site);
struct call_site site_of(struct lowering *lowering, const struct method *method);
const struct method *token_method(struct lowering *lowering);
/* The canonical method that an open one runs as. */
const struct method *shared_method(struct lowering *lowering, const struct method *method);
struct value *receiver_of(struct lowering *lowering, const struct method *method);
void call_directly(struct lowering *lowering, const struct method *method);
void call_virtually(struct lowering *lowering, const struct method *method);
void lower_call(struct lowering *lowering);
void lower_constrained(struct lowering *lowering, const struct method *method);
bool try_inline(struct lowering *lowering, const struct method *method);
void lower_inlined_return(struct lowering *lowering);
const struct intrinsic *intrinsic_find(const struct method *definition);
bool intrinsic_expand(struct lowering *lowering, const struct intrinsic *intrinsic,
                      const struct method *method);

/* A target that has no runtime behind it compiles every instantiation exactly, and supplies what
 * the runtime would have. Those that give a bool say whether they took the job over. */
struct whole_program {
    void (*examine)(struct lowering *lowering, struct callee *facts, const struct method *method);
    bool (*lower_without_il)(struct lowering *lowering); /* if so, the method may be NULL */
    bool (*lower_instruction)(struct lowering *lowering);
    bool (*expand_call)(struct lowering *lowering, const struct method *method);
    void (*initialize)(struct lowering *lowering, const struct type *type);
    ir_value (*static_address)(struct lowering *lowering, const struct field *field);
};
