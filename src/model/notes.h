/* The first look at each event, taken as it arrives and on the source's thread.
 *
 * Most of a trace repeats itself: a method's names come with each of its events, its types are
 * described again for each tier, and samples share stacks. What is in an event needs no time order
 * to be recognised, so it is interned here, and only a small note waits to be interpreted.
 * Recognising goes by a 64-bit hash. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "model/model.h"

/* For most events. */
struct event_note {
    struct note head;
    uint64_t thread, offset;
    const struct event_stack *stack; /* NULL if it has none, or its kind has no use for one */
    uint32_t stack_number;           /* dense, and the same for equal stacks of one process */
    uint8_t payload[];
};

/* One entry of a BulkType event. Like the list, it is shared by all events that say the same, and
 * its `epoch` is the interpreter's own. */
struct type_description {
    uint64_t epoch;
    uint64_t handle, module;
    uint32_t token, flags, arity;
    uint8_t element;
    uint64_t arguments[];
};

struct type_descriptions {
    uint64_t epoch;
    size_t count;
    struct type_description *items[];
};

struct types_note {
    struct note head;
    struct type_descriptions *types;
};

struct details_note {
    struct note head;
    uint64_t handle;
    uint32_t token;
    uint8_t type_handles[]; /* the owner's, then the arguments' */
};

struct method_names {
    name_id type_name, name, signature;
};

enum code_flag {
    CODE_IS_DYNAMIC = 0x1,
    CODE_IS_GENERIC = 0x2,
    CODE_IS_SHARED = 0x4,
    CODE_IS_JITTED = 0x8,
    CODE_IS_HELPER = 0x10, /* a stub of the runtime's own, or one of Mono's wrappers */
};

/* Each kind of event gives some of these, and leaves the rest zero. */
struct method_note {
    struct note head;
    uint64_t thread, handle, module, address;
    uint32_t token, size; /* of the IL as the JIT starts, else of the code */
    struct method_names names;
    uint16_t flags, clr_instance;
};

struct counts_note {
    struct method_note method;
    uint64_t offset;
    uint32_t chunk;
    uint8_t data[];
};

/* Zero it and set the first two. Of the model it touches only the names. */
struct note_taker {
    struct model *model;
    size_t deepest_frame; /* stacks that differ only below this many frames count as equal */
    struct map known_names, known_types, known_type_lists, known_stacks;
    VEC(struct method_names) names;
    uint16_t bytes_after_names[KNOWN_EVENT_COUNT]; /* in the latest event of each kind */
    struct arena types;
    uint32_t stack_count;
    struct buffer scratch;
};

/* Reads a payload and appends a note, if there is anything to note. */
typedef void note_writer(struct note_taker *taker, const struct event *event,
                         struct cursor *payload, struct buffer *out);

note_writer note_event, note_event_with_stack, note_bulk_type, note_method_details;
note_writer note_jitting_started, note_entry_point, note_method_code, note_counts;

void note_taker_free(struct note_taker *taker);
