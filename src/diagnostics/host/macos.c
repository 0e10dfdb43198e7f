/* What macOS says about other processes. */
#include "diagnostics/host.h"

#ifdef __APPLE__
#include <libproc.h>
#include <sys/sysctl.h>
#include <sys/un.h>

/* The runtime takes its socket's key from the same call, in whole seconds. */
struct host_process host_process(int id)
{
    int name[] = {CTL_KERN, KERN_PROC, KERN_PROC_PID, id};
    struct kinfo_proc info;
    size_t size = sizeof info;
    if (id <= 0 || sysctl(name, COUNT_OF(name), &info, &size, NULL, 0) != 0 || size != sizeof info)
        return (struct host_process){0};
    return (struct host_process){info.kp_proc.p_stat != SZOMB, info.kp_eproc.e_pgid,
                                 (uint64_t)info.kp_proc.p_starttime.tv_sec};
}

/* The kernel gives the number of arguments, the program's path, some NULs, the arguments, and the
 * settings up to an empty one. */
static string_vec read_strings(int id, bool wants_settings)
{
    string_vec strings = {0};
    int name[] = {CTL_KERN, KERN_PROCARGS2, id}, count;
    size_t size = 1 << 20; /* ARG_MAX */
    AUTO_FREE char *all = mem_new(size + 1, 1);
    if (sysctl(name, COUNT_OF(name), all, &size, NULL, 0) != 0 || size < sizeof count)
        return strings;
    memcpy(&count, all, sizeof count);
    size_t at = sizeof count + strlen(all + sizeof count);
    while (at < size && !all[at])
        at++;
    for (int index = 0; at < size && (index < count || all[at]); index++) {
        if ((index >= count) == wants_settings)
            vec_push(&strings, str_copy(all + at));
        at += strlen(all + at) + 1;
    }
    return strings;
}

string_vec host_process_arguments(int id)
{
    return read_strings(id, false);
}

string_vec host_process_settings(int id)
{
    return read_strings(id, true);
}

char *host_process_program(int id)
{
    char path[PROC_PIDPATHINFO_MAXSIZE];
    return proc_pidpath(id, path, sizeof path) > 0 ? str_copy(path) : NULL;
}

int host_process_inner_id(int id)
{
    return id;
}

/* launchd collects orphans at once. */
bool host_group_has_more_than_zombies(int group)
{
    (void)group;
    return true;
}

int host_socket_peer(int socket)
{
    pid_t peer = 0;
    getsockopt(socket, SOL_LOCAL, LOCAL_PEERPID, &peer, &(socklen_t){sizeof peer});
    return peer;
}

char *host_shorten_port(const char *path, int *shortcut)
{
    (void)path;
    *shortcut = -1;
    return NULL;
}
#endif
