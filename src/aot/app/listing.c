#include "aot/app/listing.h"

#include "base/file.h"
#include "base/scratch.h"

#include <errno.h>

enum { MOST_FOLDER_DEPTH = 40, GROUP_BITS = 0070, OTHERS_BITS = 0007, SEARCH_BITS = 0111 };

struct lister {
    const char *folder;
    char *real_folder;
    app_files *files;
};

/* A link may lead into a private folder, whose protection a copy of the file would lose. */
static uint64_t withheld_on_the_way(const struct lister *lister, const char *link, uint64_t group)
{
    uint64_t withheld = 0;
    AUTO_FREE char *place = path_resolved(link);
    for (;;) {
        char *parent = path_folder(place);
        bool is_last = !strcmp(parent, place) || path_is_within(lister->real_folder, parent);
        free(place);
        place = parent;
        struct host_status status;
        if (is_last || host_stat(place, &status) < 0)
            return withheld;
        if (!(status.mode & SEARCH_BITS & OTHERS_BITS))
            withheld |= OTHERS_BITS;
        if (!(status.mode & SEARCH_BITS & (status.group == group ? GROUP_BITS : OTHERS_BITS)))
            withheld |= GROUP_BITS;
    }
}

static npgo_error *add_entry(const struct lister *lister, const char *name, unsigned depth)
{
    AUTO_FREE char *path = str_format("%s%s%s", lister->folder, *name ? "/" : "", name);
    struct host_status status = {0};
    int result = host_lstat(path, &status);
    if (result == 0 && !S_ISDIR(status.mode) && !S_ISREG(status.mode)) {
        result = host_stat(path, &status);
        if (result < 0 && errno == ENOENT)
            return error_new("%s is a link that leads nowhere; remove it, or make its target",
                             path);
        if (result == 0)
            status.mode &= ~withheld_on_the_way(lister, path, status.group);
    }
    if (result < 0)
        return error_system(errno, "cannot read %s", path);
    if (S_ISDIR(status.mode) || S_ISREG(status.mode))
        vec_push(
            lister->files,
            (struct app_file){str_copy(name), S_ISDIR(status.mode), {status.mode, status.group}});
    if (!S_ISDIR(status.mode))
        return NULL;
    if (depth > MOST_FOLDER_DEPTH)
        return error_new("%s: folders nest too deeply; a link may lead in a circle", path);
    AUTO(string_vec_free) string_vec entries = {0};
    if (host_list(path, &entries) < 0)
        return error_system(errno, "cannot read the folder %s", path);
    VEC_EACH (entry, &entries) {
        if (scratch_is_name(*entry))
            continue;
        AUTO_FREE char *inner = str_format("%s%s%s", name, *name ? "/" : "", *entry);
        TRY(add_entry(lister, inner, depth + 1));
    }
    return NULL;
}

static int compare_files(const void *a, const void *b)
{
    return strcmp(((const struct app_file *)a)->name, ((const struct app_file *)b)->name);
}

void listing_sort(app_files *files)
{
    vec_sort(files, compare_files);
}

npgo_error *listing_read(const char *folder, app_files *files)
{
    AUTO_FREE char *real_folder = path_resolved(folder);
    TRY(add_entry(&(struct lister){folder, real_folder, files}, "", 0));
    listing_sort(files);
    return NULL;
}

const struct app_file *listing_find(const app_files *files, const char *name)
{
    return bsearch(&(struct app_file){(char *)name}, files->items, files->count,
                   sizeof *files->items, compare_files);
}

void listing_free(app_files *files)
{
    VEC_EACH (file, files)
        free(file->name);
    vec_free(files);
}
