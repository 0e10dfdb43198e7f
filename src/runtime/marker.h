/* Tracing: marks an object and all that it reaches, by the reference maps of their types. */
#pragma once

#include "runtime/support.h"

struct marker {
    struct object_list pending;
    /* False in the pause, whose marks are the snapshot. True afterwards, when the marker runs
     * beside the program, keeps to what the snapshot lacks, and has a bitmap of its own. */
    bool reviving;
};

/* Takes null, and objects outside the heap. */
void marker_visit(struct marker *marker, struct native_object *object);
/* For a word of a frame, which may point into an object or anywhere else. */
void marker_visit_interior(struct marker *marker, uintptr_t address);
/* Follows the references of all that has been visited. */
void marker_drain(struct marker *marker);
