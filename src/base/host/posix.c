/* What Linux and macOS share. */
#include "base/host.h"

#ifndef _WIN32
#include "base/fatal.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

char *host_native_path(const char *path)
{
    return str_copy(path);
}

int host_rename(const char *from, const char *to)
{
    return rename(from, to);
}

int host_duplicate(int descriptor)
{
    return fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
}

const void *host_map(int descriptor, size_t size)
{
    void *mapping = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    return mapping == MAP_FAILED ? NULL : mapping;
}

void host_unmap(struct bytes mapping)
{
    munmap((void *)mapping.data, mapping.size);
}

/* /var/tmp is seldom in memory. */
const char *host_temporary_folder(void)
{
    return access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
}

const char *host_home_folder(void)
{
    return getenv("HOME");
}

int host_errno(int libuv_status)
{
    return -libuv_status;
}

const char *host_error_text(int number)
{
    return strerror(number);
}

static void on_bus_error(int number)
{
    (void)number;
    fatal_lost_mapping();
}

void host_prepare_program(void)
{
    signal(SIGXFSZ, SIG_IGN); /* a write past `ulimit -f` then fails, with its cause */
    sigaction(SIGBUS, &(struct sigaction){.sa_handler = on_bus_error}, NULL);
}

bool host_pipe_is_ready(int descriptor, unsigned patience_ms)
{
    return poll(&(struct pollfd){descriptor, POLLIN}, 1, (int)patience_ms) > 0;
}
#endif
