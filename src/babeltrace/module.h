/* CTF in and out. The work is done by a module that is loaded only when one of these is needed. */
#pragma once

#include "trace/stream.h"

struct ctf_writer;

struct ctf_module {
    const char *version; /* of netpgo: the two sides share their structures */
    /* Merges the traces in these folders, each with its own `metadata`, into the stream. */
    npgo_error *(*read)(const string_vec *folders, struct event_stream *stream);
    /* Adds a sink to the stream that writes a trace to `folder`, which must not exist yet. Whatever
     * happens, `writer` is to be freed. */
    npgo_error *(*begin_writing)(const char *folder, struct event_stream *stream,
                                 struct ctf_writer **writer);
    npgo_error *(*finish_writing)(struct ctf_writer *writer);
    void (*free_writer)(struct ctf_writer *writer);
};

/* What the module exports. */
extern const struct ctf_module netpgo_ctf_module;

/* It then stays loaded. */
MUST_USE npgo_error *ctf_module_load(const struct ctf_module **module);
