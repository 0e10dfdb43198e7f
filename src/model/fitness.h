/* Whether a trace can give a profile, judged from its counts of events alone. */
#pragma once

#include "model/model.h"

#include <netpgo/trace.h>

struct fitness {
    enum npgo_fitness grade;
    const char *reason;       /* the cause and what to collect with; NULL if whole */
    bool is_up_to_references; /* with the right ones, nothing is lost */
};

struct fitness model_fitness(const struct model *model, const struct model_trace *trace);
