#include "aot/app/folder.h"

#include "base/scratch.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PERMISSIONS = 0777 };

/* With no links in it, even if its last parts do not exist yet. */
static char *resolved(const char *path)
{
    char *real = realpath(path, NULL);
    if (real)
        return real;
    AUTO_FREE char *trimmed = str_copy(path);
    for (size_t length = strlen(trimmed); length > 1 && trimmed[length - 1] == '/'; length--)
        trimmed[length - 1] = '\0';
    AUTO_FREE char *parent = path_folder(trimmed);
    if (!strcmp(parent, trimmed))
        return TAKE(trimmed);
    AUTO_FREE char *real_parent = resolved(parent);
    const char *name = strrchr(trimmed, '/');
    return str_format("%s/%s", strcmp(real_parent, "/") ? real_parent : "",
                      name ? name + 1 : trimmed);
}

static bool is_within(const char *inner, const char *outer)
{
    size_t length = strlen(outer);
    return !strncmp(inner, outer, length) &&
           (length == 1 || !inner[length] || inner[length] == '/');
}

static bool is_marked(const char *folder)
{
    AUTO_FREE char *mark = str_format("%s/" OUTPUT_MARK, folder);
    return file_is_regular(mark);
}

static npgo_error *check_replaceable(const char *path)
{
    DIR *listing = opendir(path);
    if (!listing)
        return errno == ENOENT ? NULL
                               : error_system(errno, "cannot use %s as the output folder", path);
    size_t count = 0;
    while (readdir(listing))
        count++;
    closedir(listing);
    if (count <= 2 || is_marked(path))
        return NULL;
    return error_new("%s holds files that `netpgo aot` did not write; name a new or empty folder",
                     path);
}

npgo_error *folder_check(const char *path, const struct app *app)
{
    if (!*path)
        return error_usage("the output folder has no name");
    AUTO_FREE char *output = resolved(path), *input = resolved(app->folder);
    if (is_within(output, input) || is_within(input, output))
        return error_usage(
            "the output %s and the app's folder %s overlap; name a folder outside the app", path,
            app->folder);
    if (is_marked(input))
        return error_new("%s is itself an output of `netpgo aot`; compile the original app",
                         app->folder);
    return check_replaceable(path);
}

static void make_parents(const char *path)
{
    AUTO_FREE char *parent = path_folder(path);
    if (file_is_folder(parent) || !strcmp(parent, path))
        return;
    make_parents(parent);
    mkdir(parent, PERMISSIONS); /* a failure shows when the folder inside is made */
}

static npgo_error *make_folder(const struct folder *folder, const char *name, mode_t mode)
{
    AUTO_FREE char *path = str_format("%s/new/%s", folder->temporary, name);
    return mkdir(path, (mode & PERMISSIONS) | S_IRWXU) ? error_system(errno, "cannot make %s", path)
                                                       : NULL;
}

npgo_error *folder_open(struct folder *folder, const char *path, const struct app *app)
{
    static const char NOTE[] =
        "`netpgo aot` wrote this folder, and replaces all of it when run again.\n";
    folder->path = resolved(path);
    make_parents(folder->path);
    AUTO_FREE char *parent = path_folder(folder->path);
    TRY(scratch_make(parent, &folder->temporary));
    TRY(make_folder(folder, "", PERMISSIONS));
    VEC_EACH (file, &app->files) {
        if (S_ISDIR(file->mode))
            TRY(make_folder(folder, file->name, file->mode));
    }
    return folder_write(folder, OUTPUT_MARK, DEFFILEMODE,
                        (struct bytes){(const uint8_t *)NOTE, strlen(NOTE)});
}

/* Not by uv_fs_copyfile: it truncates the new file, after which ext4 writes it out at once. */
npgo_error *folder_copy(const struct folder *folder, const struct app *app,
                        const struct app_file *file)
{
    AUTO_FREE char *from = str_format("%s/%s", app->folder, file->name);
    AUTO(file_contents_free) struct file_contents contents = {0};
    TRY(file_load(from, &contents));
    return folder_write(folder, file->name, file->mode, contents.bytes);
}

npgo_error *folder_write_with(const struct folder *folder, const char *name, mode_t mode,
                              folder_filler *fill, void *context)
{
    AUTO_FREE char *path = str_format("%s/new/%s", folder->temporary, name);
    unlink(path);
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode & PERMISSIONS);
    FILE *stream = descriptor < 0 ? NULL : fdopen(descriptor, "wb");
    npgo_error *error = stream ? fill(context, stream) : NULL;
    bool is_written = stream && !ferror(stream);
    if (((stream && fclose(stream)) || !is_written) && !error)
        return error_system(errno, "cannot write %s/%s", folder->path, name);
    return error_within(error, "%s", name);
}

static npgo_error *fill_with_bytes(void *context, FILE *stream)
{
    const struct bytes *contents = context;
    fwrite(contents->data, 1, contents->size, stream);
    return NULL;
}

npgo_error *folder_write(const struct folder *folder, const char *name, mode_t mode,
                         struct bytes contents)
{
    return folder_write_with(folder, name, mode, fill_with_bytes, &contents);
}

npgo_error *folder_commit(struct folder *folder)
{
    AUTO_FREE char *built = str_format("%s/new", folder->temporary);
    AUTO_FREE char *earlier = str_format("%s/old", folder->temporary);
    TRY(check_replaceable(folder->path));
    if (rename(folder->path, earlier) && errno != ENOENT)
        return error_system(errno, "cannot replace %s", folder->path);
    if (!rename(built, folder->path))
        return NULL;
    npgo_error *error = error_system(errno, "cannot make %s", folder->path);
    rename(earlier, folder->path);
    return error;
}

void folder_close(struct folder *folder)
{
    scratch_remove(&folder->temporary);
    free(folder->path);
}
