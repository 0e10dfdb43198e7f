/* Where a socket is, in the spellings that the dotnet tools take. */
#pragma once

#include "diagnostics/host.h"

enum address_kind {
    ADDRESS_LOCAL, /* a Unix socket or a named pipe */
    ADDRESS_TCP,
    ADDRESS_WEBSOCKET,
    ADDRESS_USBMUX, /* a TCP port on the iOS device that is plugged in */
};

struct address {
    enum address_kind kind;
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    };
    char path[256];        /* of a local port */
    char url_path[128];    /* of a WebSocket */
    const char *device_id; /* for usbmux; NULL takes the only device */
};

/* A local port's path, exactly. */
MUST_USE npgo_error *address_of_file(struct address *address, const char *path);
/* A socket that exists. Its path may be longer for us than for its owner, who is in a container;
 * the address then holds for as long as `shortcut`, a descriptor, stays open. */
MUST_USE npgo_error *address_of_found_file(struct address *address, const char *path,
                                           int *shortcut);
/* As a person types one: it may start with "~/" or "uds:", and a pipe needs only its name. */
MUST_USE npgo_error *address_parse_local(struct address *address, const char *text);
/* HOST:PORT, [IPV6]:PORT or *:PORT for every interface. With no host, the loopback interface. */
MUST_USE npgo_error *address_parse_tcp(struct address *address, const char *text);
/* ws://HOST:PORT/PATH */
MUST_USE npgo_error *address_parse_websocket(struct address *address, const char *text);

uint16_t address_port(const struct address *address);
bool address_is_loopback(const struct address *address);

struct address_text {
    char text[256];
};
struct address_text address_text(const struct address *address);
