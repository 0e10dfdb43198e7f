#include "diagnostics/recording.h"

#include "base/file.h"
#include "base/output.h"

#include <errno.h>
#include <strings.h>
#include <unistd.h>

static bool is_standard_output(const char *path)
{
    return strcmp(path, "-") == 0;
}

npgo_error *recording_prepare(struct recording *recording, const char *path, bool replaces)
{
    *recording = (struct recording){str_copy(path), replaces, .descriptor = -1};
    recording->reader = nettrace_new(&recording->stream);
    if (is_standard_output(path))
        return host_is_terminal(STDOUT_FILENO)
                   ? error_usage("a trace is not text. Redirect standard output")
                   : NULL;
    if (file_is_folder(path) && replaces)
        return error_system(EISDIR, "%s: cannot write", path);
    AUTO_FREE char *folder = path_folder(path);
    bool overwrites = replaces && file_exists(path);
    bool is_null = strcmp(path, HOST.null_device) == 0;
    if (!is_null && host_access(overwrites ? path : folder, W_OK) != 0)
        return error_system(errno, "%s: cannot write", path);
    return NULL;
}

static int open_file(struct recording *recording)
{
    if (is_standard_output(recording->path))
        return host_duplicate(STDOUT_FILENO);
    if (recording->replaces)
        return host_open(recording->path, O_WRONLY | O_CREAT | O_TRUNC, 0666);
    const char *dot = strrchr(path_name(recording->path), '.');
    return output_create_numbered(&recording->path, dot ? strlen(dot) : 0);
}

npgo_error *recording_append(struct recording *recording, struct bytes bytes)
{
    if (recording->descriptor < 0 && (recording->descriptor = open_file(recording)) < 0)
        return error_system(errno, "%s: cannot write", recording->path);
    for (size_t done = 0; done < bytes.size;) {
        ssize_t written = write(recording->descriptor, bytes.data + done, bytes.size - done);
        if (written < 0 && errno != EINTR)
            return error_system(errno, "%s: cannot write", recording->path);
        done += (size_t)MAX_OF(written, 0);
    }
    recording->bytes += bytes.size;
    if (!recording->unreadable)
        recording->unreadable = nettrace_feed(recording->reader, bytes);
    return NULL;
}

npgo_error *recording_finish(struct recording *recording)
{
    if (!recording->unreadable)
        recording->unreadable = nettrace_finish(recording->reader);
    int status = close(recording->descriptor);
    recording->descriptor = -1;
    return status == 0 ? NULL : error_system(errno, "%s: cannot write", recording->path);
}

bool recording_is_whole(const struct recording *recording)
{
    return nettrace_is_complete(recording->reader);
}

uint64_t recording_events_of(const struct recording *recording, const char *provider)
{
    uint64_t count = 0;
    VEC_EACH (type, &recording->stream.types)
        if (strcasecmp((*type)->provider, provider) == 0)
            count += (*type)->count;
    return count;
}

void recording_free(struct recording *recording)
{
    if (!recording->path)
        return;
    file_close(&recording->descriptor);
    nettrace_free(recording->reader);
    event_stream_free(&recording->stream);
    npgo_error_free(recording->unreadable);
    free(recording->path);
}
