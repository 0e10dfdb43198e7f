/* Sequences of IL that seem to need a heap, and need none. */
#include "aot/native/program.h"
#include "types/casting.h"
#include "types/overrides.h"

static bool calls_has_flag(struct lower_position here, const struct il_instruction *instruction)
{
    const struct method *method = instruction->opcode == IL_CALL
                                      ? resolve_method(here.scope, instruction->operand, NULL)
                                      : NULL;
    return method && type_is_core(method->owner, "System", "Enum") &&
           !strcmp(method->name, "HasFlag");
}

/* Whether the block goes on with: a constant or a variable, the same box, and HasFlag. */
static bool flag_test_follows(struct lower_position here)
{
    struct il_instruction next = here.instruction;
    for (bool is_first = true; next.next < here.block.size; is_first = false) {
        il_decode(here.block, next.next, &next);
        enum il_opcode opcode = next.opcode;
        bool loads =
            opcode == IL_LDC_I4 || opcode == IL_LDC_I8 || opcode == IL_LDARG || opcode == IL_LDLOC;
        if (is_first ? loads : opcode == IL_CONV_I8 || opcode == IL_CONV_U8)
            continue;
        return !is_first && opcode == IL_BOX && next.operand == here.instruction.operand &&
               next.next < here.block.size && il_decode(here.block, next.next, &next) &&
               calls_has_flag(here, &next);
    }
    return false;
}

/* The first of the two boxes is passed over, and the second does the test. */
static bool test_flag(struct lowering *lowering)
{
    const struct type *type =
        lower_token_type(lowering, lower_position(lowering).instruction.operand);
    struct il_instruction next;
    if (!type_enum_underlying(type))
        return false;
    if (!lower_next_is(lowering, IL_CALL, &next) ||
        !calls_has_flag(lower_position(lowering), &next))
        return flag_test_follows(lower_position(lowering));
    if (lower_peek(lowering, 1)->type == IR_REF)
        return false;
    enum ir_type stored = lower_shape(lowering, type).type;
    ir_value flag = lower_narrow(lowering, lower_pop(lowering), stored);
    ir_value value = lower_narrow(lowering, lower_pop(lowering), stored);
    ir_value common =
        ir_binary(lower_function(lowering), IR_AND, ir_widened(stored), value, flag, 0);
    lower_push(lowering, ir_compare(lower_function(lowering), IR_EQ, common, flag));
    lower_skip_to(lowering, &next);
    return true;
}

/* The struct's own method that a default comparer would call for `asked`, or NULL. */
static const struct method *comparing_method(struct lowering *lowering, const struct type *type,
                                             const char *asked)
{
    bool hashes = !strcmp(asked, "GetHashCode"), orders = !strcmp(asked, "Compare");
    const struct type *owner =
        hashes ? type_primitive(lower_system(lowering), ELEMENT_OBJECT)
               : type_instance(type_find(assembly_core(lower_system(lowering)), "System",
                                         orders ? "IComparable`1" : "IEquatable`1"),
                               type_list_of(lower_system(lowering), &type, 1));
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
    lower_settle_stack(lowering);
    struct ir_parameter shape = lower_shape(lowering, type);
    struct value other = count == 2 ? lower_pop(lowering) : (struct value){0};
    ir_value address = lower_temporary(lowering, shape);
    lower_store(lowering, shape, ir_at(address, 0), lower_pop(lowering), IR_NOT_IN_HEAP);
    lower_drop(lowering, 1);
    lower_push(lowering, address);
    if (count == 2)
        lower_push_value(lowering, other);
    lower_call_directly(lowering, own);
    return true;
}

/* Without a heap, the only comparer of a struct is the default one, so any object can stand for
 * it. Records and tuples compare their fields through it. */
static bool use_default_comparer(struct worker *worker)
{
    static const char GENERIC[] = "System.Collections.Generic";
    struct lowering *lowering = worker->lowering;
    const struct method *method = lower_token_method(lowering);
    const struct type *owner = method->owner;
    if (owner->kind != TYPE_INSTANCE || lower_position(lowering).constraint ||
        !(type_is_core(owner, GENERIC, "EqualityComparer`1") ||
          type_is_core(owner, GENERIC, "Comparer`1")) ||
        !type_is_value(owner->arguments->items[0]))
        return false;
    if (strcmp(method->name, "get_Default") != 0)
        return lower_position(lowering).instruction.opcode == IL_CALLVIRT &&
               compare_values(lowering, method, owner->arguments->items[0]);
    lower_push(lowering, lower_string(lowering, 0));
    return true;
}

bool lower_idiom(struct worker *worker)
{
    enum il_opcode opcode = lower_position(worker->lowering).instruction.opcode;
    if (opcode == IL_BOX)
        return test_flag(worker->lowering);
    return (opcode == IL_CALL || opcode == IL_CALLVIRT) && !worker->program->has_runtime &&
           use_default_comparer(worker);
}
