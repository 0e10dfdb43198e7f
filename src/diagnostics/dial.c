#include "diagnostics/dial.h"

#include "diagnostics/usbmux.h"

enum { RETRY_MS = 100 };

/* libusbmuxd blocks, so it runs on a worker, which may outlive the dial. */
struct usbmux_attempt {
    uv_work_t work;
    struct address address;
    int descriptor;
    npgo_error *failure;
    bool finished, disowned;
};

static void usbmux_attempt_free(struct usbmux_attempt *attempt)
{
    host_close_socket(&attempt->descriptor);
    npgo_error_free(attempt->failure);
    free(attempt);
}

static void run_usbmux(uv_work_t *work)
{
    struct usbmux_attempt *attempt = (struct usbmux_attempt *)work;
    const struct address *address = &attempt->address;
    attempt->failure =
        usbmux_connect(address->device_id, address_port(address), &attempt->descriptor);
}

static void on_usbmux_finished(uv_work_t *work, int status)
{
    (void)status;
    struct usbmux_attempt *attempt = (struct usbmux_attempt *)work;
    attempt->finished = true;
    if (attempt->disowned)
        usbmux_attempt_free(attempt);
}

static void start_attempt(struct dial *dial, struct reactor *reactor, const struct address *address)
{
    if (address->kind != ADDRESS_USBMUX) {
        dial->attempt = link_connect(reactor, address);
        return;
    }
    dial->usbmux = NEW(struct usbmux_attempt);
    *dial->usbmux = (struct usbmux_attempt){.address = *address, .descriptor = -1};
    uv_queue_work(&reactor->loop, &dial->usbmux->work, run_usbmux, on_usbmux_finished);
}

static void finish_usbmux(struct dial *dial, struct reactor *reactor)
{
    struct usbmux_attempt *attempt = TAKE(dial->usbmux);
    if (attempt->failure)
        dial_fail(dial, reactor, attempt->failure);
    else
        dial->attempt = link_adopt(reactor, attempt->descriptor);
    free(attempt);
}

struct link *dial_poll(struct dial *dial, struct reactor *reactor, const struct address *address)
{
    if (!dial->attempt && !dial->usbmux && reactor_now(reactor) >= dial->next_attempt)
        start_attempt(dial, reactor, address);
    if (dial->usbmux && dial->usbmux->finished)
        finish_usbmux(dial, reactor);
    if (!dial->attempt)
        return NULL;
    if (dial->attempt->connected)
        return TAKE(dial->attempt);
    if (dial->attempt->failure) {
        dial_fail(dial, reactor, TAKE(dial->attempt->failure));
        link_close(&dial->attempt);
    }
    return NULL;
}

void dial_fail(struct dial *dial, struct reactor *reactor, npgo_error *failure)
{
    npgo_error_free(dial->failure);
    dial->failure = failure;
    dial->next_attempt = reactor_now(reactor) + RETRY_MS;
}

void dial_reset(struct dial *dial)
{
    link_close(&dial->attempt);
    if (dial->usbmux && dial->usbmux->finished)
        usbmux_attempt_free(dial->usbmux);
    else if (dial->usbmux)
        dial->usbmux->disowned = true;
    npgo_error_free(dial->failure);
    *dial = (struct dial){0};
}
