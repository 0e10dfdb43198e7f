/* The page of formats/report, with its data as JSON inside it. Long lists are flat arrays of
 * numbers, so many to a row; page.js names their columns. */
#include "base/drain.h"
#include "base/json.h"
#include "model/jit_work.h"
#include "model/shelf.h"
#include "report/report.h"
#include "report/timeline.h"

static const char PAGE[] = {
#include "formats/report/page.html.inc"
};

static const char STYLE[] = {
#include "formats/report/page.css.inc"
};

static const char SCRIPT[] = {
#include "formats/report/page.js.inc"
};

/* A store can hold thousands, and the page shows one at a time. */
enum { MOST_TIMELINES = 20 };
enum { NANOSECONDS_PER_MICROSECOND = 1000 };
enum slice_kind { SLICE_FIRST_CALL, SLICE_RECOMPILATION, SLICE_GC, SLICE_BRIDGE };

struct writer {
    struct drain drain;
    struct buffer scratch;
    struct call_tree tree;
};

/* Every value is followed by a comma, and the last one of a list gives it up here. */
static void close_list(struct writer *writer, const char *closing)
{
    writer->drain.out.size -= writer->drain.out.data[writer->drain.out.size - 1] == ',';
    buffer_text(&writer->drain.out, closing);
}

/* Inside a script element, only a '<' can begin anything but text. */
static void put_text(struct writer *writer, const char *text)
{
    drain_if_full(&writer->drain);
    writer->scratch.size = 0;
    json_append_string(&writer->scratch, text);
    for (const char *at = buffer_string(&writer->scratch); *at; at += *at == '<') {
        size_t plain = strcspn(at, "<");
        buffer_append(&writer->drain.out, at, plain);
        at += plain;
        buffer_text(&writer->drain.out, *at ? "\\u003c" : "");
    }
    buffer_u8(&writer->drain.out, ',');
}

static void put_numbers(struct writer *writer, const uint64_t *numbers, size_t count)
{
    drain_if_full(&writer->drain);
    for (size_t i = 0; i < count; i++) {
        buffer_decimal(&writer->drain.out, (int64_t)numbers[i], 0);
        buffer_u8(&writer->drain.out, ',');
    }
}
#define PUT_ROW(writer, ...)                                                                       \
    put_numbers(writer, (const uint64_t[]){__VA_ARGS__},                                           \
                COUNT_OF(((const uint64_t[]){__VA_ARGS__})))

static uint64_t microseconds(int64_t time)
{
    return (uint64_t)MAX_OF(time, 0) / NANOSECONDS_PER_MICROSECOND;
}

static void put_samples(struct writer *writer)
{
    const struct call_tree *tree = &writer->tree;
    buffer_text(&writer->drain.out, "\"stacks\":[");
    for (size_t stack = 1; stack < tree->self.count; stack++) {
        const uint64_t *counts = tree->self.items[stack].by_state;
        PUT_ROW(writer, tree->stacks.items[stack - 1].caller,
                tree->stacks.items[stack - 1].method - 1, counts[SAMPLE_RUNNING],
                counts[SAMPLE_NATIVE], counts[SAMPLE_WAITING], counts[SAMPLE_BRIDGE_WAIT]);
    }
    close_list(writer, "],\n\"hot\":[");
    AUTO_FREE struct npgo_hot_method *running = report_frame_totals(tree, false);
    AUTO_FREE struct npgo_hot_method *wall = report_frame_totals(tree, true);
    for (size_t i = 0; i < tree->frames.frames.count; i++)
        PUT_ROW(writer, running[i].self_samples, running[i].total_samples, running[i].is_inflated,
                wall[i].self_samples, wall[i].total_samples);
    close_list(writer, "],\n");
}

static void put_timeline(struct writer *writer, const struct model_trace *trace,
                         const struct model_run *shelved)
{
    BORROWED *run = model_borrow(writer->tree.frames.model, shelved);
    const struct model *model = writer->tree.frames.model;
    AUTO_FREE char *name = timeline_run_name(model, run);
    AUTO_FREE struct code_history *histories = model_code_histories(model, trace, run);
    buffer_text(&writer->drain.out, "{\"name\":");
    put_text(writer, name);
    buffer_text(&writer->drain.out, "\"trace\":");
    put_text(writer, model_text(model, trace->name));
    buffer_text(&writer->drain.out, "\"duration\":");
    PUT_ROW(writer, microseconds(trace->duration));
    buffer_text(&writer->drain.out, "\"slices\":[");
    VEC_EACH (code, &run->compilations) {
        struct code_history history = histories[code - run->compilations.items];
        if (history.origin != ORIGIN_JIT || code->duration == NO_TIME)
            continue;
        uint32_t frame = frame_of_method(&writer->tree.frames, code->method);
        PUT_ROW(writer, history.is_first_call ? SLICE_FIRST_CALL : SLICE_RECOMPILATION,
                microseconds(code->time), microseconds(code->duration), code->thread, frame - 1);
    }
    VEC_EACH (pause, &run->activity.pauses)
        PUT_ROW(writer, pause->kind == PAUSE_GC ? SLICE_GC : SLICE_BRIDGE,
                microseconds(pause->time), microseconds(pause->duration), pause->thread,
                (uint64_t)pause->generation);
    close_list(writer, "]},");
}

static void put_traces(struct writer *writer, const struct model *model)
{
    size_t timelines = 0;
    buffer_text(&writer->drain.out, "\"runs\":[");
    VEC_EACH (trace, &model->traces)
        VEC_EACH (run, &(*trace)->runs)
            if (((*run)->compilations.count || (*run)->activity.pauses.count) &&
                timelines++ < MOST_TIMELINES)
                put_timeline(writer, *trace, *run);
    close_list(writer, "],\n\"traces\":[");
    VEC_EACH (trace, &model->traces) {
        put_text(writer, model_text(model, (*trace)->name));
        put_text(writer, model_text(model, (*trace)->damage));
        PUT_ROW(writer, microseconds((*trace)->duration), (*trace)->events, (*trace)->lost_events);
    }
    close_list(writer, "],\n");
}

static void put_cost(struct writer *writer, const struct npgo_jit_cost *cost)
{
    put_text(writer, cost->assembly);
    PUT_ROW(writer, cost->precompiled, cost->jitted, cost->generic, microseconds(cost->jit_ns),
            cost->recompiled, microseconds(cost->recompile_ns));
}

static void put_startup(struct writer *writer, const struct model *model)
{
    AUTO_PTR(npgo_startup_report_free)
    struct npgo_startup_report *startup = report_startup(model, INT64_MAX);
    buffer_text(&writer->drain.out, "\"pauses\":[");
    PUT_ROW(writer, startup->gc_pauses, microseconds(startup->gc_pause_ns), startup->bridge_rounds,
            microseconds(startup->bridge_ns));
    close_list(writer, "],\n\"recorded\":[");
    PUT_ROW(writer, startup->runs_with_precompiled, startup->runs_with_jit,
            startup->runs_with_jit_times, startup->runs_with_gc_pauses);
    close_list(writer, "],\n\"jit\":[");
    put_cost(writer, &startup->total);
    for (size_t i = 0; i < startup->assembly_count; i++)
        put_cost(writer, &startup->assemblies[i]);
    close_list(writer, "],\n");
}

static void put_data(struct writer *writer, const struct model *model)
{
    buffer_text(&writer->drain.out, "{\"interval\":");
    PUT_ROW(writer, (uint64_t)writer->tree.interval);
    put_samples(writer);
    put_traces(writer, model);
    put_startup(writer, model);
    buffer_text(&writer->drain.out, "\"frames\":[");
    VEC_EACH (frame, &writer->tree.frames.frames) {
        put_text(writer, frame->name);
        put_text(writer, frame->assembly);
    }
    close_list(writer, "]}");
}

/* Copies the page up to a placeholder, and returns what follows that. */
static const char *copy_up_to(struct writer *writer, const char *page, const char *placeholder)
{
    const char *found = strstr(page, placeholder);
    buffer_append(&writer->drain.out, page, (size_t)(found - page));
    return found + strlen(placeholder);
}

void report_html(const struct model *model, FILE *stream)
{
    struct writer writer = {{stream}, .tree = call_tree_build(model, true)};
    const char *rest = copy_up_to(&writer, PAGE, "@STYLE@");
    buffer_text(&writer.drain.out, STYLE);
    rest = copy_up_to(&writer, rest, "@DATA@");
    put_data(&writer, model);
    rest = copy_up_to(&writer, rest, "@SCRIPT@");
    buffer_text(&writer.drain.out, SCRIPT);
    buffer_text(&writer.drain.out, rest);
    drain_close(&writer.drain);
    buffer_free(&writer.scratch);
    call_tree_free(&writer.tree);
}
