/* Whether a profile is of this app, and how much of it names what the app does not have. */
#include "aot/app/compilation.h"
#include "aot/app/frameworks.h"

#include <strings.h>

/* A profile of which less than one part in this many is the app's is another program's. */
enum { FOREIGN_RATIO = 10, MOST_NAMED = 3 };

struct fit {
    size_t own, lacking; /* methods, the frameworks' aside */
    size_t all_lacking;
    bool has_own_program;
    const struct assembly *other_program;
    reason_vec gaps; /* by the assembly's name */
};

static bool is_program(const struct app *app, const struct assembly *assembly)
{
    VEC_EACH (name, &app->entry_names) {
        if (!strcasecmp(*name, assembly_name(assembly)))
            return true;
    }
    return false;
}

static void count_method(const npgo_aot *aot, const struct method *method, struct fit *fit)
{
    const struct assembly *assembly = type_assembly(method->owner);
    bool is_own = app_file_of(&aot->app, assembly),
         is_plugged_in = map_get(&aot->plugged_in, assembly->id);
    if (is_plugged_in || type_token(method->owner)) {
        fit->own += is_own || is_plugged_in;
        fit->has_own_program = fit->has_own_program || (is_own && is_program(&aot->app, assembly));
        return;
    }
    if (type_is_array(method->owner))
        return;
    fit->all_lacking++;
    count_reason(&fit->gaps, assembly_name(assembly));
    fit->lacking += !frameworks_own_name(assembly_name(assembly));
    if (!assembly_metadata(assembly) &&
        (!strcmp(method->name, "Main") || !strcmp(method->name, "<Main>$")))
        fit->other_program = assembly;
}

npgo_error *fit_check(const npgo_aot *aot)
{
    struct fit fit = {0};
    VEC_EACH (entry, &aot->profile->entries)
        count_method(aot, entry->method, &fit);
    vec_sort(&fit.gaps, compare_reasons);
    AUTO(buffer_free) struct buffer names = {0};
    for (size_t i = 0; i < MIN_OF(fit.gaps.count, (size_t)MOST_NAMED); i++)
        buffer_format(&names, "%s%s", i ? ", " : "", fit.gaps.items[i].text);
    buffer_text(&names, fit.gaps.count > MOST_NAMED ? " and others" : "");
    vec_free(&fit.gaps);
    if (fit.other_program && !fit.has_own_program && aot->app.entry_names.count)
        return error_new(
            "the profile is of the program %s, which is not in %s; record one of this app",
            assembly_name(fit.other_program), aot->app.folder);
    if (fit.lacking > fit.own * FOREIGN_RATIO)
        return error_new(
            "the profile is of another program: %s lacks its types of %s; record one of "
            "this app",
            aot->app.folder, buffer_string(&names));
    if (fit.all_lacking)
        log_write(aot->options.log, NPGO_LOG_WARNING,
                  "%zu of the profile's %zu methods belong to types that %s and its frameworks "
                  "lack, of %s",
                  fit.all_lacking, aot->profile->entries.count, aot->app.folder,
                  buffer_string(&names));
    return NULL;
}
