/* The inside of a spool, between spool.c, which fills it, and spool_save.c. */
#pragma once

#include "base/drain.h"
#include "store/spool.h"

/* Everything that a provider filter selects by. So a copy of a recording holds a prefix of each
 * type's events, perhaps an empty one, and the longer prefix contains the shorter. */
struct spool_type {
    uint64_t keywords;
    uint32_t recording, provider, name, id, version, level;
};

/* The activity's id, the related one's, and the payload as JSON; each with its NUL. */
enum { SPOOL_TEXT_COUNT = 3 };

enum spool_form { FORM_PAYLOAD, FORM_ACTIVITY_AND_PAYLOAD, FORM_TEXTS };

struct spool_record {
    int64_t time;
    uint64_t thread;
    uint32_t type, process;
    uint32_t size; /* of what follows */
    enum spool_form form;
    const struct event_type *fields; /* the stream's, unless it is in the form of texts */
};

struct spool_stretch {
    off_t start;
    uint64_t records;
};

struct event_spool {
    const struct event_stream *stream;
    char *folder;
    FILE *file;
    char *file_buffer;
    struct drain drain;
    off_t size;
    struct interner texts, types;
    u64_vec counts;                       /* by type */
    u32_vec type_of;                      /* by the stream's index */
    VEC(struct spool_stretch) recordings; /* each one's records lie together */
};

MUST_USE npgo_error *spool_finish_writing(struct event_spool *spool);
