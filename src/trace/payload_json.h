/* An event's payload as a JSON object. */
#pragma once

#include "base/json.h"
#include "trace/event.h"

/* Byte arrays are hexadecimal text; a real number that JSON cannot hold is text too. */
cJSON *payload_json(const struct event *event);
