#include "aot/app/hook.h"

#include "aot/app/host_json.h"
#include "metadata/builder.h"
#include "metadata/il.h"

#include <strings.h>

npgo_error *hook_build(struct buffer *out)
{
    static const uint8_t SIGNATURE[] = {SIGNATURE_DEFAULT, 0, ELEMENT_VOID}, CODE[] = {IL_RET};
    AUTO(metadata_builder_free) struct metadata_builder builder = {0};
    builder_begin_assembly(&builder, HOOK_ASSEMBLY, NULL);
    uint32_t core = builder_add_assembly_ref(
        &builder, (struct assembly_ref_row){.name = builder_string(&builder, CORE_LIBRARY)});
    struct type_ref_row object = {core, builder_string(&builder, "Object")};
    object.namespace = builder_string(&builder, "System");
    struct type_def_row type = {TYPE_ATTR_ABSTRACT | TYPE_ATTR_SEALED,
                                builder_string(&builder, HOOK_TYPE)};
    type.extends = builder_add_type_ref(&builder, object);
    type.field_list = token_of(TABLE_FIELD, 1);
    type.method_list = token_of(TABLE_METHOD_DEF, 1);
    builder_add_type_def(&builder, type);
    struct method_def_row method = {
        builder_body(&builder, (struct bytes){CODE, sizeof CODE}, 0, 0)};
    method.flags = ACCESS_PUBLIC | METHOD_ATTR_STATIC;
    method.name = builder_string(&builder, HOOK_METHOD);
    method.signature = builder_blob(&builder, (struct bytes){SIGNATURE, sizeof SIGNATURE});
    method.param_list = token_of(TABLE_PARAM, 1);
    builder_add_method_def(&builder, method);
    return builder_write_pe(&builder, out);
}

/* NULL if something else has that name. */
static cJSON *object_in(cJSON *parent, const char *name)
{
    cJSON *found = host_json_get(parent, name);
    if (found || !parent)
        return cJSON_IsObject(found) ? found : NULL;
    return cJSON_AddObjectToObject(parent, name);
}

static cJSON *properties_of(cJSON *config)
{
    return object_in(object_in(config, "runtimeOptions"), "configProperties");
}

bool hook_is_allowed(const struct app *app, const char *program)
{
    return app_leaves_on(app, program, "System.StartupHookProvider.IsSupported");
}

static bool add_hook(const struct app *app, cJSON *config)
{
    static const char KEY[] = "STARTUP_HOOKS";
    cJSON *properties = properties_of(config);
    const char *others = host_json_text(properties, KEY);
    const char *separator = platform_is_windows(app->platform) ? ";" : ":";
    AUTO_FREE char *hooks =
        str_format(HOOK_ASSEMBLY "%s%s", others ? separator : "", others ? others : "");
    cJSON_DeleteItemFromObjectCaseSensitive(properties, KEY);
    return properties && cJSON_AddStringToObject(properties, KEY, hooks);
}

/* Where there is a deps.json, the host finds only what it lists. */
static bool add_dependency(const struct app *app, cJSON *dependencies)
{
    (void)app;
    static const char LIBRARY[] = HOOK_ASSEMBLY "/1.0.0";
    const char *name = host_json_target_name(dependencies);
    cJSON *assets =
        name ? object_in(object_in(object_in(dependencies, "targets"), name), LIBRARY) : NULL;
    cJSON *library = object_in(object_in(dependencies, "libraries"), LIBRARY);
    return library && object_in(object_in(assets, "runtime"), HOOK_ASSEMBLY ".dll") &&
           cJSON_AddStringToObject(library, "type", "project") &&
           cJSON_AddFalseToObject(library, "serviceable") &&
           cJSON_AddStringToObject(library, "sha512", "");
}

static npgo_error *edit(const struct folder *folder, const struct app *app, const char *name,
                        bool (*change)(const struct app *, cJSON *))
{
    const struct app_file *file = listing_find(&app->files, name);
    if (!file)
        return NULL;
    AUTO_FREE char *path = app_path_of(app, file);
    AUTO_PTR(cJSON_Delete) cJSON *json = NULL;
    TRY(host_json_read(path, &json));
    AUTO_FREE char *text = change(app, json) ? cJSON_Print(json) : NULL;
    if (!text)
        return error_new("%s/%s is not laid out as the host expects; --no-sidecar leaves it alone",
                         app->folder, name);
    return folder_write(folder, name, file->access, bytes_of(text));
}

npgo_error *hook_register(const struct folder *folder, const struct app *app, const char *program)
{
    AUTO_FREE char *config = str_format("%s%s" CONFIG_SUFFIX, app->prefix, program);
    AUTO_FREE char *dependencies = str_format("%s%s" DEPENDENCIES_SUFFIX, app->prefix, program);
    TRY(edit(folder, app, config, add_hook));
    return edit(folder, app, dependencies, add_dependency);
}
