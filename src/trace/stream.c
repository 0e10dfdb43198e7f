#include "trace/stream.h"

#include "trace/layouts.h"

void event_stream_add_sink(struct event_stream *stream, struct event_sink sink)
{
    if (stream->sink_count == MOST_SINKS)
        abort();
    stream->sinks[stream->sink_count++] = sink;
    stream->frames_wanted = MAX_OF(stream->frames_wanted, sink.frames_wanted);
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
    for (size_t stage = 0; stage < COUNT_OF(stream->bad_events); stage++)
        npgo_error_free(TAKE(stream->bad_events[stage]));
    buffer_free(&stream->unordered_notes);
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

/* For a sink that does not condense. */
struct whole_event {
    struct note head;
    struct event event;
    uint8_t payload[];
};

static npgo_error *deliver(void *context, struct note *note)
{
    const struct event_sink *sink = &((const struct event_stream *)context)->sinks[note->sink];
    if (sink->condense)
        return sink->on_note(sink->context, note);
    struct whole_event *whole = (struct whole_event *)note;
    whole->event.payload.data = whole->payload;
    return sink->on_event(sink->context, &whole->event);
}

/* Returns the bytes that it appended. */
static size_t write_note(const struct event_stream *stream, unsigned sink_index,
                         const struct event *event, struct buffer *out)
{
    const struct event_sink *sink = &stream->sinks[sink_index];
    size_t start = out->size;
    if (sink->condense) {
        sink->condense(sink->context, event, out);
    } else {
        BUFFER_NEW(out, struct whole_event)->event = *event;
        buffer_append(out, event->payload.data, event->payload.size);
    }
    size_t size = out->size - start;
    if (!size)
        return 0;
    *(struct note *)(out->data + start) =
        (struct note){event->time,        (uint32_t)size,     event->process,
                      event->type->index, event->type->known, (uint16_t)sink_index};
    buffer_extend(out, align_up(size, _Alignof(struct note)) - size);
    return out->size - start;
}

static npgo_error *emit_now(struct event_stream *stream, unsigned sink, const struct event *event)
{
    struct buffer *out = &stream->unordered_notes;
    out->size = 0;
    return write_note(stream, sink, event, out) ? deliver(stream, (struct note *)out->data) : NULL;
}

static npgo_error *emit_in_order(struct event_stream *stream, unsigned sink,
                                 const struct event *event)
{
    if (!stream->relay)
        stream->relay = relay_new(deliver, stream, stream->may_use_thread);
    struct buffer *out = relay_room(stream->relay, event->time);
    return relay_add(stream->relay, write_note(stream, sink, event, out));
}

npgo_error *event_stream_emit(struct event_stream *stream, const struct event *event)
{
    for (uint32_t sinks = event->type->sinks; sinks; sinks &= sinks - 1) {
        unsigned sink = (unsigned)__builtin_ctz(sinks);
        TRY(stream->unordered ? emit_now(stream, sink, event) : emit_in_order(stream, sink, event));
    }
    return NULL;
}

npgo_error *event_stream_settle(struct event_stream *stream, int64_t time)
{
    if (time < INT64_MAX) {
        if (stream->relay)
            relay_settle(stream->relay, time);
        return NULL;
    }
    npgo_error *failure = stream->relay ? relay_finish(stream->relay) : NULL;
    for (size_t stage = 0; stage < COUNT_OF(stream->bad_events); stage++)
        event_stream_note_damage(stream, TAKE(stream->bad_events[stage]));
    return failure;
}

npgo_error *event_stream_end_region(struct event_stream *stream, struct arena *stacks)
{
    if (stream->relay)
        return relay_end_region(stream->relay, stacks);
    arena_reset(stacks);
    return NULL;
}

void event_stream_note_bad_event(struct event_stream *stream, enum sink_stage stage,
                                 npgo_error *damage)
{
    if (stream->bad_events[stage])
        npgo_error_free(damage);
    else
        stream->bad_events[stage] = damage;
}

void event_stream_note_damage(struct event_stream *stream, npgo_error *damage)
{
    if (damage && !stream->damage)
        stream->damage = str_copy(npgo_error_message(damage));
    npgo_error_free(damage);
}
