#include "model/fitness.h"

#include "model/recorded.h"

#define ADVICE ". Collect with 'netpgo collect --profile pgo', or with --providers " PGO_PROVIDERS

struct fitness model_fitness(const struct model *model, const struct model_trace *trace)
{
    struct recorded recorded = model_recorded(model, trace);
    const bool *has = recorded.events;
    bool has_jit = recorded.jit, has_rundown = recorded.method_rundown;
    bool has_modules = has[EVENT_ModuleLoad] || has[EVENT_ModuleUnload] || has[EVENT_ModuleDCEnd] ||
                       has[EVENT_ModuleDCStart];

    if (!has_jit && !has_rundown && !has[EVENT_R2RGetEntryPoint])
        return (struct fitness){
            NPGO_NO_PROFILE,
            has_modules ? "the trace has loader events but no method events, which need level 5 "
                          "(verbose), not 4" ADVICE
                        : "the trace has no method events" ADVICE};
    if (!has_modules)
        return (struct fitness){NPGO_NO_PROFILE,
                                "the trace has no module events and no rundown, so it does not say "
                                "which assemblies its methods are in" ADVICE};
    if (!has_jit && has[EVENT_R2RGetEntryPoint])
        return (struct fitness){NPGO_PARTIAL_PROFILE,
                                "the trace has no JIT events, which need level 5 (verbose), not 4; "
                                "methods that the JIT compiled may be missing" ADVICE};
    if (!has_jit)
        return (struct fitness){NPGO_PARTIAL_PROFILE,
                                "the trace names methods only in its rundown, which gives neither "
                                "their order nor a generic method's type arguments" ADVICE};
    if (!has[EVENT_MethodDetails] || !has[EVENT_BulkType])
        return (struct fitness){
            NPGO_PARTIAL_PROFILE,
            "the trace has no MethodDetails or type events, so it does not give "
            "a generic method's type arguments" ADVICE};
    return (struct fitness){NPGO_FULL_PROFILE};
}
