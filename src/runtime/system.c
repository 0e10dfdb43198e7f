/* What the framework's IL asks of the operating system. Each function has the signature of the
 * method that the compiler replaces with it. */
#include "runtime/gates.h"
#include "runtime/strings.h"
#include "runtime/threads.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

enum { MS_PER_SECOND = 1000, NS_PER_TICK = 100 };

static int32_t thread_id(void)
{
    return (int32_t)this_thread->id;
}

/* Whether a function of ordinary size can still be called. */
static bool has_stack(void)
{
    enum { ORDINARY_NEED = 128 * 1024 };
    static _Thread_local void *end;
    pthread_attr_t attributes;
    if (!end && !pthread_getattr_np(pthread_self(), &attributes)) {
        pthread_attr_getstack(&attributes, &end, &(size_t){0});
        pthread_attr_destroy(&attributes);
    }
    return (uintptr_t)__builtin_frame_address(0) - (uintptr_t)end > ORDINARY_NEED;
}

/* Through stdio, so that it keeps its place among the host's own output. */
static void console_write(const struct native_string *string, bool ends_line)
{
    static _Thread_local uint16_t waiting;
    size_t size;
    char *text = piece_to_utf8(string, !ends_line, &waiting, &size);
    thread_leave();
    flockfile(stdout);
    fwrite(text, 1, size, stdout);
    if (ends_line)
        putc('\n', stdout);
    funlockfile(stdout);
    free(text);
    thread_enter();
}

static void random_bytes(uint8_t *bytes, int32_t count)
{
    for (ssize_t got; count > 0; bytes += got, count -= (int32_t)got)
        while ((got = getrandom(bytes, (size_t)count, 0)) < 0)
            if (errno != EINTR)
                runtime_fail("the system gives no random bytes: %s", strerror(errno));
}

static void fail_fast(const struct native_string *message)
{
    runtime_fail("%s", message ? string_to_utf8(message, NULL) : "Environment.FailFast");
}

static const char *environment_variable(const struct native_string *name)
{
    char *text = string_to_utf8(name, NULL);
    const char *value = getenv(text);
    free(text);
    return value;
}

/* A negative time is for ever. */
static void sleep_for(int32_t milliseconds)
{
    struct timespec left = {milliseconds / MS_PER_SECOND,
                            (long)(milliseconds % MS_PER_SECOND) * NS_PER_MS};
    thread_leave();
    while ((milliseconds < 0 ? pause() : nanosleep(&left, &left)) && errno == EINTR)
        continue;
    thread_enter();
}

static void yield_once(void)
{
    sched_yield();
}

/* The framework is told that another thread has run. */
static int32_t yield(void)
{
    thread_do_outside(yield_once);
    return true;
}

static void spin(int32_t turns)
{
    for (; turns > 0; turns--) {
        __builtin_ia32_pause();
        thread_poll();
    }
}

static int32_t processor_count(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) ? (int32_t)sysconf(_SC_NPROCESSORS_ONLN)
                                                          : CPU_COUNT(&allowed);
}

static uint64_t nanoseconds(void)
{
    return clock_ns();
}

static uint64_t milliseconds(void)
{
    return clock_ns() / NS_PER_MS;
}

static int64_t ticks_since_1970(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (int64_t)now.tv_sec * (NS_PER_SECOND / NS_PER_TICK) + now.tv_nsec / NS_PER_TICK;
}

/* The host's atexit functions may call exports. */
static void exit_with(int32_t status)
{
    thread_leave();
    exit(status);
}

GATE(sleep, sleep_for, 0);
GATE(yield, yield, 0);
GATE(spin, spin, 0);
GATE(exit, exit_with, 0);
GATE(console_write, console_write, 0);
LEAF(thread_id, thread_id);
LEAF(has_stack, has_stack);
LEAF(random_bytes, random_bytes);
LEAF(fail_fast, fail_fast);
LEAF(environment_variable, environment_variable);
LEAF(processor_count, processor_count);
LEAF(nanoseconds, nanoseconds);
LEAF(milliseconds, milliseconds);
LEAF(ticks_since_1970, ticks_since_1970);
