/* What runs spent on getting code for their methods, and on collections. */
#include "model/shelf.h"
#include "model/spelling.h"
#include "model/totals.h"
#include "report/report.h"

typedef VEC(struct npgo_jit_cost) cost_vec;

struct startup_report {
    struct npgo_startup_report public;
    struct frame_table frames;
    struct interner assembly_names;
    cost_vec assemblies, methods;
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
                                    bool is_first_call)
{
    int64_t duration = code->duration == NO_TIME ? 0 : code->duration;
    if (code->is_precompiled)
        return (struct npgo_jit_cost){.precompiled = is_first_call};
    if (!is_first_call)
        return (struct npgo_jit_cost){.recompiled = 1, .recompile_ns = duration};
    return (struct npgo_jit_cost){
        .jitted = 1, .generic = model_method_is_generic(model, code->method), .jit_ns = duration};
}

static void add_compilation(struct startup_report *report, uint32_t method,
                            struct npgo_jit_cost cost)
{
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

static void add_run(struct startup_report *report, const struct model_run *shelved, int64_t until)
{
    BORROWED *run = model_borrow(report->frames.model, shelved);
    struct npgo_startup_report *public = &report->public;
    AUTO_FREE struct succession *successions = model_successions(run);
    public->runs++;
    VEC_EACH (code, &run->compilations) {
        bool is_first_call = successions[code - run->compilations.items].is_first_call;
        if (code->time == NO_TIME ? until == INT64_MAX : code->time <= until)
            add_compilation(report, code->method,
                            cost_of(report->frames.model, code, is_first_call));
    }
    VEC_EACH (pause, &run->activity.pauses) {
        if (pause->time > until)
            break;
        bool is_gc = pause->kind == PAUSE_GC;
        int64_t *sum = is_gc ? &public->gc_pause_ns : &public->bridge_ns;
        *sum = add_wrapping(*sum, pause->duration);
        ++*(is_gc ? &public->gc_pauses : &public->bridge_rounds);
    }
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
            add_run(report, *run, until);
    vec_sort(&report->assemblies, compare_costs);
    vec_sort(&report->methods, compare_costs);
    report->public.assemblies = report->assemblies.items;
    report->public.assembly_count = report->assemblies.count;
    report->public.methods = report->methods.items;
    report->public.method_count = report->methods.count;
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
    free(whole);
}
