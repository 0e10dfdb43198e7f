/* The end of the process, for when the machine fails under us: no memory, no descriptors, or a disk
 * that loses what we wrote. No caller could go on with a right result. */
#pragma once

#include "base/memory.h"

/* Writes the cause to standard error, without allocating, and exits with status 1. */
_Noreturn void fatal(const char *format, ...) PRINTF_LIKE(1);

/* For a fault in a mapped file. Safe in a signal handler. */
_Noreturn void fatal_lost_mapping(void);

/* For the status of a libuv call that makes a lock or a semaphore. */
static inline void fatal_unless_made(int status)
{
    if (status != 0)
        fatal("the system has no room for another lock");
}
