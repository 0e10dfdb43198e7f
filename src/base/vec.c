#include "base/vec.h"

void *vec_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    *capacity = MAX_OF(MAX_OF(needed, 8), *capacity * 2);
    return mem_resize(items, *capacity, item_size);
}

void string_vec_free(string_vec *strings)
{
    VEC_EACH (text, strings)
        free(*text);
    vec_free(strings);
}

int compare_strings(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}
