/* The one message type at which sources (nettrace, CTF) and sinks (the model, the store, the
 * collector, converters) meet. trace/stream.h carries it from the one to the others. */
#pragma once

#include "base/error.h"

#define RUNTIME_PROVIDER "Microsoft-Windows-DotNETRuntime"
#define RUNDOWN_PROVIDER "Microsoft-Windows-DotNETRuntimeRundown"
#define SAMPLE_PROFILER_PROVIDER "Microsoft-DotNETCore-SampleProfiler"
#define EVENT_PIPE_PROVIDER "Microsoft-DotNETCore-EventPipe"
#define DIAGNOSTIC_SOURCE_PROVIDER "Microsoft-Diagnostics-DiagnosticSource"
#define ANDROID_PROVIDER "Microsoft.Android.Runtime"
/* Machine-wide traces, as `dotnet-trace collect-linux` writes them. */
#define UNIVERSAL_SYSTEM_PROVIDER "Universal.System"
#define UNIVERSAL_EVENTS_PROVIDER "Universal.Events"

/* What to collect with for a profile. */
#define PGO_PROVIDERS RUNTIME_PROVIDER ":0x1F000080018:5"

enum { NANOSECONDS_PER_MILLISECOND = 1000000, NANOSECONDS_PER_SECOND = 1000000000 };

/* A runtime walks a stack no further. */
enum { MOST_SAMPLED_FRAMES = 100 };
/* ThreadSample's one field. With this version the event is the kernel's: see diagnostics/sampler.h.
 */
enum thread_sample_type { THREAD_SAMPLE_NONE, THREAD_SAMPLE_EXTERNAL, THREAD_SAMPLE_MANAGED };
enum { KERNEL_SAMPLE_VERSION = 100 };

/* The events of formats/runtime_events.def: EVENT_MethodDetails and so on. */
enum known_event {
    EVENT_UNKNOWN,
#define EVENT(provider, id, name, role, layout) EVENT_##name,
#include "formats/runtime_events.def"
    KNOWN_EVENT_COUNT
};

/* Up to FIELD_BOOLEAN8 these are the format's own type codes. */
enum field_kind {
    FIELD_OBJECT = 1,
    FIELD_BOOLEAN32 = 3,
    FIELD_UTF16_UNIT,
    FIELD_I8,
    FIELD_U8,
    FIELD_I16,
    FIELD_U16,
    FIELD_I32,
    FIELD_U32,
    FIELD_I64,
    FIELD_U64,
    FIELD_F32,
    FIELD_F64,
    FIELD_DECIMAL,
    FIELD_FILE_TIME, /* what .NET writes under the code for a date: 100 ns units since 1601 */
    FIELD_GUID,
    FIELD_UTF16_STRING,
    FIELD_ARRAY, /* after a u16 count */
    FIELD_VARINT,
    FIELD_VARUINT,
    FIELD_FIXED_ARRAY,
    FIELD_UTF8_UNIT,
    FIELD_RELATIVE_ARRAY,
    FIELD_ABSOLUTE_ARRAY,
    FIELD_BOOLEAN8,
    FIELD_UTF8_STRING,   /* closed by a NUL */
    FIELD_COUNTED_ARRAY, /* as long as an earlier field of the same object says */
};

enum { FIELD_MOST_DEPTH = 32 };

struct payload_field {
    const char *name;
    enum field_kind kind;
    /* FIELD_OBJECT: how many members. FIELD_FIXED_ARRAY: its length.
     * FIELD_COUNTED_ARRAY: the index of the field that holds its length. */
    uint32_t count;
    const struct payload_field *inner; /* an object's members, or an array's element */
};

enum event_level { LEVEL_ALWAYS = 0, LEVEL_INFORMATIONAL = 4, LEVEL_VERBOSE = 5 };

struct event_type {
    const char *provider, *name; /* the name is "" if neither the trace nor we know one */
    uint32_t id, version, level, opcode;
    uint64_t keywords;
    struct payload_field payload; /* an object */
    bool has_doubtful_sizes; /* EventSource may not write what it declared: see payload_fit.h */

    /* Filled in by the stream. */
    enum known_event known;
    bool built_in_layout; /* so the payload may end after any field, or go on past the last */
    bool is_context;      /* other events depend on it */
    bool kept;            /* by the provider filter */
    uint32_t index;       /* dense, for a sink's own tables */
    uint32_t sinks;       /* a bit for each that wants it */
    /* The source counts on one core while sinks read the rest on another. */
    char before_count[CACHE_LINE_SIZE];
    uint64_t count; /* before the filter */
    char after_count[CACHE_LINE_SIZE];
};

/* Return addresses, innermost first. Events with one stack often share one of these, so the model
 * may leave in `memo` what it made of it as an event arrived. */
struct event_stack {
    uint64_t memo;
    size_t depth;
    uint64_t addresses[];
};

struct event_activity {
    uint8_t id[GUID_SIZE], related_id[GUID_SIZE];
};

/* Valid only during the call that delivers it. */
struct event {
    const struct event_type *type;
    int64_t time; /* nanoseconds since the trace began */
    uint64_t thread;
    uint32_t process, processor;
    struct bytes payload;
    uint64_t offset;           /* of the payload in its file, for messages */
    struct event_stack *stack; /* NULL if it has none, or no sink wants stacks */
    struct event_activity activity;
};

/* What one sink keeps of an event while events are put in time order. The sink's own bytes follow.
 */
struct note {
    int64_t time;
    uint32_t size; /* with this head */
    uint32_t process;
    uint32_t type_index;
    uint16_t known; /* enum known_event */
    uint16_t sink;
};

/* The bytes of a note from its member `last` on. */
static inline struct bytes note_tail(const struct note *note, const uint8_t *last)
{
    return (struct bytes){last, note->size - (size_t)(last - (const uint8_t *)note)};
}

struct trace_header {
    const char *format; /* "nettrace", "netperf" or "ctf" */
    uint32_t version;
    int64_t start_time;  /* milliseconds since 1970, UTC */
    int64_t start_ticks; /* the machine's own clock at that moment */
    int64_t ticks_per_second;
    int64_t sampling_interval; /* nanoseconds; 0 if not given */
    uint32_t pointer_size, process, processors;
};
