/* What a compilation tells its caller: the summary, the map, chains and listings. */
#include "aot/app/compilation.h"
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

static void count_reasons(npgo_aot *aot)
{
    struct npgo_aot_summary *summary = &aot->summary;
    summary->declined_count = aot->jobs.count - summary->compiled_count;
    struct npgo_aot_reason *reasons =
        ARENA_ARRAY(&aot->reports, struct npgo_aot_reason, summary->declined_count + 1);
    VEC_EACH (job, &aot->jobs) {
        if (job->code)
            continue;
        struct npgo_aot_reason *reason = reasons;
        while (reason->text && strcmp(reason->text, job->declined) != 0)
            reason++;
        summary->reason_count += !reason->text;
        *reason = (struct npgo_aot_reason){job->declined, reason->method_count + 1};
    }
    qsort(reasons, summary->reason_count, sizeof *reasons, compare_reasons);
    summary->reasons = reasons;
}

static bool is_signed(const struct assembly *assembly)
{
    return assembly_metadata(assembly)->pe.directories[PE_DIRECTORY_CERTIFICATES].size;
}

static void list_stamped(npgo_aot *aot)
{
    struct npgo_aot_image *stamped =
        ARENA_ARRAY(&aot->reports, struct npgo_aot_image, aot->app.files.count + 1);
    VEC_EACH (file, &aot->app.files) {
        if (!ties_kept(aot->ties, file))
            continue;
        const struct unit *unit = own_unit(aot, file->assembly);
        if (!unit || !unit->nodes.count)
            stamped[aot->summary.stamped_count++] = (struct npgo_aot_image){
                assembly_name(file->assembly), .was_signed = is_signed(file->assembly)};
    }
    aot->summary.stamped = stamped;
}

void summarize(npgo_aot *aot)
{
    struct npgo_aot_summary *summary = &aot->summary;
    struct npgo_aot_image *images =
        ARENA_ARRAY(&aot->reports, struct npgo_aot_image, aot->units.count + 1);
    VEC_EACH (each, &aot->units) {
        const struct unit *unit = *each;
        struct npgo_aot_image image = {assembly_name(unit->assembly), unit->nodes.count, 0,
                                       unit->file_size};
        image.was_signed = is_signed(unit->assembly);
        VEC_EACH (node, &unit->nodes)
            image.code_size += aot->jobs.items[*node].code_size;
        summary->compiled_count += image.method_count;
        if (image.method_count)
            images[summary->image_count++] = image;
    }
    qsort(images, summary->image_count, sizeof *images, compare_images);
    summary->images = images;
    summary->target = aot->app.target->identifier;
    summary->dotnet_major = aot->app.target->dotnet_major;
    summary->was_portable = aot->app.is_portable;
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
    text_printable(line, assembly_name(job->unit->assembly));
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
    for (size_t i = 0; i < result->jobs.count; i++) {
        name.size = line.size = 0;
        write_map_line(result, i, &name, &line);
        fwrite(line.data, 1, line.size, output.stream);
    }
    return output_commit(&output);
}

const char *npgo_aot_why(npgo_aot *result, const char *text)
{
    AUTO(buffer_free) struct buffer name = {0};
    AUTO(buffer_free) struct buffer chains = {0};
    for (size_t i = 0; i < result->jobs.count; i++) {
        name.size = 0;
        method_spell(&name, result->graph.nodes.items[i].method, SPELL_SHORT);
        if (!strstr(buffer_string(&name), text))
            continue;
        graph_explain(&result->graph, i, &chains);
        if (!result->jobs.items[i].code)
            buffer_format(&chains, "  left to the JIT: %s\n", result->jobs.items[i].declined);
    }
    return arena_string(&result->reports, buffer_string(&chains));
}

const char *npgo_aot_listing(npgo_aot *result)
{
    AUTO(buffer_free) struct buffer text = {0};
    VEC_EACH (job, &result->jobs) {
        if (job->listing)
            buffer_format(&text, "%s\n", job->listing);
    }
    return arena_string(&result->reports, buffer_string(&text));
}
