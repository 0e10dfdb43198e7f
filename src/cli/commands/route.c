#include "base/text.h"
#include "cli/console.h"
#include "cli/device_flags.h"

#include <netpgo/route.h>
#include <signal.h>
#include <strings.h>

#define DEFAULT_WEBSOCKET "ws://127.0.0.1:8088/diagnostics"

static const struct flag FLAGS[] = {
    {"--ipc-server -ipcs", "PATH", "the socket that tools connect to (default: found by our pid)"},
    {"--ipc-client -ipcc", "PATH", "the socket that a tool listens on: its --diagnostic-port"},
    {"--tcp-server -tcps", "HOST:PORT", "where the app connects; * is every interface"},
    {"--tcp-client -tcpc", "HOST:PORT", "where the app listens"},
    {"--web-socket -ws", "URL", "where a browser app connects (default: " DEFAULT_WEBSOCKET ")"},
    {"--allow-origin", "ORIGIN", "let in pages from beyond this machine; * for any", FLAG_REPEATS},
    {"--forward-port -fp", "Android|iOS", "carry the TCP port over adb or usbmuxd"},
    DEVICE_FLAGS,
    {"--runtime-timeout -rt", "SECONDS", "end after so long without an app"},
    {"--info -i", NULL, "say what to set on the device, and how to attach"},
    {"--verbose -v", "LEVEL", "none, critical, error, warning, info (default), debug or trace"},
    {"--block-signals -bsig", "LIST", "ignore these of SIGINT;SIGQUIT;SIGTERM"},
    {"--parentprocess", "PID:NAME", "set by dotnet-trace when it starts the router itself"},
    {0},
};

/* The flags that say where each side is. A mode takes one for the tools and one for the app. */
static const char *const ADDRESS_FLAGS[] = {"--ipc-server", "--ipc-client", "--tcp-server",
                                            "--tcp-client", "--web-socket"};
enum side { IPC_SERVER, IPC_CLIENT, TCP_SERVER, TCP_CLIENT, WEB_SOCKET };

static const struct mode {
    const char *name;
    enum side tools, app;
    enum npgo_device_kind device;
} MODES[] = {
    {"client-server", IPC_CLIENT, TCP_SERVER},
    {"server-server", IPC_SERVER, TCP_SERVER},
    {"server-client", IPC_SERVER, TCP_CLIENT},
    {"client-client", IPC_CLIENT, TCP_CLIENT},
    {"server-websocket", IPC_SERVER, WEB_SOCKET},
    {"client-websocket", IPC_CLIENT, WEB_SOCKET},
    {"android", IPC_SERVER, TCP_SERVER, NPGO_DEVICE_ANDROID},
    {"android-emu", IPC_SERVER, TCP_SERVER, NPGO_DEVICE_ANDROID_EMULATOR},
    {"ios", IPC_SERVER, TCP_CLIENT, NPGO_DEVICE_IOS},
    {"ios-sim", IPC_SERVER, TCP_CLIENT, NPGO_DEVICE_IOS_SIMULATOR},
};

static npgo_error *find_mode(const char *name, const struct mode **mode)
{
    for (*mode = MODES; *mode < MODES + COUNT_OF(MODES); ++*mode)
        if (strcmp((*mode)->name, name) == 0)
            return NULL;
    return error_usage("unknown mode '%s'", name);
}

static npgo_error *read_addresses(const struct args *args, const struct mode *mode,
                                  struct npgo_route_options *options)
{
    const char **fields[] = {&options->ipc_listen, &options->ipc_connect, &options->tcp_listen,
                             &options->tcp_connect, &options->websocket_listen};
    for (enum side side = 0; side < COUNT_OF(fields); side++) {
        bool applies = side == mode->tools || side == mode->app;
        bool has_default = side == IPC_SERVER || side == WEB_SOCKET || mode->device;
        *fields[side] = args_text(args, ADDRESS_FLAGS[side]);
        if (*fields[side] && !applies)
            return error_usage("%s does not apply to %s", ADDRESS_FLAGS[side], mode->name);
        if (!*fields[side] && applies && !has_default)
            return error_usage("%s needs %s", mode->name, ADDRESS_FLAGS[side]);
    }
    struct strings origins = args_list(args, "--allow-origin");
    if (origins.count && mode->app != WEB_SOCKET)
        return error_usage("--allow-origin does not apply to %s", mode->name);
    options->allowed_origins = origins.items;
    if (mode->app == WEB_SOCKET && !options->websocket_listen)
        options->websocket_listen = DEFAULT_WEBSOCKET;
    return NULL;
}

static npgo_error *read_device(const struct args *args, const struct mode *mode,
                               struct npgo_device *device)
{
    int forwarded = -1;
    TRY(args_choice(args, "--forward-port", (const char *const[]){"Android", "iOS", NULL},
                    &forwarded));
    if (forwarded >= 0 && mode->device)
        return error_usage("--forward-port does not apply to %s", mode->name);
    TRY(device_flags_read(args, mode->device, device));
    if (forwarded >= 0)
        device->kind = forwarded ? NPGO_DEVICE_IOS : NPGO_DEVICE_ANDROID;
    return NULL;
}

static npgo_error *block_signals(const char *list, unsigned *triggers)
{
    static const struct {
        const char *name;
        int number;
        enum npgo_stop_trigger trigger;
    } SIGNALS[] = {{"SIGINT", SIGINT, NPGO_STOP_ON_SIGINT},
                   {"SIGQUIT", SIGQUIT, NPGO_STOP_ON_SIGQUIT},
                   {"SIGTERM", SIGTERM, NPGO_STOP_ON_SIGTERM}};
    AUTO_FREE char *copy = str_copy(list ? list : "");
    for (char *rest = copy; rest && *rest;) {
        const char *name = text_trim(strsep(&rest, ";,"));
        size_t i = 0;
        while (i < COUNT_OF(SIGNALS) && strcasecmp(name, SIGNALS[i].name) != 0)
            i++;
        if (i == COUNT_OF(SIGNALS))
            return error_usage("--block-signals takes SIGINT, SIGQUIT and SIGTERM, not '%s'", name);
        signal(SIGNALS[i].number, SIG_IGN);
        *triggers &= ~SIGNALS[i].trigger;
    }
    return NULL;
}

static npgo_error *read_log(const struct args *args, struct npgo_log *log)
{
    static const char *const LEVELS[] = {"none", "critical", "error", "warning",
                                         "info", "debug",    "trace", NULL};
    enum { WARNING = 3, INFO };
    int level = INFO;
    TRY(args_choice(args, "--verbose", LEVELS, &level));
    if (args_switch(args, "--info", false))
        level = MAX_OF(level, INFO);
    if (level >= WARNING)
        *log = console_log(NPGO_LOG_WARNING + (level - WARNING));
    return NULL;
}

static npgo_error *run(const struct args *args, int *status)
{
    (void)status;
    const struct mode *mode;
    struct npgo_log log = {0};
    int64_t timeout = 0;
    struct npgo_route_options options = {
        .command = args->command_line.items,
        .stop_triggers = NPGO_STOP_ON_SIGNALS | NPGO_STOP_ON_Q,
        .log = &log,
    };
    TRY(find_mode(args->operands.items[0], &mode));
    TRY(read_addresses(args, mode, &options));
    TRY(read_device(args, mode, &options.device));
    TRY(read_log(args, &log));
    TRY(args_integer(args, "--runtime-timeout", -1, INT32_MAX, &timeout));
    TRY(block_signals(args_text(args, "--block-signals"), &options.stop_triggers));
    options.runtime_timeout_seconds = (double)MAX_OF(timeout, 0); /* -1 is dsrouter's "never" */
    options.advise = args_switch(args, "--info", mode->device != NPGO_DEVICE_NONE);
    options.show_child_io = args->command_line.count && log_wants(&log, NPGO_LOG_DETAIL);
    if (options.show_child_io)
        options.stop_triggers &= ~NPGO_STOP_ON_Q;

    npgo_router *router;
    TRY(npgo_router_new(&options, &router));
    npgo_error *error = npgo_router_run(router);
    npgo_router_free(router);
    return error;
}

const struct command command_route = {
    .name = "route",
    .summary = "Bridge diagnostic tools and an app on a device or in a browser",
    .group = GROUP_RECORD,
    .stands_in_for = TOOL_DOTNET_DSROUTER,
    .operands = "MODE",
    .fewest_operands = 1,
    .most_operands = 1,
    .takes_command = true,
    .flags = FLAGS,
    .details = "Modes; the first word is the router's part towards tools, the second towards the "
               "app:\n"
               "  server-server      [-ipcs PATH] -tcps HOST:PORT\n"
               "  server-client      [-ipcs PATH] -tcpc HOST:PORT\n"
               "  client-server      -ipcc PATH -tcps HOST:PORT\n"
               "  client-client      -ipcc PATH -tcpc HOST:PORT\n"
               "  server-websocket   [-ipcs PATH] [-ws URL]\n"
               "  client-websocket   -ipcc PATH [-ws URL]\n"
               "  android            server-server on 127.0.0.1:9001, through adb reverse\n"
               "  android-emu        server-server on 127.0.0.1:9000\n"
               "  ios                server-client to port 9000, through usbmuxd\n"
               "  ios-sim            server-client to 127.0.0.1:9000\n\n"
               "Ctrl-C or q ends the router. 'netpgo collect --dsrouter' needs none.\n",
    .run = run,
};
