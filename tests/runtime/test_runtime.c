/* The heap, the handles and the finalizers, from C. Check runs each test in a process of its own.
 */
#include "mutator.h"
#include "runtime/object.h"
#include "runtime/strings.h"
#include "unit/unit.h"

#include <sched.h>

enum { MEBIBYTE = 1024 * 1024, SCRUB_ONLY = 1 << 30 };

static void collect(void)
{
    thread_leave();
    npgo_runtime_collect();
    npgo_runtime_wait_for_finalizers();
    thread_enter();
}

static struct npgo_runtime_counters counters(void)
{
    struct npgo_runtime_counters now;
    npgo_runtime_counters(&now);
    return now;
}

static npgo_handle *hold(void *object, enum npgo_handle_kind kind)
{
    return handle_new(object, kind);
}

static void start(void)
{
    npgo_runtime_stress(SCRUB_ONLY);
    thread_enter();
}

START_TEST(every_size_has_one_class_with_little_waste)
{
    size_t class_sizes[CELL_CLASSES] = {0};
    for (size_t wanted = NATIVE_STRING_BASE_SIZE; wanted <= LARGEST_CELL; wanted++) {
        size_t size = wanted;
        unsigned class = cell_class(&size);
        bool fits = size >= wanted && size >= NATIVE_LEAST_OBJECT_SIZE && size % 8 == 0;
        if (!fits || size > wanted + wanted / 4 + 7 || class >= CELL_CLASSES ||
            (class_sizes[class] && class_sizes[class] != size))
            ck_abort_msg("%zu bytes get class %u, of %zu bytes", wanted, class, size);
        class_sizes[class] = size;
    }
    ck_assert_uint_eq(class_sizes[CELL_CLASSES - 1], LARGEST_CELL);
}
END_TEST

enum { GRAPH_NODES = 3000, NO_NODE = GRAPH_NODES };

struct model {
    size_t left[GRAPH_NODES], right[GRAPH_NODES];
    bool strong[GRAPH_NODES + 1], revived[GRAPH_NODES + 1];
};

static void reach(const struct model *model, bool *reached, size_t node)
{
    if (node == NO_NODE || reached[node])
        return;
    reached[node] = true;
    reach(model, reached, model->left[node]);
    reach(model, reached, model->right[node]);
}

START_TEST(a_collection_keeps_exactly_what_is_reachable)
{
    struct random random = {(uint64_t)_i};
    static struct model model;
    static struct node *nodes[GRAPH_NODES + 1];
    static npgo_handle *short_weak[GRAPH_NODES], *long_weak[GRAPH_NODES];
    for (size_t i = 0; i < GRAPH_NODES; i++) {
        nodes[i] = node_new(random_below(&random, 20) ? &NODE : &FINALIZABLE_NODE, i);
        short_weak[i] = hold(nodes[i], NPGO_HANDLE_SHORT_WEAK);
        long_weak[i] = hold(nodes[i], NPGO_HANDLE_WEAK);
        model.left[i] = random_below(&random, 2) ? random_below(&random, GRAPH_NODES) : NO_NODE;
        model.right[i] = random_below(&random, 3) ? NO_NODE : random_below(&random, GRAPH_NODES);
    }
    for (size_t i = 0; i < GRAPH_NODES; i++) {
        nodes[i]->left = nodes[model.left[i]];
        nodes[i]->right = nodes[model.right[i]];
        if (!random_below(&random, 20)) {
            hold(nodes[i], random_below(&random, 2) ? NPGO_HANDLE_STRONG : NPGO_HANDLE_PINNED);
            reach(&model, model.strong, i);
        }
        if (nodes[i]->object.type == &FINALIZABLE_NODE)
            reach(&model, model.revived, i);
    }
    for (int round = 0; round < 2; round++) {
        collect();
        size_t live = 0;
        for (size_t i = 0; i < GRAPH_NODES; i++) {
            bool lives = model.strong[i] || (round == 0 && model.revived[i]);
            live += lives * NODE.base_size;
            ck_assert_ptr_eq(node_of(short_weak[i]), model.strong[i] ? nodes[i] : NULL);
            ck_assert_ptr_eq(node_of(long_weak[i]), lives ? nodes[i] : NULL);
            ck_assert(lives == (nodes[i]->id == i));
        }
        ck_assert_uint_eq(counters().live_bytes, live);
    }
}
END_TEST

static bool all_bytes_are(const struct native_array *array, uint8_t byte)
{
    return !array->length ||
           (array->data[0] == byte && !memcmp(array->data, array->data + 1, array->length - 1));
}

START_TEST(arrays_start_as_zeros_and_never_overlap)
{
    enum { SLOTS = 100, STEPS = 3000 };
    struct random random = {(uint64_t)_i};
    npgo_handle *slots[SLOTS];
    for (size_t i = 0; i < SLOTS; i++)
        slots[i] = hold(collector_allocate(&BYTE_ARRAY, 0), NPGO_HANDLE_STRONG);
    for (size_t step = 0; step < STEPS; step++) {
        size_t slot = random_below(&random, SLOTS);
        size_t length = random_below(&random, UINT64_C(1) << random_below(&random, 19));
        ck_assert(all_bytes_are((struct native_array *)handle_get(slots[slot]), (uint8_t)slot));
        struct native_array *array = (struct native_array *)collector_allocate(&BYTE_ARRAY, length);
        ck_assert(array->length == length && all_bytes_are(array, 0));
        memset(array->data, (int)slot, length);
        handle_set(slots[slot], (struct native_object *)array);
    }
    ck_assert_uint_gt(counters().pauses.count, 1);
}
END_TEST

START_TEST(a_pointer_into_an_object_or_to_its_end_keeps_it_alone)
{
    /* Each fills its cell, so that its end is where the next one starts. */
    static const size_t LENGTHS[] = {8, 1000, 3 * BLOCK_SIZE - NATIVE_VECTOR_BASE_SIZE};
    size_t length = LENGTHS[_i];
    for (size_t offset = 0; offset <= length; offset += length / 2) {
        struct native_array *arrays[3];
        npgo_handle *weak[3];
        for (size_t i = 0; i < 3; i++) {
            arrays[i] = (struct native_array *)collector_allocate(&BYTE_ARRAY, length);
            weak[i] = hold(arrays[i], NPGO_HANDLE_WEAK);
        }
        struct anchor anchor = anchor_holding((void *)(arrays[1]->data + offset));
        anchor_push(&anchor);
        collect();
        anchor_pop(&anchor);
        ck_assert(!handle_get(weak[0]) && handle_get(weak[1]) && !handle_get(weak[2]));
        collect();
        ck_assert_ptr_null(handle_get(weak[1]));
    }
}
END_TEST

START_TEST(garbage_does_not_grow_the_heap)
{
    npgo_runtime_stress(0);
    npgo_handle *kept = hold(tree_new(&NODE, 1, 10), NPGO_HANDLE_STRONG);
    for (int i = 0; i < 2000; i++)
        tree_new(&NODE, 2, 10);
    ck_assert_uint_lt(counters().heap_bytes, 20 * MEBIBYTE);
    ck_assert(tree_is_whole(node_of(kept), 1));
}
END_TEST

START_TEST(the_limit_makes_collections_come_sooner)
{
    npgo_runtime_limit_heap(MEBIBYTE);
    for (int i = 0; i < 100; i++) {
        collector_allocate(&BYTE_ARRAY, MEBIBYTE / 3);
        ck_assert_uint_le(counters().heap_bytes, MEBIBYTE);
    }
}
END_TEST

static npgo_handle *risen;
static pthread_t finalized_on;

static void resurrect(struct node *node)
{
    finalized_on = pthread_self();
    npgo_runtime_wait_for_finalizers();
    handle_set(risen, &node->object);
}

START_TEST(a_finalizer_runs_once_for_each_registration)
{
    on_finalize = resurrect;
    risen = hold(NULL, NPGO_HANDLE_STRONG);
    npgo_handle *weak = hold(tree_new(&FINALIZABLE_NODE, 7, 3), NPGO_HANDLE_WEAK);
    finalizers_suppress(&node_new(&FINALIZABLE_NODE, 8)->object);
    collect();
    collect();
    ck_assert(node_of(risen) && node_of(weak) == node_of(risen) && tree_is_whole(node_of(weak), 7));
    ck_assert(!pthread_equal(finalized_on, pthread_self()));
    ck_assert_uint_eq(counters().finalized, 1);

    finalizers_restore(handle_get(risen));
    finalizers_suppress(handle_get(risen));
    finalizers_restore(handle_get(risen));
    for (int i = 0; i < 2; i++) {
        handle_set(risen, NULL);
        collect();
        ck_assert_uint_eq(counters().finalized, 2);
    }
    ck_assert_ptr_null(node_of(weak));
}
END_TEST

static void *read_weak(void *handle)
{
    return npgo_handle_new(handle, NPGO_HANDLE_STRONG);
}

static void pause_by_hand(struct marker *marker)
{
    thread_leave();
    world_stop();
    world_mark(marker);
    heap_begin_epoch();
    handles_mark(marker);
    finalizers_mark(marker);
    marker_drain(marker);
    handles_begin_processing();
    world_resume();
    thread_enter();
}

/* This thread is also the collector, so a read of its own that waited would never return. */
START_TEST(only_reads_whose_answer_is_open_wait)
{
    struct node *living = node_new(&NODE, 1), *finalizable = tree_new(&FINALIZABLE_NODE, 2, 1);
    hold(living, NPGO_HANDLE_STRONG);
    npgo_handle *to_living = hold(living, NPGO_HANDLE_WEAK);
    npgo_handle *short_weak = hold(finalizable, NPGO_HANDLE_SHORT_WEAK);
    npgo_handle *open[] = {hold(finalizable->left, NPGO_HANDLE_WEAK),
                           hold(node_new(&NODE, 3), NPGO_HANDLE_WEAK)};
    static struct marker marker;
    pause_by_hand(&marker);

    pthread_t readers[2];
    void *results[2];
    for (size_t i = 0; i < 2; i++)
        pthread_create(&readers[i], NULL, read_weak, open[i]);
    struct node *newer = node_new(&NODE, 4);
    ck_assert_ptr_eq(node_of(to_living), living);
    ck_assert_ptr_eq(node_of(hold(newer, NPGO_HANDLE_WEAK)), newer);
    ck_assert_ptr_null(node_of(short_weak));
    for (int i = 0; i < 200; i++) {
        sched_yield();
        ck_assert(pthread_tryjoin_np(readers[0], NULL) && pthread_tryjoin_np(readers[1], NULL));
    }

    marker.reviving = true;
    finalizers_revive(&marker);
    marker_drain(&marker);
    handles_end_processing();
    for (size_t i = 0; i < 2; i++)
        pthread_join(readers[i], &results[i]);
    ck_assert_ptr_eq(node_of(results[0]), finalizable->left);
    ck_assert_ptr_null(results[1]);
    ck_assert_uint_eq(counters().prompt_weak_reads, 2);
}
END_TEST

START_TEST(the_public_handles)
{
    struct native_array *array = (struct native_array *)collector_allocate(&BYTE_ARRAY, 5);
    npgo_handle *strong = hold(array, NPGO_HANDLE_STRONG);
    thread_leave();
    npgo_handle *weak = npgo_handle_new(strong, NPGO_HANDLE_WEAK);
    npgo_handle *pinned = npgo_handle_new(weak, NPGO_HANDLE_PINNED);
    size_t count;
    ck_assert(!npgo_handle_data(strong, &count) && count == 0);
    npgo_handle_free(strong);
    npgo_runtime_collect();
    ck_assert(npgo_handle_data(pinned, &count) == array->data && count == 5);
    ck_assert(npgo_handle_same(weak, pinned) && !npgo_handle_same(weak, NULL));

    npgo_handle_free(pinned);
    npgo_runtime_collect();
    ck_assert(npgo_handle_same(weak, NULL) && !npgo_handle_new(weak, NPGO_HANDLE_STRONG));
    ck_assert_ptr_null(npgo_handle_new(NULL, NPGO_HANDLE_STRONG));
    npgo_handle_free(NULL);
    struct npgo_delays pauses = counters().pauses;
    ck_assert(pauses.count == 2 && pauses.longest_ns && pauses.longest_ns < pauses.total_ns);
}
END_TEST

START_TEST(text_leaves_as_utf8)
{
    static const uint16_t TEXT[] = {'a', 0xE9, 0x20AC, 0xD83D, 0xDE00, 0xDC00, 0xD800};
    size_t size;
    AUTO_FREE struct native_string *string = calloc(1, sizeof *string + sizeof TEXT);
    string->length = COUNT_OF(TEXT);
    memcpy(string->characters, TEXT, sizeof TEXT);
    AUTO_FREE char *text = string_to_utf8(string, &size);
    ck_assert_str_eq(text, "a\u00E9\u20AC\U0001F600\uFFFD\uFFFD");
    ck_assert_uint_eq(size, strlen(text));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, start, NULL);
    tcase_add_test(tests, every_size_has_one_class_with_little_waste);
    tcase_add_loop_test(tests, a_collection_keeps_exactly_what_is_reachable, 1, 6);
    tcase_add_loop_test(tests, arrays_start_as_zeros_and_never_overlap, 1, 4);
    tcase_add_loop_test(tests, a_pointer_into_an_object_or_to_its_end_keeps_it_alone, 0, 3);
    tcase_add_test(tests, garbage_does_not_grow_the_heap);
    tcase_add_test(tests, the_limit_makes_collections_come_sooner);
    tcase_add_test(tests, a_finalizer_runs_once_for_each_registration);
    tcase_add_test(tests, only_reads_whose_answer_is_open_wait);
    tcase_add_test(tests, the_public_handles);
    tcase_add_test(tests, text_leaves_as_utf8);
}
