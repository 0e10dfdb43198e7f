#include "runtime/support.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>

enum { FIRST_CAPACITY = 256 };

void runtime_fail(const char *format, ...)
{
    fflush(stdout);
    va_list arguments;
    va_start(arguments, format);
    fputs("netpgo runtime: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    abort();
}

static void *granted(void *memory)
{
    if (!memory)
        runtime_fail("out of memory for the collector's own tables");
    return memory;
}

void *runtime_memory(size_t size)
{
    return granted(calloc(1, size));
}

void runtime_start_thread(const char *name, void *(*run)(void *))
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    int error = pthread_create(&thread, NULL, run, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error)
        runtime_fail("cannot start the thread %s: %s", name, strerror(error));
    pthread_setname_np(thread, name);
    pthread_detach(thread);
}

void object_list_grow(struct object_list *list)
{
    list->capacity = list->capacity ? 2 * list->capacity : FIRST_CAPACITY;
    list->items = granted(reallocarray(list->items, list->capacity, sizeof(void *)));
}

uint64_t clock_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

bool wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, uint64_t deadline_ns)
{
    struct timespec deadline = {(time_t)(deadline_ns / NS_PER_SECOND),
                                (long)(deadline_ns % NS_PER_SECOND)};
    return pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC, &deadline) == 0;
}

void delays_add(struct npgo_delays *delays, uint64_t start_ns)
{
    uint64_t length = clock_ns() - start_ns;
    delays->count++;
    delays->total_ns += length;
    if (length > delays->longest_ns)
        delays->longest_ns = length;
}
