/* The sink that interprets a stream's events, and adds one trace to a model. */
#pragma once

#include "model/model.h"
#include "trace/stream.h"

struct ingest;

/* Adds itself to the stream's sinks. `parts` is a set of enum model_part. */
struct ingest *ingest_new(struct model *model, struct event_stream *stream, unsigned parts);
/* Once the source has finished: settles what each runtime id meant, and adds the trace. */
struct model_trace *ingest_finish(struct ingest *ingest, const char *name);
void ingest_free(struct ingest *ingest);
DEFINE_AUTO_PTR(ingest_free, struct ingest)
