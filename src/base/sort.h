/* Sorting that keeps equal items in their order. Each host's qsort leaves them in another, and the
 * same inputs must give the same bytes everywhere. */
#pragma once

#include <stddef.h>

void sort_items(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));
void sort_items_with(void *items, size_t count, size_t size,
                     int (*compare)(const void *, const void *, void *context), void *context);
