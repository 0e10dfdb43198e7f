/* Reads nettrace 4, 5 and 6 and netperf 3 into an event stream, from bytes in pieces of any size.
 *
 * Only a file that is no trace, a newer format, or a failing sink is an error. Damage is noted in
 * the stream, and every whole event around it is still delivered. */
#pragma once

#include "trace/stream.h"

/* Runtimes write blocks of about 100 KB. */
enum { NETTRACE_MOST_BLOCK_SIZE = 64 << 20 };

struct nettrace;

/* Whether a file that starts with these bytes, however few, could be a trace. */
bool nettrace_has_magic(struct bytes start);

struct nettrace *nettrace_new(struct event_stream *stream);
MUST_USE npgo_error *nettrace_feed(struct nettrace *reader, struct bytes more);
/* Whether the trace's end mark has arrived. */
bool nettrace_is_complete(const struct nettrace *reader);
/* No more will come: uses what it can of a last, partial block, and delivers all that is held. */
MUST_USE npgo_error *nettrace_finish(struct nettrace *reader);
void nettrace_free(struct nettrace *reader);
DEFINE_AUTO_PTR(nettrace_free, struct nettrace)
