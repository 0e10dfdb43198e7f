/* The sink that turns events into Babeltrace's messages, all in one stream. The plug-in and the CTF
 * writer hand them out.
 *
 * Babeltrace's objects fail only for want of memory, which is not checked here. */
#pragma once

#include "babeltrace/module/graph.h"
#include "base/buffer.h"

/* Zero one, and set `iterator` before the first event. */
struct messages {
    bt_self_message_iterator *iterator;
    bt_stream *stream;
    struct map classes; /* by event type and shape */
    int64_t time;
    VEC(const bt_message *) queue;
    size_t taken;
    bool has_ended;
};

struct event_sink messages_sink(struct messages *messages);
/* No more events will come. */
void messages_end(struct messages *messages);
/* As an iterator's `next` method does; "again" while the queue is empty before the end. */
bt_message_iterator_class_next_method_status messages_take(struct messages *messages,
                                                           bt_message_array_const target,
                                                           uint64_t capacity, uint64_t *count);
void messages_free(struct messages *messages);

static inline size_t messages_waiting(const struct messages *messages)
{
    return messages->queue.count - messages->taken;
}
