#include "aot/app/frameworks.h"

#include "aot/app/app.h"
#include "aot/app/host_json.h"
#include "base/text.h"
#include "profile/convert/installed.h"

#include <ctype.h>
#include <strings.h>

#define BASE_FRAMEWORK "Microsoft.NETCore.App"

/* Of the host's rules for rolling forward, only the choice of a major version matters to images. */
enum rolling { STAYS_IN_MAJOR, TAKES_NEXT_MAJOR, TAKES_LATEST_MAJOR };

struct wish {
    const char *name;
    unsigned major;
    enum rolling rolling;
};

typedef VEC(struct wish) wish_vec;

struct version {
    unsigned major;
    uint64_t rank; /* within the major version; a release outranks any preview */
};

bool frameworks_own_name(const char *name)
{
    static const char *const PREFIXES[] = {"System.", "Microsoft.AspNetCore.",
                                           "Microsoft.Extensions."};
    for (size_t i = 0; i < COUNT_OF(PREFIXES); i++) {
        if (text_starts_with(name, PREFIXES[i]))
            return true;
    }
    return false;
}

bool frameworks_include(const struct metadata *file, unsigned dotnet_major)
{
    return frameworks_own_name(file->name) && pe_is_ready_to_run(&file->pe) &&
           metadata_assembly(file, token_of(TABLE_ASSEMBLY, 1)).major == dotnet_major;
}

bool frameworks_are_carried(const char *app_folder)
{
    AUTO_FREE char *core = str_format("%s/" CORE_LIBRARY ".dll", app_folder);
    return file_is_regular(core);
}

static struct version version_of(const char *text)
{
    char *rest;
    struct version version = {strtoul(text, &rest, 10)};
    for (int part = 0; part < 2; part++)
        version.rank = version.rank << 24 | (*rest == '.' ? strtoul(rest + 1, &rest, 10) : 0);
    version.rank |= (uint64_t)(*rest != '-') << 63;
    return version;
}

static void read_rolling(const char *rule, enum rolling *rolling)
{
    if (rule && *rule)
        *rolling = !strcasecmp(rule, "LatestMajor") ? TAKES_LATEST_MAJOR
                   : !strcasecmp(rule, "Major")     ? TAKES_NEXT_MAJOR
                                                    : STAYS_IN_MAJOR;
}

static void read_rolling_of(const cJSON *settings, enum rolling *rolling)
{
    const cJSON *older_form = host_json_get(settings, "rollForwardOnNoCandidateFx");
    if (cJSON_IsRaw(older_form))
        *rolling = strcmp(older_form->valuestring, "2") == 0 ? TAKES_NEXT_MAJOR : STAYS_IN_MAJOR;
    read_rolling(host_json_text(settings, "rollForward"), rolling);
}

/* The base framework goes last, since the others may raise the version that is needed of it. */
static void add_wish(const cJSON *options, const cJSON *framework, wish_vec *wishes)
{
    const char *name = host_json_text(framework, "name");
    const char *version = host_json_text(framework, "version");
    if (!name || !version)
        return;
    struct wish wish = {name, version_of(version).major};
    read_rolling_of(options, &wish.rolling);
    read_rolling_of(framework, &wish.rolling);
    read_rolling(getenv("DOTNET_ROLL_FORWARD"), &wish.rolling);
    vec_push(wishes, wish);
    if (!strcmp(wishes->items[0].name, BASE_FRAMEWORK)) {
        *vec_last(wishes) = wishes->items[0];
        wishes->items[0] = wish;
    }
}

/* The wishes point into `config`. */
static npgo_error *read_wishes(const char *folder, const char *program, cJSON **config,
                               wish_vec *wishes)
{
    AUTO_FREE char *path = str_format("%s/%s" CONFIG_SUFFIX, folder, program);
    TRY(host_json_read(path, config));
    const cJSON *options = host_json_get(*config, "runtimeOptions"), *framework;
    const cJSON *frameworks = host_json_get(options, "frameworks");
    cJSON_ArrayForEach(framework, frameworks) add_wish(options, framework, wishes);
    add_wish(options, host_json_get(options, "framework"), wishes);
    return NULL;
}

unsigned frameworks_least_major(const struct framework_search *search)
{
    unsigned least = 0;
    VEC_EACH (program, search->programs) {
        AUTO_PTR(cJSON_Delete) cJSON *config = NULL;
        AUTO_VEC wish_vec wishes = {0};
        npgo_error_free(read_wishes(search->app_folder, *program, &config, &wishes));
        VEC_EACH (wish, &wishes)
            least = MAX_OF(least, wish->major);
    }
    return least;
}

struct finder {
    const struct framework_search *search;
    string_vec candidates; /* the folders of one installation stand together */
    unsigned major;        /* once a framework is chosen, that of all the others */
    string_vec names, *folders;
};

static void finder_free(struct finder *finder)
{
    string_vec_free(&finder->candidates);
    string_vec_free(&finder->names);
}

static char *pack_name(const struct finder *finder, const char *framework)
{
    char *name =
        str_format("%s.Runtime.%s", framework, platform_name(finder->search->platform).text);
    for (char *at = name; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return name;
}

/* Where the version begins in ROOT/shared/NAME/VERSION or in
 * ROOT/PACK/VERSION/runtimes/RID/lib/TFM; NULL if the folder is not of this framework and platform.
 */
static const char *version_in(const struct finder *finder, const char *folder, const char *name)
{
    AUTO_FREE char *shared = str_format("/shared/%s/", name), *pack = pack_name(finder, name);
    const char *place = strstr(folder, shared);
    if (place) {
        bool fits = finder->search->runtime_folder ||
                    !platforms_clash(finder->search->platform, platform_of_host());
        return fits ? place + strlen(shared) : NULL;
    }
    place = strstr(folder, pack);
    return place && place[strlen(pack)] == '/' && strstr(place, "/lib/") ? place + strlen(pack) + 1
                                                                         : NULL;
}

static bool is_better(struct version version, struct version best, enum rolling rolling)
{
    if (version.major == best.major)
        return version.rank > best.rank;
    return (version.major > best.major) == (rolling == TAKES_LATEST_MAJOR);
}

/* The best in the first installation that has any. */
static const char *choose(struct finder *finder, struct wish wish)
{
    const char *best = NULL;
    struct version best_version = {0};
    VEC_EACH (folder, &finder->candidates) {
        const char *text = version_in(finder, *folder, wish.name);
        struct version version = version_of(text ? text : "");
        if (!text || version.major < wish.major ||
            (version.major > wish.major && wish.rolling == STAYS_IN_MAJOR))
            continue;
        if (!best || (!strncmp(best, *folder, text - *folder) &&
                      is_better(version, best_version, wish.rolling))) {
            best = *folder;
            best_version = version;
        }
    }
    finder->major = best_version.major;
    return best;
}

static npgo_error *explain_absence(const struct finder *finder, struct wish wish)
{
    struct platform platform = finder->search->platform;
    if (!platforms_clash(platform, platform_of_host()))
        return error_new("%s %u is not installed; install it, set DOTNET_ROOT, or name its folder "
                         "with --framework",
                         wish.name, wish.major);
    return error_new("%s %u for %s is not in NuGet's cache; fetch it with `dotnet restore -r %s "
                     "-p:SelfContained=true`, or name its folder with --framework",
                     wish.name, wish.major, platform_name(platform).text,
                     platform_name(platform).text);
}

static npgo_error *grant(struct finder *finder, struct wish wish)
{
    bool is_bound = finder->major && !finder->search->runtime_folder;
    if (is_bound && (wish.major > finder->major ||
                     (wish.major < finder->major && wish.rolling == STAYS_IN_MAJOR)))
        return error_new("the folder's programs run on both .NET %u and .NET %u; name the .dll of "
                         "one in place of the folder",
                         finder->major, wish.major);
    VEC_EACH (name, &finder->names) {
        if (!strcmp(*name, wish.name))
            return NULL;
    }
    if (finder->major)
        wish = (struct wish){wish.name, finder->major};
    if (wish.rolling == STAYS_IN_MAJOR)
        TRY(app_check_target(finder->search->platform, wish.major));
    const char *folder = choose(finder, wish);
    if (!folder)
        return explain_absence(finder, wish);
    vec_push(&finder->names, str_copy(wish.name));
    vec_push(finder->folders, str_copy(folder));
    return NULL;
}

static npgo_error *grant_all(struct finder *finder, const char *program)
{
    AUTO_PTR(cJSON_Delete) cJSON *config = NULL;
    AUTO_VEC wish_vec wishes = {0};
    TRY(read_wishes(finder->search->app_folder, program, &config, &wishes));
    VEC_EACH (wish, &wishes)
        TRY(error_within(grant(finder, *wish), "%s" CONFIG_SUFFIX, program));
    return NULL;
}

/* The other frameworks are those of the same installation. */
static void follow_runtime(struct finder *finder, const char *runtime_folder)
{
    AUTO_FREE char *pattern = str_format("%s/../../*/*", runtime_folder);
    AUTO(string_vec_free) string_vec matches = {0};
    path_expand(pattern, &matches);
    VEC_EACH (match, &matches)
        vec_push(&finder->candidates, path_resolved(*match));
    finder->major = version_of(path_name(runtime_folder)).major;
    vec_push(&finder->names, str_copy(BASE_FRAMEWORK));
    vec_push(finder->folders, str_copy(runtime_folder));
}

npgo_error *frameworks_find(const struct framework_search *search, string_vec *folders)
{
    if (frameworks_are_carried(search->app_folder)) {
        vec_push(folders, str_copy(search->app_folder));
        return NULL;
    }
    AUTO(finder_free) struct finder finder = {search, .folders = folders};
    if (search->runtime_folder)
        follow_runtime(&finder, search->runtime_folder);
    else
        installed_framework_folders(&finder.candidates);
    for (size_t i = 0; search->programs && i < search->programs->count; i++)
        TRY(grant_all(&finder, search->programs->items[i]));
    unsigned major = finder.major ? finder.major : target_at(0)->dotnet_major;
    return grant(&finder, (struct wish){BASE_FRAMEWORK, major});
}
