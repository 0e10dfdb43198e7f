#include "diagnostics/usbmux.h"

#include "diagnostics/host.h"

#include <strings.h>
#include <usbmuxd.h>

/* A device that is also on Wi-Fi is listed twice; the cable is faster. */
static npgo_error *choose_device(const usbmuxd_device_info_t *devices, int count,
                                 const char *device_id, uint32_t *handle)
{
    const usbmuxd_device_info_t *chosen = NULL;
    for (const usbmuxd_device_info_t *device = devices; device < devices + count; device++) {
        if (device_id && strcasecmp(device->udid, device_id) != 0)
            continue;
        bool by_cable = device->conn_type == CONNECTION_TYPE_USB;
        if (chosen && by_cable && chosen->conn_type == CONNECTION_TYPE_USB)
            return error_new("several devices are plugged in. Choose with --device %s or "
                             "--device %s",
                             chosen->udid, device->udid);
        if (!chosen || by_cable)
            chosen = device;
    }
    if (!chosen)
        return error_new(
            "usbmuxd sees no device%s%s. Plug it in, unlock it and trust this computer",
            device_id ? " " : "", device_id ? device_id : "");
    *handle = chosen->handle;
    return NULL;
}

npgo_error *usbmux_connect(const char *device_id, uint16_t port, int *descriptor)
{
    usbmuxd_device_info_t *devices = NULL;
    int count = usbmuxd_get_device_list(&devices);
    if (count < 0)
        return error_new("usbmuxd does not answer. %s",
                         HOST.system == HOST_WINDOWS ? "It comes with Apple Devices and iTunes"
                                                     : "Install and start it");
    uint32_t handle = 0;
    npgo_error *error = choose_device(devices, count, device_id, &handle);
    usbmuxd_device_list_free(&devices);
    TRY(error);
    *descriptor = usbmuxd_connect(handle, port);
    if (*descriptor < 0)
        return error_new("usbmuxd reached the device, which refused the connection. The app is not "
                         "running, or was not built to listen on port %u",
                         port);
    host_hide_socket(*descriptor);
    return NULL;
}
