/* host stress COLLECTIONS | handles | limit | unhandled | crash: the C side of
 * tests/workloads/heap_hosted. It uses only the public header, as a user's program would. */
#include <netpgo/runtime.h>

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef void task(uint32_t seed);
task write_trees, read_watches, throw_and_catch, recurse, block_in_c, copy_blocks, wait_and_pulse,
    stare;
int resurrections(void);
void finish(void);
int lost_updates(void);
npgo_handle *new_text(int count);
int text_length(npgo_handle *handle);
int fill_heap(void);
void fail(void);
void wait_for_the_end(int (*callback)(void));

static task *const TASKS[] = {write_trees,     write_trees, read_watches, read_watches,
                              throw_and_catch, recurse,     block_in_c,   wait_and_pulse,
                              wait_and_pulse,  copy_blocks, stare};
enum {
    THREADS = sizeof TASKS / sizeof *TASKS,
    ENOUGH_OF_EACH = 20,
    ALLOCATIONS_PER_COLLECTION = 500
};

static _Atomic bool done;

void wait_for_the_end(int (*callback)(void))
{
    while (!done && callback())
        usleep(1000);
}

static void *run_task(void *index)
{
    TASKS[(uintptr_t)index]((uint32_t)(uintptr_t)index + 1);
    return NULL;
}

static void stress(uint64_t collections)
{
    npgo_runtime_stress(ALLOCATIONS_PER_COLLECTION);
    pthread_t threads[THREADS];
    for (uintptr_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, run_task, (void *)i);
    struct npgo_runtime_counters counters;
    do {
        npgo_runtime_collect();
        npgo_runtime_counters(&counters);
    } while (counters.pauses.count < collections || resurrections() < ENOUGH_OF_EACH ||
             counters.weak_waits.count < ENOUGH_OF_EACH ||
             counters.prompt_weak_reads < ENOUGH_OF_EACH);
    done = true;
    finish();
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("{\"collections\": %lu, \"waits\": %lu, \"prompt_reads\": %lu, \"lost_updates\": %d}\n",
           counters.pauses.count, counters.weak_waits.count, counters.prompt_weak_reads,
           lost_updates());
}

static void pass_handles(void)
{
    npgo_handle *strong = new_text(3), *weak = npgo_handle_new(strong, NPGO_HANDLE_WEAK);
    npgo_handle *pinned = npgo_handle_new(weak, NPGO_HANDLE_PINNED);
    npgo_handle_free(strong);
    npgo_runtime_collect();
    size_t count;
    const uint16_t *characters = npgo_handle_data(pinned, &count);
    printf("%zu %c %d %d ", count, characters[2], text_length(pinned), text_length(weak));
    npgo_handle_free(pinned);
    npgo_runtime_collect();
    printf("%d\n", text_length(weak));
}

static void on_crash(int number)
{
    _exit(number);
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    if (!strcmp(mode, "stress") && argc == 3) {
        stress(strtoull(argv[2], NULL, 10));
    } else if (!strcmp(mode, "handles")) {
        pass_handles();
    } else if (!strcmp(mode, "limit")) {
        npgo_runtime_limit_heap(32 << 20);
        int first = fill_heap();
        printf("%d %d\n", first, fill_heap());
    } else if (!strcmp(mode, "unhandled")) {
        fail();
    } else if (!strcmp(mode, "crash")) {
        (void)signal(SIGSEGV, on_crash);
        text_length(new_text(1));
        return *(volatile char *)(argv[argc] + 1);
    }
    return 0;
}
