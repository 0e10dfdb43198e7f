#include "trace/stream.h"

#include "trace/layouts.h"

/* A runtime settles its events every 10 MB or so. A file that never does is sorted in stretches. */
enum { MOST_BYTES_HELD = 64 << 20 };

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

void event_stream_free(struct event_stream *stream)
{
    vec_free(&stream->types);
    event_queue_free(&stream->queue);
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
    struct event_type *defined = arena_copy(&stream->arena, type, sizeof *type);
    defined->index = (uint32_t)stream->types.count;
    defined->payload.kind = FIELD_OBJECT;
    layouts_complete(defined, stream->header.pointer_size, &stream->arena);
    defined->kept =
        !stream->filter || defined->is_context || providers_select(stream->filter, defined);
    for (size_t i = 0; defined->kept && i < stream->sink_count; i++)
        defined->sinks |= (uint32_t)stream->sinks[i].wants(stream->sinks[i].context, defined) << i;
    vec_push(&stream->types, defined);
    return defined;
}

void event_stream_name_thread(struct event_stream *stream, uint32_t process, uint64_t thread,
                              const char *name)
{
    for (size_t i = 0; i < stream->sink_count; i++)
        if (stream->sinks[i].on_thread_name)
            stream->sinks[i].on_thread_name(stream->sinks[i].context, process, thread, name);
}

static npgo_error *deliver(struct event_stream *stream, const struct event *event)
{
    for (size_t i = 0; i < stream->sink_count; i++)
        if (event->type->sinks >> i & 1)
            TRY(stream->sinks[i].on_event(stream->sinks[i].context, event));
    return NULL;
}

npgo_error *event_stream_emit(struct event_stream *stream, const struct event *event)
{
    if (stream->unordered)
        return deliver(stream, event);
    event_queue_push(&stream->queue, event);
    return stream->queue.bytes_held > MOST_BYTES_HELD ? event_stream_settle(stream, INT64_MAX)
                                                      : NULL;
}

npgo_error *event_stream_settle(struct event_stream *stream, int64_t time)
{
    for (const struct event *event; (event = event_queue_pop(&stream->queue, time));)
        TRY(deliver(stream, event));
    return NULL;
}

void event_stream_note_damage(struct event_stream *stream, npgo_error *damage)
{
    if (damage && !stream->damage)
        stream->damage = str_copy(npgo_error_message(damage));
    npgo_error_free(damage);
}
