#include "profile/convert/convert.h"

#include "model/fitness.h"
#include "profile/convert/measures.h"
#include "profile/convert/warnings.h"
#include "profile/profile.h"

#include <inttypes.h>

struct conversion {
    const struct model *model;
    const char *name;
    const struct npgo_create_options *options;
    struct npgo_create_summary *summary;
    struct method_selection selection;
    struct resolver resolver;
    npgo_profile *profile;
    u64_vec cost; /* by the model's assembly id: the methods left out on its account */
};

static const struct {
    const char *key, *text;
} OMISSIONS[NPGO_OMISSION_COUNT] = {
    [NPGO_OMITTED_BY_TIME] = {"outside_time_span", "not used inside the time span"},
    [NPGO_OMITTED_BY_NAME] = {"filtered_out", "filtered out"},
    [NPGO_OMITTED_BY_QUERY] = {"not_selected", "not selected by the query"},
    [NPGO_OMITTED_NOT_RUN] = {"not_known_to_run",
                              "listed for an NGen image, not known to have run"},
    [NPGO_OMITTED_DYNAMIC] = {"dynamic", "made at run time"},
    [NPGO_OMITTED_NO_MODULE] = {"unknown_module", "in a module that the trace does not describe"},
    [NPGO_OMITTED_NO_ASSEMBLY] = {"missing_assembly", "in need of an assembly that was not found"},
    [NPGO_OMITTED_OTHER_BUILD] = {"not_in_this_build", "absent from the build that was found"},
    [NPGO_OMITTED_UNCONFIRMED] = {"unconfirmed_token",
                                  "known only by token, in a file that may be another build"},
    [NPGO_OMITTED_NO_ARGUMENTS] = {"unknown_type_arguments",
                                   "generic, with type arguments that the trace does not give"},
    [NPGO_OMITTED_AMBIGUOUS] = {"ambiguous_name", "known only by a name that fits several"},
    [NPGO_OMITTED_UNNAMEABLE] = {"unnameable_type", "over a type that a profile cannot name"},
};

const char *npgo_omission_key(enum npgo_omission omission)
{
    return OMISSIONS[omission].key;
}

const char *npgo_omission_text(enum npgo_omission omission)
{
    return OMISSIONS[omission].text;
}

static void conversion_free(struct conversion *conversion)
{
    method_selection_free(&conversion->selection);
    resolver_close(&conversion->resolver);
    if (conversion->profile)
        npgo_profile_free(conversion->profile);
    vec_free(&conversion->cost);
}

static npgo_error *check_fitness(const struct conversion *conversion)
{
    const struct model *model = conversion->model;
    const char *said = NULL;
    bool any_is_fit = false;
    VEC_EACH (trace, &model->traces)
        any_is_fit |= model_fitness(model, *trace).grade != NPGO_NO_PROFILE;
    VEC_EACH (trace, &model->traces) {
        struct fitness fitness = model_fitness(model, *trace);
        const char *reason = fitness.is_up_to_references ? NULL : fitness.reason;
        if (!any_is_fit)
            return error_new("%s", reason);
        if (reason && reason != said)
            log_write(conversion->options->log, NPGO_LOG_WARNING, "%s: %s",
                      model->traces.count == 1 ? conversion->name
                                               : model_text(model, (*trace)->name),
                      said = reason);
    }
    return any_is_fit ? NULL : error_new("the store holds no trace. Add one with 'netpgo import'");
}

static void log_method(const struct conversion *conversion, enum npgo_log_level level,
                       uint32_t method, const char *fate)
{
    if (!log_wants(conversion->options->log, level))
        return;
    AUTO(buffer_free) struct buffer name = {0};
    traced_method_spell(&name, conversion->model, method);
    log_write(conversion->options->log, level, "%s: %s", buffer_string(&name), fate);
}

/* Returns what measures_add does. */
static uint64_t add_methods(struct conversion *conversion)
{
    vec_resize(&conversion->cost, conversion->model->assemblies.entries.count + 1);
    AUTO_FREE const struct method **written =
        NEW_ARRAY(const struct method *, conversion->model->methods.count + 1);
    VEC_EACH (selected, &conversion->selection.methods) {
        struct resolved_method resolved = {.outcome = {selected->omission}};
        if (selected->omission == NOT_OMITTED)
            resolved = resolver_method(&conversion->resolver, selected->method);
        if (resolved.method) {
            written[selected->method] = profile_add(conversion->profile, resolved.method)->method;
            log_method(conversion, NPGO_LOG_DEBUG, selected->method, "written");
            continue;
        }
        conversion->summary->omitted[resolved.outcome.omission]++;
        /* Overloads can read alike in the right build too. */
        conversion->cost.items[resolved.outcome.culprit] +=
            resolved.outcome.omission != NPGO_OMITTED_AMBIGUOUS ||
            resolver_is_other_build(&conversion->resolver, resolved.outcome.culprit);
        log_method(conversion, NPGO_LOG_DETAIL, selected->method,
                   npgo_omission_text(resolved.outcome.omission));
    }
    conversion->summary->methods = npgo_profile_method_count(conversion->profile);
    return measures_add(conversion->profile, &conversion->resolver, &conversion->selection, written,
                        conversion->options);
}

static int compare_missing(const void *left, const void *right)
{
    const struct npgo_missing_assembly *a = left, *b = right;
    return a->methods != b->methods ? ORDER_OF(b->methods, a->methods) : strcmp(a->name, b->name);
}

static void list_missing_assemblies(struct conversion *conversion)
{
    const struct model *model = conversion->model;
    struct arena *arena = &conversion->profile->arena;
    size_t count = 0;
    struct npgo_missing_assembly *missing =
        ARENA_ARRAY(arena, struct npgo_missing_assembly, conversion->cost.count);
    for (uint32_t id = 1; id < conversion->cost.count; id++) {
        const struct located_build *build = &conversion->resolver.builds[id];
        const char *name = model_text(model, model_assembly(model, id)->name);
        if (!build->file && conversion->cost.items[id] && !model_assembly_is_unnamed(model, id))
            missing[count++] = (struct npgo_missing_assembly){
                arena_string(arena, name),
                arena_string(arena, model_text(model, build->traced_path)),
                conversion->cost.items[id]};
    }
    sort_items(missing, count, sizeof *missing, compare_missing);
    conversion->summary->missing = missing;
    conversion->summary->missing_count = count;
}

/* Mono passes over a profile whose configuration does not name it, but takes one that has none. So
 * where the runs do not say, or do not agree, none is written. */
static void configure(struct conversion *conversion)
{
    struct run_facts agreed = *run_facts(conversion->selection.runs.items[0].run);
    VEC_EACH (each, &conversion->selection.runs) {
        const struct run_facts *run = run_facts(each->run);
        if (run->runtime && agreed.runtime && run->runtime != agreed.runtime)
            return;
        agreed.runtime = run->runtime ? run->runtime : agreed.runtime;
        agreed.os = run->os == agreed.os ? run->os : 0;
        agreed.architecture = run->architecture == agreed.architecture ? run->architecture : 0;
    }
    if (!agreed.runtime)
        return;
    conversion->summary->runtime =
        agreed.runtime == MODEL_RUNTIME_MONO ? RUNTIME_MONO : RUNTIME_CORECLR;
    profile_set(conversion->profile, CONFIG_FORMAT_VERSION, FORMAT_VERSION);
    profile_set(conversion->profile, CONFIG_OS, model_text(conversion->model, agreed.os));
    profile_set(conversion->profile, CONFIG_ARCH,
                model_text(conversion->model, agreed.architecture));
    profile_set(conversion->profile, CONFIG_RUNTIME, conversion->summary->runtime);
}

static npgo_error *error_nothing_written(const struct npgo_create_summary *summary)
{
    enum { MOST_NAMED = 8 };
    AUTO(buffer_free) struct buffer text = {0};
    for (enum npgo_omission omission = 0; omission < NPGO_OMISSION_COUNT; omission++)
        if (summary->omitted[omission])
            buffer_format(&text, "%s %" PRIu64 " %s", text.size ? ";" : ":",
                          summary->omitted[omission], npgo_omission_text(omission));
    for (size_t i = 0; i < MIN_OF(summary->missing_count, MOST_NAMED); i++)
        buffer_format(&text, "%s%s (%" PRIu64 ")",
                      i ? ", " : ".\nGive as --reference: ", summary->missing[i].name,
                      summary->missing[i].methods);
    if (summary->missing_count > MOST_NAMED)
        buffer_format(&text, " and %zu more", summary->missing_count - MOST_NAMED);
    return error_new("no method can be written%s", buffer_string(&text));
}

static npgo_error *convert(struct conversion *conversion)
{
    const struct npgo_create_options *options = conversion->options;
    TRY(method_selection_make(&conversion->selection, conversion->model, options));
    TRY(check_fitness(conversion));
    struct locator *locator = conversion->profile->release_context;
    TRY(resolver_open(&conversion->resolver, conversion->model, &conversion->selection, locator,
                      conversion->profile->types));
    uint64_t estimated = add_methods(conversion);
    if (options->output)
        TRY(references_spare(locator->references, options->output));
    warn_of_files(&conversion->resolver, &conversion->selection, conversion->cost.items,
                  options->log);
    list_missing_assemblies(conversion);
    if (!conversion->summary->methods)
        return error_nothing_written(conversion->summary);
    if (options->spgo && !estimated)
        return error_new("--spgo found no method with enough of the kernel's samples in code that "
                         "the JIT mapped to its IL. Record for longer on Linux, with 'netpgo "
                         "collect --profile cpu,pgo', or lower --spgo-min-samples");
    configure(conversion);
    measures_explain(conversion->model, &conversion->selection, conversion->name, options->log);
    return NULL;
}

npgo_error *convert_to_profile(const struct model *model, const char *name,
                               const struct npgo_create_options *options, npgo_profile **profile,
                               struct npgo_create_summary *summary)
{
    *summary = (struct npgo_create_summary){.runtime = ""};
    struct locator *locator = NULL;
    TRY(locator_open(options->references, options->reference_count, !options->only_references,
                     &locator));
    AUTO(conversion_free) struct conversion conversion = {model, name, options, summary};
    conversion.profile = profile_new(type_system_new(locator_load, locator));
    conversion.profile->owns_types = true;
    conversion.profile->release = locator_free;
    conversion.profile->release_context = locator;
    TRY(error_within(convert(&conversion), "%s", name));
    *profile = TAKE(conversion.profile);
    return NULL;
}
