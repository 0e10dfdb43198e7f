#include "diagnostics/child.h"

#include "base/file.h"

#include <strings.h>
#include <unistd.h>

enum { GRACE_SECONDS = 10 };

static bool is_set_by(const char *const *settings, const char *entry)
{
    size_t name_size = strcspn(entry, "=") + 1;
    for (; settings && *settings; settings++)
        if ((HOST.system == HOST_WINDOWS ? strncasecmp : strncmp)(*settings, entry, name_size) == 0)
            return true;
    return false;
}

static string_vec merge_environment(const char *const *settings)
{
    string_vec merged = {0};
    uv_env_item_t *ours;
    int count;
    if (uv_os_environ(&ours, &count) != 0)
        mem_exhausted();
    for (int i = 0; i < count; i++) {
        AUTO_FREE char *entry = str_format("%s=%s", ours[i].name, ours[i].value);
        if (!is_set_by(settings, entry))
            vec_push(&merged, TAKE(entry));
    }
    uv_os_free_environ(ours, count);
    for (; settings && *settings; settings++)
        if (!is_set_by(settings + 1, *settings))
            vec_push(&merged, str_copy(*settings));
    vec_push(&merged, NULL);
    return merged;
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
    *descriptor = host_open(path, flags, S_IRUSR | S_IWUSR);
    return *descriptor < 0 ? error_system(errno, "%s: cannot open", path) : NULL;
}

npgo_error *child_start(struct reactor *reactor, const struct child_plan *plan,
                        struct child **child)
{
    AUTO(file_close) int input = -1, output = -1;
    TRY(open_stream(plan->input_file, O_RDONLY, &input));
    TRY(open_stream(plan->output_file, O_WRONLY | O_CREAT | O_TRUNC, &output));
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
    AUTO(string_vec_free) string_vec environment = merge_environment(plan->settings);
    uv_process_options_t options = {
        .file = plan->command[0],
        .args = (char **)plan->command,
        .env = environment.items,
        .cwd = plan->working_folder,
        .stdio_count = COUNT_OF(streams),
        .stdio = streams,
    };
    AUTO(child_close) struct child *started = NEW(struct child);
    started->input = silent_input[1];
    started->may_leave_a_server = plan->io == CHILD_CAPTURED;
    started->started_at = uv_hrtime();
    int status = host_spawn(&reactor->loop, options, started);
    file_close(&silent_input[0]);
    if (status < 0)
        return error_system(host_errno(status), "cannot start %s", plan->command[0]);
    *child = TAKE(started);
    return NULL;
}

bool child_group_lives(const struct child *child)
{
    return !child->exited || host_group_lives(child);
}

void child_kill(struct child *child)
{
    host_end_group(child, true);
}

bool child_end(struct child *child, struct reactor *reactor)
{
    if (!child_group_lives(child))
        return true;
    if (!child->kill_at) {
        host_end_group(child, false);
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
    host_forget_group(closing);
    uv_close((uv_handle_t *)&closing->watcher, reactor_free_handle);
}
