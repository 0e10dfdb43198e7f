/* Finds the overrides that can run, and gives each selector a slot. */
#include "aot/native/heap/heap.h"
#include "types/overrides.h"

struct override {
    struct described *described;
    struct atom *atom;
};

struct selector {
    const struct method *method;
    uint32_t position, order, slot;
    VEC(struct override) overrides;
    struct {
        const struct type *type;
        const struct method *method;
        struct atom *atom; /* if it depends on that method alone */
    } latest;              /* implementation */
};

typedef VEC(struct described *) described_vec;
typedef VEC(struct selector *) selector_vec;

/* All that concerns one generic definition, or one plain type, so that types and selectors that
 * have nothing to do with each other never meet. All arrays are one family. */
struct family {
    described_vec members;     /* its instances */
    described_vec descendants; /* what has instances and derives from a member */
    selector_vec selectors;
};

struct dispatch {
    size_t examined; /* of the marked atoms */
    bool is_final;
    struct map described_by_type, families_by_type, selectors_by_method;
    described_vec described;
    selector_vec selectors;
    VEC(struct family *) families;
};

static uint64_t family_key(const struct type *type)
{
    return type_is_array(type) ? UINT64_MAX : type_definition(type)->id;
}

static struct family *family_of(struct dispatch *dispatch, const struct type *type)
{
    uint64_t *known = map_slot(&dispatch->families_by_type, family_key(type));
    if (!*known) {
        vec_push(&dispatch->families, NEW(struct family));
        *known = (uintptr_t)*vec_last(&dispatch->families);
    }
    return (struct family *)*known;
}

static void find_ancestry(const struct program *program, const struct type *type,
                          type_vec *ancestry)
{
    if (type->kind == TYPE_NAMED && type_arity(type))
        return;
    for (const struct type *each = type; each && ancestry->count < TYPE_MOST_PARTS;
         each = type_base(each))
        vec_push(ancestry, each);
    type_collect_interfaces(type, true, ancestry);
    if (type->kind != TYPE_VECTOR)
        return;
    const struct type_list *element = type_list_of(program->system, &type->element, 1);
    static const char *const LISTS[] = {"IList`1", "IReadOnlyList`1"};
    for (size_t i = 0; i < COUNT_OF(LISTS); i++) {
        const struct type *list =
            type_instance(core_type(program, "System.Collections.Generic", LISTS[i]), element);
        if (!list)
            continue;
        vec_push(ancestry, list);
        type_collect_interfaces(list, false, ancestry);
    }
}

/* Whether an earlier ancestor is of the same family, as in IEquatable<A>, IEquatable<B>. */
static bool repeats_family(const type_vec *ancestry, const struct type *const *ancestor)
{
    if ((*ancestor)->kind != TYPE_INSTANCE)
        return false;
    for (const struct type **earlier = ancestry->items; earlier < ancestor; earlier++)
        if (family_key(*earlier) == family_key(*ancestor))
            return true;
    return false;
}

/* type_is_assignable, from the ancestry that is at hand. */
static bool converts_to(const struct described *described, const struct type *target)
{
    if (type_is_array(described->type))
        return type_is_assignable(described->type, target);
    VEC_EACH (ancestor, &described->ancestry)
        if (*ancestor == target || type_is_variant_of(*ancestor, target))
            return true;
    return false;
}

static struct described *describe(struct program *program, const struct type *type)
{
    struct dispatch *dispatch = program->managed;
    struct described *described = (void *)map_get(&dispatch->described_by_type, type->id);
    if (described)
        return described;
    described = NEW(struct described);
    described->type = type;
    find_ancestry(program, type, &described->ancestry);
    *map_slot(&dispatch->described_by_type, type->id) = (uintptr_t)described;
    vec_push(&dispatch->described, described);
    struct family *family = family_of(dispatch, type);
    vec_push(&family->members, described);
    return described;
}

/* A type is often met right after its base type, and then need not be searched up to the root. */
static const struct method *implementation_in(const struct type *type, struct selector *selector)
{
    const struct method *method = selector->latest.method;
    if (!method || type_is_interface(selector->method->owner) ||
        type_base(type) != selector->latest.type ||
        !method_is_inherited(type, selector->method, method))
        method = method_implementation(type, selector->method);
    if (method != selector->latest.method)
        selector->latest.atom = NULL;
    selector->latest.type = type;
    return selector->latest.method = method;
}

/* Only assemblies that do not fit together can leave a method without an implementation. */
static struct atom *override_atom(struct program *program, const struct type *type,
                                  struct selector *selector)
{
    struct worker *worker = program->workers;
    if (type_is_core(selector->method->owner, "System", "Delegate") &&
        selector->method == multicast_selector(program))
        return multicast_atom(worker, type);
    const struct method *method = implementation_in(type, selector);
    if (selector->latest.atom)
        return selector->latest.atom;
    if (!method || (method_row(method).flags & METHOD_ATTR_ABSTRACT))
        return raise_atom(worker, NATIVE_NULL_REFERENCE);
    if (type_is_core(method->owner, "System", "ValueType") && strcmp(method->name, "ToString") != 0)
        return fieldwise_atom(worker, type, method);
    return selector->latest.atom = type_is_value(method->owner) ? unboxing_atom(worker, method)
                                                                : method_atom(worker, method);
}

static void match(struct program *program, struct described *described, struct selector *selector)
{
    if (!converts_to(described, selector->method->owner))
        return;
    struct atom *atom = override_atom(program, described->type, selector);
    vec_push(&selector->overrides, {described, atom});
    program_mark(program, atom, selector->position, "an override of");
}

static void add_selector(struct program *program, const struct atom *atom)
{
    struct dispatch *dispatch = program->managed;
    struct selector *selector = NEW(struct selector);
    *selector = (struct selector){atom->key.method, atom->position, dispatch->selectors.count};
    *map_slot(&dispatch->selectors_by_method, selector->method->id) = (uintptr_t)selector;
    vec_push(&dispatch->selectors, selector);
    struct family *family = family_of(dispatch, selector->method->owner);
    vec_push(&family->selectors, selector);
    VEC_EACH (described, &family->descendants)
        match(program, *described, selector);
}

static void add_finalizer(struct program *program, struct described *described)
{
    const struct type *object = type_primitive(program->system, ELEMENT_OBJECT);
    const struct method *finalizer =
        method_implementation(described->type, method_find(object, "Finalize", NULL));
    if (!finalizer || finalizer->owner == object || type_is_value(described->type))
        return;
    described->finalizer = method_atom(program->workers, finalizer);
    program_mark(program, described->finalizer, described->position,
                 "the finalizer of an object made by");
}

static void add_instances(struct program *program, const struct atom *atom)
{
    struct described *described = describe(program, atom->key.type);
    described->has_instances = true;
    described->position = atom->position;
    add_finalizer(program, described);
    VEC_EACH (ancestor, &described->ancestry) {
        if (repeats_family(&described->ancestry, ancestor))
            continue;
        struct family *family = family_of(program->managed, *ancestor);
        vec_push(&family->descendants, described);
        VEC_EACH (selector, &family->selectors)
            match(program, described, *selector);
    }
}

static int most_overridden_first(const void *a, const void *b)
{
    const struct selector *left = *(struct selector *const *)a,
                          *right = *(struct selector *const *)b;
    int order = ORDER_OF(right->overrides.count, left->overrides.count);
    return order ? order : ORDER_OF(left->order, right->order);
}

static bool is_taken(const struct described *described, uint32_t slot)
{
    return slot < described->methods.count && described->methods.items[slot];
}

/* The lowest slot that is free in every type that has the selector. Unrelated ones share slots. */
static void place(struct selector *selector)
{
    uint32_t slot = 0;
    for (size_t agreed = 0, i = 0; agreed < selector->overrides.count; i++) {
        const struct described *described =
            selector->overrides.items[i % selector->overrides.count].described;
        uint32_t gap = MAX_OF(slot, described->first_gap);
        while (is_taken(described, gap))
            gap++;
        agreed = gap == slot ? agreed + 1 : 1;
        slot = gap;
    }
    selector->slot = slot;
    VEC_EACH (override, &selector->overrides) {
        struct described *described = override->described;
        vec_resize(&described->methods, MAX_OF(described->methods.count, slot + 1));
        described->methods.items[slot] = override->atom;
        while (is_taken(described, described->first_gap))
            described->first_gap++;
    }
}

static void finish(struct program *program)
{
    struct dispatch *dispatch = program->managed;
    vec_sort(&dispatch->selectors, most_overridden_first);
    VEC_EACH (selector, &dispatch->selectors)
        place(*selector);
    dispatch->is_final = true;
    VEC_EACH (atom, &program->marked) {
        const struct atom_kind *kind = (*atom)->key.kind;
        if (kind == &TYPE_ATOM || kind == &SLOT_ATOM || kind == &DISPATCH_ATOM ||
            kind == &MODULE_ATOM)
            atom_build(program->workers, *atom);
    }
}

void dispatch_mark(struct program *program)
{
    if (!program->managed)
        program->managed = NEW(struct dispatch);
    struct dispatch *dispatch = program->managed;
    for (; dispatch->examined < program->built; dispatch->examined++) {
        const struct atom *atom = program->marked.items[dispatch->examined];
        if (atom->key.kind == &TYPE_ATOM)
            describe(program, atom->key.type);
        else if (atom->key.kind == &NEW_ATOM)
            add_instances(program, atom);
        else if (atom->key.kind == &SLOT_ATOM)
            add_selector(program, atom);
    }
    if (program->built == program->marked.count)
        finish(program);
}

const struct described *final_description(const struct program *program, const struct type *type)
{
    const struct dispatch *dispatch = program->managed;
    return dispatch && dispatch->is_final ? (void *)map_get(&dispatch->described_by_type, type->id)
                                          : NULL;
}

uint32_t slot_offset(const struct program *program, const struct method *method)
{
    const struct dispatch *dispatch = program->managed;
    if (!dispatch || !dispatch->is_final)
        return 0;
    const struct selector *selector = (void *)map_get(&dispatch->selectors_by_method, method->id);
    return offsetof(struct native_type, methods) + selector->slot * IR_WORD;
}

void find_supertypes(const struct program *program, const struct described *described,
                     type_vec *found)
{
    const struct dispatch *dispatch = program->managed;
    VEC_EACH (ancestor, &described->ancestry) {
        const struct family *family =
            (void *)map_get(&dispatch->families_by_type, family_key(*ancestor));
        bool is_base = *ancestor != described->type && !type_is_interface(*ancestor);
        if (!family || is_base || repeats_family(&described->ancestry, ancestor))
            continue;
        VEC_EACH (member, &family->members)
            if (*member != described && converts_to(described, (*member)->type))
                vec_push(found, (*member)->type);
    }
}

void dispatch_free(struct program *program)
{
    struct dispatch *dispatch = program->managed;
    if (!dispatch)
        return;
    VEC_EACH (described, &dispatch->described) {
        vec_free(&(*described)->ancestry);
        vec_free(&(*described)->methods);
        free(*described);
    }
    VEC_EACH (selector, &dispatch->selectors) {
        vec_free(&(*selector)->overrides);
        free(*selector);
    }
    VEC_EACH (family, &dispatch->families) {
        vec_free(&(*family)->members);
        vec_free(&(*family)->descendants);
        vec_free(&(*family)->selectors);
        free(*family);
    }
    vec_free(&dispatch->described);
    vec_free(&dispatch->selectors);
    vec_free(&dispatch->families);
    map_free(&dispatch->described_by_type);
    map_free(&dispatch->families_by_type);
    map_free(&dispatch->selectors_by_method);
    free(dispatch);
}
