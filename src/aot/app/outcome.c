/* What a compilation tells its caller: the summary, the map, chains and listings. */
#include "aot/app/compilation.h"
#include "aot/app/single_file.h"
#include "base/output.h"
#include "base/text.h"
#include "types/spell.h"

static int compare_images(const void *left, const void *right)
{
    const struct npgo_aot_image *a = left, *b = right;
    return a->code_size != b->code_size ? ORDER_OF(b->code_size, a->code_size)
                                        : strcmp(a->name, b->name);
}

int compare_reasons(const void *left, const void *right)
{
    const struct npgo_aot_reason *a = left, *b = right;
    return a->method_count != b->method_count ? ORDER_OF(b->method_count, a->method_count)
                                              : strcmp(a->text, b->text);
}

typedef VEC(struct npgo_aot_image) image_vec;

void count_reason(reason_vec *reasons, const char *text)
{
    VEC_EACH (reason, reasons) {
        if (!strcmp(reason->text, text)) {
            reason->method_count++;
            return;
        }
    }
    vec_push(reasons, (struct npgo_aot_reason){text, 1});
}

static void count_reasons(npgo_aot *aot)
{
    AUTO_VEC reason_vec reasons = {0};
    VEC_EACH (part, &aot->parts) {
        VEC_EACH (job, &(*part)->jobs) {
            aot->summary.declined_count += !job->code;
            if (!job->code)
                count_reason(&reasons, job->declined);
        }
    }
    vec_sort(&reasons, compare_reasons);
    aot->summary.reason_count = reasons.count;
    aot->summary.reasons = reasons.count ? ARENA_COPY_VEC(&aot->reports, &reasons) : NULL;
}

/* A plug-in's has its folder in front. The caller frees it. */
static char *name_of(const npgo_aot *part, const struct assembly *assembly)
{
    const struct app_file *file = app_file_of(&part->app, assembly);
    bool is_plugins = part->app.host && file && text_starts_with(file->name, part->app.prefix);
    return str_format("%s%s", is_plugins ? part->app.prefix : "", assembly_name(assembly));
}

static struct npgo_aot_image describe(npgo_aot *aot, const npgo_aot *part,
                                      const struct assembly *assembly)
{
    AUTO_FREE char *name = name_of(part, assembly);
    return (struct npgo_aot_image){
        arena_string(&aot->reports, name),
        .was_signed = assembly_metadata(assembly)->pe.directories[PE_DIRECTORY_CERTIFICATES].size};
}

static void list_stamped(npgo_aot *aot)
{
    struct npgo_aot_image *stamped =
        ARENA_ARRAY(&aot->reports, struct npgo_aot_image, aot->app.files.count + 1);
    for (size_t i = 0; i < aot->app.files.count; i++) {
        struct fate fate = parts_fate_of(aot, i);
        if (fate.stamp && !fate.image)
            stamped[aot->summary.stamped_count++] = describe(aot, aot, fate.assembly);
    }
    aot->summary.stamped = stamped;
}

static void add_images(npgo_aot *aot, const npgo_aot *part, image_vec *images)
{
    VEC_EACH (unit, &part->units) {
        struct npgo_aot_image image = describe(aot, part, (*unit)->assembly);
        image.method_count = (*unit)->nodes.count;
        image.file_size = (*unit)->file_size;
        VEC_EACH (node, &(*unit)->nodes)
            image.code_size += part->jobs.items[*node].code_size;
        aot->summary.compiled_count += image.method_count;
        if (image.method_count)
            vec_push(images, image);
    }
}

void summarize(npgo_aot *aot)
{
    struct npgo_aot_summary *summary = &aot->summary;
    AUTO_VEC image_vec images = {0};
    VEC_EACH (part, &aot->parts) {
        add_images(aot, *part, &images);
        summary->mark_seconds += *part == aot ? 0 : (*part)->summary.mark_seconds;
        summary->compile_seconds += *part == aot ? 0 : (*part)->summary.compile_seconds;
    }
    vec_sort(&images, compare_images);
    summary->image_count = images.count;
    summary->images = images.count ? ARENA_COPY_VEC(&aot->reports, &images) : NULL;
    summary->target = aot->app.target->identifier;
    summary->dotnet_major = aot->app.target->dotnet_major;
    summary->without_tiering = aot->has_no_tiers;
    summary->was_portable = aot->app.is_portable;
    summary->app_folder = aot->app.folder;
    if (images.count && single_file_is_signed(&aot->app))
        summary->signed_single_file = aot->app.single_file;
    list_stamped(aot);
    count_reasons(aot);
}

const struct npgo_aot_summary *npgo_aot_summary(const npgo_aot *result)
{
    return &result->summary;
}

static void write_map_line(const npgo_aot *aot, size_t index, struct buffer *name,
                           struct buffer *line)
{
    const struct job *job = &aot->jobs.items[index];
    AUTO_FREE char *image = name_of(aot, job->unit->assembly);
    text_printable(line, image);
    if (job->code)
        buffer_format(line, "\t%u\t", job->code_size);
    else
        buffer_text(line, "\t-\t");
    method_spell(name, aot->graph.nodes.items[index].method, SPELL_SHORT);
    text_printable(line, buffer_string(name));
    buffer_format(line, "\t%s\n", job->code ? "" : job->declined);
}

npgo_error *npgo_aot_write_map(const npgo_aot *result, const char *path)
{
    AUTO(output_close) struct output output = {0};
    AUTO(buffer_free) struct buffer name = {0};
    AUTO(buffer_free) struct buffer line = {0};
    TRY(app_spare(&result->app, path));
    TRY(output_open(&output, path));
    VEC_EACH (part, &result->parts) {
        for (size_t i = 0; i < (*part)->jobs.count; i++) {
            name.size = line.size = 0;
            write_map_line(*part, i, &name, &line);
            fwrite(line.data, 1, line.size, output.stream);
        }
    }
    return output_commit(&output);
}

static void explain(const npgo_aot *part, const char *text, struct buffer *chains)
{
    for (size_t i = 0; i < part->jobs.count; i++) {
        if (!method_name_holds(part->graph.nodes.items[i].method, text))
            continue;
        graph_explain(&part->graph, i, chains);
        if (!part->jobs.items[i].code)
            buffer_format(chains, "  left to the JIT: %s\n", part->jobs.items[i].declined);
    }
}

const char *npgo_aot_why(npgo_aot *result, const char *text)
{
    AUTO(buffer_free) struct buffer chains = {0};
    VEC_EACH (part, &result->parts)
        explain(*part, text, &chains);
    return arena_string(&result->reports, buffer_string(&chains));
}

const char *npgo_aot_listing(npgo_aot *result)
{
    AUTO(buffer_free) struct buffer text = {0};
    VEC_EACH (part, &result->parts) {
        VEC_EACH (job, &(*part)->jobs) {
            if (job->listing)
                buffer_format(&text, "%s\n", job->listing);
        }
    }
    return arena_string(&result->reports, buffer_string(&text));
}
