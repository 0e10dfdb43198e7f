/* The runtimes that have connected to a port of ours.
 *
 * Each keeps one idle connection open, and opens the next as soon as a command uses that up. One
 * that was told to suspend runs no code until it is sent ResumeRuntime, so whoever settles on one
 * runtime must resume the others: they are the app's .NET children, or a second app. */
#pragma once

#include "diagnostics/ipc.h"
#include "diagnostics/listener.h"

struct visitor {
    struct ipc_identity identity;
    struct link *idle, *resuming;
    bool resumed;
    uint64_t last_seen;
};

struct newcomer {
    struct link *link; /* it has not said who it is yet */
    uint64_t deadline;
};

struct lobby {
    struct reactor *reactor;
    struct listener *listener;
    VEC(struct newcomer) newcomers;
    VEC(struct visitor) visitors; /* in order of arrival */
};

MUST_USE npgo_error *lobby_open(struct lobby *lobby, struct reactor *reactor,
                                const struct address *address, const char *const *allowed_origins);
void lobby_close(struct lobby *lobby);

/* Call once a turn: greets new connections and forgets runtimes that have gone. */
void lobby_update(struct lobby *lobby);
/* That runtime's idle connection, or NULL. */
struct link *lobby_take(struct lobby *lobby, const struct ipc_identity *runtime);
/* Call once a turn: resumes every runtime but `kept`, which may be NULL. */
void lobby_resume_others(struct lobby *lobby, const struct ipc_identity *kept);
void lobby_forget(struct lobby *lobby, const struct ipc_identity *runtime);
bool lobby_has(const struct lobby *lobby, const struct ipc_identity *runtime);
/* Whether any runtime has yet to be resumed by lobby_resume_others. */
bool lobby_holds_back(const struct lobby *lobby);
/* Whether a runtime is being greeted or resumed. */
bool lobby_is_busy(const struct lobby *lobby);
