/* What Linux's /proc says about other processes. */
#include "diagnostics/host.h"

#ifdef __linux__
#include "base/file.h"
#include "base/text.h"

/* Counted from the state, the first field after the name. */
enum { FIELD_STATE = 0, FIELD_GROUP = 2, FIELD_START = 19 };

static struct buffer read_entry(int id, const char *name)
{
    struct buffer contents = {0};
    AUTO_FREE char *path = str_format("/proc/%d/%s", id, name);
    AUTO(file_close) int descriptor = host_open(path, O_RDONLY, 0);
    if (descriptor >= 0)
        npgo_error_free(file_read_rest(descriptor, &contents));
    return contents;
}

/* An entry that holds strings, each closed by a NUL. */
static string_vec read_strings(int id, const char *name)
{
    string_vec strings = {0};
    AUTO(buffer_free) struct buffer contents = read_entry(id, name);
    const char *all = buffer_string(&contents);
    for (size_t at = 0; at < contents.size; at += strlen(all + at) + 1)
        vec_push(&strings, str_copy(all + at));
    return strings;
}

struct host_process host_process(int id)
{
    struct host_process status = {0};
    /* The main thread's entry says the same as the process's. qemu-user makes up the latter for its
     * own process, with a start time that can be a tick off. */
    AUTO_FREE char *entry = str_format("task/%d/stat", id);
    AUTO(buffer_free) struct buffer contents = read_entry(id, entry);
    char *name_end = strrchr(buffer_string(&contents), ')');
    char *rest = name_end ? text_trim(name_end + 1) : NULL;
    for (int index = 0; rest && index <= FIELD_START; index++) {
        const char *field = strsep(&rest, " ");
        if (index == FIELD_STATE)
            status.running = *field != 'Z' && *field != 'X';
        else if (index == FIELD_GROUP)
            status.group = atoi(field);
        else if (index == FIELD_START)
            status.start = strtoull(field, NULL, 10);
    }
    return status;
}

/* In a container, zombies may never be reaped. */
bool host_group_has_more_than_zombies(int group)
{
    AUTO(string_vec_free) string_vec names = {0};
    if (host_list("/proc", &names) != 0)
        return true;
    VEC_EACH (name, &names) {
        struct host_process member = host_process(atoi(*name));
        if (member.running && member.group == group)
            return true;
    }
    return false;
}

int host_process_inner_id(int id)
{
    AUTO(buffer_free) struct buffer contents = read_entry(id, "status");
    char *line = strstr(buffer_string(&contents), "\nNSpid:\t");
    if (!line)
        return id;
    line++;
    return atoi(strrchr(strsep(&line, "\n"), '\t'));
}

string_vec host_process_arguments(int id)
{
    return read_strings(id, "cmdline");
}

char *host_process_program(int id)
{
    AUTO_FREE char *link = str_format("/proc/%d/exe", id);
    return host_realpath(link);
}

string_vec host_process_settings(int id)
{
    return read_strings(id, "environ");
}

int host_socket_peer(int socket)
{
    struct ucred peer = {0};
    getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    return peer.pid;
}

char *host_shorten_port(const char *path, int *shortcut)
{
    *shortcut = host_open(path, O_PATH, 0);
    return *shortcut < 0 ? NULL : str_format("/proc/self/fd/%d", *shortcut);
}
#endif
