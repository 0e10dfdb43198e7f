/* Samples, their stacks and threads, and the symbols of machine-wide traces. */
#include "base/file.h"
#include "base/text.h"
#include "model/process.h"

enum { GRANULE_SHIFT = 9, MOST_METHOD_SIZE = 1 << 20 };
enum { THREAD_IS_FOR_GC = 1, THREAD_IS_FINALIZER = 2, THREAD_IS_POOL_WORKER = 4 };

size_t process_thread(struct process *process, uint64_t id)
{
    struct sampling *sampling = &process->sampling;
    uint64_t *number = map_slot(&sampling->thread_numbers, id);
    if (!*number) {
        vec_push(&process->run->activity.threads, (struct model_thread){id});
        vec_push(&sampling->threads, (struct thread_record){.bridge_start = NO_TIME});
        *number = sampling->threads.count;
    }
    return *number - 1;
}

struct thread_record *process_thread_record(struct process *process, const struct event_note *event)
{
    size_t index = process_thread(process, event->thread);
    return &process->sampling.threads.items[index];
}

static uint32_t site_of(struct sampling *sampling, uint64_t address, int64_t time)
{
    uint64_t *number = map_slot(&sampling->site_at, address);
    if (!*number) {
        uint64_t *latest = map_slot(&sampling->granules, address >> GRANULE_SHIFT);
        vec_push(&sampling->sites, (struct site){address, time, (uint32_t)*latest});
        *number = *latest = sampling->sites.count;
    }
    return (uint32_t)*number;
}

static void retire_sites(struct sampling *sampling, uint64_t *latest, uint64_t start, uint32_t size)
{
    uint32_t first = (uint32_t)*latest;
    for (uint32_t *link = &first; *link;) {
        struct site *site = &sampling->sites.items[*link - 1];
        if (site->address - start < size) {
            map_remove(&sampling->site_at, site->address);
            sampling->epoch++;
            *link = site->neighbour;
        } else {
            link = &site->neighbour;
        }
    }
    *latest = first;
}

void process_replace_code(struct process *process, uint64_t address, uint32_t size)
{
    struct sampling *sampling = &process->sampling;
    uint64_t last = (address + MIN_OF(size, MOST_METHOD_SIZE)) >> GRANULE_SHIFT;
    for (uint64_t granule = address >> GRANULE_SHIFT; granule <= last; granule++) {
        uint64_t *latest = map_find(&sampling->granules, granule);
        if (latest)
            retire_sites(sampling, latest, address, size);
    }
}

void process_forget_sites(struct process *process)
{
    map_free(&process->sampling.site_at);
    map_free(&process->sampling.granules);
    process->sampling.epoch++;
}

static uint32_t add_frame(struct process *process, uint32_t caller, uint32_t site)
{
    return stacks_intern(&process->run->activity.stacks, &process->sampling.stack_index,
                         (struct stack_frame){caller, site});
}

static uint32_t intern_stack(struct process *process, const struct event_note *event)
{
    size_t depth = MIN_OF(event->stack->depth, process->sampling.deepest_frame);
    uint32_t stack = depth == MOST_SAMPLED_FRAMES ? add_frame(process, 0, SITE_CUT) : 0;
    while (depth--)
        stack = add_frame(
            process, stack,
            site_of(&process->sampling, event->stack->addresses[depth], event->head.time));
    return stack;
}

uint32_t process_stack(struct process *process, const struct event_note *event)
{
    struct sampling *sampling = &process->sampling;
    if (!sampling->sites.count)
        vec_resize(&sampling->sites, SITE_CUT);
    if (!event->stack)
        return add_frame(process, 0, SITE_NO_STACK);
    if (sampling->known_stacks->count < event->stack_number)
        vec_resize(sampling->known_stacks, event->stack_number);
    struct known_stack *known = &sampling->known_stacks->items[event->stack_number - 1];
    if (!known->stack || known->epoch != sampling->epoch || known->process != event->head.process)
        *known = (struct known_stack){event->head.process, sampling->epoch,
                                      intern_stack(process, event)};
    return known->stack;
}

static void add_sample(struct process *process, const struct event_note *event,
                       enum sample_state state, uint64_t weight)
{
    uint32_t stack = process_stack(process, event);
    size_t index = process_thread(process, event->thread);
    struct model_thread *thread = &process->run->activity.threads.items[index];
    uint64_t *number = map_slot(&process->sampling.threads.items[index].totals,
                                (uint64_t)stack * SAMPLE_STATE_COUNT + state);
    if (!*number) {
        vec_push(&thread->samples, (struct samples){.stack = stack, .state = state});
        *number = thread->samples.count;
    }
    thread->samples.items[*number - 1].count += weight;
    if (process->sampling.keeps_timeline)
        sample_log_add(&thread->log, &process->model->spill,
                       (struct sample_span){event->head.time, event->head.time, weight,
                                            (uint32_t)*number - 1});
}

void on_thread_sample(struct process *process, const struct event_note *event,
                      struct cursor *payload)
{
    uint32_t type = cursor_u32(payload);
    if (cursor_ok(payload))
        add_sample(process, event, type == THREAD_SAMPLE_MANAGED ? SAMPLE_RUNNING : SAMPLE_NATIVE,
                   1);
}

/* The runtime's own sampler stops before rundown, whose work is none of the app's. */
void on_kernel_sample(struct process *process, const struct event_note *event,
                      struct cursor *payload)
{
    process->sampling.is_exact = true;
    if (cursor_u32(payload) == THREAD_SAMPLE_MANAGED && !process->sampling.is_running_down)
        add_sample(process, event, SAMPLE_RUNNING, 1);
}

void on_rundown(struct process *process, const struct event_note *event, struct cursor *payload)
{
    (void)event, (void)payload;
    process->sampling.is_running_down = true;
}

/* The kernel samples only threads that are on a processor. */
void on_universal_sample(struct process *process, const struct event_note *event,
                         struct cursor *payload)
{
    uint64_t weight = cursor_varint(payload);
    process->sampling.is_exact = true;
    if (cursor_ok(payload) && weight)
        add_sample(process, event, SAMPLE_RUNNING, MIN_OF(weight, UINT32_MAX));
}

void process_name_thread(struct process *process, uint64_t id, const char *name)
{
    size_t index = process_thread(process, id);
    process->run->activity.threads.items[index].name = model_add_text(process->model, name);
}

void on_thread(struct process *process, const struct event_note *event, struct cursor *payload)
{
    cursor_skip(payload, 2 * sizeof(uint64_t)); /* the thread's object and its domain */
    uint32_t flags = cursor_u32(payload);
    cursor_skip(payload, sizeof(uint32_t)); /* the managed id */
    uint64_t id = cursor_u32(payload);
    /* Mono's thread ids are addresses, which this field cuts. The new thread writes the event. */
    if (id == (uint32_t)event->thread)
        id = event->thread;
    const char *role = flags & THREAD_IS_FINALIZER     ? "Finalizer"
                       : flags & THREAD_IS_POOL_WORKER ? "Thread pool worker"
                       : flags & THREAD_IS_FOR_GC      ? "GC"
                                                       : NULL;
    if (!cursor_ok(payload) || !id)
        return;
    size_t index = process_thread(process, id);
    if (!process->run->activity.threads.items[index].name)
        process_name_thread(process, id, role);
}

static const char *read_short_text(struct process *process, struct cursor *payload)
{
    process->scratch.size = 0;
    text_from_utf8(&process->scratch, cursor_bytes(payload, cursor_u16(payload)));
    return buffer_string(&process->scratch);
}

static void add_range(struct process *process, struct cursor *payload, struct native_range range,
                      const char *name)
{
    range.name = model_add_text(process->model, name);
    if (cursor_ok(payload) && range.name && range.start < range.end)
        vec_push(&process->sampling.native_ranges, range);
}

void on_universal_mapping(struct process *process, const struct event_note *event,
                          struct cursor *payload)
{
    (void)event;
    cursor_varint(payload); /* its id */
    struct native_range range = {.start = cursor_varint(payload)};
    range.end = cursor_varint(payload);
    cursor_varint(payload); /* its offset in the file */
    const char *file = path_name(read_short_text(process, payload));
    AUTO_FREE char *label = *file ? str_format("[unknown in %s]", file) : NULL;
    add_range(process, payload, range, label);
}

void on_universal_symbol(struct process *process, const struct event_note *event,
                         struct cursor *payload)
{
    (void)event;
    cursor_varint(payload); /* its id */
    cursor_varint(payload); /* its mapping's */
    struct native_range range = {.start = cursor_varint(payload), .is_symbol = true};
    range.end = cursor_varint(payload) + 1; /* the event gives its last address */
    add_range(process, payload, range, read_short_text(process, payload));
}

void sampling_free(struct sampling *sampling)
{
    VEC_EACH (thread, &sampling->threads) {
        map_free(&thread->totals);
        vec_free(&thread->open_incidents);
    }
    map_free(&sampling->type_names);
    vec_free(&sampling->il_maps);
    vec_free(&sampling->il_map_entries);
    vec_free(&sampling->threads);
    vec_free(&sampling->sites);
    vec_free(&sampling->native_ranges);
    map_free(&sampling->site_at);
    map_free(&sampling->granules);
    map_free(&sampling->stack_index);
    map_free(&sampling->thread_numbers);
}
