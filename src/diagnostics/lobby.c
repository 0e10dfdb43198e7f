#include "diagnostics/lobby.h"

#include <inttypes.h>

enum { GREETING_SECONDS = 30, RECONNECT_SECONDS = 10 };

npgo_error *lobby_open(struct lobby *lobby, struct reactor *reactor, const struct address *address,
                       const char *const *allowed_origins)
{
    lobby->reactor = reactor;
    return listener_open(reactor, address, allowed_origins, &lobby->listener);
}

static void dismiss(struct visitor *visitor)
{
    link_close(&visitor->idle);
    link_close(&visitor->resuming);
}

void lobby_close(struct lobby *lobby)
{
    VEC_EACH (newcomer, &lobby->newcomers)
        link_close(&newcomer->link);
    VEC_EACH (visitor, &lobby->visitors)
        dismiss(visitor);
    vec_free(&lobby->newcomers);
    vec_free(&lobby->visitors);
    listener_close(&lobby->listener);
}

static struct visitor *find_visitor(const struct lobby *lobby, const struct ipc_identity *runtime)
{
    VEC_EACH (visitor, &lobby->visitors)
        if (ipc_same_runtime(&visitor->identity, runtime))
            return visitor;
    return NULL;
}

static void admit(struct lobby *lobby, struct link *link, const struct ipc_identity *identity)
{
    struct visitor *visitor = find_visitor(lobby, identity);
    if (!visitor) {
        log_write(lobby->reactor->log, NPGO_LOG_DETAIL, "Process %" PRIu64 " connected.",
                  identity->process_id);
        vec_push(&lobby->visitors, (struct visitor){*identity});
        visitor = vec_last(&lobby->visitors);
    }
    link_consume(link, IPC_ADVERTISE_SIZE);
    link_close(&visitor->idle);
    visitor->idle = link;
}

/* Whether the newcomer is dealt with, one way or the other. */
static bool greet(struct lobby *lobby, struct newcomer *newcomer)
{
    struct link *link = newcomer->link;
    struct ipc_identity identity;
    enum ipc_reading reading = ipc_read_advertise(buffer_bytes(&link->input), &identity);
    if (reading == IPC_WHOLE) {
        admit(lobby, link, &identity);
        return true;
    }
    if (reading == IPC_PARTIAL && !link->input_ended &&
        reactor_now(lobby->reactor) < newcomer->deadline)
        return false;
    if (link->failure || reading == IPC_FOREIGN)
        log_write(lobby->reactor->log, NPGO_LOG_WARNING, "dropped a connection to %s: %s",
                  address_text(&lobby->listener->address).text,
                  link->failure ? npgo_error_message(link->failure)
                                : "it is not from a .NET runtime. If it is from a tool, one of the "
                                  "two ends must listen and the other connect");
    link_close(&newcomer->link);
    return true;
}

static bool has_gone(struct lobby *lobby, struct visitor *visitor)
{
    uint64_t now = reactor_now(lobby->reactor);
    if (visitor->resuming && (visitor->resuming->input.size || visitor->resuming->input_ended))
        link_close(&visitor->resuming);
    if (visitor->idle || visitor->resuming)
        visitor->last_seen = now;
    return visitor->idle ? visitor->idle->input_ended
                         : now - visitor->last_seen > SECONDS(RECONNECT_SECONDS);
}

void lobby_update(struct lobby *lobby)
{
    uint64_t deadline = reactor_now(lobby->reactor) + SECONDS(GREETING_SECONDS);
    for (struct link *link; (link = listener_take(lobby->listener));)
        vec_push(&lobby->newcomers, (struct newcomer){link, deadline});
    for (size_t i = 0; i < lobby->newcomers.count;)
        if (greet(lobby, &lobby->newcomers.items[i]))
            vec_remove(&lobby->newcomers, i);
        else
            i++;
    for (size_t i = lobby->visitors.count; i-- > 0;) {
        struct visitor *visitor = &lobby->visitors.items[i];
        if (!has_gone(lobby, visitor))
            continue;
        if (visitor->idle)
            log_write(lobby->reactor->log, NPGO_LOG_DETAIL, "Process %" PRIu64 " has gone.",
                      visitor->identity.process_id);
        lobby_forget(lobby, &visitor->identity);
    }
}

struct link *lobby_take(struct lobby *lobby, const struct ipc_identity *runtime)
{
    struct visitor *visitor = find_visitor(lobby, runtime);
    return visitor ? TAKE(visitor->idle) : NULL;
}

void lobby_resume_others(struct lobby *lobby, const struct ipc_identity *kept)
{
    VEC_EACH (visitor, &lobby->visitors) {
        bool is_kept = kept && ipc_same_runtime(&visitor->identity, kept);
        if (is_kept || visitor->resumed || !visitor->idle)
            continue;
        log_write(lobby->reactor->log, NPGO_LOG_INFO, "Letting process %" PRIu64 " run untraced.",
                  visitor->identity.process_id);
        AUTO(buffer_free) struct buffer request = {0};
        ipc_write_resume(&request);
        visitor->resuming = TAKE(visitor->idle);
        visitor->resumed = true;
        link_write(visitor->resuming, buffer_bytes(&request));
    }
}

void lobby_forget(struct lobby *lobby, const struct ipc_identity *runtime)
{
    struct visitor *visitor = find_visitor(lobby, runtime);
    if (!visitor)
        return;
    dismiss(visitor);
    vec_remove(&lobby->visitors, (size_t)(visitor - lobby->visitors.items));
}

bool lobby_has(const struct lobby *lobby, const struct ipc_identity *runtime)
{
    return find_visitor(lobby, runtime) != NULL;
}

bool lobby_holds_back(const struct lobby *lobby)
{
    VEC_EACH (visitor, &lobby->visitors)
        if (!visitor->resumed)
            return true;
    return false;
}

bool lobby_is_busy(const struct lobby *lobby)
{
    VEC_EACH (visitor, &lobby->visitors)
        if (visitor->resuming)
            return true;
    return lobby->newcomers.count > 0;
}
