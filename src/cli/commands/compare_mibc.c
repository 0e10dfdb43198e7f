#include "base/file.h"
#include "cli/console.h"
#include "cli/profiles.h"
#include "cli/reading.h"
#include "cli/verbosity.h"

#include <inttypes.h>
#include <netpgo/compare.h>

DEFINE_AUTO_PTR(npgo_comparison_free, struct npgo_comparison)

enum { ROWS_SHOWN = 20, BUCKET_PERCENT = 5, BUCKETS = 100 / BUCKET_PERCENT + 1, BAR_WIDTH = 50 };

static void add_names(cJSON *object, const char *key, struct npgo_method_names names)
{
    cJSON *array = cJSON_AddArrayToObject(object, key);
    for (size_t i = 0; i < names.count; i++)
        cJSON_AddItemToArray(array, cJSON_CreateString(names.items[i]));
}

static void add_overlaps(cJSON *object, const struct npgo_overlaps *overlaps)
{
    cJSON_AddNumberToObject(object, "mean", overlaps->mean);
    cJSON_AddNumberToObject(object, "mean_squared_error", overlaps->mean_squared_error);
    cJSON *methods = cJSON_AddArrayToObject(object, "methods");
    for (size_t i = 0; i < overlaps->count; i++) {
        cJSON *row = json_append_object(methods);
        json_add_text(row, "method", overlaps->items[i].method);
        cJSON_AddNumberToObject(row, "overlap", overlaps->items[i].overlap);
    }
}

static void add_changed_call(cJSON *object, const struct npgo_changed_call *call)
{
    json_add_text(object, "method", call->method);
    json_add_i64(object, "il_offset", call->il_offset);
    for (int side = 0; side < 2; side++) {
        cJSON *guess = cJSON_AddObjectToObject(object, side ? "second" : "first");
        json_add_text(guess, "type", call->guesses[side].type);
        json_add_u64(guess, "percent", call->guesses[side].percent);
        cJSON_AddBoolToObject(guess, "devirtualizes", call->guesses[side].devirtualizes);
    }
}

static void print_json(const struct npgo_comparison *results)
{
    AUTO_PTR(cJSON_Delete) cJSON *object = cJSON_CreateObject();
    for (int side = 0; side < 2; side++) {
        cJSON *one = statistics_json(&results->statistics[side]);
        add_names(one, "only_here", results->only_in[side]);
        json_add_u64(one, "counted_only_here", results->counted_only_in[side]);
        json_add_u64(one, "devirtualized_only_here", results->devirtualized_only_in[side]);
        cJSON_AddItemToObject(object, side ? "second" : "first", one);
    }
    json_add_u64(object, "in_both", results->in_both);
    json_add_u64(object, "counted_in_both", results->counted_in_both);
    json_add_u64(object, "matching_flow_graphs", results->matching_flow_graphs);
    add_names(object, "mismatched_flow_graphs", results->mismatched_flow_graphs);
    add_overlaps(cJSON_AddObjectToObject(object, "block_overlap"), &results->blocks);
    add_overlaps(cJSON_AddObjectToObject(object, "edge_overlap"), &results->edges);
    json_add_u64(object, "devirtualized_alike", results->devirtualized_alike);
    json_add_u64(object, "devirtualized_differently", results->devirtualized_differently);
    cJSON *calls = cJSON_AddArrayToObject(object, "changed_calls");
    for (size_t i = 0; i < results->changed_call_count; i++)
        add_changed_call(json_append_object(calls), &results->changed_calls[i]);
    json_print(stdout, object);
}

static void print_names(struct npgo_method_names names, size_t limit)
{
    for (size_t i = 0; i < MIN_OF(names.count, limit); i++)
        console_print(stdout, "          %s\n", names.items[i]);
    print_rest_of_list(stdout, names.count, limit);
}

static void print_overlaps(const char *kind, const struct npgo_overlaps *overlaps, size_t limit)
{
    static const double ROUNDING = 1e-9;
    if (!overlaps->count)
        return;
    size_t buckets[BUCKETS] = {0}, poor = 0;
    for (size_t i = 0; i < overlaps->count; i++) {
        buckets[(size_t)((overlaps->items[i].overlap + ROUNDING) * (BUCKETS - 1))]++;
        poor += overlaps->items[i].overlap < 0.5;
    }
    console_print(stdout,
                  "\nOverlap of %s counts in %zu methods: mean %.2f%%, mean squared error %.2f\n",
                  kind, overlaps->count, 100 * overlaps->mean, overlaps->mean_squared_error);
    char bar[BAR_WIDTH];
    memset(bar, '#', sizeof bar);
    for (int i = BUCKETS - 1; i >= 0; i--)
        if (buckets[i])
            console_print(stdout, "%8zu  %3d%%%c %.*s\n", buckets[i], i * BUCKET_PERCENT,
                          i < BUCKETS - 1 ? '+' : ' ',
                          (int)MAX_OF(buckets[i] * BAR_WIDTH / overlaps->count, 1), bar);
    console_print(stdout, "%8zu  below 50%%\n", poor);
    for (size_t i = 0; i < MIN_OF(poor, limit); i++)
        console_print(stdout, "          %.2f%%  %s\n", 100 * overlaps->items[i].overlap,
                      overlaps->items[i].method);
    print_rest_of_list(stdout, poor, limit);
}

static void print_calls(const char *const *paths, const struct npgo_comparison *results,
                        size_t limit)
{
    console_print(stdout,
                  "\nVirtual calls\n%8" PRIu64 "  devirtualize to the same type: %" PRIu64
                  " at 100%% in both, %" PRIu64 " at 70%% or more\n%8" PRIu64
                  "  to different types\n",
                  results->devirtualized_alike, results->alike_at_100_percent,
                  results->alike_at_70_percent, results->devirtualized_differently);
    for (int side = 0; side < 2; side++)
        console_print(stdout, "%8" PRIu64 "  only with %s\n", results->devirtualized_only_in[side],
                      paths[side]);
    for (size_t i = 0; i < MIN_OF(results->changed_call_count, limit); i++) {
        const struct npgo_changed_call *call = &results->changed_calls[i];
        const struct npgo_type_guess *guesses = call->guesses;
        console_print(stdout, "          %s at IL_%04x: %s (%u%%) vs %s (%u%%)\n", call->method,
                      call->il_offset, guesses[0].type ? guesses[0].type : "nothing",
                      guesses[0].percent, guesses[1].type ? guesses[1].type : "nothing",
                      guesses[1].percent);
    }
    print_rest_of_list(stdout, results->changed_call_count, limit);
}

static void print_text(const char *const *paths, const struct npgo_comparison *results,
                       size_t limit)
{
    for (int side = 0; side < 2; side++)
        statistics_print(stdout, paths[side], &results->statistics[side]);
    console_print(stdout, "\nMethods\n%8" PRIu64 "  in both\n", results->in_both);
    for (int side = 0; side < 2; side++) {
        console_print(stdout, "%8zu  only in %s\n", results->only_in[side].count, paths[side]);
        print_names(results->only_in[side], limit);
    }
    if (!results->statistics[0].with_counts && !results->statistics[1].with_counts)
        return;
    console_print(stdout, "\nMethods with counts\n");
    for (int side = 0; side < 2; side++)
        console_print(stdout, "%8" PRIu64 "  only in %s\n", results->counted_only_in[side],
                      paths[side]);
    console_print(stdout,
                  "%8" PRIu64
                  "  in both, with matching flow graphs\n%8zu  in both, but not comparable\n",
                  results->matching_flow_graphs, results->mismatched_flow_graphs.count);
    print_names(results->mismatched_flow_graphs, limit);
    print_overlaps("block", &results->blocks, limit);
    print_overlaps("edge", &results->edges, limit);
    print_calls(paths, results, limit);
}

static npgo_error *run(const struct args *args, int *status)
{
    (void)status;
    struct strings flagged = args_list(args, "--input");
    if (flagged.count + args->operands.count != 2)
        return error_usage("name two profiles, with --input or by themselves");
    const char *paths[2], *folder = args_text(args, "--dump-worst-overlap-graphs-to");
    for (size_t i = 0; i < 2; i++)
        paths[i] = i < flagged.count ? flagged.items[i] : args->operands.items[i - flagged.count];
    struct npgo_log log;
    int64_t graphs = -1;
    TRY(verbosity_log(args, &log));
    TRY(args_integer(args, "--dump-worst-overlap-graphs", -1, INT32_MAX, &graphs));
    if (folder ? !file_is_folder(folder) : graphs >= 0)
        return error_usage("--dump-worst-overlap-graphs-to must name a folder that exists");

    AUTO_PTR(npgo_comparison_free) struct npgo_comparison *results = NULL;
    TRY(npgo_comparison_make(paths[0], paths[1], &log, &results));
    if (args_switch(args, "--json", false))
        print_json(results);
    else
        print_text(paths, results, log_wants(&log, NPGO_LOG_DETAIL) ? SIZE_MAX : ROWS_SHOWN);
    return folder ? npgo_comparison_write_graphs(results, folder, graphs) : NULL;
}

const struct command command_compare_mibc = {
    .name = "compare-mibc",
    .summary = "Show how two profiles differ",
    .group = GROUP_PROFILE,
    .stands_in_for = TOOL_DOTNET_PGO,
    .operands = "[PROFILE PROFILE]",
    .most_operands = 2,
    .flags =
        (const struct flag[]){
            {"--input -i", "PROFILE", "a .mibc or an .aotprofile; give two", FLAG_REPEATS},
            {"--dump-worst-overlap-graphs-to", "FOLDER",
             "draw the methods that overlap least, for Graphviz"},
            {"--dump-worst-overlap-graphs", "N", "how many to draw; by default, all below 50%"},
            VERBOSITY_FLAG,
            JSON_FLAG,
            {0},
        },
    .run = run,
};
