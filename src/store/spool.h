/* The events that the model does not interpret, on their way to the store's `events`.
 *
 * They wait in a nameless file until their trace is saved, so a flood costs no memory, the store's
 * lock is not held while a trace is read, and a failed import leaves nothing. */
#pragma once

#include "store/store.h"
#include "trace/stream.h"

struct event_spool;

/* Adds itself to the stream's sinks. It keeps what the stream's filter names, or without a filter
 * every provider but the runtime's own. The file goes in `folder`, once there is an event. The
 * stream must last until the events are saved. */
struct event_spool *event_spool_new(struct event_stream *stream, const char *folder);
void event_spool_free(struct event_spool *spool);

/* For an input that is itself a store: takes the events of all its traces. */
MUST_USE npgo_error *event_spool_load(struct event_spool *spool, struct store *store);
/* Within a transaction: adds the events of the input's nth recording that the trace lacks.
 * That uses them up. */
void event_spool_save(struct event_spool *spool, struct store *store, size_t recording,
                      int64_t trace_id);
