#include "base/path.h"

#include "base/file.h"
#include "base/text.h"

#include <ctype.h>
#include <unistd.h>

static bool is_separator(char character)
{
    return character && strchr(HOST.path_separators, character);
}

static size_t drive_size(const char *path)
{
    return HOST.system == HOST_WINDOWS && isalpha((unsigned char)*path) && path[1] == ':' ? 2 : 0;
}

/* Of "/" or "C:/"; on Windows also of "C:", and of "//server/share/" and "//?/C:/". */
static size_t root_size(const char *path)
{
    size_t size = drive_size(path);
    if (HOST.system == HOST_WINDOWS && is_separator(path[0]) && is_separator(path[1])) {
        size = 2 + strcspn(path + 2, HOST.path_separators);
        size += path[size] ? 1 + strcspn(path + size + 1, HOST.path_separators) : 0;
    }
    return size + is_separator(path[size]);
}

const char *path_name(const char *path)
{
    for (const char *at = path; *at; at++)
        if (*at == '/' || *at == '\\')
            path = at + 1;
    return path;
}

char *path_folder(const char *path)
{
    size_t size = root_size(path);
    for (size_t at = size; path[at]; at++)
        size = is_separator(path[at]) ? at : size;
    return size ? str_format("%.*s", (int)size, path) : str_copy(".");
}

char *path_trim(char *path)
{
    for (size_t size = strlen(path); size > root_size(path) && is_separator(path[size - 1]);)
        path[--size] = 0;
    return path;
}

bool path_is_absolute(const char *path)
{
    return is_separator(path[drive_size(path)]);
}

bool path_is_local(const char *path)
{
    /* Past one separator, another or "??" leads to shares and devices. */
    return path_is_absolute(path) &&
           !(HOST.system == HOST_WINDOWS && (is_separator(path[1]) || path[1] == '?'));
}

bool path_has_folder(const char *path)
{
    return drive_size(path) || strpbrk(path, HOST.path_separators);
}

char *path_resolved(const char *path)
{
    char *real = host_realpath(path);
    if (real)
        return real;
    AUTO_FREE char *trimmed = path_trim(str_copy(path)), *parent = path_folder(trimmed);
    if (!strcmp(parent, trimmed))
        return TAKE(trimmed);
    AUTO_FREE char *real_parent = path_resolved(parent);
    const char *name = trimmed + strlen(trimmed);
    while (name > trimmed + drive_size(trimmed) && !is_separator(name[-1]))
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

bool path_is_wildcard(const char *pattern)
{
    return strpbrk(pattern + root_size(pattern), "*?") && !file_is_regular(pattern);
}

static bool is_same_character(char a, char b)
{
    return a == b || (is_separator(a) && is_separator(b)) ||
           (HOST.system == HOST_WINDOWS && tolower((unsigned char)a) == tolower((unsigned char)b));
}

static const char *after_character(const char *text)
{
    while ((*++text & 0xC0) == 0x80)
        ;
    return text;
}

bool path_matches(const char *pattern, const char *path)
{
    const char *start = path, *after_star = NULL, *star_end = NULL;
    while (*path) {
        bool is_hidden = *path == '.' && (path == start || is_separator(path[-1]));
        if (*pattern == '*' && !is_hidden) {
            after_star = ++pattern;
            star_end = path;
        } else if (*pattern == '?' && !is_hidden && !is_separator(*path)) {
            pattern++;
            path = after_character(path);
        } else if (is_same_character(*pattern, *path)) {
            pattern++;
            path++;
        } else if (after_star && !is_separator(*star_end)) {
            pattern = after_star;
            path = star_end = after_character(star_end);
        } else {
            return false;
        }
    }
    return !pattern[strspn(pattern, "*")];
}

/* `found` is the path so far, with its last separator. */
static void expand_after(const char *found, const char *pattern, string_vec *paths)
{
    size_t size = strcspn(pattern, HOST.path_separators);
    AUTO_FREE char *part = str_format("%.*s", (int)size, pattern);
    AUTO(string_vec_free) string_vec names = {0};
    if (strpbrk(part, "*?"))
        host_list(*found ? found : ".", &names);
    else
        vec_push(&names, str_copy(part));
    VEC_EACH (name, &names) {
        if (!path_matches(part, *name))
            continue;
        AUTO_FREE char *path = str_format("%s%s%.1s", found, *name, pattern + size);
        if (pattern[size])
            expand_after(path, pattern + size + 1, paths);
        else if (host_lstat(path, &(struct host_status){0}) == 0)
            vec_push(paths, TAKE(path));
    }
}

static void expand_sorted(const char *root, const char *pattern, string_vec *paths)
{
    AUTO_VEC string_vec matches = {0};
    expand_after(root, pattern, &matches);
    vec_sort(&matches, compare_strings);
    VEC_EACH (match, &matches)
        vec_push(paths, *match);
}

void path_expand(const char *pattern, string_vec *paths)
{
    AUTO_FREE char *root = str_format("%.*s", (int)root_size(pattern), pattern);
    expand_sorted(root, pattern + strlen(root), paths);
}

void path_expand_in(const char *root, const char *pattern, string_vec *paths)
{
    AUTO_FREE char *folder = str_format("%s/", root);
    expand_sorted(folder, pattern, paths);
}

char *path_program_name(const char *path)
{
    const char *name = path_name(path), *suffix = HOST.program_suffix;
    size_t size = strlen(name) - (text_ends_with(name, suffix) ? strlen(suffix) : 0);
    return str_format("%.*s", (int)size, name);
}

static char *program_at(const char *path)
{
    AUTO_FREE char *suffixed = str_format("%s%s", path, HOST.program_suffix);
    const char *chosen = file_is_regular(suffixed) ? suffixed : path;
    return file_is_regular(chosen) && host_access(chosen, X_OK) == 0 ? host_realpath(chosen) : NULL;
}

char *path_of_program(const char *word)
{
    /* Windows looks in the working folder first. */
    char *found = path_has_folder(word) || HOST.system == HOST_WINDOWS ? program_at(word) : NULL;
    const char *folders = path_has_folder(word) ? NULL : getenv("PATH");
    AUTO_FREE char *copy = folders ? str_copy(folders) : NULL;
    for (char *rest = copy, *folder; !found && (folder = strsep(&rest, HOST.list_separator));) {
        AUTO_FREE char *path = str_format("%s/%s", *folder ? folder : ".", word);
        found = program_at(path);
    }
    return found;
}
