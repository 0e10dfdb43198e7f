/* What runs spent on getting code for their methods, and on collections. */
#include "model/jit_work.h"
#include "model/recorded.h"
#include "model/shelf.h"
#include "model/spelling.h"
#include "model/totals.h"
#include "report/notes.h"
#include "report/report.h"

typedef VEC(struct npgo_jit_cost) cost_vec;

struct startup_report {
    struct npgo_startup_report public;
    struct frame_table frames;
    struct interner assembly_names;
    cost_vec assemblies, methods;
    struct arena arena;
};

static void add_cost(struct npgo_jit_cost *sum, struct npgo_jit_cost cost)
{
    sum->precompiled += cost.precompiled;
    sum->jitted += cost.jitted;
    sum->generic += cost.generic;
    sum->recompiled += cost.recompiled;
    sum->jit_ns = add_wrapping(sum->jit_ns, cost.jit_ns);
    sum->recompile_ns = add_wrapping(sum->recompile_ns, cost.recompile_ns);
}

static struct npgo_jit_cost cost_of(const struct model *model, const struct compilation *code,
                                    struct code_history history)
{
    int64_t duration = code->duration == NO_TIME ? 0 : code->duration;
    if (history.origin != ORIGIN_JIT)
        return (struct npgo_jit_cost){.precompiled = code->is_precompiled && history.is_first_call};
    if (!history.is_first_call)
        return (struct npgo_jit_cost){.recompiled = 1, .recompile_ns = duration};
    return (struct npgo_jit_cost){
        .jitted = 1, .generic = model_method_is_generic(model, code->method), .jit_ns = duration};
}

static void add_compilation(struct startup_report *report, uint32_t method,
                            struct npgo_jit_cost cost)
{
    if (!cost.precompiled && !cost.jitted && !cost.recompiled)
        return;
    add_cost(&report->public.total, cost);
    uint32_t assembly = interner_add_string(&report->assembly_names,
                                            model_method_assembly(report->frames.model, method));
    if (assembly > report->assemblies.count)
        vec_push(&report->assemblies,
                 (struct npgo_jit_cost){"", interner_string(&report->assembly_names, assembly)});
    add_cost(&report->assemblies.items[assembly - 1], cost);
    if (!cost.jitted)
        return;
    uint32_t frame = frame_of_method(&report->frames, method);
    if (frame > report->methods.count)
        vec_push(&report->methods,
                 (struct npgo_jit_cost){frame_at(&report->frames, frame)->name,
                                        frame_at(&report->frames, frame)->assembly});
    add_cost(&report->methods.items[frame - 1], cost);
}

static void add_compilations(struct startup_report *report, const struct model_trace *trace,
                             const struct model_run *run, int64_t until)
{
    const struct model *model = report->frames.model;
    AUTO_FREE struct code_history *histories = model_code_histories(model, trace, run);
    VEC_EACH (code, &run->compilations) {
        struct code_history history = histories[code - run->compilations.items];
        if (code->time == NO_TIME ? until < INT64_MAX : code->time > until)
            continue;
        add_compilation(report, code->method, cost_of(model, code, history));
        report->public.jitted_unseen +=
            history.origin == ORIGIN_UNSEEN_JIT && history.is_first_call;
    }
}

static void add_pauses(struct npgo_startup_report *public, const struct model_run *run,
                       int64_t until)
{
    VEC_EACH (pause, &run->activity.pauses) {
        if (pause->time > until)
            break;
        bool is_gc = pause->kind == PAUSE_GC;
        int64_t *sum = is_gc ? &public->gc_pause_ns : &public->bridge_ns;
        *sum = add_wrapping(*sum, pause->duration);
        ++*(is_gc ? &public->gc_pauses : &public->bridge_rounds);
    }
}

static void add_run(struct startup_report *report, const struct model_trace *trace,
                    const struct shelved_run *shelved, int64_t until)
{
    BORROWED *run = model_borrow(report->frames.model, shelved);
    struct npgo_startup_report *public = &report->public;
    uint64_t precompiled_before = public->total.precompiled;
    add_compilations(report, trace, run, until);
    add_pauses(public, run, until);
    struct recorded recorded = model_recorded(report->frames.model, trace);
    public->runs++;
    public->runs_with_precompiled += recorded.events[EVENT_R2RGetEntryPoint] ||
                                     (recorded.method_rundown && until == INT64_MAX) ||
                                     public->total.precompiled > precompiled_before;
    public->runs_with_jit += recorded.jit;
    public->runs_with_jit_times += recorded.jit_times;
    public->runs_with_gc_pauses += recorded.gc_pauses;
}

static int compare_costs(const void *left, const void *right)
{
    const struct npgo_jit_cost *a = left, *b = right;
    if (a->jit_ns != b->jit_ns)
        return ORDER_OF(b->jit_ns, a->jit_ns);
    if (a->jitted != b->jitted)
        return ORDER_OF(b->jitted, a->jitted);
    if (a->precompiled != b->precompiled)
        return ORDER_OF(b->precompiled, a->precompiled);
    int by_name = strcmp(a->name, b->name);
    return by_name ? by_name : strcmp(a->assembly, b->assembly);
}

struct npgo_startup_report *report_startup(const struct model *model, int64_t until)
{
    struct startup_report *report = NEW(struct startup_report);
    report->frames = frame_table_open(model);
    report->public.total = (struct npgo_jit_cost){"", ""};
    VEC_EACH (trace, &model->traces)
        VEC_EACH (run, &(*trace)->runs)
            add_run(report, *trace, *run, until);
    vec_sort(&report->assemblies, compare_costs);
    vec_sort(&report->methods, compare_costs);
    report->public.assemblies = report->assemblies.items;
    report->public.assembly_count = report->assemblies.count;
    report->public.methods = report->methods.items;
    report->public.method_count = report->methods.count;
    report->public.notes = notes_on_startup(&report->public, &report->arena);
    return &report->public;
}

void npgo_startup_report_free(struct npgo_startup_report *report)
{
    struct startup_report *whole = (struct startup_report *)report;
    if (!whole)
        return;
    frame_table_free(&whole->frames);
    interner_free(&whole->assembly_names);
    vec_free(&whole->assemblies);
    vec_free(&whole->methods);
    arena_free(&whole->arena);
    free(whole);
}
