#include "trace/order.h"

/* A long run is kept in pieces, so that memory is reused while it is still being read. Most end
 * before their buffer doubles once more. */
enum { RUN_SIZE = 30 << 10, PREFETCH_DISTANCE = 2048 };

static struct note *next_note(const struct note_run *run)
{
    return (struct note *)(run->notes.data + run->next);
}

static bool comes_before(const struct note_run *a, const struct note_run *b)
{
    return a->next_time != b->next_time ? a->next_time < b->next_time : a->number < b->number;
}

static void heap_add(struct note_queue *queue, struct note_run *run)
{
    vec_push(&queue->heap, run);
    struct note_run **heap = queue->heap.items;
    size_t at = queue->heap.count - 1;
    for (; at && comes_before(run, heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = run;
}

static void heap_replace_top(struct note_queue *queue, struct note_run *run)
{
    struct note_run **heap = queue->heap.items;
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < queue->heap.count; at = child) {
        child += child + 1 < queue->heap.count && comes_before(heap[child + 1], heap[child]);
        if (!comes_before(heap[child], run))
            break;
        heap[at] = heap[child];
    }
    heap[at] = run;
}

static struct note_run *start_run(run_list *runs, run_list *spare)
{
    struct note_run *run = spare->count ? spare->items[--spare->count] : NEW(struct note_run);
    buffer_take_back(&run->notes);
    run->next = 0;
    return vec_push(runs, run);
}

struct buffer *run_list_room(run_list *runs, run_list *spare, int64_t time)
{
    struct note_run *run = runs->count ? *vec_last(runs) : NULL;
    if (!run || time < run->last_time || run->notes.size >= RUN_SIZE)
        run = start_run(runs, spare);
    run->last_time = time;
    return &run->notes;
}

void note_queue_take(struct note_queue *queue, run_list *runs)
{
    VEC_EACH (run, runs) {
        if (!(*run)->notes.size) {
            vec_push(&queue->emptied, *run);
            continue;
        }
        (*run)->number = queue->runs_taken++;
        (*run)->next_time = next_note(*run)->time;
        heap_add(queue, *run);
    }
    runs->count = 0;
}

struct note *note_queue_pop(struct note_queue *queue, int64_t limit)
{
    struct note_run *run = queue->heap.count ? queue->heap.items[0] : NULL;
    if (!run || run->next_time > limit)
        return NULL;
    struct note *note = next_note(run);
    size_t start = run->next;
    run->next += align_up(note->size, _Alignof(struct note));
    if (run->next < run->notes.size) {
        for (size_t at = start; at < run->next; at += CACHE_LINE_SIZE)
            __builtin_prefetch(run->notes.data + MIN_OF(at + PREFETCH_DISTANCE, run->notes.size));
        run->next_time = next_note(run)->time;
    } else {
        vec_push(&queue->emptied, run);
        run = queue->heap.items[--queue->heap.count];
    }
    heap_replace_top(queue, run);
    return note;
}

void run_list_free(run_list *runs)
{
    VEC_EACH (run, runs) {
        buffer_free(&(*run)->notes);
        free(*run);
    }
    vec_free(runs);
}

void note_queue_free(struct note_queue *queue)
{
    run_list_free(&queue->heap);
    run_list_free(&queue->emptied);
}
