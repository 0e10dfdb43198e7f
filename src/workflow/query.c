#include "workflow/query.h"

#include "base/file.h"
#include "store/query.h"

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
    (*database)->store = TAKE(store);
    return NULL;
}

void npgo_database_close(npgo_database *database)
{
    if (!database)
        return;
    store_close(database->store);
    free(database);
}

npgo_error *npgo_database_query(npgo_database *database, const char *sql,
                                const struct npgo_result_reader *reader)
{
    return store_query(database->store, sql, reader);
}

void npgo_database_interrupt(npgo_database *database)
{
    store_interrupt(database->store);
}
