#include "workflow/startup/visitor.h"

#include "base/host.h"
#include "base/text.h"
#include "diagnostics/child.h"
#include "diagnostics/link.h"

#include <strings.h>

enum {
    PATIENCE_SECONDS = 60,
    BODY_SECONDS = 5, /* a stream of events never ends */
    LAST_CHANCE_MS = 2000,
    RETRY_MS = 1,
    UNAVAILABLE_RETRY_MS = 10,
    MOST_KEPT_BYTES = 1 << 20,
};
enum { HTTP_CLIENT_ERROR = 400, HTTP_SERVER_ERROR = 500, HTTP_UNAVAILABLE = 503 };

static void append_target(struct buffer *out, const char *path)
{
    if (*path != '/')
        buffer_u8(out, '/');
    for (const unsigned char *at = (const unsigned char *)path; *at && *at != '#'; at++)
        buffer_format(out, *at > ' ' && *at <= '~' ? "%c" : "%%%02X", *at);
}

static npgo_error *plan_request(struct request *request, const char *url)
{
    static const char SCHEME[] = "http://";
    const char *host = strncasecmp(url, SCHEME, strlen(SCHEME)) ? "" : url + strlen(SCHEME);
    int size = (int)strcspn(host, "/?#");
    AUTO_FREE char *authority = str_format("%.*s", size, host);
    if (!size || strpbrk(authority, "@* \r\n"))
        return error_usage("--url takes http://HOST:PORT/PATH, not '%s'. For https or a login, "
                           "give a client of your own to --exercise",
                           url);
    const char *colon = strrchr(authority, ':');
    AUTO_FREE char *place =
        str_format("%s%s", authority, colon && !strchr(colon, ']') ? "" : ":80");
    TRY(error_within(address_parse_tcp(&request->address, place), "--url"));
    struct buffer text = {0};
    buffer_text(&text, "GET ");
    append_target(&text, host + size);
    buffer_format(&text, " HTTP/1.1\r\nHost: %s\r\nAccept: */*\r\nConnection: close\r\n\r\n",
                  authority);
    request->url = url;
    request->text = buffer_take_string(&text);
    return NULL;
}

npgo_error *visit_plan(struct visit *visit, const struct npgo_visit *wanted,
                       const struct npgo_collect_options *run, const char *scratch)
{
    visit->exercise = wanted->exercise;
    visit->log = run->log;
    visit->patience_seconds = run->duration_seconds ? run->duration_seconds : PATIENCE_SECONDS;
    visit->printed = str_format("%s/exercised", scratch);
    vec_resize(&visit->requests, wanted->url_count);
    for (size_t i = 0; i < wanted->url_count; i++)
        TRY(plan_request(&visit->requests.items[i], wanted->urls[i]));
    return NULL;
}

void visit_free(struct visit *visit)
{
    VEC_EACH (request, &visit->requests)
        free(request->text);
    vec_free(&visit->requests);
    buffer_free(&visit->answers);
    free(visit->printed);
}

static bool may_wait(const struct visit *visit, struct reactor *reactor, uint64_t deadline)
{
    return !visit->is_cancelled && reactor_now(reactor) < deadline;
}

/* NULL if nothing listens. */
static struct link *connect_to(const struct visit *visit, struct reactor *reactor,
                               const struct request *request, uint64_t deadline)
{
    struct link *link = link_connect(reactor, &request->address);
    while (!link->connected && !link->failure && may_wait(visit, reactor, deadline))
        reactor_turn(reactor);
    if (!link->connected)
        link_close(&link);
    return link;
}

npgo_error *visit_check_vacant(struct visit *visit)
{
    visit->is_complete = visit->has_failed_exercise = false;
    visit->is_cancelled = false;
    if (!visit->requests.count)
        return NULL;
    AUTO(reactor_close) struct reactor reactor = {0};
    TRY(reactor_open(&reactor, 0, NULL));
    const struct request *first = visit->requests.items;
    AUTO(link_close)
    struct link *link = connect_to(visit, &reactor, first, reactor_now(&reactor) + SECONDS(1));
    return link ? error_new("something listens at %s before the app has started; stop it, or use "
                            "another port",
                            first->url)
                : NULL;
}

/* The code in "HTTP/1.1 200 OK"; 0 if it has not come. */
static unsigned status_in(struct buffer *answer)
{
    static const char START[] = "HTTP/1.1 200";
    const char *text = buffer_string(answer);
    return answer->size >= strlen(START) && text_starts_with(text, "HTTP/")
               ? strtoul(text + strlen("HTTP/1.1"), NULL, 10)
               : 0;
}

/* Sets the request's status, and gives the time at which that came. */
static uint64_t ask(const struct visit *visit, struct reactor *reactor, struct request *request,
                    uint64_t deadline, struct buffer *answer)
{
    AUTO(link_close) struct link *link = connect_to(visit, reactor, request, deadline);
    uint64_t answered_at = 0;
    request->status = answer->size = 0;
    if (link)
        link_write(link, bytes_of(request->text));
    while (link && !link->input_ended && may_wait(visit, reactor, deadline)) {
        reactor_turn(reactor);
        buffer_append(answer, link->input.data,
                      MIN_OF(link->input.size, MOST_KEPT_BYTES - answer->size));
        link_consume(link, link->input.size);
        if (!request->status && (request->status = status_in(answer))) {
            answered_at = uv_hrtime();
            deadline = reactor_now(reactor) + SECONDS(BODY_SECONDS);
        }
    }
    return answered_at;
}

static npgo_error *request_until_answered(struct visit *visit, struct reactor *reactor,
                                          struct request *request)
{
    AUTO(buffer_free) struct buffer answer = {0};
    uint64_t deadline = reactor_now(reactor) + SECONDS(visit->patience_seconds), answered_at;
    for (;; uv_sleep(request->status ? UNAVAILABLE_RETRY_MS : RETRY_MS),
            uv_update_time(&reactor->loop)) {
        answered_at = ask(visit, reactor, request, deadline, &answer);
        if ((request->status && request->status != HTTP_UNAVAILABLE) ||
            !may_wait(visit, reactor, deadline))
            break;
    }
    if (!request->status && visit->is_cancelled)
        return error_new("it ended, or was stopped, before it answered %s", request->url);
    if (!request->status)
        return error_new("no answer from %s in %g s. Check the address; --duration allows longer",
                         request->url, visit->patience_seconds);
    if (request->status >= HTTP_SERVER_ERROR)
        return error_new("it answered %s with status %u", request->url, request->status);
    if (request == visit->requests.items)
        visit->finished_at = answered_at;
    const char *body = strstr(buffer_string(&answer), "\r\n\r\n");
    buffer_format(&visit->answers, "%u %s\n", request->status, body ? body : "");
    return NULL;
}

static npgo_error *exercise(struct visit *visit, struct reactor *reactor)
{
    bool is_windows = HOST.system == HOST_WINDOWS;
    const char *command[] = {is_windows ? "cmd" : "/bin/sh", is_windows ? "/c" : "-c",
                             visit->exercise, NULL};
    struct child_plan plan = {command, .io = CHILD_CAPTURED, .capture = -1,
                              .output_file = visit->printed};
    AUTO(child_close) struct child *driver = NULL;
    TRY(child_start(reactor, &plan, &driver));
    while (!driver->exited && !visit->is_cancelled)
        reactor_turn(reactor);
    bool has_ended = driver->exited;
    while (!child_end(driver, reactor))
        reactor_turn(reactor);
    if (!has_ended)
        return error_new("it ended, or was stopped, before the command of --exercise did");
    if (!visit->requests.count)
        visit->finished_at = driver->ended_at;
    visit->has_failed_exercise = driver->status;
    return driver->status ? error_new("the command of --exercise exited with %d", driver->status)
                          : NULL;
}

static npgo_error *ask_all(struct visit *visit)
{
    AUTO(reactor_close) struct reactor reactor = {0};
    TRY(reactor_open(&reactor, 0, NULL));
    VEC_EACH (request, &visit->requests)
        TRY(request_until_answered(visit, &reactor, request));
    return visit->exercise ? exercise(visit, &reactor) : NULL;
}

static void run_visit(void *context)
{
    struct visit *visit = context;
    visit->failure = ask_all(visit);
    visit->is_over = true;
    if (!visit->is_cancelled)
        visit->stop_server(visit->server);
}

npgo_error *visit_begin(struct visit *visit, void (*stop_server)(void *), void *server)
{
    if (!visit_is_wanted(visit))
        return NULL;
    visit->stop_server = stop_server;
    visit->server = server;
    visit->answers.size = 0;
    visit->is_over = false;
    int status = uv_thread_create(&visit->thread, run_visit, visit);
    visit->is_running = status == 0;
    return status ? error_new("cannot start a thread: %s", uv_strerror(status)) : NULL;
}

npgo_error *visit_end(struct visit *visit, bool has_server_left)
{
    if (!visit->is_running)
        return NULL;
    for (unsigned waited = 0; has_server_left && !visit->is_over && waited < LAST_CHANCE_MS;
         waited++)
        uv_sleep(1);
    visit->is_cancelled = true;
    uv_thread_join(&visit->thread);
    visit->is_running = false;
    visit->is_complete = !visit->failure;
    VEC_EACH (request, &visit->requests) {
        if (visit->is_complete && request->status >= HTTP_CLIENT_ERROR && !request->was_warned_of)
            log_write(visit->log, NPGO_LOG_WARNING, "the app answered %s with status %u",
                      request->url, request->status);
        request->was_warned_of = true;
    }
    return TAKE(visit->failure);
}
