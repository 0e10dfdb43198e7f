/* Growing arrays of any type. A zeroed one is empty. Growth moves the items, so keep indexes, not
 * pointers, across a push. The macros evaluate their `vec` argument more than once. */
#pragma once

#include "base/memory.h"
#include "base/sort.h"

#define VEC(type)                                                                                  \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count, capacity;                                                                    \
    }

typedef VEC(uint32_t) u32_vec;
typedef VEC(uint64_t) u64_vec;
/* Who frees the strings is up to the holder; string_vec_free does. */
typedef VEC(char *) string_vec;

void *vec_grow(void *items, size_t *capacity, size_t needed, size_t item_size);
void string_vec_free(string_vec *strings);
/* For sorting strings in byte order. */
int compare_strings(const void *a, const void *b);

#define vec_item_size(vec) sizeof(__typeof__(*(vec)->items))

#define vec_reserve(vec, needed)                                                                   \
    ((needed) > (vec)->capacity ? (void)((vec)->items = vec_grow((vec)->items, &(vec)->capacity,   \
                                                                 needed, vec_item_size(vec)))      \
                                : (void)0)

/* The value is computed first, so it may read the vector, or push to it. */
#define vec_push(vec, ...)                                                                         \
    __extension__({                                                                                \
        __typeof__(*(vec)->items) pushed_ = __VA_ARGS__;                                           \
        vec_reserve(vec, (vec)->count + 1);                                                        \
        (vec)->items[(vec)->count++] = pushed_;                                                    \
    })

/* New items are zeroed. */
#define vec_resize(vec, new_count)                                                                 \
    __extension__({                                                                                \
        size_t resized_ = (new_count);                                                             \
        vec_reserve(vec, resized_);                                                                \
        if (resized_ > (vec)->count)                                                               \
            memset((vec)->items + (vec)->count, 0,                                                 \
                   (resized_ - (vec)->count) * vec_item_size(vec));                                \
        (vec)->count = resized_;                                                                   \
    })

/* Keeps the order of the rest. */
#define vec_remove(vec, index)                                                                     \
    (void)memmove((vec)->items + (index), (vec)->items + (index) + 1,                              \
                  (--(vec)->count - (index)) * vec_item_size(vec))

#define vec_last(vec) (&(vec)->items[(vec)->count - 1])

#define vec_sort(vec, compare) sort_items((vec)->items, (vec)->count, vec_item_size(vec), compare)

#define vec_free(vec) (free((vec)->items), (vec)->items = NULL, (vec)->count = (vec)->capacity = 0)

/* `item` points to each in turn. The body must not grow the vector. */
#define VEC_EACH(item, vec)                                                                        \
    for (__auto_type item = (vec)->items; (item) && (item) < (vec)->items + (vec)->count; (item)++)

/* AUTO_VEC u32_vec rows = {0}; `items` comes first in a VEC, so freeing it is freeing a pointer. */
#define AUTO_VEC AUTO_FREE
