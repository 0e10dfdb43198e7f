/* The last stage: each image is built, and each other file copied, on a worker of its own. */
#include "aot/app/compilation.h"
#include "aot/app/hook.h"
#include "aot/app/in_place.h"
#include "aot/app/single_file.h"
#include "aot/r2r/fixups.h"
#include "base/pool.h"

struct encoder {
    const npgo_aot *aot;
    struct names names;
    struct buffer manifest;
    npgo_error *error;
};

static void encode_need(struct encoder *encoder, const struct need *need, struct buffer *out)
{
    const npgo_aot *aot = encoder->aot;
    if (!ahead_thread_needs_table(&aot->thread, need)) {
        fixup_write(aot->app.target, &encoder->names, aot->layouts, need, out);
        return;
    }
    AUTO(buffer_free) struct buffer table = {0};
    schedule_write(&aot->schedule, &encoder->names, &table);
    fixup_write_string(&encoder->names, buffer_bytes(&table), out);
}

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
        encode_need(encoder, &named.need, out);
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
    struct unit *unit;
    const struct stamp *stamp;
};

static npgo_error *build_image(void *context, FILE *out)
{
    const struct image_job *job = context;
    const npgo_aot *aot = job->unit->aot;
    struct unit *unit = job->unit;
    const struct pe *pe = &assembly_metadata(unit->assembly)->pe;
    AUTO_VEC VEC(const struct r2r_method *) methods = {0};
    VEC_EACH (node, &unit->nodes)
        vec_push(&methods, aot->jobs.items[*node].code);
    struct encoder encoder = {aot};
    names_open(&encoder.names, unit->assembly, app_find_reference, &aot->app);
    const struct stamp *stamp = job->stamp;
    AUTO(buffer_free) struct buffer stamped_body = {0};
    uint32_t stamp_pointer = stamp ? stamp_write_body(stamp, &stamped_body) : 0;
    struct r2r_image image = {
        .target = aot->app.target,
        .assembly = pe->file,
        .flags = R2R_PARTIAL | R2R_OWN_STUBS |
                 (pe->machine == PE_MACHINE_I386 ? R2R_PLATFORM_NEUTRAL_SOURCE : 0) |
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
    const struct folder *folder;
    bool is_copy;
};

static npgo_error *write_hook(const struct writing *writing)
{
    const npgo_aot *aot = writing->aot;
    const struct app *app = &aot->app;
    AUTO_FREE char *name = str_format("%s" HOOK_ASSEMBLY ".dll", app->prefix);
    AUTO_FREE char *config = str_format("%s%s" CONFIG_SUFFIX, app->prefix, aot->program);
    TRY(folder_write_with(writing->folder, name, listing_find(&app->files, config)->access,
                          build_image, &(struct image_job){aot->sidecar}));
    return hook_register(writing->folder, app, aot->program);
}

static npgo_error *copy_stamped(void *stamp, FILE *out)
{
    stamp_write_copy(stamp, out);
    return NULL;
}

/* The files are gone through twice, first for the images, which take longest. */
static npgo_error *write_one(void *context, size_t turn, unsigned worker)
{
    (void)worker;
    const struct writing *writing = context;
    const struct app *app = &writing->aot->app;
    size_t index = turn % app->files.count;
    const struct app_file *file = &app->files.items[index];
    struct fate fate = parts_fate_of(writing->aot, index);
    if (file->is_folder || (turn == index) != (fate.image != NULL))
        return NULL;
    if (fate.image)
        return folder_write_with(writing->folder, file->name, file->access, build_image,
                                 &(struct image_job){fate.image, fate.stamp});
    if (fate.stamp)
        return folder_write_with(writing->folder, file->name, file->access, copy_stamped,
                                 (void *)fate.stamp);
    bool is_packed_later =
        file->is_bundled || (app->single_file && !strcmp(file->name, app->single_file));
    return writing->is_copy && !is_packed_later
               ? folder_copy(writing->folder, app->source, app->is_snapshot, file)
               : NULL;
}

npgo_error *write_output(npgo_aot *aot, const char *output)
{
    const struct app *app = &aot->app;
    AUTO(folder_close) struct folder folder = {0};
    TRY(output ? folder_open(&folder, output, &app->files) : in_place_open(&folder, app));
    struct writing writing = {aot, &folder, output};
    TRY(pool_run(aot->worker_count, 2 * app->files.count, write_one, &writing));
    if (aot->summary.sidecar == NPGO_SIDECAR_HOOK)
        TRY(write_hook(&writing));
    if (app->single_file)
        TRY(single_file_pack(&folder, app));
    return output ? folder_commit(&folder) : in_place_commit(&folder, app);
}
