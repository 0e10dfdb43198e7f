/* Lowering for a target that has no runtime behind it. Such a target compiles every instantiation
 * exactly, and supplies what the runtime would have: it is called back at each instruction and
 * call, and writes IR with the functions here, on the same evaluation stack as the IL.
 *
 * Types are "open": where code is shared among instantiations they hold the method's own variables.
 * Any of these functions may decline, which does not return: it abandons the innermost inlined
 * call, or else the method. All working memory belongs to the lowering, so nothing leaks. */
#pragma once

#include "aot/ir/build.h"
#include "aot/lower/lower.h"
#include "metadata/body.h"
#include "metadata/il.h"
#include "types/resolve.h"

#define LOWER_MISSING "a type or member is missing"

enum { LOWER_MOST_DEPTH = 12 }; /* of inlining */

enum value_form {
    FORM_PLAIN,
    FORM_BORROWED, /* a struct still in its source, to be copied before anything is written */
    /* These have no IR until they are popped, since their usual users need none. */
    FORM_TYPE_TOKEN,
    FORM_TYPE_OBJECT,
    FORM_FIELD_TOKEN,
    FORM_FUNCTION,
};

/* An entry of the evaluation stack. */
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

/* What is known of a method's definition. */
struct callee {
    uint32_t flags, impl_flags;
    const struct intrinsic *intrinsic;
    const struct simd_row *simd_row;
    bool is_geometric;   /* an intrinsic of Vector3 or its like */
    bool uses_vectors;   /* it belongs to one of their classes */
    bool is_intrinsic;   /* by its attribute; a call to itself then stands for its expansion */
    bool has_false_body; /* a call may do other than its IL says */
    bool is_supplied;    /* even as a method of its own, it runs something other than its IL */
    bool has_precise_initializer; /* entering it runs a class constructor, which must run just then
                                   */
    bool is_invoke;               /* of a delegate */
    bool is_non_versionable;      /* the framework promises to keep its IL valid */
    bool is_unoptimized;          /* it keeps its frame, and its locals stay alive */
    bool is_replaced;             /* its own type overrides it, so even a plain call runs another */
    bool differs_when_expanded;   /* the JIT's code for a call does something that a call cannot */
    bool only_throws;             /* a throw helper, which has no result */
    bool is_measured, is_scanned; /* how far `inline_size` has been worked out */
    bool is_quiet; /* once scanned: it neither throws nor calls, so no stack trace can show it */
    uint32_t inline_size;
    const void *own; /* for a whole_program to use */
};

struct call_site {
    const struct signature *signature;
    enum ir_type this_type; /* IR_VOID without one */
    enum ir_context hidden;
    ir_value hidden_value;
    ir_symbol symbol;
    ir_value target;
    unsigned flags;
};

/* Those that give a bool say whether they took the job over. */
struct whole_program {
    void (*examine)(struct lowering *lowering, struct callee *facts, const struct method *method);
    /* It may call lower_without_body and make the function itself. The method may then be NULL. */
    bool (*lower_without_il)(struct lowering *lowering);
    bool (*lower_instruction)(struct lowering *lowering);
    bool (*expand_call)(struct lowering *lowering, const struct method *method);
    void (*initialize)(struct lowering *lowering, const struct type *type);
    ir_value (*static_address)(struct lowering *lowering, const struct field *field);
};

/* ---- Where lowering stands */

/* Of the body under way, which may be an inlined one. Without a body, it is zeros. */
struct lower_position {
    const struct method *method;
    const struct assembly *scope;
    struct generic_context context;
    struct il_instruction instruction;
    const struct type *constraint; /* its prefix */
    struct bytes block;            /* the body's code, up to the end of this basic block */
    uint32_t block_start;
    unsigned depth; /* of inlining */
    size_t stack_size;
    uint32_t visit; /* changes with the IR block */
};

struct lower_position lower_position(const struct lowering *lowering);
bool lower_is_in_catch(const struct lowering *lowering);
struct ir_function *lower_function(struct lowering *lowering);
struct type_system *lower_system(const struct lowering *lowering);
/* That of its struct lower_target. */
const void *lower_context(const struct lowering *lowering);
/* Lasts until the next method is lowered. */
struct arena *lower_arena(struct lowering *lowering);
_Noreturn void lower_decline(struct lowering *lowering, const char *reason);

/* ---- Instructions and blocks */

/* Gives an empty stack, and inlines nothing. */
void lower_without_body(struct lowering *lowering);
/* Whether the next instruction is in this block, and has this opcode. */
bool lower_next_is(struct lowering *lowering, enum il_opcode opcode, struct il_instruction *next);
void lower_skip_to(struct lowering *lowering, const struct il_instruction *next);
void lower_constrain(struct lowering *lowering, const struct type *constraint);
const struct type *lower_token_type(struct lowering *lowering, uint32_t token);
const struct method *lower_token_method(struct lowering *lowering);
/* For the blocks that begin from now on. */
void lower_set_region(struct lowering *lowering, ir_region region);
void lower_begin_block(struct lowering *lowering, ir_label label);
/* Code between these two runs only if the condition holds. */
ir_label lower_if(struct lowering *lowering, enum ir_condition condition, ir_value a, ir_value b);
void lower_end_if(struct lowering *lowering, ir_label after);

/* ---- The stack. A `depth` of 0 is the top. */

void lower_push_value(struct lowering *lowering, struct value value);
void lower_push(struct lowering *lowering, ir_value scalar);
void lower_push_int(struct lowering *lowering, int32_t number);
struct value *lower_peek(struct lowering *lowering, size_t depth);
void lower_insert(struct lowering *lowering, size_t depth, struct value value);
void lower_drop(struct lowering *lowering, size_t count);
struct value lower_pop(struct lowering *lowering);
ir_value lower_pop_as(struct lowering *lowering, enum ir_type type);
/* An object, a byref or a native integer. */
ir_value lower_pop_pointer(struct lowering *lowering);
/* To be called before anything is written, with what the writing consumes already popped. */
void lower_settle_stack(struct lowering *lowering);

/* ---- Values */

struct ir_parameter lower_shape(struct lowering *lowering, const struct type *type);
uint32_t lower_size(struct ir_parameter shape);
const struct layout *lower_layout(struct lowering *lowering, const struct type *type);
/* As layout_offset. */
uint32_t lower_offset(struct lowering *lowering, const struct field *field);
ir_value lower_integer(struct lowering *lowering, enum ir_type type, int64_t bits);
bool lower_is_constant(struct lowering *lowering, ir_value value, int64_t *bits);
/* Gives a deferred value its IR. */
void lower_realize(struct lowering *lowering, struct value *value);
ir_value lower_coerce(struct lowering *lowering, struct value value, enum ir_type type);
/* `value` as a variable of this type would hold it. */
ir_value lower_narrow(struct lowering *lowering, struct value value, enum ir_type type);
/* What ir_call and ir_return take. */
ir_value lower_argument(struct lowering *lowering, struct value value, struct ir_parameter shape);
ir_value lower_temporary(struct lowering *lowering, struct ir_parameter shape);
struct value lower_load(struct lowering *lowering, struct ir_parameter shape, struct ir_address at);
void lower_clear(struct lowering *lowering, struct ir_parameter shape, struct ir_address at);
void lower_store(struct lowering *lowering, struct ir_parameter shape, struct ir_address at,
                 struct value value, unsigned flags);

/* ---- Objects */

ir_value lower_type_handle(struct lowering *lowering, const struct type *type);
ir_value lower_new(struct lowering *lowering, const struct type *type);
ir_value lower_new_vector(struct lowering *lowering, const struct type *element, ir_value length);
ir_value lower_box_value(struct lowering *lowering, const struct type *type, struct value value);
/* 0 gives the empty string. */
ir_value lower_string(struct lowering *lowering, uint32_t token);

/* ---- Calls. Those that give nothing pop the arguments and push the result. */

const struct callee *lower_callee(struct lowering *lowering, const struct method *method);
struct call_site lower_site(struct lowering *lowering, const struct method *method);
struct ir_signature lower_signature(struct lowering *lowering, const struct call_site *site);
struct value *lower_receiver(struct lowering *lowering, const struct method *method);
void lower_call_site(struct lowering *lowering, const struct call_site *site);
void lower_call_directly(struct lowering *lowering, const struct method *method);
void lower_call_virtually(struct lowering *lowering, const struct method *method);
void lower_array_method(struct lowering *lowering, const struct method *method);
/* Pops nothing unless it succeeds. */
bool lower_intrinsic(struct lowering *lowering, const struct intrinsic *intrinsic,
                     const struct method *method);
/* The arguments of these end at the first 0. */
ir_value lower_call_symbol(struct lowering *lowering, ir_symbol symbol, enum ir_type result,
                           const ir_value arguments[static 4], unsigned flags);
ir_value lower_call_need(struct lowering *lowering, struct need need, enum ir_type result,
                         const ir_value arguments[static 4]);
#define LOWER_ROUTINE(lowering, routine, result, ...)                                              \
    lower_call_need(lowering, (struct need){NEED_ROUTINE, .number = (routine)}, result,            \
                    (ir_value[4]){__VA_ARGS__})
