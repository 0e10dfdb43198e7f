/* What the blocks of a nettrace file hold. nettrace.c finds the blocks; this reads them. */
#pragma once

#include "base/cursor.h"
#include "trace/stream.h"

/* Format 6's own numbers. Earlier formats name the first five. */
enum block_kind {
    BLOCK_END,
    BLOCK_TRACE,
    BLOCK_EVENTS,
    BLOCK_METADATA,
    BLOCK_SEQUENCE_POINT,
    BLOCK_STACKS,
    BLOCK_THREADS,
    BLOCK_REMOVED_THREADS,
    BLOCK_LABELS,
    BLOCK_UNKNOWN,
};

enum { NETPERF_VERSION = 3, FIRST_TABLE_VERSION = 6 };

/* Up to format 5, a block is an object. */
#define OBJECT_START "\5\5\1" /* begin an object, begin its type, which itself has none */
enum { TAG_END_OBJECT = 6, BLOCK_ALIGNMENT = 4 };

enum { BLOCK_HEADER_SIZE = 20, BLOCK_IS_COMPRESSED = 1, ROW_ALIGNMENT = 4 };

/* The first byte of a compressed row: which fields differ from the row before. */
enum {
    HAS_METADATA_ID = 0x01,
    HAS_CAPTURE = 0x02,
    HAS_THREAD = 0x04,
    HAS_STACK = 0x08,
    HAS_ACTIVITY_OR_LABELS = 0x10,
    HAS_RELATED_ACTIVITY = 0x20,
    IS_SORTED = 0x40,
    HAS_PAYLOAD_SIZE = 0x80,
};

/* The tables that events refer to. Zero it and set `stream`. */
struct block_reader {
    struct event_stream *stream;
    struct dense_map types;       /* metadata id -> struct event_type * */
    struct interner descriptions; /* so that metadata sent again gives the same type */
    VEC(struct event_type *) described;
    struct map sequence_numbers; /* capturing thread -> the last seen */
    struct dense_map thread_ids, thread_processes;
    struct dense_map stacks, activities; /* id -> an object in `region` */
    struct arena region;                 /* lasts until the next sequence point */
};

/* A block that cannot be read to its end leaves `body` failed. Errors come only from sinks. */
MUST_USE npgo_error *blocks_read(struct block_reader *reader, enum block_kind kind,
                                 struct cursor *body);
void blocks_free(struct block_reader *reader);

/* Between blocks.c and rows.c. */
MUST_USE npgo_error *rows_read(struct block_reader *reader, enum block_kind kind,
                               struct cursor *body);
MUST_USE npgo_error *rows_read_netperf(struct block_reader *reader, struct cursor *body);
void blocks_define_type(struct block_reader *reader, struct cursor *description);
struct event_stack *blocks_copy_stack(struct block_reader *reader, struct bytes addresses);
/* Counts the events lost if `thread` is now known to have tried `attempted` of them. */
void blocks_count_losses(struct block_reader *reader, uint64_t thread, uint32_t attempted);
