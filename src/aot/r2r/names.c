#include "aot/r2r/names.h"

#include "aot/r2r/reader.h"

#include <stdio.h>

enum { HOME_MODULE = 0, NO_MODULE = UINT32_MAX };

static uint32_t own_reference(const struct metadata *file, const struct assembly *assembly)
{
    struct token_range references = metadata_all(file, TABLE_ASSEMBLY_REF);
    for (uint32_t token = references.first; token < references.end; token++) {
        if (assembly_named(assembly->system, metadata_name_of(file, token)) == assembly)
            return token_row(token);
    }
    return 0;
}

/* The runtime matches an instantiation against our table without loading anything: it knows an
 * assembly only under the exact identity by which something asked for it. So copy one. */
static uint32_t add_reference(struct names *names, const struct assembly *assembly)
{
    const struct metadata *file = assembly_metadata(assembly);
    struct assembly_ref_row row = {0};
    uint32_t token = names->find_reference(names->context, assembly, &file);
    if (token) {
        row = metadata_assembly_ref(file, token);
    } else if (file) {
        struct assembly_row own = metadata_assembly(file, token_of(TABLE_ASSEMBLY, 1));
        row = (struct assembly_ref_row){own.major,    own.minor,           own.build,
                                        own.revision, own.public_key != 0, own.public_key};
    }
    if (row.public_key)
        row.public_key = builder_blob(&names->manifest, metadata_blob(file, row.public_key));
    row.name = builder_string(&names->manifest, assembly_name(assembly));
    row.culture = row.hash = 0;
    return token_row(builder_add_assembly_ref(&names->manifest, row));
}

static uint32_t module_number(struct names *names, const struct assembly *assembly)
{
    if (assembly == names->home)
        return HOME_MODULE;
    vec_resize(&names->modules, MAX_OF(names->modules.count, assembly->id + 1));
    uint32_t *module = &names->modules.items[assembly->id];
    if (!*module)
        *module = own_reference(assembly_metadata(names->home), assembly);
    if (!*module)
        *module = names->manifest_module + add_reference(names, assembly);
    return *module;
}

/* Where an assembly's types and members are looked up. */
static uint32_t module_for(struct names *names, const struct assembly *assembly)
{
    return assembly == names->home || names->goes_by_rows ? module_number(names, assembly)
                                                          : names->manifest_module;
}

/* The manifest's types are scoped to module references: the core library's name, or "#:" and the
 * number of a module. */
static uint32_t add_scope(void *context, const struct assembly *assembly)
{
    struct names *names = context;
    char name[sizeof CORE_LIBRARY] = CORE_LIBRARY;
    if (assembly != assembly_core(assembly->system))
        snprintf(name, sizeof name, MODULE_PREFIX "%u", module_number(names, assembly));
    return builder_add_module_ref(&names->manifest,
                                  (struct module_ref_row){builder_string(&names->manifest, name)});
}

void names_open(struct names *names, const struct assembly *home, reference_finder *find_reference,
                const void *context)
{
    *names = (struct names){home, assembly_metadata(home)->row_counts[TABLE_ASSEMBLY_REF] + 1,
                            find_reference, context};
    names->emitter =
        (struct emitter){&names->manifest, .add_scope = add_scope, .scope_context = names};
    AUTO_PTR(metadata_close) struct metadata *base = NULL;
    if (pe_is_ready_to_run(&assembly_metadata(home)->pe))
        npgo_error_free(reader_manifest(&assembly_metadata(home)->pe, &base));
    if (base)
        builder_continue(&names->manifest, base);
    struct module_row module = {.name = builder_string(&names->manifest, MANIFEST_NAME)};
    module.mvid = builder_guid(&names->manifest, &assembly_metadata(home)->mvid);
    builder_add_module(&names->manifest, module);
}

void names_close(struct names *names)
{
    vec_free(&names->modules);
    emitter_free(&names->emitter);
    metadata_builder_free(&names->manifest);
}

void write_fixup_kind(struct buffer *out, enum fixup kind, uint32_t module)
{
    buffer_u8(out, kind | (module ? FIXUP_IN_MODULE : 0));
    if (module)
        buffer_compressed(out, module);
}

uint32_t module_of_method(struct names *names, const struct method *method)
{
    return method_token(method) ? module_for(names, type_assembly(method->owner))
                                : names->manifest_module;
}

/* By its row, the runtime would take the field of the generic definition, not of the instance. */
uint32_t module_of_field(struct names *names, const struct field *field)
{
    return field->owner->kind == TYPE_NAMED ? module_for(names, field->owner->assembly)
                                            : names->manifest_module;
}

static void write_defined(struct names *names, struct buffer *out, const struct type *type,
                          uint32_t module)
{
    const struct type *definition = type_definition(type);
    uint32_t wanted = module_for(names, definition->assembly);
    if (wanted != module) {
        buffer_u8(out, ELEMENT_IN_MODULE);
        buffer_compressed(out, wanted);
    }
    if (type != definition)
        buffer_u8(out, ELEMENT_GENERICINST);
    buffer_u8(out, type_is_value(definition) ? ELEMENT_VALUETYPE : ELEMENT_CLASS);
    buffer_type_token(out, wanted == names->manifest_module ? emit_type(&names->emitter, definition)
                                                            : type_token(definition));
    if (type == definition)
        return;
    buffer_compressed(out, type->arguments->count);
    for (uint32_t i = 0; i < type->arguments->count; i++)
        write_type(names, out, type->arguments->items[i], module);
}

void write_type(struct names *names, struct buffer *out, const struct type *type, uint32_t module)
{
    static const uint8_t ELEMENTS[] = {
        [TYPE_VECTOR] = ELEMENT_SZARRAY, [TYPE_ARRAY] = ELEMENT_ARRAY,
        [TYPE_POINTER] = ELEMENT_PTR,    [TYPE_BYREF] = ELEMENT_BYREF,
        [TYPE_VARIABLE] = ELEMENT_VAR,   [TYPE_METHOD_VARIABLE] = ELEMENT_MVAR,
    };
    if (type->primitive || type == type_canon(type->system)) {
        buffer_u8(out, type->primitive ? type->primitive : ELEMENT_CANON);
        return;
    }
    if (type->kind <= TYPE_INSTANCE) {
        write_defined(names, out, type, module);
        return;
    }
    buffer_u8(out, ELEMENTS[type->kind]);
    if (type->kind <= TYPE_BYREF)
        write_type(names, out, type->element, module);
    if (type->kind == TYPE_ARRAY || type->kind >= TYPE_VARIABLE)
        buffer_compressed(out, type->number);
    if (type->kind == TYPE_ARRAY)
        buffer_zeros(out, 2); /* no sizes, no bounds */
}

void write_method(struct names *names, struct buffer *out, const struct method *method,
                  unsigned flags, const struct type *constraint)
{
    uint32_t module = module_of_method(names, method);
    flags |= (module == names->manifest_module ? MEMBER_BY_REFERENCE : 0) |
             (method->owner->kind != TYPE_NAMED ? MEMBER_HAS_OWNER : 0) |
             (method->arguments->count ? MEMBER_HAS_ARGUMENTS : 0) |
             (constraint ? MEMBER_CONSTRAINED : 0);
    buffer_compressed(out, flags);
    if (flags & MEMBER_HAS_MODULE)
        buffer_compressed(out, module);
    /* After that switch, some parts are read in the old module and some in the new. */
    uint32_t reader = flags & MEMBER_HAS_MODULE ? NO_MODULE : module;
    if (flags & MEMBER_HAS_OWNER)
        write_type(names, out, method->owner, reader);
    buffer_compressed(out, token_row(module != names->manifest_module
                                         ? method_token(method)
                                         : emit_method(&names->emitter, method->definition)));
    if (method->arguments->count)
        buffer_compressed(out, method->arguments->count);
    for (uint32_t i = 0; i < method->arguments->count; i++)
        write_type(names, out, method->arguments->items[i], reader);
    if (constraint)
        write_type(names, out, constraint, reader);
}

void write_field(struct names *names, struct buffer *out, const struct field *field)
{
    uint32_t module = module_of_field(names, field);
    bool has_owner = field->owner->kind != TYPE_NAMED;
    buffer_compressed(out, (module == names->manifest_module ? MEMBER_BY_REFERENCE : 0) |
                               (has_owner ? MEMBER_HAS_OWNER : 0));
    if (has_owner)
        write_type(names, out, field->owner, module);
    const struct field *definition = field_at(type_definition(field->owner), field->token);
    buffer_compressed(out, token_row(module != names->manifest_module
                                         ? field->token
                                         : emit_field(&names->emitter, definition)));
}
