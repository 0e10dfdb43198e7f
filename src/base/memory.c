#include "base/memory.h"

#include <stdio.h>

static void *or_abort(void *memory)
{
    if (!memory) {
        fputs("netpgo: out of memory\n", stderr);
        abort();
    }
    return memory;
}

void *mem_new(size_t count, size_t size)
{
    return or_abort(calloc(MAX_OF(count, 1), MAX_OF(size, 1)));
}

void *mem_resize(void *memory, size_t count, size_t size)
{
    return or_abort(reallocarray(memory, MAX_OF(count, 1), MAX_OF(size, 1)));
}

char *str_copy(const char *text)
{
    return or_abort(strdup(text));
}

char *str_vformat(const char *format, va_list arguments)
{
    char *text = NULL;
    return or_abort(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *str_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = str_vformat(format, arguments);
    va_end(arguments);
    return text;
}
