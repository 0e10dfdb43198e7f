#include "aot/app/in_place.h"

#include "base/scratch.h"
#include "base/text.h"

#include <errno.h>
#include <netpgo/aot.h>

static const char *const ENDINGS[] = {[FORM_ORIGINAL] = ".original", [FORM_COMPILED] = ".compiled"};

static char *originals_of(const char *app_folder)
{
    return str_format("%s/" ORIGINALS_FOLDER, app_folder);
}

npgo_error *in_place_open(struct folder *folder, const struct app *app)
{
    AUTO_FREE char *path = originals_of(app->folder);
    return folder_open(folder, path, &app->files);
}

/* With the owner and the mode of `model`, whatever the umask: whoever ran the app must still. */
static npgo_error *copy_like(const char *from, const char *to, const char *model)
{
    enum { MODE_BITS = 07777 };
    struct host_status status;
    if (host_stat(model, &status) < 0)
        return error_system(errno, "cannot read %s", model);
    AUTO_FREE char *place = path_folder(to);
    AUTO(file_contents_free) struct file_contents file = {0};
    TRY(file_load(from, &file));
    TRY(folder_write(&(struct folder){place, .staging = place}, path_name(to),
                     (struct access){status.mode, status.group}, file.bytes));
    struct host_status made;
    if (host_chown(to, status.owner) == 0 && host_stat(to, &made) == 0 &&
        made.group == status.group)
        host_chmod(to, status.mode & MODE_BITS);
    return NULL;
}

/* A link keeps all that there is to a file, so that the way back is exact. */
static npgo_error *link_or_copy(const char *from, const char *to)
{
    return host_link(from, to) == 0 ? NULL : copy_like(from, to, from);
}

static npgo_error *keep_both_forms(const char *staging, const char *app_folder, const char *name)
{
    AUTO_FREE char *staged = str_format("%s/%s", staging, name),
                   *live = str_format("%s/%s", app_folder, name);
    AUTO_FREE char *original = str_format("%s%s", staged, ENDINGS[FORM_ORIGINAL]);
    AUTO_FREE char *compiled = str_format("%s%s", staged, ENDINGS[FORM_COMPILED]);
    if (host_rename(staged, compiled) < 0)
        return error_system(errno, "cannot write %s", compiled);
    return file_exists(live) ? link_or_copy(live, original) : NULL;
}

npgo_error *in_place_commit(struct folder *folder, const struct app *app)
{
    AUTO(listing_free) app_files staged = {0};
    TRY(listing_read(folder->staging, &staged));
    for (size_t i = staged.count; i--;) {
        AUTO_FREE char *path = str_format("%s/%s", folder->staging, staged.items[i].name);
        if (staged.items[i].is_folder)
            host_remove(path); /* if it is empty */
        else
            TRY(keep_both_forms(folder->staging, app->folder, staged.items[i].name));
    }
    if (!file_exists(folder->staging))
        return NULL;
    if (host_rename(folder->staging, folder->path) < 0)
        return error_system(errno, "cannot make %s", folder->path);
    npgo_error *error = in_place_switch(app->folder, FORM_COMPILED, NULL);
    if (error)
        npgo_error_free(npgo_aot_restore(app->folder, NULL));
    return error;
}

static bool has_same_bytes(const char *a, const char *b)
{
    AUTO(file_contents_free) struct file_contents first = {0};
    AUTO(file_contents_free) struct file_contents second = {0};
    npgo_error_free(file_load_regular(a, &first));
    npgo_error_free(file_load_regular(b, &second));
    return bytes_equal(first.bytes, second.bytes);
}

struct switching {
    const char *app_folder;
    char *originals;
    enum form form;
    const struct npgo_log *log;
    bool has_changed_settings; /* which may still name a file that we added */
};

static npgo_error *switch_file(struct switching *switching, const char *name)
{
    AUTO_FREE char *live = str_format("%s/%s", switching->app_folder, name);
    AUTO_FREE char *original =
        str_format("%s/%s%s", switching->originals, name, ENDINGS[FORM_ORIGINAL]);
    AUTO_FREE char *compiled =
        str_format("%s/%s%s", switching->originals, name, ENDINGS[FORM_COMPILED]);
    AUTO_FREE char *next = str_format("%s/%s.next", switching->originals, name);
    bool goes_back = switching->form == FORM_ORIGINAL;
    if (!goes_back && has_same_bytes(live, compiled))
        return NULL;
    if (!has_same_bytes(live, goes_back ? compiled : original)) {
        if (has_same_bytes(live, original))
            return NULL;
        log_write(switching->log, NPGO_LOG_WARNING,
                  "%s has changed since it was compiled, and stays as it is", live);
        switching->has_changed_settings |= text_ends_with(name, ".json");
        return NULL;
    }
    bool was_added = host_lstat(original, &(struct host_status){0}) < 0;
    if (goes_back && was_added)
        return switching->has_changed_settings || host_remove(live) == 0
                   ? NULL
                   : error_system(errno, "cannot remove %s", live);
    host_remove(next);
    TRY(goes_back ? link_or_copy(original, next)
                  : copy_like(compiled, next, was_added ? compiled : live));
    return host_rename(next, live) < 0 ? error_system(errno, "cannot replace %s", live) : NULL;
}

static npgo_error *list_changed(const char *folder, const char *prefix, string_vec *names)
{
    AUTO(string_vec_free) string_vec entries = {0};
    if (host_list(folder, &entries) < 0)
        return error_system(errno, "cannot read %s", folder);
    VEC_EACH (entry, &entries) {
        AUTO_FREE char *path = str_format("%s/%s", folder, *entry),
                       *inner = str_format("%s%s/", prefix, *entry);
        int size = (int)(strlen(*entry) - strlen(ENDINGS[FORM_COMPILED]));
        if (file_is_folder(path))
            TRY(list_changed(path, inner, names));
        else if (text_ends_with(*entry, ENDINGS[FORM_COMPILED]))
            vec_push(names, str_format("%s%.*s", prefix, size, *entry));
    }
    return NULL;
}

/* Assemblies come first; then deps.json, which lists the side-car; then runtimeconfig.json, which
 * calls for it. */
static int compare_turns(const void *left, const void *right)
{
    int a = text_ends_with(*(char *const *)left, ".json"),
        b = text_ends_with(*(char *const *)right, ".json");
    return a != b ? a - b : compare_strings(left, right);
}

npgo_error *in_place_switch(const char *app_folder, enum form form, const struct npgo_log *log)
{
    AUTO_FREE char *originals = originals_of(app_folder);
    AUTO(string_vec_free) string_vec names = {0};
    TRY(list_changed(originals, "", &names));
    vec_sort(&names, compare_turns);
    struct switching switching = {app_folder, originals, form, log};
    for (size_t i = 0; i < names.count; i++)
        TRY(switch_file(&switching, names.items[form == FORM_COMPILED ? i : names.count - 1 - i]));
    return NULL;
}

npgo_error *npgo_aot_restore(const char *app, const struct npgo_log *log)
{
    AUTO_FREE char *folder = file_is_regular(app) ? path_folder(app) : str_copy(app);
    AUTO_FREE char *originals = originals_of(folder);
    if (!file_is_folder(originals))
        return error_new("%s was not compiled in place, so there is nothing to restore", folder);
    TRY(in_place_switch(folder, FORM_ORIGINAL, log));
    scratch_remove(&originals);
    return NULL;
}
