/* IsSupported and IsHardwareAccelerated.
 *
 * What we have instructions for is answered yes, and the runtime gives the method to the JIT where
 * that is untrue. What the processor never has is answered no. A method that asks about the rest,
 * such as AVX2, is left to the JIT, unless it is CoreLib's. Those promise to behave alike whatever
 * they are told, or else say so with [CompExactlyDependsOn]; so they are told no, as by crossgen2.
 */
#include "aot/lower/simd.h"
#include "base/text.h"

static const struct type *outer_class(const struct type *type)
{
    type = type_definition(type);
    return type->enclosing ? type->enclosing : type;
}

bool simd_is_hardware_class(const struct type *type)
{
    return text_starts_with(outer_class(type)->namespace, VECTOR_NAMESPACE ".");
}

bool simd_is_native_class(const struct vector_unit *unit, const struct type *type)
{
    return !strcmp(outer_class(type)->namespace, unit->namespace);
}

static const struct instruction_set *set_named(const struct vector_unit *unit, const char *name,
                                               size_t length)
{
    for (const struct instruction_set *set = unit->sets; set->name; set++) {
        if (strlen(set->name) == length && !strncmp(set->name, name, length))
            return set;
    }
    return NULL;
}

const struct instruction_set *simd_set_of(const struct vector_unit *unit, const struct type *type)
{
    const char *name = outer_class(type)->name;
    return simd_is_native_class(unit, type) ? set_named(unit, name, strlen(name)) : NULL;
}

void simd_need_set(struct lowering *lowering, uint32_t number)
{
    need_symbol(lowering, (struct need){NEED_INSTRUCTIONS, .number = number});
}

static bool asks_about_acceleration(const struct method *method)
{
    return text_ends_with(method->name, "get_IsHardwareAccelerated");
}

bool simd_is_query(const struct method *method)
{
    return (asks_about_acceleration(method) && !type_is_interface(method->owner)) ||
           (simd_is_hardware_class(method->owner) && !strcmp(method->name, "get_IsSupported"));
}

/* The attribute's one argument is the full name of a type, with a + before a nested one. */
static bool names_doubtful_set(const struct vector_unit *unit, struct bytes blob)
{
    struct cursor value = cursor_over(blob, 0);
    cursor_skip(&value, sizeof(uint16_t));
    struct bytes name = cursor_bytes(&value, cursor_compressed(&value));
    size_t start = strlen(unit->namespace) + 1, end = start;
    if (name.size <= start || memcmp(name.data, unit->namespace, start - 1) != 0)
        return false;
    while (end < name.size && name.data[end] != '+' && name.data[end] != ',')
        end++;
    return !set_named(unit, (const char *)name.data + start, end - start);
}

/* The vector classes do not keep that promise: Exp and Sin round differently by the width. */
static bool may_be_told_no(struct lowering *lowering, const struct vector_unit *unit)
{
    const struct method *asker = lowering->frame->method;
    if (lowering->frame->scope != lowering->core || lower_callee(lowering, asker)->uses_vectors)
        return false;
    const struct metadata *file = type_metadata(asker->owner);
    struct token_range rows = metadata_find(file, TABLE_CUSTOM_ATTRIBUTE,
                                            COLUMN(custom_attribute, parent), method_token(asker));
    for (uint32_t token = rows.first; token < rows.end; token++) {
        if (metadata_attribute_is(file, token, "System.Runtime.CompilerServices",
                                  "CompExactlyDependsOnAttribute") &&
            names_doubtful_set(unit,
                               metadata_blob(file, metadata_custom_attribute(file, token).value)))
            return false;
    }
    return true;
}

enum verdict { NO, YES, DOUBTFUL };

static enum verdict is_supported(struct lowering *lowering, const struct vector_unit *unit,
                                 const struct type *type)
{
    const struct instruction_set *set = simd_set_of(unit, type);
    if (set)
        simd_need_set(lowering, set->number);
    return set ? YES : simd_is_native_class(unit, type) ? DOUBTFUL : NO;
}

/* The name says the bits, except for Vector<T>. */
static enum verdict is_accelerated(struct lowering *lowering, const struct vector_unit *unit,
                                   const struct type *type)
{
    const char *name = type_definition(type)->name;
    uint32_t size = strtoul(name + strcspn(name, "`123456789"), NULL, 10) / 8;
    if (size && (size < unit->narrowest || size > unit->widest))
        return NO;
    if (size > IR_VECTOR_SIZE)
        return DOUBTFUL;
    simd_need_set(lowering, size ? unit->sets->number : unit->usual_size_set);
    return YES;
}

void simd_answer_query(struct lowering *lowering, const struct method *method)
{
    const struct vector_unit *unit = lowering->target->machine->processor->vectors;
    enum verdict verdict = asks_about_acceleration(method)
                               ? is_accelerated(lowering, unit, method->owner)
                               : is_supported(lowering, unit, method->owner);
    if (verdict == DOUBTFUL && !may_be_told_no(lowering, unit))
        lower_decline(lowering, JIT_INSTRUCTIONS);
    if (verdict == DOUBTFUL)
        simd_allow_slow_code(lowering);
    lowering->has_asked |= lowering->frame->scope == lowering->core;
    lower_push_int(lowering, verdict == YES);
}
