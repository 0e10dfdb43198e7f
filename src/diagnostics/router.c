/* The router pairs each connection of a tool with one of a runtime, as a route, and from then on
 * copies bytes both ways without looking at them.
 *
 * Either side may listen or connect, and the four cases differ only in how a route begins:
 *
 *   tool connects, runtime connects   the tool gets the runtime's idle connection
 *   tool connects, runtime listens    we connect to the runtime for it
 *   tool listens, runtime connects    we connect to the tool, and repeat the advertisement
 *   tool listens, runtime listens     we ask the runtime who it is, advertise that to the tool,
 *                                     and connect to the runtime once the tool has a command
 *
 * Read it from npgo_router_run. */
#include "diagnostics/call.h"
#include "diagnostics/child.h"
#include "diagnostics/runtime_sockets.h"

#include <inttypes.h>
#include <netpgo/route.h>
#include <unistd.h>

enum { HINT_SECONDS = 5 };

struct route {
    unsigned number;
    struct link *tool, *runtime; /* at least one; it carries bytes once it has both */
    struct ipc_identity identity;
    struct dial dial; /* for the missing link */
    uint64_t waiting_since;
    bool hinted;
};

struct npgo_router {
    struct npgo_route_options options;
    struct reactor reactor;
    struct gateway gateway;
    struct address tools_address;
    struct listener *tools; /* NULL if the tool listens */
    struct child *app;

    VEC(struct route) routes; /* oldest first */
    unsigned routes_begun;
    bool met_runtime;
    uint64_t runtime_seen_at;

    /* When both listen: the next route, before the tool has used it. */
    struct route offer;
    struct call introduction;
    bool advertised;
};

DEFINE_AUTO_PTR(npgo_router_free, npgo_router)

static npgo_error *plan_gateway(struct gateway *gateway, const struct npgo_route_options *options)
{
    const struct npgo_device *device = &options->device;
    int addresses = !!options->tcp_listen + !!options->tcp_connect + !!options->websocket_listen;
    if (addresses > 1 || (!addresses && !device->kind))
        return error_usage("a router needs exactly one address for the runtime");
    if (!options->websocket_listen)
        return gateway_plan_tcp(gateway, options->tcp_listen, options->tcp_connect, device);
    if (device->kind || device->id || device->port)
        return error_usage("a WebSocket cannot be forwarded to a device");
    gateway->listens = true;
    gateway->allowed_origins = options->allowed_origins;
    return address_parse_websocket(&gateway->address, options->websocket_listen);
}

npgo_error *npgo_router_new(const struct npgo_route_options *options, npgo_router **router)
{
    AUTO_PTR(npgo_router_free) npgo_router *made = NEW(npgo_router);
    made->options = *options;
    if (options->ipc_listen && options->ipc_connect)
        return error_usage("a router either listens for tools or connects to one");
    const char *path = options->ipc_listen ? options->ipc_listen : options->ipc_connect;
    AUTO_FREE char *by_id = runtime_socket_of_router();
    TRY(path ? address_parse_local(&made->tools_address, path)
             : address_of_file(&made->tools_address, by_id));
    TRY(plan_gateway(&made->gateway, options));
    *router = TAKE(made);
    return NULL;
}

static void begin_route(npgo_router *router, struct route route)
{
    route.number = ++router->routes_begun;
    route.waiting_since = reactor_now(&router->reactor);
    log_write(router->options.log, NPGO_LOG_DETAIL, "Route %u: opened by %s.", route.number,
              route.tool ? "a tool" : "a runtime");
    vec_push(&router->routes, route);
}

static void close_route(struct route *route)
{
    link_close(&route->tool);
    link_close(&route->runtime);
    dial_reset(&route->dial);
}

static void advertise(struct link *tool, const struct ipc_identity *identity)
{
    AUTO(buffer_free) struct buffer message = {0};
    ipc_write_advertise(&message, identity);
    link_write(tool, buffer_bytes(&message));
}

static void hint(npgo_router *router, struct route *route, npgo_error *absence)
{
    log_write(router->options.log, NPGO_LOG_INFO, "Still waiting: %s.",
              npgo_error_message(absence));
    npgo_error_free(absence);
    route->hinted = true;
}

static void introduce(npgo_router *router)
{
    struct call *call = &router->introduction;
    struct route *offer = &router->offer;
    if (!call->request.size)
        ipc_write_process_info(&call->request);
    if (!call_poll(call, &router->gateway, NULL)) {
        if (call->dial.failure && !offer->hinted)
            hint(router, offer, gateway_absence(&router->gateway, &call->dial));
        return;
    }
    if (call->answered && ipc_read_process_info(&call->reply, &offer->identity)) {
        advertise(offer->tool, &offer->identity);
        router->advertised = router->met_runtime = true;
        call_reset(call);
        return;
    }
    npgo_error *failure = call->failure ? TAKE(call->failure)
                                        : error_new("the runtime does not say who it is, which "
                                                    "takes .NET 5 or later");
    call_reset(call);
    dial_fail(&call->dial, &router->reactor, failure);
}

/* Plays a runtime that connects out: one idle connection to the tool, renewed once it is used. */
static void keep_offer_open(npgo_router *router)
{
    struct route *offer = &router->offer;
    if (offer->tool && router->advertised && offer->tool->input.size) {
        begin_route(router, (struct route){.tool = TAKE(offer->tool)});
    } else if (offer->tool && offer->tool->input_ended) {
        /* The next tool may meet another run of the app. */
        link_close(&offer->tool);
        call_reset(&router->introduction);
        dial_fail(&offer->dial, &router->reactor, NULL);
        router->advertised = offer->hinted = false;
    }
    if (!offer->tool) {
        offer->tool = dial_poll(&offer->dial, &router->reactor, &router->tools_address);
        if (offer->tool && router->advertised)
            advertise(offer->tool, &offer->identity);
        else if (offer->dial.failure)
            router->advertised = false;
        if (offer->tool)
            dial_reset(&offer->dial);
    }
    if (offer->tool && !router->advertised)
        introduce(router);
}

static void admit_connections(npgo_router *router)
{
    struct lobby *lobby = &router->gateway.lobby;
    if (router->tools) {
        for (struct link *tool; (tool = listener_take(router->tools));)
            begin_route(router, (struct route){.tool = tool});
    } else if (router->gateway.listens) {
        VEC_EACH (visitor, &lobby->visitors)
            if (visitor->idle)
                begin_route(router, (struct route){.runtime = lobby_take(lobby, &visitor->identity),
                                                   .identity = visitor->identity});
    } else {
        keep_offer_open(router);
    }
}

static bool is_in_use(const struct route *route)
{
    return route->tool && route->runtime && !route->tool->input_ended &&
           !route->runtime->input_ended;
}

/* The runtime that a tool is talking to right now, or NULL. */
static const struct ipc_identity *engaged_runtime(const npgo_router *router)
{
    VEC_EACH (route, &router->routes)
        if (is_in_use(route))
            return &route->identity;
    return NULL;
}

/* A session's later commands must reach the same runtime. Otherwise the newest is the one that the
 * user means: an app that was restarted, while its old connection may not have closed yet. */
static struct link *take_from_lobby(npgo_router *router, struct route *route)
{
    struct lobby *lobby = &router->gateway.lobby;
    const struct ipc_identity *chosen = engaged_runtime(router);
    if (!chosen && !lobby->visitors.count)
        return NULL;
    route->identity = chosen ? *chosen : vec_last(&lobby->visitors)->identity;
    return lobby_take(lobby, &route->identity);
}

static void find_runtime(npgo_router *router, struct route *route)
{
    struct gateway *gateway = &router->gateway;
    route->runtime = gateway->listens
                         ? take_from_lobby(router, route)
                         : dial_poll(&route->dial, &router->reactor, &gateway->address);
    bool overdue = reactor_now(&router->reactor) - route->waiting_since >= SECONDS(HINT_SECONDS);
    if (!route->runtime && !route->hinted && (overdue || route->dial.failure))
        hint(router, route, gateway_absence(gateway, &route->dial));
}

static void find_tool(npgo_router *router, struct route *route)
{
    route->tool = dial_poll(&route->dial, &router->reactor, &router->tools_address);
    if (route->tool)
        advertise(route->tool, &route->identity);
    else if (route->dial.failure && !route->hinted)
        hint(router, route,
             error_new("process %" PRIu64 " has connected, but no tool listens. Run: netpgo "
                       "collect --diagnostic-port %s",
                       route->identity.process_id, address_text(&router->tools_address).text));
}

/* Moves what `to` has room for. Says whether this direction has nothing more to do. */
static bool relay(struct link *from, struct link *to)
{
    if (link_has_unsent(to))
        return false;
    if (from->input.size) {
        link_write(to, buffer_bytes(&from->input));
        link_consume(from, from->input.size);
    }
    if (from->input_ended)
        link_end_output(to);
    return to->output_ended && !link_has_unsent(to);
}

/* Says whether the route is over. */
static bool advance(npgo_router *router, struct route *route)
{
    if (!route->tool || !route->runtime) {
        const struct link *waiting = route->tool ? route->tool : route->runtime;
        if (link_is_gone(waiting) || (waiting->input_ended && !waiting->input.size))
            return true;
        (route->tool ? find_runtime : find_tool)(router, route);
        if (!route->tool || !route->runtime)
            return false;
        log_write(router->options.log, NPGO_LOG_DETAIL, "Route %u: connected.", route->number);
    }
    bool sent_all = relay(route->tool, route->runtime);
    bool received_all = relay(route->runtime, route->tool);
    /* A device that was unplugged never closes its end, so a route also ends with its tool. */
    return sent_all && (received_all || link_is_gone(route->tool));
}

static void log_end(npgo_router *router, const struct route *route)
{
    uint64_t up = route->tool ? route->tool->received : 0;
    uint64_t down = route->runtime ? route->runtime->received : 0;
    log_write(router->options.log, NPGO_LOG_DETAIL,
              "Route %u: closed; %" PRIu64 " bytes from the tool, %" PRIu64 " from the runtime.",
              route->number, up, down);
    if (!router->gateway.listens && route->runtime && route->runtime->input_ended && up && !down) {
        AUTO_PTR(npgo_error_free) npgo_error *cause = gateway_hang_up(&router->gateway);
        log_write(router->options.log, NPGO_LOG_WARNING, "%s", npgo_error_message(cause));
    }
}

static void serve_routes(npgo_router *router)
{
    for (size_t i = 0; i < router->routes.count;) {
        struct route *route = &router->routes.items[i];
        if (!advance(router, route)) {
            i++;
            continue;
        }
        log_end(router, route);
        close_route(route);
        vec_remove(&router->routes, i);
    }
    const struct ipc_identity *engaged = engaged_runtime(router);
    if (engaged && router->tools)
        lobby_resume_others(&router->gateway.lobby, engaged);
}

/* A runtime that listens is missed only while someone is trying to reach it. */
static const struct dial *unanswered_dial(const npgo_router *router)
{
    VEC_EACH (route, &router->routes)
        if (!route->runtime)
            return &route->dial;
    return router->offer.tool && !router->advertised ? &router->introduction.dial : NULL;
}

static bool runtime_has_timed_out(npgo_router *router)
{
    bool present = false;
    VEC_EACH (visitor, &router->gateway.lobby.visitors)
        present |= visitor->idle != NULL;
    VEC_EACH (route, &router->routes)
        present |= route->runtime != NULL;
    router->met_runtime |= present;
    uint64_t now = reactor_now(&router->reactor);
    if (present || !router->runtime_seen_at ||
        (!router->gateway.listens && !unanswered_dial(router)))
        router->runtime_seen_at = now;
    uint64_t limit = SECONDS(router->options.runtime_timeout_seconds);
    return limit && now - router->runtime_seen_at >= limit;
}

static npgo_error *launch(npgo_router *router)
{
    static const char PLACEHOLDER[] = "${DOTNET_DiagnosticPorts}";
    /* A tool that listens is there to see the start-up. */
    AUTO_FREE char *value = gateway_setting(&router->gateway, !router->tools);
    AUTO_FREE char *setting = str_format("DOTNET_DiagnosticPorts=%s", value);
    AUTO(string_vec_free) string_vec command = {0};
    bool placed = false;
    for (const char *const *word = router->options.command; *word; word++) {
        const char *place = strcasestr(*word, PLACEHOLDER);
        placed |= place != NULL;
        vec_push(&command, place ? str_format("%.*s%s%s", (int)(place - *word), *word, value,
                                              place + strlen(PLACEHOLDER))
                                 : str_copy(*word));
    }
    vec_push(&command, NULL);
    const char *settings[] = {placed ? NULL : setting, NULL};
    struct child_plan plan = {(const char *const *)command.items, settings,
                              router->options.show_child_io ? CHILD_SHOWN : CHILD_HIDDEN};
    return child_start(&router->reactor, &plan, &router->app);
}

static void announce(const npgo_router *router)
{
    const struct npgo_route_options *options = &router->options;
    struct address_text tools = address_text(&router->tools_address);
    log_write(options->log, NPGO_LOG_INFO, "Routing: %s %s for tools, %s %s for the app",
              router->tools ? "listening on" : "connecting to", tools.text,
              router->gateway.listens ? "listening on" : "connecting to",
              address_text(&router->gateway.address).text);
    if (!options->advise)
        return;
    gateway_advise(&router->gateway);
    if (options->ipc_listen || options->ipc_connect)
        log_write(options->log, NPGO_LOG_INFO, "Record with: netpgo collect --diagnostic-port %s%s",
                  tools.text, router->tools ? ",connect" : "");
    else
        log_write(options->log, NPGO_LOG_INFO, "Record with: netpgo collect -p %d", uv_os_getpid());
}

static npgo_error *listen_for_tools(npgo_router *router)
{
    TRY(listener_open(&router->reactor, &router->tools_address, NULL, &router->tools));
    /* Tools take a router's socket only from a process that has a runtime's too. */
    AUTO_FREE char *as_runtime = runtime_socket_of_self();
    if (!router->options.ipc_listen)
        listener_add_name(router->tools, as_runtime);
    return NULL;
}

static npgo_error *serve(npgo_router *router)
{
    const struct npgo_route_options *options = &router->options;
    /* First, so that a tool which waits for the socket finds the runtime's side open as well. */
    TRY(gateway_open(&router->gateway, &router->reactor));
    if (!options->ipc_connect)
        TRY(listen_for_tools(router));
    announce(router);
    if (options->command && options->command[0])
        TRY(launch(router));
    while (!router->reactor.stop_requests && !runtime_has_timed_out(router)) {
        reactor_turn(&router->reactor);
        gateway_update(&router->gateway);
        admit_connections(router);
        serve_routes(router);
    }
    if (router->reactor.stop_requests)
        return NULL;
    if (!router->met_runtime)
        return error_within(gateway_absence(&router->gateway, unanswered_dial(router)),
                            "timed out");
    log_write(options->log, NPGO_LOG_INFO, "The app has gone, and has not come back in time.");
    return NULL;
}

npgo_error *npgo_router_run(npgo_router *router)
{
    TRY(reactor_open(&router->reactor, router->options.stop_triggers, router->options.log));
    npgo_error *error = serve(router);
    listener_close(&router->tools);
    VEC_EACH (route, &router->routes)
        close_route(route);
    vec_free(&router->routes);
    close_route(&router->offer);
    call_reset(&router->introduction);
    gateway_close(&router->gateway);
    while (router->app && !child_end(router->app, &router->reactor))
        reactor_turn(&router->reactor);
    child_close(&router->app);
    reactor_close(&router->reactor);
    return error;
}

void npgo_router_stop(npgo_router *router)
{
    reactor_request_stop(&router->reactor);
}

void npgo_router_free(npgo_router *router)
{
    free(router);
}
