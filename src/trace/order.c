#include "trace/order.h"

/* A long run is kept in pieces, so that memory is reused while it is still being read. */
enum { RUN_SIZE = 1 << 16, PREFETCH_DISTANCE = 2048 };

static size_t record_size(const struct event *event)
{
    return sizeof *event + align_up(event->payload.size, _Alignof(struct event));
}

static bool comes_before(const struct event_run *a, const struct event_run *b)
{
    return a->next_time != b->next_time ? a->next_time < b->next_time : a->number < b->number;
}

static void heap_add(struct event_queue *queue, struct event_run *run)
{
    vec_push(&queue->heap, run);
    struct event_run **heap = queue->heap.items;
    size_t at = queue->heap.count - 1;
    for (; at && comes_before(run, heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = run;
}

static void heap_replace_top(struct event_queue *queue, struct event_run *run)
{
    struct event_run **heap = queue->heap.items;
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < queue->heap.count; at = child) {
        child += child + 1 < queue->heap.count && comes_before(heap[child + 1], heap[child]);
        if (!comes_before(heap[child], run))
            break;
        heap[at] = heap[child];
    }
    heap[at] = run;
}

static struct event_run *start_run(run_list *runs, run_list *spare, int64_t time)
{
    struct event_run *run = spare->count ? spare->items[--spare->count] : NEW(struct event_run);
    /* Another core has just read this memory. Clearing it takes it back in one sweep, where each of
     * the small copies to come would wait for its own line. */
    if (run->records.size)
        memset(run->records.data, 0, run->records.size);
    run->records.size = run->next = 0;
    run->next_time = time;
    return vec_push(runs, run);
}

size_t run_list_add(run_list *runs, run_list *spare, const struct event *event)
{
    size_t size = record_size(event);
    struct event_run *run = runs->count ? *vec_last(runs) : NULL;
    if (!run || event->time < run->last_time || run->records.size + size >= RUN_SIZE)
        run = start_run(runs, spare, event->time);
    run->last_time = event->time;
    uint8_t *record = buffer_extend(&run->records, size);
    memcpy(record, event, sizeof *event);
    memcpy(record + sizeof *event, event->payload.data, event->payload.size);
    return size;
}

void event_queue_take(struct event_queue *queue, run_list *runs)
{
    VEC_EACH (run, runs) {
        (*run)->number = queue->runs_taken++;
        heap_add(queue, *run);
    }
    runs->count = 0;
}

const struct event *event_queue_pop(struct event_queue *queue, int64_t limit)
{
    struct event_run *run = queue->heap.count ? queue->heap.items[0] : NULL;
    if (!run || run->next_time > limit)
        return NULL;
    struct event *event = (struct event *)(run->records.data + run->next);
    event->payload.data = (const uint8_t *)(event + 1);
    run->next += record_size(event);
    if (run->next < run->records.size) {
        for (size_t at = run->next - record_size(event); at < run->next; at += CACHE_LINE_SIZE)
            __builtin_prefetch(run->records.data +
                               MIN_OF(at + PREFETCH_DISTANCE, run->records.size));
        run->next_time = ((const struct event *)(run->records.data + run->next))->time;
    } else {
        vec_push(&queue->emptied, run);
        run = queue->heap.items[--queue->heap.count];
    }
    heap_replace_top(queue, run);
    return event;
}

void run_list_free(run_list *runs)
{
    VEC_EACH (run, runs) {
        buffer_free(&(*run)->records);
        free(*run);
    }
    vec_free(runs);
}

void event_queue_free(struct event_queue *queue)
{
    run_list_free(&queue->heap);
    run_list_free(&queue->emptied);
}
