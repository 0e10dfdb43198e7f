/* cJSON, with what it lacks: its numbers are doubles, which cannot hold every 64-bit integer. */
#pragma once

#include "base/buffer.h"

#include <cjson/cJSON.h>
#include <stdio.h>

DEFINE_AUTO_PTR(cJSON_Delete, cJSON)

cJSON *json_u64(uint64_t value);
cJSON *json_i64(int64_t value);
void json_add_u64(cJSON *object, const char *name, uint64_t value);
void json_add_i64(cJSON *object, const char *name, int64_t value);
/* NULL and "" both give null. */
void json_add_text(cJSON *object, const char *name, const char *text);
/* A new object at the end of `array`. */
cJSON *json_append_object(cJSON *array);

/* Appends text as a JSON string, for outputs too large to build as a tree. */
void json_append_string(struct buffer *out, const char *text);

/* Indented, and closed by a newline. */
void json_print(FILE *stream, const cJSON *value);
/* On one line, with no newline: a record of a large output that is streamed. */
void json_print_record(FILE *stream, const cJSON *value);
