/* The phone, emulator or simulator that an app runs on. A zeroed one means none of these. */
#ifndef NETPGO_DEVICE_H
#define NETPGO_DEVICE_H

#include <stdint.h>

/* Each kind has a default address, the one that dotnet-dsrouter uses. */
enum npgo_device_kind {
    NPGO_DEVICE_NONE,
    NPGO_DEVICE_ANDROID,          /* through adb; listen on 127.0.0.1:9001 */
    NPGO_DEVICE_ANDROID_EMULATOR, /* listen on 127.0.0.1:9000 */
    NPGO_DEVICE_IOS,              /* through usbmuxd; connect to port 9000 */
    NPGO_DEVICE_IOS_SIMULATOR,    /* connect to 127.0.0.1:9000 */
};

struct npgo_device {
    enum npgo_device_kind kind;
    const char *id; /* adb's serial number or the iOS UDID; NULL if there is only one device */
    uint16_t port;  /* the one that an Android app uses; 0 for the local port less one */
};

#endif
