#include "aot/lower/needs.h"

#include "types/spell.h"

const struct field *need_field(const struct need *need)
{
    bool names_one = need->kind == NEED_STATIC_ADDRESS || need->kind == NEED_FIELD_HANDLE ||
                     need->kind == NEED_FIELD_DATA || need->kind == NEED_SAME_OFFSET;
    return names_one ? need->field : NULL;
}

const struct method *need_method(const struct need *need)
{
    return need_field(need) || need->kind == NEED_STRING ? NULL : need->method;
}

void need_spell(struct buffer *out, const struct need *need)
{
    static const char *const KINDS[] = {
        "",
        "",
        "virtual ",
        "new ",
        "new ",
        "cast to ",
        "is ",
        "statics of ",
        "address of ",
        "handle of ",
        "handle of ",
        "handle of ",
        "code of ",
        "data of ",
        "import of ",
        "import of ",
        "string",
        "checks the IL of ",
        "checks the layout of ",
        "checks the offset of ",
        "checks the build of ",
        "checks the processor",
    };
    static const char *const ROUTINES[ROUTINE_STATICS + 1] = {
        "throw",
        "rethrow",
        "throw overflow",
        "new",
        "new vector",
        "new array",
        "cast",
        "is",
        "catches",
        "box nullable",
        "unbox",
        "unbox nullable",
        "store element",
        "element address",
        "type object",
        "method object",
        "field object",
        "virtual target",
        "copy bytes",
        "fill bytes",
        "fmodf",
        "fmod",
        "poll collector",
        "begin native call",
        "end native call",
        "enter from native",
        "return to native",
        "statics",
    };
    buffer_format(out, "%s%s", need->context ? "look up " : "", KINDS[need->kind]);
    if (need->kind == NEED_ROUTINE)
        buffer_text(out, ROUTINES[MIN_OF(need->number, (uint32_t)ROUTINE_STATICS)]);
    if (need->type)
        type_spell(out, need->type, SPELL_SHORT);
    if (need->type && need->method)
        buffer_text(out, ": ");
    if (need->kind == NEED_SAME_BUILD)
        buffer_text(out, assembly_name(type_assembly(need->method->owner)));
    else if (need_field(need))
        field_spell(out, need->field, SPELL_SHORT);
    else if (need_method(need))
        method_spell(out, need->method, SPELL_SHORT);
}
