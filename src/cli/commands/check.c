#include "base/file.h"
#include "base/output.h"
#include "cli/console.h"
#include "cli/profiles.h"
#include "cli/reading.h"
#include "cli/sidecar.h"
#include "cli/verbosity.h"

#include <inttypes.h>
#include <netpgo/check.h>

enum { ROWS_SHOWN = 10 };

static double resolved_percent(const struct npgo_check *check)
{
    return check->methods ? 100.0 * (double)check->resolved / (double)check->methods : 0;
}

static void add_compilers(cJSON *object, const struct npgo_check *check)
{
    cJSON *crossgen2 = cJSON_AddObjectToObject(object, "crossgen2");
    json_add_u64(crossgen2, "alone", check->crossgen2_alone);
    json_add_u64(crossgen2, "in_bubble", check->crossgen2_in_bubble);
    json_add_u64(crossgen2, "never", check->crossgen2_never);
    json_add_u64(crossgen2, "at_risk", check->crossgen2_at_risk);
    cJSON *ilc = cJSON_AddObjectToObject(object, "ilc");
    json_add_u64(ilc, "counts", check->ilc_counts);
    json_add_u64(ilc, "weights", check->ilc_weights);
    cJSON *mono = cJSON_AddObjectToObject(object, "mono");
    json_add_u64(mono, "methods", check->mono);
    json_add_u64(mono, "never", check->mono_never);
    json_add_text(mono, "refusal", check->mono_refusal);
}

static void print_json(FILE *stream, const struct npgo_profile_statistics *totals,
                       const struct npgo_check *check)
{
    AUTO_PTR(cJSON_Delete) cJSON *object = statistics_json(totals);
    json_add_u64(object, "resolved", check->resolved);
    cJSON_AddNumberToObject(object, "resolved_percent", resolved_percent(check));
    json_add_u64(object, "outdated_counts", check->outdated_counts);
    add_compilers(object, check);
    cJSON *assemblies = cJSON_AddArrayToObject(object, "assemblies");
    for (size_t i = 0; i < check->assembly_count; i++) {
        cJSON *row = json_append_object(assemblies);
        json_add_text(row, "name", check->assemblies[i].name);
        json_add_u64(row, "methods", check->assemblies[i].methods);
        json_add_u64(row, "resolved", check->assemblies[i].resolved);
        json_add_u64(row, "crossgen2_alone", check->assemblies[i].crossgen2_alone);
    }
    cJSON *stale = cJSON_AddArrayToObject(object, "stale");
    for (size_t i = 0; i < check->stale_count; i++) {
        cJSON *row = json_append_object(stale);
        json_add_text(row, "method", check->stale[i].method);
        json_add_text(row, "reason", npgo_staleness_key(check->stale[i].reason));
        json_add_text(row, "missing", check->stale[i].missing);
    }
    json_print(stream, object);
}

static void print_stale(FILE *stream, const struct npgo_check *check, size_t limit)
{
    for (enum npgo_staleness reason = 0; reason < NPGO_STALENESS_COUNT; reason++) {
        if (check->stale_by_reason[reason])
            console_print(stream, "%8" PRIu64 "  stale: %s\n", check->stale_by_reason[reason],
                          npgo_staleness_text(reason));
        for (size_t i = 0, shown = 0; i < check->stale_count && shown < limit; i++) {
            const struct npgo_stale_method *stale = &check->stale[i];
            if (stale->reason != reason)
                continue;
            console_print(stream, "          %s%s%s\n", stale->method,
                          *stale->missing ? "  needs " : "", stale->missing);
            shown++;
        }
        print_rest_of_list(stream, check->stale_by_reason[reason], limit);
    }
    if (check->outdated_counts)
        console_print(stream,
                      "%8" PRIu64 "  resolve, but have changed since their counts were taken\n",
                      check->outdated_counts);
}

static void print_assemblies(FILE *stream, const struct npgo_check *check, size_t limit)
{
    console_print(stream, "\n methods  resolved  crossgen2  assembly\n");
    for (size_t i = 0; i < MIN_OF(check->assembly_count, limit); i++) {
        const struct npgo_assembly_check *row = &check->assemblies[i];
        console_print(stream, "%8" PRIu64 "%10" PRIu64 "%11" PRIu64 "  %s\n", row->methods,
                      row->resolved, row->crossgen2_alone, row->name);
    }
    print_rest_of_list(stream, check->assembly_count, limit);
}

static void print_managed_compilers(FILE *stream, const struct npgo_check *check)
{
    console_print(
        stream,
        "\ncrossgen2  compiles %" PRIu64 ", each with its own assembly\n"
        "           %" PRIu64 " more span assemblies, and need --inputbubble or --composite\n"
        "           %" PRIu64 " it never takes: no IL, open generics, AggressiveOptimization\n",
        check->crossgen2_alone, check->crossgen2_in_bubble, check->crossgen2_never);
    if (check->crossgen2_at_risk)
        console_print(stream,
                      "           but drops up to %" PRIu64
                      " that follow a stale entry. --prune keeps them\n",
                      check->crossgen2_at_risk);
    if (check->ilc_counts || check->ilc_weights)
        console_print(stream,
                      "ILC        uses the counts of %" PRIu64 " and the weights of %" PRIu64
                      "; a profile adds no methods\n",
                      check->ilc_counts, check->ilc_weights);
    else
        console_print(stream, "ILC        uses nothing: it needs counts. Record with 'collect "
                              "--profile pgo-counts'\n");
}

static void print_text(FILE *stream, const struct npgo_check *check, size_t limit)
{
    console_print(stream, "\n%8" PRIu64 "  resolve (%.1f%%)\n", check->resolved,
                  resolved_percent(check));
    print_stale(stream, check, limit);
    print_assemblies(stream, check, limit);
    if (check->is_aotprofile)
        console_print(stream,
                      "\ncrossgen2 and ILC do not read an .aotprofile. Convert it with 'merge'\n");
    else
        print_managed_compilers(stream, check);
    if (check->mono_refusal)
        console_print(stream,
                      "Mono       uses nothing: %s. Rewrite it with 'merge --runtime mono'\n",
                      check->mono_refusal);
    else
        console_print(stream,
                      "Mono       takes %" PRIu64 " under profile-only; %" PRIu64
                      " have no IL or name __Canon\n",
                      check->mono, check->mono_never);
}

static npgo_error *read_flags(const struct args *args, double *least)
{
    const char *output = args_text(args, "--output");
    if (args_switch(args, "--prune", false) != (output != NULL))
        return error_usage("--prune and --output go together");
    if (!output && (args_text(args, "--runtime") || args_switch(args, "--compressed", false)))
        return error_usage("--runtime and --compressed apply to what --prune writes");
    TRY(args_number(args, "--min-resolved", least));
    if (*least < 0 || *least > 100)
        return error_usage("--min-resolved takes a percentage, from 0 to 100");
    return output ? output_spares(output, args->operands.items[0]) : NULL;
}

static npgo_error *run(const struct args *args, int *status)
{
    (void)status;
    const char *input = args->operands.items[0], *output = args_text(args, "--output");
    struct npgo_log log;
    struct npgo_save_options saving;
    double least = 0;
    TRY(verbosity_log(args, &log));
    TRY(saving_from(args, &log, &saving));
    TRY(read_flags(args, &least));
    if (file_is_folder(input))
        return sidecar_report(args, input, least);
    if (!args_list(args, "--reference").count)
        return error_usage("--reference is required for a profile: name the build's assemblies");

    struct npgo_assemblies assemblies = assemblies_from(args);
    AUTO_PTR(npgo_profile_free) npgo_profile *profile = NULL;
    struct npgo_check check;
    TRY(npgo_profile_open(input, &assemblies, &log, &profile));
    TRY(npgo_profile_check(profile, &check));
    struct npgo_profile_statistics totals = npgo_profile_statistics(profile);
    FILE *stream = summary_stream(output);
    if (args_switch(args, "--json", false)) {
        print_json(stream, &totals, &check);
    } else if (log_wants(&log, NPGO_LOG_INFO)) {
        statistics_print(stream, input, &totals);
        print_text(stream, &check, log_wants(&log, NPGO_LOG_DETAIL) ? SIZE_MAX : ROWS_SHOWN);
    }
    if (resolved_percent(&check) < least)
        return error_new(
            "%s: %" PRIu64 " of %" PRIu64
            " methods resolve, which is below --min-resolved %g. Record the profile again",
            input, check.resolved, check.methods, least);
    if (!output)
        return NULL;
    TRY(npgo_profile_prune(profile));
    return npgo_profile_save(profile, output, &saving);
}

const struct command command_check = {
    .name = "check",
    .summary = "Hold a profile against a build, and say what each compiler will use",
    .group = GROUP_PROFILE,
    .operands = "PROFILE|AOT_OUTPUT",
    .fewest_operands = 1,
    .most_operands = 1,
    .flags =
        (const struct flag[]){
            {"--reference -r", "PATH", "the build's assemblies: a file, a folder or a wildcard",
             FLAG_REPEATS},
            {"--min-resolved", "PERCENT",
             "fail, writing nothing, if a smaller share of the methods resolves"},
            {"--prune", NULL, "write the profile without what is stale"},
            {"--output -o", "FILE", "where to write it"},
            SAVING_FLAGS,
            VERBOSITY_FLAG,
            JSON_FLAG,
            {0},
        },
    .details = "Unless the references hold System.Private.CoreLib, the newest installed runtime is "
               "added.\n"
               "Given a folder that `aot` wrote, says how much of its side-car still applies;\n"
               "--reference then names the frameworks to use in place of the installed ones.\n",
    .run = run,
};
