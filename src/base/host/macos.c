#include "base/host.h"

#ifdef __APPLE__
#include <pthread.h>

const struct host_facts HOST = {HOST_MACOS, "/", ":", "/dev/null", "", .names_ignore_case = true};

/* APFS takes only whole blocks. */
void host_discard(int descriptor, uint64_t offset, uint64_t size)
{
    const uint64_t block = 4096, first = align_up(offset, block), end = (offset + size) & -block;
    if (first < end)
        fcntl(descriptor, F_PUNCHHOLE,
              &(struct fpunchhole){.fp_offset = (off_t)first, .fp_length = (off_t)(end - first)});
}

unsigned host_processor(void)
{
    size_t number = 0;
    pthread_cpu_number_np(&number);
    return (unsigned)number;
}
#endif
