/* Sequences of IL that seem to need a heap, and need none. */
#include "aot/native/program.h"
#include "types/casting.h"
#include "types/overrides.h"

static bool calls_has_flag(const struct frame *frame, const struct il_instruction *instruction)
{
    const struct method *method = instruction->opcode == IL_CALL
                                      ? resolve_method(frame->scope, instruction->operand, NULL)
                                      : NULL;
    return method && type_is_core(method->owner, "System", "Enum") &&
           !strcmp(method->name, "HasFlag");
}

/* Whether the block goes on with: a constant or a variable, the same box, and HasFlag. */
static bool flag_test_follows(const struct frame *frame)
{
    struct il_instruction next = frame->instruction;
    for (bool is_first = true; next.next < frame->block->end; is_first = false) {
        il_decode(frame->body.code, next.next, &next);
        enum il_opcode opcode = next.opcode;
        bool loads =
            opcode == IL_LDC_I4 || opcode == IL_LDC_I8 || opcode == IL_LDARG || opcode == IL_LDLOC;
        if (is_first ? loads : opcode == IL_CONV_I8 || opcode == IL_CONV_U8)
            continue;
        return !is_first && opcode == IL_BOX && next.operand == frame->instruction.operand &&
               next.next < frame->block->end && il_decode(frame->body.code, next.next, &next) &&
               calls_has_flag(frame, &next);
    }
    return false;
}

/* The first of the two boxes is passed over, and the second does the test. */
static bool test_flag(struct lowering *lowering)
{
    const struct type *type = token_type(lowering, lowering->frame->instruction.operand);
    struct il_instruction next;
    if (!type_enum_underlying(type))
        return false;
    if (!next_is(lowering, IL_CALL, &next) || !calls_has_flag(lowering->frame, &next))
        return flag_test_follows(lowering->frame);
    if (peek(lowering, 1)->type == IR_REF)
        return false;
    enum ir_type stored = shape_of(lowering, type).type;
    ir_value flag = narrowed(lowering, pop(lowering), stored);
    ir_value value = narrowed(lowering, pop(lowering), stored);
    ir_value common = ir_binary(&lowering->function, IR_AND, ir_widened(stored), value, flag, 0);
    push(lowering, ir_compare(&lowering->function, IR_EQ, common, flag));
    skip_to(lowering, &next);
    return true;
}

/* The struct's own method that a default comparer would call for `asked`, or NULL. */
static const struct method *comparing_method(struct lowering *lowering, const struct type *type,
                                             const char *asked)
{
    bool hashes = !strcmp(asked, "GetHashCode"), orders = !strcmp(asked, "Compare");
    const struct type *owner =
        hashes ? type_primitive(lowering->system, ELEMENT_OBJECT)
               : type_instance(
                     type_find(lowering->core, "System", orders ? "IComparable`1" : "IEquatable`1"),
                     type_list_of(lowering->system, &type, 1));
    if (!owner || !type_is_assignable(type, owner))
        return NULL;
    const struct method *wanted = method_find(owner, orders ? "CompareTo" : asked, NULL);
    const struct method *found = wanted ? method_implementation(type, wanted) : NULL;
    return found && found->owner == type ? found : NULL;
}

static bool compare_values(struct lowering *lowering, const struct method *method,
                           const struct type *type)
{
    uint32_t count = method->declared->parameters->count;
    if (!count || method->declared->parameters->items[0]->kind != TYPE_VARIABLE)
        return false;
    const struct type *underlying = type_enum_underlying(type);
    const struct method *own =
        comparing_method(lowering, underlying ? underlying : type, method->name);
    if (!own)
        return false;
    settle_stack(lowering);
    struct ir_parameter shape = shape_of(lowering, type);
    struct value other = count == 2 ? pop(lowering) : (struct value){0};
    ir_value address = new_temporary(lowering, shape);
    store_value(lowering, shape, ir_at(address, 0), pop(lowering), IR_NOT_IN_HEAP);
    drop(lowering, 1);
    push(lowering, address);
    if (count == 2)
        push_value(lowering, other);
    call_directly(lowering, own);
    return true;
}

/* Without a heap, the only comparer of a struct is the default one, so any object can stand for
 * it. Records and tuples compare their fields through it. */
static bool use_default_comparer(struct worker *worker)
{
    static const char GENERIC[] = "System.Collections.Generic";
    struct lowering *lowering = worker->lowering;
    const struct method *method = token_method(lowering);
    const struct type *owner = method->owner;
    if (owner->kind != TYPE_INSTANCE || lowering->frame->constraint ||
        !(type_is_core(owner, GENERIC, "EqualityComparer`1") ||
          type_is_core(owner, GENERIC, "Comparer`1")) ||
        !type_is_value(owner->arguments->items[0]))
        return false;
    if (strcmp(method->name, "get_Default") != 0)
        return lowering->frame->instruction.opcode == IL_CALLVIRT &&
               compare_values(lowering, method, owner->arguments->items[0]);
    push(lowering, string_literal(lowering, 0));
    return true;
}

bool lower_idiom(struct worker *worker)
{
    enum il_opcode opcode = worker->lowering->frame->instruction.opcode;
    if (opcode == IL_BOX)
        return test_flag(worker->lowering);
    return (opcode == IL_CALL || opcode == IL_CALLVIRT) && !worker->program->has_runtime &&
           use_default_comparer(worker);
}
