/* One run of `aot`, as its stages share it: plan.c decides which image each method belongs in,
 * compile.c compiles them, write.c makes the folder, and outcome.c reports. */
#pragma once

#include "aot/app/folder.h"
#include "aot/app/ties.h"
#include "aot/codegen/codegen.h"
#include "aot/lower/lower.h"
#include "aot/mark/mark.h"
#include "aot/r2r/image.h"

#include <netpgo/aot.h>

typedef VEC(bool) id_set;

/* An image to write. */
struct unit {
    const npgo_aot *aot;
    const struct assembly *assembly;
    const struct app_file *file; /* NULL for the hook */
    struct lower_target target;
    u32_vec nodes;
    bool has_foreign_code;
    uint64_t file_size;
};

/* What became of a node of the graph. */
struct job {
    struct unit *unit; /* NULL if no image can hold it */
    const char *declined;
    const struct r2r_method *code;
    uint32_t code_size, dependency_count, tie_count;
    const struct assembly **ties;          /* whose builds the code checks */
    const struct dependency *dependencies; /* those that the graph lacked */
    const char *listing;
};

struct worker {
    struct lowering *lowering;
    struct generator *generator;
    struct arena results;
    struct r2r_methods encoded;
    VEC(struct r2r_import) imports;
    dependency_vec dependencies;
    char gap[CACHE_LINE_SIZE]; /* keeps workers off each other's cache lines */
};

struct npgo_aot {
    struct npgo_aot_options options;
    struct app app;
    struct folder snapshot; /* outlives the mappings of its files, as Windows demands */
    npgo_profile *profile;  /* all of them as one; empty if there is none */
    struct layouts *layouts;
    struct ties *ties;
    id_set expected_types, expected_methods;
    id_set looping; /* canonical methods that needed OSR */

    VEC(struct unit *) units;
    VEC(struct unit *) unit_of; /* by assembly id */
    struct unit *sidecar;
    const char *program;
    struct buffer hook;
    struct metadata *hook_file;

    struct graph graph;
    struct marker marker;
    VEC(struct job) jobs; /* by node */
    struct worker *workers;
    unsigned worker_count;

    struct npgo_aot_summary summary;
    struct arena reports;
};

/* NULL if the assembly does not become an image. */
static inline struct unit *own_unit(const npgo_aot *aot, const struct assembly *assembly)
{
    return assembly->id < aot->unit_of.count ? aot->unit_of.items[assembly->id] : NULL;
}

/* Marks the roots. */
MUST_USE npgo_error *plan_roots(npgo_aot *aot);
/* Gives each new node its job. */
void plan_jobs(npgo_aot *aot);
/* Compiles the jobs from `first` on. */
void compile_jobs(npgo_aot *aot, size_t first);
/* Frees the working memory, and keeps the results. */
void workers_retire(npgo_aot *aot);
void workers_free(npgo_aot *aot);
/* Hands each unit its methods, and drops a side-car that is not worth loading. */
void plan_images(npgo_aot *aot);
MUST_USE npgo_error *write_output(npgo_aot *aot, const char *output);
void summarize(npgo_aot *aot);
/* Of two struct npgo_aot_reason: the commoner first. */
int compare_reasons(const void *left, const void *right);
