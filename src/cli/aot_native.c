#include "cli/aot_native.h"

#include "base/json.h"
#include "base/text.h"
#include "cli/compiling.h"
#include "cli/console.h"

#include <inttypes.h>
#include <netpgo/native.h>

DEFINE_AUTO_PTR(npgo_native_free, npgo_native)

npgo_error *aot_native_check_flags(const struct args *args)
{
    static const char *const NATIVE[] = {"--header", "--roots", "--reference", "--runtime", NULL};
    static const char *const OTHER[] = {
        "--all",      "--no-sidecar", "--nearby",   "--no-run-ahead",
        "--in-place", "--disasm",     "--print-ir", NULL};
    bool is_native = args_switch(args, "--native", false);
    for (const char *const *flag = is_native ? OTHER : NATIVE; *flag; flag++)
        if (args_text(args, *flag))
            return error_usage(is_native ? "%s does not apply to --native" : "%s needs --native",
                               *flag);
    if (is_native && !args_text(args, "--output"))
        return error_usage("--native needs --output FILE");
    if (is_native && args_list(args, "--framework").count > 1)
        return error_usage("--native takes one --framework; name the others with --reference");
    return NULL;
}

static void print_json(const struct npgo_native_summary *summary)
{
    AUTO_PTR(cJSON_Delete) cJSON *root = cJSON_CreateObject();
    json_add_u64(root, "exports", summary->export_count);
    json_add_u64(root, "compiled", summary->method_count);
    json_add_u64(root, "code_bytes", summary->code_size);
    json_add_u64(root, "data_bytes", summary->data_size);
    json_add_u64(root, "file_bytes", summary->file_size);
    cJSON *imports = cJSON_AddArrayToObject(root, "imports");
    for (size_t i = 0; i < summary->import_count; i++)
        cJSON_AddItemToArray(imports, cJSON_CreateString(summary->imports[i]));
    json_print(stdout, root);
}

static void print_summary(const struct npgo_native_summary *summary, const char *output)
{
    console_print(stdout,
                  "Compiled %zu export%s into %s: %zu method%s, %" PRIu64 " bytes of code, %" PRIu64
                  " of data\n",
                  summary->export_count, text_plural(summary->export_count), output,
                  summary->method_count, text_plural(summary->method_count), summary->code_size,
                  summary->data_size);
    for (size_t i = 0; i < summary->import_count; i++)
        console_print(stdout, "%s%s", i ? ", " : "It imports ", summary->imports[i]);
    if (summary->import_count)
        putchar('\n');
}

npgo_error *aot_native_run(const struct args *args, unsigned jobs, const struct npgo_log *log)
{
    struct strings references = args_list(args, "--reference");
    struct strings profiles = args_list(args, "--profile");
    const char *output = args_text(args, "--output"), *why = args_text(args, "--why");
    struct npgo_native_options options = {
        .target = args_text(args, "--target"),
        .references = references.items,
        .reference_count = references.count,
        .framework = args_text(args, "--framework"),
        .roots = args_text(args, "--roots"),
        .profiles = profiles.items,
        .profile_count = profiles.count,
        .header = args_text(args, "--header"),
        .map = args_text(args, "--map"),
        .jobs = jobs,
        .runtime = args_switch(args, "--runtime", false),
        .log = log,
    };
    AUTO_PTR(npgo_native_free) npgo_native *result = NULL;
    TRY(npgo_native_compile(args->operands.items[0], output, &options, &result));

    const struct npgo_native_summary *summary = npgo_native_summary(result);
    if (why)
        aot_print_asked(args, "--why", npgo_native_why(result, why));
    bool takes_stdout = false;
    const char *written[] = {output, options.header, options.map};
    for (size_t i = 0; i < COUNT_OF(written); i++)
        takes_stdout |= written[i] && !strcmp(written[i], "-");
    if (args_switch(args, "--json", false))
        print_json(summary);
    else if (!takes_stdout)
        print_summary(summary, output);
    if (args_switch(args, "--timings", false))
        fprintf(stderr, "open    %8.1f ms\ncompile %8.1f ms\nwrite   %8.1f ms\n",
                summary->open_seconds * 1e3, summary->compile_seconds * 1e3,
                summary->write_seconds * 1e3);
    return NULL;
}
