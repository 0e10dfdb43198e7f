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

static struct catalog_table table_open(struct store *store, size_t count, const char *name,
                                       const char *id)
{
    AUTO_FREE char *highest = str_format("SELECT max(%s) FROM %s", id, name);
    AUTO_FREE char *find = str_format("SELECT %s FROM %s WHERE fingerprint = ?", id, name);
    AUTO(statement_free) struct statement query = statement_prepare(store, highest);
    int64_t last_id = statement_run(&query);
    return (struct catalog_table){statement_prepare(store, find),
                                  NEW_ARRAY(struct catalog_entry, count + 1), last_id, !last_id};
}

static void table_close(struct catalog_table *table)
{
    statement_free(&table->find);
    free(table->entries);
}

/* The indexes of fingerprints are written all over, so the cache must hold them. Other rows are
 * appended, and a cache that is used over and over costs less than one that grows. */
static void size_cache(const struct catalog_writer *writer)
{
    enum { LEAST_KIB = 4096, MOST_KIB = 1 << 20, ENTRIES_PER_KIB = 32 };
    uint64_t entries = (uint64_t)writer->types.last_id + (uint64_t)writer->methods.last_id +
                       writer->model->methods.count;
    AUTO_FREE char *sql = str_format("PRAGMA cache_size = -%" PRIu64,
                                     MIN_OF(LEAST_KIB + entries / ENTRIES_PER_KIB, MOST_KIB));
    store_run(writer->store, sql, 0);
}

struct catalog_writer catalog_writer_open(struct store *store, const struct model *model)
{
    struct catalog_writer writer = {
        store,
        model,
        table_open(store, model->assemblies.entries.count, "assemblies", "assembly_id"),
        table_open(store, model->types.types.entries.count, "types", "type_id"),
        table_open(store, model->methods.count, "methods", "method_id"),
        statement_prepare(store, "INSERT INTO assemblies (assembly_id, fingerprint, name, pdb_id, "
                                 "is_dynamic) VALUES (?, ?, ?, ?, ?)"),
        statement_prepare(store,
                          "UPDATE methods SET type_id = ? WHERE method_id = ? AND type_id IS NULL"),
        batch_open(store,
                   "types (type_id, fingerprint, kind$, assembly_id?, token?, rank?, arguments$)"),
        NEW_ARRAY(uint32_t, model->methods.count),
    };
    size_cache(&writer);
    return writer;
}

/* Takes the fingerprint of the scratch buffer, and gives the entry its id. True if the store lacks
 * that row, which the caller then adds. */
static bool find_or_number(struct catalog_writer *writer, struct catalog_table *table,
                           struct catalog_entry *entry)
{
    entry->fingerprint = hash_bytes(writer->scratch.data, writer->scratch.size);
    writer->scratch.size = 0;
    if (!table->was_empty) {
        bind_integer(&table->find, (int64_t)entry->fingerprint);
        entry->id = statement_run(&table->find);
    }
    if (entry->id)
        return false;
    entry->id = table->last_id = add_wrapping(table->last_id, 1);
    return true;
}

static void add_text(struct catalog_writer *writer, const struct interner *texts, uint32_t id)
{
    struct bytes bytes = interner_bytes(texts, id);
    buffer_append(&writer->scratch, bytes.data, bytes.size + 1);
}

int64_t catalog_save_assembly(struct catalog_writer *writer, uint32_t id)
{
    struct catalog_entry *entry = &writer->assemblies.entries[id];
    if (!id || entry->id)
        return entry->id;
    const struct model_assembly *assembly = model_assembly(writer->model, id);
    add_text(writer, &writer->model->texts, assembly->name);
    buffer_append(&writer->scratch, assembly->pdb_id, sizeof assembly->pdb_id);
    buffer_u32(&writer->scratch, assembly->is_dynamic);
    if (!find_or_number(writer, &writer->assemblies, entry))
        return entry->id;
    struct statement *row = &writer->add_assembly;
    bind_integer(row, entry->id);
    bind_integer(row, (int64_t)entry->fingerprint);
    bind_text(row, model_text(writer->model, assembly->name));
    bind_bytes(row,
               (struct bytes){assembly->pdb_id, model_assembly_has_pdb(assembly) ? GUID_SIZE : 0});
    bind_integer(row, assembly->is_dynamic);
    statement_run(row);
    return entry->id;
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

static int64_t list_as_json(struct catalog_writer *writer, struct batch *rows, uint32_t id)
{
    struct model_list list = type_table_list(&writer->model->types, id);
    for (size_t i = 0; i < list.count; i++) {
        buffer_u8(&writer->scratch, i ? ',' : '[');
        buffer_decimal(&writer->scratch, writer->types.entries[list.items[i]].id, 0);
    }
    buffer_append(&writer->scratch, "]", list.count != 0);
    int64_t text = batch_copy_text(rows, buffer_bytes(&writer->scratch));
    writer->scratch.size = 0;
    return text;
}

int64_t catalog_save_type(struct catalog_writer *writer, uint32_t id)
{
    struct catalog_entry *entry = &writer->types.entries[id];
    if (!id || entry->id)
        return entry->id;
    const struct model_type *type = type_table_type(&writer->model->types, id);
    int64_t assembly = catalog_save_assembly(writer, type->assembly);
    struct model_list arguments = save_list(writer, type->arguments);
    buffer_text(&writer->scratch, TYPE_KIND_WORDS.items[type->kind]);
    buffer_u64(&writer->scratch, writer->assemblies.entries[type->assembly].fingerprint);
    buffer_u32(&writer->scratch, type->token);
    buffer_u32(&writer->scratch, type->rank);
    add_list(writer, arguments);
    if (find_or_number(writer, &writer->types, entry))
        BATCH_ADD(&writer->type_rows, entry->id, (int64_t)entry->fingerprint,
                  batch_text(TYPE_KIND_WORDS.items[type->kind]), batch_unless(assembly, 0),
                  batch_unless(type->token, 0), batch_unless(type->rank, 0),
                  list_as_json(writer, &writer->type_rows, type->arguments));
    return entry->id;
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
    struct catalog_entry *entry = &writer->methods.entries[id];
    if (!id || entry->id)
        return entry->id;
    const struct model_method *method = model_method(writer->model, id);
    catalog_save_assembly(writer, method->assembly);
    int64_t owner = catalog_save_type(writer, method->owner);
    save_list(writer, method->arguments);
    add_method_key(writer, model_method_key(writer->model, *method));
    if (find_or_number(writer, &writer->methods, entry)) {
        writer->new_methods[writer->new_method_count++] = id;
    } else if (owner) { /* an earlier trace may not have had it */
        bind_integer(&writer->name_owner, owner);
        bind_integer(&writer->name_owner, entry->id);
        statement_run(&writer->name_owner);
    }
    return entry->id;
}

static void spell_new_methods(const struct catalog_writer *writer, size_t first, size_t end,
                              struct buffer *spellings)
{
    for (size_t i = first; i < end; i++) {
        buffer_u8(spellings, model_method_is_generic(writer->model, writer->new_methods[i]));
        model_spell_method(writer->model, writer->new_methods[i], spellings);
        buffer_u8(spellings, 0);
    }
}

void catalog_spell_ahead(struct catalog_writer *writer, size_t count)
{
    struct buffer spellings = {0}; /* so as not to share a cache line with the other thread */
    spell_new_methods(writer, 0, count, &spellings);
    writer->spellings = spellings;
    writer->spelled_count = count;
}

static void add_new_methods(struct catalog_writer *writer)
{
    const struct model *model = writer->model;
    spell_new_methods(writer, writer->spelled_count, writer->new_method_count, &writer->spellings);
    struct cursor spellings = cursor_over(buffer_bytes(&writer->spellings), 0);
    AUTO(batch_close)
    struct batch rows =
        batch_open(writer->store,
                   "methods (method_id, fingerprint, identity$, assembly_id?, token?, type_id?, "
                   "arguments$, type_name$, name$, signature$, is_generic, method$)");
    for (size_t i = 0; i < writer->new_method_count; i++) {
        const struct catalog_entry *entry = &writer->methods.entries[writer->new_methods[i]];
        const struct model_method *method = model_method(model, writer->new_methods[i]);
        bool is_generic = cursor_u8(&spellings);
        BATCH_ADD(&rows, entry->id, (int64_t)entry->fingerprint,
                  batch_text(IDENTITY_WORDS.items[method->identity]),
                  batch_unless(writer->assemblies.entries[method->assembly].id, 0),
                  batch_unless(method->token, 0),
                  batch_unless(writer->types.entries[method->owner].id, 0),
                  list_as_json(writer, &rows, method->arguments),
                  batch_text(model_name(model, method->type_name)),
                  batch_text(model_name(model, method->name)),
                  batch_text(model_name(model, method->signature)), is_generic,
                  batch_text(cursor_string(&spellings)));
    }
}

void catalog_writer_close(struct catalog_writer *writer)
{
    batch_close(&writer->type_rows);
    add_new_methods(writer);
    table_close(&writer->assemblies);
    table_close(&writer->types);
    table_close(&writer->methods);
    statement_free(&writer->add_assembly);
    statement_free(&writer->name_owner);
    free(writer->new_methods);
    buffer_free(&writer->scratch);
    buffer_free(&writer->spellings);
}
