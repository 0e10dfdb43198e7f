/* The host's files, runtimeconfig.json and deps.json, read so that printing changes no value. */
#pragma once

#include "base/error.h"
#include "base/json.h"

/* Comments are dropped. Numbers are cJSON_Raw, as they were typed: the host hands them to the app
 * as text, and a double cannot hold a 64-bit mask. The caller deletes the result. */
MUST_USE npgo_error *host_json_read(const char *path, cJSON **json);
