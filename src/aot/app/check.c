/* How much of an output folder's side-car still applies. */
#include "aot/app/compilation.h"
#include "aot/r2r/audit.h"
#include "aot/r2r/reader.h"

struct checking {
    struct npgo_sidecar_check totals; /* first, so that the caller's pointer is ours */
    const struct app *app;
    struct interner causes;
    VEC(struct npgo_aot_reason) changes; /* by the id of the cause, less one */
};

static bool is_dependency(void *context, const struct assembly *assembly)
{
    return app_file_of(((const struct checking *)context)->app, assembly);
}

static void count(void *context, const char *cause)
{
    struct checking *checking = context;
    checking->totals.method_count++;
    checking->totals.applying_count += !cause;
    if (!cause)
        return;
    uint32_t id = interner_add_string(&checking->causes, cause);
    if (id > checking->changes.count)
        vec_push(&checking->changes,
                 (struct npgo_aot_reason){interner_string(&checking->causes, id)});
    checking->changes.items[id - 1].method_count++;
}

static npgo_error *check_image(const struct app *app, const struct metadata *image)
{
    const struct metadata *core = assembly_metadata(assembly_core(app->types));
    if (image->pe.machine != app->target->machine)
        return error_new("%s is compiled for %s, and the app runs on %s; run `netpgo aot` again",
                         image->path, platform_name(platform_of_assembly(&image->pe)).text,
                         app->target->identifier);
    if (pe_is_ready_to_run(&core->pe) &&
        reader_header(&image->pe).major != reader_header(&core->pe).major)
        return error_new("%s is not compiled for .NET %u, which will ignore it; run `netpgo aot` "
                         "again",
                         image->path, app->target->dotnet_major);
    return NULL;
}

npgo_error *npgo_sidecar_check(const char *folder, const char *const *frameworks,
                               size_t framework_count, struct npgo_sidecar_check **check)
{
    AUTO(app_close) struct app app = {0};
    TRY(app_open(&app, folder, &(struct app_request){frameworks, framework_count}));
    const struct assembly *image = NULL;
    VEC_EACH (file, &app.files) {
        if (!image && file->assembly && audit_is_sidecar(assembly_metadata(file->assembly)))
            image = file->assembly;
    }
    if (!image)
        return error_new("%s has no side-car; name a folder in which `netpgo aot` made one",
                         folder);
    TRY(check_image(&app, assembly_metadata(image)));
    AUTO_PTR(layouts_free) struct layouts *layouts = target_layouts_new(app.target);
    struct checking *checking = NEW(struct checking);
    checking->app = &app;
    npgo_error *error = audit_image(app.target, image, layouts, is_dependency, count, checking);
    vec_sort(&checking->changes, compare_reasons);
    checking->totals.changes = checking->changes.items;
    checking->totals.change_count = checking->changes.count;
    if (error)
        npgo_sidecar_check_free(&checking->totals);
    else
        *check = &checking->totals;
    return error;
}

void npgo_sidecar_check_free(struct npgo_sidecar_check *check)
{
    struct checking *checking = (struct checking *)check;
    if (!checking)
        return;
    interner_free(&checking->causes);
    vec_free(&checking->changes);
    free(checking);
}
