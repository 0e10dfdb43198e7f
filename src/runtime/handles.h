/* Handles, and weak reads that do not stall.
 *
 * After the pause, a collection goes on beside the program and marks what finalizers can reach.
 * That can revive the object of a weak handle, so until it ends such a handle's fate may be open.
 * But it only ever turns dead into live: an object that the pause marked, or that was allocated
 * since, lives whatever happens, and reading it returns at once. Only the other reads wait. Short
 * weak handles do not follow revived objects, so the pause settles them.
 *
 * All but handle_free and the collector's functions are for managed threads. */
#pragma once

#include "runtime/marker.h"

npgo_handle *handle_new(struct native_object *object, enum npgo_handle_kind kind);
void handle_free(npgo_handle *handle);
enum npgo_handle_kind handle_kind(const npgo_handle *handle);
/* The thread stays managed even if it waits, so no pause comes between this and using the object.
 */
struct native_object *handle_get(npgo_handle *handle);
void handle_set(npgo_handle *handle, struct native_object *object);
/* Gives what was there. */
struct native_object *handle_compare_exchange(npgo_handle *handle, struct native_object *object,
                                              struct native_object *expected);

/* In the pause: visits the strong and the pinned. */
void handles_mark(struct marker *marker);
/* In the pause, once marking is done. */
void handles_begin_processing(void);
/* Once revival is done, and before the sweep. */
void handles_end_processing(void);
void handles_count(struct npgo_runtime_counters *counters);
