#include "diagnostics/target.h"

#include "base/file.h"
#include "base/text.h"
#include "diagnostics/processes.h"

#include <inttypes.h>
#include <strings.h>

/* How long the port stays open for runtimes that are on their way to it. */
enum { LINGER_SECONDS = 2 };

#define PORTS_VARIABLE "DOTNET_DiagnosticPorts"

static npgo_error *plan_attach(struct target *target)
{
    const struct npgo_collect_options *options = target->options;
    AUTO(process_free) struct npgo_live_process process = {0};
    TRY(options->process_name ? process_find_by_name(options->process_name, &process)
                              : process_find_by_id(options->process_id, &process));
    target->name = str_copy(process.is_router ? "device" : process.name);
    target->must_exist = true;
    target->process = process.is_router || !process.path || !*process.path ? 0 : process.id;
    return address_of_found_file(&target->gateway.address, process.socket, &target->shortcut);
}

static npgo_error *plan_launch(struct target *target)
{
    AUTO_FREE char *name = str_format("netpgo-%d-%08x", uv_os_getpid(), (unsigned)uv_hrtime());
    AUTO_FREE char *path = NULL;
    TRY(host_place_port(name, &path));
    target->name = str_copy(path_name(target->options->command[0]));
    target->gateway.listens = true;
    return address_of_file(&target->gateway.address, path);
}

static npgo_error *plan_port(struct target *target)
{
    AUTO_FREE char *copy = str_copy(target->options->diagnostic_port);
    char *role = copy;
    const char *path = strsep(&role, ",");
    role = role ? text_trim(role) : "listen";
    target->gateway.listens = strcasecmp(role, "listen") == 0;
    if (!target->gateway.listens && strcasecmp(role, "connect") != 0)
        return error_usage("a diagnostic port is PATH, PATH,listen or PATH,connect; not '%s'",
                           target->options->diagnostic_port);
    target->name = str_copy(path_name(path));
    return address_parse_local(&target->gateway.address, path);
}

npgo_error *target_plan(struct target *target, const struct npgo_collect_options *options)
{
    target->options = options;
    target->shortcut = -1;
    const struct npgo_device *device = &options->device;
    bool attaches = options->process_id || options->process_name;
    bool remote = options->tcp_listen || options->tcp_connect || device->kind;
    int ways = !!options->process_id + !!options->process_name + !!options->command +
               !!options->diagnostic_port + remote + (options->tcp_listen && options->tcp_connect);
    if (ways != 1 || (options->command && !options->command[0]))
        return error_usage("say what to trace with exactly one of --process-id, --name, "
                           "--diagnostic-port, --tcp-listen, --tcp-connect, --dsrouter, or a "
                           "command after --");
    if (options->show_child_io && !options->command)
        return error_usage("--show-child-io applies only to a command after --");
    if ((device->id || device->port) && !device->kind)
        return error_usage("--device and --device-port need --dsrouter");
    if (attaches)
        return plan_attach(target);
    if (!remote)
        return options->command ? plan_launch(target) : plan_port(target);
    target->name = str_copy("device");
    return gateway_plan_tcp(&target->gateway, options->tcp_listen, options->tcp_connect, device);
}

static npgo_error *launch(struct target *target, const char *const *settings)
{
    const struct npgo_collect_options *options = target->options;
    const char *other_ports = getenv(PORTS_VARIABLE);
    bool keeps_others = other_ports && *other_ports;
    AUTO_FREE char *ours = gateway_setting(&target->gateway, true);
    AUTO_FREE char *ports = str_format(PORTS_VARIABLE "=%s%s%s", keeps_others ? other_ports : "",
                                       keeps_others ? ";" : "", ours);
    AUTO_VEC VEC(const char *) all = {0};
    for (; settings && *settings; settings++)
        vec_push(&all, *settings);
    for (const char *const *setting = options->environment; setting && *setting; setting++)
        vec_push(&all, *setting);
    vec_push(&all, ports);
    vec_push(&all, NULL);
    struct child_plan plan = {options->command,
                              all.items,
                              options->show_child_io ? CHILD_SHOWN : CHILD_HIDDEN,
                              .input_file = options->child_input,
                              .output_file = options->child_output,
                              .working_folder = options->working_folder};
    return child_start(target->gateway.reactor, &plan, &target->app);
}

void target_write_disinherit(struct buffer *request)
{
    ipc_write_set_environment(request, PORTS_VARIABLE, getenv(PORTS_VARIABLE));
}

npgo_error *target_open(struct target *target, struct reactor *reactor, const char *const *settings)
{
    struct gateway *gateway = &target->gateway;
    TRY(gateway_open(gateway, reactor));
    if (target->options->command)
        return launch(target, settings);
    if (gateway->listens)
        log_write(reactor->log, NPGO_LOG_INFO, "Waiting for an app on %s",
                  address_text(&gateway->address).text);
    if (gateway->listens || gateway->device.kind)
        gateway_advise(gateway);
    return NULL;
}

void target_turn(struct target *target)
{
    struct lobby *lobby = &target->gateway.lobby;
    reactor_turn(target->gateway.reactor);
    gateway_update(&target->gateway);
    if (!target->identified && lobby->visitors.count) {
        target->identity = lobby->visitors.items[0].identity;
        target->identified = true;
    }
    if (target->settled)
        lobby_resume_others(lobby, &target->identity);
}

/* A router may hand over the connection of an app that has since been restarted, before it learns
 * of that. A runtime that comes back only to hang up again is not dead, and is an error. */
static bool proved_dead(const struct target *target, const struct call *call)
{
    if (!target->identified || target->settled || target->app ||
        ipc_same_runtime(&target->identity, &target->passed_over))
        return false;
    return call->failure || (!call->link && !lobby_has(&target->gateway.lobby, &target->identity));
}

bool target_poll(struct target *target, struct call *call)
{
    bool is_over = call_poll(call, &target->gateway, &target->identity);
    if (!proved_dead(target, call))
        return is_over;
    log_write(target->options->log, NPGO_LOG_WARNING,
              "process %" PRIu64 " left before replying. Waiting for the next app",
              target->identity.process_id);
    lobby_forget(&target->gateway.lobby, &target->identity);
    target->passed_over = target->identity;
    target->identified = false;
    link_close(&call->link);
    npgo_error_free(TAKE(call->failure));
    return false;
}

npgo_error *target_check(const struct target *target, const struct call *call)
{
    if (target->must_exist && call->dial.failure)
        return error_new("cannot connect to %s: %s. The process has just exited, or is another "
                         "user's",
                         address_text(&target->gateway.address).text,
                         npgo_error_message(call->dial.failure));
    bool app_is_gone = target->app && !child_group_lives(target->app);
    if (target->identified && !call->link &&
        (app_is_gone || !lobby_has(&target->gateway.lobby, &target->identity)))
        return error_new("process %" PRIu64 " connected, and left before the session began",
                         target->identity.process_id);
    if (app_is_gone && !target->identified)
        return error_new("%s exited with status %d, and no .NET runtime connected. Launching takes "
                         ".NET 5 or later with diagnostics enabled%s",
                         target->name, target->app->status,
                         target->options->show_child_io ? ""
                                                        : "; --show-child-io shows its output");
    return NULL;
}

npgo_error *target_absence(const struct target *target, const struct call *call)
{
    if (call->link || target->identified)
        return error_new("%s has not answered. The app may be frozen or in the background; behind "
                         "a router, it may not have connected yet",
                         address_text(&target->gateway.address).text);
    if (target->app)
        return error_new("no .NET runtime in %s has connected. Launching takes .NET 5 or later "
                         "with diagnostics enabled; attach to .NET Core 3.1 with --process-id",
                         target->name);
    return gateway_absence(&target->gateway, &call->dial);
}

void target_end_app(struct target *target)
{
    while (target->app && !child_end(target->app, target->gateway.reactor))
        target_turn(target);
}

/* What the app left running inherited our port, and would wait for it for ever once it closed. */
static bool may_have_visitors(const struct target *target)
{
    return lobby_is_busy(&target->gateway.lobby) || (target->app && child_group_lives(target->app));
}

void target_close(struct target *target, bool resume)
{
    struct reactor *reactor = target->gateway.reactor;
    struct lobby *lobby = &target->gateway.lobby;
    uint64_t deadline = reactor_now(reactor) + SECONDS(LINGER_SECONDS);
    while (reactor_now(reactor) < deadline) {
        if (resume)
            lobby_resume_others(lobby, NULL);
        if (!may_have_visitors(target) && !(resume && lobby_holds_back(lobby)))
            break;
        target_turn(target);
    }
    child_close(&target->app);
    gateway_close(&target->gateway);
}

void target_free(struct target *target)
{
    if (target->options)
        file_close(&target->shortcut);
    free(target->name);
}
