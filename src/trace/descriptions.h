/* How a trace describes a kind of event: its provider, name and fields. */
#pragma once

#include "base/arena.h"
#include "base/cursor.h"
#include "trace/event.h"

/* Reads what follows the metadata id. A field list that we cannot follow gives no fields, so that
 * the payloads show as raw bytes; only a broken name or id fails the cursor. */
struct event_type description_read(struct cursor *description, bool is_format_6,
                                   struct arena *arena);

/* Format 6's string: a varint length, then UTF-8. */
const char *description_text(struct cursor *cursor, struct arena *arena);
