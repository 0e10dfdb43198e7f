#include "base/memory.h"

#include "base/fatal.h"

#include <stdio.h>

void mem_exhausted(void)
{
    fatal("out of memory. Free some, or raise the process's limit");
}

static void *or_exit(void *memory)
{
    if (!memory)
        mem_exhausted();
    return memory;
}

void *mem_new(size_t count, size_t size)
{
    return or_exit(calloc(MAX_OF(count, 1), MAX_OF(size, 1)));
}

void *mem_resize(void *memory, size_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total))
        mem_exhausted();
    return or_exit(realloc(memory, MAX_OF(total, 1)));
}

char *str_copy(const char *text)
{
    return or_exit(strdup(text));
}

char *str_vformat(const char *format, va_list arguments)
{
    char *text = NULL;
    return or_exit(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *str_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = str_vformat(format, arguments);
    va_end(arguments);
    return text;
}
