/* Signals, the terminal and children, on Linux and macOS. */
#include "diagnostics/host.h"

#ifndef _WIN32
#include "diagnostics/child.h"

#include <sys/resource.h>
#include <sys/select.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STATUS_OF_SIGNALS = 128 };

/* Polled, because libuv would make the descriptor non-blocking for everyone who shares it. */
int host_read_keys(char *keys, size_t size)
{
    /* Not poll, which on macOS takes no terminal. */
    fd_set input;
    FD_ZERO(&input);
    FD_SET(STDIN_FILENO, &input);
    if (select(STDIN_FILENO + 1, &input, NULL, NULL, &(struct timeval){0}) <= 0 ||
        (isatty(STDIN_FILENO) && tcgetpgrp(STDIN_FILENO) != getpgrp()))
        return 0;
    ssize_t count = read(STDIN_FILENO, keys, size);
    return count > 0 ? (int)count : -1;
}

bool host_ignores_signal(int number)
{
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

static sigset_t only_sigpipe(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGPIPE);
    return set;
}

bool host_hold_sigpipe(void)
{
    sigset_t sigpipe = only_sigpipe(), before;
    pthread_sigmask(SIG_BLOCK, &sigpipe, &before);
    return !sigismember(&before, SIGPIPE);
}

void host_release_sigpipe(void)
{
    sigset_t sigpipe = only_sigpipe(), pending;
    for (int number; sigpending(&pending) == 0 && sigismember(&pending, SIGPIPE);)
        sigwait(&sigpipe, &number);
    pthread_sigmask(SIG_UNBLOCK, &sigpipe, NULL);
}

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

/* We reap the child ourselves, because libuv would discard its resource usage. */
static void on_some_exit(uv_signal_t *watcher, int signal)
{
    (void)signal;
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
    child->peak_bytes = (uint64_t)usage.ru_maxrss * (HOST.system == HOST_MACOS ? 1 : 1024);
}

int host_spawn(uv_loop_t *loop, uv_process_options_t options, struct child *child)
{
    uv_signal_init(loop, &child->watcher.signal);
    uv_signal_start(&child->watcher.signal, on_some_exit, SIGCHLD);
    options.flags = UV_PROCESS_DETACHED;
    uv_process_t *process = NEW(uv_process_t);
    int status = uv_spawn(loop, process, &options);
    child->id = process->pid;
    uv_close((uv_handle_t *)process, reactor_free_handle);
    return status;
}

bool host_group_lives(const struct child *child)
{
    return kill(-child->id, 0) == 0 && host_group_has_more_than_zombies(child->id);
}

void host_end_group(const struct child *child, bool kills)
{
    kill(-child->id, kills ? SIGKILL : SIGTERM);
}

void host_forget_group(struct child *child)
{
    (void)child;
}
#endif
