/* Names and field lists for the events that come without them, from formats/runtime_events.def. */
#pragma once

#include "base/arena.h"
#include "trace/event.h"

enum known_event layouts_find(const char *provider, uint32_t id);

/* Sets `known` and `is_context`, and the name and fields if the trace gave none. */
void layouts_complete(struct event_type *type, uint32_t pointer_size, struct arena *arena);

/* For sources that know an event by name alone. Sets the provider, id and name; false if the name
 * is not one of ours. */
bool layouts_identify(const char *name, struct event_type *type);
