/* What a model says of each build of an assembly, as evidence for finding its file. */
#pragma once

#include "metadata/metadata.h"
#include "model/shelf.h"

/* One path from which it was loaded. */
struct traced_load {
    text_id path, full_name;
    int64_t first_trace, last_trace; /* when they began, in milliseconds since 1970 */
};

struct traced_build {
    uint32_t id;
    const char *name;
    u32_vec methods; /* those that have names */
    VEC(struct traced_load) loads;
    const struct run_facts *latest_run;
    bool is_mono, in_several_runs, twice_in_a_run;
};

/* By the model's assembly id. */
typedef VEC(struct traced_build) traced_builds;

traced_builds traced_builds_gather(const struct model *model);
void traced_builds_free(traced_builds *builds);

/* Whether the file has the method's name at `token`, in a type of the right name. */
bool traced_method_fits_at(const struct model *model, uint32_t method, const struct metadata *file,
                           uint32_t token);

static inline bool traced_method_fits(const struct model *model, uint32_t method,
                                      const struct metadata *file)
{
    return traced_method_fits_at(model, method, file, model_method(model, method)->token);
}

size_t traced_build_count_fitting(const struct model *model, const struct traced_build *build,
                                  const struct metadata *file);
bool traced_build_has_pdb_of(const struct model *model, const struct traced_build *build,
                             const struct metadata *file);
