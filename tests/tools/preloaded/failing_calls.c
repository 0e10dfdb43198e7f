/* Preloaded, makes system calls fail as $FAILING says:
 *   pread        every pread meets an I/O error
 *   mmap         no file can be mapped, for want of memory, once $FAILING_AFTER have been
 *   shrink       a mapped file is found cut to nothing, as when someone writes over it
 *   SIGXFSZ      that signal cannot be ignored, so a write past the limit kills on the spot */
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

static bool is_failing(const char *what)
{
    const char *failing = getenv("FAILING");
    return failing && strcmp(failing, what) == 0;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
ssize_t pread64(int descriptor, void *target, size_t size, off_t offset)
{
    if (!is_failing("pread"))
        return REAL(pread64)(descriptor, target, size, offset);
    errno = EIO;
    return -1;
}

void *mmap(void *address, size_t size, int protection, int flags, int descriptor, off_t offset)
{
    static _Atomic long mapped;
    const char *after = getenv("FAILING_AFTER");
    bool is_due = descriptor >= 0 && mapped++ >= (after ? strtol(after, NULL, 10) : 0);
    if (is_due && is_failing("mmap")) {
        errno = ENOMEM;
        return MAP_FAILED;
    }
    if (is_due && is_failing("shrink"))
        descriptor = memfd_create("empty", MFD_CLOEXEC);
    return REAL(mmap)(address, size, protection, flags, descriptor, offset);
}

sighandler_t signal(int number, sighandler_t handler)
{
    return number == SIGXFSZ && is_failing("SIGXFSZ") ? SIG_DFL : REAL(signal)(number, handler);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
