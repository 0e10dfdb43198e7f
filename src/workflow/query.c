#include "workflow/query.h"

#include "base/file.h"
#include "store/query.h"

#include <strings.h>

npgo_error *npgo_database_open(const char *path, const struct npgo_read_options *options,
                               npgo_database **database)
{
    struct npgo_read_options whole = options ? *options : (struct npgo_read_options){0};
    whole.purpose = NPGO_FOR_ANYTHING;
    AUTO(intake_free) struct intake intake = {0};
    TRY(intake_begin(&intake, path, &whole));
    intake_keep_events(&intake, file_temporary_folder());
    AUTO_PTR(store_close) struct store *store = NULL;
    TRY(intake_read_or_open(&intake, &store));
    if (store) /* only to say what its traces lack */
        TRY(store_load(store, &intake.trace->model, 0));
    AUTO_PTR(npgo_trace_close) npgo_trace *trace = NULL;
    TRY(intake_finish(&intake, &trace));
    if (!store) {
        TRY(store_open_temporary(trace->name, &store));
        TRY(import_trace(&(npgo_store){store}, trace, &(struct npgo_import_summary){0}));
    }
    *database = NEW(npgo_database);
    **database = (npgo_database){TAKE(store), str_copy(path)};
    return NULL;
}

void npgo_database_close(npgo_database *database)
{
    if (!database)
        return;
    store_close(database->store);
    free(database->path);
    free(database);
}

npgo_error *npgo_database_query(npgo_database *database, const char *sql,
                                const struct npgo_result_reader *reader)
{
    return store_query(database->store, sql, reader);
}

struct choice {
    u64_vec methods;
    size_t column;
    bool is_unusable;
};

static bool find_id_column(void *context, const struct npgo_cell *names, size_t count)
{
    struct choice *choice = context;
    choice->column = 0;
    while (choice->column < count && strcasecmp(names[choice->column].data, "method_id") != 0)
        choice->column++;
    choice->is_unusable = choice->column == count;
    return !choice->is_unusable;
}

static bool take_id(void *context, const struct npgo_cell *cells, size_t count)
{
    (void)count;
    struct choice *choice = context;
    const struct npgo_cell *cell = &cells[choice->column];
    if (cell->kind == NPGO_CELL_INTEGER)
        vec_push(&choice->methods, (uint64_t)cell->integer);
    else if (cell->kind != NPGO_CELL_NULL)
        choice->is_unusable = true;
    return !choice->is_unusable;
}

static npgo_error *load_choice(npgo_database *database, struct choice *choice, npgo_trace **trace)
{
    if (choice->is_unusable)
        return error_usage("the query must select method ids, in a column named method_id: SELECT "
                           "method_id FROM ..., or callee_id AS method_id");
    if (!choice->methods.count)
        return error_new("the query selects no method. Try it with 'netpgo sql'");
    AUTO(intake_free) struct intake intake = {0};
    TRY(intake_begin(&intake, database->path, NULL));
    ingest_free(TAKE(intake.ingest));
    TRY(store_load_chosen(database->store, &intake.trace->model, MODEL_FOR_PROFILE_OF_SPAN,
                          &choice->methods));
    VEC_EACH (method, &choice->methods)
        map_slot(&intake.trace->model.chosen_methods, *method);
    return intake_finish(&intake, trace);
}

npgo_error *npgo_database_select_methods(npgo_database *database, const char *sql,
                                         npgo_trace **trace)
{
    struct choice choice = {0};
    npgo_error *error = store_query(database->store, sql,
                                    &(struct npgo_result_reader){&choice, find_id_column, take_id});
    if (!error)
        error = load_choice(database, &choice, trace);
    vec_free(&choice.methods);
    return error;
}

void npgo_database_interrupt(npgo_database *database)
{
    store_interrupt(database->store);
}
