/* Which kinds of data a trace recorded. It does not list its keywords, so this is inferred from its
 * events. For a kind with no events, a report says "not recorded" and not 0. */
#pragma once

#include "model/model.h"

struct recorded {
    bool events[KNOWN_EVENT_COUNT]; /* of each kind, whether the provider filter let any through */
    bool jit, jit_times;
    bool method_rundown;
    bool gc_pauses;
};

struct recorded model_recorded(const struct model *model, const struct model_trace *trace);
