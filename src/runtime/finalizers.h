/* Objects that have finalizers, and the thread that runs those.
 *
 * An object is registered when it is allocated. A collection that finds it dead revives it with all
 * that it reaches, and makes it due. From then until its finalizer returns it is a root. */
#pragma once

#include "runtime/marker.h"

/* For managed threads. */
void finalizers_register(struct native_object *object);
/* GC.SuppressFinalize and GC.ReRegisterForFinalize. */
void finalizers_suppress(struct native_object *object);
void finalizers_restore(struct native_object *object);

/* A collection's three steps. In the pause: visits those that are due. */
void finalizers_mark(struct marker *marker);
/* Beside the program: visits the registered ones that the snapshot lacks. */
void finalizers_revive(struct marker *marker);
/* Once weak handles are settled: makes the revived ones due. */
void finalizers_release(void);

/* For a thread that is not managed. */
void finalizers_wait(void);
void finalizers_count(struct npgo_runtime_counters *counters);
