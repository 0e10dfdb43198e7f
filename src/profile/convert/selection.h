/* Which of a model's methods a profile is to hold, before any assembly is opened. */
#pragma once

#include "base/buffer.h"
#include "model/shelf.h"

#include <netpgo/create.h>

/* No reason to leave a method out. */
#define NOT_OMITTED NPGO_OMISSION_COUNT

struct selected_run {
    const struct model_trace *trace;
    const struct shelved_run *run;
    int64_t from, until; /* NO_TIME and INT64_MAX if open */
};

/* The same, while it is borrowed. */
struct borrowed_run {
    const struct model_trace *trace;
    const struct model_run *run;
    int64_t from, until;
};

static inline bool selected_run_has_span(const struct borrowed_run *run)
{
    return run->from != NO_TIME || run->until != INT64_MAX;
}

struct selected_method {
    uint32_t method;
    enum npgo_omission omission;
};

struct method_selection {
    VEC(struct selected_run) runs;
    VEC(struct selected_method) methods; /* each of those runs' methods once, by first use */
};

MUST_USE npgo_error *method_selection_make(struct method_selection *selection,
                                           const struct model *model,
                                           const struct npgo_create_options *options);
void method_selection_free(struct method_selection *selection);

/* Appends "Namespace.Type.Method(parameters)", as PerfView and dotnet-pgo's filters spell it. */
void traced_method_spell(struct buffer *out, const struct model *model, uint32_t id);
