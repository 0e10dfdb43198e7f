#include "store/activity.h"
#include "store/words.h"

/* Reads the number of a stack that is already loaded. */
static uint32_t column_stack(struct statement *row, const struct activity *activity, int64_t least)
{
    int64_t stack = column_integer(row);
    if (stack < least || (uint64_t)stack > activity->stacks.count)
        column_fail(row);
    return (uint32_t)stack;
}

static void load_stacks(struct loader *loader, int64_t run_id, struct activity *activity)
{
    AUTO(statement_free)
    struct statement row = loader_select(
        loader, "SELECT stack_id, caller_id, method_id FROM stacks WHERE run_id = ? ORDER BY 1",
        run_id);
    while (statement_next(&row)) {
        if ((uint64_t)column_integer(&row) != activity->stacks.count + 1)
            column_fail(&row);
        struct stack_frame frame = {column_stack(&row, activity, 0)};
        frame.method = column_reference(&row, &loader->catalog.methods);
        if (!frame.method)
            column_fail(&row);
        vec_push(&activity->stacks, frame);
    }
}

static void load_totals(struct statement *row, const struct activity *activity,
                        struct model_thread *thread)
{
    while (statement_next(row)) {
        if ((uint64_t)column_integer(row) != thread->samples.count)
            column_fail(row);
        struct samples samples = {(uint64_t)column_integer(row)};
        samples.state = words_value(&STATE_WORDS, column_text(row), SAMPLE_NATIVE);
        samples.stack = column_stack(row, activity, 1);
        samples.raw_stack = column_stack(row, activity, 1);
        samples.is_at_safe_point = column_integer(row);
        vec_push(&thread->samples, samples);
    }
}

static void load_spans(struct statement *row, struct model *model, struct model_thread *thread)
{
    while (statement_next(row)) {
        uint64_t total = (uint64_t)column_integer(row);
        if (total >= thread->samples.count)
            column_fail(row);
        struct sample_span span = {column_integer(row), .total = (uint32_t)total};
        span.last_time = add_wrapping(span.time, column_integer(row));
        span.count = (uint64_t)column_integer(row);
        sample_log_add(&thread->log, &model->spill, span);
    }
}

static void load_threads(struct loader *loader, int64_t run_id, struct activity *activity)
{
    AUTO(statement_free)
    struct statement row = loader_select(
        loader, "SELECT tid, name, first_span, last_span FROM threads WHERE run_id = ?", run_id);
    AUTO(statement_free)
    struct statement totals = statement_prepare(
        loader->store, "SELECT total, count, state, stack_id, raw_stack_id, is_at_safe_point "
                       "FROM sample_totals WHERE run_id = ? AND tid = ? ORDER BY total");
    AUTO(statement_free)
    struct statement spans = statement_prepare(
        loader->store, "SELECT total, time_ns, length_ns, count FROM sample_spans "
                       "WHERE span_id BETWEEN ? AND ? ORDER BY span_id");
    while (statement_next(&row)) {
        struct model_thread thread = {(uint64_t)column_integer(&row)};
        thread.name = column_model_text(&row, loader->model);
        bind_integer(&totals, run_id);
        bind_integer(&totals, (int64_t)thread.id);
        load_totals(&totals, activity, &thread);
        if (loader->parts & MODEL_TIMELINE) {
            bind_integer(&spans, column_integer(&row));
            bind_integer(&spans, column_integer(&row));
            load_spans(&spans, loader->model, &thread);
        }
        vec_push(&activity->threads, thread);
    }
}

static void load_pauses(struct loader *loader, int64_t run_id, struct activity *activity)
{
    AUTO(statement_free)
    struct statement row = loader_select(loader,
                                         "SELECT kind, time_ns, duration_ns, tid, gc_number, "
                                         "generation, reason, type FROM pauses WHERE run_id = ?",
                                         run_id);
    while (statement_next(&row)) {
        struct pause pause = {.kind = words_value(&PAUSE_WORDS, column_text(&row), PAUSE_GC)};
        pause.time = column_integer(&row);
        pause.duration = column_integer(&row);
        pause.thread = (uint64_t)column_integer(&row);
        pause.number = column_or(&row, GC_UNKNOWN);
        pause.generation = column_or(&row, GC_UNKNOWN);
        pause.reason = column_or(&row, GC_UNKNOWN);
        pause.type = column_or(&row, GC_UNKNOWN);
        vec_push(&activity->pauses, pause);
    }
}

static void load_exceptions(struct loader *loader, int64_t run_id, struct activity *activity)
{
    AUTO(statement_free)
    struct statement row = loader_select(loader,
                                         "SELECT time_ns, tid, type, message, stack_id "
                                         "FROM exceptions WHERE run_id = ? ORDER BY rowid",
                                         run_id);
    while (statement_next(&row)) {
        struct incident thrown = {.time = column_integer(&row)};
        thrown.thread = (uint64_t)column_integer(&row);
        thrown.subject = column_model_text(&row, loader->model);
        thrown.message = column_model_text(&row, loader->model);
        thrown.stack = column_stack(&row, activity, 1);
        vec_push(&activity->incidents[INCIDENT_EXCEPTION], thrown);
    }
}

static void load_incidents(struct loader *loader, int64_t run_id, struct activity *activity)
{
    AUTO(statement_free)
    struct statement row = loader_select(loader,
                                         "SELECT kind, time_ns, tid, amount, subject, stack_id "
                                         "FROM incidents WHERE run_id = ? ORDER BY kind, position",
                                         run_id);
    while (statement_next(&row)) {
        unsigned kind = words_value(&INCIDENT_WORDS, column_text(&row), INCIDENT_KIND_COUNT);
        struct incident incident = {column_integer(&row)};
        incident.thread = (uint64_t)column_integer(&row);
        incident.amount = column_integer(&row);
        incident.subject = column_model_text(&row, loader->model);
        incident.stack = column_stack(&row, activity, 0);
        if (kind < INCIDENT_KIND_COUNT)
            vec_push(&activity->incidents[kind], incident);
    }
}

static void load_code_samples(struct loader *loader, int64_t run_id, struct activity *activity)
{
    AUTO(statement_free)
    struct statement row = loader_select(loader,
                                         "SELECT method_id, body, il_offset, size, count FROM "
                                         "code_samples WHERE run_id = ? ORDER BY body, il_offset",
                                         run_id);
    while (statement_next(&row)) {
        struct code_samples code = {column_reference(&row, &loader->catalog.methods)};
        code.body = (uint32_t)column_integer(&row);
        code.il_offset = (uint32_t)column_integer(&row);
        code.size = (uint32_t)column_integer(&row);
        code.count = (uint64_t)column_integer(&row);
        if (code.method)
            vec_push(&activity->code_samples, code);
    }
}

void activity_load(struct loader *loader, int64_t run_id, struct activity *activity)
{
    if (loader->parts & MODEL_SAMPLES) {
        load_stacks(loader, run_id, activity);
        load_threads(loader, run_id, activity);
    }
    if (loader->parts & MODEL_PAUSES)
        load_pauses(loader, run_id, activity);
    if (loader->parts & MODEL_INCIDENTS)
        load_exceptions(loader, run_id, activity);
    if (loader->parts & MODEL_INCIDENTS && loader->version > 1)
        load_incidents(loader, run_id, activity);
    if (loader->parts & MODEL_COUNTS && loader->version > 1)
        load_code_samples(loader, run_id, activity);
    if (loader->store->failure) /* some numbers may lead nowhere */
        activity_free(activity);
    activity_sort(activity);
}
