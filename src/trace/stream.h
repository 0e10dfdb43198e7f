/* The event stream: what lies between a source and its sinks. It names event types, applies the
 * provider filter, puts events in time order, and keeps the account of the trace: its counts,
 * losses and damage, all from before the filter.
 *
 * Zero one, set `filter` if there is one, add sinks, and hand it to a source. With no sinks it only
 * counts, which costs no copying. */
#pragma once

#include "base/hash.h"
#include "trace/providers.h"
#include "trace/relay.h"

struct event_sink {
    void *context;
    /* Asked once for each type that the filter keeps. */
    bool (*wants)(void *context, const struct event_type *type);
    npgo_error *(*on_event)(void *context, const struct event *event);
    /* Optional. */
    npgo_error *(*on_header)(void *context, const struct trace_header *header);
    void (*on_thread_name)(void *context, uint32_t process, uint64_t thread, const char *name);
    size_t frames_wanted; /* of each stack, from its top; it may get more */

    /* In place of on_event, for a sink that can do much of its work as events arrive, in no order,
     * and so have less to carry. `condense` appends a struct that starts with a struct note, which
     * the stream fills in, or appends nothing. It may run while on_note does. */
    void (*condense)(void *context, const struct event *event, struct buffer *out);
    npgo_error *(*on_note)(void *context, const struct note *note);
};

enum { MOST_SINKS = 4 };

/* Each may be on a thread of its own. */
enum sink_stage { STAGE_CONDENSING, STAGE_DELIVERY };

struct event_stream {
    const provider_list *filter; /* NULL keeps everything */
    bool unordered;              /* deliver events as they arrive, with no delay */
    /* The sinks' on_event and on_note may run on another thread than the source, though never at
     * the same time as another call to a sink but `condense`. A source that stops early calls
     * event_stream_wait. */
    bool may_use_thread;

    struct trace_header header;
    VEC(struct event_type *) types;
    uint64_t lost_events;
    int64_t duration; /* nanoseconds to the last event */
    bool truncated;   /* the trace stops before its end mark */
    char *damage;     /* the first thing found missing or broken, as a clause; NULL if whole */

    struct event_sink sinks[MOST_SINKS];
    size_t sink_count;
    size_t frames_wanted;
    struct relay *relay;
    struct buffer unordered_notes;
    npgo_error *bad_events[2]; /* by enum sink_stage */
    struct arena arena; /* holds the types; a source builds their names and fields here too */
};

void event_stream_add_sink(struct event_stream *stream, struct event_sink sink);
uint64_t event_stream_count(const struct event_stream *stream);
/* For sinks: like event_stream_note_damage, but any damage to the file itself ranks higher. */
void event_stream_note_bad_event(struct event_stream *stream, enum sink_stage stage,
                                 npgo_error *damage);
void event_stream_wait(struct event_stream *stream);
void event_stream_free(struct event_stream *stream);

/* For sources, in this order. A source adds to a type's `count` for each event, and emits only
 * those whose type has `sinks`. */
MUST_USE npgo_error *event_stream_begin(struct event_stream *stream);
struct event_type *event_stream_define(struct event_stream *stream, const struct event_type *type);
void event_stream_name_thread(struct event_stream *stream, uint32_t process, uint64_t thread,
                              const char *name);
MUST_USE npgo_error *event_stream_emit(struct event_stream *stream, const struct event *event);
/* Promises that no event to come is earlier than `time`. INT64_MAX delivers all that is held. */
MUST_USE npgo_error *event_stream_settle(struct event_stream *stream, int64_t time);
/* Promises that every event so far precedes all to come, and hands over the arena of their stacks.
 */
MUST_USE npgo_error *event_stream_end_region(struct event_stream *stream, struct arena *stacks);
/* Takes over the error, and keeps its text if it is the first. */
void event_stream_note_damage(struct event_stream *stream, npgo_error *damage);

/* Nanoseconds since the trace began. */
static inline int64_t event_stream_time(const struct event_stream *stream, uint64_t ticks)
{
    int64_t elapsed = (int64_t)(ticks - (uint64_t)stream->header.start_ticks);
    if (stream->header.ticks_per_second == NANOSECONDS_PER_SECOND)
        return elapsed;
    return (int64_t)((__int128)elapsed * NANOSECONDS_PER_SECOND / stream->header.ticks_per_second);
}
