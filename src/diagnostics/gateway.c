#include "diagnostics/gateway.h"

static const struct device_defaults {
    const char *listen, *connect;
    const char *host; /* the address that the app is given */
} DEVICES[] = {
    [NPGO_DEVICE_ANDROID] = {.listen = "127.0.0.1:9001", .host = "127.0.0.1"},
    [NPGO_DEVICE_ANDROID_EMULATOR] = {.listen = "127.0.0.1:9000", .host = "10.0.2.2"},
    [NPGO_DEVICE_IOS] = {.connect = "127.0.0.1:9000", .host = "127.0.0.1"},
    [NPGO_DEVICE_IOS_SIMULATOR] = {.connect = "127.0.0.1:9000", .host = "127.0.0.1"},
};

static npgo_error *check_device(const struct gateway *gateway)
{
    const struct npgo_device *device = &gateway->device;
    if (device->kind == NPGO_DEVICE_IOS && gateway->listens)
        return error_usage("an iOS device cannot connect out through its cable. Have the app "
                           "listen, and connect to it");
    if (device->kind == NPGO_DEVICE_ANDROID_EMULATOR && !gateway->listens)
        return error_usage("an emulator's own ports are reached only through adb. Use android");
    if (device->id && !gateway->through_adb && device->kind != NPGO_DEVICE_IOS)
        return error_usage("--device applies only to an Android or iOS device on a cable");
    if (device->port && !gateway->through_adb)
        return error_usage("--device-port applies only to forwarding through adb");
    if (!gateway->listens && !address_port(&gateway->address))
        return error_usage("cannot connect to port 0");
    return NULL;
}

npgo_error *gateway_plan_tcp(struct gateway *gateway, const char *listen, const char *connect,
                             const struct npgo_device *device)
{
    if ((size_t)device->kind >= COUNT_OF(DEVICES))
        return error_usage("unknown kind of device %d", device->kind);
    if (!listen && !connect) {
        listen = DEVICES[device->kind].listen;
        connect = DEVICES[device->kind].connect;
    }
    gateway->listens = listen != NULL;
    gateway->device = *device;
    gateway->through_adb = device->kind == NPGO_DEVICE_ANDROID;
    TRY(address_parse_tcp(&gateway->address, listen ? listen : connect));
    if (device->kind == NPGO_DEVICE_IOS) {
        gateway->address.kind = ADDRESS_USBMUX;
        gateway->address.device_id = device->id;
    }
    return check_device(gateway);
}

static uint16_t port_in_app(const struct gateway *gateway)
{
    uint16_t local = address_port(&gateway->address);
    if (!gateway->through_adb)
        return local;
    return gateway->device.port ? gateway->device.port : local - 1;
}

npgo_error *gateway_open(struct gateway *gateway, struct reactor *reactor)
{
    gateway->reactor = reactor;
    if (gateway->listens) {
        TRY(lobby_open(&gateway->lobby, reactor, &gateway->address, gateway->allowed_origins));
        gateway->address = gateway->lobby.listener->address;
    }
    if (!gateway->through_adb)
        return NULL;
    struct adb_plan plan = {gateway->listens, address_port(&gateway->address), port_in_app(gateway),
                            gateway->device.id};
    return adb_map(reactor, &plan, &gateway->adb);
}

void gateway_close(struct gateway *gateway)
{
    lobby_close(&gateway->lobby);
    adb_unmap(&gateway->adb);
}

void gateway_update(struct gateway *gateway)
{
    if (gateway->lobby.listener)
        lobby_update(&gateway->lobby);
    if (gateway->adb)
        adb_update(gateway->adb);
}

static char *address_in_app(const struct gateway *gateway)
{
    const char *host = DEVICES[gateway->device.kind].host;
    if (host)
        return str_format("%s:%u", host, port_in_app(gateway));
    return gateway->address.kind == ADDRESS_LOCAL ? host_port_for_app(gateway->address.path)
                                                  : str_copy(address_text(&gateway->address).text);
}

static const char *role_of_app(const struct gateway *gateway)
{
    return gateway->listens ? "connect" : "listen";
}

char *gateway_setting(const struct gateway *gateway, bool suspend)
{
    AUTO_FREE char *address = address_in_app(gateway);
    return str_format("%s,%s,%s", address, suspend ? "suspend" : "nosuspend", role_of_app(gateway));
}

void gateway_advise(const struct gateway *gateway)
{
    const struct npgo_log *log = gateway->reactor->log;
    const char *host = DEVICES[gateway->device.kind].host;
    AUTO_FREE char *setting = gateway_setting(gateway, true);
    log_write(log, NPGO_LOG_INFO, "Start the app with DOTNET_DiagnosticPorts=%s", setting);
    if (host)
        log_write(log, NPGO_LOG_INFO,
                  "  dotnet build -t:Run -c Release -p:DiagnosticAddress=%s -p:DiagnosticPort=%u "
                  "-p:DiagnosticSuspend=true -p:DiagnosticListenMode=%s",
                  host, port_in_app(gateway), role_of_app(gateway));
    log_write(
        log, NPGO_LOG_INFO,
        gateway->address.kind == ADDRESS_WEBSOCKET
            ? "  A browser's runtime ignores suspend. To record start-up, pause the page "
              "between dotnet.create() and runMain() until the tool is recording."
            : "  It then waits for a tool, which sees its start-up; with nosuspend it does not.");
}

npgo_error *gateway_absence(const struct gateway *gateway, const struct dial *dial)
{
    struct address_text address = address_text(&gateway->address);
    AUTO_FREE char *setting = gateway_setting(gateway, true);
    if (gateway->listens)
        return error_new("no app has connected to %s. It must start with DOTNET_DiagnosticPorts=%s"
                         "%s",
                         address.text, setting,
                         gateway->device.kind ? " and be built with -p:EnableDiagnostics=true"
                                              : "");
    if (!dial->failure)
        return error_new("%s does not answer. Check the address, and any firewall in between",
                         address.text);
    bool says_what_to_do = gateway->address.kind == ADDRESS_USBMUX || gateway->through_adb;
    return error_new("cannot connect to %s: %s%s", address.text, npgo_error_message(dial->failure),
                     says_what_to_do ? "" : ". The app, or its router, is not listening there");
}

npgo_error *gateway_hang_up(const struct gateway *gateway)
{
    if (gateway->through_adb && !gateway->listens)
        return error_new("adb closed the connection before any reply. The app is not running, or "
                         "was not built to listen on port %u",
                         port_in_app(gateway));
    return error_new("the peer at %s closed the connection before replying. The app has exited, "
                     "or a forwarder in between found no app to connect to",
                     address_text(&gateway->address).text);
}
