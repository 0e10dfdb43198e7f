#include "workflow/startup/jit_counts.h"

#include "base/path.h"
#include "base/text.h"
#include "model/jit_work.h"
#include "model/shelf.h"
#include "types/types.h"

static bool is_core(const struct model *model, uint32_t assembly)
{
    return assembly &&
           !strcmp(model_text(model, model_assembly(model, assembly)->name), CORE_LIBRARY);
}

/* 0 in an app that has no EventSource, as trimming leaves it. */
static int64_t beginning_of_app(const struct model *model, const struct model_run *run)
{
    bool has_traced = false;
    VEC_EACH (code, &run->compilations) {
        const struct model_method *method = model_method(model, code->method);
        if (code->time != NO_TIME && method->identity != IDENTITY_DYNAMIC && method->assembly &&
            !is_core(model, method->assembly))
            return has_traced ? code->time : 0;
        has_traced |= text_ends_with(model_name(model, method->type_name), "RuntimeEventSource");
    }
    return 0;
}

static bool has_got_code(const struct model *model, uint32_t assembly,
                         const struct npgo_aot_summary *compiled)
{
    for (size_t i = 0; assembly && compiled && i < compiled->image_count; i++) {
        if (!strcmp(model_text(model, model_assembly(model, assembly)->name),
                    path_name(compiled->images[i].name)))
            return true;
    }
    return false;
}

static void count(const struct model *model, const struct compilation *code,
                  const bool *is_ready_to_run, struct jit_counts *counts)
{
    const struct model_method *method = model_method(model, code->method);
    if (method->identity == IDENTITY_DYNAMIC) {
        const char *name = model_name(model, method->name);
        counts->startup.dynamic_methods++;
        counts->stubs += text_starts_with(name, "IL_STUB_") &&
                         (strstr(name, "TailCall") || strstr(name, "PInvoke"));
        return;
    }
    counts->startup.jit_methods++;
    if (code->duration != NO_TIME)
        counts->startup.jit_seconds += (double)code->duration / NANOSECONDS_PER_SECOND;
    bool is_generic = method->arguments || model_names_look_generic(model, method);
    counts->passed_over += is_ready_to_run[method->assembly] && !is_generic;
}

struct jit_counts jit_counts_of(const struct traced_run *traced,
                                const struct npgo_aot_summary *compiled)
{
    const struct model *model = &traced->trace->model;
    const struct model_trace *trace = model->traces.items[0];
    BORROWED *run = model_borrow(model, trace->runs.items[0]);
    int64_t from = beginning_of_app(model, run);
    int64_t until = (int64_t)(traced->stopping_event_seconds * NANOSECONDS_PER_SECOND);
    /* Half a nanosecond early, so that rounding cannot leave the first method out. */
    struct jit_counts counts = {from ? ((double)from - 0.5) / NANOSECONDS_PER_MILLISECOND : 0};
    AUTO_FREE bool *is_ready_to_run = NEW_ARRAY(bool, model->assemblies.entries.count + 1);
    VEC_EACH (module, &run->facts.modules) {
        is_ready_to_run[module->assembly] = module->flags & MODULE_IS_READY_TO_RUN;
        counts.has_precompiled_core |=
            is_ready_to_run[module->assembly] && is_core(model, module->assembly);
        is_ready_to_run[module->assembly] &= !has_got_code(model, module->assembly, compiled);
    }
    AUTO_FREE struct code_history *histories = model_code_histories(model, trace, run);
    for (size_t i = 0; i < run->compilations.count; i++) {
        const struct compilation *code = &run->compilations.items[i];
        if (history_is_first_jit(histories[i]) && code->time >= from &&
            (!until || code->time <= until))
            count(model, code, is_ready_to_run, &counts);
    }
    return counts;
}
