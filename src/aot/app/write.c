/* The last stage: each image is built, and each other file copied, on a worker of its own. */
#include "aot/app/compilation.h"
#include "aot/app/hook.h"
#include "aot/r2r/fixups.h"
#include "base/pool.h"

struct encoder {
    const struct target *target;
    struct names names;
    struct layouts *layouts;
    struct buffer manifest;
    npgo_error *error;
};

/* A key is a need, or the method of an instantiation's entry. */
static void encode_key(void *context, struct bytes key, struct buffer *out)
{
    struct encoder *encoder = context;
    union {
        struct need need;
        const struct method *method;
    } named;
    memcpy(&named, key.data, key.size);
    if (key.size == sizeof named.need) {
        fixup_write(encoder->target, &encoder->names, encoder->layouts, &named.need, out);
        return;
    }
    bool is_foreign = module_of_method(&encoder->names, named.method);
    write_method(&encoder->names, out, named.method,
                 MEMBER_HAS_OWNER | (is_foreign ? MEMBER_HAS_MODULE : 0), NULL);
}

static struct bytes finish_manifest(void *context)
{
    struct encoder *encoder = context;
    encoder->error = builder_write_metadata(&encoder->names.manifest, &encoder->manifest);
    return buffer_bytes(&encoder->manifest);
}

struct image_job {
    const npgo_aot *aot;
    struct unit *unit;
};

static npgo_error *build_image(void *context, FILE *out)
{
    const struct image_job *job = context;
    const npgo_aot *aot = job->aot;
    struct unit *unit = job->unit;
    const struct pe *pe = &assembly_metadata(unit->assembly)->pe;
    AUTO_VEC VEC(const struct r2r_method *) methods = {0};
    VEC_EACH (node, &unit->nodes)
        vec_push(&methods, aot->jobs.items[*node].code);
    struct encoder encoder = {aot->app.target, .layouts = aot->layouts};
    names_open(&encoder.names, unit->assembly, app_find_reference, &aot->app);
    const struct stamp *stamp = ties_kept(aot->ties, unit->file);
    AUTO(buffer_free) struct buffer stamped_body = {0};
    uint32_t stamp_pointer = stamp ? stamp_write_body(stamp, &stamped_body) : 0;
    struct r2r_image image = {
        .target = aot->app.target,
        .assembly = pe->file,
        .flags = R2R_PARTIAL | (pe->machine == PE_MACHINE_I386 ? R2R_PLATFORM_NEUTRAL_SOURCE : 0) |
                 (unit->has_foreign_code ? R2R_UNRELATED_CODE : 0),
        .stamp = buffer_bytes(&stamped_body),
        .stamp_pointer = stamp_pointer,
        .methods = methods.items,
        .method_count = methods.count,
        .encode = encode_key,
        .manifest = finish_manifest,
        .context = &encoder,
        .threads = aot->worker_count,
    };
    npgo_error *error = r2r_image_write(&image, out);
    unit->file_size = ftell(out);
    names_close(&encoder.names);
    buffer_free(&encoder.manifest);
    if (!encoder.error)
        return error;
    npgo_error_free(error);
    return encoder.error;
}

struct writing {
    npgo_aot *aot;
    struct folder folder;
};

static npgo_error *write_image(const struct writing *writing, struct unit *unit)
{
    const char *name = unit->file ? unit->file->name : HOOK_ASSEMBLY ".dll";
    AUTO_FREE char *config =
        unit->file ? NULL : str_format("%s" CONFIG_SUFFIX, writing->aot->program);
    const struct app_file *model =
        unit->file ? unit->file : listing_find(&writing->aot->app.files, config);
    return folder_write_with(&writing->folder, name, model->access, build_image,
                             &(struct image_job){writing->aot, unit});
}

static npgo_error *copy_stamped(void *stamp, FILE *out)
{
    stamp_write_copy(stamp, out);
    return NULL;
}

/* The images come first, since they take longest. */
static npgo_error *write_one(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const struct writing *writing = context;
    const npgo_aot *aot = writing->aot;
    if (index < aot->units.count)
        return aot->units.items[index]->nodes.count ? write_image(writing, aot->units.items[index])
                                                    : NULL;
    const struct app_file *file = &aot->app.files.items[index - aot->units.count];
    const struct unit *unit = file->assembly ? own_unit(aot, file->assembly) : NULL;
    if (file->is_folder || (unit && unit->nodes.count))
        return NULL;
    const struct stamp *stamp = ties_kept(aot->ties, file);
    if (stamp)
        return folder_write_with(&writing->folder, file->name, file->access, copy_stamped,
                                 (void *)stamp);
    return folder_copy(&writing->folder, aot->app.source, aot->app.is_snapshot, file);
}

static npgo_error *fill(struct writing *writing, const char *output)
{
    const npgo_aot *aot = writing->aot;
    TRY(folder_open(&writing->folder, output, &aot->app.files));
    TRY(pool_run(aot->worker_count, aot->units.count + aot->app.files.count, write_one, writing));
    if (aot->summary.sidecar == NPGO_SIDECAR_HOOK)
        TRY(hook_register(&writing->folder, &aot->app, aot->program));
    return folder_commit(&writing->folder);
}

npgo_error *write_output(npgo_aot *aot, const char *output)
{
    struct writing writing = {aot};
    npgo_error *error = fill(&writing, output);
    folder_close(&writing.folder);
    return error;
}
