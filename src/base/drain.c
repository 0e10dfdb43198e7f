#include "base/drain.h"

#include "base/fatal.h"
#include "base/output.h"

#include <errno.h>

/* An empty buffer is the sign to stop. */
static void write_all(void *argument)
{
    struct drain *drain = argument;
    for (uv_sem_wait(&drain->filled); drain->leaving.size; uv_sem_wait(&drain->filled)) {
        fwrite(drain->leaving.data, 1, drain->leaving.size, drain->stream);
        if (!drain->failure && ferror(drain->stream))
            drain->failure = errno;
        uv_sem_post(&drain->emptied);
    }
}

static void destroy_semaphores(struct drain *drain)
{
    uv_sem_destroy(&drain->filled);
    uv_sem_destroy(&drain->emptied);
}

static bool start_thread(struct drain *drain)
{
    fatal_unless_made(uv_sem_init(&drain->filled, 0));
    fatal_unless_made(uv_sem_init(&drain->emptied, 1));
    drain->has_thread = uv_thread_create(&drain->thread, write_all, drain) == 0;
    if (!drain->has_thread)
        destroy_semaphores(drain);
    return drain->has_thread;
}

void drain_pass_on(struct drain *drain)
{
    if (!drain->has_thread && !start_thread(drain)) {
        output_drain(&drain->out, drain->stream);
        return;
    }
    uv_sem_wait(&drain->emptied);
    struct buffer emptied = drain->leaving;
    drain->leaving = drain->out;
    drain->out = emptied;
    uv_sem_post(&drain->filled);
    buffer_take_back(&drain->out);
}

void drain_close(struct drain *drain)
{
    if (drain->has_thread) {
        uv_sem_wait(&drain->emptied);
        drain->leaving.size = 0;
        uv_sem_post(&drain->filled);
        uv_thread_join(&drain->thread);
        destroy_semaphores(drain);
    }
    output_drain(&drain->out, drain->stream);
    buffer_free(&drain->out);
    buffer_free(&drain->leaving);
    if (drain->failure)
        errno = drain->failure;
    *drain = (struct drain){0};
}
