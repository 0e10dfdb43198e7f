/* Type descriptors. One atom holds the structure, its slots, its supertypes and its references. */
#include "aot/native/heap/heap.h"

void refer_at(struct worker *worker, size_t offset, struct atom *target, size_t addend)
{
    vec_push(&worker->relocations, {offset, RELOCATION_ADDRESS, (int32_t)addend, &target->symbol});
}

uint32_t field_offset(struct program *program, const struct type *owner, const char *name)
{
    const struct field *field = field_find(owner, name, NULL);
    return OBJECT_HEADER_SIZE + layout_offset(layout_of(program->layouts, owner), field);
}

static uint32_t stored_size(struct program *program, const struct type *type)
{
    enum element storage = storage_of(type);
    return storage == ELEMENT_VALUETYPE ? layout_of(program->layouts, type)->size
                                        : storage_size(storage);
}

void find_references(struct program *program, const struct type *type, uint32_t offset,
                     u32_vec *found)
{
    enum element storage = storage_of(type);
    if (storage == ELEMENT_CLASS)
        vec_push(found, offset);
    const struct layout *layout =
        storage == ELEMENT_VALUETYPE ? layout_of(program->layouts, type) : NULL;
    for (uint32_t word = 0; layout && layout->words && word < layout->size / IR_WORD; word++)
        if (layout->words[word] == WORD_REFERENCE)
            vec_push(found, offset + word * IR_WORD);
}

static void find_class_references(struct program *program, const struct type *type, u32_vec *found)
{
    for (; type; type = type_base(type)) {
        const struct layout *layout = layout_of(program->layouts, type);
        for (const struct field *field = NULL; (field = field_next_instance(type, field));)
            find_references(program, field->type, OBJECT_HEADER_SIZE + layout_offset(layout, field),
                            found);
    }
}

const char *instance_problem(struct program *program, const struct type *type)
{
    if (type_missing_part(type) || (type->kind == TYPE_NAMED && type_arity(type)))
        return LOWER_MISSING;
    if (!type_is_array(type))
        return layout_of(program->layouts, type)->problem;
    if (storage_of(type->element) != ELEMENT_VALUETYPE)
        return NULL;
    const struct layout *layout = layout_of(program->layouts, type->element);
    return layout->size > NATIVE_COMPONENT_SIZE ? "its elements are larger than 65,535 bytes"
                                                : layout->problem;
}

static uint32_t object_size_for(uint32_t contents)
{
    return MAX_OF(align_up(NATIVE_HEADER_SIZE + OBJECT_HEADER_SIZE + contents, IR_WORD),
                  NATIVE_LEAST_OBJECT_SIZE);
}

static void measure_value(struct program *program, const struct type *type,
                          struct native_type *made, u32_vec *references)
{
    made->value_size = stored_size(program, type);
    made->base_size = object_size_for(made->value_size);
    find_references(program, type, OBJECT_HEADER_SIZE, references);
    if (type_is_nullable(type))
        made->value_offset = field_offset(program, type, "value") - OBJECT_HEADER_SIZE;
}

static void measure(struct program *program, const struct type *type, struct native_type *made,
                    u32_vec *references)
{
    if (type_is_array(type)) {
        uint32_t bounds = type->kind == TYPE_ARRAY ? 2 * type->number : 0;
        made->flags |= NATIVE_HAS_COMPONENTS | stored_size(program, type->element);
        made->base_size = NATIVE_VECTOR_BASE_SIZE + bounds * sizeof(int32_t);
        find_references(program, type->element, 0, references);
    } else if (type->primitive == ELEMENT_STRING) {
        made->flags |= NATIVE_HAS_COMPONENTS | sizeof(uint16_t);
        made->base_size = NATIVE_STRING_BASE_SIZE;
    } else if (type_is_value(type)) {
        measure_value(program, type, made, references);
    } else {
        made->base_size = object_size_for(layout_of(program->layouts, type)->size);
        find_class_references(program, type, references);
    }
}

static void classify(const struct type *type, struct native_type *made)
{
    if (type_is_array(type)) {
        made->flags = type->kind == TYPE_VECTOR ? NATIVE_VECTOR : NATIVE_ARRAY;
    } else if (!type_is_value(type)) {
        made->flags = type_is_interface(type) ? NATIVE_INTERFACE : 0;
    } else if (type_enum_underlying(type)) {
        made->flags = NATIVE_ENUM;
        made->storage = type_enum_underlying(type)->primitive;
    } else if (type->primitive && type->primitive != ELEMENT_VOID) {
        made->flags = NATIVE_PRIMITIVE;
        made->storage = type->primitive;
    } else {
        made->flags = type_is_nullable(type) ? NATIVE_NULLABLE : NATIVE_STRUCT;
        if (type_is_byref_like(type))
            made->flags |= NATIVE_BYREF_LIKE;
    }
    if (!type_is_array(type) && type_arity(type))
        made->flags |=
            type->kind == TYPE_INSTANCE ? NATIVE_GENERIC_INSTANCE : NATIVE_GENERIC_DEFINITION;
}

/* `made` goes at the start of the atom, where room has been left. */
static void finish_descriptor(struct worker *worker, struct native_type *made,
                              const u32_vec *references)
{
    made->reference_count = references->count;
    if (references->count) {
        made->flags |= NATIVE_HAS_REFERENCES;
        refer_at(worker, offsetof(struct native_type, references), worker->atom,
                 worker->bytes.size);
    }
    buffer_append(&worker->bytes, references->items, references->count * sizeof(uint32_t));
    memcpy(worker->bytes.data, made, sizeof *made);
    atom_set(worker, SECTION_POINTERS, IR_WORD);
}

static void refer_to_relatives(struct worker *worker, const struct type *type)
{
    const struct type *parent =
        type_is_interface(type) ? type_primitive(type->system, ELEMENT_OBJECT) : type_base(type);
    if (parent && !(parent->traits & HAS_VARIABLES))
        refer_at(worker, offsetof(struct native_type, parent), type_atom(worker, parent), 0);
    if (type_is_array(type))
        refer_at(worker, offsetof(struct native_type, element), type_atom(worker, type->element),
                 0);
    if (type_is_nullable(type)) {
        const struct type *value = type->arguments->items[0];
        refer_at(worker, offsetof(struct native_type, element), type_atom(worker, value), 0);
        add_companion(worker, new_atom(worker, value));
    }
    if (type_enum_underlying(type) && !instance_problem(worker->program, type)) {
        refer_at(worker, offsetof(struct native_type, enum_names), enum_names_atom(worker, type),
                 NATIVE_HEADER_SIZE);
        add_companion(worker, new_atom(worker, type)); /* Enum.ToObject boxes by descriptor */
    }
    refer_at(worker, offsetof(struct native_type, reflected), type_object_atom(worker, type),
             NATIVE_HEADER_SIZE);
    refer_at(worker, offsetof(struct native_type, name), type_name_atom(worker, type, false),
             NATIVE_HEADER_SIZE);
    refer_at(worker, offsetof(struct native_type, short_name), type_name_atom(worker, type, true),
             NATIVE_HEADER_SIZE);
}

static void append_tables(struct worker *worker, const struct described *described,
                          struct native_type *made)
{
    if (described->finalizer) {
        made->flags |= NATIVE_HAS_FINALIZER;
        refer_at(worker, offsetof(struct native_type, finalize), described->finalizer, 0);
    }
    VEC_EACH (method, &described->methods) {
        if (*method)
            append_reference(worker, RELOCATION_ADDRESS, *method, 0);
        else
            buffer_u64(&worker->bytes, 0);
    }
    AUTO_VEC type_vec supertypes = {0};
    find_supertypes(worker->program, described, &supertypes);
    made->supertype_count = supertypes.count;
    if (supertypes.count)
        refer_at(worker, offsetof(struct native_type, supertypes), worker->atom,
                 worker->bytes.size);
    VEC_EACH (supertype, &supertypes)
        append_reference(worker, RELOCATION_ADDRESS, type_atom(worker, *supertype), 0);
}

static void fill_type(struct worker *worker, struct atom *atom)
{
    const struct type *type = atom->key.type;
    const struct described *described = final_description(worker->program, type);
    struct native_type made = {0};
    AUTO_VEC u32_vec references = {0};
    buffer_zeros(&worker->bytes, sizeof made);
    refer_to_relatives(worker, type);
    classify(type, &made);
    if (described) {
        append_tables(worker, described, &made);
        if (described->has_instances ||
            (type_is_nullable(type) && !instance_problem(worker->program, type)))
            measure(worker->program, type, &made, &references);
    }
    finish_descriptor(worker, &made, &references);
}

const struct atom_kind TYPE_ATOM = {.fill = fill_type, .label = "type "};

struct atom *type_atom(struct worker *worker, const struct type *type)
{
    return atom_of(worker, (struct atom_key){&TYPE_ATOM, .type = type});
}

static void fill_thread_static(struct worker *worker, struct atom *atom)
{
    const struct type *type = atom->key.field->type;
    struct native_type made = {.base_size = object_size_for(stored_size(worker->program, type))};
    AUTO_VEC u32_vec references = {0};
    find_references(worker->program, type, OBJECT_HEADER_SIZE, &references);
    buffer_zeros(&worker->bytes, sizeof made);
    finish_descriptor(worker, &made, &references);
}

struct atom *thread_static_atom(struct worker *worker, const struct field *field)
{
    static const struct atom_kind THREAD_STATIC = {.fill = fill_thread_static,
                                                   .label = "holder of "};
    return atom_of(worker, (struct atom_key){&THREAD_STATIC, .field = field});
}
