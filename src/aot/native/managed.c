#include "aot/native/managed.h"

#include "types/spell.h"

static const char *routine_purpose(enum routine routine)
{
    switch (routine) {
    case ROUTINE_NEW ... ROUTINE_NEW_ARRAY:
    case ROUTINE_BOX_NULLABLE:
        return "allocates";
    case ROUTINE_TYPE_OBJECT ... ROUTINE_FIELD_OBJECT:
        return "uses reflection";
    case ROUTINE_VIRTUAL_TARGET:
        return "makes a virtual call";
    default:
        return "tests an object's type";
    }
}

static const char *need_purpose(const struct need *need)
{
    switch (need->kind) {
    case NEED_ROUTINE:
        return routine_purpose(need->number);
    case NEED_NEW:
    case NEED_NEW_VECTOR:
        return "allocates";
    case NEED_CAST:
    case NEED_IS_INSTANCE:
        return "casts to";
    case NEED_DISPATCH:
        return "makes a virtual call of";
    default:
        return "needs the run-time description of";
    }
}

struct atom *managed_need(struct worker *worker, const struct need *need)
{
    const struct method *method = need_method(need);
    AUTO_FREE char *subject = method       ? method_text(method)
                              : need->type ? type_text(need->type)
                                           : str_copy(need->field ? need->field->name : "");
    return refuse(worker, "it %s%s%s, which takes the runtime library", need_purpose(need),
                  *subject ? " " : "", subject);
}

void managed_describe_code(struct worker *worker, const struct code *code)
{
    (void)worker;
    (void)code;
}

void managed_mark(struct program *program)
{
    (void)program;
}

ir_value managed_thread_static(struct worker *worker, const struct field *field)
{
    return thread_static_address(worker, field);
}

ir_value managed_arguments(struct worker *worker, ir_value count, ir_value words)
{
    (void)count;
    (void)words;
    decline(worker->lowering, "it reads its arguments, whose array takes the runtime library");
}
