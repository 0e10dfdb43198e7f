#include "profile/convert/installed.h"

#include "base/buffer.h"
#include "base/file.h"

#include <glob.h>

/* `pattern` is a wildcard; `root` is taken as it is. */
static void add_folders(string_vec *folders, const char *root, const char *pattern)
{
    if (!root || !*root)
        return;
    AUTO(buffer_free) struct buffer whole = {0};
    for (; *root; root++)
        buffer_format(&whole, strchr("*?[{\\", *root) ? "\\%c" : "%c", *root);
    buffer_format(&whole, "/%s", pattern);
    glob_t found;
    if (glob(buffer_string(&whole), GLOB_ONLYDIR | GLOB_BRACE, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc; i++)
            vec_push(folders, str_copy(found.gl_pathv[i]));
    globfree(&found);
}

static char *root_on_path(void)
{
    AUTO_FREE char *path = str_copy(getenv("PATH") ? getenv("PATH") : "");
    for (char *rest = path, *folder; (folder = strsep(&rest, ":"));) {
        AUTO_FREE char *link = str_format("%s/dotnet", folder);
        AUTO_FREE char *host = realpath(link, NULL);
        if (host)
            return path_folder(host);
    }
    return NULL;
}

static char *in_home(const char *path)
{
    return getenv("HOME") ? str_format("%s/%s", getenv("HOME"), path) : NULL;
}

static void add_installations(string_vec *folders, bool with_packs)
{
    AUTO_FREE char *on_path = root_on_path(), *own = in_home(".dotnet");
    const char *roots[] = {getenv("DOTNET_ROOT"),    on_path,           own,
                           "/usr/share/dotnet",      "/usr/lib/dotnet", "/usr/lib64/dotnet",
                           "/usr/local/share/dotnet"};
    for (size_t i = 0; i < COUNT_OF(roots); i++) {
        add_folders(folders, roots[i], "shared/*/*");
        if (with_packs)
            add_folders(folders, roots[i], "packs/*.App.Runtime.*/*/runtimes/*/{lib/*,native}");
    }
}

void installed_shared_folders(string_vec *folders)
{
    add_installations(folders, false);
}

void installed_framework_folders(string_vec *folders)
{
    add_installations(folders, true);
    AUTO_FREE char *usual_cache = in_home(".nuget/packages");
    add_folders(folders, getenv("NUGET_PACKAGES") ? getenv("NUGET_PACKAGES") : usual_cache,
                "microsoft.*.app.runtime.*/*/runtimes/*/{lib/*,native}");
}
