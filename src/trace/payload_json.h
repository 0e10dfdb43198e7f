/* An event's payload as a JSON object. */
#pragma once

#include "base/buffer.h"
#include "trace/event.h"

/* Byte arrays are hexadecimal text; a real number that JSON cannot hold is text too. A payload
 * that would grow more than a hundredfold is given as raw bytes. */
void payload_append_json(struct buffer *out, const struct event *event);
