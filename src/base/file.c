#include "base/file.h"

#include "base/fatal.h"

#include <errno.h>
#include <unistd.h>

enum { READ_STEP = 1 << 16 };

void file_close(int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}

void file_fill_closed_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (host_fstat(stream, &(struct host_status){0}) != 0 && errno == EBADF)
            host_open(HOST.null_device, O_RDONLY, 0);
}

npgo_error *file_open(const char *path, int *descriptor)
{
    *descriptor =
        strcmp(path, "-") == 0 ? host_duplicate(STDIN_FILENO) : host_open(path, O_RDONLY, 0);
    return *descriptor < 0 ? error_system(errno, "%s: cannot open", path) : NULL;
}

npgo_error *file_read(int descriptor, void *target, size_t size, size_t *got)
{
    for (*got = 0; *got < size;) {
        ssize_t count = read(descriptor, (uint8_t *)target + *got, MIN_OF(size - *got, INT32_MAX));
        if (count == 0)
            break;
        if (count < 0 && errno != EINTR)
            return error_system(errno, "cannot read");
        *got += (size_t)MAX_OF(count, 0);
    }
    return NULL;
}

npgo_error *file_read_rest(int descriptor, struct buffer *out)
{
    for (size_t got = READ_STEP; got == READ_STEP;) {
        TRY(file_read(descriptor, buffer_extend(out, READ_STEP), READ_STEP, &got));
        out->size -= READ_STEP - got;
    }
    return NULL;
}

/* Callers that search pass over a file that will not load, and would then call it absent. So a
 * failure that is the machine's, and not the file's, must not reach them. */
static npgo_error *load_error(const char *path, const char *action)
{
    if (errno == ENOMEM || errno == EMFILE || errno == ENFILE || errno == EIO)
        fatal("%s: %s: %s", path, action, host_error_text(errno));
    return error_system(errno, "%s: %s", path, action);
}

static npgo_error *load_descriptor(int descriptor, const char *path, struct file_contents *contents)
{
    struct host_status status;
    if (host_fstat(descriptor, &status) == 0 && S_ISREG(status.mode) && status.size > 0) {
        const void *mapping = host_map(descriptor, status.size);
        if (!mapping)
            return load_error(path, "cannot map into memory");
        *contents = (struct file_contents){{mapping, (size_t)status.size}, true};
        return NULL;
    }
    AUTO(buffer_free) struct buffer read = {0};
    TRY(error_within(file_read_rest(descriptor, &read), "%s", path));
    *contents = (struct file_contents){{TAKE(read.data), read.size}, false};
    return NULL;
}

npgo_error *file_load(const char *path, struct file_contents *contents)
{
    AUTO(file_close) int descriptor = -1;
    TRY(file_open(path, &descriptor));
    return load_descriptor(descriptor, path, contents);
}

npgo_error *file_load_regular(const char *path, struct file_contents *contents)
{
    /* Asked before opening, because merely opening a device can act on it. */
    struct host_status status;
    if (host_stat(path, &status) != 0)
        return load_error(path, "cannot open");
    if (!S_ISREG(status.mode) || status.size == 0)
        return error_new("%s: empty, or not a regular file", path);
    AUTO(file_close) int descriptor = host_open(path, O_RDONLY | O_NONBLOCK, 0);
    if (descriptor < 0)
        return load_error(path, "cannot open");
    return load_descriptor(descriptor, path, contents);
}

void file_contents_free(struct file_contents *contents)
{
    if (contents->mapped)
        host_unmap(contents->bytes);
    else
        free((void *)contents->bytes.data);
    *contents = (struct file_contents){0};
}

bool file_exists(const char *path)
{
    return host_stat(path, &(struct host_status){0}) == 0;
}

bool file_is_regular(const char *path)
{
    struct host_status status;
    return host_stat(path, &status) == 0 && S_ISREG(status.mode);
}

bool file_is_folder(const char *path)
{
    struct host_status status;
    return host_stat(path, &status) == 0 && S_ISDIR(status.mode);
}

static bool status_of(const char *path, struct host_status *status)
{
    return (strcmp(path, "-") == 0 ? host_fstat(STDIN_FILENO, status) : host_stat(path, status)) ==
           0;
}

bool file_same(const char *a, const char *b)
{
    struct host_status first, second;
    return status_of(a, &first) && status_of(b, &second) && first.device == second.device &&
           first.inode == second.inode;
}

int file_create_nameless(const char *folder)
{
    AUTO_FREE char *path = str_format("%s/.netpgo-XXXXXX", folder);
    int descriptor = host_mkstemp(path);
    if (descriptor >= 0)
        host_remove(path);
    return descriptor;
}

const char *file_temporary_folder(void)
{
    const char *chosen = getenv("TMPDIR");
    return chosen && *chosen ? chosen : host_temporary_folder();
}
