/* Modules that a trace never names: those loaded before it began, if it has no rundown. Mono loads
 * its CoreLib before any session can open. Every file at hand is held against their methods. */
#include "profile/convert/installed.h"
#include "profile/convert/locator.h"

#include <strings.h>

enum { SAMPLE_SIZE = 64 };

struct contest {
    const struct model *model;
    const struct traced_build *build;
    struct map sample; /* the hash of a name -> a method that has it */
    const struct metadata *best;
    size_t fitting;
    bool is_tied; /* with an assembly of another name */
};

typedef size_t fit_counter(const struct contest *contest, const struct metadata *file);

static size_t sample_step(const struct traced_build *build)
{
    return build->methods.count / SAMPLE_SIZE + 1;
}

/* Testing a few methods first rules out nearly every file cheaply. */
static size_t count_at_tokens(const struct contest *contest, const struct metadata *file)
{
    const u32_vec *methods = &contest->build->methods;
    for (size_t i = 0; i < methods->count; i += sample_step(contest->build))
        if (traced_method_fits(contest->model, methods->items[i], file))
            return traced_build_count_fitting(contest->model, contest->build, file);
    return 0;
}

static uint64_t name_key(const char *name)
{
    return hash_bytes(name, strlen(name));
}

/* Of the sample, at any token. */
static size_t count_anywhere(const struct contest *contest, const struct metadata *file)
{
    AUTO(map_free) struct map found = {0};
    size_t count = 0;
    struct token_range all = metadata_all(file, TABLE_METHOD_DEF);
    for (uint32_t token = all.first; token < all.end; token++) {
        uint32_t method =
            (uint32_t)map_get(&contest->sample, name_key(metadata_name_of(file, token)));
        if (method && traced_method_fits_at(contest->model, method, file, token))
            count += !(*map_slot(&found, method))++;
    }
    return count;
}

static void enter_all(struct contest *contest, struct references *references, fit_counter *count)
{
    const char *name;
    for (uint32_t number = 1; (name = references_name_at(references, number)); number++) {
        struct candidates files = references_named(references, name);
        for (size_t i = 0; i < files.count; i++) {
            size_t fitting = count(contest, files.items[i]);
            if (fitting > contest->fitting) {
                contest->best = files.items[i];
                contest->fitting = fitting;
                contest->is_tied = false;
            } else if (fitting && fitting == contest->fitting) {
                contest->is_tied |= strcasecmp(files.items[i]->name, contest->best->name) != 0;
            }
        }
    }
}

/* Compiler-generated methods, such as <Module>'s initializer, are alike in many assemblies. */
static bool has_a_name_of_its_own(const struct contest *contest)
{
    VEC_EACH (method, &contest->build->methods)
        if (*model_name(contest->model, model_method(contest->model, *method)->type_name) != '<')
            return true;
    return false;
}

static struct references *nearby_files(struct locator *locator, bool is_mono)
{
    struct references **nearby = &locator->nearby[is_mono];
    if (*nearby)
        return *nearby;
    *nearby = references_new();
    VEC_EACH (folder, &locator->neighbourhoods)
        npgo_error_free(references_add(*nearby, *folder));
    VEC_EACH (folder, locator_installed(locator))
        if (installed_folder_is_monos(*folder) == is_mono)
            npgo_error_free(references_add(*nearby, *folder));
    return *nearby;
}

static const struct metadata *hold(struct contest *contest, struct locator *locator,
                                   fit_counter *count, size_t enough)
{
    enter_all(contest, locator->references, count);
    if (contest->fitting < enough && locator->is_automatic)
        enter_all(contest, nearby_files(locator, contest->build->is_mono), count);
    return contest->fitting >= enough && !contest->is_tied ? contest->best : NULL;
}

/* Trimming moves every token, but another build still has nearly all of the names. */
static const struct metadata *find_another_build(struct locator *locator, const struct model *model,
                                                 const struct traced_build *build)
{
    struct contest contest = {model, build};
    size_t sampled = 0;
    for (size_t i = 0; i < build->methods.count; i += sample_step(build)) {
        const char *name = model_name(model, model_method(model, build->methods.items[i])->name);
        uint64_t *method = map_slot(&contest.sample, name_key(name));
        sampled += !*method;
        *method = build->methods.items[i];
    }
    const struct metadata *file =
        sampled >= MANY_NAMES ? hold(&contest, locator, count_anywhere, sampled - sampled / 8)
                              : NULL;
    map_free(&contest.sample);
    return file;
}

const struct metadata *locator_find_unnamed(struct locator *locator, const struct model *model,
                                            const struct traced_build *build)
{
    struct contest contest = {model, build};
    if (!has_a_name_of_its_own(&contest))
        return NULL;
    const struct metadata *file =
        hold(&contest, locator, count_at_tokens, MIN_OF(build->methods.count, MANY_NAMES));
    return file || contest.is_tied ? file : find_another_build(locator, model, build);
}
