/* Linked into a compiled program, this collects all the time from a second thread if COLLECTING is
 * set. Signals then stop the program at any instruction, and what is freed is overwritten. */
#include <netpgo/runtime.h>

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>

static void *collect(void *unused)
{
    for (;;)
        npgo_runtime_collect();
    return unused;
}

__attribute__((constructor)) static void start_collecting(void)
{
    pthread_t thread;
    if (!getenv("COLLECTING"))
        return;
    npgo_runtime_stress(UINT_MAX);
    if (pthread_create(&thread, NULL, collect, NULL) || pthread_detach(thread))
        abort();
}
