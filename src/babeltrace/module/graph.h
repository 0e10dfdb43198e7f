/* What reading and writing CTF share: Babeltrace's graphs, its stock components, and its errors. */
#pragma once

#include "babeltrace/module.h"

#include <babeltrace2/babeltrace.h>

/* The fields of an event's context, under LTTng's names where it has them. */
#define CONTEXT_PROCESS "vpid"
#define CONTEXT_THREAD "vtid"
#define CONTEXT_STACK "stack"
#define ENVIRONMENT_BITS "architecture_bit_width"

DEFINE_AUTO_PTR(bt_graph_put_ref, bt_graph)
DEFINE_AUTO_PTR(bt_value_put_ref, bt_value)
DEFINE_AUTO_PTR(bt_plugin_put_ref, const bt_plugin)

/* Takes over Babeltrace's error for this thread. */
MUST_USE npgo_error *graph_error(const char *doing);
MUST_USE npgo_error *graph_find_plugin(const char *name, const bt_plugin **plugin);

/* The members of struct ctf_module. */
npgo_error *ctf_read(const string_vec *folders, struct event_stream *stream);
npgo_error *ctf_begin_writing(const char *folder, struct event_stream *stream,
                              struct ctf_writer **made);
npgo_error *ctf_finish_writing(struct ctf_writer *writer);
void ctf_free_writer(struct ctf_writer *writer);
