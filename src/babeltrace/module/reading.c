/* CTF in: a graph from Babeltrace's source.ctf.fs, through its muxer, to our event stream. LTTng
 * names CoreCLR's events "DotNETRuntime:MethodLoadVerbose_V1". */
#include "babeltrace/module/packing.h"
#include "base/text.h"
#include "trace/layouts.h"

#include <ctype.h>

#define CANNOT_READ "the CTF trace cannot be read"
#define LTTNG_RUNTIME "DotNETRuntime"

enum { CTF_VERSION = 1, NARROW_BITS = 32 };
/* CTF carries no event ids, so its events get this one, which no known event has. */
enum { UNKNOWN_EVENT_ID = UINT16_MAX };

struct reader {
    struct event_stream *stream;
    bool has_begun;
    struct map types; /* by event class */
    struct buffer payload, stack;
    npgo_error *failure;
};

static npgo_error *begin(struct reader *reader, const bt_trace *trace, int64_t time)
{
    const bt_value *bits =
        trace ? bt_trace_borrow_environment_entry_value_by_name_const(trace, ENVIRONMENT_BITS)
              : NULL;
    bool is_narrow = bits && bt_value_is_signed_integer(bits) &&
                     bt_value_integer_signed_get(bits) == NARROW_BITS;
    reader->has_begun = true;
    reader->stream->header = (struct trace_header){
        "ctf",
        CTF_VERSION,
        .start_time = time / NANOSECONDS_PER_MILLISECOND,
        .start_ticks = time,
        .ticks_per_second = NANOSECONDS_PER_SECOND,
        .pointer_size = is_narrow ? sizeof(uint32_t) : sizeof(uint64_t),
    };
    return event_stream_begin(reader->stream);
}

/* Cuts "_V2" off a name, and returns the version. */
static uint32_t take_version(char *name)
{
    char *suffix = strrchr(name, '_');
    if (!suffix || suffix[1] != 'V' || !isdigit((unsigned char)suffix[2]) || suffix[3])
        return 0;
    *suffix = 0;
    return (uint32_t)(suffix[2] - '0');
}

static struct event_type *define_type(struct event_stream *stream, const bt_event_class *class)
{
    const char *full_name = bt_event_class_get_name(class);
    AUTO(buffer_free) struct buffer text = {0};
    if (full_name)
        text_from_utf8(&text, bytes_of(full_name));
    char *name = (char *)buffer_string(&text);
    const char *provider = strchr(name, ':') ? strsep(&name, ":") : "";
    bool is_runtimes = strncmp(provider, LTTNG_RUNTIME, strlen(LTTNG_RUNTIME)) == 0;
    AUTO_FREE char *usual = str_format("%s%s", is_runtimes ? "Microsoft-Windows-" : "", provider);
    struct event_type type = {.version = is_runtimes ? take_version(name) : 0};
    if (!layouts_identify(name, &type) || strcmp(type.provider, usual) != 0) {
        type.provider = arena_string(&stream->arena, usual);
        type.name = arena_string(&stream->arena, name);
        type.id = UNKNOWN_EVENT_ID;
        type.payload = packing_describe(bt_event_class_borrow_payload_field_class_const(class),
                                        &stream->arena);
    }
    return event_stream_define(stream, &type);
}

static const bt_field *context_member(const bt_event *event, const char *name)
{
    const bt_field *context = bt_event_borrow_common_context_field_const(event);
    return context ? bt_field_structure_borrow_member_field_by_name_const(context, name) : NULL;
}

static struct event_stack *read_stack(struct reader *reader, const bt_event *event)
{
    const bt_field *addresses = context_member(event, CONTEXT_STACK);
    size_t depth =
        packing_is(addresses, BT_FIELD_CLASS_TYPE_ARRAY) ? bt_field_array_get_length(addresses) : 0;
    if (!depth || !reader->stream->frames_wanted)
        return NULL;
    reader->stack.size = 0;
    buffer_append(&reader->stack, &(struct event_stack){.depth = depth},
                  sizeof(struct event_stack));
    for (size_t i = 0; i < depth; i++)
        buffer_u64(
            &reader->stack,
            packing_integer(bt_field_array_borrow_element_field_by_index_const(addresses, i)));
    return (struct event_stack *)reader->stack.data;
}

static int64_t time_of(const bt_message *message)
{
    int64_t time = 0;
    if (bt_message_event_borrow_stream_class_default_clock_class_const(message) &&
        bt_clock_snapshot_get_ns_from_origin(
            bt_message_event_borrow_default_clock_snapshot_const(message), &time))
        bt_current_thread_clear_error();
    return time;
}

static npgo_error *take_event(struct reader *reader, const bt_message *message)
{
    struct event_stream *stream = reader->stream;
    const bt_event *given = bt_message_event_borrow_event_const(message);
    if (!reader->has_begun)
        TRY(begin(reader, bt_stream_borrow_trace_const(bt_event_borrow_stream_const(given)),
                  time_of(message)));
    uint64_t *known = map_slot(&reader->types, (uintptr_t)bt_event_borrow_class_const(given));
    if (!*known)
        *known = (uintptr_t)define_type(stream, bt_event_borrow_class_const(given));
    struct event_type *type = (struct event_type *)*known;
    struct event event = {type, event_stream_time(stream, (uint64_t)time_of(message))};
    type->count++;
    stream->duration = MAX_OF(stream->duration, event.time);
    if (!type->sinks)
        return NULL;
    event.process = (uint32_t)packing_integer(context_member(given, CONTEXT_PROCESS));
    event.thread = packing_integer(context_member(given, CONTEXT_THREAD));
    event.stack = read_stack(reader, given);
    reader->payload.size = 0;
    packing_pack(bt_event_borrow_payload_field_const(given), &type->payload, &reader->payload);
    event.payload = buffer_bytes(&reader->payload);
    return event_stream_emit(stream, &event);
}

static npgo_error *take_message(struct reader *reader, const bt_message *message)
{
    bt_message_type type = bt_message_get_type(message);
    uint64_t lost = 1; /* if the tracer does not say how many */
    if (type == BT_MESSAGE_TYPE_DISCARDED_EVENTS) {
        bt_message_discarded_events_get_count(message, &lost);
        reader->stream->lost_events += lost;
    } else if (type == BT_MESSAGE_TYPE_DISCARDED_PACKETS) {
        event_stream_note_damage(reader->stream, error_new("the tracer discarded whole packets"));
    }
    return type == BT_MESSAGE_TYPE_EVENT ? take_event(reader, message) : NULL;
}

static bt_graph_simple_sink_component_consume_func_status consume(bt_message_iterator *iterator,
                                                                  void *context)
{
    struct reader *reader = context;
    bt_message_array_const messages;
    uint64_t count;
    bt_message_iterator_next_status status = bt_message_iterator_next(iterator, &messages, &count);
    if (status != BT_MESSAGE_ITERATOR_NEXT_STATUS_OK) /* the two sets of codes agree */
        return (bt_graph_simple_sink_component_consume_func_status)status;
    for (uint64_t i = 0; i < count; i++) {
        if (!reader->failure)
            reader->failure = take_message(reader, messages[i]);
        bt_message_put_ref(messages[i]);
    }
    return reader->failure ? BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_END
                           : BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_OK;
}

static npgo_error *add_trace(bt_graph *graph, const bt_plugin *ctf, const char *folder,
                             const bt_component_filter *muxer)
{
    AUTO_PTR(bt_value_put_ref) bt_value *parameters = bt_value_map_create();
    bt_value *inputs;
    bt_value_map_insert_empty_array_entry(parameters, "inputs", &inputs);
    bt_value_array_append_string_element(inputs, folder);
    const bt_component_source *source;
    if (bt_graph_add_source_component(
            graph, bt_plugin_borrow_source_component_class_by_name_const(ctf, "fs"), folder,
            parameters, BT_LOGGING_LEVEL_NONE, &source))
        return graph_error(CANNOT_READ);
    for (uint64_t port = 0; port < bt_component_source_get_output_port_count(source); port++) {
        uint64_t free_port = bt_component_filter_get_input_port_count(muxer) - 1;
        if (bt_graph_connect_ports(
                graph, bt_component_source_borrow_output_port_by_index_const(source, port),
                bt_component_filter_borrow_input_port_by_index_const(muxer, free_port), NULL))
            return graph_error(CANNOT_READ);
    }
    return NULL;
}

static npgo_error *read_graph(const string_vec *folders, struct reader *reader)
{
    AUTO_PTR(bt_plugin_put_ref) const bt_plugin *ctf = NULL;
    AUTO_PTR(bt_plugin_put_ref) const bt_plugin *utilities = NULL;
    TRY(graph_find_plugin("ctf", &ctf));
    TRY(graph_find_plugin("utils", &utilities));
    AUTO_PTR(bt_graph_put_ref) bt_graph *graph = bt_graph_create(0);
    const bt_component_filter *muxer;
    const bt_component_sink *sink;
    if (bt_graph_add_filter_component(
            graph, bt_plugin_borrow_filter_component_class_by_name_const(utilities, "muxer"),
            "muxer", NULL, BT_LOGGING_LEVEL_NONE, &muxer) ||
        bt_graph_add_simple_sink_component(graph, "events", NULL, consume, NULL, reader, &sink) ||
        bt_graph_connect_ports(graph,
                               bt_component_filter_borrow_output_port_by_index_const(muxer, 0),
                               bt_component_sink_borrow_input_port_by_index_const(sink, 0), NULL))
        return graph_error(CANNOT_READ);
    VEC_EACH (folder, folders)
        TRY(add_trace(graph, ctf, *folder, muxer));
    if (bt_graph_run(graph) < 0) {
        if (!reader->has_begun)
            return graph_error(CANNOT_READ);
        reader->stream->truncated = true;
        event_stream_note_damage(reader->stream, graph_error(CANNOT_READ " to its end"));
    }
    return reader->has_begun ? TAKE(reader->failure) : begin(reader, NULL, 0);
}

npgo_error *ctf_read(const string_vec *folders, struct event_stream *stream)
{
    struct reader reader = {stream};
    stream->unordered = true; /* the muxer has put them in order */
    npgo_error *error = read_graph(folders, &reader);
    map_free(&reader.types);
    buffer_free(&reader.payload);
    buffer_free(&reader.stack);
    return error;
}
