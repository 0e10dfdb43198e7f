#include "diagnostics/processes.h"

#include "base/file.h"
#include "base/text.h"
#include "diagnostics/host.h"
#include "diagnostics/runtime_sockets.h"

#include <strings.h>

static char *app_among(const string_vec *arguments)
{
    VEC_EACH (argument, arguments)
        if (text_ends_with(*argument, ".dll")) {
            const char *name = path_name(*argument);
            return str_format("%.*s", (int)(strlen(name) - strlen(".dll")), name);
        }
    return NULL;
}

static struct npgo_live_process describe(const struct runtime_socket *socket)
{
    int id = socket->process_id;
    struct npgo_live_process process = {id, .socket = str_copy(socket->path),
                                        .is_router = socket->is_router};
    if (socket->is_foreign) {
        process.name = str_copy("container");
        process.path = str_copy("");
        process.command_line = str_copy("");
        return process;
    }
    AUTO(string_vec_free) string_vec arguments = host_process_arguments(id);
    process.path = host_process_program(id);
    if (!process.path) /* another user's */
        process.path = str_copy(arguments.count ? arguments.items[0] : "");
    process.name = path_program_name(process.path);
    if (strcmp(process.name, "dotnet") == 0)
        process.app = app_among(&arguments);
    struct buffer line = {0};
    VEC_EACH (argument, &arguments) {
        buffer_text(&line, line.size ? " " : "");
        text_from_utf8(&line, (struct bytes){(uint8_t *)*argument, strlen(*argument)});
    }
    process.command_line = buffer_take_string(&line);
    return process;
}

void process_free(struct npgo_live_process *process)
{
    free(process->name);
    free(process->app);
    free(process->path);
    free(process->command_line);
    free(process->socket);
    *process = (struct npgo_live_process){0};
}

static int compare_ids(const void *left, const void *right)
{
    const struct runtime_socket *a = left, *b = right;
    return a->process_id != b->process_id ? ORDER_OF(a->process_id, b->process_id)
                                          : strcmp(a->path, b->path);
}

npgo_error *npgo_live_processes_list(struct npgo_live_process **processes, size_t *count)
{
    AUTO(runtime_sockets_free) runtime_sockets sockets = {0};
    TRY(runtime_sockets_list(&sockets));
    vec_sort(&sockets, compare_ids);
    VEC(struct npgo_live_process) found = {0};
    VEC_EACH (socket, &sockets)
        vec_push(&found, describe(socket));
    *processes = found.items;
    *count = found.count;
    return NULL;
}

void npgo_live_processes_free(struct npgo_live_process *processes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        process_free(&processes[i]);
    free(processes);
}

npgo_error *process_find_by_id(int id, struct npgo_live_process *process)
{
    AUTO(runtime_sockets_free) runtime_sockets sockets = {0};
    TRY(runtime_sockets_find(id, &sockets));
    if (!sockets.count)
        return error_new("process %d is not running. 'netpgo ps' lists those that can be traced",
                         id);
    if (sockets.count > 1)
        return error_new("several containers have a process %d. Choose with --diagnostic-port "
                         "%s,connect or --diagnostic-port %s,connect",
                         id, sockets.items[0].path, sockets.items[1].path);
    *process = describe(sockets.items);
    return NULL;
}

static bool is_named(const struct npgo_live_process *process, const char *name)
{
    AUTO_FREE char *file = process->app ? str_format("%s.dll", process->app) : NULL;
    return strcasecmp(process->name, name) == 0 ||
           (file && (strcasecmp(process->app, name) == 0 || strcasecmp(file, name) == 0));
}

npgo_error *process_find_by_name(const char *name, struct npgo_live_process *process)
{
    struct npgo_live_process *all = NULL;
    size_t count = 0, matches = 0;
    TRY(npgo_live_processes_list(&all, &count));
    AUTO(buffer_free) struct buffer ids = {0};
    for (size_t i = 0; i < count; i++) {
        if (!is_named(&all[i], name))
            continue;
        buffer_format(&ids, "%s%d", matches ? ", " : "", all[i].id);
        if (matches++ == 0) {
            *process = all[i];
            all[i] = (struct npgo_live_process){0};
        }
    }
    npgo_live_processes_free(all, count);
    if (matches > 1)
        return error_new("several .NET processes are called %s: %s. Choose one with --process-id",
                         name, buffer_string(&ids));
    if (!matches)
        return error_new("no .NET process is called %s. 'netpgo ps' lists those that can be traced",
                         name);
    return NULL;
}
