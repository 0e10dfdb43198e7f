#include "diagnostics/ipc.h"

#include "base/cursor.h"
#include "base/text.h"

static const char MESSAGE_MAGIC[14] = "DOTNET_IPC_V1";
static const char ADVERTISE_MAGIC[8] = "ADVR_V1";

enum { HEADER_SIZE = 20, SESSION_STREAMS = 0, FORMAT_NETTRACE = 1, RUNDOWN_OF_METHODS = 0x10 };
#define UNSPECIFIED_FAILURE 0x80004005U

/* The command set in the high byte, the id in the low one. */
enum command {
    STOP_TRACING = 0x0201,
    COLLECT_TRACING_1 = 0x0202, /* later versions count up from here */
    PROCESS_INFO = 0x0400,
    RESUME_RUNTIME = 0x0401,
    SET_ENVIRONMENT_VARIABLE = 0x0403,
    REPLY_OK = 0xFF00,
    REPLY_ERROR = 0xFFFF,
};

static void write_message(struct buffer *out, unsigned command, struct bytes payload)
{
    buffer_append(out, MESSAGE_MAGIC, sizeof MESSAGE_MAGIC);
    buffer_u16(out, (uint16_t)(HEADER_SIZE + payload.size));
    buffer_u8(out, (uint8_t)(command >> 8));
    buffer_u8(out, (uint8_t)command);
    buffer_u16(out, 0);
    buffer_append(out, payload.data, payload.size);
}

/* A count of UTF-16 units that includes the closing NUL; no text at all is a count of 0. */
static void write_string(struct buffer *out, const char *text)
{
    size_t count_at = out->size;
    buffer_u32(out, 0);
    if (!text || !*text)
        return;
    text_to_utf16(out, text);
    buffer_u16(out, 0);
    size_t size = out->size - count_at - sizeof(uint32_t);
    buffer_patch_u32(out, count_at, (uint32_t)(size / sizeof(uint16_t)));
}

static void write_event_filter(struct buffer *out, const uint32_t *skipped)
{
    uint32_t count = 0;
    while (skipped && skipped[count])
        count++;
    buffer_u8(out, false); /* the list names the events to leave out */
    buffer_u32(out, count);
    buffer_append(out, skipped, count * sizeof *skipped);
}

npgo_error *ipc_write_collect(struct buffer *out, const struct ipc_session *session, int version)
{
    AUTO(buffer_free) struct buffer payload = {0};
    if (version >= 5)
        buffer_u32(&payload, SESSION_STREAMS);
    buffer_u32(&payload, session->buffer_megabytes);
    buffer_u32(&payload, FORMAT_NETTRACE);
    if (version >= 4)
        buffer_u64(&payload, session->rundown_keywords);
    else
        buffer_u8(&payload, (session->rundown_keywords & RUNDOWN_OF_METHODS) != 0);
    if (version >= 3)
        buffer_u8(&payload, session->stacks);
    buffer_u32(&payload, (uint32_t)session->provider_count);
    for (size_t i = 0; i < session->provider_count; i++) {
        const struct ipc_provider *provider = &session->providers[i];
        buffer_u64(&payload, provider->keywords);
        buffer_u32(&payload, provider->level);
        write_string(&payload, provider->name);
        write_string(&payload, provider->arguments);
        if (version >= 5)
            write_event_filter(&payload, provider->skipped_events);
    }
    if (version >= IPC_COLLECT_CAN_BLOCK)
        buffer_u32(&payload, session->block_when_full);
    if (HEADER_SIZE + payload.size > UINT16_MAX)
        return error_usage("the providers take %zu bytes, and a request to a runtime holds %d. "
                           "Name fewer, or shorten their arguments",
                           payload.size, UINT16_MAX - HEADER_SIZE);
    write_message(out, COLLECT_TRACING_1 + (unsigned)version - 1, buffer_bytes(&payload));
    return NULL;
}

void ipc_write_stop(struct buffer *out, uint64_t session_id)
{
    write_message(out, STOP_TRACING, (struct bytes){(uint8_t *)&session_id, sizeof session_id});
}

void ipc_write_resume(struct buffer *out)
{
    write_message(out, RESUME_RUNTIME, (struct bytes){0});
}

void ipc_write_set_environment(struct buffer *out, const char *name, const char *value)
{
    AUTO(buffer_free) struct buffer payload = {0};
    write_string(&payload, name);
    write_string(&payload, value);
    write_message(out, SET_ENVIRONMENT_VARIABLE, buffer_bytes(&payload));
}

void ipc_write_process_info(struct buffer *out)
{
    write_message(out, PROCESS_INFO, (struct bytes){0});
}

void ipc_write_advertise(struct buffer *out, const struct ipc_identity *identity)
{
    buffer_append(out, ADVERTISE_MAGIC, sizeof ADVERTISE_MAGIC);
    buffer_append(out, identity->cookie, sizeof identity->cookie);
    buffer_u64(out, identity->process_id);
    buffer_u16(out, 0);
}

/* Judges by as much as has arrived, so that a peer of another protocol is not waited for. */
static bool lacks_magic(struct bytes input, const char *magic, size_t size)
{
    return input.size && memcmp(input.data, magic, MIN_OF(input.size, size)) != 0;
}

enum ipc_reading ipc_read_reply(struct bytes input, struct ipc_reply *reply)
{
    if (lacks_magic(input, MESSAGE_MAGIC, sizeof MESSAGE_MAGIC))
        return IPC_FOREIGN;
    struct cursor in = cursor_over(input, 0);
    cursor_skip(&in, sizeof MESSAGE_MAGIC);
    size_t size = cursor_u16(&in);
    unsigned command = __builtin_bswap16(cursor_u16(&in));
    cursor_skip(&in, sizeof(uint16_t));
    if (!cursor_ok(&in))
        return IPC_PARTIAL;
    if (size < HEADER_SIZE || (command != REPLY_OK && command != REPLY_ERROR))
        return IPC_FOREIGN;
    *reply = (struct ipc_reply){.size = size, .payload = cursor_bytes(&in, size - HEADER_SIZE)};
    if (command == REPLY_ERROR) {
        struct cursor payload = cursor_over(reply->payload, 0);
        uint32_t failure = cursor_u32(&payload);
        reply->failure = failure ? failure : UNSPECIFIED_FAILURE;
    }
    return cursor_ok(&in) ? IPC_WHOLE : IPC_PARTIAL;
}

enum ipc_reading ipc_read_advertise(struct bytes input, struct ipc_identity *identity)
{
    if (lacks_magic(input, ADVERTISE_MAGIC, sizeof ADVERTISE_MAGIC))
        return IPC_FOREIGN;
    struct cursor in = cursor_over(input, 0);
    cursor_skip(&in, sizeof ADVERTISE_MAGIC);
    cursor_copy(&in, identity->cookie, sizeof identity->cookie);
    identity->process_id = cursor_u64(&in);
    cursor_skip(&in, sizeof(uint16_t));
    return cursor_ok(&in) ? IPC_WHOLE : IPC_PARTIAL;
}

bool ipc_read_session_id(const struct ipc_reply *reply, uint64_t *session_id)
{
    struct cursor in = cursor_over(reply->payload, 0);
    *session_id = cursor_u64(&in);
    return !reply->failure && cursor_ok(&in);
}

bool ipc_read_process_info(const struct ipc_reply *reply, struct ipc_identity *identity)
{
    struct cursor in = cursor_over(reply->payload, 0);
    identity->process_id = cursor_u64(&in);
    cursor_copy(&in, identity->cookie, sizeof identity->cookie);
    return !reply->failure && cursor_ok(&in);
}

bool ipc_same_runtime(const struct ipc_identity *a, const struct ipc_identity *b)
{
    return memcmp(a->cookie, b->cookie, sizeof a->cookie) == 0;
}

const char *ipc_failure_text(uint32_t failure)
{
    static const struct {
        uint32_t failure;
        const char *text;
    } KNOWN[] = {
        {0x80131384, "it could not decode the request"},
        {IPC_UNKNOWN_COMMAND, "it does not know the command, which takes .NET Core 3.1 or later"},
        {0x80131386, "it speaks another version of the protocol"},
        {0x80131515, "it was built without this feature"},
        {0x8013135B, "it is still starting"},
        {0x80131371, "it is not initialised"},
        {0x80070057, "an argument is not valid"},
    };
    for (size_t i = 0; i < COUNT_OF(KNOWN); i++)
        if (KNOWN[i].failure == failure)
            return KNOWN[i].text;
    return "it gives no reason; it may be shutting down, or have its 64 sessions open already";
}
