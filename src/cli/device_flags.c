#include "cli/device_flags.h"

/* What apps are built with, whichever port is chosen on this machine. */
enum { USUAL_ANDROID_PORT = 9000 };

const char *const DEVICE_NAMES[] = {"android", "android-emu", "ios", "ios-sim", NULL};

npgo_error *device_flags_read(const struct args *args, enum npgo_device_kind kind,
                              struct npgo_device *device)
{
    int64_t port = kind == NPGO_DEVICE_ANDROID ? USUAL_ANDROID_PORT : 0;
    TRY(args_integer(args, "--device-port", 1, UINT16_MAX, &port));
    *device = (struct npgo_device){kind, args_text(args, "--device"), (uint16_t)port};
    return NULL;
}
