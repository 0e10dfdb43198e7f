#include "diagnostics/child.h"

#include "base/file.h"
#include "base/vec.h"
#include "diagnostics/procfs.h"

#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { GRACE_SECONDS = 10, STATUS_OF_SIGNALS = 128 };

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

/* We collect the child, and not libuv, which would drop what it cost. */
static void on_some_exit(uv_signal_t *watcher, int signal)
{
    (void)signal;
#ifdef __APPLE__
    enum { BYTES_IN_RSS_UNIT = 1 };
#else
    enum { BYTES_IN_RSS_UNIT = 1024 };
#endif
    struct child *child = (struct child *)watcher;
    struct rusage usage;
    int status;
    if (child->exited || wait4(child->id, &status, WNOHANG, &usage) <= 0)
        return;
    child->exited = true;
    child->ended_at = uv_hrtime();
    child->status =
        WIFSIGNALED(status) ? STATUS_OF_SIGNALS + WTERMSIG(status) : WEXITSTATUS(status);
    child->processor_seconds = seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime);
    child->peak_bytes = (uint64_t)usage.ru_maxrss * BYTES_IN_RSS_UNIT;
}

static int spawn(struct reactor *reactor, const uv_process_options_t *options, struct child *child)
{
    uv_signal_init(&reactor->loop, &child->watcher);
    uv_signal_start(&child->watcher, on_some_exit, SIGCHLD);
    uv_process_t *process = NEW(uv_process_t);
    child->started_at = uv_hrtime();
    int status = uv_spawn(&reactor->loop, process, options);
    child->id = process->pid;
    uv_close((uv_handle_t *)process, reactor_free_handle);
    return status;
}

static bool is_set_by(const char *const *settings, const char *entry)
{
    size_t name_size = strcspn(entry, "=") + 1;
    for (; settings && *settings; settings++)
        if (strncmp(*settings, entry, name_size) == 0)
            return true;
    return false;
}

static char **merge_environment(const char *const *settings)
{
    string_vec merged = {0};
    for (char **entry = environ; *entry; entry++)
        if (!is_set_by(settings, *entry))
            vec_push(&merged, *entry);
    for (; settings && *settings; settings++)
        if (!is_set_by(settings + 1, *settings))
            vec_push(&merged, (char *)*settings);
    vec_push(&merged, NULL);
    return merged.items;
}

static uv_stdio_container_t stream_from(int descriptor)
{
    return (uv_stdio_container_t){descriptor < 0 ? UV_IGNORE : UV_INHERIT_FD,
                                  .data.fd = descriptor};
}

/* Leaves `descriptor` alone if there is no path. */
static npgo_error *open_stream(const char *path, int flags, int *descriptor)
{
    if (!path)
        return NULL;
    AUTO(uv_fs_req_cleanup) uv_fs_t request;
    *descriptor = uv_fs_open(NULL, &request, path, flags, S_IRUSR | S_IWUSR, NULL);
    return *descriptor < 0 ? error_new("%s: cannot open: %s", path, uv_strerror(*descriptor))
                           : NULL;
}

npgo_error *child_start(struct reactor *reactor, const struct child_plan *plan,
                        struct child **child)
{
    AUTO(file_close) int input = -1, output = -1;
    TRY(open_stream(plan->input_file, UV_FS_O_RDONLY, &input));
    TRY(open_stream(plan->output_file, UV_FS_O_WRONLY | UV_FS_O_CREAT | UV_FS_O_TRUNC, &output));
    int silent_input[2] = {-1, -1};
    if (plan->io == CHILD_HIDDEN && !plan->input_file)
        uv_pipe(silent_input, 0, 0);
    bool shown = plan->io == CHILD_SHOWN;
    int capture = plan->io == CHILD_CAPTURED ? plan->capture : -1;
    uv_stdio_container_t streams[] = {stream_from(shown ? STDIN_FILENO : silent_input[0]),
                                      stream_from(shown ? STDOUT_FILENO : capture),
                                      stream_from(shown ? STDERR_FILENO : capture)};
    if (plan->input_file)
        streams[0] = stream_from(input);
    if (plan->output_file)
        streams[1] = streams[2] = stream_from(output);
    AUTO_FREE char **environment = merge_environment(plan->settings);
    uv_process_options_t options = {
        .file = plan->command[0],
        .args = (char **)plan->command,
        .env = environment,
        .cwd = plan->working_folder,
        .flags = UV_PROCESS_DETACHED,
        .stdio_count = COUNT_OF(streams),
        .stdio = streams,
    };
    AUTO(child_close) struct child *started = NEW(struct child);
    started->input = silent_input[1];
    int status = spawn(reactor, &options, started);
    file_close(&silent_input[0]);
    if (status < 0)
        return error_system(-status, "cannot start %s", plan->command[0]);
    *child = TAKE(started);
    return NULL;
}

bool child_group_lives(const struct child *child)
{
    /* kill also counts zombies, which in a container nobody may ever collect. */
    int group = child->id;
    return !child->exited || (kill(-group, 0) == 0 && procfs_group_lives(group));
}

void child_kill(struct child *child)
{
    kill(-child->id, SIGKILL);
}

bool child_end(struct child *child, struct reactor *reactor)
{
    if (!child_group_lives(child))
        return true;
    if (!child->kill_at) {
        kill(-child->id, SIGTERM);
        child->kill_at = reactor_now(reactor) + SECONDS(GRACE_SECONDS);
        child->stops_before = reactor->stop_requests;
    }
    if (reactor_now(reactor) < child->kill_at && reactor->stop_requests == child->stops_before)
        return false;
    log_write(reactor->log, NPGO_LOG_WARNING, "process %d did not end on SIGTERM; killing it",
              child->id);
    child_kill(child);
    while (!child->exited)
        reactor_turn(reactor);
    return true;
}

void child_close(struct child **child)
{
    struct child *closing = TAKE(*child);
    if (!closing)
        return;
    file_close(&closing->input);
    uv_close((uv_handle_t *)&closing->watcher, reactor_free_handle);
}
