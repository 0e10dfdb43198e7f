/* On Linux and macOS, a socket is called dotnet-diagnostic-[dsrouter-]PID-KEY-socket. A killed
 * process leaves its socket behind and ids are used again, so a runtime's key, its start time, is
 * held against that of the process. Two kinds of name cannot be judged so: one from another PID
 * namespace that shares the folder, and one that its runtime cut to fit a socket's address. For
 * those the kernel is asked who listens. */
#include "diagnostics/runtime_sockets.h"

#ifndef _WIN32
#include "base/file.h"
#include "base/text.h"
#include "diagnostics/address.h"
#include "diagnostics/host.h"

#include <errno.h>
#include <inttypes.h>
#include <time.h>
#include <unistd.h>

struct socket_file {
    char *path;
    int named_id; /* 0 if the name is cut before the id ends */
    uint64_t key;
    int64_t made;
    bool is_router, is_whole;
};

typedef VEC(struct socket_file) socket_files;

static void socket_files_free(socket_files *files)
{
    VEC_EACH (file, files)
        free(file->path);
    vec_free(files);
}

static bool parse_name(const char *name, struct socket_file *file)
{
    *file = (struct socket_file){.is_router = text_starts_with(name, ROUTER_SOCKET_PREFIX)};
    const char *prefix = file->is_router ? ROUTER_SOCKET_PREFIX : RUNTIME_SOCKET_PREFIX;
    if (!text_starts_with(name, prefix))
        return text_starts_with(prefix, name);
    char *rest;
    long id = strtol(name + strlen(prefix), &rest, 10);
    if (*rest != '-' || id <= 0 || id > INT32_MAX)
        return !*rest;
    file->named_id = (int)id;
    file->key = strtoull(rest + 1, &rest, 10);
    file->is_whole = strcmp(rest, "-socket") == 0;
    return text_starts_with("-socket", rest);
}

static int newest_first(const void *left, const void *right)
{
    const struct socket_file *a = left, *b = right;
    return a->made != b->made ? ORDER_OF(b->made, a->made) : strcmp(a->path, b->path);
}

static npgo_error *list_files(const char *folder, socket_files *files)
{
    AUTO(string_vec_free) string_vec names = {0};
    if (host_list(folder, &names) != 0)
        return error_system(errno, "%s: cannot look for runtimes' sockets", folder);
    VEC_EACH (name, &names) {
        struct socket_file file;
        struct host_status status;
        AUTO_FREE char *path =
            str_format("%s%s%s", folder, text_ends_with(folder, "/") ? "" : "/", *name);
        if (!parse_name(*name, &file) || host_stat(path, &status) != 0 || !S_ISSOCK(status.mode))
            continue;
        file.made = status.modified;
        file.path = TAKE(path);
        vec_push(files, file);
    }
    vec_sort(files, newest_first);
    return NULL;
}

enum { NOBODY = -1, UNSEEN = 0 };

/* Connects, and leaves without a word. */
static int ask_who_listens(const char *path)
{
    struct address address;
    AUTO(file_close) int shortcut = -1;
    AUTO_PTR(npgo_error_free) npgo_error *error = address_of_found_file(&address, path, &shortcut);
    AUTO(file_close) int probe = error ? -1 : host_probe_port(address.path);
    return probe < 0 ? NOBODY : host_socket_peer(probe);
}

static int owner_of(const struct socket_file *file)
{
    struct host_process named = host_process(file->named_id);
    /* A runtime that cannot read its own start time uses 0. */
    if (file->is_whole && named.running && (!file->key || file->key == named.start))
        return file->named_id;
    return ask_who_listens(file->path);
}

/* A router has a runtime's socket too, and its own is no older than that. */
static const struct socket_file *preferring_router(const socket_files *files,
                                                   const struct socket_file *runtime)
{
    VEC_EACH (file, files)
        if (file->is_router && file->named_id == runtime->named_id && file->made >= runtime->made)
            return file;
    return runtime;
}

static bool has_socket(const runtime_sockets *found, int process_id)
{
    VEC_EACH (each, found)
        if (each->process_id == process_id && !each->is_foreign)
            return true;
    return false;
}

static void add_if_live(const socket_files *files, const struct socket_file *file,
                        runtime_sockets *found)
{
    int owner = file->is_router ? NOBODY : owner_of(file);
    int id = owner == UNSEEN ? file->named_id : owner;
    if (id <= 0 || has_socket(found, owner))
        return;
    file = preferring_router(files, file);
    vec_push(found,
             (struct runtime_socket){str_copy(file->path), id, file->is_router, owner == UNSEEN});
}

npgo_error *runtime_sockets_list(runtime_sockets *found)
{
    AUTO(socket_files_free) socket_files files = {0};
    TRY(list_files(host_socket_folder(), &files));
    VEC_EACH (file, &files)
        add_if_live(&files, file, found);
    return NULL;
}

/* The socket that a process which we can see has in this folder. */
static bool find_own(const char *folder, int id, runtime_sockets *found)
{
    AUTO(socket_files_free) socket_files files = {0};
    npgo_error_free(list_files(folder, &files));
    int inner_id = host_process_inner_id(id);
    VEC_EACH (file, &files) {
        AUTO(runtime_sockets_free) runtime_sockets live = {0};
        if (!file->named_id || file->named_id == inner_id)
            add_if_live(&files, file, &live);
        if (has_socket(&live, id)) {
            vec_push(found, live.items[--live.count]);
            return true;
        }
    }
    return false;
}

/* The sockets of processes that have this id in their own containers. */
static bool find_namesakes(int id, runtime_sockets *found)
{
    AUTO(socket_files_free) socket_files files = {0};
    npgo_error_free(list_files(host_socket_folder(), &files));
    VEC_EACH (file, &files)
        if (file->named_id == id)
            add_if_live(&files, file, found);
    return found->count > 0;
}

static char *socket_path(const char *folder, const char *prefix, int id, uint64_t key)
{
    return str_format("%s%s%s%d-%" PRIu64 "-socket", folder, text_ends_with(folder, "/") ? "" : "/",
                      prefix, id, key);
}

static npgo_error *explain_absence(int id, const char *its_folder)
{
    struct host_process status = host_process(id);
    if (!status.running)
        return NULL;
    AUTO_FREE char *path =
        socket_path(its_folder, RUNTIME_SOCKET_PREFIX, host_process_inner_id(id), status.start);
    if (strlen(path) > HOST_LONGEST_PORT)
        return error_new("process %d has no diagnostics socket in %s. That TMPDIR is too long for "
                         "a socket's path of %zu bytes: start the app with a shorter one",
                         id, its_folder, HOST_LONGEST_PORT);
    return error_new("process %d has no diagnostics socket in %s. It is not a .NET process, is "
                     "another user's, or runs with DOTNET_EnableDiagnostics=0",
                     id, its_folder);
}

static char *temporary_folder_of(int id)
{
    AUTO(string_vec_free) string_vec settings = host_process_settings(id);
    VEC_EACH (setting, &settings)
        if (text_starts_with(*setting, "TMPDIR="))
            return str_copy(*setting + strlen("TMPDIR="));
    return NULL;
}

npgo_error *runtime_sockets_find(int process_id, runtime_sockets *found)
{
    AUTO_FREE char *setting = temporary_folder_of(process_id);
    const char *its_folder = setting && *setting ? setting : "/tmp";
    AUTO_FREE char *through_its_root =
        str_format("/proc/%d/%s/%s", process_id, *its_folder == '/' ? "root" : "cwd", its_folder);
    const char *const folders[] = {host_socket_folder(), its_folder, through_its_root};
    for (size_t i = 0; i < COUNT_OF(folders) && host_process(process_id).running; i++)
        if (find_own(folders[i], process_id, found))
            return NULL;
    return find_namesakes(process_id, found) ? NULL : explain_absence(process_id, its_folder);
}

char *runtime_socket_of_router(void)
{
    return socket_path(host_socket_folder(), ROUTER_SOCKET_PREFIX, getpid(), (uint64_t)time(NULL));
}

char *runtime_socket_of_self(void)
{
    return socket_path(host_socket_folder(), RUNTIME_SOCKET_PREFIX, getpid(),
                       host_process(getpid()).start);
}
#endif
