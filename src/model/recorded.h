/* What a trace can speak of. It does not list the keywords that it was collected with, so only its
 * events tell; where there are none, a report says "not recorded" and not 0. */
#pragma once

#include "model/model.h"

struct recorded {
    bool events[KNOWN_EVENT_COUNT]; /* of each kind, whether the provider filter let any through */
    bool jit, jit_times;
    bool method_rundown;
    bool gc_pauses;
};

struct recorded model_recorded(const struct model *model, const struct model_trace *trace);
