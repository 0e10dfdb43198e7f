/* What a method's IL makes the runtime load. Before a method first runs, the JIT loads every
 * assembly that it names. Compiled code is tied to the builds of exactly those, so checking it
 * loads nothing sooner, and after any update the JIT decides what happens. An inlined body may name
 * no others, since the JIT would load them only once it is called. */
#include "aot/lower/state.h"
#include "types/access.h"

/* What loading a type's definition loads. */
struct loads {
    const char *problem; /* why the runtime cannot load it */
    uint32_t count;
    const struct assembly *assemblies[];
};

static const char *layout_fault(struct lowering *lowering, const struct type *definition)
{
    if (definition->assembly == lowering->core || type_arity(definition) ||
        !(type_flags(definition) & TYPE_ATTR_LAYOUT_MASK))
        return NULL;
    const struct layout *layout = layout_of(lowering->target->layouts, definition);
    return layout->is_invalid ? layout->problem : NULL;
}

static bool is_dependency(const struct lowering *lowering, const struct assembly *assembly)
{
    return lowering->target->origin_of(lowering->target->context, assembly) == ORIGIN_DEPENDENCY;
}

/* Another assembly's interface may have gained a method since the type was built. */
static bool lacks_a_method(struct lowering *lowering, const struct type *definition)
{
    const struct type_list *interfaces = type_interfaces(definition);
    if (!interfaces || type_arity(definition) || (type_flags(definition) & TYPE_ATTR_ABSTRACT))
        return false;
    for (uint32_t i = 0; i < interfaces->count; i++) {
        const struct type *interface = interfaces->items[i];
        if (type_assembly(interface) != definition->assembly &&
            origin_of(lowering, interface) != ORIGIN_FRAMEWORK &&
            !type_implements_all(definition, interface))
            return true;
    }
    return false;
}

static const struct loads *loads_of(struct lowering *lowering, const struct type *definition)
{
    if (definition->id >= lowering->loads.count)
        vec_resize(&lowering->loads, 2 * (size_t)definition->id + 1);
    if (lowering->loads.items[definition->id])
        return lowering->loads.items[definition->id];
    AUTO_VEC assembly_set set = {0};
    bool is_whole = type_add_loads(definition, &set) && !lacks_a_method(lowering, definition);
    size_t size = set.count * sizeof(const struct assembly *);
    struct loads *loads = arena_take(&lowering->lasting, sizeof *loads + size);
    loads->count = set.count;
    loads->problem = is_whole ? layout_fault(lowering, definition) : LOWER_MISSING;
    for (size_t i = 0; i < set.count; i++)
        loads->assemblies[i] = set.items[i];
    return lowering->loads.items[definition->id] = loads;
}

static void note_assembly(struct lowering *lowering, const struct assembly *assembly)
{
    if (assembly_set_has(&lowering->loaded, assembly))
        return;
    if (lowering->frame->caller)
        lower_decline(lowering, "it would load an assembly early");
    vec_push(&lowering->loaded, assembly);
    if (assembly_facts_of(lowering, assembly)->has_initializer)
        vec_push(&lowering->dormant, assembly);
}

/* The runtime compares a body's types after following their forwarders. */
static void check_forwarders(struct lowering *lowering, const struct type *definition)
{
    const struct frame *frame = lowering->frame;
    if (assembly_facts_of(lowering, frame->scope)->has_forwarded_types &&
        map_get(&lowering->forwarded, (uint64_t)frame->scope->id << 32 | definition->id))
        need_symbol(lowering, (struct need){NEED_SAME_BODY, .method = frame->method->definition});
}

/* Interfaces and fields' types are loaded with a type, but their modules stay as they are. */
static bool comes_from(const struct type *type, const struct assembly *assembly)
{
    for (unsigned depth = 0; type && depth < TYPE_MOST_DEPTH; depth++, type = type_base(type)) {
        if (type_assembly(type) == assembly)
            return true;
    }
    return false;
}

#define EARLY_INITIALIZER "a module initializer would run early"

/* Taking a type's handle runs its module's initializer, which the JIT does for only some uses. */
static void note_dormant(struct lowering *lowering, const struct assembly *assembly,
                         enum type_use use)
{
    if (lowering->frame->caller && !assembly_set_has(&lowering->activated, assembly))
        lower_decline(lowering, EARLY_INITIALIZER);
    assembly_set *set = use == USE_ACTIVATES ? &lowering->activated : &lowering->tested;
    if (!assembly_set_has(set, assembly))
        vec_push(set, assembly);
}

/* It may have become one since the code was built, and then the JIT throws. */
static void refuse_ref_structs(struct lowering *lowering, const struct type_list *arguments)
{
    for (uint32_t i = 0; i < arguments->count; i++) {
        const struct type *type = arguments->items[i];
        if (!type->primitive && type_is_value(type) &&
            is_dependency(lowering, type_assembly(type)) && type_is_byref_like(type))
            lower_decline(lowering, "a dependency's ref struct is a type argument");
    }
}

/* Gives whether the use involves an assembly whose module initializer may not have run. */
static bool note_parts(struct lowering *lowering, const struct type *type, enum type_use use)
{
    while (type->kind >= TYPE_VECTOR && type->kind <= TYPE_BYREF)
        type = type->element;
    if (type->primitive || type->kind > TYPE_INSTANCE || type == lowering->canon)
        return false;
    bool is_dormant = false;
    if (type->kind == TYPE_INSTANCE)
        refuse_ref_structs(lowering, type->arguments);
    for (uint32_t i = 0; type->kind == TYPE_INSTANCE && i < type->arguments->count; i++)
        is_dormant |= note_parts(lowering, type->arguments->items[i], use);
    type = type_definition(type);
    check_forwarders(lowering, type);
    const struct loads *loads = loads_of(lowering, type);
    if (loads->problem)
        lower_decline(lowering, loads->problem);
    for (uint32_t i = 0; i < loads->count; i++) {
        const struct assembly *assembly = loads->assemblies[i];
        note_assembly(lowering, assembly);
        if (use == USE_DECLARES || !assembly_set_has(&lowering->dormant, assembly) ||
            !comes_from(type, assembly))
            continue;
        note_dormant(lowering, assembly, use);
        is_dormant = true;
    }
    return is_dormant;
}

void note_type(struct lowering *lowering, const struct type *type, enum type_use use)
{
    if (!lowering->target->whole_program && note_parts(lowering, type, use) &&
        use == USE_ACTIVATES && !lowering->frame->caller)
        need_symbol(lowering, (struct need){NEED_TYPE_HANDLE, .type = concrete(lowering, type)});
}

bool is_loaded_already(struct lowering *lowering, const struct type *type)
{
    for (uint32_t i = 0; type->kind == TYPE_INSTANCE && i < type->arguments->count; i++) {
        if (!is_loaded_already(lowering, type->arguments->items[i]))
            return false;
    }
    const struct loads *loads = loads_of(lowering, type_definition(type));
    for (uint32_t i = 0; i < loads->count; i++) {
        if (!assembly_set_has(&lowering->loaded, loads->assemblies[i]) ||
            assembly_set_has(&lowering->dormant, loads->assemblies[i]))
            return false;
    }
    return !loads->problem;
}

static void note_types(struct lowering *lowering, const struct type_list *types, enum type_use use)
{
    for (uint32_t i = 0; i < types->count; i++)
        note_type(lowering, types->items[i], use);
}

static bool checks_access(struct lowering *lowering)
{
    return !lowering->target->whole_program && !lowering->target->ignores_access &&
           origin_of(lowering, lowering->frame->method->owner) != ORIGIN_FRAMEWORK;
}

#define NO_ACCESS "it names what another assembly does not let it use"

/* By the token, whose variables stand for what the caller's caller had the right to name. */
void check_type_access(struct lowering *lowering, uint32_t token)
{
    const struct frame *frame = lowering->frame;
    if (token_table(token) == TABLE_TYPE_DEF || !checks_access(lowering))
        return;
    const struct type *type = resolve_type(frame->scope, token, NULL);
    if (type && !type_is_accessible(type, frame->method->owner))
        lower_decline(lowering, NO_ACCESS);
}

/* A reference may name a member on a type that only inherits it. */
static void note_member(struct lowering *lowering, const struct type *owner, uint32_t flags,
                        enum type_use use)
{
    const struct frame *frame = lowering->frame;
    const struct metadata *file = assembly_metadata(frame->scope);
    uint32_t token = frame->instruction.operand;
    note_type(lowering, owner, use);
    if (token_table(token) == TABLE_METHOD_SPEC)
        token = metadata_method_spec(file, token).method;
    if (token_table(token) != TABLE_MEMBER_REF || !checks_access(lowering))
        return;
    uint32_t parent = metadata_member_ref(file, token).parent;
    const struct type *named = resolve_type(frame->scope, parent, NULL);
    if (named && type_definition(named) != type_definition(owner))
        note_type(lowering, named, USE_DECLARES);
    check_type_access(lowering, parent);
    if (!member_is_accessible(owner, flags, frame->method->owner))
        lower_decline(lowering, NO_ACCESS);
}

static void check_argument_access(struct lowering *lowering)
{
    const struct frame *frame = lowering->frame;
    const struct method *named = resolve_method(frame->scope, frame->instruction.operand, NULL);
    for (uint32_t i = 0; named && i < named->arguments->count; i++) {
        if (!type_is_accessible(named->arguments->items[i], frame->method->owner))
            lower_decline(lowering, NO_ACCESS);
    }
}

static bool has_constraints(const struct metadata *file, uint32_t generic)
{
    struct token_range parameters = metadata_generic_params_of(file, generic);
    for (uint32_t token = parameters.first; token < parameters.end; token++) {
        struct token_range rows = metadata_find(file, TABLE_GENERIC_PARAM_CONSTRAINT,
                                                COLUMN(generic_param_constraint, owner), token);
        if (rows.first != rows.end ||
            (metadata_generic_param(file, token).flags & ~GENERIC_ATTR_VARIANCE_MASK))
            return true;
    }
    return false;
}

/* The caller may have been built against other constraints. The runtime tests them when it gives a
 * handle, which an inlined call would never ask for. */
static void check_constraints(struct lowering *lowering, const struct method *method)
{
    const struct assembly *assembly = type_assembly(method->owner);
    if (!method_is_instantiation(method) || (method_traits(method) & HAS_VARIABLES) ||
        assembly == lowering->frame->scope || !is_dependency(lowering, assembly))
        return;
    const struct metadata *file = assembly_metadata(assembly);
    if (method->arguments->count && has_constraints(file, method_token(method)))
        need_symbol(lowering, (struct need){NEED_METHOD_HANDLE, .method = method});
    else if (has_constraints(file, type_token(method->owner)))
        need_symbol(lowering, (struct need){NEED_TYPE_HANDLE, .type = method->owner});
}

void note_method(struct lowering *lowering, const struct method *method)
{
    bool is_of_array = !method_token(method);
    note_member(lowering, method->owner,
                is_of_array ? ACCESS_PUBLIC : lower_callee(lowering, method)->flags, USE_ACTIVATES);
    note_types(lowering, method->arguments, USE_ACTIVATES);
    if (!lowering->target->whole_program)
        refuse_ref_structs(lowering, method->arguments);
    if (method->arguments->count && checks_access(lowering))
        check_argument_access(lowering);
    check_constraints(lowering, method);
    /* Of the parameters' types, it loads only the structs, as shape_of does. */
    note_type(lowering, type_plain(method->declared->result), USE_DECLARES);
}

void note_field(struct lowering *lowering, const struct field *field)
{
    note_member(lowering, field->owner, field->flags,
                field->flags & FIELD_ATTR_STATIC ? USE_ACTIVATES : USE_DECLARES);
    note_type(lowering, field->type, USE_DECLARES);
}

/* NULL unless it is a struct or an enum. */
static const struct type *value_type_of(struct lowering *lowering, const struct type *type)
{
    if (type->kind == TYPE_VARIABLE || type->kind == TYPE_METHOD_VARIABLE)
        type = concrete(lowering, type);
    return !type->primitive && type_is_value(type) ? concrete(lowering, type) : NULL;
}

static bool is_loaded_by_caller(struct lowering *lowering, const struct type *value)
{
    const struct signature *own = method_signature(lowering->method);
    for (uint32_t i = 0; i < own->parameters->count; i++) {
        if (value_type_of(lowering, own->parameters->items[i]) == value)
            return true;
    }
    return value == lowering->method->owner || value == value_type_of(lowering, own->result);
}

/* By the check of its layout, which unlike its handle runs no module initializer. */
static void load_value_type(struct lowering *lowering, const struct type *type)
{
    type = value_type_of(lowering, type);
    if (!type || is_loaded_by_caller(lowering, type))
        return;
    bool has_layout = type_definition(type) != lowering->variable_vector;
    need_symbol(lowering,
                (struct need){has_layout ? NEED_SAME_LAYOUT : NEED_TYPE_HANDLE, .type = type});
}

/* While the runtime prepares a callee, a collection finds its arguments by its signature. If that
 * had to load a type, it could wait for ever for a thread that it has stopped. */
void load_values_of_call(struct lowering *lowering, const struct signature *signature)
{
    if (lowering->target->whole_program)
        return;
    load_value_type(lowering, signature->result);
    for (uint32_t i = 0; i < signature->parameters->count; i++)
        load_value_type(lowering, signature->parameters->items[i]);
}

void loading_begin(struct lowering *lowering)
{
    lowering->loaded.count = lowering->dormant.count = 0;
    lowering->activated.count = lowering->tested.count = 0;
    note_type(lowering, lowering->method->owner, USE_DECLARES);
    note_types(lowering, lowering->method->arguments, USE_DECLARES);
    lowering->dormant.count = 0; /* these are active before the method is called */
}

static void tie_to(struct lowering *lowering, const struct assembly *assembly)
{
    const struct stamp *stamp = lowering->target->stamp_of(lowering->target->context, assembly);
    if (!stamp->method)
        lower_decline(lowering, "a dependency has no IL by which to recognize its build");
    VEC_EACH (other, &stamp->loads) {
        if (!assembly_set_has(&lowering->loaded, *other))
            lower_decline(lowering, "recognizing a dependency's build would load another early");
    }
    need_symbol(lowering,
                (struct need){NEED_SAME_BUILD, .number = stamp->hash, .method = stamp->method});
}

void loading_finish(struct lowering *lowering)
{
    VEC_EACH (assembly, &lowering->tested) {
        if (!assembly_set_has(&lowering->activated, *assembly))
            lower_decline(lowering, EARLY_INITIALIZER);
    }
    VEC_EACH (assembly, &lowering->loaded) {
        if (is_dependency(lowering, *assembly))
            tie_to(lowering, *assembly);
    }
}
