/* Anyone can edit a store with SQL, so what the model relies on is checked on the way in. */
#include "store/catalog.h"
#include "store/words.h"

void column_fail(struct statement *row)
{
    store_fail(row->store,
               error_new("the store is damaged: its column %s has a value that leads nowhere. "
                         "Import its traces into a new one",
                         sqlite3_column_name(row->handle, row->column - 1)));
}

uint32_t column_reference(struct statement *row, const struct map *table)
{
    int64_t stored = column_integer(row);
    uint32_t id = stored ? (uint32_t)map_get(table, (uint64_t)stored) : 0;
    if (stored && !id)
        column_fail(row);
    return id;
}

text_id column_model_text(struct statement *row, struct model *model)
{
    return model_add_text(model, column_text(row));
}

static uint32_t column_list(struct statement *row, const struct catalog *catalog,
                            struct model *model)
{
    AUTO_VEC u32_vec types = {0};
    for (char *at = (char *)column_text(row); *(at += strcspn(at, "0123456789"));)
        if (!vec_push(&types, (uint32_t)map_get(&catalog->types, strtoull(at, &at, 10)))) {
            column_fail(row);
            return 0;
        }
    return type_table_add_list(&model->types, types.items, types.count);
}

static void load_assemblies(struct catalog *catalog, struct store *store, struct model *model)
{
    AUTO(statement_free)
    struct statement row =
        statement_prepare(store, "SELECT assembly_id, name, pdb_id, is_dynamic FROM assemblies");
    while (statement_next(&row)) {
        uint64_t *id = map_slot(&catalog->assemblies, (uint64_t)column_integer(&row));
        struct model_assembly assembly = {.name = column_model_text(&row, model)};
        struct bytes pdb_id = column_bytes(&row);
        if (pdb_id.size == GUID_SIZE)
            memcpy(assembly.pdb_id, pdb_id.data, GUID_SIZE);
        assembly.is_dynamic = column_integer(&row) != 0;
        *id = model_add_assembly(model, assembly);
    }
}

static void load_types(struct catalog *catalog, struct store *store, struct model *model)
{
    AUTO(statement_free)
    struct statement row = statement_prepare(
        store, "SELECT type_id, kind, assembly_id, token, rank, arguments FROM types ORDER BY 1");
    while (statement_next(&row)) {
        uint64_t stored = (uint64_t)column_integer(&row);
        struct model_type type = {
            words_value(&TYPE_KIND_WORDS, column_text(&row), MODEL_TYPE_OPAQUE)};
        type.assembly = column_reference(&row, &catalog->assemblies);
        type.token = (uint32_t)column_integer(&row);
        type.rank = (uint32_t)column_integer(&row);
        type.arguments = column_list(&row, catalog, model);
        bool has_element = type.kind != MODEL_TYPE_DEFINITION && type.kind != MODEL_TYPE_OPAQUE;
        if (has_element && type_table_list(&model->types, type.arguments).count != 1)
            column_fail(&row);
        *map_slot(&catalog->types, stored) = type_table_add(&model->types, type);
    }
}

static void load_methods(struct catalog *catalog, struct store *store, struct model *model)
{
    AUTO(statement_free)
    struct statement row = statement_prepare(
        store, "SELECT method_id, identity, assembly_id, token, type_id, arguments, type_name, "
               "name, signature FROM methods ORDER BY 1");
    while (statement_next(&row)) {
        uint64_t *id = map_slot(&catalog->methods, (uint64_t)column_integer(&row));
        struct model_method method = {
            words_value(&IDENTITY_WORDS, column_text(&row), IDENTITY_NAME)};
        method.assembly = column_reference(&row, &catalog->assemblies);
        method.token = (uint32_t)column_integer(&row);
        method.owner = column_reference(&row, &catalog->types);
        method.arguments = column_list(&row, catalog, model);
        method.type_name = model_add_name(model, column_text(&row));
        method.name = model_add_name(model, column_text(&row));
        method.signature = model_add_name(model, column_text(&row));
        *id = model_add_method(model, method);
    }
}

void catalog_load(struct catalog *catalog, struct store *store, struct model *model)
{
    load_assemblies(catalog, store, model);
    load_types(catalog, store, model);
    load_methods(catalog, store, model);
}

void catalog_free(struct catalog *catalog)
{
    map_free(&catalog->assemblies);
    map_free(&catalog->types);
    map_free(&catalog->methods);
}
