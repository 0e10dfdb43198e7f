#include "aot/app/folder.h"

#include "base/scratch.h"

#include <errno.h>

enum { PERMISSIONS = 0777, OWNER_BITS = 0700, OTHERS_BITS = 0007, GROUP_SHIFT = 3 };
/* A small file is written sooner than the file system is asked to share it. */
enum { LEAST_CLONED_SIZE = 1 << 20 };

static npgo_error *failure(int result, const char *deed, const char *path)
{
    return result < 0 ? error_system(errno, "cannot %s %s", deed, path) : NULL;
}

static bool is_marked(const char *folder)
{
    AUTO_FREE char *mark = str_format("%s/" OUTPUT_MARK, folder);
    return file_is_regular(mark);
}

npgo_error *folder_check_place(const char *path)
{
    if (!*path)
        return error_usage("the output folder has no name");
    AUTO(string_vec_free) string_vec names = {0};
    int result = host_list(path, &names);
    TRY(failure(errno == ENOENT ? 0 : result, "put the output in", path));
    if (!names.count || is_marked(path))
        return NULL;
    return error_new("%s holds files that `netpgo aot` did not write; name a new or empty folder",
                     path);
}

npgo_error *folder_check(const char *path, const struct app *app)
{
    AUTO_FREE char *output = path ? path_resolved(path) : NULL, *input = path_resolved(app->folder);
    if (path && *path && (path_is_within(output, input) || path_is_within(input, output)))
        return error_usage(
            "the output %s and the app's folder %s overlap; name a folder outside the "
            "app, or give --in-place",
            path, app->folder);
    if (is_marked(input))
        return error_new("%s is itself an output of `netpgo aot`; compile the original app",
                         app->folder);
    if (listing_find(&app->files, ORIGINALS_FOLDER))
        return error_new(
            "%s is compiled in place already; undo that first with `netpgo aot --restore`",
            app->folder);
    return path ? folder_check_place(path) : NULL;
}

static void make_parents(const char *path)
{
    AUTO_FREE char *parent = path_folder(path);
    if (file_is_folder(parent) || !strcmp(parent, path))
        return;
    make_parents(parent);
    host_mkdir(parent, PERMISSIONS); /* a failure shows when the folder inside is made */
}

/* A new file belongs to our group. If it cannot have the original's, then both our group and
 * everyone else keep only what the original allowed to all. */
static void keep_group(const char *path, struct access access)
{
    struct host_status status;
    if (host_stat(path, &status) < 0 || status.group == access.group ||
        host_chgrp(path, access.group) == 0)
        return;
    uint64_t common = status.mode & status.mode >> GROUP_SHIFT & OTHERS_BITS;
    host_chmod(path, (unsigned)((status.mode & OWNER_BITS) | common << GROUP_SHIFT | common));
}

static char *staged(const struct folder *folder, const char *name)
{
    return str_format("%s/%s", folder->staging, name);
}

static npgo_error *make_folder(const struct folder *folder, const struct app_file *file)
{
    AUTO_FREE char *path = staged(folder, file->name);
    uint64_t mode = file->access.mode & PERMISSIONS;
    struct host_status replaced;
    if (!*file->name && host_stat(folder->path, &replaced) == 0)
        mode &= replaced.mode;
    TRY(failure(host_mkdir(path, (unsigned)mode | OWNER_BITS), "make", path));
    keep_group(path, file->access);
    return NULL;
}

npgo_error *folder_open(struct folder *folder, const char *path, const app_files *files)
{
    folder->path = path_resolved(path);
    make_parents(folder->path);
    AUTO_FREE char *parent = path_folder(folder->path);
    TRY(scratch_make(parent, &folder->temporary));
    folder->staging = str_format("%s/new", folder->temporary);
    VEC_EACH (file, files) {
        if (file->is_folder)
            TRY(make_folder(folder, file));
    }
    return NULL;
}

/* Where the file system can, the two files share their blocks until one of them changes. */
static bool clone_file(const char *from, const char *to, struct access access)
{
    if (host_clone(from, to) < 0 || host_chmod(to, (unsigned)(access.mode & PERMISSIONS)) < 0)
        return false;
    keep_group(to, access);
    return true;
}

/* Not by uv_fs_copyfile: it truncates the new file, after which ext4 writes it out at once. */
npgo_error *folder_copy(const struct folder *folder, const char *source, bool may_link,
                        const struct app_file *file)
{
    AUTO_FREE char *from = str_format("%s/%s", source, file->name);
    AUTO_FREE char *to = staged(folder, file->name);
    if (may_link && host_link(from, to) == 0)
        return NULL;
    AUTO(file_contents_free) struct file_contents contents = {0};
    TRY(file_load(from, &contents));
    if (contents.bytes.size >= LEAST_CLONED_SIZE && clone_file(from, to, file->access))
        return NULL;
    return folder_write(folder, file->name, file->access, contents.bytes);
}

npgo_error *folder_open_copy(struct folder *folder, const char *path, const char *source)
{
    AUTO(listing_free) app_files files = {0};
    TRY(listing_read(source, &files));
    TRY(folder_open(folder, path, &files));
    VEC_EACH (file, &files) {
        if (!file->is_folder)
            TRY(folder_copy(folder, source, false, file));
    }
    return NULL;
}

npgo_error *folder_write_with(const struct folder *folder, const char *name, struct access access,
                              folder_filler *fill, void *context)
{
    AUTO_FREE char *path = staged(folder, name), *place = str_format("%s/%s", folder->path, name);
    host_remove(path);
    int descriptor =
        host_open(path, O_WRONLY | O_CREAT | O_EXCL, (unsigned)(access.mode & PERMISSIONS));
    TRY(failure(descriptor, "write", place));
    keep_group(path, access);
    FILE *stream = fdopen(descriptor, "wb");
    npgo_error *error = stream ? fill(context, stream) : NULL;
    bool is_written = stream && !ferror(stream);
    if (((stream && fclose(stream)) || !is_written) && !error)
        return error_system(errno, "cannot write %s", place);
    return error_within(error, "%s", name);
}

static npgo_error *fill_with_bytes(void *context, FILE *stream)
{
    const struct bytes *contents = context;
    if (contents->size)
        fwrite(contents->data, 1, contents->size, stream);
    return NULL;
}

npgo_error *folder_write(const struct folder *folder, const char *name, struct access access,
                         struct bytes contents)
{
    return folder_write_with(folder, name, access, fill_with_bytes, &contents);
}

static npgo_error *mark(const struct folder *folder)
{
    enum { READ_AND_WRITE_BITS = 0666 };
    struct host_status top;
    TRY(failure(host_stat(folder->staging, &top), "read", folder->staging));
    return folder_write(
        folder, OUTPUT_MARK, (struct access){top.mode & READ_AND_WRITE_BITS, top.group},
        bytes_of("`netpgo aot` wrote this folder, and replaces all of it when run again.\n"));
}

npgo_error *folder_commit(struct folder *folder)
{
    AUTO_FREE char *earlier = str_format("%s/old", folder->temporary);
    TRY(mark(folder));
    TRY(folder_check_place(folder->path));
    int result = host_rename(folder->path, earlier);
    TRY(failure(errno == ENOENT ? 0 : result, "replace", folder->path));
    npgo_error *error = failure(host_rename(folder->staging, folder->path), "make", folder->path);
    if (error)
        host_rename(earlier, folder->path);
    return error;
}

void folder_close(struct folder *folder)
{
    scratch_remove(&folder->temporary);
    free(TAKE(folder->path));
    free(TAKE(folder->staging));
}
