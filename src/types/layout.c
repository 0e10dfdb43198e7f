/* A type's fields are first measured, then placed in one of three ways. Explicit layout gives the
 * offsets. Sequential layout keeps the order, but the runtime ignores it where there are
 * references. Automatic layout sorts: references, then scalars from large to small, then structs.
 */
#include "types/layout.h"

#include "base/fatal.h"
#include "base/hash.h"
#include "types/layout_rules.h"
#include "types/system.h"

#include <uv.h>

enum {
    MOST_SIZE = (1 << 27) - 8, /* the runtime keeps an offset in 27 bits */
    DEFAULT_PACKING = 64,
};

static const char INVALID[] = "the runtime refuses the layout of a type";

struct layouts {
    uint32_t largest_vector_alignment;
    uv_mutex_t lock; /* over the arena */
    struct arena arena;
    struct map images; /* by assembly id */
};

struct member {
    uint32_t index; /* among all the fields of its type */
    enum element storage;
    const struct layout *inner; /* of a struct */
    uint32_t size, alignment;
    bool placed;
};

struct plan {
    struct layouts *layouts;
    const struct type *type;
    const struct metadata *file;
    bool is_value;
    const struct layout *base; /* NULL if the base has no fields by nature */
    bool foreign_base;
    struct class_layout_row declared;
    VEC(struct member) members;
    VEC(const struct field *) statics; /* those that the runtime gives room */
    uint32_t *offsets;
    uint64_t end;
    struct layout layout;
};

static const struct layout *layout_within(struct layouts *layouts, const struct type *type,
                                          unsigned depth);

struct layouts *layouts_new(uint32_t largest_vector_alignment)
{
    struct layouts *layouts = NEW(struct layouts);
    layouts->largest_vector_alignment = largest_vector_alignment;
    fatal_unless_made(uv_mutex_init(&layouts->lock));
    return layouts;
}

void layouts_free(struct layouts *layouts)
{
    uv_mutex_destroy(&layouts->lock);
    arena_free(&layouts->arena);
    map_free(&layouts->images);
    free(layouts);
}

void layouts_expect_image(struct layouts *layouts, const struct assembly *assembly)
{
    *map_slot(&layouts->images, assembly->id) = true;
}

static void *allocate(struct layouts *layouts, size_t count, size_t size)
{
    uv_mutex_lock(&layouts->lock);
    void *memory = arena_new(&layouts->arena, count, size);
    uv_mutex_unlock(&layouts->lock);
    return memory;
}

bool type_is_core(const struct type *type, const char *namespace, const char *name)
{
    type = type_definition(type);
    return type->kind == TYPE_NAMED && type->assembly == type->system->core && !type->enclosing &&
           !strcmp(type->name, name) && !strcmp(type->namespace, namespace);
}

static enum element find_storage(const struct type *type)
{
    switch (type->primitive) {
    case ELEMENT_NONE:
        break;
    case ELEMENT_STRING:
    case ELEMENT_OBJECT:
        return ELEMENT_CLASS;
    case ELEMENT_TYPEDBYREF:
        return ELEMENT_VALUETYPE;
    default:
        return type->primitive;
    }
    if (type->kind == TYPE_POINTER || type->kind == TYPE_FUNCTION_POINTER)
        return ELEMENT_I;
    if (type->kind == TYPE_BYREF)
        return ELEMENT_BYREF;
    if (type_is_reference(type))
        return ELEMENT_CLASS;
    if (!type_token(type))
        return ELEMENT_NONE;
    const struct type *underlying = type_enum_underlying(type);
    return underlying ? underlying->primitive : ELEMENT_VALUETYPE;
}

enum element storage_of(const struct type *type)
{
    enum element storage = type->known_storage;
    if (storage)
        return storage;
    storage = find_storage(type);
    /* What a missing type is taken for can change with the next signature that names it. */
    if (type->kind > TYPE_INSTANCE || type_token(type) || type == type_canon(type->system))
        REMEMBER(((struct type *)type)->known_storage, storage);
    return storage;
}

uint32_t storage_size(enum element storage)
{
    switch (storage) {
    case ELEMENT_BOOLEAN:
    case ELEMENT_I1:
    case ELEMENT_U1:
        return sizeof(uint8_t);
    case ELEMENT_CHAR:
    case ELEMENT_I2:
    case ELEMENT_U2:
        return sizeof(uint16_t);
    case ELEMENT_I4:
    case ELEMENT_U4:
    case ELEMENT_R4:
        return sizeof(uint32_t);
    default:
        return WORD_SIZE;
    }
}

enum static_block static_block_of(const struct field *field)
{
    enum element storage = storage_of(field->type);
    bool is_reference = storage == ELEMENT_CLASS || storage == ELEMENT_VALUETYPE;
    if (metadata_find_attribute(type_metadata(field->owner), field->token, "System",
                                "ThreadStaticAttribute"))
        return is_reference ? STATICS_THREAD_REFERENCES : STATICS_THREAD_PLAIN;
    return is_reference ? STATICS_REFERENCES : STATICS_PLAIN;
}

/* ---- Measuring */

static const char *measure_base(struct plan *plan, unsigned depth)
{
    const struct type *base = type_base(plan->type);
    if (plan->is_value || !base || base->primitive == ELEMENT_OBJECT)
        return NULL;
    plan->base = layout_within(plan->layouts, base, depth + 1);
    plan->layout.spans_assemblies = plan->foreign_base =
        type_assembly(base) != type_assembly(plan->type) || plan->base->spans_assemblies;
    plan->layout.self_contained = !plan->foreign_base && plan->base->self_contained;
    plan->layout.settled_size = plan->layout.self_contained ? UINT32_MAX : 0;
    plan->layout.has_references = plan->base->has_references;
    plan->end = plan->base->is_empty ? 0 : plan->base->size;
    return plan->base->problem;
}

static bool is_foreign_value(const struct plan *plan, const struct type *type)
{
    return !type->primitive && type_is_value(type) &&
           type_assembly(type) != type_assembly(plan->type);
}

static const char *measure_member(struct plan *plan, const struct field *field, unsigned depth)
{
    struct layout *layout = &plan->layout;
    struct member member = {field->token - layout->first_field, storage_of(field->type)};
    if (member.storage == ELEMENT_NONE || member.storage == ELEMENT_VOID)
        return "a type is missing";
    member.size = member.alignment = storage_size(member.storage);
    if (member.storage == ELEMENT_VALUETYPE) {
        member.inner = layout_within(plan->layouts, field->type, depth + 1);
        if (member.inner->problem)
            return member.inner->problem;
        member.size = member.inner->size;
        member.alignment = member.inner->alignment;
        layout->has_references |= member.inner->has_references;
        layout->has_byrefs |= member.inner->has_byrefs;
        layout->is_simd |= member.inner->is_simd;
        layout->self_contained &= member.inner->self_contained;
        layout->spans_assemblies |=
            member.inner->spans_assemblies || is_foreign_value(plan, field->type);
    }
    layout->has_references |= member.storage == ELEMENT_CLASS;
    layout->has_byrefs |= member.storage == ELEMENT_BYREF;
    if (is_foreign_value(plan, field->type)) {
        layout->self_contained = false;
        if (!member.inner)
            layout->settled_size = 0;
    }
    vec_push(&plan->members, member);
    return NULL;
}

static const char *measure_field(struct plan *plan, uint32_t token, unsigned depth)
{
    uint32_t flags = metadata_field(plan->file, token).flags;
    if ((flags & FIELD_ATTR_STATIC) && (flags & (FIELD_ATTR_LITERAL | FIELD_ATTR_HAS_RVA)))
        return NULL;
    const struct field *field = field_at(plan->type, token);
    if (!field)
        return "a field is malformed";
    if (!(flags & FIELD_ATTR_STATIC))
        return measure_member(plan, field, depth);
    vec_push(&plan->statics, field);
    return NULL;
}

/* ---- Placing */

static void place(struct plan *plan, struct member *member, uint32_t alignment)
{
    plan->end = align_up(plan->end, alignment);
    plan->offsets[member->index] = plan->end;
    plan->end += member->size;
    member->placed = true;
}

static struct member *next_scalar(struct plan *plan, uint32_t size)
{
    VEC_EACH (member, &plan->members) {
        if (!member->placed && !member->inner && member->size == size)
            return member;
    }
    return NULL;
}

/* Small fields fill the rest of the base's last word, as long as a larger one waits for that. */
static void fill_gap(struct plan *plan)
{
    for (uint32_t size = 1; size < WORD_SIZE; size *= 2) {
        if (plan->end % (2 * size) == 0)
            continue;
        uint32_t larger = 2 * size;
        while (larger <= WORD_SIZE && !next_scalar(plan, larger))
            larger *= 2;
        while (size && !next_scalar(plan, size))
            size /= 2;
        if (larger > WORD_SIZE || !size)
            return;
        place(plan, next_scalar(plan, size), size);
    }
}

static void place_scalars(struct plan *plan)
{
    VEC_EACH (member, &plan->members) {
        if (member->storage == ELEMENT_CLASS)
            place(plan, member, WORD_SIZE);
    }
    for (uint32_t size = WORD_SIZE; size; size /= 2) {
        VEC_EACH (member, &plan->members) {
            if (!member->placed && !member->inner && member->size == size)
                place(plan, member, size);
        }
    }
}

static void place_automatically(struct plan *plan)
{
    struct layout *layout = &plan->layout;
    if (plan->foreign_base && (pe_is_ready_to_run(&plan->file->pe) ||
                               map_get(&plan->layouts->images, type_assembly(plan->type)->id)))
        plan->end = align_up(plan->end, WORD_SIZE);
    fill_gap(plan);
    place_scalars(plan);
    if (!layout->self_contained)
        layout->settled_size = MIN_OF(layout->settled_size, plan->end);
    uint32_t largest = 1;
    VEC_EACH (member, &plan->members) {
        uint32_t alignment =
            member->inner && !member->inner->has_references ? member->alignment : WORD_SIZE;
        if (member->inner)
            place(plan, member, alignment);
        largest = MAX_OF(largest, alignment);
    }
    if (!plan->is_value)
        return;
    layout->alignment = layout->has_references ? WORD_SIZE : largest;
    if (plan->end <= WORD_SIZE) {
        for (layout->alignment = 1; layout->alignment < plan->end;)
            layout->alignment *= 2;
    }
    plan->end = align_up(MAX_OF(plan->end, 1), layout->alignment);
}

static void place_as_declared(struct plan *plan, bool is_explicit)
{
    struct layout *layout = &plan->layout;
    uint32_t packing = plan->declared.packing_size ? plan->declared.packing_size : DEFAULT_PACKING;
    uint64_t start = plan->end, extent = start;
    layout->alignment = plan->base ? MIN_OF(plan->base->alignment, packing) : 1;
    VEC_EACH (member, &plan->members) {
        uint32_t alignment = MIN_OF(member->alignment, packing);
        if (is_explicit) {
            struct token_range rows =
                metadata_find(plan->file, TABLE_FIELD_LAYOUT, COLUMN(field_layout, field),
                              layout->first_field + member->index);
            if (rows.first == rows.end)
                layout->problem = INVALID;
            plan->end = start + metadata_field_layout(plan->file, rows.first).offset;
        }
        place(plan, member, is_explicit ? 1 : alignment);
        extent = MAX_OF(extent, plan->end);
        layout->alignment = MAX_OF(layout->alignment, alignment);
    }
    plan->end = plan->declared.class_size ? MAX_OF(extent, start + plan->declared.class_size)
                                          : align_up(extent, layout->alignment);
    if (layout->has_references || layout->has_byrefs)
        plan->end = align_up(plan->end, WORD_SIZE);
    layout->is_empty = plan->end == 0;
    plan->end = MAX_OF(plan->end, 1);
    layout->in_order = !is_explicit;
    if (!layout->self_contained)
        layout->settled_size = 0;
}

static void place_instance_fields(struct plan *plan)
{
    struct token_range rows = metadata_find(plan->file, TABLE_CLASS_LAYOUT,
                                            COLUMN(class_layout, parent), type_token(plan->type));
    if (rows.first != rows.end)
        plan->declared = metadata_class_layout(plan->file, rows.first);
    uint32_t kind = type_flags(plan->type) & TYPE_ATTR_LAYOUT_MASK;
    if (kind == TYPE_ATTR_LAYOUT_MASK)
        plan->layout.problem = "a type has an unknown kind of layout";
    else if (!layout_declaration_is_valid(plan->type, plan->declared))
        plan->layout.problem = INVALID;
    else if (kind == TYPE_ATTR_EXPLICIT_LAYOUT && plan->base)
        plan->layout.problem = "a class with explicit layout has a base class";
    else if (kind == TYPE_ATTR_EXPLICIT_LAYOUT)
        place_as_declared(plan, true);
    else if (kind && !plan->layout.has_references && (!plan->base || plan->base->in_order))
        place_as_declared(plan, false);
    else
        place_automatically(plan);
}

/* Each block holds its boxes first, then its references; or its scalars from large to small. */
static void place_statics(struct plan *plan)
{
    enum { BOXES = 2 * WORD_SIZE };
    uint32_t ends[] = {[STATICS_THREAD_PLAIN] = THREAD_STATICS_START, THREAD_STATICS_START};
    for (uint32_t rank = BOXES; rank; rank /= 2) {
        VEC_EACH (each, &plan->statics) {
            const struct field *field = *each;
            enum element storage = storage_of(field->type);
            if (storage == ELEMENT_NONE)
                plan->layout.problem = "a type is missing";
            if (storage != ELEMENT_VALUETYPE && is_foreign_value(plan, field->type))
                plan->layout.has_settled_statics = false;
            if (rank != (storage == ELEMENT_VALUETYPE ? BOXES : storage_size(storage)))
                continue;
            uint32_t *end = &ends[static_block_of(field)];
            plan->offsets[field->token - plan->layout.first_field] = *end;
            *end += storage_size(storage);
        }
    }
}

/* ---- Values */

static void apply_special_rules(struct plan *plan)
{
    static const char *const HARDWARE[] = {"Vector64`1", "Vector128`1", "Vector256`1",
                                           "Vector512`1"};
    struct layout *layout = &plan->layout;
    for (size_t i = 0; i < COUNT_OF(HARDWARE); i++) {
        if (type_is_core(plan->type, "System.Runtime.Intrinsics", HARDWARE[i])) {
            layout->alignment = MIN_OF(plan->end, plan->layouts->largest_vector_alignment);
            layout->is_simd = true;
        }
    }
    if (type_is_core(plan->type, "System", "Int128") ||
        type_is_core(plan->type, "System", "UInt128") ||
        type_is_core(plan->type, "System.Numerics", "Decimal128"))
        layout->alignment = plan->end;
    if (type_is_core(plan->type, "System.Numerics", "Vector`1"))
        layout->problem = "the size of Vector<T> depends on the processor";

    uint32_t attribute =
        metadata_find_attribute(plan->file, type_token(plan->type),
                                "System.Runtime.CompilerServices", "InlineArrayAttribute");
    if (!attribute)
        return;
    struct cursor value = cursor_over(
        metadata_blob(plan->file, metadata_custom_attribute(plan->file, attribute).value), 0);
    cursor_skip(&value, sizeof(uint16_t));
    layout->repeats = cursor_u32(&value);
    if (!layout->repeats || layout->repeats > MOST_SIZE || plan->members.count != 1)
        layout->problem = INVALID;
    plan->end *= layout->repeats;
}

static void map_words(struct plan *plan)
{
    struct layout *layout = &plan->layout;
    if (!layout->has_references && !layout->has_byrefs)
        return;
    uint8_t *words = allocate(plan->layouts, align_up(layout->size, WORD_SIZE) / WORD_SIZE, 1);
    for (uint32_t start = 0; start < layout->size; start += layout->size / layout->repeats) {
        VEC_EACH (member, &plan->members) {
            uint32_t offset = start + plan->offsets[member->index];
            uint8_t own = member->storage == ELEMENT_CLASS   ? WORD_REFERENCE
                          : member->storage == ELEMENT_BYREF ? WORD_BYREF
                                                             : WORD_PLAIN;
            const uint8_t *inner = member->inner ? member->inner->words : own ? &own : NULL;
            for (uint32_t i = 0; inner && i < member->size / WORD_SIZE; i++)
                words[offset / WORD_SIZE + i] |= inner[i];
        }
    }
    layout->words = words;
}

static const char *compute(struct plan *plan, unsigned depth)
{
    struct layout *layout = &plan->layout;
    if (!type_token(plan->type))
        return "a type is missing";
    if (depth > TYPE_MOST_DEPTH)
        return INVALID;
    plan->file = type_metadata(plan->type);
    plan->is_value = type_is_value(plan->type);
    struct token_range fields = metadata_fields_of(plan->file, type_token(plan->type));
    layout->first_field = fields.first;
    layout->offsets = plan->offsets =
        allocate(plan->layouts, fields.end - fields.first, sizeof(uint32_t));
    const char *problem = measure_base(plan, depth);
    for (uint32_t token = fields.first; !problem && token < fields.end; token++)
        problem = measure_field(plan, token, depth);
    if (problem)
        return problem;
    place_instance_fields(plan);
    place_statics(plan);
    if (plan->is_value)
        apply_special_rules(plan);
    if (layout->problem || plan->end > MOST_SIZE)
        return layout->problem ? layout->problem : "a type is too large";
    layout->size = plan->end;
    if (!layout_fields_are_valid(plan->layouts, plan->type, layout))
        return INVALID;
    if (plan->is_value)
        map_words(plan);
    return layout->problem;
}

static const struct layout *layout_within(struct layouts *layouts, const struct type *type,
                                          unsigned depth)
{
    _Atomic(void *) *known = &((struct type *)type)->layout;
    struct layout *layout = atomic_load_explicit(known, memory_order_acquire);
    if (layout)
        return layout;
    struct plan plan = {layouts, type};
    plan.layout = (struct layout){.alignment = 1,
                                  .self_contained = true,
                                  .settled_size = UINT32_MAX,
                                  .repeats = 1,
                                  .has_settled_statics = true};
    const char *problem = compute(&plan, depth);
    vec_free(&plan.members);
    vec_free(&plan.statics);
    layout = allocate(layouts, 1, sizeof *layout);
    *layout = problem ? (struct layout){problem, problem == INVALID} : plan.layout;
    void *earlier = NULL;
    return atomic_compare_exchange_strong(known, &earlier, layout) ? layout : earlier;
}

const struct layout *layout_of(struct layouts *layouts, const struct type *type)
{
    return layout_within(layouts, type, 0);
}

bool type_is_nullable(const struct type *type)
{
    return type->kind == TYPE_INSTANCE && type_is_core(type, "System", "Nullable`1");
}

bool type_is_byref_like(const struct type *type)
{
    return !type->primitive && type_token(type) &&
           metadata_find_attribute(type_metadata(type), type_token(type),
                                   "System.Runtime.CompilerServices", "IsByRefLikeAttribute");
}
