#include "trace/relay.h"

#include "base/fatal.h"
#include "trace/order.h"

#include <uv.h>

/* A runtime ends a region every few megabytes, and little of it can be delivered before then. The
 * batches hold a region's notes, so that the source can read one while the last is delivered. */
enum { BATCH_SIZE = 1 << 17, BATCH_COUNT = 16 };
/* A file with no sequence points is sorted in stretches of this size. */
enum { MOST_BYTES_UNSETTLED = 64 << 20 };

struct batch {
    run_list runs;
    int64_t settled;
    struct arena region;
};

struct relay {
    /* The source's own. */
    size_t batch_bytes, unsettled_bytes;
    run_list spare;
    bool may_use_thread, has_thread;
    uv_thread_t thread;

    /* A ring. The source fills batch `sent`; the thread works through those from `delivered`. */
    struct batch batches[BATCH_COUNT];
    uv_mutex_t lock;
    uv_cond_t changed;
    uint64_t sent, delivered;
    bool is_closing, has_failed;
    npgo_error *failure;
    run_list returned; /* emptied runs, on their way back to the source */

    /* The deliverer's own. */
    relay_delivery *deliver;
    void *context;
    struct note_queue queue;
};

struct relay *relay_new(relay_delivery *deliver, void *context, bool may_use_thread)
{
    struct relay *relay = NEW(struct relay);
    *relay =
        (struct relay){.may_use_thread = may_use_thread, .deliver = deliver, .context = context};
    relay->batches[0].settled = INT64_MIN;
    fatal_unless_made(uv_mutex_init(&relay->lock));
    fatal_unless_made(uv_cond_init(&relay->changed));
    return relay;
}

static void move_runs(run_list *target, run_list *source)
{
    VEC_EACH (run, source)
        vec_push(target, *run);
    source->count = 0;
}

static void hand_back_runs(struct relay *relay)
{
    uv_mutex_lock(&relay->lock);
    move_runs(&relay->returned, &relay->queue.emptied);
    uv_mutex_unlock(&relay->lock);
}

static npgo_error *deliver_batch(struct relay *relay, struct batch *batch)
{
    note_queue_take(&relay->queue, &batch->runs);
    for (struct note *note; (note = note_queue_pop(&relay->queue, batch->settled));) {
        TRY(relay->deliver(relay->context, note));
        if (relay->queue.emptied.count)
            hand_back_runs(relay);
    }
    arena_free(&batch->region);
    return NULL;
}

/* Called with the lock held. */
static void deliver_next(struct relay *relay)
{
    struct batch *batch = &relay->batches[relay->delivered % BATCH_COUNT];
    if (!relay->has_failed) {
        uv_mutex_unlock(&relay->lock);
        npgo_error *error = deliver_batch(relay, batch);
        uv_mutex_lock(&relay->lock);
        relay->failure = error;
        relay->has_failed = error != NULL;
    }
    relay->delivered++;
    uv_cond_broadcast(&relay->changed);
}

static void deliver_all(void *argument)
{
    struct relay *relay = argument;
    uv_mutex_lock(&relay->lock);
    while (!relay->is_closing) {
        if (relay->delivered < relay->sent)
            deliver_next(relay);
        else
            uv_cond_wait(&relay->changed, &relay->lock);
    }
    uv_mutex_unlock(&relay->lock);
}

static struct batch *filling(struct relay *relay)
{
    return &relay->batches[relay->sent % BATCH_COUNT];
}

static npgo_error *send_batch(struct relay *relay)
{
    uv_mutex_lock(&relay->lock);
    relay->sent++;
    uv_cond_broadcast(&relay->changed);
    if (!relay->has_thread)
        deliver_next(relay);
    while (relay->sent - relay->delivered == BATCH_COUNT)
        uv_cond_wait(&relay->changed, &relay->lock);
    move_runs(&relay->spare, &relay->returned);
    npgo_error *failure = TAKE(relay->failure);
    uv_mutex_unlock(&relay->lock);
    filling(relay)->settled = INT64_MIN;
    relay->batch_bytes = 0;
    return failure;
}

struct buffer *relay_room(struct relay *relay, int64_t time)
{
    return run_list_room(&filling(relay)->runs, &relay->spare, time);
}

npgo_error *relay_add(struct relay *relay, size_t bytes_appended)
{
    relay->batch_bytes += bytes_appended;
    relay->unsettled_bytes += bytes_appended;
    if (relay->batch_bytes < BATCH_SIZE)
        return NULL;
    if (relay->may_use_thread && !relay->has_thread)
        relay->has_thread = uv_thread_create(&relay->thread, deliver_all, relay) == 0;
    return relay->unsettled_bytes > MOST_BYTES_UNSETTLED ? relay_end_region(relay, NULL)
                                                         : send_batch(relay);
}

void relay_settle(struct relay *relay, int64_t time)
{
    filling(relay)->settled = MAX_OF(filling(relay)->settled, time);
}

npgo_error *relay_end_region(struct relay *relay, struct arena *region)
{
    if (region) {
        arena_free(&filling(relay)->region); /* left over only after a failure */
        filling(relay)->region = *region;
        *region = (struct arena){0};
    }
    relay->unsettled_bytes = 0;
    relay_settle(relay, INT64_MAX);
    return send_batch(relay);
}

void relay_wait(struct relay *relay)
{
    uv_mutex_lock(&relay->lock);
    while (relay->delivered < relay->sent)
        uv_cond_wait(&relay->changed, &relay->lock);
    uv_mutex_unlock(&relay->lock);
}

npgo_error *relay_finish(struct relay *relay)
{
    npgo_error *failure = relay_end_region(relay, NULL);
    relay_wait(relay);
    return failure ? failure : TAKE(relay->failure);
}

void relay_free(struct relay *relay)
{
    uv_mutex_lock(&relay->lock);
    relay->is_closing = true;
    uv_cond_broadcast(&relay->changed);
    uv_mutex_unlock(&relay->lock);
    if (relay->has_thread)
        uv_thread_join(&relay->thread);
    for (size_t i = 0; i < BATCH_COUNT; i++) {
        run_list_free(&relay->batches[i].runs);
        arena_free(&relay->batches[i].region);
    }
    run_list_free(&relay->spare);
    run_list_free(&relay->returned);
    note_queue_free(&relay->queue);
    npgo_error_free(relay->failure);
    uv_cond_destroy(&relay->changed);
    uv_mutex_destroy(&relay->lock);
    free(relay);
}
