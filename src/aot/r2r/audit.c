#include "aot/r2r/audit.h"

#include "aot/r2r/body_check.h"
#include "aot/r2r/fixups.h"
#include "aot/r2r/reader.h"
#include "base/hash.h"
#include "types/resolve.h"
#include "types/spell.h"

struct audit {
    const struct target *target;
    const struct assembly *home, *manifest;
    const struct pe *pe;
    struct layouts *layouts;
    audit_is_dependency *is_dependency;
    void *context;
    struct map verdicts; /* by the address of a signature: its cause's id, plus one */
    struct interner causes;
    struct buffer cause;
};

/* ---- Signatures, as names.c writes them */

static const struct assembly *scope_of_module(const struct audit *audit, uint32_t module)
{
    return module ? audit->manifest : audit->home;
}

static const struct type *read_type(const struct audit *audit, struct cursor *in, uint32_t module,
                                    unsigned depth);

static const struct type *read_instance(const struct audit *audit, struct cursor *in,
                                        const struct type *generic, uint32_t module, unsigned depth)
{
    AUTO_VEC VEC(const struct type *) arguments = {0};
    for (uint32_t left = cursor_compressed(in); left && cursor_ok(in); left--)
        vec_push(&arguments, read_type(audit, in, module, depth + 1));
    return type_instance(generic,
                         type_list_of(audit->home->system, arguments.items, arguments.count));
}

/* Checks name only canonical types, so there are no arrays or pointers to read. */
static const struct type *read_type(const struct audit *audit, struct cursor *in, uint32_t module,
                                    unsigned depth)
{
    if (depth > TYPE_MOST_DEPTH)
        cursor_fail(in);
    uint32_t own_module = module;
    unsigned element = cursor_u8(in);
    if (element == ELEMENT_IN_MODULE) {
        own_module = cursor_compressed(in);
        element = cursor_u8(in);
    }
    bool is_instance = element == ELEMENT_GENERICINST;
    if (is_instance)
        element = cursor_u8(in);
    if (element != ELEMENT_CLASS && element != ELEMENT_VALUETYPE)
        return element == ELEMENT_CANON ? type_canon(audit->home->system)
                                        : type_primitive(audit->home->system, element);
    const struct type *type =
        resolve_type(scope_of_module(audit, own_module), cursor_type_token(in), NULL);
    return is_instance ? read_instance(audit, in, type, module, depth) : type;
}

static const struct method *read_method(const struct audit *audit, struct cursor *in)
{
    return resolve_method(audit->manifest, reader_method_header(in).token, NULL);
}

static const struct field *read_field(const struct audit *audit, struct cursor *in, uint32_t module)
{
    uint32_t flags = cursor_compressed(in);
    const struct type *owner = flags & MEMBER_HAS_OWNER ? read_type(audit, in, module, 0) : NULL;
    enum table table = flags & MEMBER_BY_REFERENCE ? TABLE_MEMBER_REF : TABLE_FIELD;
    const struct field *field = resolve_field(
        scope_of_module(audit, module), token_of(table, token_row(cursor_compressed(in))), NULL);
    return field && (flags & MEMBER_HAS_OWNER) ? field_at(owner, field->token) : field;
}

/* ---- The checks. Each leaves `cause` empty if it holds. */

static bool same_bytes(struct bytes a, struct bytes b)
{
    return a.size == b.size && (!a.size || !memcmp(a.data, b.data, a.size));
}

static void check_body(struct audit *audit, struct cursor *in, uint32_t module)
{
    struct bytes blob = cursor_bytes(in, cursor_compressed(in));
    AUTO_VEC VEC(const struct type *) types = {0};
    for (uint32_t left = cursor_compressed(in); left && cursor_ok(in); left--)
        vec_push(&types, read_type(audit, in, module, 0));
    const struct method *method = read_method(audit, in);
    AUTO(body_check_free) struct body_check now = {0};
    if (method && method_token(method))
        body_check_make(&now, method, (struct bytes){0});
    bool holds = now.blob.size && same_bytes(blob, buffer_bytes(&now.blob)) &&
                 types.count == now.types.count;
    for (size_t i = 0; holds && i < types.count; i++)
        holds = types.items[i] == now.types.items[i];
    if (holds)
        return;
    if (method && audit->is_dependency(audit->context, type_assembly(method->owner))) {
        buffer_format(&audit->cause, "the build of %s",
                      assembly_name(type_assembly(method->owner)));
        return;
    }
    buffer_text(&audit->cause, method ? "the IL of " : "a method's name");
    if (method)
        method_spell(&audit->cause, method, SPELL_SHORT);
}

static void blame_type(struct audit *audit, const char *aspect, const struct type *type)
{
    buffer_format(&audit->cause, "the %s of %s", aspect, type ? "" : "a type that is gone");
    if (type)
        type_spell(&audit->cause, type_definition(type), SPELL_SHORT);
}

static void check_layout(struct audit *audit, struct cursor *in, uint32_t module)
{
    const struct type *type = read_type(audit, in, module, 0);
    AUTO(buffer_free) struct buffer now = {0};
    const struct layout *layout =
        type && type_is_value(type) ? layout_of(audit->layouts, type) : NULL;
    if (layout && !layout->problem)
        fixup_write_layout(audit->target, audit->layouts, type, &now);
    if (!now.size || !same_bytes(cursor_bytes(in, now.size), buffer_bytes(&now)))
        blame_type(audit, "layout", type);
}

static void check_offset(struct audit *audit, struct cursor *in, uint32_t module)
{
    uint32_t expected = cursor_compressed(in);
    const struct field *field = read_field(audit, in, module);
    const struct layout *layout = field ? layout_of(audit->layouts, field->owner) : NULL;
    if (!layout || layout->problem ||
        fixup_checked_offset(field, layout_offset(layout, field)) != expected)
        blame_type(audit, "layout", field ? field->owner : NULL);
}

/* NULL if the fixup is no check, or holds. */
static const char *run_fixup(struct audit *audit, uint32_t signature)
{
    uint64_t verdict = map_get(&audit->verdicts, signature);
    if (!verdict) {
        struct cursor in = cursor_over(pe_bytes_from(audit->pe, signature), 0);
        unsigned kind = cursor_u8(&in);
        uint32_t module = kind & FIXUP_IN_MODULE ? cursor_compressed(&in) : 0;
        kind &= ~FIXUP_IN_MODULE;
        audit->cause.size = 0;
        if (kind == FIXUP_CHECK_BODY)
            check_body(audit, &in, module);
        else if (kind == FIXUP_CHECK_LAYOUT)
            check_layout(audit, &in, module);
        else if (kind == FIXUP_CHECK_OFFSET)
            check_offset(audit, &in, module);
        verdict = 1 + (audit->cause.size
                           ? interner_add_string(&audit->causes, buffer_string(&audit->cause))
                           : 0);
        *map_slot(&audit->verdicts, signature) = verdict;
    }
    return verdict > 1 ? interner_string(&audit->causes, verdict - 1) : NULL;
}

static const char *run_fixups(struct audit *audit, struct cursor entry)
{
    struct fixup_list list = reader_fixups(audit->pe, entry);
    for (uint32_t signature; reader_next_fixup(&list, &signature);) {
        const char *cause = run_fixup(audit, signature);
        if (cause)
            return cause;
    }
    return NULL;
}

/* ---- The manifest */

bool audit_is_sidecar(const struct metadata *file)
{
    if (!(reader_header(&file->pe).flags & R2R_UNRELATED_CODE))
        return false;
    AUTO_PTR(metadata_close) struct metadata *manifest = NULL;
    AUTO_PTR(npgo_error_free) npgo_error *error = reader_manifest(&file->pe, &manifest);
    return !error &&
           !strcmp(
               metadata_string(manifest, metadata_module(manifest, token_of(TABLE_MODULE, 1)).name),
               MANIFEST_NAME);
}

static void bind_modules(const struct audit *audit, const struct metadata *manifest)
{
    uint32_t own_count = assembly_metadata(audit->home)->row_counts[TABLE_ASSEMBLY_REF];
    struct token_range modules = metadata_all(manifest, TABLE_MODULE_REF);
    for (uint32_t token = modules.first; token < modules.end; token++) {
        const char *name = metadata_string(manifest, metadata_module_ref(manifest, token).name);
        const struct assembly *assembly = assembly_core(audit->home->system);
        if (!strncmp(name, MODULE_PREFIX, strlen(MODULE_PREFIX))) {
            uint32_t module = token_row(strtoul(name + strlen(MODULE_PREFIX), NULL, 10));
            bool is_own = module <= own_count;
            assembly = !module
                           ? audit->home
                           : resolve_assembly(is_own ? audit->home : audit->manifest,
                                              token_of(TABLE_ASSEMBLY_REF,
                                                       is_own ? module : module - own_count - 1));
        }
        scope_bind_module(audit->manifest, token, assembly);
    }
}

npgo_error *audit_image(const struct target *target, const struct assembly *image,
                        struct layouts *layouts, audit_is_dependency *is_dependency,
                        audit_report *report, void *context)
{
    const struct metadata *file = assembly_metadata(image);
    AUTO_PTR(metadata_close) struct metadata *manifest = NULL;
    TRY(reader_manifest(&file->pe, &manifest));
    AUTO_PTR(scope_close) const struct assembly *scope = scope_open(image->system, manifest);
    struct audit audit = {target, image, scope, &file->pe, layouts, is_dependency, context};
    bind_modules(&audit, manifest);
    struct instance_table table = reader_instances(&file->pe);
    for (uint32_t index = 0; index < table.bucket_count; index++) {
        struct cursor bucket = reader_bucket(&table, index);
        uint32_t address;
        for (uint8_t low_byte; reader_next_instance(&bucket, &low_byte, &address);) {
            struct cursor entry = reader_at(&file->pe, address);
            bool is_ours = address > cursor_offset(&table.rest); /* and not the base's */
            if (is_ours && reader_method_header(&entry).module)
                report(context, run_fixups(&audit, entry));
        }
    }
    map_free(&audit.verdicts);
    interner_free(&audit.causes);
    buffer_free(&audit.cause);
    return NULL;
}
