/* Merging files. They share one type system, and only one is in memory at a time. */
#include "profile/merge.h"

#include "base/output.h"
#include "profile/freshness.h"
#include "profile/mibc.h"

struct merging {
    const struct npgo_merge_options *options;
    npgo_profile *sum;
    struct merger merger;
    struct map included; /* by assembly id */
    assembly_vec group;
    struct interner warned;
};

static void merging_free(struct merging *merging)
{
    npgo_profile_free(merging->sum);
    merger_free(&merging->merger);
    map_free(&merging->included);
    vec_free(&merging->group);
    interner_free(&merging->warned);
}

static bool is_included(struct merging *merging, const struct method *method)
{
    if (!merging->options->included_count)
        return true;
    mibc_group_of(method, &merging->group);
    VEC_EACH (assembly, &merging->group)
        if (!map_get(&merging->included, (*assembly)->id))
            return false;
    return true;
}

static void merge_config(struct merging *merging, const npgo_profile *input, const char *path)
{
    bool is_first = !merging->sum->config.count;
    VEC_EACH (setting, &input->config) {
        if (is_first)
            profile_set(merging->sum, setting->key, setting->value);
        const char *kept = profile_get(merging->sum, setting->key);
        if (!kept || strcmp(kept, setting->value) == 0)
            continue;
        AUTO_FREE char *difference = str_format("its %s is '%s'", setting->key, setting->value);
        size_t known = merging->warned.entries.count;
        if (interner_add_string(&merging->warned, difference) > known)
            log_write(merging->options->log, NPGO_LOG_WARNING,
                      "%s: %s, but the merged profile keeps the first input's '%s'", path,
                      difference, kept);
    }
}

static void merge_entries(struct merging *merging, npgo_profile *input, const char *path)
{
    size_t outdated = 0;
    merging->merger.replaced = 0;
    VEC_EACH (entry, &input->entries) {
        if (!is_included(merging, entry->method))
            continue;
        outdated += drop_outdated_counts(entry, entry->method);
        merge_entry(&merging->merger, merging->sum, entry);
    }
    if (outdated)
        log_write(merging->options->log, NPGO_LOG_WARNING,
                  "%s: counts are dropped for methods that differ in the references: %zu", path,
                  outdated);
    if (merging->merger.replaced)
        log_write(merging->options->log, NPGO_LOG_WARNING,
                  "%s: it is of another build, so its counts replace the earlier ones for methods "
                  "that differ: %zu. To choose a build, give it as --reference",
                  path, merging->merger.replaced);
}

static npgo_error *merge_file(struct merging *merging, const char *path)
{
    const struct npgo_merge_options *options = merging->options;
    if (options->assemblies.output)
        TRY(output_spares(options->assemblies.output, path));
    AUTO_PTR(npgo_profile_free) npgo_profile *input = profile_new(merging->sum->types);
    profile_files_serve(merging->sum, input);
    npgo_error *error = profile_read(input, path, options->log);
    profile_files_serve(merging->sum, merging->sum);
    TRY(error);
    log_write(options->log, NPGO_LOG_DETAIL, "%s: %zu methods", path, input->entries.count);
    merge_config(merging, input, path);
    merge_entries(merging, input, path);
    return NULL;
}

static npgo_error *merge_pattern(struct merging *merging, const char *pattern)
{
    if (!path_is_wildcard(pattern))
        return merge_file(merging, pattern);
    AUTO(string_vec_free) string_vec paths = {0};
    path_expand(pattern, &paths);
    VEC_EACH (path, &paths)
        TRY(merge_file(merging, *path));
    return paths.count ? NULL : error_new("%s: no file matches", pattern);
}

npgo_error *npgo_profile_merge(const struct npgo_merge_options *options, npgo_profile **profile)
{
    if (!options->input_count)
        return error_usage("name at least one profile to merge");
    AUTO(merging_free) struct merging merging = {options};
    TRY(profile_new_against(&options->assemblies, options->log, &merging.sum));
    for (size_t i = 0; i < options->included_count; i++)
        *map_slot(&merging.included, assembly_named(merging.sum->types, options->included[i])->id) =
            true;
    for (size_t i = 0; i < options->input_count; i++)
        TRY(merge_pattern(&merging, options->inputs[i]));
    if (options->included_count && !merging.sum->entries.count)
        return error_new("no method lies within the included assemblies. Give their names, such as "
                         "System.Private.CoreLib, without a folder or .dll");
    *profile = TAKE(merging.sum);
    return NULL;
}
