/* Blobs are built at the end of `scratch` and cut off again, so that one may start inside another.
 */
#include "types/emit.h"

#include "types/system.h"

static void write_type(struct emitter *emitter, const struct type *type);

void emitter_free(struct emitter *emitter)
{
    vec_free(&emitter->assemblies);
    vec_free(&emitter->types);
    vec_free(&emitter->methods);
    vec_free(&emitter->fields);
    vec_free(&emitter->signatures);
    buffer_free(&emitter->scratch);
}

static uint32_t recall(const u32_vec *known, uint32_t id)
{
    return id < known->count ? known->items[id] : 0;
}

static uint32_t remember(u32_vec *known, uint32_t id, uint32_t value)
{
    if (id >= known->count)
        vec_resize(known, 2 * (size_t)id + 1);
    return known->items[id] = value;
}

static uint32_t take_blob(struct emitter *emitter, size_t start)
{
    struct bytes blob = {emitter->scratch.data + start, emitter->scratch.size - start};
    emitter->scratch.size = start;
    return builder_blob(emitter->builder, blob);
}

static uint32_t emit_assembly(struct emitter *emitter, const struct assembly *assembly)
{
    uint32_t token = recall(&emitter->assemblies, assembly->id);
    if (token)
        return token;
    if (emitter->add_scope)
        return remember(&emitter->assemblies, assembly->id,
                        emitter->add_scope(emitter->scope_context, assembly));
    /* Version 0.0.0.0 and no key: every reader binds by simple name, and any build will do. */
    struct assembly_ref_row row = {.name =
                                       builder_string(emitter->builder, assembly_name(assembly))};
    return remember(&emitter->assemblies, assembly->id,
                    builder_add_assembly_ref(emitter->builder, row));
}

static uint32_t add_type_ref(struct emitter *emitter, const struct type *type)
{
    struct type_system *system = type->system;
    struct type_ref_row row;
    row.scope = type->enclosing
                    ? emit_type(emitter, type->enclosing)
                    : emit_assembly(emitter,
                                    type == system->canon ? system->canon_library : type->assembly);
    row.name = builder_string(emitter->builder, type->name);
    row.namespace = builder_string(emitter->builder, type->namespace);
    return builder_add_type_ref(emitter->builder, row);
}

uint32_t emit_type(struct emitter *emitter, const struct type *type)
{
    uint32_t token = recall(&emitter->types, type->id);
    if (token)
        return token;
    if (type->kind == TYPE_NAMED)
        return remember(&emitter->types, type->id, add_type_ref(emitter, type));
    size_t start = emitter->scratch.size;
    write_type(emitter, type);
    struct type_spec_row row = {take_blob(emitter, start)};
    return remember(&emitter->types, type->id, builder_add_type_spec(emitter->builder, row));
}

static void write_list(struct emitter *emitter, const struct type_list *list)
{
    buffer_compressed(&emitter->scratch, list->count);
    for (uint32_t i = 0; i < list->count; i++)
        write_type(emitter, list->items[i]);
}

uint32_t emit_locals(struct emitter *emitter, const struct type_list *locals)
{
    size_t start = emitter->scratch.size;
    buffer_u8(&emitter->scratch, SIGNATURE_LOCALS);
    write_list(emitter, locals);
    struct standalone_sig_row row = {take_blob(emitter, start)};
    return builder_add_standalone_sig(emitter->builder, row);
}

static void write_signature(struct emitter *emitter, const struct signature *signature)
{
    struct buffer *out = &emitter->scratch;
    buffer_u8(out, (uint8_t)signature->header);
    if (signature->header & SIGNATURE_GENERIC)
        buffer_compressed(out, signature->arity);
    buffer_compressed(out, signature->parameters->count);
    write_type(emitter, signature->result);
    for (uint32_t i = 0; i < signature->parameters->count; i++) {
        if (i == signature->fixed_count)
            buffer_u8(out, ELEMENT_SENTINEL);
        write_type(emitter, signature->parameters->items[i]);
    }
}

static void write_shape(struct buffer *out, const struct type *array)
{
    buffer_compressed(out, array->number);
    if (array->bounds) {
        buffer_append(out, array->bounds->data, array->bounds->size);
        return;
    }
    buffer_compressed(out, 0); /* no sizes */
    buffer_compressed(out, array->number);
    buffer_zeros(out, array->number);
}

static enum element first_element(const struct type *type)
{
    static const uint8_t ELEMENTS[] = {
        [TYPE_INSTANCE] = ELEMENT_GENERICINST, [TYPE_VECTOR] = ELEMENT_SZARRAY,
        [TYPE_ARRAY] = ELEMENT_ARRAY,          [TYPE_POINTER] = ELEMENT_PTR,
        [TYPE_BYREF] = ELEMENT_BYREF,          [TYPE_FUNCTION_POINTER] = ELEMENT_FNPTR,
        [TYPE_VARIABLE] = ELEMENT_VAR,         [TYPE_METHOD_VARIABLE] = ELEMENT_MVAR,
        [TYPE_PINNED] = ELEMENT_PINNED,
    };
    if (type->primitive)
        return type->primitive;
    if (type->kind == TYPE_NAMED)
        return type_is_value(type) ? ELEMENT_VALUETYPE : ELEMENT_CLASS;
    if (type->kind == TYPE_MODIFIED)
        return type->number ? ELEMENT_CMOD_REQD : ELEMENT_CMOD_OPT;
    return ELEMENTS[type->kind];
}

static void write_type(struct emitter *emitter, const struct type *type)
{
    struct buffer *out = &emitter->scratch;
    buffer_u8(out, first_element(type));
    switch (type->kind) {
    case TYPE_NAMED:
        if (!type->primitive)
            buffer_type_token(out, emit_type(emitter, type));
        break;
    case TYPE_INSTANCE:
        write_type(emitter, type->generic);
        write_list(emitter, type->arguments);
        break;
    case TYPE_FUNCTION_POINTER:
        write_signature(emitter, type->signature);
        break;
    case TYPE_VARIABLE:
    case TYPE_METHOD_VARIABLE:
        buffer_compressed(out, type->number);
        break;
    default:
        if (type->modifier)
            buffer_type_token(out, emit_type(emitter, type->modifier));
        write_type(emitter, type->element);
        if (type->kind == TYPE_ARRAY)
            write_shape(out, type);
    }
}

static uint32_t emit_signature(struct emitter *emitter, const struct signature *signature)
{
    uint32_t blob = recall(&emitter->signatures, signature->id);
    if (blob)
        return blob;
    size_t start = emitter->scratch.size;
    write_signature(emitter, signature);
    return remember(&emitter->signatures, signature->id, take_blob(emitter, start));
}

static uint32_t add_member_ref(struct emitter *emitter, const struct method *method)
{
    struct member_ref_row row;
    row.parent = emit_type(emitter, method->owner);
    row.name = builder_string(emitter->builder, method->name);
    row.signature = emit_signature(emitter, method->declared);
    return builder_add_member_ref(emitter->builder, row);
}

static uint32_t add_method_spec(struct emitter *emitter, const struct method *method)
{
    struct method_spec_row row;
    row.method = emit_method(emitter, method_instance(method, method->owner, NULL));
    size_t start = emitter->scratch.size;
    buffer_u8(&emitter->scratch, SIGNATURE_INSTANTIATION);
    write_list(emitter, method->arguments);
    row.instantiation = take_blob(emitter, start);
    return builder_add_method_spec(emitter->builder, row);
}

uint32_t emit_method(struct emitter *emitter, const struct method *method)
{
    uint32_t token = recall(&emitter->methods, method->id);
    if (token)
        return token;
    token = (method->arguments->count ? add_method_spec : add_member_ref)(emitter, method);
    return remember(&emitter->methods, method->id, token);
}

uint32_t emit_field(struct emitter *emitter, const struct field *field)
{
    uint32_t token = recall(&emitter->fields, field->id);
    if (token)
        return token;
    struct member_ref_row row;
    row.parent = emit_type(emitter, field->owner);
    row.name = builder_string(emitter->builder, field->name);
    size_t start = emitter->scratch.size;
    buffer_u8(&emitter->scratch, SIGNATURE_FIELD);
    write_type(emitter, field->declared);
    row.signature = take_blob(emitter, start);
    return remember(&emitter->fields, field->id, builder_add_member_ref(emitter->builder, row));
}
