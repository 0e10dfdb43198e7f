#include "base/paths.h"

#include "base/file.h"

#ifdef _WIN32
#define SEPARATORS "/\\"
#define LIST_SEPARATOR ";"
static const char *const PROGRAM_ENDINGS[] = {".exe", ""};
#else
#define SEPARATORS "/"
#define LIST_SEPARATOR ":"
static const char *const PROGRAM_ENDINGS[] = {""};
#endif

/* With "/" between its parts, which every host takes. */
static char *real_path(const char *path)
{
    AUTO(uv_fs_req_cleanup) uv_fs_t request;
    if (uv_fs_realpath(NULL, &request, path, NULL) < 0)
        return NULL;
    char *real = str_copy(request.ptr);
    for (char *at = real; (at = strpbrk(at, SEPARATORS)); at++)
        *at = '/';
    return real;
}

char *path_resolved(const char *path)
{
    char *real = real_path(path);
    if (real)
        return real;
    AUTO_FREE char *trimmed = str_copy(path);
    for (size_t size = strlen(trimmed); size > 1 && strchr(SEPARATORS, trimmed[size - 1]); size--)
        trimmed[size - 1] = '\0';
    AUTO_FREE char *parent = path_folder(trimmed);
    if (!strcmp(parent, trimmed))
        return TAKE(trimmed);
    AUTO_FREE char *real_parent = path_resolved(parent);
    const char *name = trimmed + strlen(trimmed);
    while (name > trimmed && !strchr(SEPARATORS, name[-1]))
        name--;
    bool is_root = real_parent[strlen(real_parent) - 1] == '/';
    return str_format("%s%s%s", real_parent, is_root ? "" : "/", name);
}

bool path_is_within(const char *inner, const char *outer)
{
    size_t size = strlen(outer);
    return !strncmp(inner, outer, size) &&
           (outer[size - 1] == '/' || !inner[size] || inner[size] == '/');
}

static char *program_at(const char *stem)
{
    enum { MAY_EXECUTE = 1 };
    for (size_t i = 0; i < COUNT_OF(PROGRAM_ENDINGS); i++) {
        AUTO_FREE char *path = str_format("%s%s", stem, PROGRAM_ENDINGS[i]);
        AUTO(uv_fs_req_cleanup) uv_fs_t request;
        if (uv_fs_access(NULL, &request, path, MAY_EXECUTE, NULL) == 0 && file_is_regular(path))
            return real_path(path);
    }
    return NULL;
}

char *path_of_program(const char *word)
{
    if (strpbrk(word, SEPARATORS))
        return program_at(word);
    for (const char *rest = getenv("PATH"); rest && *rest; rest += *rest != '\0') {
        int size = (int)strcspn(rest, LIST_SEPARATOR);
        AUTO_FREE char *stem = str_format("%.*s%s/%s", size, rest, size ? "" : ".", word);
        char *program = program_at(stem);
        if (program)
            return program;
        rest += size;
    }
    return NULL;
}

int path_status(const char *path, uv_stat_t *status)
{
    AUTO(uv_fs_req_cleanup) uv_fs_t request = {0};
    int result = uv_fs_stat(NULL, &request, path, NULL);
    *status = request.statbuf;
    return result;
}

int path_list(const char *folder, string_vec *names)
{
    AUTO(uv_fs_req_cleanup) uv_fs_t listing;
    int result = uv_fs_scandir(NULL, &listing, folder, 0, NULL);
    for (uv_dirent_t entry; result >= 0 && uv_fs_scandir_next(&listing, &entry) == 0;)
        vec_push(names, str_copy(entry.name));
    vec_sort(names, compare_strings);
    return MIN_OF(result, 0);
}
