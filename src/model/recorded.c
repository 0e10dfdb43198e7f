#include "model/recorded.h"

#include "trace/layouts.h"

struct recorded model_recorded(const struct model *model, const struct model_trace *trace)
{
    struct recorded recorded = {0};
    bool *has = recorded.events;
    VEC_EACH (count, &trace->counts)
        has[layouts_find(model_text(model, count->provider), count->id)] |= count->kept > 0;
    bool has_loads = has[EVENT_MethodLoadVerbose] || has[EVENT_MethodLoad];
    recorded.jit = has[EVENT_MethodJittingStarted] || has_loads;
    recorded.jit_times = has[EVENT_MethodJittingStarted] && has_loads;
    recorded.method_rundown = has[EVENT_MethodDCEndVerbose] || has[EVENT_MethodDCStartVerbose] ||
                              has[EVENT_MethodDCEnd] || has[EVENT_MethodDCStart] ||
                              has[EVENT_MethodUnloadVerbose];
    recorded.gc_pauses = has[EVENT_GCSuspendEEBegin] && has[EVENT_GCRestartEEEnd];
    return recorded;
}
