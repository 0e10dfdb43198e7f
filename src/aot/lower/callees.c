/* What lowering needs to know of a method's definition, found once for each thread. */
#include "aot/lower/state.h"
#include "types/overrides.h"

static bool is_truthful(const struct runtime *runtime, const struct type *type)
{
    for (const char *const *name = runtime->truthful_types; *name; name++) {
        if (!strcmp(type->name, *name))
            return true;
    }
    return false;
}

/* These act on their caller's frame, or give other results in it than their bodies do. */
static bool needs_the_jit(const struct method *intrinsic)
{
    static const struct {
        const char *owner, *start;
    } NAMES[] = {
        {"AsyncHelpers", ""},
        {"StubHelpers", ""},
        {"RuntimeHelpers", "SetNextCall"},
        {"RuntimeHelpers", "IsRuntimeAsync"},
        {"Double", "ConvertToInteger"},
        {"Single", "ConvertToInteger"},
        {"Double", "MaxNative"},
        {"Double", "MinNative"},
        {"Single", "MaxNative"},
        {"Single", "MinNative"},
    };
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        if (!strcmp(intrinsic->owner->name, NAMES[i].owner) &&
            !strncmp(intrinsic->name, NAMES[i].start, strlen(NAMES[i].start)))
            return true;
    }
    return false;
}

static bool chooses_an_integer(const struct method *method)
{
    enum element result = method->declared->result->primitive;
    return result >= ELEMENT_I1 && result <= ELEMENT_U8 &&
           (!strcmp(method->name, "Min") || !strcmp(method->name, "Max"));
}

static bool never_returns(const struct method *method)
{
    struct il_body body;
    if (!metadata_body(type_metadata(method->owner), method_token(method), &body))
        return false;
    for (struct il_instruction instruction = {0}; instruction.next < body.code.size;) {
        if (!il_decode(body.code, instruction.next, &instruction) || instruction.opcode == IL_RET ||
            instruction.opcode == IL_JMP)
            return false;
    }
    return true;
}

static void examine_core_method(const struct runtime *runtime, struct callee *facts,
                                const struct method *method)
{
    static const char SERVICES[] = "System.Runtime.CompilerServices";
    const struct type *owner = method->owner;
    const struct metadata *file = type_metadata(owner);
    uint32_t token = method_token(method);
    facts->intrinsic = intrinsic_find(method);
    facts->is_non_versionable = metadata_find_attribute(file, token, "System.Runtime.Versioning",
                                                        "NonVersionableAttribute");
    bool is_intrinsic = metadata_find_attribute(file, token, SERVICES, "IntrinsicAttribute");
    bool is_true =
        is_truthful(runtime, owner) ||
        (type_is_core(owner, "System", "Math") && chooses_an_integer(method)) ||
        (type_is_core(owner, "System.Threading", "Interlocked") && method->declared->arity) ||
        (type_is_core(owner, SERVICES, "RuntimeHelpers") && !strncmp(method->name, "Enum", 4));
    bool is_unsafe = type_is_core(owner, SERVICES, "Unsafe");
    facts->is_intrinsic = is_intrinsic;
    facts->has_false_body = (is_intrinsic && !is_true) || is_unsafe;
    facts->differs_when_expanded = is_intrinsic && needs_the_jit(method);
    facts->is_supplied =
        is_intrinsic && !is_true &&
        (is_unsafe || never_returns(method) || (facts->differs_when_expanded && !facts->intrinsic));
}

static uint32_t inline_size_of(const struct callee *facts, const struct method *method)
{
    enum {
        BARRING = METHOD_IMPL_CODE_TYPE_MASK | METHOD_IMPL_NO_INLINING | METHOD_IMPL_SYNCHRONIZED |
                  METHOD_IMPL_AGGRESSIVE_OPTIMIZATION | METHOD_IMPL_INTERNAL_CALL |
                  METHOD_IMPL_ASYNC
    };
    struct il_body body;
    if ((facts->impl_flags & BARRING) || (facts->flags & METHOD_ATTR_REQUIRE_SEC_OBJECT) ||
        facts->is_unoptimized || facts->has_false_body || facts->has_precise_initializer ||
        !metadata_body(type_metadata(method->owner), method_token(method), &body) ||
        body.clause_count)
        return 0;
    return body.code.size;
}

static bool is_receiver(const struct il_instruction *instruction, const struct method *method)
{
    return instruction->opcode == IL_LDARG && !instruction->operand &&
           (method->declared->header & SIGNATURE_HAS_THIS);
}

static bool is_simple_load(enum il_opcode opcode)
{
    return opcode == IL_LDARG || opcode == IL_LDLOC || opcode == IL_LDNULL || opcode == IL_LDSTR ||
           (opcode >= IL_LDC_I4 && opcode <= IL_LDC_R8);
}

/* `recent` is the instruction, then the two before it. The caller has tested `this` for null. */
static bool is_quiet(const struct method *method, const struct il_instruction recent[static 3])
{
    switch (recent[0].opcode) {
    case IL_LDFLD:
    case IL_LDFLDA:
        return is_receiver(&recent[1], method) || recent[1].opcode == IL_LDFLDA;
    case IL_STFLD:
        return is_receiver(&recent[2], method) && is_simple_load(recent[1].opcode);
    case IL_CALL: {
        const struct method *callee =
            resolve_method(type_assembly(method->owner), recent[0].operand, NULL);
        return callee && callee->owner->primitive == ELEMENT_OBJECT &&
               !strcmp(callee->name, ".ctor");
    }
    case IL_NOP:
    case IL_RET:
    case IL_DUP:
    case IL_POP:
    case IL_STLOC:
    case IL_VOLATILE:
    case IL_BR ... IL_BLT_UN:
    case IL_ADD ... IL_MUL:
    case IL_AND ... IL_CONV_U8:
    case IL_CEQ ... IL_CLT_UN:
        return true;
    default:
        return is_simple_load(recent[0].opcode);
    }
}

/* CoreLib's way to a thread's statics is marked so: precompiled, it would call itself. */
bool callee_bypasses_images(const struct lowering *lowering, const struct method *method)
{
    return !lowering->target->whole_program &&
           metadata_find_attribute(type_metadata(method->owner), method_token(method),
                                   "System.Runtime", "BypassReadyToRunAttribute");
}

/* A method that says `throw` always stays a frame of its own, for the sake of stack traces. */
static void scan_body(const struct lowering *lowering, struct callee *facts,
                      const struct method *method)
{
    if (callee_bypasses_images(lowering, method)) {
        facts->inline_size = 0;
        return;
    }
    struct il_body body;
    metadata_body(type_metadata(method->owner), method_token(method), &body);
    facts->is_scanned = facts->is_quiet = true;
    for (struct il_instruction recent[3] = {0}; recent[0].next < body.code.size;) {
        recent[2] = recent[1];
        recent[1] = recent[0];
        enum il_opcode opcode =
            il_decode(body.code, recent[1].next, recent) ? recent[0].opcode : IL_THROW;
        if (opcode == IL_THROW || opcode == IL_LOCALLOC || opcode == IL_RETHROW ||
            opcode == IL_ENDFINALLY || opcode == IL_ENDFILTER) {
            facts->inline_size = 0;
            return;
        }
        facts->is_quiet = facts->is_quiet && is_quiet(method, recent);
    }
}

/* Most callees are never candidates, or are too large, so their IL is read only as needed. */
uint32_t callee_inline_size(struct lowering *lowering, const struct method *method, uint32_t most)
{
    struct callee *facts = (struct callee *)lower_callee(lowering, method);
    if (!facts->is_measured)
        facts->inline_size = inline_size_of(facts, method);
    facts->is_measured = true;
    if (!facts->inline_size || facts->inline_size > most)
        return 0;
    if (!facts->is_scanned)
        scan_body(lowering, facts, method);
    return facts->inline_size;
}

static bool is_overridden_by_owner(const struct method *method)
{
    for (struct explicit_override each = {0};
         explicit_override_next(method->owner, method->name, &each);) {
        if (each.declared->definition == method && (!each.body || each.body->definition != method))
            return true;
    }
    return false;
}

/* The name spares reading every callee's IL, and keeps the framework to its word. */
static bool is_throw_helper(const struct method *method)
{
    return method->declared->result->primitive == ELEMENT_VOID && strstr(method->name, "Throw") &&
           never_returns(method);
}

static void examine(struct lowering *lowering, struct callee *facts, const struct method *method)
{
    struct method_def_row row = method_row(method);
    const struct type *owner = method->owner;
    facts->flags = row.flags;
    facts->impl_flags = row.impl_flags;
    facts->is_invoke = (row.impl_flags & METHOD_IMPL_CODE_TYPE_MASK) == METHOD_IMPL_RUNTIME &&
                       !strcmp(method->name, "Invoke");
    bool initializes_owner =
        (row.flags & METHOD_ATTR_STATIC)
            ? strcmp(method->name, ".cctor") != 0
            : type_is_value(owner) || type_is_interface(owner) || !strcmp(method->name, ".ctor");
    facts->has_precise_initializer = initializes_owner &&
                                     !(type_flags(owner) & TYPE_ATTR_BEFORE_FIELD_INIT) &&
                                     type_has_initializer(owner);
    facts->is_unoptimized =
        (row.impl_flags & METHOD_IMPL_NO_OPTIMIZATION) ||
        (row.rva && assembly_facts_of(lowering, type_assembly(owner))->is_debug_build);
    facts->only_throws = !lowering->target->whole_program && is_throw_helper(method);
    facts->is_replaced = (row.flags & METHOD_ATTR_VIRTUAL) && is_overridden_by_owner(method);
    if (type_assembly(owner) == lowering->core) {
        examine_core_method(lowering->runtime, facts, method);
        simd_examine(lowering, facts, method);
    }
    if (lowering->target->whole_program)
        lowering->target->whole_program->examine(lowering, facts, method);
}

const struct callee *lower_callee(struct lowering *lowering, const struct method *method)
{
    method = method->definition;
    if (method->id >= lowering->callees.count)
        vec_resize(&lowering->callees, method->id + 1);
    struct callee *facts = lowering->callees.items[method->id];
    if (facts)
        return facts;
    facts = lowering->callees.items[method->id] = ARENA_NEW(&lowering->lasting, struct callee);
    examine(lowering, facts, method);
    return facts;
}
