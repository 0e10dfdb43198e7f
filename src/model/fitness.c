#include "model/fitness.h"

#include "model/recorded.h"

#define ADVICE                                                                                     \
    ". Collect from the app's start with 'netpgo collect --profile pgo', or with "                 \
    "--providers " PGO_PROVIDERS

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
    if (!has_jit && has[EVENT_R2RGetEntryPoint])
        return (struct fitness){NPGO_PARTIAL_PROFILE,
                                "the trace has no JIT events, which need level 5 (verbose), not 4; "
                                "methods that the JIT compiled may be missing" ADVICE};
    if (!has_jit)
        return (struct fitness){NPGO_PARTIAL_PROFILE,
                                "the trace names methods only in its rundown, which gives neither "
                                "their order nor all of their type arguments" ADVICE};
    if (!has[EVENT_MethodDetails] || !has[EVENT_BulkType])
        return (struct fitness){
            NPGO_PARTIAL_PROFILE,
            "the trace has no MethodDetails or type events, so it does not give "
            "a generic method's type arguments" ADVICE};
    /* Only a trace that began with CoreCLR itself has the load of its one domain. */
    if (!has_modules || (!has[EVENT_ModuleDCEnd] && !has[EVENT_AppDomainLoad]))
        return (struct fitness){
            NPGO_PARTIAL_PROFILE,
            "the trace has no rundown, so it does not name the assemblies that were loaded before "
            "it began, as Mono's CoreLib always is. For their methods, give create-mibc the "
            "assemblies that ran as --reference",
            .is_up_to_references = true};
    return (struct fitness){NPGO_FULL_PROFILE};
}
