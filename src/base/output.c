#include "base/output.h"

#include "base/file.h"

#include <errno.h>
#include <unistd.h>

npgo_error *output_spares(const char *path, const char *input)
{
    if (strcmp(path, "-") != 0 && file_same(path, input) && file_is_regular(path))
        return error_usage("%s: the output is also an input. Name another output", path);
    return NULL;
}

/* Calls `make` with hidden names beside the target until one is free. */
static int name_beside(struct output *output, int (*make)(const char *name, int argument),
                       int argument)
{
    AUTO_FREE char *folder = path_folder(output->path);
    for (unsigned attempt = 0;; attempt++) {
        AUTO_FREE char *name = str_format("%s/.netpgo-%d-%u.tmp", folder, getpid(), attempt);
        int result = make(name, argument);
        if (result >= 0)
            output->temporary = TAKE(name);
        if (result >= 0 || errno != EEXIST)
            return result;
    }
}

static int create_file(const char *name, int mode)
{
    return host_open(name, O_WRONLY | O_CREAT | O_EXCL, (unsigned)mode);
}

/* Where the file system allows, the file has no name until it is whole, so that not even a signal
 * can leave it behind. */
static int create_beside(struct output *output, unsigned mode)
{
    AUTO_FREE char *folder = path_folder(output->path);
    int descriptor = host_open_unnamed(folder, mode);
    output->is_nameless = descriptor >= 0;
    return output->is_nameless ? descriptor : name_beside(output, create_file, (int)mode);
}

static int open_descriptor(struct output *output)
{
    struct host_status status;
    if (strcmp(output->path, "-") == 0)
        return host_duplicate(STDOUT_FILENO);
    if (host_stat(output->path, &status) != 0)
        return create_beside(output, 0666);
    if (!S_ISREG(status.mode))
        return host_open(output->path, O_WRONLY, 0);
    /* A link stays a link, and a private file stays private. */
    char *target = host_realpath(output->path);
    if (!target)
        return -1;
    free(output->path);
    output->path = target;
    return create_beside(output, status.mode & 0777);
}

npgo_error *output_open(struct output *output, const char *path)
{
    *output = (struct output){.path = str_copy(path)};
    int descriptor = open_descriptor(output);
    if (descriptor < 0 || !(output->stream = fdopen(descriptor, "wb")))
        return error_system(errno, "%s: cannot write", path);
    return NULL;
}

npgo_error *output_commit(struct output *output)
{
    bool failed =
        fflush(output->stream) != 0 || ferror(output->stream) ||
        (output->is_nameless && name_beside(output, host_give_name, fileno(output->stream)) < 0);
    failed |= fclose(TAKE(output->stream)) != 0;
    if (failed || (output->temporary && host_rename(output->temporary, output->path) != 0))
        return error_system(errno, "%s: cannot write", output->path);
    free(TAKE(output->temporary));
    return NULL;
}

void output_close(struct output *output)
{
    if (output->stream)
        fclose(output->stream);
    if (output->temporary)
        host_remove(output->temporary);
    free(output->temporary);
    free(output->path);
    *output = (struct output){0};
}

npgo_error *output_write_file(const char *path, struct bytes contents)
{
    AUTO(output_close) struct output output = {0};
    TRY(output_open(&output, path));
    if (contents.size)
        fwrite(contents.data, 1, contents.size, output.stream);
    return output_commit(&output);
}

int output_create_numbered(char **path, size_t extension_size)
{
    AUTO_FREE char *wished = str_copy(*path);
    int stem = (int)(strlen(wished) - extension_size);
    for (unsigned number = 2;; number++) {
        int descriptor = create_file(*path, 0666);
        if (descriptor >= 0 || errno != EEXIST)
            return descriptor;
        free(*path);
        *path = str_format("%.*s-%u%s", stem, wished, number, wished + stem);
    }
}

void output_drain(struct buffer *buffer, FILE *stream)
{
    if (buffer->size)
        fwrite(buffer->data, 1, buffer->size, stream);
    buffer->size = 0;
}
