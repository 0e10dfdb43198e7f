/* The component class source.nettrace.file, through which Babeltrace reads .nettrace and .netperf
 * files, plain or gzipped. Each file of the parameter `inputs` gets a port. */
#include "babeltrace/module/messages.h"
#include "trace/nettrace.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <zlib.h>

enum { PIECE_SIZE = 1 << 16, START_SIZE = 32 };

struct source {
    const char *path;
    gzFile file;
    struct event_stream stream;
    struct nettrace *reader;
    struct messages messages;
    bool has_warned;
};

static bt_component_class_initialize_method_status
initialize(bt_self_component_source *self, bt_self_component_source_configuration *configuration,
           const bt_value *parameters, void *data)
{
    (void)configuration, (void)data;
    const bt_value *inputs = bt_value_map_borrow_entry_value_const(parameters, "inputs");
    size_t count = inputs && bt_value_is_array(inputs) ? bt_value_array_get_length(inputs) : 0;
    bool is_usable = count > 0;
    for (size_t i = 0; i < count; i++)
        is_usable &= bt_value_is_string(bt_value_array_borrow_element_by_index_const(inputs, i));
    if (!is_usable) {
        BT_CURRENT_THREAD_ERROR_APPEND_CAUSE_FROM_COMPONENT(
            bt_self_component_source_as_self_component(self),
            "the parameter `inputs` must be an array of paths");
        return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_ERROR;
    }
    string_vec *paths = NEW(string_vec);
    bt_self_component_set_data(bt_self_component_source_as_self_component(self), paths);
    for (size_t i = 0; i < count; i++) {
        const bt_value *path = bt_value_array_borrow_element_by_index_const(inputs, i);
        AUTO_FREE char *port = str_format("out%zu", i);
        bt_self_component_source_add_output_port(
            self, port, vec_push(paths, str_copy(bt_value_string_get(path))), NULL);
    }
    return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_OK;
}

static void finalize(bt_self_component_source *self)
{
    string_vec *paths =
        bt_self_component_get_data(bt_self_component_source_as_self_component(self));
    string_vec_free(paths);
    free(paths);
}

static void rewind_source(struct source *source)
{
    if (source->file)
        gzclose(source->file);
    if (source->reader)
        nettrace_free(source->reader);
    event_stream_free(&source->stream);
    messages_free(&source->messages);
    *source = (struct source){source->path, .messages = {source->messages.iterator},
                              .has_warned = source->has_warned};
}

/* Babeltrace has no channel for a plug-in's warnings but standard error. */
static void warn_of_flaws(struct source *source)
{
    if (source->stream.damage && !source->has_warned)
        fprintf(stderr, "WARNING: %s: %s\n", source->path, source->stream.damage);
    if (source->stream.lost_events && !source->has_warned)
        fprintf(stderr, "WARNING: %s: %" PRIu64 " events were lost\n", source->path,
                source->stream.lost_events);
    source->has_warned = true;
}

static npgo_error *read_more(struct source *source)
{
    if (!source->file) {
        if (!(source->file = gzopen(source->path, "rbe")))
            return error_system(errno, "cannot open");
        event_stream_add_sink(&source->stream, messages_sink(&source->messages));
        source->reader = nettrace_new(&source->stream);
    }
    uint8_t piece[PIECE_SIZE];
    int got = gzread(source->file, piece, sizeof piece), code;
    if (got > 0)
        return nettrace_feed(source->reader, (struct bytes){piece, (size_t)got});
    if (got < 0)
        event_stream_note_damage(&source->stream, error_new("%s", gzerror(source->file, &code)));
    TRY(nettrace_finish(source->reader));
    warn_of_flaws(source);
    messages_end(&source->messages);
    return NULL;
}

static bt_message_iterator_class_next_method_status next(bt_self_message_iterator *self,
                                                         bt_message_array_const target,
                                                         uint64_t capacity, uint64_t *count)
{
    struct source *source = bt_self_message_iterator_get_data(self);
    while (!messages_waiting(&source->messages) && !source->messages.has_ended) {
        AUTO_PTR(npgo_error_free) npgo_error *error = read_more(source);
        if (error) {
            BT_CURRENT_THREAD_ERROR_APPEND_CAUSE_FROM_MESSAGE_ITERATOR(self, "%s: %s", source->path,
                                                                       npgo_error_message(error));
            return BT_MESSAGE_ITERATOR_CLASS_NEXT_METHOD_STATUS_ERROR;
        }
    }
    return messages_take(&source->messages, target, capacity, count);
}

static bt_message_iterator_class_initialize_method_status
begin_iterating(bt_self_message_iterator *self,
                bt_self_message_iterator_configuration *configuration,
                bt_self_component_port_output *port)
{
    struct source *source = NEW(struct source);
    source->path =
        bt_self_component_port_get_data(bt_self_component_port_output_as_self_component_port(port));
    source->messages.iterator = self;
    bt_self_message_iterator_set_data(self, source);
    /* With this and `seek_beginning`, the library can seek any time, which the trimmer needs. */
    bt_self_message_iterator_configuration_set_can_seek_forward(configuration, BT_TRUE);
    return BT_MESSAGE_ITERATOR_CLASS_INITIALIZE_METHOD_STATUS_OK;
}

static bt_message_iterator_class_seek_beginning_method_status
seek_beginning(bt_self_message_iterator *self)
{
    rewind_source(bt_self_message_iterator_get_data(self));
    return BT_MESSAGE_ITERATOR_CLASS_SEEK_BEGINNING_METHOD_STATUS_OK;
}

static void end_iterating(bt_self_message_iterator *self)
{
    struct source *source = bt_self_message_iterator_get_data(self);
    rewind_source(source);
    free(source);
}

static const char *text_parameter(const bt_value *parameters, const char *name)
{
    const bt_value *value = bt_value_is_map(parameters)
                                ? bt_value_map_borrow_entry_value_const(parameters, name)
                                : NULL;
    return value && bt_value_is_string(value) ? bt_value_string_get(value) : "";
}

static bool is_trace(const char *path)
{
    uint8_t start[START_SIZE];
    gzFile file = gzopen(path, "rbe");
    if (!file)
        return false;
    int got = gzread(file, start, sizeof start);
    gzclose(file);
    return got == sizeof start && nettrace_has_magic((struct bytes){start, sizeof start});
}

/* This lets `babeltrace2 app.nettrace` find the class by itself. */
static bt_component_class_query_method_status query(bt_self_component_class_source *self,
                                                    bt_private_query_executor *executor,
                                                    const char *object, const bt_value *parameters,
                                                    void *data, const bt_value **result)
{
    (void)self, (void)executor, (void)data;
    if (strcmp(object, "babeltrace.support-info") != 0)
        return BT_COMPONENT_CLASS_QUERY_METHOD_STATUS_UNKNOWN_OBJECT;
    bool is_ours = strcmp(text_parameter(parameters, "type"), "file") == 0 &&
                   is_trace(text_parameter(parameters, "input"));
    *result = bt_value_real_create_init(is_ours);
    return BT_COMPONENT_CLASS_QUERY_METHOD_STATUS_OK;
}

/* NOLINTBEGIN: the library's own macros */
BT_PLUGIN_MODULE();
BT_PLUGIN(nettrace);
BT_PLUGIN_DESCRIPTION(".NET EventPipe traces");
BT_PLUGIN_AUTHOR("netpgo");
BT_PLUGIN_LICENSE("MIT");
BT_PLUGIN_SOURCE_COMPONENT_CLASS(file, next);
BT_PLUGIN_SOURCE_COMPONENT_CLASS_DESCRIPTION(file, "Read .nettrace and .netperf files.");
BT_PLUGIN_SOURCE_COMPONENT_CLASS_INITIALIZE_METHOD(file, initialize);
BT_PLUGIN_SOURCE_COMPONENT_CLASS_FINALIZE_METHOD(file, finalize);
BT_PLUGIN_SOURCE_COMPONENT_CLASS_QUERY_METHOD(file, query);
BT_PLUGIN_SOURCE_COMPONENT_CLASS_MESSAGE_ITERATOR_CLASS_INITIALIZE_METHOD(file, begin_iterating);
BT_PLUGIN_SOURCE_COMPONENT_CLASS_MESSAGE_ITERATOR_CLASS_FINALIZE_METHOD(file, end_iterating);
BT_PLUGIN_SOURCE_COMPONENT_CLASS_MESSAGE_ITERATOR_CLASS_SEEK_BEGINNING_METHODS(file, seek_beginning,
                                                                               NULL);
/* NOLINTEND */
