/* A merge sort, which costs one comparison for each two halves that are already in order. */
#include "base/sort.h"

#include "base/memory.h"

struct sorter {
    size_t size;
    int (*plain)(const void *, const void *);
    int (*with_context)(const void *, const void *, void *);
    void *context;
    char *spare; /* room for half of the items */
};

static inline bool is_after(const struct sorter *sorter, const void *a, const void *b)
{
    return (sorter->plain ? sorter->plain(a, b) : sorter->with_context(a, b, sorter->context)) > 0;
}

static inline __attribute__((always_inline)) void merge(const struct sorter *sorter, char *items,
                                                        char *right, const char *end, size_t size)
{
    size_t left_size = (size_t)(right - items);
    const char *left = memcpy(sorter->spare, items, left_size), *left_end = left + left_size;
    for (; left < left_end && right < end; items += size) {
        bool takes_right = is_after(sorter, left, right);
        memcpy(items, takes_right ? right : left, size);
        right += takes_right ? size : 0;
        left += takes_right ? 0 : size;
    }
    memcpy(items, left, (size_t)(left_end - left));
}

static void sort_range(const struct sorter *sorter, char *items, size_t count)
{
    if (count < 2)
        return;
    size_t size = sorter->size;
    char *right = items + count / 2 * size, *end = items + count * size;
    sort_range(sorter, items, count / 2);
    sort_range(sorter, right, count - count / 2);
    if (!is_after(sorter, right - size, right))
        return;
    /* The usual sizes are moved without a call. */
    if (size == sizeof(uint32_t))
        merge(sorter, items, right, end, sizeof(uint32_t));
    else if (size == sizeof(uint64_t))
        merge(sorter, items, right, end, sizeof(uint64_t));
    else
        merge(sorter, items, right, end, size);
}

static void sort(struct sorter sorter, void *items, size_t count)
{
    _Alignas(max_align_t) char nearby[1024];
    bool fits = count / 2 * sorter.size <= sizeof nearby;
    AUTO_FREE char *allocated = fits ? NULL : mem_resize(NULL, count / 2, sorter.size);
    sorter.spare = fits ? nearby : allocated;
    sort_range(&sorter, items, count);
}

void sort_items(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    sort((struct sorter){size, .plain = compare}, items, count);
}

void sort_items_with(void *items, size_t count, size_t size,
                     int (*compare)(const void *, const void *, void *context), void *context)
{
    sort((struct sorter){size, .with_context = compare, .context = context}, items, count);
}
