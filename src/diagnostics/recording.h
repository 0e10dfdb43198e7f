/* A trace on its way to a file. It is written in place, so that what arrived survives whatever
 * happens to us, and read as it passes, for its counts and to know whether it is whole. */
#pragma once

#include "trace/nettrace.h"

struct recording {
    char *path;
    bool replaces; /* or else takes the first free name of path, path-2, path-3 and so on */
    int descriptor;
    uint64_t bytes;
    struct event_stream stream;
    struct nettrace *reader;
    npgo_error *unreadable; /* the bytes are still kept: a later runtime's format, perhaps */
};

/* Sees that the file can be written, but touches nothing until data arrives. */
MUST_USE npgo_error *recording_prepare(struct recording *recording, const char *path,
                                       bool replaces);
MUST_USE npgo_error *recording_append(struct recording *recording, struct bytes bytes);
MUST_USE npgo_error *recording_finish(struct recording *recording);
bool recording_is_whole(const struct recording *recording);
uint64_t recording_events_of(const struct recording *recording, const char *provider);
void recording_free(struct recording *recording);
