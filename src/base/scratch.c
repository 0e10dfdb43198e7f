#include "base/scratch.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>

enum { MOST_FOLDERS_OPEN = 16 };

npgo_error *scratch_make(const char *parent, char **path)
{
    AUTO_FREE char *made = str_format("%s/.netpgo-XXXXXX", parent);
    if (!mkdtemp(made))
        return error_system(errno, "cannot write in %s", parent);
    *path = TAKE(made);
    return NULL;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

void scratch_remove(char **path)
{
    if (*path)
        nftw(*path, remove_entry, MOST_FOLDERS_OPEN, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    free(TAKE(*path));
}
