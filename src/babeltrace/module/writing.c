/* CTF out: a graph from our messages to Babeltrace's sink.ctf.fs. A graph pulls and a stream
 * pushes, so the graph runs in bursts, each until its source has nothing left. */
#include "babeltrace/module/messages.h"

enum { MESSAGES_IN_A_BURST = 256 };

#define CANNOT_WRITE "cannot write CTF"

struct ctf_writer {
    bt_graph *graph;
    struct messages messages;
    struct event_sink translating;
};

DEFINE_AUTO_PTR(bt_message_iterator_class_put_ref, bt_message_iterator_class)
DEFINE_AUTO_PTR(bt_component_class_source_put_ref, bt_component_class_source)

static bt_component_class_initialize_method_status
initialize(bt_self_component_source *self, bt_self_component_source_configuration *configuration,
           const bt_value *parameters, void *messages)
{
    (void)configuration, (void)parameters;
    bt_self_component_source_add_output_port(self, "out", messages, NULL);
    return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_OK;
}

static bt_message_iterator_class_initialize_method_status
begin_iterating(bt_self_message_iterator *self,
                bt_self_message_iterator_configuration *configuration,
                bt_self_component_port_output *port)
{
    (void)configuration;
    struct messages *messages =
        bt_self_component_port_get_data(bt_self_component_port_output_as_self_component_port(port));
    messages->iterator = self;
    bt_self_message_iterator_set_data(self, messages);
    return BT_MESSAGE_ITERATOR_CLASS_INITIALIZE_METHOD_STATUS_OK;
}

static bt_message_iterator_class_next_method_status next(bt_self_message_iterator *self,
                                                         bt_message_array_const target,
                                                         uint64_t capacity, uint64_t *count)
{
    return messages_take(bt_self_message_iterator_get_data(self), target, capacity, count);
}

static npgo_error *add_source(struct ctf_writer *writer, const bt_component_source **source)
{
    AUTO_PTR(bt_message_iterator_class_put_ref)
    bt_message_iterator_class *iterator = bt_message_iterator_class_create(next);
    bt_message_iterator_class_set_initialize_method(iterator, begin_iterating);
    AUTO_PTR(bt_component_class_source_put_ref)
    bt_component_class_source *class = bt_component_class_source_create("events", iterator);
    bt_component_class_source_set_initialize_method(class, initialize);
    if (bt_graph_add_source_component_with_initialize_method_data(
            writer->graph, class, "events", NULL, &writer->messages, BT_LOGGING_LEVEL_NONE, source))
        return graph_error(CANNOT_WRITE);
    return NULL;
}

static npgo_error *add_sink(struct ctf_writer *writer, const char *folder,
                            const bt_component_sink **sink)
{
    AUTO_PTR(bt_plugin_put_ref) const bt_plugin *plugin = NULL;
    TRY(graph_find_plugin("ctf", &plugin));
    AUTO_PTR(bt_value_put_ref) bt_value *parameters = bt_value_map_create();
    bt_value_map_insert_string_entry(parameters, "path", folder);
    bt_value_map_insert_bool_entry(parameters, "assume-single-trace", BT_TRUE);
    bt_value_map_insert_bool_entry(parameters, "quiet", BT_TRUE);
    if (bt_graph_add_sink_component(
            writer->graph, bt_plugin_borrow_sink_component_class_by_name_const(plugin, "fs"), "ctf",
            parameters, BT_LOGGING_LEVEL_NONE, sink))
        return graph_error(CANNOT_WRITE);
    return NULL;
}

static npgo_error *run_burst(struct ctf_writer *writer)
{
    return bt_graph_run(writer->graph) < 0 ? graph_error(CANNOT_WRITE) : NULL;
}

static bool wants(void *context, const struct event_type *type)
{
    struct ctf_writer *writer = context;
    return writer->translating.wants(&writer->messages, type);
}

static npgo_error *on_header(void *context, const struct trace_header *header)
{
    struct ctf_writer *writer = context;
    return writer->translating.on_header(&writer->messages, header);
}

static npgo_error *on_event(void *context, const struct event *event)
{
    struct ctf_writer *writer = context;
    TRY(writer->translating.on_event(&writer->messages, event));
    return messages_waiting(&writer->messages) < MESSAGES_IN_A_BURST ? NULL : run_burst(writer);
}

npgo_error *ctf_begin_writing(const char *folder, struct event_stream *stream,
                              struct ctf_writer **made)
{
    struct ctf_writer *writer = *made = NEW(struct ctf_writer);
    writer->graph = bt_graph_create(0);
    writer->translating = messages_sink(&writer->messages);
    const bt_component_source *source;
    const bt_component_sink *sink;
    TRY(add_source(writer, &source));
    TRY(add_sink(writer, folder, &sink));
    if (bt_graph_connect_ports(writer->graph,
                               bt_component_source_borrow_output_port_by_index_const(source, 0),
                               bt_component_sink_borrow_input_port_by_index_const(sink, 0), NULL))
        return graph_error(CANNOT_WRITE);
    event_stream_add_sink(
        stream, (struct event_sink){writer, wants, on_event, on_header, .frames_wanted = SIZE_MAX});
    return run_burst(writer); /* which makes the iterator that messages belong to */
}

npgo_error *ctf_finish_writing(struct ctf_writer *writer)
{
    messages_end(&writer->messages);
    TRY(run_burst(writer));
    messages_free(&writer->messages);
    bt_graph_put_ref(TAKE(writer->graph)); /* the sink writes the metadata as it ends */
    return NULL;
}

void ctf_free_writer(struct ctf_writer *writer)
{
    messages_free(&writer->messages);
    bt_graph_put_ref(writer->graph);
    free(writer);
}
