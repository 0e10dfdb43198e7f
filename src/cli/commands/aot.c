#include "base/text.h"
#include "cli/aot_native.h"
#include "cli/compiling.h"
#include "cli/console.h"

#include <inttypes.h>

static void print_summary(const struct npgo_aot_summary *summary, const char *output)
{
    compiling_print_outcome(stdout, summary, output);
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
    compiling_print_reasons(stdout, summary->reasons, summary->reason_count);
}

static npgo_error *restore(const struct args *args, const struct npgo_log *log)
{
    for (const struct flag *flag = args->command->flags; flag->names; flag++) {
        AUTO_FREE char *name = str_format("%.*s", (int)strcspn(flag->names, " "), flag->names);
        if (strcmp(name, "--restore") != 0 && args_list(args, name).count)
            return error_usage("%s does not apply to --restore", name);
    }
    TRY(npgo_aot_restore(args->operands.items[0], log));
    console_print(stdout, "Restored %s\n", args->operands.items[0]);
    return NULL;
}

static npgo_error *run(const struct args *args, int *status)
{
    (void)status;
    struct npgo_log log = console_log(NPGO_LOG_INFO);
    if (args_switch(args, "--restore", false))
        return restore(args, &log);
    struct npgo_aot_options options;
    TRY(compiling_flags_read(args, &log, &options));
    TRY(aot_native_check_flags(args));
    if (args_switch(args, "--native", false))
        return aot_native_run(args, options.jobs, &log);
    AUTO_PTR(npgo_aot_free) npgo_aot *result = NULL;
    TRY(npgo_aot_compile(args->operands.items[0], args_text(args, "--output"), &options, &result));
    TRY(compiling_report(args, result));
    AUTO_PTR(cJSON_Delete) cJSON *json = compiling_json(npgo_aot_summary(result));
    if (args_switch(args, "--json", false))
        json_print(stdout, json);
    else
        print_summary(npgo_aot_summary(result), args_text(args, "--output"));
    return NULL;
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
            OUTPUT_FLAGS,
            {"--restore", NULL, "undo --in-place"},
            COMPILING_FLAGS,
            {"--native", NULL, "compile one assembly's exports into an object file, named by -o"},
            {"--runtime", NULL,
             "with --native: allow objects and exceptions; link with -lnetpgo-runtime"},
            {"--header", "FILE", "with --native: write the C header of the exports"},
            {"--roots", "FILE", "with --native: more methods to export, one a line"},
            {"--reference -r", "PATH", "with --native: assemblies that are not beside the input",
             FLAG_REPEATS},
            {"--json", NULL, "print the summary as JSON"},
            {0},
        },
    .details = "The copy runs on the stock runtime, and starts as the app did:\n"
               "  netpgo aot publish --profile app.mibc -o fast && dotnet fast/app.dll\n"
               "With --native, the object links into a C program that needs no .NET:\n"
               "  netpgo aot --native lib.dll -o lib.o --header lib.h && cc main.c lib.o -lm\n"
               "Its --target is linux-x64, win-x64 or osx-x64.\n",
    .run = run,
};
