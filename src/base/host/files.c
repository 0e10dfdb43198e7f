/* The calls that libuv makes alike on every host. */
#include "base/host.h"

#include <errno.h>
#include <strings.h>
#include <uv.h>

enum { NANOSECONDS_PER_SECOND = 1000000000, RANDOM_PART = sizeof "XXXXXX" - 1 };

/* Declares `request`, and `native`, the path to give it. */
#define REQUEST_FOR(path)                                                                          \
    AUTO_FREE char *native = host_native_path(path);                                               \
    AUTO(uv_fs_req_cleanup) uv_fs_t request

static int outcome(int status)
{
    if (status < 0)
        errno = host_errno(status);
    return MAX_OF(status, -1);
}

int host_open(const char *path, int flags, unsigned mode)
{
    REQUEST_FOR(path);
    return outcome(uv_fs_open(NULL, &request, native, flags, (int)mode, NULL));
}

static int64_t nanoseconds(uv_timespec_t time)
{
    return (int64_t)((uint64_t)time.tv_sec * NANOSECONDS_PER_SECOND + (uint64_t)time.tv_nsec);
}

static int take_status(int result, const uv_fs_t *request, struct host_status *status)
{
    const uv_stat_t *its = &request->statbuf;
    if (result == 0)
        *status = (struct host_status){(unsigned)its->st_mode,
                                       its->st_size,
                                       its->st_dev,
                                       its->st_ino,
                                       its->st_gid,
                                       nanoseconds(its->st_mtim),
                                       nanoseconds(its->st_ctim),
                                       its->st_uid};
    return outcome(result);
}

int host_stat(const char *path, struct host_status *status)
{
    /* Windows has no status for a device, and asking for a pipe's would connect to it. */
    if (HOST.system == HOST_WINDOWS &&
        (strcasecmp(path, HOST.null_device) == 0 || strncmp(path, "\\\\.\\", 4) == 0)) {
        *status = (struct host_status){S_IFCHR};
        return 0;
    }
    REQUEST_FOR(path);
    return take_status(uv_fs_stat(NULL, &request, native, NULL), &request, status);
}

int host_lstat(const char *path, struct host_status *status)
{
    REQUEST_FOR(path);
    return take_status(uv_fs_lstat(NULL, &request, native, NULL), &request, status);
}

int host_fstat(int descriptor, struct host_status *status)
{
    AUTO(uv_fs_req_cleanup) uv_fs_t request;
    int result = uv_fs_fstat(NULL, &request, descriptor, NULL);
    /* Windows gives a pipe the mode of a file, and the size of what waits in it. */
    if (HOST.system == HOST_WINDOWS && uv_guess_handle(descriptor) != UV_FILE)
        request.statbuf.st_mode = S_IFIFO;
    return take_status(result, &request, status);
}

int host_access(const char *path, int rights)
{
    REQUEST_FOR(path);
    return outcome(uv_fs_access(NULL, &request, native, rights, NULL));
}

int host_chmod(const char *path, unsigned mode)
{
    REQUEST_FOR(path);
    return outcome(uv_fs_chmod(NULL, &request, native, (int)mode, NULL));
}

int host_chown(const char *path, uint64_t owner)
{
    REQUEST_FOR(path);
    return outcome(uv_fs_chown(NULL, &request, native, (uv_uid_t)owner, (uv_gid_t)-1, NULL));
}

int host_chgrp(const char *path, uint64_t group)
{
    REQUEST_FOR(path);
    return outcome(uv_fs_chown(NULL, &request, native, (uv_uid_t)-1, (uv_gid_t)group, NULL));
}

int host_mkdir(const char *path, unsigned mode)
{
    REQUEST_FOR(path);
    return outcome(uv_fs_mkdir(NULL, &request, native, (int)mode, NULL));
}

int host_remove(const char *path)
{
    struct host_status status;
    bool is_folder = host_lstat(path, &status) == 0 && S_ISDIR(status.mode);
    REQUEST_FOR(path);
    return outcome((is_folder ? uv_fs_rmdir : uv_fs_unlink)(NULL, &request, native, NULL));
}

int host_link(const char *from, const char *to)
{
    AUTO_FREE char *target = host_native_path(to);
    REQUEST_FOR(from);
    return outcome(uv_fs_link(NULL, &request, native, target, NULL));
}

int host_clone(const char *from, const char *to)
{
    AUTO_FREE char *target = host_native_path(to);
    REQUEST_FOR(from);
    int flags = UV_FS_COPYFILE_EXCL | UV_FS_COPYFILE_FICLONE_FORCE;
    return outcome(uv_fs_copyfile(NULL, &request, native, target, flags, NULL));
}

char *host_realpath(const char *path)
{
    REQUEST_FOR(path);
    if (outcome(uv_fs_realpath(NULL, &request, native, NULL)) < 0)
        return NULL;
    char *real = str_copy(request.ptr);
    for (char *at = real; (at = strpbrk(at, HOST.path_separators));)
        *at++ = '/';
    return real;
}

int host_list(const char *folder, string_vec *names)
{
    REQUEST_FOR(folder);
    if (outcome(uv_fs_scandir(NULL, &request, native, 0, NULL)) < 0)
        return -1;
    size_t first = names->count;
    for (uv_dirent_t entry; uv_fs_scandir_next(&request, &entry) == 0;)
        vec_push(names, str_copy(entry.name));
    if (names->count > first)
        sort_items(names->items + first, names->count - first, sizeof(char *), compare_strings);
    return 0;
}

static int make_unique(char *path, int (*make)(uv_loop_t *, uv_fs_t *, const char *, uv_fs_cb))
{
    REQUEST_FOR(path);
    int result = outcome(make(NULL, &request, native, NULL));
    if (result >= 0)
        memcpy(path + strlen(path) - RANDOM_PART, request.path + strlen(request.path) - RANDOM_PART,
               RANDOM_PART);
    return result;
}

int host_mkdtemp(char *path)
{
    return make_unique(path, uv_fs_mkdtemp);
}

int host_mkstemp(char *path)
{
    return make_unique(path, uv_fs_mkstemp);
}

int64_t host_read_at(int descriptor, void *target, size_t size, uint64_t offset)
{
    AUTO(uv_fs_req_cleanup) uv_fs_t request;
    uv_buf_t room = uv_buf_init(target, (unsigned)MIN_OF(size, INT32_MAX));
    return outcome(uv_fs_read(NULL, &request, descriptor, &room, 1, (int64_t)offset, NULL));
}

int64_t host_write_at(int descriptor, const void *source, size_t size, uint64_t offset)
{
    AUTO(uv_fs_req_cleanup) uv_fs_t request;
    uv_buf_t bytes = uv_buf_init((char *)source, (unsigned)MIN_OF(size, INT32_MAX));
    return outcome(uv_fs_write(NULL, &request, descriptor, &bytes, 1, (int64_t)offset, NULL));
}

bool host_is_terminal(int descriptor)
{
    return uv_guess_handle(descriptor) == UV_TTY;
}

int host_errno_of_system(int code)
{
    return host_errno(uv_translate_sys_error(code));
}
