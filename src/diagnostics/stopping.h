/* The event at which a collection is to stop: a provider's, perhaps of one name, perhaps with
 * certain values in its fields. */
#pragma once

#include "trace/stream.h"

#include <netpgo/collect.h>

struct stopping_field {
    const char *name, *value;
    bool present, equal; /* in the event at hand */
};

struct stopping_event {
    const char *provider, *name;
    VEC(struct stopping_field) fields;
    char *fields_text;
    const struct npgo_log *log;
    bool seen, warned;
    int64_t time; /* of the first that was seen */
};

MUST_USE npgo_error *stopping_event_parse(struct stopping_event *stopping,
                                          const struct npgo_collect_options *options);
/* Sets `seen` when the event passes through the stream. Does nothing if none was asked for. */
void stopping_event_watch(struct stopping_event *stopping, struct event_stream *stream);
void stopping_event_free(struct stopping_event *stopping);
