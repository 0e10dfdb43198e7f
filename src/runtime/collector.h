/* Allocation, and the course of a collection.
 *
 *   1. The pause: stop the world, mark from the roots, clear short weak handles.
 *   2. Processing: revive what awaits finalization, then clear weak handles.
 *   3. The sweep.
 *
 * The last two run beside the program, and need no write barrier: they change only objects that the
 * program cannot reach, and the one way to reach such an object, a weak read, waits. */
#pragma once

#include "runtime/support.h"

/* For a managed thread, whose pointers must all be in anchors or stack maps. `length` is that of an
 * array or string. Throws if the heap is full. */
struct native_object *collector_allocate(const struct native_type *type, size_t length);
/* For a thread that is not managed: returns when a collection that began after the call has ended.
 */
void collector_collect(void);

void collector_read_environment(void);
void collector_set_stress(unsigned interval);
void collector_count(struct npgo_runtime_counters *counters);
