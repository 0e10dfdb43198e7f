#include "base/pool.h"
#include "model/absorb.h"
#include "model/jit_work.h"
#include "model/shelf.h"
#include "store/activity.h"
#include "store/batch.h"
#include "store/counts.h"
#include "store/spool.h"
#include "store/words.h"

enum { EVENTS_THAT_ARE_MUCH = 50000 };

static const char FORGET_TRACE[] = {
#include "formats/store/forget_trace.sql.inc"
};

static const char PRUNE[] = {
#include "formats/store/prune.sql.inc"
};

static void bind_model_text(struct statement *row, const struct catalog_writer *writer,
                            text_id text)
{
    bind_text(row, model_text(writer->model, text));
}

static void save_modules(struct catalog_writer *writer, int64_t run_id, const struct model_run *run)
{
    AUTO(statement_free)
    struct statement row = statement_prepare(
        writer->store, "INSERT INTO modules (run_id, assembly_id, handle, path, full_name, flags, "
                       "load_ns, unload_ns) VALUES (?, ?, ?, ?, ?, ?, ?, ?)");
    VEC_EACH (module, &run->facts.modules) {
        bind_integer(&row, run_id);
        bind_unless(&row, catalog_save_assembly(writer, module->assembly), 0);
        bind_integer(&row, (int64_t)module->handle);
        bind_model_text(&row, writer, module->path);
        bind_model_text(&row, writer, module->full_name);
        bind_integer(&row, module->flags);
        bind_unless(&row, module->load_time, NO_TIME);
        bind_unless(&row, module->unload_time, NO_TIME);
        statement_run(&row);
    }
}

static void save_compilations(struct catalog_writer *writer, int64_t run_id,
                              const struct model_trace *trace, const struct model_run *run)
{
    AUTO(batch_close)
    struct batch rows = batch_open(
        writer->store,
        "compilations (run_id, position, method_id, is_precompiled, missed_precompiled, time_ns?, "
        "duration_ns?, unload_ns?, tid?, address?, size?, il_size?, handle, clr_instance, "
        "is_first_call, previous?, tier$)");
    AUTO_FREE struct code_history *histories = model_code_histories(writer->model, trace, run);
    VEC_EACH (code, &run->compilations) {
        struct code_history history = histories[code - run->compilations.items];
        BATCH_ADD(&rows, run_id, code - run->compilations.items + 1,
                  catalog_save_method(writer, code->method), code->is_precompiled,
                  code->missed_precompiled, batch_unless(code->time, NO_TIME),
                  batch_unless(code->duration, NO_TIME), batch_unless(code->unload_time, NO_TIME),
                  batch_unless((int64_t)code->thread, 0), batch_unless((int64_t)code->address, 0),
                  batch_unless(code->size, 0), batch_unless(code->il_size, 0),
                  (int64_t)code->handle, code->clr_instance, history.is_first_call,
                  batch_unless(history.previous, 0), batch_text(TIER_WORDS.items[code->tier]));
    }
}

static void save_run(struct catalog_writer *writer, int64_t trace_id,
                     const struct model_trace *trace, const struct model_run *run)
{
    AUTO(statement_free)
    struct statement row = statement_prepare(
        writer->store,
        "REPLACE INTO runs (run_id, trace_id, pid, name, command_line, runtime, runtime_version, "
        "os, architecture) VALUES ((SELECT run_id FROM runs WHERE trace_id = ?1 AND pid = ?2), "
        "?1, ?2, ?, ?, ?, ?, ?, ?) RETURNING run_id");
    bind_integer(&row, trace_id);
    bind_integer(&row, run->facts.process);
    bind_model_text(&row, writer, run->facts.name);
    bind_model_text(&row, writer, run->facts.command_line);
    bind_text(&row, RUNTIME_WORDS.items[run->facts.runtime]);
    bind_model_text(&row, writer, run->facts.runtime_version);
    bind_model_text(&row, writer, run->facts.os);
    bind_model_text(&row, writer, run->facts.architecture);
    int64_t run_id = statement_run(&row);
    save_modules(writer, run_id, run);
    save_compilations(writer, run_id, trace, run);
    activity_save(writer, run_id, trace, &run->activity);
    counts_save(writer, run_id, &run->counts);
}

static void save_counts(struct catalog_writer *writer, int64_t trace_id,
                        const struct model_trace *trace)
{
    AUTO(statement_free)
    struct statement row = statement_prepare(
        writer->store, "INSERT INTO event_counts (trace_id, provider, event_id, name, count, kept) "
                       "VALUES (?, ?, ?, ?, ?, ?)");
    VEC_EACH (count, &trace->counts) {
        bind_integer(&row, trace_id);
        bind_model_text(&row, writer, count->provider);
        bind_integer(&row, count->id);
        bind_model_text(&row, writer, count->name);
        bind_integer(&row, (int64_t)count->count);
        bind_integer(&row, (int64_t)count->kept);
        statement_run(&row);
    }
}

struct saving {
    struct catalog_writer *writer;
    int64_t trace_id;
    const struct model_trace *trace;
    size_t methods_to_spell;
};

static void save_each_run(void *context)
{
    const struct saving *saving = context;
    VEC_EACH (shelved, &saving->trace->runs) {
        BORROWED *run = model_borrow(saving->writer->model, *shelved);
        save_run(saving->writer, saving->trace_id, saving->trace, run);
    }
}

/* Only one thread can use the connection, so the other formats the new methods' names meanwhile. */
static void spell_new_methods(void *context)
{
    const struct saving *saving = context;
    catalog_spell_ahead(saving->writer, saving->methods_to_spell);
}

static void save_runs(struct catalog_writer *writer, int64_t trace_id,
                      const struct model_trace *trace)
{
    enum { METHODS_WORTH_A_THREAD = 500 };
    VEC_EACH (shelved, &trace->runs) {
        BORROWED *run = model_borrow(writer->model, *shelved);
        VEC_EACH (module, &run->facts.modules)
            catalog_save_assembly(writer, module->assembly);
        VEC_EACH (code, &run->compilations)
            catalog_save_method(writer, code->method);
    }
    struct saving saving = {writer, trace_id, trace, writer->new_method_count};
    unsigned workers = saving.methods_to_spell < METHODS_WORTH_A_THREAD ? 1 : pool_core_count();
    pool_run_both(workers, save_each_run, spell_new_methods, &saving);
}

static void bind_recording(struct statement *statement, const struct model_trace *trace)
{
    bind_integer(statement, trace->start_time);
    bind_integer(statement, trace->start_ticks);
    bind_integer(statement, trace->process);
}

/* `trace_id` is 0 for a recording that is new to the store. Returns its id. */
static int64_t save_trace(struct store *store, const struct model *model, int64_t trace_id,
                          const struct model_trace *trace)
{
    AUTO(catalog_writer_close) struct catalog_writer writer = catalog_writer_open(store, model);
    AUTO(statement_free)
    struct statement row = statement_prepare(
        store, "REPLACE INTO traces (trace_id, start_time_ms, start_ticks, pid, name, format, "
               "format_version, pointer_size, processors, sampling_interval_ns, duration_ns, "
               "events, lost_events, truncated, damage) "
               "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING trace_id");
    bind_unless(&row, trace_id, 0);
    bind_recording(&row, trace);
    bind_model_text(&row, &writer, trace->name);
    bind_model_text(&row, &writer, trace->format);
    bind_integer(&row, trace->version);
    bind_integer(&row, trace->pointer_size);
    bind_integer(&row, trace->processors);
    bind_integer(&row, trace->sampling_interval);
    bind_integer(&row, trace->duration);
    bind_integer(&row, (int64_t)trace->events);
    bind_integer(&row, (int64_t)trace->lost_events);
    bind_integer(&row, trace->truncated);
    bind_model_text(&row, &writer, trace->damage);
    trace_id = statement_run(&row);
    save_counts(&writer, trace_id, trace);
    save_runs(&writer, trace_id, trace);
    return trace_id;
}

static int64_t find_recording(struct store *store, const struct model_trace *trace)
{
    AUTO(statement_free)
    struct statement query = statement_prepare(
        store,
        "SELECT trace_id FROM traces WHERE start_time_ms = ? AND start_ticks = ? AND pid = ?");
    bind_recording(&query, trace);
    return statement_run(&query);
}

static void absorb_earlier_copy(struct store *store, struct model *model, int64_t trace_id,
                                struct model_trace *trace)
{
    AUTO(loader_close) struct loader loader = loader_open(store, model, MODEL_EVERYTHING);
    struct model_trace *earlier = loader_load_trace(&loader, trace_id);
    model_absorb(model, trace, earlier);
    model_trace_free(earlier);
    store_run(store, FORGET_TRACE, trace_id);
}

/* A trace at a time, so that a store of thousands takes no more memory than its methods do. */
static void migrate(struct store *store, int64_t version)
{
    AUTO(model_free) struct model model = {0};
    AUTO(loader_close) struct loader loader = loader_open(store, &model, MODEL_EVERYTHING);
    loader.version = version;
    AUTO_VEC u64_vec ids = {0};
    AUTO(statement_free)
    struct statement row = statement_prepare(store, "SELECT trace_id FROM traces ORDER BY 1");
    while (statement_next(&row))
        vec_push(&ids, (uint64_t)column_integer(&row));
    VEC_EACH (id, &ids) {
        struct model_trace *trace = loader_load_trace(&loader, (int64_t)*id);
        store_run(store, FORGET_TRACE, (int64_t)*id);
        save_trace(store, &model, (int64_t)*id, trace);
        model_trace_free(trace);
    }
}

npgo_error *store_save(struct store *store, struct model *model, size_t recording,
                       struct event_spool *events, bool *merged)
{
    struct model_trace *trace = model->traces.items[recording];
    int64_t version = store_begin_writing(store, trace->events >= EVENTS_THAT_ARE_MUCH);
    batches_allow(store);
    if (version && version < STORE_VERSION)
        migrate(store, version);
    int64_t trace_id = find_recording(store, trace);
    *merged = trace_id != 0;
    if (*merged)
        absorb_earlier_copy(store, model, trace_id, trace);
    trace_id = save_trace(store, model, trace_id, trace);
    if (events)
        event_spool_save(events, store, recording, trace_id);
    if (*merged)
        store_run(store, PRUNE, 0);
    batches_forbid(store);
    return store_end(store);
}
