/* The little plumbing that the runtime needs. It cannot use src/base, since it goes into other
 * people's programs with nothing but libc. */
#pragma once

#include "formats/native.h"

#include <netpgo/runtime.h>

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* Holds a mutex until the scope ends. */
#define LOCKED(mutex)                                                                              \
    __attribute__((cleanup(unlock_at_scope_end), unused)) pthread_mutex_t *locked_ =               \
        (pthread_mutex_lock(mutex), (mutex))

static inline void unlock_at_scope_end(pthread_mutex_t **mutex)
{
    pthread_mutex_unlock(*mutex);
}

/* Prints one line and aborts. */
_Noreturn void runtime_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Zeroed memory from malloc. */
void *runtime_memory(size_t size);
/* A detached thread that takes none of the host's signals. */
void runtime_start_thread(const char *name, void *(*run)(void *));

/* A zeroed one is empty. */
struct object_list {
    struct native_object **items;
    size_t count, capacity;
};

void object_list_grow(struct object_list *list);

static inline void object_list_push(struct object_list *list, struct native_object *object)
{
    if (UNLIKELY(list->count == list->capacity))
        object_list_grow(list);
    list->items[list->count++] = object;
}

enum { NS_PER_MS = 1000000, NS_PER_SECOND = 1000000000 };

uint64_t clock_ns(void);
/* Waits on CLOCK_MONOTONIC, as clock_ns counts. False once the deadline has passed. */
bool wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, uint64_t deadline_ns);
/* Counts a delay that ends now. The caller's lock guards `delays`. */
void delays_add(struct npgo_delays *delays, uint64_t start_ns);
