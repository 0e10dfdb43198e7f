/* report startup */
#include "cli/report_output.h"

#include <inttypes.h>

/* A line of the totals, with how many runs recorded its count and its time. */
struct total {
    const char *title, *count_key, *time_key;
    uint64_t count, runs;
    int64_t time;
    uint64_t timed_runs;
};

enum line {
    PRECOMPILED,
    FIRST_CALLS,
    LATER_TIERS,
    GC_PAUSES,
    BRIDGE_ROUNDS,
    ASSEMBLY_LOADS,
    TYPE_LOADS,
    CLASS_CONSTRUCTORS,
    LINE_COUNT
};

struct startup {
    struct npgo_startup_report *jit;
    struct total totals[LINE_COUNT];
};

static void startup_free(struct startup *startup)
{
    npgo_startup_report_free(startup->jit);
}

static struct total total_of_costs(const npgo_trace *trace, int64_t until, enum npgo_cost_kind kind,
                                   struct total names)
{
    AUTO_PTR(npgo_cost_report_free)
    struct npgo_cost_report *costs = npgo_report_costs(trace, kind, until);
    return (struct total){names.title,         names.count_key,      names.time_key,
                          costs->total.count,  costs->runs_recorded, costs->total.amount,
                          costs->runs_recorded};
}

static struct startup read_startup(const npgo_trace *trace, int64_t until)
{
    struct npgo_startup_report *jit = npgo_report_startup(trace, until);
    struct npgo_jit_cost all = jit->total;
    uint64_t timed = jit->runs_with_jit_times, bridged = jit->bridge_rounds ? jit->runs : 0;
    struct startup startup = {
        jit,
        {
            {"Precompiled", "precompiled", NULL, all.precompiled, jit->runs_with_precompiled},
            {"JIT for first calls", "jitted", "jit_ns", all.jitted, jit->runs_with_jit, all.jit_ns,
             timed},
            {"JIT for later tiers", "recompiled", "recompile_ns", all.recompiled,
             jit->runs_with_jit, all.recompile_ns, timed},
            {"GC pauses", "gc_pauses", "gc_pause_ns", jit->gc_pauses, jit->runs_with_gc_pauses,
             jit->gc_pause_ns, jit->runs_with_gc_pauses},
            {"GC bridge rounds", "bridge_rounds", "bridge_ns", jit->bridge_rounds, bridged,
             jit->bridge_ns, bridged},
            {"Assembly loads", "assembly_loads", "assembly_load_ns"},
            {"Type loads", "type_loads", "type_load_ns"},
            {"Class constructors", "class_constructor_samples", "class_constructor_ns"},
        }};
    for (int i = 0; i < LINE_COUNT - ASSEMBLY_LOADS; i++)
        startup.totals[ASSEMBLY_LOADS + i] = total_of_costs(
            trace, until, NPGO_COST_ASSEMBLY_LOADS + i, startup.totals[ASSEMBLY_LOADS + i]);
    return startup;
}

static void add_totals(cJSON *object, const struct startup *startup)
{
    json_add_u64(object, "runs", startup->jit->runs);
    for (const struct total *total = startup->totals; total < startup->totals + LINE_COUNT;
         total++) {
        report_add_recorded(object, total->count_key, total->runs, (int64_t)total->count);
        if (total->time_key)
            report_add_recorded(object, total->time_key, total->timed_runs, total->time);
    }
    report_add_recorded(object, "generic", startup->jit->runs_with_jit,
                        (int64_t)startup->jit->total.generic);
    json_add_u64(object, "jitted_unseen", startup->jit->jitted_unseen);
}

static void add_assembly(cJSON *object, const struct npgo_startup_report *jit,
                         const struct npgo_jit_cost *cost)
{
    json_add_text(object, "assembly", cost->assembly);
    report_add_recorded(object, "precompiled", jit->runs_with_precompiled,
                        (int64_t)cost->precompiled);
    report_add_recorded(object, "jitted", jit->runs_with_jit, (int64_t)cost->jitted);
    report_add_recorded(object, "generic", jit->runs_with_jit, (int64_t)cost->generic);
    report_add_recorded(object, "jit_ns", jit->runs_with_jit_times, cost->jit_ns);
    report_add_recorded(object, "recompiled", jit->runs_with_jit, (int64_t)cost->recompiled);
    report_add_recorded(object, "recompile_ns", jit->runs_with_jit_times, cost->recompile_ns);
}

static cJSON *describe(const struct report_request *request, const struct startup *startup)
{
    const struct npgo_startup_report *jit = startup->jit;
    cJSON *summary = report_summary(request);
    add_totals(summary, startup);
    cJSON *assemblies = cJSON_AddArrayToObject(summary, "assemblies");
    for (size_t i = 0; i < report_rows(request, jit->assembly_count); i++)
        add_assembly(json_append_object(assemblies), jit, &jit->assemblies[i]);
    cJSON *methods = cJSON_AddArrayToObject(summary, "methods");
    for (size_t i = 0; i < report_rows(request, jit->method_count); i++) {
        cJSON *method = json_append_object(methods);
        json_add_text(method, "method", jit->methods[i].name);
        json_add_text(method, "assembly", jit->methods[i].assembly);
        report_add_recorded(method, "jit_ns", jit->runs_with_jit_times, jit->methods[i].jit_ns);
    }
    report_add_notes(summary, jit->notes);
    return summary;
}

static void print_total(const struct startup *startup, enum line line)
{
    const struct total *total = &startup->totals[line];
    if (!total->runs) {
        printf("%-19s not recorded\n", total->title);
        return;
    }
    printf("%-19s %8" PRIu64, total->title, total->count);
    if (total->timed_runs)
        printf(" %10.1f ms", report_milliseconds(total->time));
    if (line == FIRST_CALLS)
        printf("  (%" PRIu64 " generic)", startup->jit->total.generic);
    if (line == CLASS_CONSTRUCTORS)
        printf("  (samples)");
    if (total->runs < startup->jit->runs)
        printf("  recorded in %" PRIu64 " of the runs", total->runs);
    putchar('\n');
}

static void print_cell(int width, int decimals, uint64_t runs, double value)
{
    if (runs)
        printf("%*.*f", width, decimals, value);
    else
        printf("%*s", width, "-");
}

static void print_tables(const struct report_request *request, const struct startup *startup)
{
    const struct npgo_startup_report *jit = startup->jit;
    if (jit->runs > 1)
        printf("Summed over %" PRIu64 " runs\n", jit->runs);
    for (enum line line = 0; line < LINE_COUNT; line++)
        if (line != BRIDGE_ROUNDS || jit->bridge_rounds)
            print_total(startup, line);
    report_print_notes(jit->notes);
    for (size_t i = 0; i < report_rows(request, jit->assembly_count); i++) {
        const struct npgo_jit_cost *cost = &jit->assemblies[i];
        printf("%s", i ? "" : "\n    JIT ms  Compiled  Generic  Precompiled  Assembly\n");
        print_cell(10, 1, jit->runs_with_jit_times, report_milliseconds(cost->jit_ns));
        print_cell(10, 0, jit->runs_with_jit, (double)cost->jitted);
        print_cell(9, 0, jit->runs_with_jit, (double)cost->generic);
        print_cell(13, 0, jit->runs_with_precompiled, (double)cost->precompiled);
        report_print_name(cost->assembly);
    }
    for (size_t i = 0; jit->total.jit_ns && i < report_rows(request, jit->method_count); i++) {
        printf("%s%10.2f", i ? "" : "\n    JIT ms  Method\n",
               report_milliseconds(jit->methods[i].jit_ns));
        report_print_name(jit->methods[i].name);
    }
}

static void print_compared_totals(const struct startup *before, const struct startup *after)
{
    printf("%-19s %8s %8s %10s %10s\n", "For each run", "Before", "After", "Before ms", "After ms");
    for (enum line line = 0; line < LINE_COUNT; line++) {
        const struct total *pair[] = {&before->totals[line], &after->totals[line]};
        if (!pair[0]->runs && !pair[1]->runs)
            continue;
        printf("%-19s", pair[0]->title);
        for (size_t i = 0; i < COUNT_OF(pair); i++)
            print_cell(9, 0, pair[i]->runs,
                       (double)pair[i]->count / (double)MAX_OF(pair[i]->runs, 1));
        for (size_t i = 0; pair[0]->time_key && i < COUNT_OF(pair); i++)
            print_cell(11, 1, pair[i]->timed_runs,
                       report_milliseconds(pair[i]->time) / (double)MAX_OF(pair[i]->timed_runs, 1));
        putchar('\n');
    }
}

/* Adds to `summary` if there is one, and prints otherwise. */
static void compare(const struct report_request *request, const struct startup *after,
                    cJSON *summary)
{
    AUTO(startup_free) struct startup before = read_startup(request->baseline, request->until);
    if (summary)
        add_totals(cJSON_AddObjectToObject(summary, "baseline"), &before);
    else
        print_compared_totals(&before, after);
    if (!before.jit->runs_with_jit_times || !after->jit->runs_with_jit_times)
        return;
    for (int by_method = 0; by_method <= 1; by_method++) {
        size_t count;
        AUTO_FREE struct npgo_change *changes =
            npgo_jit_changes(before.jit, after->jit, by_method, &count);
        count = report_rows(request, count);
        if (summary)
            report_add_changes(summary, by_method ? "method_changes" : "assembly_changes", changes,
                               count);
        else
            report_print_changes(by_method ? "JIT by method" : "JIT by assembly", changes, count);
    }
}

npgo_error *print_startup(const struct report_request *request)
{
    AUTO(startup_free) struct startup startup = read_startup(request->trace, request->until);
    AUTO_PTR(cJSON_Delete) cJSON *summary = request->as_json ? describe(request, &startup) : NULL;
    if (request->baseline)
        compare(request, &startup, summary);
    else if (!summary)
        print_tables(request, &startup);
    if (summary)
        json_print(stdout, summary);
    return NULL;
}
