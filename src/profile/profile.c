#include "profile/profile.h"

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
    map_free(&profile->positions);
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
    uint64_t *position = map_slot(&profile->positions, method->id);
    if (!*position) {
        vec_push(&profile->entries, (struct profile_entry){method});
        *position = profile->entries.count;
    }
    return &profile->entries.items[*position - 1];
}

struct profile_entry *profile_find(const npgo_profile *profile, const struct method *method)
{
    uint64_t position = method ? map_get(&profile->positions, method->id) : 0;
    return position ? &profile->entries.items[position - 1] : NULL;
}

size_t profile_restart(npgo_profile *profile)
{
    size_t count = profile->entries.count;
    profile->entries.count = 0;
    map_clear(&profile->positions);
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
