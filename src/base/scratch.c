#include "base/scratch.h"

#include "base/host.h"

#include <errno.h>

#define PREFIX ".netpgo-"

npgo_error *scratch_make(const char *parent, char **path)
{
    AUTO_FREE char *made = str_format("%s/" PREFIX "XXXXXX", parent);
    if (host_mkdtemp(made) != 0)
        return error_system(errno, "cannot write in %s", parent);
    *path = TAKE(made);
    return NULL;
}

bool scratch_is_name(const char *name)
{
    return strlen(name) == strlen(PREFIX "XXXXXX") && !strncmp(name, PREFIX, strlen(PREFIX));
}

static void remove_tree(const char *path, uint64_t device)
{
    struct host_status status;
    AUTO(string_vec_free) string_vec names = {0};
    if (host_lstat(path, &status) == 0 && S_ISDIR(status.mode) && status.device == device) {
        host_chmod(path, S_IRWXU); /* it may be the copy of a folder that cannot be written */
        host_list(path, &names);
    }
    VEC_EACH (name, &names) {
        AUTO_FREE char *inner = str_format("%s/%s", path, *name);
        remove_tree(inner, device);
    }
    host_remove(path);
}

void scratch_remove(char **path)
{
    struct host_status status;
    if (*path && host_lstat(*path, &status) == 0)
        remove_tree(*path, status.device);
    free(TAKE(*path));
}
