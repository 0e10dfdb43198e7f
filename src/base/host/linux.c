/* Linux, and below it what other hosts do without. */
#include "base/host.h"

#ifdef __linux__
#include <malloc.h>
#include <sched.h>
#include <unistd.h>

#define OWN_DESCRIPTORS "/proc/self/fd"

const struct host_facts HOST = {HOST_LINUX, "/", ":", "/dev/null", ""};

void host_discard(int descriptor, uint64_t offset, uint64_t size)
{
    fallocate(descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)offset, (off_t)size);
}

int host_open_unnamed(const char *folder, unsigned mode)
{
    return access(OWN_DESCRIPTORS, F_OK) == 0 ? host_open(folder, O_WRONLY | O_TMPFILE, mode) : -1;
}

int host_give_name(const char *path, int descriptor)
{
    AUTO_FREE char *source = str_format(OWN_DESCRIPTORS "/%d", descriptor);
    return linkat(AT_FDCWD, source, AT_FDCWD, path, AT_SYMLINK_FOLLOW);
}

unsigned host_processor(void)
{
    return (unsigned)sched_getcpu();
}

void host_tune_allocator(void)
{
#ifdef __GLIBC__
    /* A thread's heap otherwise grows in small steps, each a system call that stops all cores. */
    mallopt(M_TOP_PAD, 4 << 20);
#endif
}
#else
#include <errno.h>

int host_open_unnamed(const char *folder, unsigned mode)
{
    (void)folder, (void)mode;
    errno = ENOTSUP;
    return -1;
}

int host_give_name(const char *path, int descriptor)
{
    return host_open_unnamed(path, (unsigned)descriptor);
}

void host_tune_allocator(void)
{
}
#endif
