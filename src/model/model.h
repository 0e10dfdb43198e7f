/* What a trace means, once its events are interpreted. A store holds the same, so profiles and
 * reports read only this.
 *
 * Assemblies, types and methods are interned by what they are, not by the addresses that a runtime
 * gave them, so one id means one thing across runs. Ids count from 1, and 0 means "not known".
 * Everything that happened belongs to a run: one process of one trace. */
#pragma once

#include "base/hash.h"
#include "model/activity.h"
#include "model/counts.h"
#include "trace/event.h"

typedef uint32_t text_id;
/* The texts that name methods are apart from the rest, so that another thread can add them. */
typedef uint32_t name_id;

/* For what was only seen in rundown. Times are nanoseconds since their trace began. */
#define NO_TIME INT64_MIN

/* One build of an assembly. No event carries its MVID, so the PDB's id stands in; zero if none.
 * A module that was loaded before the trace began, and that no rundown names, has only its handle:
 * its name is UNNAMED_MODULE, the handle and "]". */
#define UNNAMED_MODULE "[module 0x"
struct model_assembly {
    text_id name;
    uint32_t is_dynamic;
    uint8_t pdb_id[GUID_SIZE];
};

enum model_type_kind {
    MODEL_TYPE_DEFINITION, /* a TypeDef, with its arguments if it is generic */
    MODEL_TYPE_VECTOR,     /* these four have their element as their one argument */
    MODEL_TYPE_ARRAY,
    MODEL_TYPE_POINTER,
    MODEL_TYPE_BYREF,
    MODEL_TYPE_OPAQUE, /* not described: a function pointer, a type variable, a runtime's own */
};

/* Counting a type and, at every depth, its arguments. This bounds each walk over a type. */
enum { MODEL_MOST_TYPE_PARTS = 2048 };

struct model_type {
    uint32_t kind; /* enum model_type_kind */
    uint32_t assembly, token, rank;
    uint32_t arguments; /* a list */
    uint32_t parts;     /* filled in by the table */
};

struct model_list {
    const uint32_t *items;
    size_t count;
};

/* A type's arguments always have lower ids than the type. */
struct type_table {
    struct interner types, lists;
};

/* How well the trace says which method it means. */
enum method_identity {
    IDENTITY_EXACT, /* assembly, token and every type argument */
    IDENTITY_TOKEN, /* assembly and token of a generic one; its arguments only by name, if at all */
    IDENTITY_NAME,  /* names alone */
    IDENTITY_DYNAMIC, /* made at run time */
};

struct model_method {
    enum method_identity identity;
    uint32_t assembly, token;
    uint32_t owner;                     /* a type; may be 0 for a method that is not generic */
    uint32_t arguments;                 /* a list: the method's own type arguments */
    name_id type_name, name, signature; /* as the runtime spelled them */
};

/* The runtime's own numbers. */
enum tier {
    TIER_UNKNOWN,
    TIER_MIN_OPTS,
    TIER_OPTIMIZED,
    TIER_0,
    TIER_1,
    TIER_1_OSR,
    TIER_0_INSTRUMENTED,
    TIER_1_INSTRUMENTED,
};

/* One body of native code: made by the JIT, or found precompiled. */
struct compilation {
    int64_t time;     /* when the JIT began, or the code was found */
    int64_t duration; /* of the JIT's work, or NO_TIME */
    int64_t unload_time;
    uint64_t handle;  /* the runtime's id for the method, at that time */
    uint64_t address; /* 0 if the JIT was not seen to finish */
    uint64_t thread;
    uint32_t method, size, il_size;
    uint16_t clr_instance;
    uint8_t tier;
    bool is_precompiled;
    bool missed_precompiled; /* the runtime looked for precompiled code first, and found none */
};

enum { MODULE_IS_NATIVE = 0x2, MODULE_IS_DYNAMIC = 0x4, MODULE_IS_READY_TO_RUN = 0x20 };

struct model_module {
    uint64_t handle;
    int64_t load_time, unload_time;
    uint32_t assembly, flags;
    text_id path, full_name;
};

enum runtime_kind { MODEL_RUNTIME_UNKNOWN, MODEL_RUNTIME_CORECLR, MODEL_RUNTIME_MONO };

/* What is always at hand of a run. */
struct run_facts {
    uint32_t process;
    enum runtime_kind runtime;
    text_id name, command_line, runtime_version, os, architecture;
    VEC(struct model_module) modules;
};

struct model_run {
    struct run_facts facts;
    VEC(struct compilation) compilations; /* in time order, then those with no time */
    struct activity activity;
    struct counts counts;
};

/* A run as a trace keeps it, whose long lists may be on disk. model/shelf.h gives it out. */
struct shelved_run;

/* All versions of one event. */
struct event_count {
    text_id provider, name;
    uint32_t id;
    uint64_t count, kept; /* before and after the provider filter */
};

struct model_trace {
    text_id name, format, damage;
    uint32_t version, pointer_size, processors, process;
    int64_t start_time, start_ticks; /* with `process`, these tell one recording from another */
    int64_t duration, sampling_interval;
    uint64_t events, lost_events;
    bool truncated;
    VEC(struct event_count) counts; /* by provider, id and name */
    VEC(struct shelved_run *) runs;
};

/* The parts of a model that cost time to build; a command asks only for those it reads. */
enum model_part {
    MODEL_METHODS = 1,
    MODEL_SAMPLES = 2, /* their totals, stacks and threads; needs MODEL_METHODS */
    MODEL_PAUSES = 4,
    MODEL_TIMELINE = 8,      /* when samples came */
    MODEL_INCIDENTS = 16,    /* needs MODEL_SAMPLES */
    MODEL_COUNTS = 32,       /* instrumentation data; needs MODEL_METHODS */
    MODEL_WHOLE_STACKS = 64, /* without it, a stack may be only its topmost frames */
    MODEL_FOR_PROFILE = MODEL_METHODS | MODEL_SAMPLES | MODEL_COUNTS,
    MODEL_FOR_PROFILE_OF_SPAN = MODEL_FOR_PROFILE | MODEL_TIMELINE,
    MODEL_FOR_HOT_METHODS = MODEL_METHODS | MODEL_SAMPLES | MODEL_WHOLE_STACKS,
    MODEL_FOR_TIMELINE = MODEL_FOR_HOT_METHODS | MODEL_PAUSES | MODEL_TIMELINE,
    MODEL_FOR_REPORT = MODEL_FOR_TIMELINE | MODEL_INCIDENTS,
    MODEL_EVERYTHING = MODEL_FOR_REPORT | MODEL_COUNTS,
};

/* A zeroed model is empty. */
struct model {
    struct interner texts, names, assemblies;
    struct type_table types;
    VEC(struct model_method) methods; /* method i has id i + 1 */
    struct map method_ids; /* by the hash of a key; of two that collide, the later takes the next */
    VEC(struct model_trace *) traces;
    struct spill_file spill;
    /* Those that a query picked for a profile; zeroed if there was none. */
    struct map chosen_methods;
};

void model_free(struct model *model);

/* "" and NULL give 0. */
text_id model_add_text(struct model *model, const char *text);
name_id model_add_name(struct model *model, const char *name);
/* Of an assembly, from its full name. */
text_id model_add_simple_name(struct model *model, text_id full_name);
uint32_t model_add_assembly(struct model *model, struct model_assembly assembly);
/* If the method is known, this fills in what was not known about it. */
uint32_t model_add_method(struct model *model, struct model_method method);
/* A frame that is no managed method: a native symbol, or one of these. It has only a `name`. */
uint32_t model_add_label(struct model *model, const char *label);
#define LABEL_UNKNOWN "[unknown]"
#define LABEL_NO_STACK "[no managed frames]"
#define LABEL_CUT "[stack cut at 100 frames]"
/* The method with only those fields left that tell it from others. */
struct model_method model_method_key(const struct model *model, struct model_method method);
bool model_names_look_generic(const struct model *model, const struct model_method *method);
/* CoreCLR puts spaces before a signature's parameters and Mono does not. Without rundown, only that
 * tells them apart. */
bool model_names_are_monos(const struct model *model, const struct model_method *method);
void model_trace_free(struct model_trace *trace);
void model_sort_counts(const struct model *model, struct model_trace *trace);
void model_sort_compilations(struct model_run *run);
bool model_assembly_has_pdb(const struct model_assembly *assembly);
bool model_assembly_is_unnamed(const struct model *model, uint32_t id);

static inline const char *model_text(const struct model *model, text_id id)
{
    return interner_string(&model->texts, id);
}

static inline const char *model_name(const struct model *model, name_id id)
{
    return interner_string(&model->names, id);
}

static inline const struct model_assembly *model_assembly(const struct model *model, uint32_t id)
{
    return (const struct model_assembly *)interner_bytes(&model->assemblies, id).data;
}

static inline const struct model_method *model_method(const struct model *model, uint32_t id)
{
    return &model->methods.items[id - 1];
}

static inline struct sample_reader model_read_samples(const struct model *model,
                                                      const struct model_trace *trace,
                                                      const struct model_thread *thread)
{
    return sample_reader_open(&thread->log, &model->spill,
                              sampling_interval_from(trace->sampling_interval));
}

/* 0 if the type has too many parts. */
uint32_t type_table_add(struct type_table *table, struct model_type type);
/* An empty list is 0. */
uint32_t type_table_add_list(struct type_table *table, const uint32_t *types, size_t count);
void type_table_free(struct type_table *table);

static inline const struct model_type *type_table_type(const struct type_table *table, uint32_t id)
{
    return (const struct model_type *)interner_bytes(&table->types, id).data;
}

static inline struct model_list type_table_list(const struct type_table *table, uint32_t id)
{
    struct bytes list = interner_bytes(&table->lists, id);
    return (struct model_list){id ? (const uint32_t *)list.data : NULL,
                               list.size / sizeof(uint32_t)};
}
