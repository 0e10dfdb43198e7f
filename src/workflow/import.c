#include "workflow/import.h"

#include "base/file.h"
#include "base/output.h"
#include "model/jit_work.h"
#include "model/shelf.h"

npgo_error *npgo_store_open(const char *path, npgo_store **store)
{
    struct store *opened = NULL;
    TRY(store_open_to_write(path, &opened));
    *store = NEW(npgo_store);
    **store = (npgo_store){opened, str_copy(path)};
    return NULL;
}

void npgo_store_close(npgo_store *store)
{
    if (!store)
        return;
    store_close(store->store);
    free(store->path);
    free(store);
}

static void add_to_summary(const struct model *model, const struct model_trace *trace,
                           bool *is_counted, struct npgo_import_summary *summary)
{
    summary->recordings++;
    summary->events += trace->events;
    summary->lost_events += trace->lost_events;
    summary->truncated |= trace->truncated;
    VEC_EACH (shelved, &trace->runs) {
        const struct model_run *run = model_unshelve(model, *shelved);
        summary->modules += run->facts.modules.count;
        VEC_EACH (compilation, &run->compilations) {
            summary->compilations += !compilation_is_failed_look_up(compilation);
            summary->methods += !is_counted[compilation->method];
            is_counted[compilation->method] = true;
        }
    }
}

void import_keep_events(const npgo_store *store, struct intake *intake)
{
    AUTO_FREE char *folder = path_folder(store->path);
    intake_keep_events(intake, folder);
}

npgo_error *import_trace(npgo_store *store, npgo_trace *trace, struct npgo_import_summary *summary)
{
    struct model *model = &trace->model;
    *summary = (struct npgo_import_summary){0};
    AUTO_FREE bool *is_counted = NEW_ARRAY(bool, model->methods.count + 1);
    for (size_t recording = 0; recording < model->traces.count; recording++) {
        struct model_trace *each = model->traces.items[recording];
        add_to_summary(model, each, is_counted, summary);
        bool merged;
        TRY(store_save(store->store, model, recording, trace->events, &merged));
        summary->merged += merged;
        if (model->traces.count > 1)
            model_shelve(model, each);
    }
    return NULL;
}

npgo_error *npgo_store_import(npgo_store *store, const char *path,
                              const struct npgo_read_options *options,
                              struct npgo_import_summary *summary)
{
    TRY(output_spares(store->path, path));
    struct npgo_read_options whole = options ? *options : (struct npgo_read_options){0};
    whole.purpose = NPGO_FOR_ANYTHING;
    AUTO(intake_free) struct intake intake = {0};
    TRY(intake_begin(&intake, path, &whole));
    import_keep_events(store, &intake);
    TRY(intake_read(&intake));
    AUTO_PTR(npgo_trace_close) npgo_trace *trace = NULL;
    TRY(intake_finish(&intake, &trace));
    return import_trace(store, trace, summary ? summary : &(struct npgo_import_summary){0});
}
