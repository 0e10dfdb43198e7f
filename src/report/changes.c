/* What differs between two reports. Builds differ in their tokens, so methods match by name. */
#include "report/report.h"

struct comparison {
    struct interner keys;
    struct buffer key;
    VEC(struct npgo_change) changes;
};

static void add_time(struct comparison *comparison, const char *name, const char *assembly,
                     bool is_after, int64_t time)
{
    comparison->key.size = 0;
    buffer_append(&comparison->key, name, strlen(name) + 1);
    buffer_text(&comparison->key, assembly);
    uint32_t id = interner_add(&comparison->keys, comparison->key.data, comparison->key.size);
    if (id > comparison->changes.count)
        vec_push(&comparison->changes, (struct npgo_change){name, assembly});
    struct npgo_change *change = &comparison->changes.items[id - 1];
    *(is_after ? &change->after_ns : &change->before_ns) = time;
}

static uint64_t difference(const struct npgo_change *change)
{
    return (uint64_t)MAX_OF(change->before_ns, change->after_ns) -
           (uint64_t)MIN_OF(change->before_ns, change->after_ns);
}

static int compare_changes(const void *left, const void *right)
{
    return ORDER_OF(difference(right), difference(left));
}

static struct npgo_change *finish(struct comparison *comparison, size_t *count)
{
    vec_sort(&comparison->changes, compare_changes);
    for (*count = comparison->changes.count; *count; --*count)
        if (difference(&comparison->changes.items[*count - 1]))
            break;
    interner_free(&comparison->keys);
    buffer_free(&comparison->key);
    return comparison->changes.items;
}

struct npgo_change *npgo_hot_changes(const struct npgo_hot_report *before,
                                     const struct npgo_hot_report *after, bool by_total,
                                     size_t *count)
{
    struct comparison comparison = {0};
    for (int is_after = 0; is_after <= 1; is_after++) {
        const struct npgo_hot_report *hot = is_after ? after : before;
        for (size_t i = 0; i < hot->method_count; i++) {
            const struct npgo_hot_method *method = &hot->methods[i];
            uint64_t samples = by_total ? method->total_samples : method->self_samples;
            add_time(&comparison, method->name, method->assembly, is_after,
                     (int64_t)(samples * (uint64_t)hot->interval_ns / hot->runs));
        }
    }
    return finish(&comparison, count);
}

struct npgo_change *npgo_jit_changes(const struct npgo_startup_report *before,
                                     const struct npgo_startup_report *after, bool by_method,
                                     size_t *count)
{
    struct comparison comparison = {0};
    for (int is_after = 0; is_after <= 1; is_after++) {
        const struct npgo_startup_report *startup = is_after ? after : before;
        const struct npgo_jit_cost *costs = by_method ? startup->methods : startup->assemblies;
        size_t rows = by_method ? startup->method_count : startup->assembly_count;
        for (size_t i = 0; startup->runs_with_jit_times && i < rows; i++)
            add_time(&comparison, costs[i].name, costs[i].assembly, is_after,
                     costs[i].jit_ns / (int64_t)startup->runs_with_jit_times);
    }
    return finish(&comparison, count);
}
