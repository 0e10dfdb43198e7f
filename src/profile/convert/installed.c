#include "profile/convert/installed.h"

#include "base/file.h"

/* `pattern` is a wildcard; `root` is taken as it is. */
static void add_folders(string_vec *folders, const char *root, const char *pattern)
{
    AUTO(string_vec_free) string_vec found = {0};
    if (root && *root)
        path_expand_in(root, pattern, &found);
    VEC_EACH (path, &found)
        if (file_is_folder(*path))
            vec_push(folders, TAKE(*path));
}

static void add_packs(string_vec *folders, const char *root, const char *packs)
{
    AUTO_FREE char *managed = str_format("%s/*/runtimes/*/lib/*", packs);
    AUTO_FREE char *native = str_format("%s/*/runtimes/*/native", packs);
    add_folders(folders, root, managed);
    add_folders(folders, root, native);
}

static char *below(const char *folder, const char *path)
{
    return folder ? str_format("%s/%s", folder, path) : NULL;
}

static void add_installations(string_vec *folders, bool with_packs)
{
    AUTO_FREE char *host = path_of_program("dotnet"), *on_path = host ? path_folder(host) : NULL;
    AUTO_FREE char *own = below(host_home_folder(), ".dotnet");
    AUTO_FREE char *windows = below(getenv("ProgramFiles"), "dotnet");
    AUTO_FREE char *own_on_windows = below(getenv("LOCALAPPDATA"), "Microsoft/dotnet");
    const char *roots[] = {getenv("DOTNET_ROOT"),
                           on_path,
                           own,
                           windows,
                           own_on_windows,
                           "/usr/share/dotnet",
                           "/usr/lib/dotnet",
                           "/usr/lib64/dotnet",
                           "/usr/local/share/dotnet",
                           "/usr/local/share/dotnet/x64",
                           "/opt/homebrew/opt/dotnet/libexec"};
    for (size_t i = 0; i < COUNT_OF(roots); i++) {
        add_folders(folders, roots[i], "shared/*/*");
        if (with_packs)
            add_packs(folders, roots[i], "packs/*.App.Runtime.*");
    }
}

void installed_shared_folders(string_vec *folders)
{
    add_installations(folders, false);
}

void installed_framework_folders(string_vec *folders)
{
    add_installations(folders, true);
    AUTO_FREE char *usual_cache = below(host_home_folder(), ".nuget/packages");
    add_packs(folders, getenv("NUGET_PACKAGES") ? getenv("NUGET_PACKAGES") : usual_cache,
              "microsoft.*.app.runtime.*");
}

bool installed_folder_is_monos(const char *folder)
{
    return strstr(folder, MONO_PACK) || strstr(folder, "microsoft.netcore.app.runtime.mono.");
}
