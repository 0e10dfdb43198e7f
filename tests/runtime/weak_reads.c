/* weak_reads ROUNDS DYING: times weak reads, through the public API, while a large finalizable
 * graph is collected.
 *
 * Each round builds the graph, drops it and collects. From then until the collection ends, readers
 * wake at short intervals, as a thread that draws frames would, and read a handle at random. DYING
 * of the handles are to objects of the graph, and the others to objects that live on. */
#include "mutator.h"

#include <stdio.h>
#include <unistd.h>

enum {
    FINALIZABLE_OBJECTS = 20000,
    TREE_DEPTH = 6, /* 127 objects under each */
    HANDLES = 10000,
    READERS = 2,
    INTERVAL_US = 100,
    MOST_READS = 1 << 22,
};

static npgo_handle *handles[HANDLES];
static _Atomic bool collecting, done;
static pthread_barrier_t turn;
static uint64_t durations[MOST_READS];
static _Atomic size_t read_count;

static void time_one_read(uint64_t *random)
{
    npgo_handle *weak = handles[pick(random, HANDLES)];
    uint64_t start = clock_ns();
    npgo_handle *strong = npgo_handle_new(weak, NPGO_HANDLE_STRONG);
    durations[read_count++ % MOST_READS] = clock_ns() - start;
    npgo_handle_free(strong);
}

static void *read_handles(void *seed)
{
    uint64_t random = (uintptr_t)seed;
    thread_attach();
    for (pthread_barrier_wait(&turn); !done; pthread_barrier_wait(&turn)) {
        for (usleep(INTERVAL_US); collecting; usleep(INTERVAL_US))
            time_one_read(&random);
        pthread_barrier_wait(&turn);
    }
    return NULL;
}

static struct native_object **elements(npgo_handle *array)
{
    return (struct native_object **)((struct native_array *)handle_get(array))->data;
}

static void make_handles(void)
{
    thread_enter();
    npgo_handle *living = handle_new(collector_allocate(&NODE_ARRAY, HANDLES), NPGO_HANDLE_STRONG);
    for (size_t i = 0; i < HANDLES; i++) {
        elements(living)[i] = &node_new(&NODE, i)->object;
        handles[i] = handle_new(elements(living)[i], NPGO_HANDLE_WEAK);
    }
    thread_leave();
}

/* Gives the one handle that keeps it alive. */
static npgo_handle *build_graph(size_t dying)
{
    thread_enter();
    npgo_handle *graph =
        handle_new(collector_allocate(&NODE_ARRAY, FINALIZABLE_OBJECTS), NPGO_HANDLE_STRONG);
    for (size_t i = 0; i < FINALIZABLE_OBJECTS; i++)
        elements(graph)[i] = &tree_new(&FINALIZABLE_NODE, i, TREE_DEPTH)->object;
    for (size_t i = 0; i < dying; i++)
        handle_set(handles[i], elements(graph)[i]);
    thread_leave();
    return graph;
}

struct totals {
    uint64_t pause_ns, processing_ns;
};

static void run_round(size_t dying, struct totals *totals)
{
    npgo_handle *graph = build_graph(dying);
    npgo_runtime_collect(); /* so that none is still under way */
    npgo_handle_free(graph);

    struct npgo_runtime_counters before, after;
    npgo_runtime_counters(&before);
    collecting = true;
    pthread_barrier_wait(&turn);
    npgo_runtime_collect();
    collecting = false;
    pthread_barrier_wait(&turn);
    npgo_runtime_counters(&after);
    totals->pause_ns += after.pauses.total_ns - before.pauses.total_ns;
    totals->processing_ns += after.processing.total_ns - before.processing.total_ns;
    npgo_runtime_wait_for_finalizers();
}

static int ascending(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

static void print_results(const struct totals *totals)
{
    size_t count = read_count < MOST_READS ? read_count : MOST_READS;
    qsort(durations, count, sizeof *durations, ascending);
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += durations[i];
    struct npgo_runtime_counters counters;
    npgo_runtime_counters(&counters);
    printf(
        "{\"reads\": %zu, \"total_ns\": %lu, \"median_ns\": %lu, \"p99_ns\": %lu, \"waits\": %lu, "
        "\"pause_ns\": %lu, \"processing_ns\": %lu}\n",
        count, total, durations[count / 2], durations[count * 99 / 100], counters.weak_waits.count,
        totals->pause_ns, totals->processing_ns);
}

int main(int argc, char **argv)
{
    if (argc != 3 || strtoul(argv[2], NULL, 10) > HANDLES)
        runtime_fail("usage: weak_reads ROUNDS DYING, with at most %d dying", HANDLES);
    make_handles();
    pthread_t readers[READERS];
    pthread_barrier_init(&turn, NULL, READERS + 1);
    for (uintptr_t i = 0; i < READERS; i++)
        pthread_create(&readers[i], NULL, read_handles, (void *)i);

    struct totals totals = {0};
    for (size_t rounds = strtoul(argv[1], NULL, 10); rounds; rounds--)
        run_round(strtoul(argv[2], NULL, 10), &totals);
    done = true;
    pthread_barrier_wait(&turn);
    for (size_t i = 0; i < READERS; i++)
        pthread_join(readers[i], NULL);
    print_results(&totals);
    return 0;
}
