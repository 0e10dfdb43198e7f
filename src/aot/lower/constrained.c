/* The `constrained.` prefix: a call on a value whose type is a generic argument, or of a static
 * abstract method. Where the implementation is certain it is called, or inlined, like any other
 * method; where it is not, the runtime finds it. */
#include "aot/lower/state.h"
#include "types/access.h"
#include "types/overrides.h"

static bool lists_interface(const struct type *type, const struct type *interface)
{
    const struct type_list *interfaces = type_interfaces(type);
    for (uint32_t i = 0; interfaces && i < interfaces->count; i++) {
        if (interfaces->items[i] == interface)
            return true;
    }
    return false;
}

struct search {
    const struct method *found;
    unsigned namesakes; /* methods that implement some instantiation of the one wanted */
};

static void search_explicit(const struct type *type, const struct method *wanted,
                            struct search *search)
{
    for (struct explicit_override each = {0}; explicit_override_next(type, wanted->name, &each);) {
        if (each.declared->definition != wanted->definition)
            continue;
        search->namesakes++;
        if (each.declared->owner == wanted->owner)
            search->found = method_instance(each.body, type, wanted->arguments);
    }
}

static void search_by_name(const struct type *type, const struct method *wanted,
                           struct search *search)
{
    const struct metadata *file = type_metadata(type);
    bool overrides = !type_is_interface(wanted->owner);
    struct token_range methods = metadata_methods_of(file, type_token(type));
    unsigned matches = 0;
    for (uint32_t token = methods.first; token < methods.end; token++) {
        if (strcmp(metadata_name_of(file, token), wanted->name) != 0)
            continue;
        uint32_t flags = metadata_method_def(file, token).flags;
        if (!(flags & METHOD_ATTR_VIRTUAL) ||
            (overrides ? flags & METHOD_ATTR_NEW_SLOT
                       : (flags & MEMBER_ACCESS_MASK) != ACCESS_PUBLIC))
            continue;
        const struct method *candidate = method_at(type, token, wanted->arguments);
        if (!candidate)
            continue;
        /* Equals(T) of a struct over object is no override of Equals(object). */
        bool is_match =
            overrides ? candidate->declared == wanted->declared
                      : method_signature_on_owner(candidate) == method_signature_on_owner(wanted);
        search->namesakes += is_match || !overrides;
        if (is_match)
            search->found = matches++ ? NULL : candidate;
    }
}

/* Among the type's own methods. */
static struct search find_implementation(const struct type *type, const struct method *wanted,
                                         bool is_static)
{
    struct search search = {0};
    search_explicit(type, wanted, &search);
    if (!search.found && !is_static)
        search_by_name(type, wanted, &search);
    if (type_is_interface(wanted->owner) && !lists_interface(type, wanted->owner))
        search.found = NULL;
    return search;
}

/* Two interfaces that differ here may be one at run time, and then the runtime chooses. */
static bool is_certain(const struct type *type, struct search search)
{
    return search.found && (!(type->traits & HAS_VARIABLES) || search.namesakes == 1);
}

/* Whether no interface of the type can supply a default for the method. */
static bool is_own_duty(const struct type *type, uint32_t method_flags)
{
    const struct type_list *interfaces = type_interfaces(type);
    for (uint32_t i = 0; interfaces && i < interfaces->count; i++) {
        const struct type *interface = interfaces->items[i];
        if (!type_token(interface))
            return false;
        struct token_range rows = metadata_find(type_metadata(interface), TABLE_METHOD_IMPL,
                                                COLUMN(method_impl, type), type_token(interface));
        if (rows.first != rows.end)
            return false;
    }
    return method_flags & METHOD_ATTR_ABSTRACT;
}

static void call_implementation(struct lowering *lowering, const struct method *method)
{
    if (!member_is_public(method->owner, lower_callee(lowering, method)->flags))
        assume_body(lowering, method);
    lower_call_directly(lowering, method);
}

static void call_through_runtime(struct lowering *lowering, const struct type *type,
                                 const struct method *method)
{
    struct call_site site = lower_site(lowering, method);
    if (site.this_type != IR_VOID)
        site.this_type = IR_BYREF;
    if ((type->traits | method_traits(method)) & HAS_VARIABLES)
        site.target =
            need_value(lowering, (struct need){NEED_ENTRY_POINT, .type = type, .method = method});
    else
        site.symbol = need_symbol(
            lowering, (struct need){NEED_CALL, .is_exact = true, .type = type, .method = method});
    lower_call_site(lowering, &site);
}

static void lower_static(struct lowering *lowering, const struct type *type,
                         const struct method *method)
{
    if (lowering->frame->instruction.opcode == IL_LDFTN) {
        lower_push(lowering, need_value(lowering, (struct need){NEED_ENTRY_POINT, .type = type,
                                                                .method = method}));
        return;
    }
    struct search search =
        type_token(type) ? find_implementation(type, method, true) : (struct search){0};
    if (is_certain(type, search))
        call_implementation(lowering, search.found);
    else
        call_through_runtime(lowering, type, method);
}

/* Replaces the pointer under the arguments with the object, or with a box of the value. */
static void call_on_object(struct lowering *lowering, const struct type *type,
                           const struct method *method)
{
    lower_settle_stack(lowering);
    struct ir_parameter shape = lower_shape(lowering, type);
    ir_value pointer = lower_coerce(lowering, *lower_receiver(lowering, method), IR_BYREF);
    struct value value = lower_load(lowering, shape, ir_at(pointer, 0));
    ir_value object = shape.type == IR_REF ? value.ir : lower_box_value(lowering, type, value);
    *lower_receiver(lowering, method) = (struct value){object, IR_REF};
    lower_call_virtually(lowering, method);
}

void lower_constrained(struct lowering *lowering, const struct method *method)
{
    const struct type *type = lowering->frame->constraint, *shared = concrete(lowering, type);
    uint32_t flags = lower_callee(lowering, method)->flags;
    enum il_opcode opcode = lowering->frame->instruction.opcode;
    if (flags & METHOD_ATTR_STATIC ? opcode != IL_CALL && opcode != IL_LDFTN
                                   : opcode != IL_CALLVIRT)
        lower_decline(lowering, MALFORMED);
    if (flags & METHOD_ATTR_STATIC) {
        lower_static(lowering, type, method);
        return;
    }
    if (!type_is_value(shared) || !(flags & METHOD_ATTR_VIRTUAL) || type_enum_underlying(shared)) {
        call_on_object(lowering, type, method);
        return;
    }
    if (type_is_value(method->owner)) {
        lower_call_directly(lowering, method);
        return;
    }
    bool is_variable = type->kind == TYPE_VARIABLE || type->kind == TYPE_METHOD_VARIABLE;
    struct search search = is_variable
                               ? find_implementation(shared, shared_method(lowering, method), false)
                               : find_implementation(type, method, false);
    bool overrides = !type_is_interface(method->owner);
    if (!is_variable && is_certain(type, search)) {
        call_implementation(lowering, search.found);
    } else if (search.found || (search.namesakes && !overrides && is_own_duty(shared, flags))) {
        if (overrides) /* the runtime would throw if the override were gone */
            assume_body(lowering, search.found);
        call_through_runtime(lowering, type, method);
    } else if (search.namesakes) {
        lower_decline(lowering, "the target of a constrained call is uncertain");
    } else {
        call_on_object(lowering, type, method);
    }
}
