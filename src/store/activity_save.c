#include "model/totals.h"
#include "store/activity.h"
#include "store/batch.h"
#include "store/words.h"

struct saver {
    struct catalog_writer *writer;
    int64_t run_id;
    const struct model_trace *trace;
    const struct activity *activity;
};

static struct statement prepare(const struct saver *saver, const char *sql)
{
    return statement_prepare(saver->writer->store, sql);
}

static struct batch open_rows(const struct saver *saver, const char *target)
{
    return batch_open(saver->writer->store, target);
}

static void save_stacks(const struct saver *saver)
{
    AUTO(batch_close)
    struct batch rows = open_rows(saver, "stacks (run_id, stack_id, caller_id?, method_id)");
    VEC_EACH (frame, &saver->activity->stacks)
        BATCH_ADD(&rows, saver->run_id, frame - saver->activity->stacks.items + 1,
                  batch_unless(frame->caller, 0),
                  catalog_save_method(saver->writer, frame->method));
}

static void save_sample_totals(const struct saver *saver)
{
    AUTO(batch_close)
    struct batch rows = open_rows(saver, "sample_totals (run_id, tid, total, count, state$, "
                                         "stack_id, raw_stack_id, is_at_safe_point)");
    VEC_EACH (thread, &saver->activity->threads)
        VEC_EACH (samples, &thread->samples)
            BATCH_ADD(&rows, saver->run_id, (int64_t)thread->id, samples - thread->samples.items,
                      (int64_t)samples->count, batch_text(STATE_WORDS.items[samples->state]),
                      samples->stack, samples->raw_stack, samples->is_at_safe_point);
}

/* Returns how many there are. */
static int64_t save_spans(const struct saver *saver, const struct model_thread *thread,
                          struct batch *spans, struct batch *waits)
{
    AUTO(sample_reader_close)
    struct sample_reader reader = model_read_samples(saver->writer->model, saver->trace, thread);
    int64_t count = 0;
    for (struct sample_span span; sample_reader_next(&reader, &span); count++) {
        BATCH_ADD(spans, span.total, span.time, span.last_time - span.time, (int64_t)span.count);
        const struct samples *total = &thread->samples.items[span.total];
        if (total->state == SAMPLE_BRIDGE_WAIT)
            BATCH_ADD(waits, saver->run_id, span.time,
                      (int64_t)(span.count * (uint64_t)reader.interval), (int64_t)thread->id,
                      total->stack);
    }
    return count;
}

/* SQLite numbers new spans on from the highest. */
static void save_threads(const struct saver *saver)
{
    AUTO(statement_free)
    struct statement highest = prepare(saver, "SELECT max(span_id) FROM sample_spans");
    AUTO(statement_free)
    struct statement row = prepare(saver, "INSERT INTO threads (run_id, tid, name, first_span, "
                                          "last_span) VALUES (?, ?, ?, ?, ?)");
    AUTO(batch_close)
    struct batch spans = open_rows(saver, "sample_spans (total, time_ns, length_ns, count)");
    AUTO(batch_close)
    struct batch waits =
        open_rows(saver, "bridge_waits (run_id, time_ns, duration_ns, tid, stack_id)");
    int64_t last_span = statement_run(&highest);
    VEC_EACH (thread, &saver->activity->threads) {
        bind_integer(&row, saver->run_id);
        bind_integer(&row, (int64_t)thread->id);
        bind_text(&row, model_text(saver->writer->model, thread->name));
        bind_integer(&row, add_wrapping(last_span, 1));
        last_span = add_wrapping(last_span, save_spans(saver, thread, &spans, &waits));
        bind_integer(&row, last_span);
        statement_run(&row);
    }
}

static void save_pauses(const struct saver *saver)
{
    AUTO(batch_close)
    struct batch rows = open_rows(saver, "pauses (run_id, kind$, time_ns, duration_ns, tid, "
                                         "gc_number?, generation?, reason?, type?)");
    VEC_EACH (pause, &saver->activity->pauses)
        BATCH_ADD(&rows, saver->run_id, batch_text(PAUSE_WORDS.items[pause->kind]), pause->time,
                  pause->duration, (int64_t)pause->thread, batch_unless(pause->number, GC_UNKNOWN),
                  batch_unless(pause->generation, GC_UNKNOWN),
                  batch_unless(pause->reason, GC_UNKNOWN), batch_unless(pause->type, GC_UNKNOWN));
}

static void save_exceptions(const struct saver *saver)
{
    AUTO(batch_close)
    struct batch rows =
        open_rows(saver, "exceptions (run_id, time_ns, tid, type$, message$, stack_id)");
    VEC_EACH (thrown, &saver->activity->incidents[INCIDENT_EXCEPTION])
        BATCH_ADD(&rows, saver->run_id, thrown->time, (int64_t)thrown->thread,
                  batch_text(model_text(saver->writer->model, thrown->subject)),
                  batch_text(model_text(saver->writer->model, thrown->message)), thrown->stack);
}

static void save_incidents(const struct saver *saver)
{
    AUTO(batch_close)
    struct batch rows = open_rows(
        saver, "incidents (run_id, kind$, position, time_ns, tid, amount, subject$, stack_id?)");
    for (size_t kind = INCIDENT_EXCEPTION + 1; kind < INCIDENT_KIND_COUNT; kind++) {
        const incident_vec *incidents = &saver->activity->incidents[kind];
        VEC_EACH (incident, incidents)
            BATCH_ADD(&rows, saver->run_id, batch_text(INCIDENT_WORDS.items[kind]),
                      incident - incidents->items + 1, incident->time, (int64_t)incident->thread,
                      incident->amount,
                      batch_text(model_text(saver->writer->model, incident->subject)),
                      batch_unless(incident->stack, 0));
    }
}

static void save_code_samples(const struct saver *saver)
{
    AUTO(batch_close)
    struct batch rows =
        open_rows(saver, "code_samples (run_id, body, il_offset, method_id, size, count)");
    VEC_EACH (code, &saver->activity->code_samples)
        BATCH_ADD(&rows, saver->run_id, code->body, code->il_offset,
                  catalog_save_method(saver->writer, code->method), code->size,
                  (int64_t)code->count);
}

/* Gives each stack a dense key: by its method, or by its caller's method and its own. `firsts` gets
 * the first stack of each key. */
static uint32_t *key_stacks(const struct activity *activity, bool by_call, u32_vec *firsts)
{
    AUTO(map_free) struct map known = {0};
    uint32_t *keys = NEW_ARRAY(uint32_t, activity->stacks.count + 1);
    for (uint32_t stack = 1; stack <= activity->stacks.count; stack++) {
        struct stack_frame frame = activity_frame(activity, stack);
        uint64_t caller =
            by_call && frame.caller ? activity_frame(activity, frame.caller).method : 0;
        uint64_t *number = map_slot(&known, caller << 32 | frame.method);
        if (!*number) {
            vec_push(firsts, stack);
            *number = firsts->count;
        }
        keys[stack] = (uint32_t)*number - 1;
    }
    return keys;
}

/* The mark of a cut stack calls nothing and takes no time. */
static bool is_cut_mark(const struct saver *saver, uint32_t method)
{
    const struct model *model = saver->writer->model;
    return strcmp(model_name(model, model_method(model, method)->name), LABEL_CUT) == 0;
}

static void save_method_totals(const struct saver *saver, const uint64_t *subtotals)
{
    const struct activity *activity = saver->activity;
    AUTO_VEC u32_vec firsts = {0};
    AUTO_FREE uint32_t *keys = key_stacks(activity, false, &firsts);
    AUTO_FREE uint64_t *totals =
        stacks_totals_by_key(&activity->stacks, subtotals, keys, firsts.count);
    AUTO_FREE struct sample_counts *self = NEW_ARRAY(struct sample_counts, firsts.count);
    VEC_EACH (thread, &activity->threads)
        VEC_EACH (samples, &thread->samples)
            sample_counts_add(&self[keys[samples->stack]], samples, 1);
    AUTO(batch_close)
    struct batch rows =
        open_rows(saver, "method_totals (run_id, method_id, self_samples, total_samples, "
                         "safe_point_samples, native_samples, waiting_samples)");
    for (size_t key = 0; key < firsts.count; key++) {
        uint32_t method = activity_frame(activity, firsts.items[key]).method;
        const uint64_t *by_state = self[key].by_state;
        if ((!totals[key] && !sample_counts_sum(&self[key])) || is_cut_mark(saver, method))
            continue;
        BATCH_ADD(&rows, saver->run_id, catalog_save_method(saver->writer, method),
                  (int64_t)by_state[SAMPLE_RUNNING], (int64_t)totals[key],
                  (int64_t)self[key].at_safe_point, (int64_t)by_state[SAMPLE_NATIVE],
                  (int64_t)(by_state[SAMPLE_WAITING] + by_state[SAMPLE_BRIDGE_WAIT]));
    }
}

static void save_call_totals(const struct saver *saver, const uint64_t *subtotals)
{
    const struct activity *activity = saver->activity;
    AUTO_VEC u32_vec firsts = {0};
    AUTO_FREE uint32_t *keys = key_stacks(activity, true, &firsts);
    AUTO_FREE uint64_t *totals =
        stacks_totals_by_key(&activity->stacks, subtotals, keys, firsts.count);
    AUTO(batch_close)
    struct batch rows = open_rows(saver, "call_totals (run_id, caller_id, callee_id, samples)");
    for (size_t key = 0; key < firsts.count; key++) {
        struct stack_frame frame = activity_frame(activity, firsts.items[key]);
        uint32_t caller = frame.caller ? activity_frame(activity, frame.caller).method : 0;
        if (!totals[key] || !caller || is_cut_mark(saver, caller))
            continue;
        BATCH_ADD(&rows, saver->run_id, catalog_save_method(saver->writer, caller),
                  catalog_save_method(saver->writer, frame.method), (int64_t)totals[key]);
    }
}

static void save_totals(const struct saver *saver)
{
    AUTO_FREE uint64_t *running = stacks_running(saver->activity);
    AUTO_FREE uint64_t *subtotals = stacks_subtotals(&saver->activity->stacks, running);
    save_method_totals(saver, subtotals);
    save_call_totals(saver, subtotals);
}

void activity_save(struct catalog_writer *writer, int64_t run_id, const struct model_trace *trace,
                   const struct activity *activity)
{
    struct saver saver = {writer, run_id, trace, activity};
    save_threads(&saver);
    save_pauses(&saver);
    save_incidents(&saver);
    if (!activity->stacks.count)
        return;
    save_stacks(&saver);
    save_sample_totals(&saver);
    save_exceptions(&saver);
    save_code_samples(&saver);
    save_totals(&saver);
}
