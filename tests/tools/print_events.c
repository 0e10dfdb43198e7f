/* print_events TRACE: each event as a line of JSON, to hold against another reader's. */
#include "base/file.h"
#include "base/json.h"
#include "trace/nettrace.h"
#include "trace/payload.h"
#include "trace/payload_json.h"

static bool wants_all(void *context, const struct event_type *type)
{
    (void)context, (void)type;
    return true;
}

static npgo_error *print_event(void *context, const struct event *event)
{
    (void)context;
    AUTO_PTR(cJSON_Delete) cJSON *line = cJSON_CreateObject();
    json_add_text(line, "provider", event->type->provider);
    json_add_u64(line, "id", event->type->id);
    json_add_text(line, "name", event->type->name);
    json_add_i64(line, "time", event->time);
    json_add_u64(line, "process", event->process);
    json_add_u64(line, "thread", event->thread);
    AUTO(buffer_free) struct buffer activity = {0}, bytes = {0};
    guid_spell(&activity, event->activity.id);
    json_add_text(line, "activity", buffer_string(&activity));
    value_spell(&bytes, &(struct value){VALUE_BYTES, .as_bytes = event->payload});
    cJSON_AddStringToObject(line, "bytes", buffer_string(&bytes));
    AUTO(buffer_free) struct buffer payload = {0};
    payload_append_json(&payload, event);
    cJSON_AddRawToObject(line, "payload", buffer_string(&payload));
    cJSON *stack = cJSON_AddArrayToObject(line, "stack");
    for (size_t i = 0; event->stack && i < event->stack->depth; i++)
        cJSON_AddItemToArray(stack, json_u64(event->stack->addresses[i]));
    json_print_record(stdout, line);
    putchar('\n');
    return NULL;
}

static npgo_error *print_trace(const char *path)
{
    AUTO(file_contents_free) struct file_contents file = {0};
    TRY(file_load(path, &file));
    AUTO(event_stream_free) struct event_stream stream = {0};
    event_stream_add_sink(
        &stream, (struct event_sink){NULL, wants_all, print_event, .frames_wanted = SIZE_MAX});
    AUTO_PTR(nettrace_free) struct nettrace *reader = nettrace_new(&stream);
    TRY(nettrace_feed(reader, file.bytes));
    return nettrace_finish(reader);
}

int main(int argc, char **argv)
{
    AUTO_PTR(npgo_error_free) npgo_error *error = print_trace(argc > 1 ? argv[1] : "-");
    if (error)
        fprintf(stderr, "%s\n", npgo_error_message(error));
    return error != NULL;
}
