/* Exceptions, allocations, waits for locks, and loads of assemblies and types. */
#include "base/text.h"
#include "model/process.h"
#include "model/spelling.h"

#include <math.h>

/* Only a damaged trace nests them deeper. */
enum { MOST_OPEN_INCIDENTS = 1024 };

static void add_incident(struct process *process, enum incident_kind kind, struct incident incident)
{
    vec_push(&process->run->activity.incidents[kind], incident);
}

static uint32_t stack_if_any(struct process *process, const struct event_note *event)
{
    return event->stack ? process_stack(process, event) : 0;
}

static text_id type_text(struct process *process, struct bytes utf16)
{
    uint64_t *text = map_slot(&process->sampling.type_names, hash_bytes(utf16.data, utf16.size));
    if (!*text) {
        AUTO(buffer_free) struct buffer spelled = {0};
        process->scratch.size = 0;
        text_from_utf16(&process->scratch, utf16);
        model_spell_type(buffer_string(&process->scratch), &spelled);
        *text = model_add_text(process->model, buffer_string(&spelled));
    }
    return (text_id)*text;
}

void on_exception(struct process *process, const struct event_note *event, struct cursor *payload)
{
    struct incident thrown = {event->head.time, .thread = event->thread};
    /* Its first version has no fields. */
    if (cursor_left(payload)) {
        thrown.subject = process_text(process, cursor_utf16(payload));
        thrown.message = process_text(process, cursor_utf16(payload));
    }
    if (!cursor_ok(payload))
        return;
    thrown.stack = process_stack(process, event);
    add_incident(process, INCIDENT_EXCEPTION, thrown);
}

static void add_allocation(struct process *process, const struct event_note *event,
                           struct bytes type, int64_t bytes)
{
    struct incident allocation = {event->head.time, bytes, event->thread, type_text(process, type)};
    allocation.stack = stack_if_any(process, event);
    add_incident(process, INCIDENT_ALLOCATION, allocation);
}

/* AllocationTick comes about every 100 KB. Its object stands for all bytes since the last tick. */
void on_allocation_tick(struct process *process, const struct event_note *event,
                        struct cursor *payload)
{
    int64_t bytes = cursor_u32(payload);
    struct bytes type = {0};
    cursor_skip(payload, sizeof(uint32_t)); /* which heap */
    if (cursor_left(payload) > sizeof(uint16_t)) {
        cursor_skip(payload, sizeof(uint16_t)); /* the instance */
        bytes = (int64_t)cursor_u64(payload);
        cursor_skip(payload, process->pointer_size); /* the type's handle */
        type = cursor_utf16(payload);
    }
    if (cursor_ok(payload))
        add_allocation(process, event, type, bytes);
}

/* AllocationSampled picks each byte with equal probability, so an object is weighted by the inverse
 * of its own. */
void on_allocation_sampled(struct process *process, const struct event_note *event,
                           struct cursor *payload)
{
    const double mean_distance = 100 << 10;
    cursor_skip(payload, sizeof(uint32_t) + sizeof(uint16_t) + process->pointer_size);
    struct bytes type = cursor_utf16(payload);
    cursor_skip(payload, process->pointer_size); /* the object */
    double size = (double)(cursor_u64(payload) % (UINT64_C(1) << 48));
    if (cursor_ok(payload) && size > 0)
        add_allocation(process, event, type, (int64_t)(size / -expm1(-size / mean_distance)));
}

static void begin(struct process *process, const struct event_note *event, enum incident_kind kind,
                  uint32_t id)
{
    struct open_incident open = {kind, id, stack_if_any(process, event), event->head.time};
    struct thread_record *thread = process_thread_record(process, event);
    if (thread->open_incidents.count < MOST_OPEN_INCIDENTS)
        vec_push(&thread->open_incidents, open);
}

static int64_t time_since(int64_t start, int64_t now)
{
    return MAX_OF((int64_t)((uint64_t)now - (uint64_t)start), 0);
}

/* Returns the new incident, or NULL: its start is missing, or it is part of another type's load.
 * Any within it that lack an end are dropped. */
static struct incident *end(struct process *process, const struct event_note *event,
                            enum incident_kind kind, uint32_t id)
{
    struct thread_record *thread = process_thread_record(process, event);
    struct open_incident *all = thread->open_incidents.items;
    size_t count = thread->open_incidents.count;
    while (count && (all[count - 1].kind != kind || all[count - 1].id != id))
        count--;
    if (!count)
        return NULL;
    struct open_incident open = all[thread->open_incidents.count = count - 1];
    struct open_incident *outer = count > 1 ? &all[count - 2] : NULL;
    bool is_part = kind == INCIDENT_TYPE_LOAD && outer && outer->kind == kind;
    int64_t duration = time_since(open.time, event->head.time);
    if (outer)
        outer->nested = add_wrapping(outer->nested, is_part ? open.nested : duration);
    if (is_part)
        return NULL;
    add_incident(process, kind,
                 (struct incident){open.time, time_since(open.nested, duration), event->thread,
                                   .stack = open.stack});
    return vec_last(&process->run->activity.incidents[kind]);
}

void on_lock_wait(struct process *process, const struct event_note *event, struct cursor *payload)
{
    (void)payload;
    if (event->head.known == EVENT_ContentionStart)
        begin(process, event, INCIDENT_LOCK_WAIT, 0);
    else
        end(process, event, INCIDENT_LOCK_WAIT, 0);
}

void process_end_waits(struct process *process, int64_t time)
{
    for (size_t i = 0; i < process->sampling.threads.count; i++) {
        const struct thread_record *thread = &process->sampling.threads.items[i];
        struct event_note last = {{time}, process->run->activity.threads.items[i].id};
        if (thread->open_incidents.count &&
            vec_last(&thread->open_incidents)->kind == INCIDENT_LOCK_WAIT)
            end(process, &last, INCIDENT_LOCK_WAIT, 0);
    }
}

void on_assembly_load(struct process *process, const struct event_note *event,
                      struct cursor *payload)
{
    if (event->head.known == EVENT_AssemblyLoadStart) {
        begin(process, event, INCIDENT_ASSEMBLY_LOAD, 0);
        return;
    }
    cursor_skip(payload, sizeof(uint16_t)); /* the instance */
    text_id full_name = process_text(process, cursor_utf16(payload));
    struct incident *load = end(process, event, INCIDENT_ASSEMBLY_LOAD, 0);
    if (load)
        load->subject = model_add_simple_name(process->model, full_name);
}

void on_type_load(struct process *process, const struct event_note *event, struct cursor *payload)
{
    uint32_t id = cursor_u32(payload);
    if (event->head.known == EVENT_TypeLoadStart) {
        begin(process, event, INCIDENT_TYPE_LOAD, id);
        return;
    }
    struct incident *load = end(process, event, INCIDENT_TYPE_LOAD, id);
    /* The instance, the level that it was loaded to, and its handle. */
    cursor_skip(payload, 2 * sizeof(uint16_t) + sizeof(uint64_t));
    if (load)
        load->subject = type_text(process, cursor_utf16(payload));
}
