/* Exceptions, allocations, waits for locks, loads and class constructors: by what, and by whom. */
#include "base/text.h"
#include "model/shelf.h"
#include "model/spelling.h"
#include "report/notes.h"
#include "report/report.h"

_Static_assert((int)NPGO_COST_EXCEPTIONS == INCIDENT_EXCEPTION &&
                   (int)NPGO_COST_CLASS_CONSTRUCTORS == INCIDENT_KIND_COUNT,
               "the kinds of cost start with the kinds of incident");

struct cost_table {
    struct interner names;
    VEC(struct npgo_cost) rows;
};

struct cost_report {
    struct npgo_cost_report public;
    struct frame_table frames;
    struct cost_table subjects, sites;
    struct arena arena;
    int64_t until;
};

static void add_to(struct npgo_cost *sum, struct npgo_cost cost)
{
    sum->count += cost.count;
    sum->amount = add_wrapping(sum->amount, cost.amount);
}

static void add_row(struct cost_table *table, const char *name, struct npgo_cost cost)
{
    uint32_t id = interner_add_string(&table->names, name);
    if (id > table->rows.count)
        vec_push(&table->rows, (struct npgo_cost){interner_string(&table->names, id)});
    add_to(&table->rows.items[id - 1], cost);
}

/* The view `call_sites` says the same in SQL. */
uint32_t report_call_site(const struct model *model, const struct activity *activity,
                          uint32_t stack)
{
    for (uint32_t at = stack; at; at = activity_frame(activity, at).caller) {
        uint32_t id = activity_frame(activity, at).method;
        const struct model_method *method = model_method(model, id);
        if (method->type_name && method->identity != IDENTITY_DYNAMIC &&
            !text_starts_with(model_method_assembly(model, id), "System."))
            return id;
    }
    return stack ? activity_frame(activity, stack).method : 0;
}

static void add_cost(struct cost_report *report, const char *subject, uint32_t site,
                     struct npgo_cost cost)
{
    add_to(&report->public.total, cost);
    add_row(&report->subjects, subject, cost);
    if (site)
        add_row(&report->sites,
                frame_at(&report->frames, frame_of_method(&report->frames, site))->name, cost);
}

/* These two return whether the run recorded such things. */
static bool add_incidents(struct cost_report *report, const struct activity *activity,
                          enum incident_kind kind)
{
    const struct model *model = report->frames.model;
    VEC_EACH (incident, &activity->incidents[kind])
        if (incident->time <= report->until)
            add_cost(report, model_text(model, incident->subject),
                     report_call_site(model, activity, incident->stack),
                     (struct npgo_cost){.count = 1, incident->amount});
    return activity->incidents[kind].count;
}

/* No event tells of a class constructor, so a sample counts for the innermost one on its stack. */
static bool add_class_constructors(struct cost_report *report, const struct model_trace *trace,
                                   const struct activity *activity)
{
    const struct model *model = report->frames.model;
    AUTO_FREE uint32_t *innermost = stacks_class_constructors(model, activity);
    uint64_t interval = (uint64_t)sampling_interval_from(trace->sampling_interval);
    bool has_samples = false;
    AUTO(buffer_free) struct buffer type = {0};
    VEC_EACH (thread, &activity->threads) {
        AUTO_FREE uint64_t *counts =
            thread_samples_between(model, trace, thread, NO_TIME, report->until);
        VEC_EACH (row, &thread->samples) {
            uint64_t count = counts[row - thread->samples.items];
            has_samples = true;
            if (!count || !innermost[row->stack])
                continue;
            type.size = 0;
            model_spell_type(
                model_name(model, model_method(model, innermost[row->stack])->type_name), &type);
            add_cost(report, buffer_string(&type), 0,
                     (struct npgo_cost){.count = count, (int64_t)(count * interval)});
        }
    }
    return has_samples;
}

static int compare_costs(const void *left, const void *right)
{
    const struct npgo_cost *a = left, *b = right;
    if (a->amount != b->amount)
        return ORDER_OF(b->amount, a->amount);
    return a->count != b->count ? ORDER_OF(b->count, a->count) : strcmp(a->name, b->name);
}

struct npgo_cost_report *report_costs(const struct model *model, enum npgo_cost_kind kind,
                                      int64_t until)
{
    struct cost_report *report = NEW(struct cost_report);
    *report = (struct cost_report){{.total = {""}}, frame_table_open(model), .until = until};
    struct npgo_cost_report *public = &report->public;
    VEC_EACH (trace, &model->traces)
        VEC_EACH (shelved, &(*trace)->runs) {
            BORROWED *run = model_borrow(model, *shelved);
            public->runs++;
            public->runs_recorded +=
                kind == NPGO_COST_CLASS_CONSTRUCTORS
                    ? add_class_constructors(report, *trace, &run->activity)
                    : add_incidents(report, &run->activity, (enum incident_kind)kind);
        }
    vec_sort(&report->subjects.rows, compare_costs);
    vec_sort(&report->sites.rows, compare_costs);
    public->subjects = report->subjects.rows.items;
    public->subject_count = report->subjects.rows.count;
    public->sites = report->sites.rows.items;
    public->site_count = report->sites.rows.count;
    public->notes = notes_on_costs(public, kind, &report->arena);
    return public;
}

void npgo_cost_report_free(struct npgo_cost_report *report)
{
    struct cost_report *whole = (struct cost_report *)report;
    if (!whole)
        return;
    frame_table_free(&whole->frames);
    interner_free(&whole->subjects.names);
    interner_free(&whole->sites.names);
    vec_free(&whole->subjects.rows);
    vec_free(&whole->sites.rows);
    arena_free(&whole->arena);
    free(whole);
}
