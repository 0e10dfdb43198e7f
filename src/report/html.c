/* The page of formats/report, with its scripts and its data inside it. */
#include "base/pool.h"
#include "report/page_data.h"
#include "report/report.h"

static const char PAGE[] = {
#include "formats/report/page.html.inc"
};

static const char STYLE[] = {
#include "formats/report/page.css.inc"
};

/* Each script uses only those before it. */
static const char *const SCRIPTS[] = {
    (const char[]){
#include "formats/report/data.js.inc"
    },
    (const char[]){
#include "formats/report/text.js.inc"
    },
    (const char[]){
#include "formats/report/selection.js.inc"
    },
    (const char[]){
#include "formats/report/sums.js.inc"
    },
    (const char[]){
#include "formats/report/canvas.js.inc"
    },
    (const char[]){
#include "formats/report/flame.js.inc"
    },
    (const char[]){
#include "formats/report/timeline.js.inc"
    },
    (const char[]){
#include "formats/report/table.js.inc"
    },
    (const char[]){
#include "formats/report/tables.js.inc"
    },
    (const char[]){
#include "formats/report/summary.js.inc"
    },
    (const char[]){
#include "formats/report/main.js.inc"
    },
};

struct writer {
    struct page page;
    const struct model *model;
    struct npgo_hot_report *hot;
    struct npgo_startup_report *startup;
};

static void put_activity(void *context)
{
    page_put_activity(&((struct writer *)context)->page);
}

static void make_reports(void *context)
{
    struct writer *writer = context;
    writer->hot = report_hot(writer->model, (struct npgo_hot_options){0});
    writer->startup = report_startup(writer->model, INT64_MAX);
}

static void put_tree(struct page *page)
{
    page_begin_list(page, "stacks");
    VEC_EACH (frame, &page->tree.stacks)
        PAGE_ROW(page, frame->caller, frame->method - 1);
    page_end_list(page);
    page_begin_list(page, "frames");
    VEC_EACH (frame, &page->tree.frames.frames) {
        page_text(page, frame->name);
        page_text(page, frame->assembly);
    }
    page_end_list(page);
}

static void put_traces(struct page *page, const char *member, const struct model *model)
{
    page_begin_list(page, member);
    for (size_t i = 0; model && i < model->traces.count; i++) {
        const struct model_trace *trace = model->traces.items[i];
        page_text(page, model_text(model, trace->name));
        page_text(page, model_text(model, trace->damage));
        PAGE_ROW(page, page_time(trace->duration), (int64_t)trace->events,
                 (int64_t)trace->lost_events);
    }
    page_end_list(page);
}

static void put_cost(struct page *page, const struct npgo_jit_cost *cost)
{
    page_text(page, cost->assembly);
    PAGE_ROW(page, (int64_t)cost->precompiled, (int64_t)cost->jitted, (int64_t)cost->generic,
             page_time(cost->jit_ns), (int64_t)cost->recompiled, page_time(cost->recompile_ns));
}

static void put_startup(struct page *page, const struct npgo_startup_report *startup)
{
    page_begin_list(page, "pauses");
    PAGE_ROW(page, (int64_t)startup->gc_pauses, page_time(startup->gc_pause_ns),
             (int64_t)startup->bridge_rounds, page_time(startup->bridge_ns));
    page_end_list(page);
    page_begin_list(page, "recorded");
    PAGE_ROW(page, (int64_t)startup->runs, (int64_t)startup->runs_with_precompiled,
             (int64_t)startup->runs_with_jit, (int64_t)startup->runs_with_jit_times,
             (int64_t)startup->runs_with_gc_pauses);
    page_end_list(page);
    page_begin_list(page, "jit");
    put_cost(page, &startup->total);
    for (size_t i = 0; i < startup->assembly_count; i++)
        put_cost(page, &startup->assemblies[i]);
    page_end_list(page);
}

static void put_notes(struct page *page, const char *member, const char *const *notes)
{
    page_begin_list(page, member);
    for (; *notes; notes++)
        page_text(page, *notes);
    page_end_list(page);
}

static void put_changes(struct page *page, const char *member, const struct npgo_change *changes,
                        size_t count)
{
    page_begin_list(page, member);
    for (size_t i = 0; i < count; i++) {
        page_text(page, changes[i].name);
        page_text(page, changes[i].assembly);
        PAGE_ROW(page, page_time(changes[i].before_ns), page_time(changes[i].after_ns));
    }
    page_end_list(page);
}

static void put_comparison(struct writer *writer, const struct model *baseline)
{
    AUTO_PTR(npgo_hot_report_free)
    struct npgo_hot_report *hot = report_hot(baseline, (struct npgo_hot_options){0});
    AUTO_PTR(npgo_startup_report_free)
    struct npgo_startup_report *startup = report_startup(baseline, INT64_MAX);
    size_t count;
    if (hot->runs && writer->hot->runs) {
        AUTO_FREE struct npgo_change *changes = npgo_hot_changes(hot, writer->hot, false, &count);
        put_changes(&writer->page, "hotChanges", changes, count);
    }
    if (startup->runs_with_jit_times && writer->startup->runs_with_jit_times) {
        AUTO_FREE struct npgo_change *changes =
            npgo_jit_changes(startup, writer->startup, true, &count);
        put_changes(&writer->page, "jitChanges", changes, count);
    }
}

static void put_data(struct writer *writer, const struct model *baseline)
{
    enum { EVENTS_WORTH_A_THREAD = 20000 };
    struct page *page = &writer->page;
    const struct model *model = writer->model;
    bool is_much = model->traces.count && model->traces.items[0]->events >= EVENTS_WORTH_A_THREAD;
    buffer_text(&page->drain.out, "{\"interval\":");
    PAGE_ROW(page, page->tree.interval);
    pool_run_both(is_much ? pool_core_count() : 1, put_activity, make_reports, writer);
    put_tree(page);
    put_traces(page, "traces", model);
    put_traces(page, "baseline", baseline);
    put_startup(page, writer->startup);
    put_notes(page, "sampleNotes", writer->hot->notes);
    put_notes(page, "startupNotes", writer->startup->notes);
    AUTO_PTR(npgo_cost_report_free)
    struct npgo_cost_report *allocations = report_costs(model, NPGO_COST_ALLOCATIONS, NO_TIME);
    put_notes(page, "allocationNotes", allocations->notes);
    if (baseline)
        put_comparison(writer, baseline);
    page_close(page, "}");
}

/* Copies the page up to a placeholder, and returns what follows that. */
static const char *copy_up_to(struct buffer *out, const char *page, const char *placeholder)
{
    const char *found = strstr(page, placeholder);
    buffer_append(out, page, (size_t)(found - page));
    return found + strlen(placeholder);
}

void report_html(const struct model *model, const struct model *baseline, FILE *stream)
{
    struct writer writer = {{{stream}, .tree = call_tree_open(model)}, model};
    struct buffer *out = &writer.page.drain.out;
    const char *rest = copy_up_to(out, PAGE, "@STYLE@");
    buffer_text(out, STYLE);
    rest = copy_up_to(out, rest, "@DATA@");
    put_data(&writer, baseline);
    rest = copy_up_to(out, rest, "@SCRIPT@");
    for (size_t i = 0; i < COUNT_OF(SCRIPTS); i++)
        buffer_text(out, SCRIPTS[i]);
    buffer_text(out, rest);
    drain_close(&writer.page.drain);
    buffer_free(&writer.page.scratch);
    call_tree_free(&writer.page.tree);
    npgo_hot_report_free(writer.hot);
    npgo_startup_report_free(writer.startup);
}
