/* stress COLLECTIONS: races weak reads against collections and against finalizers that resurrect.
 *
 * Writers make trees, watch each through both kinds of weak handle, keep some for a while and drop
 * the rest. Readers read the latest watches. Freed objects are overwritten, so a read that gives
 * one shows. It fails at the first fault, and otherwise prints what it covered. */
#include "mutator.h"

#include <stdio.h>

enum {
    WRITERS = 2,
    READERS = 3,
    MOST_WATCHES = 1 << 20,
    RECENT_WATCHES = 64,
    KEPT_TREES = 16,
    MOST_DEPTH = 7,
    ALLOCATIONS_PER_COLLECTION = 300,
    READS_PER_THREAD = 50000,
    ENOUGH_OF_EACH = 20,
};

struct weak {
    npgo_handle *handle;
    _Atomic bool was_null;
};

static struct watch {
    _Atomic bool ready;
    struct weak short_weak, long_weak;
} watches[MOST_WATCHES];

static _Atomic uint32_t watch_count;
static _Atomic uint64_t resurrections, reads_of_resurrected, reader_seeds;
static _Atomic bool done;
static npgo_handle *resurrected[KEPT_TREES];

static void require(bool holds, const char *fault, uint64_t id)
{
    if (!holds)
        runtime_fail("tree %llu: %s", (unsigned long long)id, fault);
}

/* Gives whether the object is still there. */
static bool check_read(struct weak *weak, uint64_t id)
{
    bool was_null = weak->was_null;
    struct node *root = node_of(weak->handle);
    require(!(was_null && root), "a handle read null and later an object", id);
    if (!root) {
        weak->was_null = true;
        return false;
    }
    struct anchor anchor = anchor_holding(&root->object);
    anchor_push(&anchor);
    thread_poll();
    require(tree_is_whole(root, id), "a weak read gave a freed object", id);
    anchor_pop(&anchor);
    return true;
}

static void resurrect_some(struct node *root)
{
    static uint64_t random = 1;
    uint64_t id = root->id;
    require(id < MOST_WATCHES && tree_is_whole(root, id), "a finalizer saw a freed object", id);
    require(!node_of(watches[id].short_weak.handle), "a short handle outlived its object", id);
    require(node_of(watches[id].long_weak.handle) == root, "a handle was cleared early", id);
    if (pick(&random, 2))
        return;
    handle_set(resurrected[pick(&random, KEPT_TREES)], &root->object);
    if (pick(&random, 2))
        finalizers_restore(&root->object);
    resurrections++;
}

static void write_one(uint64_t *random, npgo_handle *kept)
{
    uint32_t id = watch_count++;
    require(id < MOST_WATCHES, "there are too many; ask for fewer collections", id);
    const struct native_type *type = pick(random, 2) ? &FINALIZABLE_NODE : &NODE;
    struct node *root = tree_new(type, id, pick(random, MOST_DEPTH));
    watches[id].short_weak.handle = handle_new(&root->object, NPGO_HANDLE_SHORT_WEAK);
    watches[id].long_weak.handle = handle_new(&root->object, NPGO_HANDLE_WEAK);
    watches[id].ready = true;

    struct node *older = node_of(kept);
    if (older) {
        struct watch *watch = &watches[older->id];
        require(check_read(&watch->short_weak, older->id) &&
                    check_read(&watch->long_weak, older->id),
                "a handle to a live object was cleared", older->id);
    }
    /* The checks may have let a collection in. */
    if (pick(random, 2))
        handle_set(kept, handle_get(watches[id].short_weak.handle));
}

static void *write_trees(void *seed)
{
    uint64_t random = (uintptr_t)seed;
    npgo_handle *kept[KEPT_TREES];
    thread_enter();
    for (size_t i = 0; i < KEPT_TREES; i++)
        kept[i] = handle_new(NULL, NPGO_HANDLE_STRONG);
    while (!done)
        write_one(&random, kept[pick(&random, KEPT_TREES)]);
    thread_leave();
    return NULL;
}

static void *read_for_a_while(void *unused)
{
    uint64_t random = reader_seeds++;
    for (int i = 0; i < READS_PER_THREAD && !done; i++) {
        uint32_t id = watch_count - 1 - pick(&random, RECENT_WATCHES);
        if (id >= MOST_WATCHES || !watches[id].ready)
            continue;
        thread_enter();
        bool reachable = check_read(&watches[id].short_weak, id);
        if (check_read(&watches[id].long_weak, id) && !reachable)
            atomic_fetch_add_explicit(&reads_of_resurrected, 1, memory_order_relaxed);
        thread_leave();
    }
    return unused;
}

/* Each reader is a succession of threads, so that they attach and detach during collections. */
static void *read_watches(void *unused)
{
    while (!done) {
        pthread_t thread;
        require(!pthread_create(&thread, NULL, read_for_a_while, NULL), "no thread to read it", 0);
        pthread_join(thread, NULL);
    }
    return unused;
}

static bool covers(const struct npgo_runtime_counters *counters, uint64_t collections)
{
    return counters->pauses.count >= collections && counters->weak_waits.count >= ENOUGH_OF_EACH &&
           counters->prompt_weak_reads >= ENOUGH_OF_EACH && resurrections >= ENOUGH_OF_EACH &&
           reads_of_resurrected >= ENOUGH_OF_EACH;
}

int main(int argc, char **argv)
{
    if (argc != 2)
        runtime_fail("usage: stress COLLECTIONS");
    on_finalize = resurrect_some;
    npgo_runtime_stress(ALLOCATIONS_PER_COLLECTION);
    for (size_t i = 0; i < KEPT_TREES; i++)
        resurrected[i] = handle_new(NULL, NPGO_HANDLE_STRONG);

    pthread_t threads[WRITERS + READERS];
    for (uintptr_t i = 0; i < WRITERS + READERS; i++)
        pthread_create(&threads[i], NULL, i < WRITERS ? write_trees : read_watches, (void *)i);
    struct npgo_runtime_counters counters;
    do {
        npgo_runtime_collect();
        npgo_runtime_counters(&counters);
    } while (!covers(&counters, strtoull(argv[1], NULL, 10)));
    done = true;
    for (size_t i = 0; i < WRITERS + READERS; i++)
        pthread_join(threads[i], NULL);
    npgo_runtime_wait_for_finalizers();

    printf("{\"collections\": %lu, \"waits\": %lu, \"prompt_reads\": %lu, \"resurrections\": %lu, "
           "\"reads_of_resurrected\": %lu}\n",
           counters.pauses.count, counters.weak_waits.count, counters.prompt_weak_reads,
           resurrections, reads_of_resurrected);
    return 0;
}
