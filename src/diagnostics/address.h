/* Where a socket is, in the spellings that the dotnet tools take. */
#pragma once

#include "base/error.h"

#include <netinet/in.h>
#include <sys/un.h>

enum { ADDRESS_LONGEST_PATH = sizeof((struct sockaddr_un){0}).sun_path - 1 };

enum address_kind {
    ADDRESS_UNIX,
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
        struct sockaddr_un local;
    };
    char url_path[128];    /* of a WebSocket */
    const char *device_id; /* for usbmux; NULL takes the only device */
};

/* A socket file's name, exactly. */
MUST_USE npgo_error *address_of_file(struct address *address, const char *path);
/* A socket that exists. Its path may be longer for us than for its owner, who is in a container;
 * the address then holds for as long as `shortcut`, a descriptor, stays open. */
MUST_USE npgo_error *address_of_found_file(struct address *address, const char *path,
                                           int *shortcut);
/* As a person types one: it may start with "~/" or "uds:". */
MUST_USE npgo_error *address_parse_unix(struct address *address, const char *text);
/* HOST:PORT, [IPV6]:PORT or *:PORT for every interface. With no host, the loopback interface. */
MUST_USE npgo_error *address_parse_tcp(struct address *address, const char *text);
/* ws://HOST:PORT/PATH */
MUST_USE npgo_error *address_parse_websocket(struct address *address, const char *text);

uint16_t address_port(const struct address *address);
bool address_is_loopback(const struct address *address);

struct address_text {
    char text[200];
};
struct address_text address_text(const struct address *address);

/* The folder in which runtimes put their sockets: $TMPDIR, or /tmp. */
const char *address_socket_folder(void);
