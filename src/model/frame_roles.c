#include "model/frame_roles.h"

#include "base/text.h"

/* Types by their start, and methods by any part, since generated stubs wrap a method's name. */
static const struct {
    const char *type, *method;
    enum frame_role role;
} ROLES[] = {
    {"System.Threading.Thread", "PollGC", ROLE_POLL},
    {"System.Runtime.InteropServices.GCHandle", "InternalGetBridgeWait", ROLE_BRIDGE},
    {"System.Runtime.InteropServices.Java", "WaitForGCBridgeFinish", ROLE_BRIDGE},
    {"Android.Runtime.", "WaitForBridgeProcessing", ROLE_BRIDGE},
    {"Android.Runtime.", "WaitForGCBridgeProcessing", ROLE_BRIDGE},
    {"System.Threading.Thread", "Sleep", ROLE_BLOCK},
    {"System.Threading.Thread", "Yield", ROLE_BLOCK},
    {"System.Threading.WaitHandle", "WaitOneNoCheck", ROLE_BLOCK},
    {"System.Threading.LowLevelLifoSemaphore", "WaitNative", ROLE_BLOCK},
    {"System.Threading.", "Wait", ROLE_WAIT},
    {"System.Threading.Thread", "Join", ROLE_WAIT},
    {"System.Threading.Monitor", "Enter", ROLE_WAIT},
    {"System.Threading.Lock", "Enter", ROLE_WAIT},
    {"System.Threading.LowLevel", "Acquire", ROLE_WAIT},
    {"System.GC", "WaitFor", ROLE_WAIT},
    {"System.Net.Sockets.SocketAsyncEngine", "EventLoop", ROLE_WAIT},
    {"Interop", "Wait", ROLE_WAIT},
    {"Interop", "GetQueuedCompletionStatus", ROLE_WAIT},
    {"Interop", "Poll", ROLE_WAIT},
    {"dynamicClass", "IL_STUB_PInvoke", ROLE_NAMELESS},
    {"", "[unknown", ROLE_NAMELESS},
};

enum frame_role model_frame_role(const struct model *model, uint32_t id)
{
    const struct model_method *method = model_method(model, id);
    const char *type = model_name(model, method->type_name);
    for (size_t i = 0; i < COUNT_OF(ROLES); i++)
        if (text_starts_with(type, ROLES[i].type) &&
            strstr(model_name(model, method->name), ROLES[i].method))
            return ROLES[i].role;
    return ROLE_PLAIN;
}
