#include "diagnostics/address.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>

static bool skip_prefix(const char **text, const char *prefix)
{
    bool found = strncasecmp(*text, prefix, strlen(prefix)) == 0;
    *text += found ? strlen(prefix) : 0;
    return found;
}

npgo_error *address_of_file(struct address *address, const char *path)
{
    *address = (struct address){ADDRESS_LOCAL};
    if (!*path)
        return error_usage("the path of a socket is empty");
    /* libuv and the runtime would each cut a longer one short without a word. */
    if (strlen(path) > HOST_LONGEST_PORT)
        return error_usage("%s: a socket's path holds at most %zu bytes. Choose a shorter one",
                           path, HOST_LONGEST_PORT);
    memcpy(address->path, path, strlen(path));
    return NULL;
}

npgo_error *address_of_found_file(struct address *address, const char *path, int *shortcut)
{
    AUTO_FREE char *shorter =
        strlen(path) > HOST_LONGEST_PORT ? host_shorten_port(path, shortcut) : NULL;
    return address_of_file(address, shorter ? shorter : path);
}

npgo_error *address_parse_local(struct address *address, const char *text)
{
    if (skip_prefix(&text, "uds://") || skip_prefix(&text, "file://"))
        text += strcspn(text, "/");
    else
        skip_prefix(&text, "uds:");
    AUTO_FREE char *path = host_port_named(text);
    return address_of_file(address, path);
}

/* Prefers IPv4, since that is where adb, emulators and runtimes connect. */
static npgo_error *resolve(struct address *address, const char *host, const char *port)
{
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV}, *found;
    int status = getaddrinfo(host, port, &hints, &found);
    if (status != 0)
        return error_new("cannot find the host '%s': %s", host, gai_strerror(status));
    const struct addrinfo *best = found;
    for (const struct addrinfo *each = found; each; each = each->ai_next)
        if (each->ai_family == AF_INET && best->ai_family != AF_INET)
            best = each;
    memcpy(&address->v6, best->ai_addr, MIN_OF(best->ai_addrlen, sizeof address->v6));
    freeaddrinfo(found);
    return NULL;
}

static bool is_port(const char *text)
{
    char *end;
    return isdigit((unsigned char)*text) && strtoul(text, &end, 10) <= UINT16_MAX && !*end;
}

npgo_error *address_parse_tcp(struct address *address, const char *text)
{
    *address = (struct address){ADDRESS_TCP};
    const char *rest = text;
    if (!skip_prefix(&rest, "tcp://"))
        skip_prefix(&rest, "net.tcp://");
    const char *colon = strrchr(rest, ':'), *port = colon ? colon + 1 : rest;
    if (!is_port(port))
        return error_usage("'%s' is not HOST:PORT, such as 127.0.0.1:9000", text);
    int size = colon ? (int)(colon - rest) : 0;
    int bracket = size >= 2 && rest[0] == '[' && rest[size - 1] == ']';
    AUTO_FREE char *host = str_format("%.*s", size - 2 * bracket, rest + bracket);
    if (!*host || strcasecmp(host, "localhost") == 0)
        return resolve(address, "127.0.0.1", port);
    return resolve(address, strcmp(host, "*") == 0 ? "::" : host, port);
}

npgo_error *address_parse_websocket(struct address *address, const char *text)
{
    const char *rest = text;
    if (skip_prefix(&rest, "wss://") || skip_prefix(&rest, "https://"))
        return error_usage("%s: TLS is not supported. Use ws://, which browsers allow to the local "
                           "machine even from an https page",
                           text);
    if (!skip_prefix(&rest, "ws://") && !skip_prefix(&rest, "http://"))
        return error_usage("'%s' is not a URL such as ws://127.0.0.1:8088/diagnostics", text);
    const char *path = rest + strcspn(rest, "/");
    AUTO_FREE char *authority = str_format("%.*s", (int)(path - rest), rest);
    TRY(address_parse_tcp(address, authority));
    if (strlen(path) >= sizeof address->url_path)
        return error_usage("%s: the path holds at most %zu bytes", text,
                           sizeof address->url_path - 1);
    address->kind = ADDRESS_WEBSOCKET;
    snprintf(address->url_path, sizeof address->url_path, "%s", *path ? path : "/");
    return NULL;
}

uint16_t address_port(const struct address *address)
{
    return ntohs(address->any.sa_family == AF_INET6 ? address->v6.sin6_port : address->v4.sin_port);
}

bool address_is_loopback(const struct address *address)
{
    if (address->any.sa_family == AF_INET)
        return ntohl(address->v4.sin_addr.s_addr) >> 24 == INADDR_LOOPBACK >> 24;
    return address->kind == ADDRESS_LOCAL || IN6_IS_ADDR_LOOPBACK(&address->v6.sin6_addr);
}

struct address_text address_text(const struct address *address)
{
    struct address_text out;
    char host[INET6_ADDRSTRLEN] = "";
    if (address->kind == ADDRESS_LOCAL) {
        snprintf(out.text, sizeof out.text, "%s", address->path);
    } else if (address->kind == ADDRESS_USBMUX) {
        snprintf(out.text, sizeof out.text, "port %u of the iOS device", address_port(address));
    } else {
        bool v6 = address->any.sa_family == AF_INET6;
        uv_ip_name(&address->any, host, sizeof host);
        snprintf(out.text, sizeof out.text, "%s%s%s%s:%u%s",
                 address->kind == ADDRESS_WEBSOCKET ? "ws://" : "", v6 ? "[" : "", host,
                 v6 ? "]" : "", address_port(address), address->url_path);
    }
    return out;
}
