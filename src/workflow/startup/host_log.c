#include "workflow/startup/host_log.h"

#include "base/file.h"
#include "base/text.h"
#include "metadata/bundle.h"

/* The second prefix is that of hosts before .NET 10. */
void host_log_settings(const char *path, string_vec *settings)
{
    static const char *const PREFIXES[] = {"DOTNET_HOST", "COREHOST"};
    for (size_t i = 0; i < COUNT_OF(PREFIXES); i++) {
        vec_push(settings, str_format("%s_TRACE=1", PREFIXES[i]));
        vec_push(settings, str_format("%s_TRACE_VERBOSITY=4", PREFIXES[i]));
        vec_push(settings, str_format("%s_TRACEFILE=%s", PREFIXES[i], path));
    }
}

/* The path that follows `label` and closes its line, less `closing` bytes; NULL if there is none.
 */
static char *path_after(const char *log, const char *label, int closing)
{
    const char *start = strstr(log, label);
    if (!start)
        return NULL;
    start += strlen(label);
    int size = (int)strcspn(start, "\r\n") - closing;
    AUTO_FREE char *path = str_format("%.*s", MAX_OF(size, 0), start);
    return *path ? path_resolved(path) : NULL;
}

npgo_error *host_log_read(const char *path, struct hosted_app *hosted)
{
    AUTO(file_contents_free) struct file_contents file = {0};
    npgo_error_free(file_load_regular(path, &file));
    AUTO(buffer_free) struct buffer text = {0};
    buffer_append(&text, file.bytes.data, file.bytes.size);
    const char *log = buffer_string(&text);
    hosted->host = path_after(log, "Host path: [", 1);
    hosted->app = path_after(log, "mgd_app='", 1);
    hosted->runtime_folder = path_after(log, "CoreCLR dir = '", 1);
    if (!hosted->host || !hosted->app)
        return error_new(
            "cannot tell which app this is, since .NET's own host did not start it. Use "
            "`netpgo collect`, `create-mibc` and `aot`");
    AUTO(string_vec_free) string_vec bundled = {0};
    bundle_list(hosted->host, &bundled);
    if (bundled.count) {
        free(hosted->app);
        hosted->app = str_copy(hosted->host);
    }
    if (!strcmp(path_name(hosted->app), "dotnet.dll"))
        return error_usage(
            "this starts the SDK, as `dotnet run` does, or a .dll's path with no file at it. "
            "Publish the app, and give 'dotnet FOLDER/app.dll', its launcher, or a tool's own "
            "command");
    return NULL;
}

void hosted_app_free(struct hosted_app *hosted)
{
    free(hosted->host);
    free(hosted->app);
    free(hosted->runtime_folder);
}

/* The word that is the app's .dll, or else its host. -1 if there is none. */
static int find_word(const struct hosted_app *hosted, const char *const *command)
{
    for (int i = 0; command[i]; i++) {
        AUTO_FREE char *program = path_of_program(command[i]);
        if (!program || !file_same(program, hosted->host))
            continue;
        if (!text_starts_with(path_name(program), "dotnet.") &&
            strcmp(path_name(program), "dotnet") != 0)
            return i;
        while (command[++i]) {
            if (strcmp(command[i], "-") != 0 && file_same(command[i], hosted->app))
                return i;
        }
        break;
    }
    return -1;
}

/* A shim cannot be pointed elsewhere, so the `dotnet` of the runtime that it chose stands in. */
static bool add_replacement(const struct hosted_app *hosted, const char *word, const char *folder,
                            string_vec *copy)
{
    AUTO_FREE char *host_folder = path_folder(hosted->host), *app_folder = path_folder(hosted->app);
    bool names_host = !file_same(word, hosted->app);
    bool is_shim = names_host && strcmp(host_folder, app_folder) != 0;
    if (is_shim) {
        AUTO_FREE char *dotnet = str_format(
            "%s/../../../dotnet", hosted->runtime_folder ? hosted->runtime_folder : app_folder);
        vec_push(copy, path_of_program(dotnet));
        if (!*vec_last(copy))
            return false;
    }
    vec_push(copy, str_format("%s/%s", folder,
                              path_name(names_host && !is_shim ? hosted->host : hosted->app)));
    return true;
}

bool hosted_app_redirect(const struct hosted_app *hosted, const char *const *command,
                         const char *folder, string_vec *copy)
{
    int word = find_word(hosted, command);
    for (int i = 0; command[i]; i++) {
        if (i != word)
            vec_push(copy, str_copy(command[i]));
        else if (!add_replacement(hosted, command[i], folder, copy))
            return false;
    }
    vec_push(copy, NULL);
    return word >= 0;
}
