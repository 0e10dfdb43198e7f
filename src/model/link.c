/* Turns a process's records into the model's ids, now that nothing more will be learned of them. */
#include "base/file.h"
#include "base/text.h"
#include "model/jit_work.h"
#include "model/process.h"

#include <inttypes.h>

enum { TOKEN_ROW_MASK = 0xFFFFFF };

/* A path may be whole, a bare file name, or a name with no extension, whose dots are its own. */
static text_id name_from_path(struct model *model, text_id path)
{
    static const char *const EXTENSIONS[] = {".dll", ".exe", ".pdb", ".ni"};
    AUTO_FREE char *name = str_copy(path_name(model_text(model, path)));
    for (size_t i = 0; i < COUNT_OF(EXTENSIONS); i++)
        if (text_ends_with(name, EXTENSIONS[i]))
            name[strlen(name) - strlen(EXTENSIONS[i])] = 0;
    return model_add_text(model, name);
}

static void link_module(struct process *process, struct module_record *record)
{
    struct model *model = process->model;
    struct assembly_record named = {0};
    if (record->assembly)
        named = process->assemblies.items[record->assembly - 1];
    struct model_assembly assembly = {
        .name = model_add_simple_name(model, named.full_name),
        .is_dynamic = named.is_dynamic || record->module.flags & MODULE_IS_DYNAMIC,
    };
    if (!assembly.name)
        assembly.name = name_from_path(model, record->module.path);
    if (!assembly.name)
        assembly.name = name_from_path(model, record->pdb_path);
    if (!assembly.name) {
        AUTO_FREE char *handle = str_format(UNNAMED_MODULE "%" PRIX64 "]", record->module.handle);
        assembly.name = model_add_text(model, handle);
    }
    memcpy(assembly.pdb_id, record->pdb_id, sizeof assembly.pdb_id);
    record->module.full_name = named.full_name;
    record->module.assembly = model_add_assembly(model, assembly);
    vec_push(&process->run->facts.modules, record->module);
}

static uint32_t assembly_of(const struct process *process, uint32_t module_record)
{
    return module_record ? process->modules.items[module_record - 1].module.assembly : 0;
}

static uint32_t link_list(struct process *process, uint32_t snapshots)
{
    struct model_list list = type_table_list(&process->snapshots, snapshots);
    AUTO_VEC u32_vec linked = {0};
    for (size_t i = 0; i < list.count; i++)
        vec_push(&linked, process->linked_types.items[list.items[i] - 1]);
    return type_table_add_list(&process->model->types, linked.items, linked.count);
}

static void link_types(struct process *process)
{
    for (uint32_t id = 1; id <= process->snapshots.types.entries.count; id++) {
        struct model_type type = *type_table_type(&process->snapshots, id);
        type.assembly = assembly_of(process, type.assembly);
        type.arguments = link_list(process, type.arguments);
        vec_push(&process->linked_types, type_table_add(&process->model->types, type));
    }
}

static bool looks_generic(const struct model *model, const struct method_record *record)
{
    return record->flags & (CODE_IS_GENERIC | CODE_IS_SHARED) ||
           model_names_look_generic(model, &record->method);
}

static enum method_identity identity_of(const struct model *model,
                                        const struct method_record *record,
                                        const struct model_method *linked)
{
    bool has_token = record->method.token & TOKEN_ROW_MASK;
    if (record->flags & CODE_IS_DYNAMIC || (record->method.assembly && !has_token) ||
        (linked->assembly && model_assembly(model, linked->assembly)->is_dynamic))
        return IDENTITY_DYNAMIC;
    if (!has_token || !linked->assembly || model_assembly_is_unnamed(model, linked->assembly))
        return IDENTITY_NAME;
    return linked->owner || !looks_generic(model, record) ? IDENTITY_EXACT : IDENTITY_TOKEN;
}

static uint32_t link_method(struct process *process, const struct method_record *record)
{
    struct model_method method = record->method;
    if (method.owner && !method.assembly)
        method.assembly = type_table_type(&process->snapshots, method.owner)->assembly;
    method.assembly = assembly_of(process, method.assembly);
    method.owner = method.owner ? process->linked_types.items[method.owner - 1] : 0;
    method.arguments = link_list(process, method.arguments);
    method.identity = identity_of(process->model, record, &method);
    return model_add_method(process->model, method);
}

/* Mono says what it is only in rundown. */
static void infer_runtime(struct process *process)
{
    const struct method_record *first = process->methods.items;
    if (!process->run->facts.runtime && process->methods.count &&
        model_names_are_monos(process->model, &first->method))
        process->run->facts.runtime = MODEL_RUNTIME_MONO;
}

void process_link(struct process *process)
{
    infer_runtime(process);
    VEC_EACH (record, &process->modules)
        link_module(process, record);
    /* Types that were missing when a method needed them may have been described since. */
    VEC_EACH (record, &process->methods)
        if (record->detail_handles && !record->method.owner)
            process_method_types(process, record->detail_handles, &record->method);
    link_types(process);
    VEC_EACH (record, &process->methods)
        record->linked = link_method(process, record);
    VEC_EACH (compilation, &process->run->compilations) {
        compilation->method = process->methods.items[compilation->method - 1].linked;
        if (!compilation->duration) /* the JIT was not seen to finish */
            compilation->duration = NO_TIME;
    }
    model_drop_answered_look_ups(process->run);
    model_sort_compilations(process->run);
    process_link_counts(process);
    process_link_sites(process);
    process_link_samples(process);
    process_link_code_samples(process);
}
