/* Opens whatever a user names as a trace, and tells from its content what it is. */
#pragma once

#include "base/buffer.h"
#include "store/store.h"
#include "trace/stream.h"

struct input {
    const char *path;
    int descriptor;
    struct buffer start; /* the bytes read to tell its kind */
};

MUST_USE npgo_error *input_open(struct input *input, const char *path);
void input_close(struct input *input);
#define INPUT_CLOSED ((struct input){.descriptor = -1})

/* For messages: the path, or "standard input". */
const char *input_name(const struct input *input);

bool input_is_store(const struct input *input);
MUST_USE npgo_error *input_open_store(struct input *input, struct store **store);
/* For any input but a store: passes all its events through the stream. */
MUST_USE npgo_error *input_read_events(struct input *input, struct event_stream *stream);
