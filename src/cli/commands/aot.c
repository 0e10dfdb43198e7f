#include "base/json.h"
#include "base/output.h"
#include "base/text.h"
#include "cli/aot_native.h"
#include "cli/args.h"
#include "cli/console.h"

#include <inttypes.h>
#include <netpgo/aot.h>

enum { MOST_JOBS = 1024 };

DEFINE_AUTO_PTR(npgo_aot_free, npgo_aot)

static void print_json(const struct npgo_aot_summary *summary)
{
    static const char *const SIDECARS[] = {NULL, "app", "hook"};
    AUTO_PTR(cJSON_Delete) cJSON *root = cJSON_CreateObject();
    json_add_u64(root, "compiled", summary->compiled_count);
    json_add_u64(root, "declined", summary->declined_count);
    json_add_text(root, "sidecar", SIDECARS[summary->sidecar]);
    json_add_u64(root, "sidecar_methods", summary->sidecar_method_count);
    cJSON *images = cJSON_AddArrayToObject(root, "images");
    for (size_t i = 0; i < summary->image_count; i++) {
        cJSON *image = json_append_object(images);
        json_add_text(image, "name", summary->images[i].name);
        json_add_u64(image, "methods", summary->images[i].method_count);
        json_add_u64(image, "code_bytes", summary->images[i].code_size);
        json_add_u64(image, "file_bytes", summary->images[i].file_size);
    }
    cJSON *reasons = cJSON_AddObjectToObject(root, "reasons");
    for (size_t i = 0; i < summary->reason_count; i++)
        json_add_u64(reasons, summary->reasons[i].text, summary->reasons[i].method_count);
    json_print(stdout, root);
}

static void print_summary(const struct npgo_aot_summary *summary, const char *output)
{
    console_print(stdout, "Compiled %zu method%s into %s\n", summary->compiled_count,
                  text_plural(summary->compiled_count), output);
    if (summary->image_count)
        printf("%9s %11s %11s\n", "methods", "code bytes", "file bytes");
    for (size_t i = 0; i < summary->image_count; i++) {
        const struct npgo_aot_image *image = &summary->images[i];
        console_print(stdout, "%9zu %11" PRIu64 " %11" PRIu64 "  %s\n", image->method_count,
                      image->code_size, image->file_size, image->name);
    }
    if (summary->sidecar)
        printf("The side-car, %s, holds %zu instantiation%s of other assemblies' generics\n",
               summary->sidecar == NPGO_SIDECAR_HOOK ? "a startup hook"
                                                     : "inside the entry assembly",
               summary->sidecar_method_count, text_plural(summary->sidecar_method_count));
    if (summary->declined_count)
        printf("Left %zu to the JIT\n", summary->declined_count);
    for (size_t i = 0; i < summary->reason_count; i++)
        printf("%9zu  %s\n", summary->reasons[i].method_count, summary->reasons[i].text);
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

static npgo_error *report(const struct args *args, npgo_aot *result)
{
    const struct npgo_aot_summary *summary = npgo_aot_summary(result);
    if (args_text(args, "--map"))
        TRY(npgo_aot_write_map(result, args_text(args, "--map")));
    if (args_text(args, "--disasm"))
        aot_print_asked(args, "--disasm", npgo_aot_listing(result));
    if (args_text(args, "--why"))
        aot_print_asked(args, "--why", npgo_aot_why(result, args_text(args, "--why")));
    if (args_switch(args, "--json", false))
        print_json(summary);
    else
        print_summary(summary, args_text(args, "--output"));
    if (args_switch(args, "--timings", false))
        fprintf(stderr, "mark    %8.1f ms\ncompile %8.1f ms\nwrite   %8.1f ms\n",
                summary->mark_seconds * 1e3, summary->compile_seconds * 1e3,
                summary->write_seconds * 1e3);
    return NULL;
}

static npgo_error *run(const struct args *args, int *status)
{
    (void)status;
    struct npgo_log log = console_log(NPGO_LOG_INFO);
    struct strings profiles = args_list(args, "--profile"),
                   frameworks = args_list(args, "--framework");
    int64_t jobs = 0;
    TRY(args_integer(args, "--jobs", 1, MOST_JOBS, &jobs));
    TRY(aot_native_check_flags(args));
    if (args_switch(args, "--native", false))
        return aot_native_run(args, jobs, &log);
    for (size_t i = 0; args_text(args, "--map") && i < profiles.count; i++)
        TRY(output_spares(args_text(args, "--map"), profiles.items[i]));
    struct npgo_aot_options options = {
        .profiles = profiles.items,
        .profile_count = profiles.count,
        .all = args_switch(args, "--all", false),
        .no_sidecar = args_switch(args, "--no-sidecar", false),
        .jobs = jobs,
        .frameworks = frameworks.items,
        .framework_count = frameworks.count,
        .target = args_text(args, "--target"),
        .disassemble = args_text(args, "--disasm"),
        .log = &log,
    };
    AUTO_PTR(npgo_aot_free) npgo_aot *result = NULL;
    TRY(npgo_aot_compile(args->operands.items[0], args_text(args, "--output"), &options, &result));
    return report(args, result);
}

const struct command command_aot = {
    .name = "aot",
    .summary = "Copy an app, with a profile's methods compiled to native code",
    .group = GROUP_COMPILE,
    .operands = "APP_FOLDER",
    .fewest_operands = 1,
    .most_operands = 1,
    .flags =
        (const struct flag[]){
            {"--output -o", "FOLDER",
             "Where the copy goes: a new or empty folder, or an earlier output", FLAG_REQUIRED},
            {"--profile", "FILE", "A .mibc whose methods to compile", FLAG_REPEATS},
            {"--all", NULL, "Compile every method of the app's IL-only assemblies"},
            {"--no-sidecar", NULL, "Leave instantiations of other assemblies' generics to the JIT"},
            {"--jobs -j", "COUNT", "Threads to use; by default the cores, at most 24"},
            {"--framework", "FOLDER",
             "A shared framework to compile against, in place of the installed ones", FLAG_REPEATS},
            {"--target", "RID",
             "The system to compile for: linux-x64; with --native also win-x64, osx-x64"},
            {"--map", "FILE", "List every method with its size, or why it was left to the JIT"},
            {"--why", "METHOD", "Print what pulled in each method whose name holds this text"},
            {"--disasm", "METHOD", "Print the code of each method whose name holds this text"},
            {"--timings", NULL, "Print the time of each stage"},
            {"--native", NULL, "Compile one assembly's exports into an object file, named by -o"},
            {"--runtime", NULL,
             "With --native: allow objects and exceptions; link with -lnetpgo-runtime"},
            {"--header", "FILE", "With --native: write the C header of the exports"},
            {"--roots", "FILE", "With --native: more methods to export, one a line"},
            {"--reference -r", "PATH", "With --native: assemblies that are not beside the input",
             FLAG_REPEATS},
            {"--json", NULL, "Print the summary as JSON"},
            {0},
        },
    .details =
        "The copy runs on the stock .NET 10 runtime for Linux on x64, and starts as the app did:\n"
        "  netpgo aot publish --profile app.mibc -o fast && dotnet fast/app.dll\n"
        "With --native, the object links into a C program that needs no .NET:\n"
        "  netpgo aot --native lib.dll -o lib.o --header lib.h && cc main.c lib.o -lm\n",
    .run = run,
};
