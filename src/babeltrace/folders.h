/* A CTF trace is a folder: a file `metadata`, and streams beside it. LTTng nests several, and
 * perfcollect zips them. This finds and places such folders; the module reads and writes them. */
#pragma once

#include "babeltrace/module.h"
#include "base/zip.h"

/* These read every trace but the kernel's. The second sets `found` to whether there was one. */
MUST_USE npgo_error *ctf_read_folder(const char *path, struct event_stream *stream);
MUST_USE npgo_error *ctf_read_zip(struct zip *zip, struct event_stream *stream, bool *found);

/* A trace in the making, beside its target. A zeroed one can be closed. */
struct ctf_output {
    const struct ctf_module *module;
    struct ctf_writer *writer;
    const char *path;
    char *scratch, *made;
};

/* Adds a sink to the stream. The path must be new, an empty folder, or an earlier output. */
MUST_USE npgo_error *ctf_output_open(struct ctf_output *output, const char *path,
                                     struct event_stream *stream);
MUST_USE npgo_error *ctf_output_commit(struct ctf_output *output);
void ctf_output_close(struct ctf_output *output);
