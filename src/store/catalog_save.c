/* A fingerprint is part of the store's format: a later import finds a row by it. So it covers only
 * what the thing is, never an id. */
#include "model/spelling.h"
#include "model/totals.h"
#include "store/catalog.h"
#include "store/words.h"

#include <inttypes.h>

struct catalog_entry {
    int64_t id;
    uint64_t fingerprint;
};

static struct catalog_table table_open(struct store *store, size_t count, const char *find,
                                       const char *insert)
{
    return (struct catalog_table){statement_prepare(store, find), statement_prepare(store, insert),
                                  NEW_ARRAY(struct catalog_entry, count + 1)};
}

static void table_close(struct catalog_table *table)
{
    statement_free(&table->find);
    statement_free(&table->insert);
    free(table->entries);
}

struct catalog_writer catalog_writer_open(struct store *store, const struct model *model)
{
    return (struct catalog_writer){
        store,
        model,
        table_open(store, model->assemblies.entries.count,
                   "SELECT assembly_id FROM assemblies WHERE fingerprint = ?",
                   "INSERT INTO assemblies (fingerprint, name, pdb_id, is_dynamic) "
                   "VALUES (?, ?, ?, ?)"),
        table_open(store, model->types.types.entries.count,
                   "SELECT type_id FROM types WHERE fingerprint = ?",
                   "INSERT INTO types (fingerprint, kind, assembly_id, token, rank, arguments) "
                   "VALUES (?, ?, ?, ?, ?, ?)"),
        table_open(store, model->methods.count,
                   "SELECT method_id FROM methods WHERE fingerprint = ?",
                   "INSERT INTO methods (fingerprint, identity, assembly_id, token, type_id, "
                   "arguments, type_name, name, signature, is_generic, method) VALUES (?, ?, ?, ?, "
                   "?, ?, ?, ?, ?, ?, ?)"),
        statement_prepare(store,
                          "UPDATE methods SET type_id = ? WHERE method_id = ? AND type_id IS NULL"),
    };
}

void catalog_writer_close(struct catalog_writer *writer)
{
    table_close(&writer->assemblies);
    table_close(&writer->types);
    table_close(&writer->methods);
    statement_free(&writer->name_owner);
    buffer_free(&writer->scratch);
    buffer_free(&writer->spelling);
}

/* Takes the fingerprint of the scratch buffer, and looks for it. If the store lacks it, this binds
 * it as the first value of the table's insert, which the caller finishes. */
static bool find_or_begin(struct catalog_writer *writer, struct catalog_table *table, uint32_t id)
{
    struct catalog_entry *entry = &table->entries[id];
    entry->fingerprint = hash_bytes(writer->scratch.data, writer->scratch.size);
    writer->scratch.size = 0;
    bind_integer(&table->find, (int64_t)entry->fingerprint);
    entry->id = statement_run(&table->find);
    if (!entry->id)
        bind_integer(&table->insert, (int64_t)entry->fingerprint);
    return entry->id;
}

static int64_t finish_insert(struct catalog_writer *writer, struct catalog_table *table,
                             uint32_t id)
{
    statement_run(&table->insert);
    writer->scratch.size = 0;
    return table->entries[id].id = sqlite3_last_insert_rowid(writer->store->database);
}

static void add_text(struct catalog_writer *writer, const struct interner *texts, uint32_t id)
{
    struct bytes bytes = interner_bytes(texts, id);
    buffer_append(&writer->scratch, bytes.data, bytes.size + 1);
}

int64_t catalog_save_assembly(struct catalog_writer *writer, uint32_t id)
{
    struct catalog_table *table = &writer->assemblies;
    if (!id || table->entries[id].id)
        return table->entries[id].id;
    const struct model_assembly *assembly = model_assembly(writer->model, id);
    add_text(writer, &writer->model->texts, assembly->name);
    buffer_append(&writer->scratch, assembly->pdb_id, sizeof assembly->pdb_id);
    buffer_u32(&writer->scratch, assembly->is_dynamic);
    if (find_or_begin(writer, table, id))
        return table->entries[id].id;
    bind_text(&table->insert, model_text(writer->model, assembly->name));
    bind_bytes(&table->insert,
               (struct bytes){assembly->pdb_id, model_assembly_has_pdb(assembly) ? GUID_SIZE : 0});
    bind_integer(&table->insert, assembly->is_dynamic);
    return finish_insert(writer, table, id);
}

static struct model_list save_list(struct catalog_writer *writer, uint32_t id)
{
    struct model_list list = type_table_list(&writer->model->types, id);
    for (size_t i = 0; i < list.count; i++)
        catalog_save_type(writer, list.items[i]);
    return list;
}

static void add_list(struct catalog_writer *writer, struct model_list list)
{
    buffer_u64(&writer->scratch, list.count);
    for (size_t i = 0; i < list.count; i++)
        buffer_u64(&writer->scratch, writer->types.entries[list.items[i]].fingerprint);
}

static void bind_list(struct catalog_writer *writer, struct statement *insert,
                      struct model_list list)
{
    for (size_t i = 0; i < list.count; i++)
        buffer_format(&writer->scratch, "%c%" PRId64 "%s", i ? ',' : '[',
                      writer->types.entries[list.items[i]].id, i + 1 == list.count ? "]" : "");
    bind_text(insert, buffer_string(&writer->scratch));
}

int64_t catalog_save_type(struct catalog_writer *writer, uint32_t id)
{
    struct catalog_table *table = &writer->types;
    if (!id || table->entries[id].id)
        return table->entries[id].id;
    const struct model_type *type = type_table_type(&writer->model->types, id);
    int64_t assembly = catalog_save_assembly(writer, type->assembly);
    struct model_list arguments = save_list(writer, type->arguments);
    buffer_text(&writer->scratch, TYPE_KIND_WORDS.items[type->kind]);
    buffer_u64(&writer->scratch, writer->assemblies.entries[type->assembly].fingerprint);
    buffer_u32(&writer->scratch, type->token);
    buffer_u32(&writer->scratch, type->rank);
    add_list(writer, arguments);
    if (find_or_begin(writer, table, id))
        return table->entries[id].id;
    bind_text(&table->insert, TYPE_KIND_WORDS.items[type->kind]);
    bind_unless(&table->insert, assembly, 0);
    bind_unless(&table->insert, type->token, 0);
    bind_unless(&table->insert, type->rank, 0);
    bind_list(writer, &table->insert, arguments);
    return finish_insert(writer, table, id);
}

static void add_method_key(struct catalog_writer *writer, struct model_method key)
{
    buffer_text(&writer->scratch, IDENTITY_WORDS.items[key.identity]);
    buffer_u64(&writer->scratch, writer->assemblies.entries[key.assembly].fingerprint);
    buffer_u32(&writer->scratch, key.token);
    buffer_u64(&writer->scratch, writer->types.entries[key.owner].fingerprint);
    add_list(writer, type_table_list(&writer->model->types, key.arguments));
    add_text(writer, &writer->model->names, key.type_name);
    add_text(writer, &writer->model->names, key.name);
    add_text(writer, &writer->model->names, key.signature);
}

int64_t catalog_save_method(struct catalog_writer *writer, uint32_t id)
{
    struct catalog_table *table = &writer->methods;
    if (!id || table->entries[id].id)
        return table->entries[id].id;
    const struct model *model = writer->model;
    const struct model_method *method = model_method(model, id);
    int64_t assembly = catalog_save_assembly(writer, method->assembly);
    int64_t owner = catalog_save_type(writer, method->owner);
    struct model_list arguments = save_list(writer, method->arguments);
    add_method_key(writer, model_method_key(model, *method));
    if (find_or_begin(writer, table, id)) {
        bind_unless(&writer->name_owner, owner, 0); /* an earlier trace may not have had it */
        bind_integer(&writer->name_owner, table->entries[id].id);
        statement_run(&writer->name_owner);
        return table->entries[id].id;
    }
    bind_text(&table->insert, IDENTITY_WORDS.items[method->identity]);
    bind_unless(&table->insert, assembly, 0);
    bind_unless(&table->insert, method->token, 0);
    bind_unless(&table->insert, owner, 0);
    bind_list(writer, &table->insert, arguments);
    bind_text(&table->insert, model_name(model, method->type_name));
    bind_text(&table->insert, model_name(model, method->name));
    bind_text(&table->insert, model_name(model, method->signature));
    bind_integer(&table->insert, model_method_is_generic(model, id));
    writer->spelling.size = 0;
    model_spell_method(model, id, &writer->spelling);
    bind_text(&table->insert, buffer_string(&writer->spelling));
    return finish_insert(writer, table, id);
}
