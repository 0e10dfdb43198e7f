/* The rows that all traces share: assemblies, types and methods. A model and a store number them
 * each in its own way, and a catalog translates, in the one direction or the other. */
#pragma once

#include "base/buffer.h"
#include "store/batch.h"

struct catalog_table {
    struct statement find;
    struct catalog_entry *entries; /* by the model's id */
    int64_t last_id;
    bool was_empty;
};

/* From the model's ids to the store's, adding the rows that the store lacks. Some are added only
 * as it closes. */
struct catalog_writer {
    struct store *store;
    const struct model *model;
    struct catalog_table assemblies, types, methods;
    struct statement add_assembly, name_owner;
    struct batch type_rows;
    uint32_t *new_methods;
    size_t new_method_count;
    struct buffer scratch;
    struct buffer spellings; /* for each new method: whether it is generic, its name, a NUL */
    size_t spelled_count;
};

/* The model must not gain ids while the writer is open. */
struct catalog_writer catalog_writer_open(struct store *store, const struct model *model);
void catalog_writer_close(struct catalog_writer *writer);
/* Each gives 0 for 0. */
int64_t catalog_save_assembly(struct catalog_writer *writer, uint32_t id);
int64_t catalog_save_type(struct catalog_writer *writer, uint32_t id);
int64_t catalog_save_method(struct catalog_writer *writer, uint32_t id);
/* Does part of the closing early, for the first `count` new methods. It may run once, on another
 * thread than the calls above. */
void catalog_spell_ahead(struct catalog_writer *writer, size_t count);

/* From the store's ids to the model's. */
struct catalog {
    struct map assemblies, types, methods;
};

void catalog_load(struct catalog *catalog, struct store *store, struct model *model);
void catalog_free(struct catalog *catalog);

/* The column just read has a value that the model cannot take. */
void column_fail(struct statement *row);
/* Reads a column that refers to one of the catalog's tables; NULL gives 0. */
uint32_t column_reference(struct statement *row, const struct map *table);
text_id column_model_text(struct statement *row, struct model *model);
