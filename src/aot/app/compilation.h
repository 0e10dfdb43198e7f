/* One run of `aot`, as its stages share it: plan.c decides which image each method belongs in,
 * compile.c compiles them, write.c makes the folder, and outcome.c reports. */
#pragma once

#include "aot/ahead/thread.h"
#include "aot/app/folder.h"
#include "aot/app/made_types.h"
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
    bool has_roots, has_foreign_code;
    bool is_shared; /* it is a plug-in's, and the host has one of that name */
    uint64_t file_size;
};

/* What became of a node of the graph. */
struct job {
    struct unit *unit; /* NULL if no image can hold it */
    const char *declined;
    const struct r2r_method *code;
    uint32_t code_size, dependency_count, tie_count;
    uint32_t avoidable_calls;              /* as in struct lowered */
    const struct assembly **ties;          /* whose builds the code checks */
    const struct dependency *dependencies; /* those that the graph lacked */
    const char *listing;
    bool is_large;
    const struct method *body; /* to lower in place of the node's: a part of the thread */
    /* What the runtime supplies before the code first runs. Kept only for running ahead. */
    const struct need *early_needs;
    uint32_t early_need_count;
};

struct worker {
    struct lowering *lowering;
    struct generator *generator;
    struct arena results;
    struct r2r_methods encoded;
    VEC(struct r2r_import) imports;
    VEC(struct need) needs;
    dependency_vec dependencies;
    char gap[CACHE_LINE_SIZE]; /* keeps workers off each other's cache lines */
};

struct npgo_aot {
    struct npgo_aot_options options;
    struct app app;
    VEC(npgo_aot *) parts;  /* itself, and then one for each plug-in; those have none */
    struct map plugged_in;  /* the ids of the assemblies that made a folder a plug-in */
    struct folder snapshot; /* outlives the mappings of its files, as Windows demands */
    npgo_profile *profile;  /* all of them as one; empty if there is none */
    struct layouts *layouts;
    struct ties *ties;
    id_set expected_types, expected_methods;
    struct map measured;    /* by the id of a canonical method: its entry, if that has probes */
    struct made_types made; /* only if there are no tiers */
    id_set looping;         /* canonical methods that needed OSR */

    VEC(struct unit *) units;
    VEC(struct unit *) unit_of; /* by assembly id */
    struct unit *sidecar;
    const char *program;
    bool has_no_tiers;
    struct buffer hook;
    struct metadata *hook_file;
    struct schedule schedule;
    struct ahead_thread thread;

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

/* Adds the subfolders that hold plug-ins, each with its closing "/". */
void plugins_find(npgo_aot *aot, string_vec *prefixes);
/* The image of a plug-in that this instantiation belongs in; NULL if it names nothing that only the
 * plug-in has. */
struct unit *plugins_unit_for(const npgo_aot *plugin, const struct method *method);
/* Refuses the profile of another program, and warns of methods that the app lacks. */
MUST_USE npgo_error *fit_check(const npgo_aot *aot);

/* What all parts together make of one of the app's files. Each may be NULL. */
struct fate {
    const struct assembly *assembly;
    struct unit *image;
    const struct stamp *stamp;
};
struct fate parts_fate_of(const npgo_aot *aot, size_t index);

void core_library_mark(const struct marker *marker, const struct assembly *core);

/* Has the side-car's first method start a thread that runs ahead, if that is worth it. */
void ahead_choose(npgo_aot *aot);
static inline bool runs_ahead(const npgo_aot *aot)
{
    return aot->sidecar && aot->sidecar->target.first_method;
}
/* Lists that thread's steps. Other threads may be compiling meanwhile. */
void ahead_schedule(npgo_aot *aot);
/* Once all else is compiled: completes that thread's work. Gives whether it added jobs for its
 * code. */
bool ahead_plan(npgo_aot *aot);
/* Once the images are planned. */
void ahead_note_stamps(npgo_aot *aot);
/* What those are lowered for. */
struct lower_target ahead_target(const struct unit *sidecar);

/* Marks the roots. */
MUST_USE npgo_error *plan_roots(npgo_aot *aot);
/* Gives each new node its job. */
void plan_jobs(npgo_aot *aot);
/* Of its IL; 0 if it has none. */
size_t body_size_of(const struct method *method);
/* Compiles the jobs from `first` on. */
void compile_jobs(npgo_aot *aot, size_t first);
/* Frees the working memory, and keeps the results. */
void workers_retire(npgo_aot *aot);
void workers_free(npgo_aot *aot);
/* Takes back the code of a few methods whose loops the JIT would do better. */
void leave_long_loops(npgo_aot *aot);
/* Hands each unit its methods, and drops a side-car that is not worth loading. */
void plan_images(npgo_aot *aot);
/* With no `output`, in place. */
MUST_USE npgo_error *write_output(npgo_aot *aot, const char *output);
void summarize(npgo_aot *aot);
typedef VEC(struct npgo_aot_reason) reason_vec;
/* Counts one more method under this text. */
void count_reason(reason_vec *reasons, const char *text);
/* Of two struct npgo_aot_reason: the commoner first. */
int compare_reasons(const void *left, const void *right);
