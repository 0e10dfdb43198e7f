#include "diagnostics/reactor.h"

#include "base/file.h"
#include "diagnostics/host.h"

#include <unistd.h>

enum {
    TICK_MS = 50,
    /* A wrapper such as timeout passes one signal on twice: to its child, then to its group. */
    SIGNAL_ECHO_MS = 1000,
};

static void on_signal(uv_signal_t *handle, int number)
{
    (void)number;
    struct reactor *reactor = handle->loop->data;
    if (reactor->last_signal && reactor_now(reactor) - reactor->last_signal < SIGNAL_ECHO_MS)
        return;
    reactor->last_signal = reactor_now(reactor);
    reactor_request_stop(reactor);
}

static void read_keys(struct reactor *reactor)
{
    char keys[64] = "";
    if (host_read_keys(keys, sizeof keys - 1) < 0) {
        reactor->stop_keys = NULL;
    } else if (strpbrk(keys, reactor->stop_keys)) {
        reactor->stop_keys = NULL;
        reactor_request_stop(reactor);
    }
}

static void on_tick(uv_timer_t *tick)
{
    struct reactor *reactor = tick->loop->data;
    if (reactor->stop_keys)
        read_keys(reactor);
    uv_stop(tick->loop);
}

static void watch_triggers(struct reactor *reactor, unsigned triggers)
{
    static const int SIGNALS[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP}; /* in their bits' order */
    for (size_t i = 0; i < COUNT_OF(SIGNALS); i++) {
        uv_signal_init(&reactor->loop, &reactor->signals[i]);
        if (triggers & 1U << i && !(SIGNALS[i] == SIGHUP && host_ignores_signal(SIGHUP)))
            uv_signal_start(&reactor->signals[i], on_signal, SIGNALS[i]);
    }
    uv_handle_type input = uv_guess_handle(STDIN_FILENO);
    if (triggers & NPGO_STOP_ON_ENTER && input == UV_TTY)
        reactor->stop_keys = "\r\n";
    if (triggers & NPGO_STOP_ON_Q && input != UV_FILE)
        reactor->stop_keys = "qQ";
}

npgo_error *reactor_open(struct reactor *reactor, unsigned triggers, const struct npgo_log *log)
{
    file_fill_closed_streams();
    int status = uv_loop_init(&reactor->loop);
    if (status < 0)
        return error_system(host_errno(status), "cannot start an event loop");
    reactor->loop.data = reactor;
    reactor->log = log;
    uv_timer_init(&reactor->loop, &reactor->tick);
    uv_timer_start(&reactor->tick, on_tick, TICK_MS, TICK_MS);
    watch_triggers(reactor, triggers);
    reactor->blocked_sigpipe = host_hold_sigpipe();
    return NULL;
}

void reactor_close(struct reactor *reactor)
{
    uv_close((uv_handle_t *)&reactor->tick, NULL);
    for (size_t i = 0; i < COUNT_OF(reactor->signals); i++)
        uv_close((uv_handle_t *)&reactor->signals[i], NULL);
    uv_run(&reactor->loop, UV_RUN_DEFAULT);
    uv_loop_close(&reactor->loop);
    if (reactor->blocked_sigpipe)
        host_release_sigpipe();
}

void reactor_turn(struct reactor *reactor)
{
    uv_run(&reactor->loop, UV_RUN_ONCE);
}

uint64_t reactor_now(const struct reactor *reactor)
{
    return uv_now(&reactor->loop) + 1;
}

void reactor_request_stop(struct reactor *reactor)
{
    atomic_fetch_add(&reactor->stop_requests, 1);
}

void reactor_free_handle(uv_handle_t *handle)
{
    free(handle);
}
