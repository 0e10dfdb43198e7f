/* Throwing without the runtime library: the type's name is printed, and the process aborts.
 *
 * Nothing can look at the exception, so it is not made. When lowering comes to a throw, the IR of
 * the whole statement is taken back, and with it every reference to constructors and messages. */
#include "aot/native/foreign.h"
#include "types/spell.h"

enum { STANDARD_ERROR = 2, MOST_FACTORY_DEPTH = 3 };

static void fill_message(struct worker *worker, struct atom *atom)
{
    buffer_text(&worker->bytes, "Unhandled exception: ");
    type_spell(&worker->bytes, atom->key.type, SPELL_SHORT);
    buffer_u8(&worker->bytes, '\n');
    buffer_u8(&worker->bytes, 0);
    atom_set(worker, SECTION_CONSTANTS, 1);
}

static void lower_fail(struct worker *worker)
{
    static const struct c_function LENGTH = {"strlen", IR_I64, {IR_I64}};
    static const struct c_function WRITE = {"write", IR_VOID, {IR_I32, IR_I64, IR_I64}, "_write"};
    static const struct c_function ABORT = {"abort", IR_VOID};
    struct ir_function *function = function_of(worker);
    ir_begin(function, &(struct ir_signature){{IR_VOID}, &(struct ir_parameter){IR_I64}, 1});
    ir_value message = function->incoming[0].value;
    ir_value length = call_c(worker, &LENGTH, &message);
    call_c(worker, &WRITE,
           (ir_value[]){ir_constant(function, IR_I32, STANDARD_ERROR), message, length});
    call_c(worker, &ABORT, NULL);
    ir_unreachable(function);
}

static void lower_abort(struct worker *worker)
{
    static const struct atom_kind MESSAGE = {.fill = fill_message, .label = "message of "};
    static const struct atom_kind FAIL = {lower_fail, .label = "print and abort", .is_cold = true};
    struct ir_function *function = function_of(worker);
    ir_begin(function, &(struct ir_signature){0});
    ir_value message = atom_address(
        worker, atom_of(worker, (struct atom_key){&MESSAGE, .type = worker->atom->key.type}));
    struct ir_call call = {{{IR_VOID}, &(struct ir_parameter){IR_I64}, 1},
                           &message,
                           atom_symbol(worker, atom_of(worker, (struct atom_key){&FAIL}))};
    ir_call(function, &call, IR_NO_RETURN);
}

static const struct atom_kind ABORT_ATOM = {lower_abort, .label = "throw ", .is_cold = true};

struct atom *abort_atom(struct worker *worker, const char *name)
{
    return atom_of(
        worker, (struct atom_key){&ABORT_ATOM, .type = core_type(worker->program, "System", name)});
}

struct atom *failed_assertion_atom(struct worker *worker)
{
    const struct type *provider = core_type(worker->program, "System.Diagnostics", "DebugProvider");
    return atom_of(
        worker,
        (struct atom_key){&ABORT_ATOM, .type = type_nested(provider, "", "DebugAssertException")});
}

static const struct type *type_made_by(const struct method *method, enum il_opcode opcode,
                                       unsigned depth);

/* The one type that is made just before each `ending`. NULL if they differ, or if the method can
 * return where it should throw. */
static const struct type *type_before(const struct method *method, enum il_opcode ending,
                                      unsigned depth)
{
    struct il_body body;
    if (depth > MOST_FACTORY_DEPTH ||
        !metadata_body(type_metadata(method->owner), method_token(method), &body) ||
        !body.code.size || body.code.data[body.code.size - 1] != ending)
        return NULL;
    const struct type *found = NULL;
    struct il_instruction last = {0}, next = {0};
    for (; last.next < body.code.size && il_decode(body.code, last.next, &next); last = next) {
        if (next.opcode != ending && next.opcode != IL_RET)
            continue;
        if (next.opcode != ending || (last.opcode != IL_NEWOBJ && last.opcode != IL_CALL))
            return NULL;
        const struct method *maker =
            resolve_method(type_assembly(method->owner), last.operand, NULL);
        const struct type *type = maker ? type_made_by(maker, last.opcode, depth + 1) : NULL;
        if (!type || (found && found != type))
            return NULL;
        found = type;
    }
    return found;
}

/* A factory often declares a base type, so its IL is asked first. */
static const struct type *type_made_by(const struct method *method, enum il_opcode opcode,
                                       unsigned depth)
{
    if (opcode == IL_NEWOBJ)
        return method->owner;
    const struct type *type = opcode == IL_CALL ? type_before(method, IL_RET, depth) : NULL;
    const struct signature *signature = method_signature(method);
    return type ? type : signature ? signature->result : NULL;
}

const struct type *type_always_thrown(const struct method *method)
{
    return type_before(method, IL_THROW, 0);
}

static struct statement *follow_statement(struct worker *worker)
{
    struct lower_position here = lower_position(worker->lowering);
    struct statement *statement = &worker->statements[here.depth];
    bool is_between = statement->has_ended || !here.stack_size;
    const uint8_t *block = here.block.data + here.block_start;
    if (statement->block != block || here.instruction.offset == here.block_start ||
        (is_between && !statement->builds_message))
        *statement = (struct statement){block, ir_mark(function_of(worker))};
    return statement;
}

/* Two things blur where a statement starts. An interpolated string is built by several. And a
 * value can wait on the stack across one, whose call must then not be lost. */
static void note_call(struct worker *worker, struct statement *statement,
                      const struct method *callee)
{
    const struct type *owner = callee->owner;
    struct il_instruction next;
    if (type_is_core(owner, "System.Runtime.CompilerServices", "DefaultInterpolatedStringHandler"))
        statement->builds_message = strcmp(callee->name, "ToStringAndClear") != 0;
    else if (callee->declared->result->primitive == ELEMENT_VOID)
        statement->has_ended = lower_position(worker->lowering).instruction.opcode != IL_NEWOBJ &&
                               !program_is_framework(worker->program, type_assembly(owner));
    else
        statement->has_ended = lower_next_is(worker->lowering, IL_POP, &next);
}

/* NULL unless the instruction leads straight to a throw. */
static const struct type *type_thrown_here(struct worker *worker, struct statement *statement)
{
    struct lowering *lowering = worker->lowering;
    enum il_opcode opcode = lower_position(lowering).instruction.opcode;
    if (opcode == IL_THROW)
        return core_type(worker->program, "System", "Exception");
    if (opcode != IL_NEWOBJ && opcode != IL_CALL && opcode != IL_CALLVIRT)
        return NULL;
    const struct method *callee = lower_token_method(lowering);
    struct il_instruction next;
    if (lower_next_is(lowering, IL_THROW, &next))
        return type_made_by(callee, opcode, 0);
    if (opcode == IL_CALL && method_token(callee) && !lower_position(lowering).constraint) {
        const struct native_callee *facts = lower_callee(lowering, callee)->own;
        if (facts->thrown)
            return facts->thrown;
    }
    note_call(worker, statement, callee);
    return NULL;
}

bool cut_throw(struct worker *worker)
{
    struct ir_function *function = function_of(worker);
    if (lower_is_in_catch(worker->lowering)) {
        worker->atom->has_catch = true;
        ir_unreachable(function);
        return true;
    }
    struct statement *statement = follow_statement(worker);
    const struct type *type = type_thrown_here(worker, statement);
    if (!type)
        return false;
    ir_rewind(function, statement->start);
    struct atom *stub = atom_of(worker, (struct atom_key){&ABORT_ATOM, .type = type});
    ir_call(function, &(struct ir_call){.symbol = atom_symbol(worker, stub)}, IR_NO_RETURN);
    return true;
}
