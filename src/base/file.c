#include "base/file.h"

#include "base/fatal.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <sys/mman.h>
#include <sys/stat.h>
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
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", O_RDONLY);
}

npgo_error *file_open(const char *path, int *descriptor)
{
    *descriptor = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                         : open(path, O_RDONLY | O_CLOEXEC);
    return *descriptor < 0 ? error_system(errno, "%s: cannot open", path) : NULL;
}

npgo_error *file_read(int descriptor, void *target, size_t size, size_t *got)
{
    for (*got = 0; *got < size;) {
        ssize_t count = read(descriptor, (uint8_t *)target + *got, size - *got);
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
        fatal("%s: %s: %s", path, action, strerror(errno));
    return error_system(errno, "%s: %s", path, action);
}

static npgo_error *load_descriptor(int descriptor, const char *path, struct file_contents *contents)
{
    struct stat status;
    if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0) {
        void *mapping = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
        if (mapping == MAP_FAILED)
            return load_error(path, "cannot map into memory");
        *contents = (struct file_contents){{mapping, (size_t)status.st_size}, true};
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
    struct stat status;
    if (stat(path, &status) != 0)
        return load_error(path, "cannot open");
    if (!S_ISREG(status.st_mode) || status.st_size == 0)
        return error_new("%s: empty, or not a regular file", path);
    AUTO(file_close) int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return load_error(path, "cannot open");
    return load_descriptor(descriptor, path, contents);
}

void file_contents_free(struct file_contents *contents)
{
    if (contents->mapped)
        munmap((void *)contents->bytes.data, contents->bytes.size);
    else
        free((void *)contents->bytes.data);
    *contents = (struct file_contents){0};
}

bool file_is_regular(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool file_is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool status_of(const char *path, struct stat *status)
{
    return (strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, status) : stat(path, status)) == 0;
}

bool file_same(const char *a, const char *b)
{
    struct stat first, second;
    return status_of(a, &first) && status_of(b, &second) && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

int file_create_nameless(const char *folder)
{
    AUTO_FREE char *path = str_format("%s/.netpgo-XXXXXX", folder);
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor >= 0)
        unlink(path);
    return descriptor;
}

void file_discard(int descriptor, uint64_t offset, uint64_t size)
{
    fallocate(descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)offset, (off_t)size);
}

const char *file_temporary_folder(void)
{
    const char *chosen = getenv("TMPDIR");
    if (chosen && *chosen)
        return chosen;
    return access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
}

const char *path_name(const char *path)
{
    for (const char *at = path; *at; at++)
        if (*at == '/' || *at == '\\')
            path = at + 1;
    return path;
}

char *path_folder(const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return str_copy(".");
    return str_format("%.*s", (int)MAX_OF(slash - path, 1), path);
}

bool path_is_wildcard(const char *pattern)
{
    return strpbrk(pattern, "*?") && !file_is_regular(pattern);
}

void path_expand(const char *pattern, string_vec *paths)
{
    AUTO(buffer_free) struct buffer escaped = {0};
    for (const char *at = pattern; *at; at++)
        buffer_format(&escaped, "%s%c", strchr("[\\", *at) ? "\\" : "", *at);
    AUTO(globfree) glob_t matches = {0};
    if (glob(buffer_string(&escaped), GLOB_NOSORT, NULL, &matches) != 0)
        return;
    qsort((void *)matches.gl_pathv, matches.gl_pathc, sizeof(char *), compare_strings);
    for (size_t i = 0; i < matches.gl_pathc; i++)
        vec_push(paths, str_copy(matches.gl_pathv[i]));
}
