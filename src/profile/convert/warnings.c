#include "profile/convert/warnings.h"

#include "base/text.h"
#include "profile/convert/installed.h"

#include <inttypes.h>
#include <strings.h>

#define ALL_MATCHED ", but every method was matched by name"
#define WHERE_TRIMMED "a trimmed app's are in obj/CONFIGURATION/FRAMEWORK/RID/linked"

static bool may_be_several(const struct resolver *resolver, uint32_t id)
{
    const struct located_build *build = &resolver->builds[id];
    return build->twice_in_a_run ||
           (build->in_several_runs && (build->has_other_files || resolver->evidence[id].is_mixed));
}

static void warn_of_cost(const struct resolver *resolver, uint32_t id, uint64_t cost,
                         const struct npgo_log *log)
{
    const struct located_build *build = &resolver->builds[id];
    const char *fault = "has no PDB id to show that it is the build that ran";
    const char *advice = build->match == BUILD_OFFERED
                             ? "Build with a PDB, and if the app is trimmed, with "
                               "TrimmerRemoveSymbols set to false"
                             : "Give the build that ran as a --reference, or build with a PDB";
    if (may_be_several(resolver, id)) {
        fault = "was loaded more than once, with no PDB id to tell one build from another";
        advice = "Give each build that ran as a --reference, and build them with a PDB";
    } else if (resolver_is_other_build(resolver, id)) {
        fault = "is not the build that ran";
        advice = resolver->shares_code
                     ? "Give that build as a --reference"
                     : "Give the assemblies that ran as --reference; " WHERE_TRIMMED;
    } else if (build->match == BUILD_SAME) {
        return;
    }
    log_write(log, NPGO_LOG_WARNING,
              "%s %s, so methods were matched by name and %" PRIu64 " left out. %s",
              build->file->path, fault, cost, advice);
}

/* Another patch of the framework is dozens of files. Those that cost no method get one line. */
static void warn_of_builds(const struct resolver *resolver, const uint64_t *cost,
                           const struct npgo_log *log)
{
    const char *first_harmless = NULL;
    size_t harmless = 0;
    for (uint32_t id = 1; id <= resolver->model->assemblies.entries.count; id++) {
        const struct located_build *build = &resolver->builds[id];
        if (build->file && cost[id])
            warn_of_cost(resolver, id, cost[id], log);
        else if (build->file && resolver_is_other_build(resolver, id) && !build->has_other_files &&
                 !harmless++)
            first_harmless = build->file->path;
    }
    if (harmless == 1)
        log_write(log, NPGO_LOG_WARNING, "%s is not the build that ran" ALL_MATCHED,
                  first_harmless);
    else if (harmless)
        log_write(log, NPGO_LOG_WARNING, "%s and %zu more are not the builds that ran" ALL_MATCHED,
                  first_harmless, harmless - 1);
}

static void warn_of_unnamed_modules(const struct resolver *resolver, const uint64_t *cost,
                                    const struct npgo_log *log)
{
    uint64_t modules = 0, methods = 0;
    for (uint32_t id = 1; id <= resolver->model->assemblies.entries.count; id++)
        if (cost[id] && !resolver->builds[id].file &&
            model_assembly_is_unnamed(resolver->model, id)) {
            modules++;
            methods += cost[id];
        }
    if (modules)
        log_write(log, NPGO_LOG_WARNING,
                  "%" PRIu64 " method%s left out for %" PRIu64 " module%s that the trace does not "
                  "name, and that no file at hand matches. Give the assemblies that ran as "
                  "--reference; " WHERE_TRIMMED,
                  methods, text_plural(methods), modules, text_plural(modules));
}

/* The end of the name of the run's runtime pack, as far as the trace tells. */
static const char *mono_pack_platform(const struct model *model,
                                      const struct selected_run *selected)
{
    static const struct {
        const char *os, *architecture, *platform;
    } PLATFORMS[] = {
        {"Android", "arm64", "android-arm64"}, {"Android", "arm32", "android-arm"},
        {"Android", "x64", "android-x64"},     {"Android", "x86", "android-x86"},
        {"iOS", "arm64", "ios-arm64"},         {"Unknown", "Unknown", "browser-wasm"},
    };
    for (size_t i = 0; i < COUNT_OF(PLATFORMS); i++)
        if (strcasecmp(model_text(model, run_facts(selected->run)->os), PLATFORMS[i].os) == 0 &&
            strcasecmp(model_text(model, run_facts(selected->run)->architecture),
                       PLATFORMS[i].architecture) == 0)
            return PLATFORMS[i].platform;
    return "RID";
}

static void warn_of_monos_libraries(const struct resolver *resolver,
                                    const struct method_selection *selection,
                                    const struct npgo_log *log)
{
    VEC_EACH (selected, &selection->runs) {
        if (run_facts(selected->run)->runtime != MODEL_RUNTIME_MONO ||
            assembly_metadata(assembly_core(resolver->types)))
            continue;
        const char *version =
            model_text(resolver->model, run_facts(selected->run)->runtime_version);
        log_write(log, NPGO_LOG_WARNING,
                  "Mono's class libraries were not found, and CoreCLR's are not the same. Give the "
                  "app's own as --reference, or restore the NuGet package " MONO_PACK "%s%s%s",
                  mono_pack_platform(resolver->model, selected), *version ? " " : "", version);
        return;
    }
}

void warn_of_files(const struct resolver *resolver, const struct method_selection *selection,
                   const uint64_t *cost, const struct npgo_log *log)
{
    warn_of_builds(resolver, cost, log);
    warn_of_unnamed_modules(resolver, cost, log);
    warn_of_monos_libraries(resolver, selection, log);
}
