#include "cli/profiles.h"

#include "base/text.h"
#include "cli/console.h"

#include <inttypes.h>

#define FIGURE(field, text)                                                                        \
    {                                                                                              \
#field, text, offsetof(struct npgo_profile_statistics, field)                              \
    }

static const struct figure {
    const char *key, *text;
    size_t offset;
} FIGURES[] = {
    FIGURE(generic_instances, "generic instantiations"),
    FIGURE(with_counts, "with instrumentation data"),
    FIGURE(with_block_counts_32, "  32-bit block counts"),
    FIGURE(with_block_counts_64, "  64-bit block counts"),
    FIGURE(with_edge_counts_32, "  32-bit edge counts"),
    FIGURE(with_edge_counts_64, "  64-bit edge counts"),
    FIGURE(with_type_histograms, "  type histograms"),
    FIGURE(with_method_histograms, "  method histograms"),
    FIGURE(with_value_histograms, "  value histograms"),
    FIGURE(with_weight, "with a weight"),
    FIGURE(with_call_weights, "with call weights"),
    FIGURE(with_rank, "ranked by first use"),
    FIGURE(replaced_in_loop, "needed OSR"),
};

npgo_error *saving_from(const struct args *args, const struct npgo_log *log,
                        struct npgo_save_options *options)
{
    int runtime = -1;
    TRY(args_choice(args, "--runtime", (const char *[]){"mono", NULL}, &runtime));
    *options = (struct npgo_save_options){args_switch(args, "--compressed", false), log,
                                          .for_mono = runtime == 0};
    return NULL;
}

struct npgo_assemblies assemblies_from(const struct args *args)
{
    struct strings references = args_list(args, "--reference");
    return (struct npgo_assemblies){references.items, references.count,
                                    args_text(args, "--output")};
}

FILE *summary_stream(const char *output)
{
    return output && strcmp(output, "-") == 0 ? stderr : stdout;
}

void print_rest_of_list(FILE *stream, size_t count, size_t limit)
{
    if (count > limit)
        console_print(stream, "          and %zu more; --verbose detailed lists all\n",
                      count - limit);
}

static uint64_t value_of(const struct npgo_profile_statistics *totals, const struct figure *figure)
{
    return *(const uint64_t *)((const char *)totals + figure->offset);
}

void statistics_print(FILE *stream, const char *name, const struct npgo_profile_statistics *totals)
{
    console_print(stream, "%s: %" PRIu64 " method%s%s%s%s%s%s%s\n", name, totals->methods,
                  text_plural(totals->methods), *totals->runtime ? " for " : "", totals->runtime,
                  *totals->os ? " on " : "", totals->os, *totals->architecture ? " " : "",
                  totals->architecture);
    for (size_t i = 0; i < COUNT_OF(FIGURES); i++)
        if (value_of(totals, &FIGURES[i]))
            console_print(stream, "%8" PRIu64 "  %s\n", value_of(totals, &FIGURES[i]),
                          FIGURES[i].text);
}

cJSON *statistics_json(const struct npgo_profile_statistics *totals)
{
    cJSON *object = cJSON_CreateObject();
    json_add_text(object, "runtime", totals->runtime);
    json_add_text(object, "os", totals->os);
    json_add_text(object, "architecture", totals->architecture);
    json_add_u64(object, "methods", totals->methods);
    for (size_t i = 0; i < COUNT_OF(FIGURES); i++)
        json_add_u64(object, FIGURES[i].key, value_of(totals, &FIGURES[i]));
    return object;
}

void statistics_summarize(const struct args *args, const struct npgo_log *log, const char *name,
                          struct npgo_profile_statistics totals)
{
    FILE *stream = summary_stream(args_text(args, "--output"));
    if (args_switch(args, "--json", false)) {
        AUTO_PTR(cJSON_Delete) cJSON *object = statistics_json(&totals);
        json_print(stream, object);
    } else if (log_wants(log, NPGO_LOG_INFO)) {
        statistics_print(stream, name, &totals);
    }
}
