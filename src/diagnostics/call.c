#include "diagnostics/call.h"

static void send_request(struct call *call, struct gateway *gateway,
                         const struct ipc_identity *runtime)
{
    call->link = gateway->listens ? lobby_take(&gateway->lobby, runtime)
                                  : dial_poll(&call->dial, gateway->reactor, &gateway->address);
    if (call->link)
        link_write(call->link, buffer_bytes(&call->request));
}

static void read_reply(struct call *call, struct gateway *gateway)
{
    enum ipc_reading reading = ipc_read_reply(buffer_bytes(&call->link->input), &call->reply);
    if (reading == IPC_WHOLE) {
        call->answered = true;
    } else if (reading == IPC_FOREIGN) {
        call->failure = error_new("the peer at %s does not speak the diagnostics protocol. "
                                  "Check the address",
                                  address_text(&gateway->address).text);
    } else if (call->link->input_ended && gateway->through_adb && !gateway->listens) {
        /* This is how adb says "connection refused": it accepts first, and asks the device then. */
        link_close(&call->link);
        dial_fail(&call->dial, gateway->reactor, gateway_hang_up(gateway));
    } else if (call->link->input_ended) {
        call->failure = gateway_hang_up(gateway);
    }
}

bool call_poll(struct call *call, struct gateway *gateway, const struct ipc_identity *runtime)
{
    if (!call->link)
        send_request(call, gateway, runtime);
    if (call->link && !call->answered && !call->failure)
        read_reply(call, gateway);
    return call->answered || call->failure;
}

void call_reset(struct call *call)
{
    buffer_free(&call->request);
    dial_reset(&call->dial);
    link_close(&call->link);
    npgo_error_free(call->failure);
    *call = (struct call){0};
}
