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

/* What the first bytes of a block of format 4 or 5 say, for a writer that adds blocks between. The
 * file's header counts as a block. The end mark, or damage, is one that never ends. */
struct nettrace_block {
    uint64_t size;         /* 0 if it takes more bytes to tell */
    uint64_t latest_ticks; /* 0 for a block without times */
    bool is_sequence_point;
};

struct nettrace_block nettrace_peek(struct bytes start, uint64_t offset);

struct nettrace *nettrace_new(struct event_stream *stream);
MUST_USE npgo_error *nettrace_feed(struct nettrace *reader, struct bytes more);
/* Whether the trace's end mark has arrived. */
bool nettrace_is_complete(const struct nettrace *reader);
/* No more will come: uses what it can of a last, partial block, and delivers all that is held. */
MUST_USE npgo_error *nettrace_finish(struct nettrace *reader);
void nettrace_free(struct nettrace *reader);
DEFINE_AUTO_PTR(nettrace_free, struct nettrace)
