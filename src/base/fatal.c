#include "base/fatal.h"

#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>
#include <uv.h>

void fatal(const char *format, ...)
{
    /* Threads run out of memory together, and one message is enough. */
    static atomic_flag is_ending = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&is_ending))
        uv_sleep(1000);
    va_list arguments;
    va_start(arguments, format);
    fputs("netpgo: error: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    fflush(stderr);
    _Exit(EXIT_FAILURE);
}

void fatal_lost_mapping(void)
{
    static const char MESSAGE[] = "netpgo: error: an input could no longer be read: it was cut "
                                  "short while in use, or its disk failed\n";
    ssize_t written = write(STDERR_FILENO, MESSAGE, sizeof MESSAGE - 1);
    (void)written;
    _Exit(EXIT_FAILURE);
}
