#include "profile/profile.h"

enum { IDS_PER_PAGE = 1024 };

npgo_profile *profile_new(struct type_system *types)
{
    npgo_profile *profile = NEW(npgo_profile);
    profile->owns_types = !types;
    profile->types = types ? types : type_system_new(NULL, NULL);
    return profile;
}

void npgo_profile_free(npgo_profile *profile)
{
    if (!profile)
        return;
    vec_free(&profile->entries);
    vec_free(&profile->positions);
    VEC_EACH (table, &profile->grown_tables)
        free(*table);
    vec_free(&profile->grown_tables);
    vec_free(&profile->config);
    arena_free(&profile->arena);
    if (profile->owns_types)
        type_system_free(profile->types);
    if (profile->release)
        profile->release(profile->release_context);
    free(profile);
}

size_t npgo_profile_method_count(const npgo_profile *profile)
{
    return profile->entries.count;
}

struct profile_entry *profile_add(npgo_profile *profile, const struct method *method)
{
    size_t page = method->id / IDS_PER_PAGE;
    vec_resize(&profile->positions, MAX_OF(profile->positions.count, page + 1));
    if (!profile->positions.items[page])
        profile->positions.items[page] = ARENA_ARRAY(&profile->arena, uint32_t, IDS_PER_PAGE);
    uint32_t *position = &profile->positions.items[page][method->id % IDS_PER_PAGE];
    if (!*position) {
        vec_push(&profile->entries, (struct profile_entry){method});
        *position = (uint32_t)profile->entries.count;
    }
    return &profile->entries.items[*position - 1];
}

struct profile_entry *profile_find(const npgo_profile *profile, const struct method *method)
{
    if (!method || method->id / IDS_PER_PAGE >= profile->positions.count)
        return NULL;
    const uint32_t *page = profile->positions.items[method->id / IDS_PER_PAGE];
    uint32_t position = page ? page[method->id % IDS_PER_PAGE] : 0;
    return position ? &profile->entries.items[position - 1] : NULL;
}

size_t profile_restart(npgo_profile *profile)
{
    size_t count = profile->entries.count;
    profile->entries.count = 0;
    profile->positions.count = 0;
    return count;
}

static struct profile_setting *find_setting(const npgo_profile *profile, const char *key)
{
    VEC_EACH (setting, &profile->config)
        if (strcmp(setting->key, key) == 0)
            return setting;
    return NULL;
}

void profile_set(npgo_profile *profile, const char *key, const char *value)
{
    if (!find_setting(profile, key))
        vec_push(&profile->config, (struct profile_setting){arena_string(&profile->arena, key)});
    find_setting(profile, key)->value = arena_string(&profile->arena, value);
}

const char *profile_get(const npgo_profile *profile, const char *key)
{
    const struct profile_setting *setting = find_setting(profile, key);
    return setting ? setting->value : NULL;
}

bool profile_is_for_mono(const npgo_profile *profile)
{
    const char *runtime = profile_get(profile, CONFIG_RUNTIME);
    /* Early versions of dotnet-pgo wrote the runtime's number. */
    return runtime && (strcmp(runtime, RUNTIME_MONO) == 0 || strcmp(runtime, "4") == 0);
}
