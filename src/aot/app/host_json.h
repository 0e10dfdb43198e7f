/* The host's files, runtimeconfig.json and deps.json, read so that printing changes no value. */
#pragma once

#include "base/error.h"
#include "base/json.h"

/* Comments are dropped, and the bytes of strings stay as they are, as in the host. Numbers are
 * cJSON_Raw, as they were typed: the host hands them to the app as text, and a double cannot hold a
 * 64-bit mask. The caller deletes the result. */
MUST_USE npgo_error *host_json_read(const char *path, cJSON **json);

/* NULL if there is none. The host minds letter case. */
static inline cJSON *host_json_get(const cJSON *object, const char *name)
{
    return cJSON_GetObjectItemCaseSensitive(object, name);
}

static inline const char *host_json_text(const cJSON *object, const char *name)
{
    return cJSON_GetStringValue(host_json_get(object, name));
}

/* Of a deps.json, such as ".NETCoreApp,Version=v10.0/linux-x64"; may be NULL. */
const char *host_json_target_name(const cJSON *dependencies);
