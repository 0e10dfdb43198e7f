#include "store/load.h"

#include "model/jit_work.h"
#include "model/safe_points.h"
#include "model/shelf.h"
#include "store/activity.h"
#include "store/counts.h"
#include "store/words.h"

#include <inttypes.h>

struct statement loader_select(struct loader *loader, const char *sql, int64_t id)
{
    struct statement statement = statement_prepare(loader->store, sql);
    bind_integer(&statement, id);
    return statement;
}

static void load_modules(struct loader *loader, int64_t run_id, struct model_run *run)
{
    AUTO(statement_free)
    struct statement row =
        loader_select(loader,
                      "SELECT assembly_id, handle, path, full_name, flags, load_ns, unload_ns "
                      "FROM modules WHERE run_id = ? ORDER BY module_id",
                      run_id);
    while (statement_next(&row)) {
        struct model_module module = {.assembly =
                                          column_reference(&row, &loader->catalog.assemblies)};
        module.handle = (uint64_t)column_integer(&row);
        module.path = column_model_text(&row, loader->model);
        module.full_name = column_model_text(&row, loader->model);
        module.flags = (uint32_t)column_integer(&row);
        module.load_time = column_or(&row, NO_TIME);
        module.unload_time = column_or(&row, NO_TIME);
        vec_push(&run->facts.modules, module);
    }
}

static void load_compilations(struct loader *loader, int64_t run_id, struct model_run *run)
{
    AUTO(statement_free)
    struct statement row =
        loader_select(loader,
                      "SELECT method_id, is_precompiled, missed_precompiled, tier, time_ns, "
                      "duration_ns, unload_ns, tid, address, size, il_size, handle, clr_instance "
                      "FROM compilations WHERE run_id = ? AND method_id ORDER BY position",
                      run_id);
    while (statement_next(&row)) {
        struct compilation code = {.method = column_reference(&row, &loader->catalog.methods)};
        code.is_precompiled = column_integer(&row);
        code.missed_precompiled = column_integer(&row);
        code.tier = (uint8_t)words_value(&TIER_WORDS, column_text(&row), TIER_UNKNOWN);
        code.time = column_or(&row, NO_TIME);
        code.duration = column_or(&row, NO_TIME);
        code.unload_time = column_or(&row, NO_TIME);
        code.thread = (uint64_t)column_integer(&row);
        code.address = (uint64_t)column_integer(&row);
        code.size = (uint32_t)column_integer(&row);
        code.il_size = (uint32_t)column_integer(&row);
        code.handle = (uint64_t)column_integer(&row);
        code.clr_instance = (uint16_t)column_integer(&row);
        if (code.method)
            vec_push(&run->compilations, code);
    }
    model_drop_answered_look_ups(run); /* version 1 saved them */
}

static void load_runs(struct loader *loader, int64_t trace_id, struct model_trace *trace)
{
    AUTO(statement_free)
    struct statement row =
        loader_select(loader,
                      "SELECT run_id, pid, name, command_line, runtime, runtime_version, os, "
                      "architecture FROM runs WHERE trace_id = ? ORDER BY run_id",
                      trace_id);
    while (statement_next(&row)) {
        int64_t run_id = column_integer(&row);
        struct model_run *run = model_add_run(trace, (uint32_t)column_integer(&row));
        run->facts.name = column_model_text(&row, loader->model);
        run->facts.command_line = column_model_text(&row, loader->model);
        run->facts.runtime = words_value(&RUNTIME_WORDS, column_text(&row), MODEL_RUNTIME_UNKNOWN);
        run->facts.runtime_version = column_model_text(&row, loader->model);
        run->facts.os = column_model_text(&row, loader->model);
        run->facts.architecture = column_model_text(&row, loader->model);
        if (loader->parts & MODEL_METHODS) {
            load_modules(loader, run_id, run);
            load_compilations(loader, run_id, run);
        }
        activity_load(loader, run_id, &run->activity);
        if (loader->version == 1 && loader->parts & MODEL_WHOLE_STACKS)
            run_charge_safe_points(loader->model, run);
        if (loader->parts & MODEL_COUNTS)
            counts_load(loader, run_id, &run->counts);
    }
}

static void load_counts(struct loader *loader, int64_t trace_id, struct model_trace *trace)
{
    AUTO(statement_free)
    struct statement row =
        loader_select(loader,
                      "SELECT provider, name, event_id, count, kept FROM event_counts "
                      "WHERE trace_id = ? ORDER BY rowid",
                      trace_id);
    while (statement_next(&row)) {
        struct event_count count = {.provider = column_model_text(&row, loader->model)};
        count.name = column_model_text(&row, loader->model);
        count.id = (uint32_t)column_integer(&row);
        count.count = (uint64_t)column_integer(&row);
        count.kept = (uint64_t)column_integer(&row);
        vec_push(&trace->counts, count);
    }
}

struct model_trace *loader_load_trace(struct loader *loader, int64_t trace_id)
{
    AUTO(statement_free)
    struct statement row =
        loader_select(loader,
                      "SELECT name, format, format_version, start_time_ms, start_ticks, pid, "
                      "pointer_size, processors, sampling_interval_ns, duration_ns, events, "
                      "lost_events, truncated, damage FROM traces WHERE trace_id = ?",
                      trace_id);
    struct model_trace *trace = NEW(struct model_trace);
    while (statement_next(&row)) {
        trace->name = column_model_text(&row, loader->model);
        trace->format = column_model_text(&row, loader->model);
        trace->version = (uint32_t)column_integer(&row);
        trace->start_time = column_integer(&row);
        trace->start_ticks = column_integer(&row);
        trace->process = (uint32_t)column_integer(&row);
        trace->pointer_size = (uint32_t)column_integer(&row);
        trace->processors = (uint32_t)column_integer(&row);
        trace->sampling_interval = column_integer(&row);
        trace->duration = column_integer(&row);
        trace->events = (uint64_t)column_integer(&row);
        trace->lost_events = (uint64_t)column_integer(&row);
        trace->truncated = column_integer(&row);
        trace->damage = column_model_text(&row, loader->model);
    }
    load_counts(loader, trace_id, trace);
    load_runs(loader, trace_id, trace);
    return trace;
}

struct loader loader_open(struct store *store, struct model *model, unsigned parts)
{
    struct loader loader = {store, model, parts, store_version(store)};
    if (parts & MODEL_METHODS)
        catalog_load(&loader.catalog, store, model);
    return loader;
}

void loader_close(struct loader *loader)
{
    catalog_free(&loader->catalog);
}

static void load_traces(struct store *store, struct model *model, unsigned parts, u64_vec *methods)
{
    AUTO(loader_close) struct loader loader = loader_open(store, model, parts);
    AUTO(statement_free)
    struct statement row = statement_prepare(
        store, "SELECT trace_id, (SELECT count(*) FROM traces) > 1 FROM traces ORDER BY 1");
    while (statement_next(&row)) {
        vec_push(&model->traces, loader_load_trace(&loader, column_integer(&row)));
        if (column_integer(&row))
            model_shelve(model, *vec_last(&model->traces));
    }
    VEC_EACH (method, methods) {
        if (!map_get(&loader.catalog.methods, *method))
            store_fail(store, error_new("no method has the id %" PRId64 ". Select the column "
                                        "method_id",
                                        (int64_t)*method));
        *method = map_get(&loader.catalog.methods, *method);
    }
}

npgo_error *store_load(struct store *store, struct model *model, unsigned parts)
{
    return store_load_chosen(store, model, parts, &(u64_vec){0});
}

npgo_error *store_load_chosen(struct store *store, struct model *model, unsigned parts,
                              u64_vec *methods)
{
    store_run(store, "BEGIN", 0); /* so that an import cannot land between two of our queries */
    load_traces(store, model, parts, methods);
    return store_end(store);
}
