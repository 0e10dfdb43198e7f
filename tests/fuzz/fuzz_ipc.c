/* Whatever a peer can send on a diagnostic connection, plain or inside a WebSocket. */
#include "fuzz.h"

#include "diagnostics/ipc.h"
#include "diagnostics/websocket.h"

static void read_messages(struct bytes input)
{
    struct ipc_reply reply;
    struct ipc_identity identity;
    ipc_read_advertise(input, &identity);
    if (ipc_read_reply(input, &reply) != IPC_WHOLE)
        return;
    ipc_read_session_id(&reply, &(uint64_t){0});
    ipc_read_process_info(&reply, &identity);
    ipc_failure_text(reply.failure);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_messages((struct bytes){data, size});
    struct websocket *websocket =
        websocket_new((struct websocket_rules){"/diagnostics", (const char *[]){NULL}});
    AUTO(buffer_free) struct buffer payload = {0}, wire = {0};
    if (succeeded(websocket_receive(websocket, (struct bytes){data, size / 2}, &payload, &wire)))
        succeeded(websocket_receive(websocket, (struct bytes){data + size / 2, size - size / 2},
                                    &payload, &wire));
    read_messages(buffer_bytes(&payload));
    websocket_free(websocket);
    return 0;
}
