/* What each thread did when, for the page to sum over whichever threads and time are chosen.
 *
 * A *slice* is a compilation, a pause or a load, as the timeline draws it. A *weight* is all that a
 * thread spent on one stack in a thousandth of its trace, so a longer trace gives no larger page.
 */
#include "model/jit_work.h"
#include "model/shelf.h"
#include "model/spelling.h"
#include "report/page_data.h"
#include "report/report.h"
#include "report/timeline.h"

/* A store can hold thousands of runs. The rest count only while nothing is chosen. */
enum { MOST_RUNS_IN_DETAIL = 20, STEPS_IN_A_TRACE = 1000, UNKNOWN = -1 };

enum slice_kind {
    SLICE_FIRST_CALL,
    SLICE_RECOMPILATION,
    SLICE_GC,
    SLICE_BRIDGE,
    SLICE_ASSEMBLY_LOAD,
    SLICE_PRECOMPILED,
};

struct weight_key {
    int64_t time;
    int32_t thread;
    uint32_t kind; /* a sample's state, or SAMPLE_STATE_COUNT and an incident's kind */
    uint32_t stack, subject, site, unused;
};

struct weight {
    int64_t count, amount;
};

struct page_thread {
    int64_t run;
    char *name;
};

struct collector {
    struct page *page;
    const struct model *model;
    struct interner keys, subjects;
    VEC(struct weight) weights;
    VEC(struct page_thread) threads;

    const struct model_trace *trace;
    const struct model_run *run;
    int64_t run_number, step; /* the first is UNKNOWN for a run that is not in detail */
    struct map thread_numbers;
};

static int32_t thread_number(struct collector *collector, const struct model_thread *thread)
{
    if (collector->run_number == UNKNOWN)
        return UNKNOWN;
    uint64_t *number = map_slot(&collector->thread_numbers, thread->id);
    if (!*number) {
        char *name = timeline_thread_name(collector->model, collector->run, thread);
        vec_push(&collector->threads, (struct page_thread){collector->run_number, name});
        *number = collector->threads.count;
    }
    return (int32_t)*number - 1;
}

static int32_t number_of_id(struct collector *collector, uint64_t id)
{
    return thread_number(collector, &(struct model_thread){id});
}

static uint32_t subject_number(struct collector *collector, const char *name)
{
    return interner_add_string(&collector->subjects, name) - 1;
}

static void add_weight(struct collector *collector, struct weight_key key, struct weight weight)
{
    key.time = collector->run_number == UNKNOWN || key.time == NO_TIME
                   ? UNKNOWN
                   : page_time(key.time - key.time % collector->step);
    uint32_t id = interner_add(&collector->keys, &key, sizeof key);
    vec_resize(&collector->weights, collector->keys.entries.count);
    struct weight *sum = &collector->weights.items[id - 1];
    *sum = (struct weight){add_wrapping(sum->count, weight.count),
                           add_wrapping(sum->amount, weight.amount)};
}

static void add_span(struct collector *collector, struct weight_key key, struct sample_span span,
                     uint64_t scale)
{
    key.time = MAX_OF(span.time, 0);
    for (uint64_t added = 0, steps = 0; added < span.count; steps++) {
        int64_t end = add_wrapping(key.time - key.time % collector->step, collector->step);
        bool is_last = end < 0 || steps == STEPS_IN_A_TRACE;
        uint64_t reached = is_last ? span.count : span_samples_up_to(&span, end - 1);
        if (reached > added)
            add_weight(collector, key, (struct weight){(int64_t)((reached - added) * scale)});
        added = reached;
        key.time = end;
    }
}

static void add_samples(struct collector *collector, const struct model_thread *thread,
                        uint64_t scale)
{
    AUTO_FREE struct weight_key *keys = NEW_ARRAY(struct weight_key, thread->samples.count + 1);
    int32_t number = thread_number(collector, thread);
    bool has_times = number != UNKNOWN && (thread->log.tail.size || thread->log.chunks.count);
    VEC_EACH (row, &thread->samples) {
        uint32_t stack =
            call_tree_add_stack(&collector->page->tree, &collector->run->activity, row->stack);
        struct weight_key key = {NO_TIME, number, row->state, stack};
        keys[row - thread->samples.items] = key;
        if (!has_times)
            add_weight(collector, key, (struct weight){(int64_t)(row->count * scale)});
    }
    AUTO(sample_reader_close)
    struct sample_reader reader = model_read_samples(collector->model, collector->trace, thread);
    for (struct sample_span span; has_times && sample_reader_next(&reader, &span);)
        add_span(collector, keys[span.total], span, scale);
}

static void add_incidents(struct collector *collector, enum incident_kind kind)
{
    const struct activity *activity = &collector->run->activity;
    struct call_tree *tree = &collector->page->tree;
    VEC_EACH (incident, &activity->incidents[kind]) {
        uint32_t site = report_call_site(collector->model, activity, incident->stack);
        struct weight_key key = {incident->time, number_of_id(collector, incident->thread),
                                 SAMPLE_STATE_COUNT + kind};
        key.stack = call_tree_add_stack(tree, activity, incident->stack);
        key.subject = subject_number(collector, model_text(collector->model, incident->subject));
        key.site = site ? frame_of_method(&tree->frames, site) : 0;
        bool is_time = kind >= INCIDENT_LOCK_WAIT;
        add_weight(collector, key,
                   (struct weight){1, is_time ? page_time(incident->amount) : incident->amount});
    }
}

static void put_compilations(struct collector *collector)
{
    const struct model *model = collector->model;
    const struct model_run *run = collector->run;
    AUTO_FREE struct code_history *histories = model_code_histories(model, collector->trace, run);
    VEC_EACH (code, &run->compilations) {
        struct code_history history = histories[code - run->compilations.items];
        bool is_jit = history.origin == ORIGIN_JIT;
        if (code->time == NO_TIME || !(is_jit || (code->is_precompiled && history.is_first_call)))
            continue;
        enum slice_kind kind = !is_jit                 ? SLICE_PRECOMPILED
                               : history.is_first_call ? SLICE_FIRST_CALL
                                                       : SLICE_RECOMPILATION;
        uint32_t subject =
            is_jit ? frame_of_method(&collector->page->tree.frames, code->method) - 1
                   : subject_number(collector, model_method_assembly(model, code->method));
        PAGE_ROW(collector->page, kind, page_time(code->time), page_time(code->duration),
                 number_of_id(collector, code->thread), subject,
                 kind == SLICE_FIRST_CALL && model_method_is_generic(model, code->method));
    }
}

static void put_run(struct collector *collector)
{
    struct page *page = collector->page;
    const struct activity *activity = &collector->run->activity;
    AUTO_FREE char *name = timeline_run_name(collector->model, collector->run);
    page_text(page, model_text(collector->model, collector->trace->name));
    page_text(page, name);
    PAGE_ROW(page, page_time(collector->trace->duration), page_time(collector->step));
    buffer_u8(&page->drain.out, '[');
    put_compilations(collector);
    VEC_EACH (pause, &activity->pauses)
        PAGE_ROW(page, pause->kind == PAUSE_GC ? SLICE_GC : SLICE_BRIDGE, page_time(pause->time),
                 page_time(pause->duration), number_of_id(collector, pause->thread),
                 pause->generation, false);
    VEC_EACH (load, &activity->incidents[INCIDENT_ASSEMBLY_LOAD]) {
        uint32_t subject = subject_number(collector, model_text(collector->model, load->subject));
        PAGE_ROW(page, SLICE_ASSEMBLY_LOAD, page_time(load->time), page_time(load->amount),
                 number_of_id(collector, load->thread), subject, false);
    }
    page_end_list(page);
}

static void add_run(struct collector *collector, const struct shelved_run *shelved,
                    int64_t *in_detail)
{
    BORROWED *run = model_borrow(collector->model, shelved);
    bool is_empty = !run->compilations.count && !run->activity.threads.count;
    collector->run = run;
    collector->run_number =
        is_empty || *in_detail == MOST_RUNS_IN_DETAIL ? UNKNOWN : (*in_detail)++;
    int64_t milliseconds = collector->trace->duration / NANOSECONDS_PER_MILLISECOND;
    collector->step = MAX_OF(milliseconds / STEPS_IN_A_TRACE, 1) * NANOSECONDS_PER_MILLISECOND;
    map_clear(&collector->thread_numbers);
    uint64_t scale = call_tree_begin_run(&collector->page->tree, collector->trace, &run->activity);
    VEC_EACH (thread, &run->activity.threads)
        add_samples(collector, thread, scale);
    for (enum incident_kind kind = 0; kind < INCIDENT_KIND_COUNT; kind++)
        add_incidents(collector, kind);
    if (collector->run_number != UNKNOWN)
        put_run(collector);
    collector->run = NULL;
}

static void put_collected(struct collector *collector)
{
    struct page *page = collector->page;
    page_begin_list(page, "threads");
    VEC_EACH (thread, &collector->threads) {
        PAGE_ROW(page, thread->run);
        page_text(page, thread->name);
    }
    page_end_list(page);
    page_begin_list(page, "weights");
    for (uint32_t id = 1; id <= collector->weights.count; id++) {
        const struct weight_key *key = (const void *)interner_bytes(&collector->keys, id).data;
        struct weight weight = collector->weights.items[id - 1];
        PAGE_ROW(page, key->kind, key->time, key->thread, key->stack, key->subject,
                 (int64_t)key->site - 1, weight.count, weight.amount);
    }
    page_end_list(page);
    page_begin_list(page, "subjects");
    for (uint32_t id = 1; id <= collector->subjects.entries.count; id++)
        page_text(page, interner_string(&collector->subjects, id));
    page_end_list(page);
}

void page_put_activity(struct page *page)
{
    struct collector collector = {page, page->tree.frames.model};
    int64_t in_detail = 0;
    page_begin_list(page, "runs");
    VEC_EACH (trace, &collector.model->traces) {
        collector.trace = *trace;
        VEC_EACH (run, &(*trace)->runs)
            add_run(&collector, *run, &in_detail);
    }
    page_end_list(page);
    put_collected(&collector);
    interner_free(&collector.keys);
    interner_free(&collector.subjects);
    vec_free(&collector.weights);
    VEC_EACH (thread, &collector.threads)
        free(thread->name);
    vec_free(&collector.threads);
    map_free(&collector.thread_numbers);
}
