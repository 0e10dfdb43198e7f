#include "profile/convert/selection.h"

#include "base/text.h"
#include "model/shelf.h"
#include "model/spelling.h"
#include "profile/pattern.h"

#include <inttypes.h>
#include <strings.h>

struct selector {
    const struct model *model;
    const struct npgo_create_options *options;
    struct method_selection *selection;
    struct pattern from, until, include, exclude;
    struct buffer name;
    u32_vec positions; /* by method id: where it is among the selection's methods, from 1 */
};

static void selector_free(struct selector *selector)
{
    pattern_free(&selector->from);
    pattern_free(&selector->until);
    pattern_free(&selector->include);
    pattern_free(&selector->exclude);
    buffer_free(&selector->name);
    vec_free(&selector->positions);
}

void traced_method_spell(struct buffer *out, const struct model *model, uint32_t id)
{
    const struct model_method *method = model_method(model, id);
    const char *parameters = strchr(model_name(model, method->signature), '(');
    if (method->name)
        buffer_format(out, "%s.%s%s", model_name(model, method->type_name),
                      model_name(model, method->name), parameters ? parameters : "");
    else
        buffer_format(out, "method 0x%08" PRIX32, method->token);
}

static bool is_reported_as(struct selector *selector, uint32_t method, const char *text)
{
    selector->name.size = 0;
    size_t short_size = model_spell_method(selector->model, method, &selector->name);
    const char *name = buffer_string(&selector->name);
    return strncmp(name, text, short_size) == 0 &&
           (strcmp(text + short_size, name + short_size) == 0 ||
            strcmp(text + short_size, "(...)") == 0);
}

static bool matches(struct selector *selector, struct pattern *pattern, uint32_t method)
{
    if (pattern->is_literal)
        return is_reported_as(selector, method, pattern->text);
    selector->name.size = 0;
    traced_method_spell(&selector->name, selector->model, method);
    return pattern_matches(pattern, buffer_string(&selector->name));
}

/* A method's whole name, copied from a report, stands for itself. */
static npgo_error *compile_filter(struct selector *selector, struct pattern *pattern,
                                  const char *text)
{
    for (uint32_t id = 1; text && text_ends_with(text, ")") && id <= selector->model->methods.count;
         id++)
        if (is_reported_as(selector, id, text)) {
            *pattern = (struct pattern){.text = text, .is_literal = true};
            return NULL;
        }
    return pattern_compile(pattern, text);
}

static bool is_asked_for(const struct selector *selector, const struct run_facts *run)
{
    const struct npgo_create_options *options = selector->options;
    return (!options->pid || options->pid == run->process) &&
           (!options->process_name ||
            strcasecmp(options->process_name, model_text(selector->model, run->name)) == 0);
}

static void list_processes(struct buffer *out, const struct model *model,
                           const struct model_trace *trace)
{
    enum { LONGEST_LIST = 400 };
    VEC_EACH (run, &trace->runs)
        if ((run_has_compilations(*run) || trace->runs.count == 1) && out->size < LONGEST_LIST)
            buffer_format(
                out, "%s%" PRIu32 " (%s)", out->size ? ", " : "", run_facts(*run)->process,
                run_facts(*run)->name ? model_text(model, run_facts(*run)->name) : "no name");
}

static npgo_error *select_runs(struct selector *selector)
{
    AUTO(buffer_free) struct buffer known = {0};
    bool found = false;
    VEC_EACH (trace, &selector->model->traces) {
        size_t before = selector->selection->runs.count;
        list_processes(&known, selector->model, *trace);
        VEC_EACH (run, &(*trace)->runs) {
            found |= is_asked_for(selector, run_facts(*run));
            if (is_asked_for(selector, run_facts(*run)) && run_has_compilations(*run))
                vec_push(&selector->selection->runs, (struct selected_run){*trace, *run});
        }
        if (selector->selection->runs.count > before + 1 && !selector->options->process_name)
            return error_usage("it holds several .NET processes: %s. Pick one with --pid or "
                               "--process-name",
                               buffer_string(&known));
    }
    if (!found && selector->model->traces.count)
        return error_new("it holds no such process, only %s", buffer_string(&known));
    return NULL;
}

static npgo_error *check_clr_instance(const struct selector *selector, const struct model_run *run)
{
    const uint16_t *wanted = selector->options->clr_instance;
    uint16_t first = run->compilations.items[0].clr_instance;
    VEC_EACH (compilation, &run->compilations) {
        if (wanted && compilation->clr_instance == *wanted)
            return NULL;
        if (!wanted && compilation->clr_instance != first)
            return error_usage("process %" PRIu32 " ran several runtimes, such as instances %d and "
                               "%d. Pick one with --clr-instance-id",
                               run->facts.process, first, compilation->clr_instance);
    }
    return wanted ? error_new("process %" PRIu32 " has no runtime instance %d, but has %d",
                              run->facts.process, *wanted, first)
                  : NULL;
}

static int64_t nanoseconds_of(const double *milliseconds, int64_t if_absent)
{
    const double farthest = 1e12;
    if (!milliseconds)
        return if_absent;
    return (int64_t)(MIN_OF(MAX_OF(*milliseconds, -farthest), farthest) *
                     NANOSECONDS_PER_MILLISECOND);
}

/* When the JIT first began a matching method inside the run's span; NO_TIME if it never did. */
static int64_t find_jitting(struct selector *selector, const struct borrowed_run *run,
                            struct pattern *pattern)
{
    VEC_EACH (compilation, &run->run->compilations)
        if (!compilation->is_precompiled && compilation->time != NO_TIME &&
            compilation->time >= run->from && matches(selector, pattern, compilation->method))
            return compilation->time;
    return NO_TIME;
}

static npgo_error *error_no_jitting(const struct borrowed_run *run, const char *pattern)
{
    return error_new("in process %" PRIu32 " the JIT compiled no method that matches '%s'%s. Names "
                     "read Namespace.Type.Method(int32); '--verbose diagnostic' lists them",
                     run->run->facts.process, pattern,
                     run->from == NO_TIME ? "" : " after the span began");
}

static npgo_error *check_sample_times(const struct borrowed_run *run)
{
    VEC_EACH (thread, &run->run->activity.threads)
        if (thread->samples.count && !thread->log.chunks.count && !thread->log.tail.size)
            return error_usage("a span needs the times of the samples. Open the trace for "
                               "NPGO_FOR_PROFILE_OF_SPAN");
    return NULL;
}

static npgo_error *set_span(struct selector *selector, struct borrowed_run *run)
{
    const struct npgo_create_options *options = selector->options;
    run->from = nanoseconds_of(options->from_ms, NO_TIME);
    run->until = nanoseconds_of(options->until_ms, INT64_MAX);
    if (pattern_is_set(&selector->from)) {
        int64_t time = find_jitting(selector, run, &selector->from);
        if (time == NO_TIME)
            return error_no_jitting(run, options->from_method);
        run->from = time;
    }
    if (pattern_is_set(&selector->until)) {
        int64_t time = find_jitting(selector, run, &selector->until);
        if (time == NO_TIME)
            return error_no_jitting(run, options->until_method);
        run->until = MIN_OF(run->until, time);
    }
    return selected_run_has_span(run) ? check_sample_times(run) : NULL;
}

/* Rundown lists every method of an NGen image, used or not, unlike those of a ReadyToRun image or
 * of Mono's precompiled code, whose modules have the same flag. */
static bool is_only_listed(const struct model *model, const struct compilation *compilation,
                           const struct map *ngen_assemblies)
{
    return compilation->is_precompiled && compilation->time == NO_TIME &&
           map_find(ngen_assemblies, model_method(model, compilation->method)->assembly);
}

static enum npgo_omission judge(const struct selector *selector, const struct borrowed_run *run,
                                const struct compilation *compilation,
                                const struct map *ngen_assemblies)
{
    const struct map *chosen = &selector->model->chosen_methods;
    if (chosen->table && !map_find(chosen, compilation->method))
        return NPGO_OMITTED_BY_QUERY;
    if (selected_run_has_span(run) &&
        (compilation->time == NO_TIME || compilation->time < run->from ||
         compilation->time > run->until))
        return NPGO_OMITTED_BY_TIME;
    return is_only_listed(selector->model, compilation, ngen_assemblies) ? NPGO_OMITTED_NOT_RUN
                                                                         : NOT_OMITTED;
}

/* A method takes its place from its first use that counts. */
static void note_use(struct selector *selector, uint32_t method, enum npgo_omission omission)
{
    uint32_t *position = &selector->positions.items[method];
    struct selected_method *known =
        *position ? &selector->selection->methods.items[*position - 1] : NULL;
    if (known && (known->omission == NOT_OMITTED || omission != NOT_OMITTED))
        return;
    if (known)
        known->method = 0;
    vec_push(&selector->selection->methods, (struct selected_method){method, omission});
    *position = (uint32_t)selector->selection->methods.count;
}

static void select_earlier_jit_work(struct selector *selector, const struct borrowed_run *run)
{
    VEC_EACH (compilation, &run->run->compilations)
        if (!compilation->is_precompiled && compilation->time != NO_TIME &&
            compilation->time < run->from)
            note_use(selector, compilation->method, NOT_OMITTED);
}

static void select_methods(struct selector *selector, const struct borrowed_run *run)
{
    AUTO(map_free) struct map ngen_assemblies = {0};
    VEC_EACH (module, &run->run->facts.modules)
        if (module->flags & MODULE_IS_NATIVE && !(module->flags & MODULE_IS_READY_TO_RUN) &&
            run->run->facts.runtime != MODEL_RUNTIME_MONO)
            map_slot(&ngen_assemblies, module->assembly);
    const uint16_t *instance = selector->options->clr_instance;
    /* What only rundown names was in use before the trace began, so it goes first. */
    for (int timed = 0; timed <= 1; timed++)
        VEC_EACH (compilation, &run->run->compilations)
            if ((compilation->time != NO_TIME) == timed &&
                (!instance || compilation->clr_instance == *instance))
                note_use(selector, compilation->method,
                         judge(selector, run, compilation, &ngen_assemblies));
    if (selector->options->keeps_earlier_jit_work)
        select_earlier_jit_work(selector, run);
}

static void filter_by_name(struct selector *selector)
{
    size_t kept = 0;
    VEC_EACH (each, &selector->selection->methods) {
        if (!each->method)
            continue;
        if (each->omission == NOT_OMITTED &&
            ((pattern_is_set(&selector->include) &&
              !matches(selector, &selector->include, each->method)) ||
             (pattern_is_set(&selector->exclude) &&
              matches(selector, &selector->exclude, each->method))))
            each->omission = NPGO_OMITTED_BY_NAME;
        selector->selection->methods.items[kept++] = *each;
    }
    selector->selection->methods.count = kept;
}

static npgo_error *select_from(struct selector *selector, struct selected_run *selected)
{
    BORROWED *run = model_borrow(selector->model, selected->run);
    struct borrowed_run whole = {selected->trace, run};
    TRY(check_clr_instance(selector, run));
    TRY(set_span(selector, &whole));
    select_methods(selector, &whole);
    selected->from = whole.from;
    selected->until = whole.until;
    return NULL;
}

npgo_error *method_selection_make(struct method_selection *selection, const struct model *model,
                                  const struct npgo_create_options *options)
{
    AUTO(selector_free) struct selector selector = {model, options, selection};
    TRY(compile_filter(&selector, &selector.from, options->from_method));
    TRY(compile_filter(&selector, &selector.until, options->until_method));
    TRY(compile_filter(&selector, &selector.include, options->include_methods));
    TRY(compile_filter(&selector, &selector.exclude, options->exclude_methods));
    TRY(select_runs(&selector));
    vec_resize(&selector.positions, model->methods.count + 1);
    VEC_EACH (run, &selection->runs)
        TRY(select_from(&selector, run));
    filter_by_name(&selector);
    TRY(pattern_status(&selector.from));
    TRY(pattern_status(&selector.until));
    TRY(pattern_status(&selector.include));
    return pattern_status(&selector.exclude);
}

void method_selection_free(struct method_selection *selection)
{
    vec_free(&selection->runs);
    vec_free(&selection->methods);
}
