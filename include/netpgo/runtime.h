/* The C side of libnetpgo-runtime.a, which gives the code of `netpgo aot --native --runtime` a heap
 * and exceptions. There is nothing to start: a thread is attached by its first call to an export or
 * to a function here, and detached when it ends. Any thread may call anything.
 *
 * C holds objects through handles. A handle is the value of GCHandle.ToIntPtr, so it passes between
 * the two languages as a pointer, and either may free it. */
#ifndef NETPGO_RUNTIME_H
#define NETPGO_RUNTIME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct npgo_handle npgo_handle;

/* The values of GCHandleType. */
enum npgo_handle_kind {
    /* Cleared once only finalizers can reach the object. Reading it never waits. */
    NPGO_HANDLE_SHORT_WEAK,
    /* Cleared once nothing can reach the object, as JNI's and WeakTrackResurrection are. Reading
     * it waits only while a collection is deciding whether finalizers can. */
    NPGO_HANDLE_WEAK,
    NPGO_HANDLE_STRONG,
    NPGO_HANDLE_PINNED, /* strong, and npgo_handle_data may be used */
};

/* Another handle to the object of `handle`. NULL if `handle` is NULL or has no object, so this is
 * also how a weak handle is read: ask for a strong one. */
npgo_handle *npgo_handle_new(npgo_handle *handle, enum npgo_handle_kind kind);
/* Takes NULL too. */
void npgo_handle_free(npgo_handle *handle);
/* Whether both have one object, or both none. NULL is a handle without an object. */
bool npgo_handle_same(npgo_handle *a, npgo_handle *b);
/* The elements of an array, the UTF-16 of a string, or the fields of another object, in place until
 * the handle is freed. `count`, unless NULL, gets the number of elements or characters, or 1.
 * NULL unless the handle is pinned and has an object. */
void *npgo_handle_data(npgo_handle *handle, size_t *count);

/* Runs a whole collection, but not the finalizers that it finds due. */
void npgo_runtime_collect(void);
/* Waits for the finalizers that are due now. */
void npgo_runtime_wait_for_finalizers(void);
/* Past this many bytes of heap, allocation throws OutOfMemoryException. The default is the
 * machine's memory. */
void npgo_runtime_limit_heap(size_t bytes);
/* For finding faults: each thread collects at every `interval`th allocation, and freed objects are
 * overwritten. 0 ends that. The environment variable NETPGO_GC_STRESS gives the first value. */
void npgo_runtime_stress(unsigned interval);

struct npgo_delays {
    uint64_t count, total_ns, longest_ns;
};

/* Since the program started. */
struct npgo_runtime_counters {
    struct npgo_delays pauses;           /* one a collection: managed code is stopped */
    struct npgo_delays processing;       /* one a collection: finalizers' objects are marked */
    struct npgo_delays weak_waits;       /* weak reads that waited for `processing` to end */
    struct npgo_delays allocation_waits; /* allocation outran a collection, and waited for it */
    uint64_t prompt_weak_reads;          /* weak reads during `processing` that did not wait */
    uint64_t finalized;
    uint64_t live_bytes; /* what the last collection kept */
    uint64_t heap_bytes; /* the blocks in use now */
};

void npgo_runtime_counters(struct npgo_runtime_counters *counters);

#ifdef __cplusplus
}
#endif

#endif
