#include "report/notes.h"

#include "base/text.h"
#include "base/vec.h"
#include "trace/event.h"

#include <inttypes.h>

#define NO_SAMPLES "There are no samples. Collect with the provider " SAMPLE_PROFILER_PROVIDER "."

struct notes {
    struct arena *arena;
    VEC(const char *) list;
};

PRINTF_LIKE(2) static void add(struct notes *notes, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = str_vformat(format, arguments);
    va_end(arguments);
    vec_push(&notes->list, arena_string(notes->arena, text));
}

static const char **finish(struct notes *notes)
{
    vec_push(&notes->list, NULL);
    const char **list = ARENA_COPY_VEC(notes->arena, &notes->list);
    vec_free(&notes->list);
    return list;
}

static double share(const struct npgo_hot_report *hot, uint64_t samples)
{
    return 100 * (double)samples / (double)hot->counted_samples;
}

const char **notes_on_samples(const struct npgo_hot_report *hot, struct arena *arena)
{
    struct notes notes = {arena};
    uint64_t at_safe_points = 0;
    for (size_t i = 0; i < hot->method_count; i++)
        at_safe_points += hot->methods[i].safe_point_samples;
    if (!hot->runs)
        add(&notes, NO_SAMPLES);
    if (at_safe_points)
        add(&notes,
            "%.1f%% of the samples were taken at a safe point, where the runtime could stop the "
            "thread. They are charged to [under METHOD]: time in that method or in anything it "
            "calls.",
            share(hot, at_safe_points));
    if (at_safe_points || hot->native_samples)
        add(&notes, "These are EventPipe's samples. For exact ones, with native frames, record on "
                    "Linux with 'netpgo collect --profile cpu' where perf_event_open is allowed.");
    if (hot->cut_samples)
        add(&notes,
            "%.1f%% of the stacks were cut at 100 frames, so outer methods' totals are low.",
            share(hot, hot->cut_samples));
    if (hot->unnamed_samples)
        add(&notes,
            "%.1f%% of the samples are in code that the trace does not name: the runtime's stubs, "
            "or methods that neither rundown nor a JIT or entry-point event lists.",
            share(hot, hot->unnamed_samples));
    return finish(&notes);
}

const char **notes_on_startup(const struct npgo_startup_report *startup, struct arena *arena)
{
    struct notes notes = {arena};
    if (startup->jitted_unseen)
        add(&notes,
            "Rundown lists %" PRIu64 " method%s that the JIT compiled outside the recorded events, "
            "not counted here.",
            startup->jitted_unseen, text_plural(startup->jitted_unseen));
    if (!startup->runs_with_jit_times)
        add(&notes, "JIT times were not recorded. Collect from the start, with " PGO_PROVIDERS ".");
    return finish(&notes);
}

const char **notes_on_costs(const struct npgo_cost_report *costs, enum npgo_cost_kind kind,
                            struct arena *arena)
{
    static const char *const IF_ABSENT[] = {
        [NPGO_COST_EXCEPTIONS] = "No exceptions were recorded. They take the keyword 'exception', "
                                 "which collect has by default.",
        [NPGO_COST_ALLOCATIONS] = "No allocations were recorded. They take the keyword 'gc' at "
                                  "level 5, which collect has by default.",
        [NPGO_COST_LOCK_WAITS] = "No waits for locks were recorded. They take the keyword "
                                 "'contention', which collect has by default.",
        [NPGO_COST_ASSEMBLY_LOADS] = "No assembly loads were recorded. They take the keyword "
                                     "'assemblyloader', which collect has by default.",
        [NPGO_COST_TYPE_LOADS] = "No type loads were recorded. Collect with --profile loads,pgo.",
        [NPGO_COST_CLASS_CONSTRUCTORS] = NO_SAMPLES,
    };
    struct notes notes = {arena};
    if (!costs->runs_recorded)
        add(&notes, "%s", IF_ABSENT[kind]);
    else if (costs->runs_recorded < costs->runs)
        add(&notes, "Only %" PRIu64 " of the %" PRIu64 " runs recorded any.", costs->runs_recorded,
            costs->runs);
    if (costs->runs_recorded && kind == NPGO_COST_ALLOCATIONS)
        add(&notes,
            "Allocated bytes are estimates: the runtime samples about one object in 100 KB.");
    return finish(&notes);
}
