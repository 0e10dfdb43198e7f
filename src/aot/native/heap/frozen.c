/* Objects that the compiler makes. They are writable, since `lock` uses an object's header, but
 * they refer only to each other, so the collector never looks at them. */
#include "aot/native/heap/heap.h"
#include "base/text.h"

void begin_frozen(struct worker *worker, const struct type *type)
{
    buffer_zeros(&worker->bytes, NATIVE_HEADER_SIZE);
    append_reference(worker, RELOCATION_ADDRESS, type_atom(worker, type), 0);
    add_companion(worker, new_atom(worker, type));
}

static void append_instance(struct worker *worker, const struct type *type)
{
    begin_frozen(worker, type);
    buffer_zeros(&worker->bytes,
                 align_up(layout_of(worker->program->layouts, type)->size + 1, IR_WORD));
}

/* Within the atom of an object that starts it. */
static size_t place_of(struct worker *worker, const struct type *type, const char *field)
{
    return NATIVE_HEADER_SIZE + field_offset(worker->program, type, field);
}

ir_value frozen_reference(struct worker *worker, struct atom *atom)
{
    struct ir_function *function = function_of(worker);
    return ir_move(function, IR_REF,
                   ir_address_of(function, ir_at(atom_address(worker, atom), NATIVE_HEADER_SIZE)));
}

static void fill_singleton(struct worker *worker, struct atom *atom)
{
    append_instance(worker, atom->key.type);
    atom_set(worker, SECTION_DATA, IR_WORD);
}

struct atom *singleton_atom(struct worker *worker, const struct type *type)
{
    static const struct atom_kind SINGLETON = {.fill = fill_singleton, .label = "the one "};
    return atom_of(worker, (struct atom_key){&SINGLETON, .type = type});
}

static void fill_type_object(struct worker *worker, struct atom *atom)
{
    const struct type *runtime_type = core_type(worker->program, "System", "RuntimeType");
    append_instance(worker, runtime_type);
    refer_at(worker, place_of(worker, runtime_type, "m_handle"), type_atom(worker, atom->key.type),
             0);
    atom_set(worker, SECTION_DATA, IR_WORD);
}

struct atom *type_object_atom(struct worker *worker, const struct type *type)
{
    static const struct atom_kind TYPE_OBJECT = {.fill = fill_type_object, .label = "typeof "};
    return atom_of(worker, (struct atom_key){&TYPE_OBJECT, .type = type});
}

struct atom *text_atom(struct worker *worker, const char *utf8)
{
    AUTO(buffer_free) struct buffer utf16 = {0};
    text_to_utf16(&utf16, utf8);
    return string_atom(worker, buffer_bytes(&utf16));
}

/* ---- The names of types, as reflection spells them */

static void spell_definition(struct buffer *out, const struct type *type, bool is_short)
{
    if (!is_short && type->enclosing) {
        spell_definition(out, type->enclosing, false);
        buffer_u8(out, '+');
    }
    if (!is_short && *type->namespace)
        buffer_format(out, "%s.", type->namespace);
    for (const char *at = type->name; *at; at++) {
        if (strchr("[],+&*\\", *at))
            buffer_u8(out, '\\');
        buffer_u8(out, *at);
    }
}

static void spell_parameters(struct buffer *out, const struct type *type)
{
    const struct metadata *file = type_metadata(type);
    struct token_range rows = metadata_generic_params_of(file, type_token(type));
    for (uint32_t token = rows.first; token < rows.end; token++)
        buffer_format(out, "%c%s", token == rows.first ? '[' : ',',
                      metadata_string(file, metadata_generic_param(file, token).name));
    buffer_u8(out, ']');
}

static void spell_suffix(struct buffer *out, const struct type *type)
{
    if (type->kind == TYPE_POINTER || type->kind == TYPE_BYREF) {
        buffer_u8(out, type->kind == TYPE_POINTER ? '*' : '&');
        return;
    }
    buffer_text(out, type->kind == TYPE_ARRAY && type->number == 1 ? "[*" : "[");
    for (uint32_t i = 1; type->kind == TYPE_ARRAY && i < type->number; i++)
        buffer_u8(out, ',');
    buffer_u8(out, ']');
}

static void spell(struct buffer *out, const struct type *type, bool is_short)
{
    if (type->kind >= TYPE_VECTOR && type->kind <= TYPE_BYREF) {
        spell(out, type->element, is_short);
        spell_suffix(out, type);
    } else if (type->kind == TYPE_NAMED) {
        spell_definition(out, type, is_short);
        if (!is_short && type_arity(type))
            spell_parameters(out, type);
    } else if (type->kind == TYPE_INSTANCE) {
        spell_definition(out, type->generic, is_short);
        for (uint32_t i = 0; !is_short && i < type->arguments->count; i++) {
            buffer_u8(out, i ? ',' : '[');
            spell(out, type->arguments->items[i], false);
        }
        buffer_text(out, is_short ? "" : "]");
    }
}

struct atom *type_name_atom(struct worker *worker, const struct type *type, bool is_short)
{
    AUTO(buffer_free) struct buffer name = {0};
    spell(&name, type, is_short);
    return text_atom(worker, buffer_string(&name));
}

/* ---- The framework's EnumInfo: the values, ascending as unsigned numbers, and their names */

struct member {
    uint64_t value;
    uint32_t token;
};

typedef VEC(struct member) member_vec;

static int by_value(const void *a, const void *b)
{
    const struct member *left = a, *right = b;
    return left->value != right->value ? ORDER_OF(left->value, right->value)
                                       : ORDER_OF(left->token, right->token);
}

static void find_members(const struct type *type, member_vec *members)
{
    const struct metadata *file = type_metadata(type);
    struct token_range fields = metadata_fields_of(file, type_token(type));
    for (uint32_t token = fields.first; token < fields.end; token++) {
        struct token_range rows =
            metadata_find(file, TABLE_CONSTANT, COLUMN(constant, parent), token);
        if (rows.first == rows.end)
            continue;
        struct bytes value = metadata_blob(file, metadata_constant(file, rows.first).value);
        struct member member = {0, token};
        for (size_t i = MIN_OF(value.size, sizeof member.value); i--;)
            member.value = member.value << 8 | value.data[i];
        vec_push(members, member);
    }
    vec_sort(members, by_value);
}

static const struct type *unsigned_storage(const struct type *type)
{
    enum element storage = storage_of(type);
    bool is_signed = storage == ELEMENT_I1 || storage == ELEMENT_I2 || storage == ELEMENT_I4 ||
                     storage == ELEMENT_I8 || storage == ELEMENT_I;
    return type_primitive(type->system,
                          storage == ELEMENT_BOOLEAN ? ELEMENT_U1 : storage + is_signed);
}

/* Starts an array in the atom, and points a field of the atom's first object to it. */
static void begin_vector(struct worker *worker, size_t field, const struct type *element,
                         size_t length)
{
    buffer_align(&worker->bytes, IR_WORD);
    refer_at(worker, field, worker->atom, worker->bytes.size + NATIVE_HEADER_SIZE);
    begin_frozen(worker, type_vector(element));
    buffer_u64(&worker->bytes, length);
}

static void fill_enum_names(struct worker *worker, struct atom *atom)
{
    const struct type *type = atom->key.type, *storage = unsigned_storage(type);
    const struct metadata *file = type_metadata(type);
    const struct type *info =
        type_instance(type_nested(core_type(worker->program, "System", "Enum"), "", "EnumInfo`1"),
                      type_list_of(type->system, &storage, 1));
    AUTO_VEC member_vec members = {0};
    find_members(type, &members);
    append_instance(worker, info);

    bool counts_from_zero = true;
    begin_vector(worker, place_of(worker, info, "Values"), storage, members.count);
    VEC_EACH (member, &members) {
        counts_from_zero &= member->value == (uint64_t)(member - members.items);
        buffer_append(&worker->bytes, &member->value, storage_size(storage->primitive));
    }
    begin_vector(worker, place_of(worker, info, "Names"),
                 type_primitive(type->system, ELEMENT_STRING), members.count);
    VEC_EACH (member, &members)
        append_reference(worker, RELOCATION_ADDRESS,
                         text_atom(worker, metadata_name_of(file, member->token)),
                         NATIVE_HEADER_SIZE);
    worker->bytes.data[place_of(worker, info, "ValuesAreSequentialFromZero")] = counts_from_zero;
    worker->bytes.data[place_of(worker, info, "HasFlagsAttribute")] =
        metadata_find_attribute(file, type_token(type), "System", "FlagsAttribute") != 0;
    atom_set(worker, SECTION_DATA, IR_WORD);
}

struct atom *enum_names_atom(struct worker *worker, const struct type *type)
{
    static const struct atom_kind ENUM_NAMES = {.fill = fill_enum_names, .label = "names of "};
    return atom_of(worker, (struct atom_key){&ENUM_NAMES, .type = type});
}
