/* Heap memory, and the cleanup attributes that release it on every path.
 *
 * Allocation does not fail: an exhausted heap is fatal. That is safe only because a size that comes
 * from a file is held against the file's length, or a stated limit, before it reaches us. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* After the headers whose gaps it fills. */
#include "base/host/missing.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define MIN_OF(a, b) ((a) < (b) ? (a) : (b))
#define MAX_OF(a, b) ((a) > (b) ? (a) : (b))
/* -1, 0 or 1, for comparison functions. */
#define ORDER_OF(a, b) (((a) > (b)) - ((a) < (b)))

/* AUTO(buffer_free) struct buffer text = {0}; calls buffer_free(&text) when the scope ends. */
#define AUTO(release) __attribute__((cleanup(release)))

/* AUTO_PTR(model_free) struct model *model = ...; needs DEFINE_AUTO_PTR beside model_free. */
#define AUTO_PTR(release) __attribute__((cleanup(release##_at_scope_end)))
#define DEFINE_AUTO_PTR(release, type)                                                             \
    __attribute__((unused)) static inline void release##_at_scope_end(__typeof__(type) **pointer)  \
    {                                                                                              \
        if (*pointer)                                                                              \
            release(*pointer);                                                                     \
    }

static inline void mem_free_at_scope_end(void *pointer)
{
    free(*(void **)pointer);
}
#define AUTO_FREE __attribute__((cleanup(mem_free_at_scope_end)))

/* Hands a pointer on and clears the variable, so that its cleanup leaves the object alone. */
#define TAKE(variable)                                                                             \
    __extension__({                                                                                \
        __auto_type taken_ = (variable);                                                           \
        (variable) = NULL;                                                                         \
        taken_;                                                                                    \
    })

enum { GUID_SIZE = 16, CACHE_LINE_SIZE = 64 };

/* Bytes that belong to someone else. */
struct bytes {
    const uint8_t *data;
    size_t size;
};

/* Without its NUL. */
static inline struct bytes bytes_of(const char *text)
{
    return (struct bytes){(const uint8_t *)text, strlen(text)};
}

static inline bool bytes_equal(struct bytes a, struct bytes b)
{
    return a.size == b.size && (!a.size || a.data == b.data || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool bytes_start_with(struct bytes bytes, const char *magic, size_t size)
{
    return bytes.size >= size && memcmp(bytes.data, magic, size) == 0;
}

/* For times from an input, which can be anything. */
static inline int64_t add_wrapping(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a + (uint64_t)b);
}

static inline uint64_t align_up(uint64_t value, uint64_t power_of_two)
{
    return (value + power_of_two - 1) & ~(power_of_two - 1);
}

/* For when another library's allocation has failed. */
_Noreturn void mem_exhausted(void);

/* Zeroed. */
void *mem_new(size_t count, size_t size);
#define NEW(type) ((type *)mem_new(1, sizeof(type)))
#define NEW_ARRAY(type, count) ((type *)mem_new(count, sizeof(type)))
/* Not zeroed. */
void *mem_resize(void *memory, size_t count, size_t size);

char *str_copy(const char *text);
char *str_format(const char *format, ...) PRINTF_LIKE(1);
char *str_vformat(const char *format, va_list arguments);
