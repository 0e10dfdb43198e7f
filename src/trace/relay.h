/* Carries notes from a source to a delivery function, sorting them on the way.
 *
 * They travel in batches. A relay that may use a thread starts one with its first full batch, so
 * that a large trace is read on one core and interpreted on another, and a small one costs nothing.
 * The batches, and so the order of delivery, are the same either way. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "trace/event.h"

struct relay;

typedef npgo_error *relay_delivery(void *context, struct note *note);

struct relay *relay_new(relay_delivery *deliver, void *context, bool may_use_thread);
void relay_free(struct relay *relay);

/* Where to append notes of this time. relay_add then takes them over. */
struct buffer *relay_room(struct relay *relay, int64_t time);

/* A failed delivery stops all later ones, and is returned by one of these calls, or a later one. */
MUST_USE npgo_error *relay_add(struct relay *relay, size_t bytes_appended);
/* No note to come is earlier than `time`. */
void relay_settle(struct relay *relay, int64_t time);
/* Every note so far precedes all to come. `region` holds what they point to: the relay keeps it
 * for as long as they need it, and leaves an empty arena in its place. May be NULL. */
MUST_USE npgo_error *relay_end_region(struct relay *relay, struct arena *region);
/* Returns once no delivery is under way, and none will be until the next of the calls above. */
void relay_wait(struct relay *relay);
/* Ends the region and waits. */
MUST_USE npgo_error *relay_finish(struct relay *relay);
