#include "diagnostics/gateway.h"
#include "unit.h"

#include <netpgo/collect.h>
#include <signal.h>

static struct bytes first_bytes(const char *text, size_t size)
{
    return (struct bytes){(const uint8_t *)text, size};
}

START_TEST(stop_is_laid_out_as_the_protocol_says)
{
    static const char EXPECTED[] =
        "DOTNET_IPC_V1\0\x1C\0\x02\x01\0\0\x08\x07\x06\x05\x04\x03\x02\x01";
    AUTO(buffer_free) struct buffer message = {0};
    ipc_write_stop(&message, 0x0102030405060708);
    ck_assert_uint_eq(message.size, sizeof EXPECTED - 1);
    ck_assert_mem_eq(message.data, EXPECTED, message.size);
}
END_TEST

START_TEST(messages_are_partial_until_whole)
{
    static const char REFUSAL[] = "DOTNET_IPC_V1\0\x18\0\xFF\xFF\0\0\x85\x13\x13\x80";
    struct ipc_reply reply;
    for (size_t size = 0; size < sizeof REFUSAL - 1; size++)
        ck_assert_int_eq(ipc_read_reply(first_bytes(REFUSAL, size), &reply), IPC_PARTIAL);
    ck_assert_int_eq(ipc_read_reply(first_bytes(REFUSAL, sizeof REFUSAL), &reply), IPC_WHOLE);
    ck_assert_uint_eq(reply.failure, IPC_UNKNOWN_COMMAND);
    ck_assert_uint_eq(reply.size, sizeof REFUSAL - 1);

    struct ipc_identity sent = {"a unique cookie", 4242}, read;
    AUTO(buffer_free) struct buffer message = {0};
    ipc_write_advertise(&message, &sent);
    for (size_t size = 0; size < IPC_ADVERTISE_SIZE; size++)
        ck_assert_int_eq(ipc_read_advertise((struct bytes){message.data, size}, &read),
                         IPC_PARTIAL);
    ck_assert_int_eq(ipc_read_advertise(buffer_bytes(&message), &read), IPC_WHOLE);
    ck_assert(ipc_same_runtime(&sent, &read) && read.process_id == sent.process_id);
    ck_assert_int_eq(ipc_read_reply(buffer_bytes(&message), &reply), IPC_FOREIGN);
}
END_TEST

START_TEST(a_tcp_address_is_local_unless_another_is_typed)
{
    static const struct {
        const char *typed, *meant;
        bool is_loopback;
    } CASES[] = {
        {"9000", "127.0.0.1:9000", true},        {":9000", "127.0.0.1:9000", true},
        {"LocalHost:1", "127.0.0.1:1", true},    {"tcp://127.1.2.3:5", "127.1.2.3:5", true},
        {"[::1]:65535", "[::1]:65535", true},    {"::1:80", "[::1]:80", true},
        {"0.0.0.0:9000", "0.0.0.0:9000", false}, {"*:9000", "[::]:9000", false},
    };
    struct address address;
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        assert_ok(address_parse_tcp(&address, CASES[i].typed));
        struct address_text text = address_text(&address);
        ck_assert_str_eq(text.text, CASES[i].meant);
        ck_assert_int_eq(address_is_loopback(&address), CASES[i].is_loopback);
    }
    assert_fails(address_parse_tcp(&address, "127.0.0.1:"), "not HOST:PORT");
    assert_fails(address_parse_tcp(&address, "127.0.0.1:-1"), "not HOST:PORT");
}
END_TEST

START_TEST(devices_have_dsrouters_ports)
{
    static const char *const EXPECTED[][2] = {
        [NPGO_DEVICE_ANDROID] = {"127.0.0.1:9001", "127.0.0.1:9000,suspend,connect"},
        [NPGO_DEVICE_ANDROID_EMULATOR] = {"127.0.0.1:9000", "10.0.2.2:9000,suspend,connect"},
        [NPGO_DEVICE_IOS] = {"port 9000 of the iOS device", "127.0.0.1:9000,suspend,listen"},
        [NPGO_DEVICE_IOS_SIMULATOR] = {"127.0.0.1:9000", "127.0.0.1:9000,suspend,listen"},
    };
    for (enum npgo_device_kind kind = NPGO_DEVICE_ANDROID; kind < COUNT_OF(EXPECTED); kind++) {
        struct gateway gateway = {0};
        assert_ok(gateway_plan_tcp(&gateway, NULL, NULL, &(struct npgo_device){kind}));
        struct address_text ours = address_text(&gateway.address);
        AUTO_FREE char *theirs = gateway_setting(&gateway, true);
        ck_assert_str_eq(ours.text, EXPECTED[kind][0]);
        ck_assert_str_eq(theirs, EXPECTED[kind][1]);
    }
}
END_TEST

static void stop_collector(void *collector, const struct npgo_collect_status *status)
{
    (void)status;
    npgo_collector_stop(*(npgo_collector **)collector);
}

START_TEST(a_caller_sets_the_apps_environment_and_stops_it)
{
    npgo_collector *collector;
    struct npgo_collect_options options = {
        .command = (const char *const[]){"sh", "-c", "exit $CODE$DOTNET_ReadyToRun", NULL},
        .environment = (const char *const[]){"CODE=1", "CODE=4", NULL},
        .profiles = "pgo-counts",
        .output = "/dev/null",
    };
    assert_ok(npgo_collector_new(&options, &collector));
    assert_fails(npgo_collector_run(collector), "sh exited with status 40");
    npgo_collector_free(collector);

    options.command = (const char *const[]){"sleep", "100", NULL};
    options.on_progress = stop_collector;
    options.progress_context = &collector;
    assert_ok(npgo_collector_new(&options, &collector));
    assert_fails(npgo_collector_run(collector), "stopped with no trace");
    ck_assert_int_eq(kill(npgo_collector_status(collector)->app_id, 0), -1);
    npgo_collector_free(collector);
}
END_TEST

enum { CONTINUATION = 0, BINARY = 2, CLOSE = 8, PING = 9, FINAL = 0x80, MASKED = 0x80 };

static const char HANDSHAKE[] = "GET /d?x=1 HTTP/1.1\r\nUpgrade: websocket\r\n"
                                "Sec-WebSocket-Key: a\r\nSec-WebSocket-Version: 13\r\n\r\n";

/* Appends a client's frame of random bytes to `wire`, and those bytes to `payload`. */
static void add_frame(struct buffer *wire, unsigned first_byte, size_t size, struct buffer *payload,
                      struct random *random)
{
    buffer_u8(wire, (uint8_t)first_byte);
    buffer_u8(wire, MASKED | (size < 126 ? size : size <= UINT16_MAX ? 126 : 127));
    if (size > UINT16_MAX)
        buffer_u64(wire, __builtin_bswap64(size));
    else if (size >= 126)
        buffer_u16(wire, __builtin_bswap16((uint16_t)size));
    uint32_t mask = (uint32_t)random_next(random);
    buffer_u32(wire, mask);
    for (size_t i = 0; i < size; i++) {
        uint8_t byte = (uint8_t)random_next(random);
        buffer_u8(payload, byte);
        buffer_u8(wire, byte ^ (uint8_t)(mask >> i % 4 * 8));
    }
}

static void make_conversation(struct buffer *wire, struct buffer *payload, struct random *random)
{
    AUTO(buffer_free) struct buffer pings = {0};
    buffer_text(wire, HANDSHAKE);
    for (unsigned frame = 0, opcode = BINARY; frame < 12; frame++) {
        unsigned final = random_below(random, 2) ? FINAL : 0;
        size_t size = random_below(random, (uint64_t)1 << random_below(random, 18));
        add_frame(wire, final | opcode, size, payload, random);
        opcode = final ? BINARY : CONTINUATION;
        if (!random_below(random, 3))
            add_frame(wire, FINAL | PING, random_below(random, 126), &pings, random);
    }
    add_frame(wire, FINAL | CLOSE, 0, &pings, random);
}

static npgo_error *feed_in_pieces(struct websocket *websocket, const struct buffer *wire,
                                  struct buffer *payload, struct random *random)
{
    AUTO(buffer_free) struct buffer answers = {0};
    for (size_t at = 0, size; at < wire->size; at += size) {
        size = 1 + random_below(random, (uint64_t)1 << random_below(random, 15));
        size = MIN_OF(size, wire->size - at);
        TRY(websocket_receive(websocket, (struct bytes){wire->data + at, size}, payload, &answers));
    }
    return NULL;
}

START_TEST(a_websocket_is_one_stream_however_it_is_framed_and_cut)
{
    struct random random = {(uint64_t)_i};
    AUTO(buffer_free) struct buffer wire = {0};
    AUTO(buffer_free) struct buffer sent = {0};
    AUTO(buffer_free) struct buffer received = {0};
    make_conversation(&wire, &sent, &random);
    struct websocket *websocket = websocket_new((struct websocket_rules){"/d"});
    assert_ok(feed_in_pieces(websocket, &wire, &received, &random));
    ck_assert(websocket_peer_closed(websocket));
    ck_assert_uint_eq(received.size, sent.size);
    ck_assert(memcmp(buffer_string(&received), buffer_string(&sent), sent.size) == 0);
    websocket_free(websocket);

    /* Damage to the handshake or the first frame may fail, but can conjure up no bytes. */
    wire.data[random_below(&random, sizeof HANDSHAKE + 4)] = (uint8_t)random_next(&random);
    received.size = 0;
    websocket = websocket_new((struct websocket_rules){"/d"});
    npgo_error_free(feed_in_pieces(websocket, &wire, &received, &random));
    ck_assert_uint_lt(received.size, wire.size);
    websocket_free(websocket);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, stop_is_laid_out_as_the_protocol_says);
    tcase_add_test(tests, messages_are_partial_until_whole);
    tcase_add_test(tests, a_tcp_address_is_local_unless_another_is_typed);
    tcase_add_test(tests, devices_have_dsrouters_ports);
    tcase_add_test(tests, a_caller_sets_the_apps_environment_and_stops_it);
    tcase_add_loop_test(tests, a_websocket_is_one_stream_however_it_is_framed_and_cut, 0, 60);
}
