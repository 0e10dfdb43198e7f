#include "babeltrace/module/messages.h"

#include "base/text.h"
#include "trace/payload.h"

#include <ctype.h>

enum { MILLISECONDS_PER_SECOND = 1000, BITS_PER_BYTE = 8 };

DEFINE_AUTO_PTR(bt_field_class_put_ref, bt_field_class)
DEFINE_AUTO_PTR(bt_trace_class_put_ref, bt_trace_class)
DEFINE_AUTO_PTR(bt_stream_class_put_ref, bt_stream_class)
DEFINE_AUTO_PTR(bt_clock_class_put_ref, bt_clock_class)
DEFINE_AUTO_PTR(bt_event_class_put_ref, bt_event_class)
DEFINE_AUTO_PTR(bt_trace_put_ref, bt_trace)

static bt_field_class *integer_class(bt_trace_class *trace, bool is_signed, size_t size,
                                     bool is_hex)
{
    bt_field_class *class = is_signed ? bt_field_class_integer_signed_create(trace)
                                      : bt_field_class_integer_unsigned_create(trace);
    bt_field_class_integer_set_field_value_range(class, size * BITS_PER_BYTE);
    if (is_hex)
        bt_field_class_integer_set_preferred_display_base(
            class, BT_FIELD_CLASS_INTEGER_PREFERRED_DISPLAY_BASE_HEXADECIMAL);
    return class;
}

/* Takes over the element. */
static bt_field_class *array_class(bt_trace_class *trace, bt_field_class *element)
{
    bt_field_class *class = bt_field_class_array_dynamic_create(trace, element, NULL);
    bt_field_class_put_ref(element);
    return class;
}

static bt_field_class *bytes_class(bt_trace_class *trace)
{
    return array_class(trace, integer_class(trace, false, 1, true));
}

/* Takes over the member. CTF wants identifiers, each once, and keeps those that start with an
 * underscore for the lengths of arrays. */
static void add_member(bt_field_class *object, const char *name, bt_field_class *member)
{
    AUTO(buffer_free) struct buffer identifier = {0};
    buffer_text(&identifier, isalpha((unsigned char)*name) ? "" : "Field");
    for (; *name; name++)
        buffer_u8(&identifier, isalnum((unsigned char)*name) ? (uint8_t)*name : '_');
    while (bt_field_class_structure_borrow_member_by_name(object, buffer_string(&identifier)))
        buffer_format(&identifier, "_%zu",
                      (size_t)bt_field_class_structure_get_member_count(object));
    bt_field_class_structure_append_member(object, buffer_string(&identifier), member);
    bt_field_class_put_ref(member);
}

/* EventSource.Write wraps its fields in an object that has no name. */
static bool is_wrapper(const struct payload_field *field)
{
    return field && field->kind == FIELD_OBJECT && field->name && !*field->name;
}

static bt_field_class *field_class(bt_trace_class *trace, const struct payload_field *field);

static void add_members(bt_trace_class *trace, bt_field_class *object,
                        const struct payload_field *fields, size_t count)
{
    for (const struct payload_field *field = fields; count--; field++)
        if (is_wrapper(field))
            add_members(trace, object, field->inner, field->count);
        else
            add_member(object, field->name, field_class(trace, field));
}

static bt_field_class *field_class(bt_trace_class *trace, const struct payload_field *field)
{
    enum value_kind kind = payload_value_kind(field);
    if (kind == VALUE_OBJECT) {
        bt_field_class *object = bt_field_class_structure_create(trace);
        add_members(trace, object, field->inner, field->count);
        return object;
    }
    if (kind == VALUE_ARRAY)
        return array_class(trace, field_class(trace, field->inner));
    if (kind == VALUE_BYTES)
        return bytes_class(trace);
    if (kind == VALUE_TEXT)
        return bt_field_class_string_create(trace);
    if (kind == VALUE_REAL)
        return bt_field_class_real_double_precision_create(trace);
    if (kind == VALUE_BOOLEAN)
        return bt_field_class_bool_create(trace);
    size_t size = payload_scalar_size(field->kind);
    return integer_class(trace, kind == VALUE_SIGNED, size ? size : sizeof(uint64_t), false);
}

/* Which of its type's fields an event has: older versions end early, and any can have raw bytes. */
struct shape {
    size_t depth, fields;
    bool has_raw_bytes;
};

static void measure_value(void *context, const struct value *value)
{
    struct shape *shape = context;
    shape->has_raw_bytes |= !value->field;
    shape->fields += value->field && !shape->depth;
    shape->depth += (value->kind == VALUE_OBJECT || value->kind == VALUE_ARRAY);
    shape->depth -= value->kind == VALUE_END;
}

static bt_event_class *new_event_class(bt_stream_class *stream, const struct event_type *type,
                                       struct shape shape)
{
    bt_trace_class *trace = bt_stream_class_borrow_trace_class(stream);
    AUTO_PTR(bt_field_class_put_ref)
    bt_field_class *payload = bt_field_class_structure_create(trace);
    add_members(trace, payload, type->payload.inner, shape.fields);
    if (shape.has_raw_bytes)
        add_member(payload, RAW_BYTES_NAME, bytes_class(trace));
    AUTO_FREE char *name = *type->name ? str_format("%s:%s", type->provider, type->name)
                                       : str_format("%s:Event%u", type->provider, type->id);
    AUTO(buffer_free) struct buffer printable = {0};
    text_printable(&printable, name);
    /* The stream class keeps it alive. */
    AUTO_PTR(bt_event_class_put_ref) bt_event_class *class = bt_event_class_create(stream);
    bt_event_class_set_name(class, buffer_string(&printable));
    bt_event_class_set_payload_field_class(class, payload);
    return class;
}

static bt_event_class *event_class_of(struct messages *messages, const struct event *event)
{
    struct shape shape = {0};
    payload_visit(event, measure_value, &shape);
    uint64_t *class = map_slot(&messages->classes, (uint64_t)event->type->index << 32 |
                                                       shape.fields << 1 | shape.has_raw_bytes);
    if (!*class)
        *class = (uintptr_t)new_event_class(bt_stream_borrow_class(messages->stream), event->type,
                                            shape);
    return (bt_event_class *)*class;
}

struct filler {
    struct {
        bt_field *field;
        uint64_t next;
    } open[FIELD_MOST_DEPTH + 2];
    size_t depth;
};

static bt_field *next_field(struct filler *filler)
{
    bt_field *parent = filler->open[filler->depth].field;
    uint64_t index = filler->open[filler->depth].next++;
    return bt_field_get_class_type(parent) == BT_FIELD_CLASS_TYPE_STRUCTURE
               ? bt_field_structure_borrow_member_field_by_index(parent, index)
               : bt_field_array_borrow_element_field_by_index(parent, index);
}

static void set_element(bt_field *array, size_t index, uint64_t value)
{
    bt_field_integer_unsigned_set_value(bt_field_array_borrow_element_field_by_index(array, index),
                                        value);
}

static void fill_value(void *context, const struct value *value)
{
    struct filler *filler = context;
    if (is_wrapper(value->field))
        return;
    if (value->kind == VALUE_END) {
        filler->depth--;
        return;
    }
    bt_field *field = next_field(filler);
    if (value->kind == VALUE_SIGNED)
        bt_field_integer_signed_set_value(field, value->as_signed);
    else if (value->kind == VALUE_UNSIGNED)
        bt_field_integer_unsigned_set_value(field, value->as_unsigned);
    else if (value->kind == VALUE_REAL)
        bt_field_real_double_precision_set_value(field, value->as_real);
    else if (value->kind == VALUE_BOOLEAN)
        bt_field_bool_set_value(field, value->as_unsigned != 0);
    else if (value->kind == VALUE_TEXT)
        bt_field_string_set_value(field, value->as_text);
    else if (value->kind != VALUE_OBJECT)
        bt_field_array_dynamic_set_length(field, value->kind == VALUE_BYTES ? value->as_bytes.size
                                                                            : value->as_unsigned);
    for (size_t i = 0; value->kind == VALUE_BYTES && i < value->as_bytes.size; i++)
        set_element(field, i, value->as_bytes.data[i]);
    if (value->kind == VALUE_OBJECT || value->kind == VALUE_ARRAY) {
        filler->open[++filler->depth].field = field;
        filler->open[filler->depth].next = 0;
    }
}

static void fill_context(bt_field *context, const struct event *event)
{
    struct filler filler = {{{context}}};
    bt_field_integer_unsigned_set_value(next_field(&filler), event->process);
    bt_field_integer_unsigned_set_value(next_field(&filler), event->thread);
    bt_field *stack = next_field(&filler);
    size_t depth = event->stack ? event->stack->depth : 0;
    bt_field_array_dynamic_set_length(stack, depth);
    for (size_t i = 0; i < depth; i++)
        set_element(stack, i, event->stack->addresses[i]);
}

static npgo_error *on_event(void *context, const struct event *event)
{
    struct messages *messages = context;
    messages->time = MAX_OF(messages->time, event->time); /* a stream's clock cannot go back */
    bt_message *message = bt_message_event_create_with_default_clock_snapshot(
        messages->iterator, event_class_of(messages, event), messages->stream,
        (uint64_t)messages->time);
    bt_event *made = bt_message_event_borrow_event(message);
    fill_context(bt_event_borrow_common_context_field(made), event);
    payload_visit(event, fill_value, &(struct filler){{{bt_event_borrow_payload_field(made)}}});
    vec_push(&messages->queue, message);
    return NULL;
}

static bt_stream_class *new_stream_class(bt_self_component *component, bt_trace_class *trace,
                                         int64_t start_time)
{
    AUTO_PTR(bt_clock_class_put_ref) bt_clock_class *clock = bt_clock_class_create(component);
    bt_clock_class_set_name(clock, "monotonic");
    bt_clock_class_set_offset(clock, start_time / MILLISECONDS_PER_SECOND,
                              (uint64_t)(start_time % MILLISECONDS_PER_SECOND) *
                                  NANOSECONDS_PER_MILLISECOND);
    AUTO_PTR(bt_field_class_put_ref)
    bt_field_class *context = bt_field_class_structure_create(trace);
    add_member(context, CONTEXT_PROCESS, integer_class(trace, false, sizeof(uint32_t), false));
    add_member(context, CONTEXT_THREAD, integer_class(trace, false, sizeof(uint64_t), false));
    add_member(context, CONTEXT_STACK,
               array_class(trace, integer_class(trace, false, sizeof(uint64_t), true)));
    bt_stream_class *class = bt_stream_class_create(trace);
    bt_stream_class_set_default_clock_class(class, clock);
    bt_stream_class_set_event_common_context_field_class(class, context);
    return class;
}

static npgo_error *on_header(void *context, const struct trace_header *header)
{
    const int64_t latest_start = INT64_MAX / NANOSECONDS_PER_MILLISECOND / 2;
    struct messages *messages = context;
    bt_self_component *component = bt_self_message_iterator_borrow_component(messages->iterator);
    AUTO_PTR(bt_trace_class_put_ref) bt_trace_class *class = bt_trace_class_create(component);
    AUTO_PTR(bt_stream_class_put_ref)
    bt_stream_class *stream_class =
        new_stream_class(component, class, MIN_OF(MAX_OF(header->start_time, 0), latest_start));
    AUTO_PTR(bt_trace_put_ref) bt_trace *trace = bt_trace_create(class);
    bt_trace_set_environment_entry_string(trace, "tracer_name", "netpgo");
    bt_trace_set_environment_entry_integer(trace, ENVIRONMENT_BITS,
                                           header->pointer_size * BITS_PER_BYTE);
    messages->stream = bt_stream_create(stream_class, trace);
    vec_push(&messages->queue,
             bt_message_stream_beginning_create(messages->iterator, messages->stream));
    return NULL;
}

static bool wants_all(void *context, const struct event_type *type)
{
    (void)context, (void)type;
    return true;
}

struct event_sink messages_sink(struct messages *messages)
{
    return (struct event_sink){messages, wants_all, on_event, on_header, .frames_wanted = SIZE_MAX};
}

void messages_end(struct messages *messages)
{
    if (messages->stream)
        vec_push(&messages->queue,
                 bt_message_stream_end_create(messages->iterator, messages->stream));
    messages->has_ended = true;
}

bt_message_iterator_class_next_method_status messages_take(struct messages *messages,
                                                           bt_message_array_const target,
                                                           uint64_t capacity, uint64_t *count)
{
    for (*count = 0; *count < capacity && messages_waiting(messages); ++*count)
        target[*count] = messages->queue.items[messages->taken++];
    if (!messages_waiting(messages))
        messages->queue.count = messages->taken = 0;
    if (*count)
        return BT_MESSAGE_ITERATOR_CLASS_NEXT_METHOD_STATUS_OK;
    return messages->has_ended ? BT_MESSAGE_ITERATOR_CLASS_NEXT_METHOD_STATUS_END
                               : BT_MESSAGE_ITERATOR_CLASS_NEXT_METHOD_STATUS_AGAIN;
}

void messages_free(struct messages *messages)
{
    while (messages_waiting(messages))
        bt_message_put_ref(messages->queue.items[messages->taken++]);
    bt_stream_put_ref(TAKE(messages->stream));
    map_free(&messages->classes);
    vec_free(&messages->queue);
    messages->taken = 0;
}
