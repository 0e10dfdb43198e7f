/* The messages of the runtime's diagnostics IPC protocol, with no input or output.
 *
 * A connection carries one command and its reply; after CollectTracing the trace follows. A runtime
 * that connects out to a tool opens each connection by advertising who it is. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

enum {
    IPC_ADVERTISE_SIZE = 34,
    IPC_NEWEST_COLLECT = 6,    /* CollectTracing6, .NET 11 */
    IPC_OLDEST_COLLECT = 2,    /* CollectTracing2, .NET Core 3.1 */
    IPC_COLLECT_CAN_BLOCK = 6, /* the first version that can make the app wait for the reader */
};

#define IPC_UNKNOWN_COMMAND 0x80131385U
#define IPC_DEFAULT_RUNDOWN 0x80020139U

struct ipc_identity {
    uint8_t cookie[16]; /* unique among runtimes, which a process id is not across devices */
    uint64_t process_id;
};

struct ipc_provider {
    const char *name, *arguments;
    uint64_t keywords;
    uint32_t level;
    const uint32_t *skipped_events; /* closed by 0; runtimes before .NET 10 send them anyway */
};

struct ipc_session {
    const struct ipc_provider *providers;
    size_t provider_count;
    uint32_t buffer_megabytes;
    uint64_t rundown_keywords;
    bool stacks, block_when_full;
};

/* Each of these fills an empty buffer. Old versions of CollectTracing get the nearest request that
 * they can express. */
MUST_USE npgo_error *ipc_write_collect(struct buffer *out, const struct ipc_session *session,
                                       int version);
void ipc_write_stop(struct buffer *out, uint64_t session_id);
void ipc_write_resume(struct buffer *out);
/* A NULL value removes the variable. */
void ipc_write_set_environment(struct buffer *out, const char *name, const char *value);
void ipc_write_process_info(struct buffer *out);
void ipc_write_advertise(struct buffer *out, const struct ipc_identity *identity);

enum ipc_reading { IPC_PARTIAL, IPC_WHOLE, IPC_FOREIGN };

struct ipc_reply {
    size_t size;      /* of the whole message */
    uint32_t failure; /* an HRESULT, or 0 */
    struct bytes payload;
};

enum ipc_reading ipc_read_reply(struct bytes input, struct ipc_reply *reply);
enum ipc_reading ipc_read_advertise(struct bytes input, struct ipc_identity *identity);
bool ipc_read_session_id(const struct ipc_reply *reply, uint64_t *session_id);
bool ipc_read_process_info(const struct ipc_reply *reply, struct ipc_identity *identity);

bool ipc_same_runtime(const struct ipc_identity *a, const struct ipc_identity *b);
const char *ipc_failure_text(uint32_t failure);
