#include "cli/compiling.h"

#include "base/output.h"
#include "base/text.h"
#include "cli/console.h"

enum { MOST_JOBS = 1024, MOST_NEARBY = 100 };

npgo_error *compiling_flags_read(const struct args *args, const struct npgo_log *log,
                                 struct npgo_aot_options *options)
{
    struct strings profiles = args_list(args, "--profile"),
                   frameworks = args_list(args, "--framework");
    int64_t jobs = 0, nearby = 0;
    TRY(args_integer(args, "--nearby", 0, MOST_NEARBY, &nearby));
    TRY(args_integer(args, "--jobs", 1, MOST_JOBS, &jobs));
    for (size_t i = 0; args_text(args, "--map") && i < profiles.count; i++)
        TRY(output_spares(args_text(args, "--map"), profiles.items[i]));
    *options = (struct npgo_aot_options){
        .profiles = profiles.items,
        .profile_count = profiles.count,
        .all = args_switch(args, "--all", false),
        .no_sidecar = args_switch(args, "--no-sidecar", false),
        .no_run_ahead = args_switch(args, "--no-run-ahead", false),
        .nearby = nearby,
        .jobs = jobs,
        .frameworks = frameworks.items,
        .framework_count = frameworks.count,
        .target = args_text(args, "--target"),
        .disassemble = args_text(args, "--disasm"),
        .list_passes = args_switch(args, "--print-ir", false),
        .log = log,
        .in_place = args_switch(args, "--in-place", false),
    };
    return NULL;
}

/* With --json, standard output is the summary's alone. */
void aot_print_asked(const struct args *args, const char *flag, const char *answer)
{
    if (*answer)
        console_print(args_switch(args, "--json", false) ? stderr : stdout, "%s", answer);
    else
        console_print(stderr, "%s: no method that was marked has '%s' in its name\n", flag,
                      args_text(args, flag));
}

npgo_error *compiling_report(const struct args *args, npgo_aot *result)
{
    const struct npgo_aot_summary *summary = npgo_aot_summary(result);
    if (args_text(args, "--map"))
        TRY(npgo_aot_write_map(result, args_text(args, "--map")));
    if (args_text(args, "--disasm"))
        aot_print_asked(args, "--disasm", npgo_aot_listing(result));
    if (args_text(args, "--why"))
        aot_print_asked(args, "--why", npgo_aot_why(result, args_text(args, "--why")));
    if (args_switch(args, "--timings", false))
        fprintf(stderr, "mark    %8.1f ms\ncompile %8.1f ms\nwrite   %8.1f ms\n",
                summary->mark_seconds * 1e3, summary->compile_seconds * 1e3,
                summary->write_seconds * 1e3);
    return NULL;
}

cJSON *compiling_json(const struct npgo_aot_summary *summary)
{
    static const char *const SIDECARS[] = {NULL, "app", "hook"};
    cJSON *root = cJSON_CreateObject();
    json_add_u64(root, "compiled", summary->compiled_count);
    json_add_u64(root, "declined", summary->declined_count);
    json_add_text(root, "app_folder", summary->app_folder);
    json_add_text(root, "signed_single_file", summary->signed_single_file);
    json_add_text(root, "target", summary->target);
    json_add_u64(root, "dotnet", summary->dotnet_major);
    cJSON_AddBoolToObject(root, "without_tiering", summary->without_tiering);
    cJSON_AddBoolToObject(root, "was_portable", summary->was_portable);
    json_add_text(root, "sidecar", SIDECARS[summary->sidecar]);
    json_add_u64(root, "sidecar_methods", summary->sidecar_method_count);
    cJSON *images = cJSON_AddArrayToObject(root, "images");
    for (size_t i = 0; i < summary->image_count; i++) {
        cJSON *image = json_append_object(images);
        json_add_text(image, "name", summary->images[i].name);
        json_add_u64(image, "methods", summary->images[i].method_count);
        json_add_u64(image, "code_bytes", summary->images[i].code_size);
        json_add_u64(image, "file_bytes", summary->images[i].file_size);
        cJSON_AddBoolToObject(image, "was_signed", summary->images[i].was_signed);
    }
    cJSON *stamped = cJSON_AddArrayToObject(root, "stamped");
    for (size_t i = 0; i < summary->stamped_count; i++) {
        cJSON *file = json_append_object(stamped);
        json_add_text(file, "name", summary->stamped[i].name);
        cJSON_AddBoolToObject(file, "was_signed", summary->stamped[i].was_signed);
    }
    cJSON *reasons = cJSON_AddObjectToObject(root, "reasons");
    for (size_t i = 0; i < summary->reason_count; i++)
        json_add_u64(reasons, summary->reasons[i].text, summary->reasons[i].method_count);
    return root;
}

static void list_signed(struct buffer *names, const struct npgo_aot_image *files, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (files[i].was_signed)
            buffer_format(names, "%s%s", names->size ? ", " : "", files[i].name);
    }
}

static void print_lost_signatures(FILE *stream, const struct npgo_aot_summary *summary)
{
    AUTO(buffer_free) struct buffer names = {0};
    list_signed(&names, summary->images, summary->image_count);
    list_signed(&names, summary->stamped, summary->stamped_count);
    if (summary->signed_single_file)
        buffer_format(&names, "%s%s", names.size ? ", " : "", summary->signed_single_file);
    if (names.size)
        console_print(stream, "Compiling removed the Authenticode signature of: %s\n",
                      buffer_string(&names));
}

void compiling_print_outcome(FILE *stream, const struct npgo_aot_summary *summary,
                             const char *output)
{
    console_print(stream, "Compiled %zu method%s %s %s, for .NET %u on %s\n",
                  summary->compiled_count, text_plural(summary->compiled_count),
                  output ? "into" : "in", output ? output : summary->app_folder,
                  summary->dotnet_major, summary->target);
    if (!output && summary->compiled_count)
        console_print(stream, "To undo that, give the folder to `netpgo aot --restore`\n");
    if (summary->was_portable && summary->compiled_count)
        fprintf(stream, "The app was portable; compiled, it runs only on %s\n", summary->target);
    if (summary->without_tiering && summary->compiled_count)
        fprintf(stream, "Tiered compilation is off, so every method was optimised to stay\n");
    print_lost_signatures(stream, summary);
}

void compiling_print_reasons(FILE *stream, const struct npgo_aot_reason *reasons, size_t count)
{
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += reasons[i].method_count;
    if (total)
        fprintf(stream, "Left %zu to the JIT\n", total);
    for (size_t i = 0; i < count; i++)
        console_print(stream, "%9zu  %s\n", reasons[i].method_count, reasons[i].text);
}
