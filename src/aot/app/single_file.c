#include "aot/app/single_file.h"

#include "base/output.h"
#include "base/scratch.h"
#include "base/text.h"
#include "metadata/bundle.h"

/* The largest pages that systems have on each kind of processor. */
enum { X64_PAGE = 0x1000, LARGEST_PAGE = 0x10000 };

struct opened {
    struct file_contents file;
    struct bundle bundle;
};

static void opened_free(struct opened *opened)
{
    bundle_free(&opened->bundle);
    file_contents_free(&opened->file);
}

static bool open_program(struct opened *opened, const struct app *app, const char *name)
{
    AUTO_FREE char *path = str_format("%s/%s", app->source, name);
    if (!*platform_of_program(path).processor)
        return false;
    npgo_error_free(file_load_regular(path, &opened->file));
    return bundle_read(opened->file.bytes, &opened->bundle);
}

static npgo_error *find_program(struct app *app, const char *named)
{
    VEC_EACH (file, &app->files) {
        AUTO(opened_free) struct opened opened = {0};
        bool is_candidate = named ? !strcmp(file->name, named)
                                  : !file->is_folder && !strchr(file->name, '/') &&
                                        !text_ends_with(file->name, ".dll");
        if (!is_candidate || !open_program(&opened, app, file->name))
            continue;
        if (app->single_file)
            return error_new(
                "%s holds the single-file apps %s and %s; name one in place of the folder",
                app->folder, app->single_file, file->name);
        app->single_file = str_copy(file->name);
    }
    return NULL;
}

/* NULL for what the compiler has no use for. That includes any name that could lead out of a
 * folder. */
static char *name_to_unpack(const struct bundle_member *member)
{
    AUTO_FREE char *name =
        str_format("%.*s", (int)member->name.size, (const char *)member->name.data);
    bool is_wanted = member->kind == MEMBER_ASSEMBLY
                         ? text_ends_with(name, ".dll")
                         : (member->kind == MEMBER_DEPENDENCIES || member->kind == MEMBER_CONFIG) &&
                               text_ends_with(name, ".json");
    return is_wanted && !strpbrk(name, "/\\:") ? TAKE(name) : NULL;
}

static npgo_error *unpack_member(struct app *app, const struct bundle_member *member,
                                 struct access access)
{
    AUTO_FREE char *name = name_to_unpack(member);
    if (!name)
        return NULL;
    struct bytes bytes;
    AUTO_FREE uint8_t *unpacked = NULL;
    if (!bundle_unpack(member, &bytes, &unpacked))
        return error_new("%s/%s: %s is damaged; publish the app again", app->folder,
                         app->single_file, name);
    vec_push(&app->files,
             (struct app_file){str_format("%s%s", app->prefix, name), false, access, true});
    return folder_write(&(struct folder){app->home, .staging = app->home}, name, access, bytes);
}

npgo_error *single_file_unpack(struct app *app, const char *named)
{
    TRY(find_program(app, named));
    AUTO(opened_free) struct opened opened = {0};
    if (!app->single_file || !open_program(&opened, app, app->single_file))
        return NULL;
    free(app->prefix);
    app->prefix = str_format("%s/", app->single_file);
    TRY(scratch_make(file_temporary_folder(), &app->home));
    struct access access = {S_IRWXU, listing_find(&app->files, app->single_file)->access.group};
    vec_push(&app->files, (struct app_file){str_copy(app->prefix), true, access, true});
    VEC_EACH (member, &opened.bundle.members)
        TRY(unpack_member(app, member, access));
    listing_sort(&app->files);
    return NULL;
}

struct packing {
    struct opened opened;
    size_t page_size;
    struct arena replacements;
};

static void packing_free(struct packing *packing)
{
    opened_free(&packing->opened);
    arena_free(&packing->replacements);
}

/* One that the app did not have is the side-car. */
static npgo_error *replace_member(struct packing *packing, const char *folder, const char *name)
{
    AUTO_FREE char *path = str_format("%s/%s", folder, name);
    AUTO(file_contents_free) struct file_contents file = {0};
    TRY(file_load(path, &file));
    struct bytes kept = {arena_copy(&packing->replacements, file.bytes.data, file.bytes.size),
                         file.bytes.size};
    struct bundle *bundle = &packing->opened.bundle;
    VEC_EACH (member, &bundle->members) {
        if (bytes_equal(member->name, bytes_of(name))) {
            member->replacement = kept;
            return NULL;
        }
    }
    vec_push(&bundle->members,
             (struct bundle_member){bytes_of(arena_string(&packing->replacements, name)),
                                    MEMBER_ASSEMBLY, .replacement = kept});
    return NULL;
}

static npgo_error *fill(void *context, FILE *out)
{
    const struct packing *packing = context;
    bundle_write(&packing->opened.bundle, packing->page_size, out);
    return NULL;
}

npgo_error *single_file_pack(const struct folder *folder, const struct app *app)
{
    AUTO(packing_free)
    struct packing packing = {.page_size =
                                  strcmp(app->platform.processor, "x64") ? LARGEST_PAGE : X64_PAGE};
    if (!open_program(&packing.opened, app, app->single_file))
        return error_new("%s/%s changed while it was being compiled", app->folder,
                         app->single_file);
    AUTO_FREE char *changed = str_format("%s/%s", folder->staging, app->single_file);
    AUTO(string_vec_free) string_vec names = {0};
    host_list(changed, &names);
    VEC_EACH (name, &names)
        TRY(replace_member(&packing, changed, *name));
    scratch_remove(&changed);
    const struct app_file *program = listing_find(&app->files, app->single_file);
    return names.count ? folder_write_with(folder, program->name, program->access, fill, &packing)
                       : folder_copy(folder, app->source, app->is_snapshot, program);
}

bool single_file_is_signed(const struct app *app)
{
    AUTO(opened_free) struct opened opened = {0};
    struct pe host = {0};
    if (app->single_file && open_program(&opened, app, app->single_file))
        npgo_error_free(pe_parse(opened.bundle.host, &host));
    return host.directories[PE_DIRECTORY_CERTIFICATES].size;
}
