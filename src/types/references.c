#include "types/references.h"

#include "base/hash.h"
#include "base/output.h"
#include "base/text.h"
#include "metadata/bundle.h"
#include "types/system.h"

/* The files that go by one name. */
struct namesakes {
    u32_vec paths; /* positions in `paths`; those from `opened` on have not been looked at */
    size_t opened;
    VEC(const struct metadata *) files;
};

struct references {
    string_vec paths;
    struct interner names;
    VEC(struct namesakes) by_name; /* by id in `names`, less one */
    VEC(struct metadata *) files;
};

struct references *references_new(void)
{
    return NEW(struct references);
}

void references_free(struct references *references)
{
    VEC_EACH (namesakes, &references->by_name) {
        vec_free(&namesakes->paths);
        vec_free(&namesakes->files);
    }
    VEC_EACH (file, &references->files)
        metadata_close(*file);
    vec_free(&references->by_name);
    vec_free(&references->files);
    interner_free(&references->names);
    string_vec_free(&references->paths);
    free(references);
}

static struct namesakes *namesakes_of(struct references *references, const char *name)
{
    AUTO_FREE char *folded = assembly_fold_name(name);
    uint32_t id = interner_add_string(&references->names, folded);
    vec_resize(&references->by_name, references->names.entries.count);
    return &references->by_name.items[id - 1];
}

static void add_path(struct references *references, const char *name, const char *path)
{
    struct namesakes *namesakes = namesakes_of(references, name);
    vec_push(&namesakes->paths, (uint32_t)references->paths.count);
    vec_push(&references->paths, str_copy(path));
}

npgo_error *references_open(struct references *references, const char *path,
                            const struct metadata **file)
{
    struct metadata *opened;
    TRY(metadata_open(path, &opened));
    vec_push(&references->files, opened);
    *file = opened;
    return NULL;
}

/* A browser app is published with a hash in each file's name: App.k3f9z0c1qa.wasm. */
static bool is_fingerprint(const char *part)
{
    enum { FINGERPRINT_SIZE = 10 };
    return strlen(part) == FINGERPRINT_SIZE &&
           strspn(part, "0123456789abcdefghijklmnopqrstuvwxyz") == FINGERPRINT_SIZE;
}

static void add_if_assembly(struct references *references, const char *path)
{
    if (!text_ends_with(path, ".dll") && !text_ends_with(path, ".exe") &&
        !text_ends_with(path, ".wasm") && !text_ends_with(path, ".webcil"))
        return;
    AUTO_FREE char *name = str_copy(path_name(path));
    *strrchr(name, '.') = 0;
    add_path(references, name, path);
    char *dot = strrchr(name, '.');
    if (dot && is_fingerprint(dot + 1)) {
        *dot = 0;
        add_path(references, name, path);
    }
}

static bool add_if_bundle(struct references *references, const char *path)
{
    AUTO(string_vec_free) string_vec members = {0};
    if (!text_ends_with(path, ".dll"))
        bundle_list(path, &members);
    VEC_EACH (member, &members)
        add_if_assembly(references, *member);
    return members.count > 0;
}

static npgo_error *add_folder(struct references *references, const char *folder)
{
    AUTO(string_vec_free) string_vec names = {0};
    if (host_list(folder, &names) != 0)
        return error_system(errno, "%s: cannot list", folder);
    VEC_EACH (name, &names) {
        AUTO_FREE char *path =
            str_format("%s%s%s", folder, text_ends_with(folder, "/") ? "" : "/", *name);
        add_if_assembly(references, path);
    }
    return NULL;
}

static npgo_error *add_matches(struct references *references, const char *pattern)
{
    AUTO(string_vec_free) string_vec matches = {0};
    path_expand(pattern, &matches);
    VEC_EACH (path, &matches) {
        if (text_ends_with(pattern, "/"))
            TRY(add_folder(references, *path));
        else
            add_if_assembly(references, *path);
    }
    return NULL;
}

npgo_error *references_add(struct references *references, const char *pattern)
{
    size_t before = references->paths.count;
    if (file_is_folder(pattern)) {
        TRY(add_folder(references, pattern));
    } else if (path_is_wildcard(pattern)) {
        TRY(add_matches(references, pattern));
    } else if (!add_if_bundle(references, pattern)) {
        AUTO_PTR(metadata_close) struct metadata *file = NULL;
        TRY(metadata_open(pattern, &file));
        add_path(references, file->name, pattern);
    }
    if (references->paths.count == before)
        return error_new(
            "%s: no .dll, .exe or .wasm files are there. Name the assemblies that the app "
            "runs with, or a single-file app itself",
            pattern);
    return NULL;
}

npgo_error *references_add_all(struct references *references, const char *const *patterns,
                               size_t count)
{
    for (size_t i = 0; i < count; i++)
        TRY(references_add(references, patterns[i]));
    return NULL;
}

static npgo_error *spare(const char *path, const char *output)
{
    AUTO_FREE char *bundle = path_folder(path);
    TRY(output_spares(output, bundle));
    return output_spares(output, path);
}

npgo_error *references_spare(const struct references *references, const char *output)
{
    if (!file_is_regular(output))
        return NULL;
    VEC_EACH (path, &references->paths)
        TRY(spare(*path, output));
    VEC_EACH (file, &references->files)
        TRY(spare((*file)->path, output));
    return NULL;
}

struct candidates references_named(struct references *references, const char *name)
{
    struct namesakes *namesakes = namesakes_of(references, name);
    AUTO_FREE char *wanted = assembly_fold_name(name);
    for (; namesakes->opened < namesakes->paths.count; namesakes->opened++) {
        const char *path = references->paths.items[namesakes->paths.items[namesakes->opened]];
        const struct metadata *file;
        /* Folders hold native libraries too. */
        AUTO_PTR(npgo_error_free) npgo_error *error = references_open(references, path, &file);
        AUTO_FREE char *found = error ? NULL : assembly_fold_name(file->name);
        if (found && strcmp(found, wanted) == 0)
            vec_push(&namesakes->files, file);
    }
    return (struct candidates){namesakes->files.items, namesakes->files.count};
}

const char *references_name_at(const struct references *references, uint32_t number)
{
    return number <= references->names.entries.count ? interner_string(&references->names, number)
                                                     : NULL;
}

const struct metadata *references_load(void *references, const char *name)
{
    struct candidates candidates = references_named(references, name);
    return candidates.count ? candidates.items[0] : NULL;
}
