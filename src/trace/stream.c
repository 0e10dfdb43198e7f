#include "trace/stream.h"

#include "trace/layouts.h"

void event_stream_add_sink(struct event_stream *stream, struct event_sink sink)
{
    if (stream->sink_count == MOST_SINKS)
        abort();
    stream->sinks[stream->sink_count++] = sink;
    stream->wants_stacks |= sink.wants_stacks;
}

uint64_t event_stream_count(const struct event_stream *stream)
{
    uint64_t count = 0;
    VEC_EACH (type, &stream->types)
        count += (*type)->count;
    return count;
}

void event_stream_wait(struct event_stream *stream)
{
    if (stream->relay)
        relay_wait(stream->relay);
}

void event_stream_free(struct event_stream *stream)
{
    if (stream->relay)
        relay_free(TAKE(stream->relay));
    npgo_error_free(TAKE(stream->bad_event));
    vec_free(&stream->types);
    arena_free(&stream->arena);
    free(TAKE(stream->damage));
}

npgo_error *event_stream_begin(struct event_stream *stream)
{
    for (size_t i = 0; i < stream->sink_count; i++)
        if (stream->sinks[i].on_header)
            TRY(stream->sinks[i].on_header(stream->sinks[i].context, &stream->header));
    return NULL;
}

struct event_type *event_stream_define(struct event_stream *stream, const struct event_type *type)
{
    event_stream_wait(stream);
    struct event_type *defined = arena_copy(&stream->arena, type, sizeof *type);
    defined->index = (uint32_t)stream->types.count;
    defined->payload.kind = FIELD_OBJECT;
    layouts_complete(defined, stream->header.pointer_size, &stream->arena);
    defined->kept = !stream->filter || defined->is_context ||
                    providers_select(stream->filter, defined) ||
                    providers_need_for_samples(stream->filter, defined);
    for (size_t i = 0; defined->kept && i < stream->sink_count; i++)
        defined->sinks |= (uint32_t)stream->sinks[i].wants(stream->sinks[i].context, defined) << i;
    vec_push(&stream->types, defined);
    return defined;
}

void event_stream_name_thread(struct event_stream *stream, uint32_t process, uint64_t thread,
                              const char *name)
{
    event_stream_wait(stream);
    for (size_t i = 0; i < stream->sink_count; i++)
        if (stream->sinks[i].on_thread_name)
            stream->sinks[i].on_thread_name(stream->sinks[i].context, process, thread, name);
}

static npgo_error *deliver(void *context, const struct event *event)
{
    const struct event_stream *stream = context;
    for (uint32_t sinks = event->type->sinks; sinks; sinks &= sinks - 1) {
        const struct event_sink *sink = &stream->sinks[__builtin_ctz(sinks)];
        TRY(sink->on_event(sink->context, event));
    }
    return NULL;
}

npgo_error *event_stream_emit(struct event_stream *stream, const struct event *event)
{
    if (stream->unordered)
        return deliver(stream, event);
    if (!stream->relay)
        stream->relay = relay_new(deliver, stream, stream->may_use_thread);
    return relay_add(stream->relay, event);
}

npgo_error *event_stream_settle(struct event_stream *stream, int64_t time)
{
    if (time < INT64_MAX) {
        if (stream->relay)
            relay_settle(stream->relay, time);
        return NULL;
    }
    npgo_error *failure = stream->relay ? relay_finish(stream->relay) : NULL;
    event_stream_note_damage(stream, TAKE(stream->bad_event));
    return failure;
}

npgo_error *event_stream_end_region(struct event_stream *stream, struct arena *stacks)
{
    if (stream->relay)
        return relay_end_region(stream->relay, stacks);
    arena_reset(stacks);
    return NULL;
}

void event_stream_note_bad_event(struct event_stream *stream, npgo_error *damage)
{
    if (stream->bad_event)
        npgo_error_free(damage);
    else
        stream->bad_event = damage;
}

void event_stream_note_damage(struct event_stream *stream, npgo_error *damage)
{
    if (damage && !stream->damage)
        stream->damage = str_copy(npgo_error_message(damage));
    npgo_error_free(damage);
}
