/* A socket is called dotnet-diagnostic-[dsrouter-]PID-KEY-socket. A killed process leaves its
 * socket behind and ids are used again, so a runtime's key, its start time, is held against /proc.
 */
#include "diagnostics/processes.h"

#include "base/file.h"
#include "base/text.h"
#include "diagnostics/address.h"
#include "diagnostics/procfs.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define SOCKET_PREFIX "dotnet-diagnostic-"
#define ROUTER_PREFIX SOCKET_PREFIX "dsrouter-"

struct socket_file {
    char *path;
    int process_id;
    uint64_t key;
    time_t made;
    bool is_router;
};

typedef VEC(struct socket_file) socket_files;

static void socket_files_free(socket_files *files)
{
    VEC_EACH (file, files)
        free(file->path);
    vec_free(files);
}

static bool parse_socket_name(const char *name, struct socket_file *file)
{
    if (strncmp(name, SOCKET_PREFIX, strlen(SOCKET_PREFIX)) != 0)
        return false;
    file->is_router = strncmp(name, ROUTER_PREFIX, strlen(ROUTER_PREFIX)) == 0;
    char *rest;
    long id = strtol(name + strlen(file->is_router ? ROUTER_PREFIX : SOCKET_PREFIX), &rest, 10);
    if (*rest != '-' || id <= 0 || id > INT32_MAX)
        return false;
    file->process_id = (int)id;
    file->key = strtoull(rest + 1, &rest, 10);
    return strcmp(rest, "-socket") == 0;
}

/* By process, and for each the newest first. */
static int compare_sockets(const void *left, const void *right)
{
    const struct socket_file *a = left, *b = right;
    return a->process_id != b->process_id ? ORDER_OF(a->process_id, b->process_id)
                                          : ORDER_OF(b->made, a->made);
}

static npgo_error *list_sockets(const char *folder, socket_files *files)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return error_system(errno, "%s: cannot look for runtimes' sockets", folder);
    for (const struct dirent *entry; (entry = readdir(listing));) {
        struct socket_file file;
        struct stat status;
        if (!parse_socket_name(entry->d_name, &file) ||
            fstatat(dirfd(listing), entry->d_name, &status, 0) != 0)
            continue;
        file.made = status.st_mtime;
        file.path = str_format("%s/%s", folder, entry->d_name);
        vec_push(files, file);
    }
    closedir(listing);
    vec_sort(files, compare_sockets);
    return NULL;
}

/* The socket of the process that now has this id, or NULL. A router has a runtime's socket too,
 * and its own is no older than that. */
static const struct socket_file *socket_of(const socket_files *files, int id, int id_in_name)
{
    struct procfs_status status = procfs_status(id);
    const struct socket_file *runtime = NULL, *router = NULL;
    VEC_EACH (file, files) {
        if (file->process_id != id_in_name || !status.running)
            continue;
        /* A runtime that cannot read its own start time uses 0. */
        if (!runtime && !file->is_router && (!file->key || file->key == status.start_ticks))
            runtime = file;
        if (!router && file->is_router)
            router = file;
    }
    return runtime && router && router->made >= runtime->made ? router : runtime;
}

static char *app_among(const string_vec *arguments)
{
    VEC_EACH (argument, arguments)
        if (text_ends_with(*argument, ".dll")) {
            const char *name = path_name(*argument);
            return str_format("%.*s", (int)(strlen(name) - strlen(".dll")), name);
        }
    return NULL;
}

static struct npgo_live_process describe(int id, const struct socket_file *file)
{
    struct npgo_live_process process = {id, .socket = str_copy(file->path),
                                        .is_router = file->is_router};
    AUTO(string_vec_free) string_vec arguments = procfs_arguments(id);
    process.path = procfs_program(id);
    if (!process.path) /* another user's */
        process.path = str_copy(arguments.count ? arguments.items[0] : "");
    process.name = str_copy(path_name(process.path));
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

npgo_error *npgo_live_processes_list(struct npgo_live_process **processes, size_t *count)
{
    AUTO(socket_files_free) socket_files files = {0};
    TRY(list_sockets(address_socket_folder(), &files));
    VEC(struct npgo_live_process) found = {0};
    VEC_EACH (file, &files)
        if (file == socket_of(&files, file->process_id, file->process_id))
            vec_push(&found, describe(file->process_id, file));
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

static bool find_in(const char *folder, int id, int id_in_name, struct npgo_live_process *process)
{
    AUTO(socket_files_free) socket_files files = {0};
    npgo_error_free(list_sockets(folder, &files));
    const struct socket_file *file = socket_of(&files, id, id_in_name);
    if (file)
        *process = describe(id, file);
    return file != NULL;
}

npgo_error *process_find_by_id(int id, struct npgo_live_process *process)
{
    if (!procfs_status(id).running)
        return error_new("process %d is not running. 'netpgo ps' lists those that can be traced",
                         id);
    AUTO_FREE char *setting = procfs_setting(id, "TMPDIR");
    const char *its_folder = setting && *setting ? setting : "/tmp";
    AUTO_FREE char *through_its_root =
        str_format("/proc/%d/%s/%s", id, *its_folder == '/' ? "root" : "cwd", its_folder);
    if (find_in(address_socket_folder(), id, id, process) || find_in(its_folder, id, id, process) ||
        find_in(through_its_root, id, procfs_inner_id(id), process))
        return NULL;
    return error_new("process %d has no diagnostics socket in %s. It is not a .NET process, is "
                     "another user's, or runs with DOTNET_EnableDiagnostics=0",
                     id, its_folder);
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

char *process_router_socket(void)
{
    return str_format("%s/" ROUTER_PREFIX "%d-%" PRId64 "-socket", address_socket_folder(),
                      getpid(), (int64_t)time(NULL));
}

char *process_runtime_socket(void)
{
    return str_format("%s/" SOCKET_PREFIX "%d-%" PRIu64 "-socket", address_socket_folder(),
                      getpid(), procfs_status(getpid()).start_ticks);
}
