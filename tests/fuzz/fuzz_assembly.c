/* The PE container, the metadata, every signature in it, and the bodies' headers and clauses. */
#include "fuzz.h"

#include "metadata/body.h"
#include "types/resolve.h"
#include "types/spell.h"

static void examine_type(const struct type *type, struct buffer *text)
{
    if (!type)
        return;
    type_spell(text, type, SPELL_EXACT);
    type_canonical(type);
    type_base(type);
    type_interfaces(type);
    type_enum_underlying(type);
    type_missing_part(type);
}

static void examine_method(const struct assembly *assembly, uint32_t token, struct buffer *text)
{
    const struct method *method = resolve_method(assembly, token, NULL);
    if (method) {
        method_spell(text, method, SPELL_EXACT);
        method_canonical(method);
        method_signature(method);
    }
    struct il_body body;
    if (!metadata_body(assembly_metadata(assembly), token, &body))
        return;
    resolve_locals(assembly, body.locals, NULL);
    for (uint32_t i = 0; i < body.clause_count; i++)
        il_body_clause(&body, i);
}

static void examine(const struct assembly *assembly, uint32_t token, struct buffer *text)
{
    enum table table = token_table(token);
    text->size = 0;
    if (table == TABLE_TYPE_DEF || table == TABLE_TYPE_REF || table == TABLE_TYPE_SPEC)
        examine_type(resolve_type(assembly, token, NULL), text);
    else if (table == TABLE_STANDALONE_SIG)
        resolve_signature(assembly, token, NULL);
    else if (resolve_is_field(assembly, token))
        resolve_field(assembly, token, NULL);
    else
        examine_method(assembly, token, text);
    metadata_find_attribute(assembly_metadata(assembly), token, "System", "ObsoleteAttribute");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_PTR(metadata_close) struct metadata *file = NULL;
    if (!succeeded(metadata_over((struct bytes){data, size}, "fuzz", &file)))
        return 0;
    pe_pdb_ids(&file->pe, (struct pdb_id[MOST_PDB_IDS]){0});
    AUTO_PTR(type_system_free) struct type_system *types = type_system_new(NULL, NULL);
    AUTO(buffer_free) struct buffer text = {0};
    const struct assembly *assembly = assembly_bind(types, file);
    for (enum table table = 0; assembly && table < TABLE_COUNT; table++)
        for (struct token_range all = metadata_all(file, table); all.first < all.end; all.first++)
            examine(assembly, all.first, &text);
    return 0;
}
