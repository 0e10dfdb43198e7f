/* What a run's threads did: samples over one tree of stacks, collections, and incidents. */
#pragma once

#include "base/hash.h"
#include "model/sample_log.h"

/* A frame, and through `caller` all those below it. Stacks count from 1 within their run, and a
 * caller has a lower number than its callees. Every frame has a method: see model_add_label. */
struct stack_frame {
    uint32_t caller, method;
};

typedef VEC(struct stack_frame) stack_vec;

/* The runtime says only whether a thread was in managed code. The frames tell the rest. */
enum sample_state {
    SAMPLE_RUNNING,
    SAMPLE_NATIVE,      /* in the runtime or a library: perhaps at work, perhaps blocked */
    SAMPLE_WAITING,     /* in a known sleep, lock or wait */
    SAMPLE_BRIDGE_WAIT, /* reading a weak reference while Android's GC bridge runs */
    SAMPLE_STATE_COUNT
};

/* A total: all of one thread's samples that are alike. */
struct samples {
    uint64_t count;
    uint32_t stack;     /* what they are charged to: see model/safe_points.h */
    uint32_t raw_stack; /* as sampled */
    enum sample_state state;
    /* It was running, and was sampled where it could stop rather than where it was. */
    bool is_at_safe_point;
};

struct model_thread {
    uint64_t id;
    uint32_t name;               /* a text */
    VEC(struct samples) samples; /* in the order that it first had each kind */
    struct sample_log log;       /* with MODEL_TIMELINE */
};

enum pause_kind { PAUSE_GC, PAUSE_BRIDGE };
enum { GC_UNKNOWN = -1 };

/* The runtime held all threads for a collection, or the bridge held those reading weak references.
 * The last four are GCStart's, or GC_UNKNOWN. */
struct pause {
    int64_t time, duration;
    uint64_t thread;
    enum pause_kind kind;
    int64_t number, generation, reason, type;
};

enum incident_kind {
    INCIDENT_EXCEPTION,
    INCIDENT_ALLOCATION, /* a sample of them, which stands for `amount` bytes */
    INCIDENT_LOCK_WAIT,  /* the rest took `amount` nanoseconds, less any loads within them */
    INCIDENT_ASSEMBLY_LOAD,
    INCIDENT_TYPE_LOAD, /* with those of the types that it needs */
    INCIDENT_KIND_COUNT
};

/* Something that a thread did at a cost. */
struct incident {
    int64_t time, amount;
    uint64_t thread;
    uint32_t subject, message; /* texts: the type or assembly, and an exception's message */
    uint32_t stack;            /* 0 if it has none */
};

typedef VEC(struct incident) incident_vec;

/* The kernel's samples in the native code that one body has for one offset of its method's IL. */
struct code_samples {
    uint32_t method;
    uint32_t body; /* tells a run's bodies apart */
    uint32_t il_offset, size;
    uint64_t count;
};

struct activity {
    stack_vec stacks;
    VEC(struct model_thread) threads;            /* by id */
    VEC(struct pause) pauses;                    /* in time order */
    incident_vec incidents[INCIDENT_KIND_COUNT]; /* each in the order in which they ended */
    VEC(struct code_samples) code_samples;       /* a body's in a row, by IL offset */
};

void activity_sort(struct activity *activity);
void activity_free(struct activity *activity);

/* The number of the stack that is `frame`, added if `index` does not know it. */
uint32_t stacks_intern(stack_vec *stacks, struct map *index, struct stack_frame frame);

static inline struct stack_frame activity_frame(const struct activity *activity, uint32_t stack)
{
    return activity->stacks.items[stack - 1];
}

/* What one sample weighs, in nanoseconds, given what its trace states. */
int64_t sampling_interval_from(int64_t stated);
