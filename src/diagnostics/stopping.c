#include "diagnostics/stopping.h"

#include "base/text.h"
#include "trace/payload.h"

#include <strings.h>

npgo_error *stopping_event_parse(struct stopping_event *stopping,
                                 const struct npgo_collect_options *options)
{
    *stopping = (struct stopping_event){options->stopping_provider, options->stopping_event,
                                        .log = options->log};
    if (options->stopping_event && !options->stopping_provider)
        return error_usage("--stopping-event-event-name needs --stopping-event-provider-name");
    if (!options->stopping_payload)
        return NULL;
    if (!options->stopping_event)
        return error_usage("--stopping-event-payload-filter needs --stopping-event-event-name");
    stopping->fields_text = str_copy(options->stopping_payload);
    for (char *rest = stopping->fields_text; rest;) {
        char *value = strsep(&rest, ",");
        const char *name = text_trim(strsep(&value, ":"));
        if (!value || !*name)
            return error_usage("the payload filter '%s' is not Field:Value[,Field:Value...]",
                               options->stopping_payload);
        vec_push(&stopping->fields, (struct stopping_field){name, value});
    }
    return NULL;
}

/* dotnet-trace's users know events by TraceEvent's names, Task/Opcode. Most of those are the
 * runtime's own name with a slash in it, or with a task before it; these are not. */
static const char *name_in_runtime(const char *name)
{
    static const char *const RENAMED[][2] = {
        {"Exception/Start", "ExceptionThrown"},
        {"Runtime/Start", "RuntimeInformationStart"},
        {"GC/Stop", "GCEnd"},
        {"GC/SuspendEEStart", "GCSuspendEEBegin"},
        {"GC/SuspendEEStop", "GCSuspendEEEnd"},
        {"GC/RestartEEStart", "GCRestartEEBegin"},
        {"GC/RestartEEStop", "GCRestartEEEnd"},
        {"GC/FinalizersStart", "GCFinalizersBegin"},
        {"GC/FinalizersStop", "GCFinalizersEnd"},
    };
    for (size_t i = 0; i < COUNT_OF(RENAMED); i++)
        if (strcasecmp(name, RENAMED[i][0]) == 0)
            return RENAMED[i][1];
    return name;
}

static bool has_name(const struct event_type *type, const char *name)
{
    AUTO_FREE char *id = str_format("%u", type->id);
    if (strcasecmp(type->name, name_in_runtime(name)) == 0 || strcmp(id, name) == 0)
        return true;
    const char *slash = strchr(name, '/');
    if (!slash)
        return false;
    AUTO_FREE char *joined = str_format("%.*s%s", (int)(slash - name), name, slash + 1);
    return strcasecmp(type->name, joined) == 0 || strcasecmp(type->name, slash + 1) == 0;
}

static bool wants(void *context, const struct event_type *type)
{
    const struct stopping_event *stopping = context;
    return strcasecmp(type->provider, stopping->provider) == 0 &&
           (!stopping->name || has_name(type, stopping->name));
}

static void compare_value(void *context, const struct value *value)
{
    struct stopping_event *stopping = context;
    if (!value->name || value->kind >= VALUE_OBJECT)
        return;
    VEC_EACH (field, &stopping->fields) {
        if (strcasecmp(field->name, value->name) != 0)
            continue;
        AUTO(buffer_free) struct buffer spelled = {0};
        value_spell(&spelled, value);
        field->present = true;
        field->equal |= (value->kind == VALUE_BOOLEAN ? strcasecmp : strcmp)(
                            buffer_string(&spelled), field->value) == 0;
    }
}

static void warn_of_missing_field(struct stopping_event *stopping, const struct event_type *type,
                                  const char *name)
{
    AUTO(buffer_free) struct buffer known = {0};
    for (uint32_t i = 0; i < type->payload.count; i++)
        buffer_format(&known, " %s", type->payload.inner[i].name);
    log_write(stopping->log, NPGO_LOG_WARNING,
              "%s has no field %s, so it cannot stop the trace. Its fields are:%s", type->name,
              name, buffer_string(&known));
    stopping->warned = true;
}

static npgo_error *on_event(void *context, const struct event *event)
{
    struct stopping_event *stopping = context;
    VEC_EACH (field, &stopping->fields)
        field->present = field->equal = false;
    if (stopping->fields.count)
        payload_visit(event, compare_value, stopping);
    bool matches = true;
    VEC_EACH (field, &stopping->fields) {
        if (!field->present && !stopping->warned)
            warn_of_missing_field(stopping, event->type, field->name);
        matches &= field->equal;
    }
    if (matches && !stopping->seen)
        stopping->time = event->time;
    stopping->seen |= matches;
    return NULL;
}

void stopping_event_watch(struct stopping_event *stopping, struct event_stream *stream)
{
    if (!stopping->provider)
        return;
    stream->unordered = true;
    event_stream_add_sink(stream, (struct event_sink){stopping, wants, on_event});
}

void stopping_event_free(struct stopping_event *stopping)
{
    vec_free(&stopping->fields);
    free(stopping->fields_text);
}
