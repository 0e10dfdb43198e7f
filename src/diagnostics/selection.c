#include "diagnostics/selection.h"

#include "base/text.h"

#include <strings.h>

enum { DEFAULT_BUFFER_MEGABYTES = 256 };

#define DEFAULT_PROFILES "dotnet-common,cpu,locks,pgo"

/* Loader, Jit, Type, CompilationDiagnostic, MethodDiagnostic and JitInstrumentationData. */
#define PGO_PROFILE RUNTIME_PROVIDER ":0x16000080018:5"
/* NGen and EndEnumeration: at its exit the runtime describes, with their type arguments, the
 * methods that it prepared before the session began. */
static const uint64_t LATE_ATTACH_KEYWORDS = 0xA0;
/* MethodJitMemoryAllocatedForCode and R2RGetEntryPointStart, which share those keywords. */
static const uint32_t EVENTS_PGO_SKIPS[] = {146, 160, 0};
enum { RUNDOWN_OF_GC = 0x1, RUNDOWN_OF_IL_MAPS = 0x20000 };

/* Nothing runs precompiled, and every method stays in its instrumented first tier. That goes for a
 * long loop too: after OSR it counts no more, and would seem never to end. Counters are exact,
 * where by default they only estimate past 8,192. */
static const char *const COUNTING_SETTINGS[] = {
    "DOTNET_ReadyToRun=0",
    "DOTNET_TieredCompilation=1",
    "DOTNET_TieredPGO=1",
    "DOTNET_TieredPGO_InstrumentOnlyHotCode=0",
    "DOTNET_TC_CallCounting=0",
    "DOTNET_TC_QuickJitForLoops=1",
    "DOTNET_TC_OnStackReplacement=0",
    "DOTNET_JitCollect64BitCounts=1",
    "DOTNET_JitScalableProfiling=0",
    "DOTNET_JitInterlockedProfiling=1",
    NULL,
};

#define COMMAND_PROPERTIES                                                                         \
    "Command;Command.CommandText;ConnectionId;Command.CommandTimeout;Command.CommandType;"         \
    "Command.Connection.ServerVersion;Command.Connection.ConnectionString;"                        \
    "Command.Connection.Database;Command.Connection.DataSource;Command.Connection.PacketSize"
#define SQL_CLIENT "SqlClientDiagnosticListener/System.Data.SqlClient.WriteCommand"
#define EF_CORE                                                                                    \
    "Microsoft.EntityFrameworkCore/Microsoft.EntityFrameworkCore.Database.Command.Command"
#define DATABASE_EVENTS                                                                            \
    SQL_CLIENT "Before@Activity1Start:-" COMMAND_PROPERTIES ";Operation\\n" SQL_CLIENT             \
               "After@Activity1Stop:\\n" EF_CORE "Executing@Activity2Start:-" COMMAND_PROPERTIES   \
               ";IsAsync;Command.Connection.ClientConnectionId\\n" EF_CORE                         \
               "Executed@Activity2Stop:"

static const struct trace_profile {
    struct npgo_trace_profile shown;
    uint64_t rundown; /* 0 for the default */
    bool is_pgo;
    const char *const *settings;
    bool prefers_kernel; /* to the runtime's sampler, which is its one provider */
} PROFILES[] = {
    {{"pgo", "the methods that the app used, for create-mibc", PGO_PROFILE},
     IPC_DEFAULT_RUNDOWN & ~RUNDOWN_OF_IL_MAPS,
     true},
    {{"pgo-counts", "pgo, with block counts and type histograms for every method; slows the app",
      PGO_PROFILE},
     IPC_DEFAULT_RUNDOWN & ~RUNDOWN_OF_IL_MAPS,
     true,
     COUNTING_SETTINGS},
    {{"cpu", "exact samples of running threads from the kernel; else as dotnet-sampled-thread-time",
      SAMPLE_PROFILER_PROVIDER ":0x0:4"},
     .prefers_kernel = true},
    {{"locks", "waits for locks", RUNTIME_PROVIDER ":0x4000:4"}},
    {{"loads", "assembly and type loads; slows the start", RUNTIME_PROVIDER ":0x800000000C:4"}},
    {{"dotnet-common", "collections, loads, compilations, exceptions and threads",
      RUNTIME_PROVIDER ":0x100003801D:4"}},
    {{"dotnet-sampled-thread-time", "samples of every managed thread's stack, running or waiting",
      SAMPLE_PROFILER_PROVIDER ":0x0:4"}},
    {{"gc-verbose", "collections, handles, exceptions and sampled allocations",
      RUNTIME_PROVIDER ":0x8003:5"}},
    {{"gc-collect", "collections alone, at almost no cost",
      RUNTIME_PROVIDER ":0x1:4," RUNTIME_PROVIDER "Private:0x1:4"},
     RUNDOWN_OF_GC},
    {{"database", "ADO.NET and Entity Framework commands, with their connection strings",
      "System.Threading.Tasks.TplEventSource:0x80:4," DIAGNOSTIC_SOURCE_PROVIDER
      ":0x3:5:FilterAndPayloadSpecs=\"" DATABASE_EVENTS "\""}},
};

/* The names of the runtime provider's keywords, by bit, with spaces between synonyms. */
static const char *const KEYWORD_NAMES[] = {"gc",
                                            "gchandle",
                                            "assemblyloader fusion",
                                            "loader",
                                            "jit",
                                            "ngen",
                                            "startenumeration",
                                            "endenumeration",
                                            [10] = "security",
                                            "appdomainresourcemanagement",
                                            "jittracing",
                                            "interop",
                                            "contention",
                                            "exception",
                                            "threading",
                                            "jittedmethodiltonativemap",
                                            "overrideandsuppressngenevents",
                                            "type",
                                            "gcheapdump",
                                            "gcsampledobjectallocationhigh",
                                            "gcheapsurvivalandmovement",
                                            "gcheapcollect managedheadcollect managedheapcollect",
                                            "gcheapandtypenames",
                                            "gcsampledobjectallocationlow",
                                            [29] = "perftrack",
                                            "stack",
                                            "threadtransfer",
                                            "debugger",
                                            "monitoring",
                                            "codesymbols",
                                            "eventsource",
                                            "compilation",
                                            "compilationdiagnostic",
                                            "methoddiagnostic",
                                            "typediagnostic",
                                            "jitinstrumentationdata",
                                            "profiler",
                                            "waithandle",
                                            "allocationsampling"};

const struct npgo_trace_profile *npgo_trace_profile(size_t index)
{
    return index < COUNT_OF(PROFILES) ? &PROFILES[index].shown : NULL;
}

static npgo_error *find_keyword(const char *name, uint64_t *keywords)
{
    AUTO_FREE char *wanted = str_format(" %s ", name);
    for (size_t bit = 0; bit < COUNT_OF(KEYWORD_NAMES); bit++) {
        AUTO_FREE char *known = KEYWORD_NAMES[bit] ? str_format(" %s ", KEYWORD_NAMES[bit]) : NULL;
        if (known && strcasestr(known, wanted)) {
            *keywords |= (uint64_t)1 << bit;
            return NULL;
        }
    }
    return error_usage("'%s' is not a keyword of the runtime. Join names such as gc, jit, loader "
                       "and exception with +",
                       name);
}

static npgo_error *add_clr_events(provider_list *providers, const char *names, const char *level)
{
    uint64_t keywords = 0;
    uint32_t level_number = LEVEL_INFORMATIONAL;
    AUTO_FREE char *copy = str_copy(names);
    for (char *rest = copy; rest;)
        TRY(find_keyword(text_trim(strsep(&rest, "+")), &keywords));
    if (level)
        TRY(providers_parse_level(level, &level_number));
    AUTO_FREE char *text =
        str_format(RUNTIME_PROVIDER ":%llx:%u", (unsigned long long)keywords, level_number);
    return providers_parse(text, providers);
}

static npgo_error *find_profile(const char *name, const struct trace_profile **found)
{
    for (*found = PROFILES; *found < PROFILES + COUNT_OF(PROFILES); ++*found)
        if (strcasecmp((*found)->shown.name, name) == 0)
            return NULL;
    if (strcasecmp(name, "cpu-sampling") == 0 || strcasecmp(name, "thread-time") == 0)
        return error_usage("the profile %s belongs to collect-linux, which is not supported. Use "
                           "cpu, or dotnet-sampled-thread-time,dotnet-common",
                           name);
    return error_usage("there is no profile called '%s'; list-profiles shows them", name);
}

/* What the named profiles ask for together. */
struct profile_sum {
    provider_list providers;
    uint64_t rundown;
    bool has_pgo, has_others, prefers_kernel, needs_runtimes_sampler;
    const char *const *settings;
};

static void profile_sum_free(struct profile_sum *sum)
{
    providers_free(&sum->providers);
}

static npgo_error *sum_profiles(const char *names, struct profile_sum *sum)
{
    bool added[COUNT_OF(PROFILES)] = {0};
    AUTO_FREE char *copy = str_copy(names);
    for (char *rest = copy; rest;) {
        const char *name = text_trim(strsep(&rest, ","));
        const struct trace_profile *profile;
        if (!*name)
            continue;
        TRY(find_profile(name, &profile));
        if (!added[profile - PROFILES])
            TRY(providers_parse(profile->shown.providers, &sum->providers));
        added[profile - PROFILES] = true;
        sum->rundown |= profile->rundown ? profile->rundown : IPC_DEFAULT_RUNDOWN;
        sum->has_pgo |= profile->is_pgo;
        sum->has_others |= !profile->is_pgo;
        sum->prefers_kernel |= profile->prefers_kernel;
        sum->needs_runtimes_sampler |=
            !profile->prefers_kernel && strstr(profile->shown.providers, SAMPLE_PROFILER_PROVIDER);
        if (profile->settings)
            sum->settings = profile->settings;
    }
    return NULL;
}

/* dotnet-trace reads \n, \r and \t in arguments, and drops a backslash before anything else. */
static void unescape(char *text)
{
    static const char LETTERS[] = "nrt", MEANINGS[] = "\n\r\t";
    char *out = text;
    for (; *text; text++) {
        bool escaped = *text == '\\' && text[1];
        text += escaped;
        const char *letter = escaped ? strchr(LETTERS, *text) : NULL;
        *out++ = *(letter ? &MEANINGS[letter - LETTERS] : text);
    }
    *out = '\0';
}

/* To an EventSource no keywords mean all. But it marks each event with keywords of its own, by
 * which the runtime would then drop every one. */
static uint64_t keywords_to_send(const struct provider *provider)
{
    bool is_native = strcasestr(provider->name, RUNTIME_PROVIDER) ||
                     strcasestr(provider->name, "Microsoft-DotNET");
    return provider->keywords || is_native ? provider->keywords : UINT64_MAX;
}

/* The names of the runtime's own providers are case-sensitive, unlike all others. */
static const char *name_to_send(const char *name)
{
    static const char *const NATIVE[] = {RUNTIME_PROVIDER, RUNTIME_PROVIDER "Private",
                                         SAMPLE_PROFILER_PROVIDER};
    for (size_t i = 0; i < COUNT_OF(NATIVE); i++)
        if (strcasecmp(name, NATIVE[i]) == 0)
            return NATIVE[i];
    return name;
}

static void fill_providers(struct selection *selection, bool skips_for_pgo)
{
    struct ipc_provider *out = NEW_ARRAY(struct ipc_provider, selection->providers.count);
    selection->session.providers = out;
    selection->session.provider_count = selection->providers.count;
    VEC_EACH (provider, &selection->providers) {
        if (provider->arguments)
            unescape(provider->arguments);
        bool skips = skips_for_pgo && strcmp(provider->name, RUNTIME_PROVIDER) == 0;
        *out++ = (struct ipc_provider){name_to_send(provider->name), provider->arguments,
                                       keywords_to_send(provider), provider->level,
                                       skips ? EVENTS_PGO_SKIPS : NULL};
    }
}

/* As in dotnet-trace, a provider that the user spelled out overrides a profile's. */
static void add_profile_providers(struct selection *selection, struct profile_sum *sum,
                                  const struct npgo_collect_options *options)
{
    if (sum->has_pgo && !options->command)
        providers_find(&sum->providers, RUNTIME_PROVIDER)->keywords |= LATE_ATTACH_KEYWORDS;
    VEC_EACH (provider, &sum->providers) {
        if (providers_find(&selection->providers, provider->name)) {
            log_write(options->log, NPGO_LOG_WARNING,
                      "--providers replaces what the profile asks of %s", provider->name);
            continue;
        }
        vec_push(&selection->providers, *provider);
        *provider = (struct provider){0};
    }
}

static uint64_t rundown_keywords(enum npgo_rundown wish, const struct profile_sum *sum)
{
    if (wish == NPGO_RUNDOWN_OFF)
        return 0;
    return sum->rundown | (wish == NPGO_RUNDOWN_ON || !sum->rundown ? IPC_DEFAULT_RUNDOWN : 0);
}

npgo_error *selection_make(struct selection *selection, const struct npgo_collect_options *options)
{
    if (options->clr_event_level && !options->clr_events)
        return error_usage("--clreventlevel needs --clrevents");
    TRY(providers_parse(options->providers ? options->providers : "", &selection->providers));
    selection->typed_count = selection->providers.count;
    bool runtime_is_typed = providers_find(&selection->providers, RUNTIME_PROVIDER);
    bool only_profiles = !selection->typed_count && !options->clr_events;

    AUTO(profile_sum_free) struct profile_sum sum = {0};
    TRY(sum_profiles(options->profiles ? options->profiles : "", &sum));
    if (only_profiles && !sum.providers.count)
        TRY(sum_profiles(DEFAULT_PROFILES, &sum));
    selection->prefers_kernel = sum.prefers_kernel && !sum.needs_runtimes_sampler &&
                                !providers_find(&selection->providers, SAMPLE_PROFILER_PROVIDER);
    add_profile_providers(selection, &sum, options);
    if (options->clr_events)
        TRY(add_clr_events(&selection->providers, options->clr_events, options->clr_event_level));

    selection->settings = sum.settings;
    selection->session = (struct ipc_session){
        .buffer_megabytes =
            options->buffer_megabytes ? options->buffer_megabytes : DEFAULT_BUFFER_MEGABYTES,
        .rundown_keywords = rundown_keywords(options->rundown, &sum),
        /* A profile has no use for the stack of each event, and walking it slows the app. */
        .stacks = !only_profiles || sum.has_others,
        .block_when_full = options->block_when_full,
    };
    fill_providers(selection, sum.has_pgo && !runtime_is_typed && !options->clr_events);
    AUTO(buffer_free) struct buffer largest_request = {0};
    return ipc_write_collect(&largest_request, &selection->session, IPC_NEWEST_COLLECT);
}

void selection_drop_sampler(struct selection *selection)
{
    struct ipc_session *session = &selection->session;
    struct ipc_provider *providers = (struct ipc_provider *)session->providers;
    for (size_t i = 0; i < session->provider_count; i++)
        if (strcmp(providers[i].name, SAMPLE_PROFILER_PROVIDER) == 0)
            providers[i].name = EVENT_PIPE_PROVIDER; /* which is always on; a session needs one */
}

void selection_free(struct selection *selection)
{
    free((void *)selection->session.providers);
    providers_free(&selection->providers);
}
