/* Modules that a trace never names: those loaded before it began, if it has no rundown. Mono loads
 * its CoreLib before any session can open. Every file at hand is held against their methods. */
#include "profile/convert/installed.h"
#include "profile/convert/locator.h"

#include <strings.h>

struct contest {
    const struct model *model;
    const struct traced_build *build;
    const struct metadata *best;
    size_t fitting;
    bool is_tied; /* with an assembly of another name */
};

/* Nearly every file fails this, at a small part of the cost. */
static bool fits_a_sample(const struct contest *contest, const struct metadata *file)
{
    enum { SAMPLE_SIZE = 64 };
    const u32_vec *methods = &contest->build->methods;
    for (size_t i = 0; i < methods->count; i += methods->count / SAMPLE_SIZE + 1)
        if (traced_method_fits(contest->model, methods->items[i], file))
            return true;
    return false;
}

static void enter_all(struct contest *contest, struct references *references)
{
    const char *name;
    for (uint32_t number = 1; (name = references_name_at(references, number)); number++) {
        struct candidates files = references_named(references, name);
        for (size_t i = 0; i < files.count; i++) {
            const struct metadata *file = files.items[i];
            if (!fits_a_sample(contest, file))
                continue;
            size_t fitting = traced_build_count_fitting(contest->model, contest->build, file);
            if (fitting > contest->fitting)
                *contest = (struct contest){contest->model, contest->build, file, fitting};
            else if (fitting == contest->fitting)
                contest->is_tied |= strcasecmp(file->name, contest->best->name) != 0;
        }
    }
}

/* What compilers make, such as <Module>'s initializer, is alike in many assemblies. */
static bool has_a_name_of_its_own(const struct contest *contest)
{
    VEC_EACH (method, &contest->build->methods)
        if (*model_name(contest->model, model_method(contest->model, *method)->type_name) != '<')
            return true;
    return false;
}

static const struct metadata *winner(const struct contest *contest)
{
    bool is_enough =
        contest->fitting >= MANY_NAMES ||
        (contest->fitting == contest->build->methods.count && has_a_name_of_its_own(contest));
    return is_enough && !contest->is_tied ? contest->best : NULL;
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

const struct metadata *locator_find_unnamed(struct locator *locator, const struct model *model,
                                            const struct traced_build *build)
{
    if (!build->methods.count)
        return NULL;
    struct contest contest = {model, build};
    enter_all(&contest, locator->references);
    if (!winner(&contest) && locator->is_automatic)
        enter_all(&contest, nearby_files(locator, build->is_mono));
    return winner(&contest);
}
