/* Behind npgo_trace: a model, and the way from an event stream to one. */
#pragma once

#include "model/ingest.h"
#include "store/spool.h"

#include <netpgo/trace.h>

struct npgo_trace {
    struct model model;
    char *path, *name; /* the name is for messages */
    struct npgo_recording *recordings;
    struct event_spool *events; /* NULL unless they were kept for an import */
    struct arena arena;
};

DEFINE_AUTO_PTR(npgo_trace_close, npgo_trace)

/* A trace in the making. Between begin and finish, add any other sinks to `stream`, and let a
 * source fill it: an input, or the bytes of a live collection. A zeroed intake can be freed. */
struct intake {
    struct npgo_read_options options;
    provider_list filter;
    struct event_stream stream;
    struct ingest *ingest;
    npgo_trace *trace;
};

/* `options` may be NULL. */
MUST_USE npgo_error *intake_begin(struct intake *intake, const char *path,
                                  const struct npgo_read_options *options);
/* Before reading: also keeps the events for a store's `events`, in a nameless file in `folder`. */
void intake_keep_events(struct intake *intake, const char *folder);
/* Reads the path as an input of any kind, a store included. */
MUST_USE npgo_error *intake_read(struct intake *intake);
/* The same, but a store is only opened and handed over. */
MUST_USE npgo_error *intake_read_or_open(struct intake *intake, struct store **store);
/* Warns of damage, losses and providers that gave nothing; if strict, fails on the first two. */
MUST_USE npgo_error *intake_finish(struct intake *intake, npgo_trace **trace);
void intake_free(struct intake *intake);
