/* Which entries resolve, and each compiler's rules for the ones that do. docs/profiles.md states
 * those rules. */
#include "profile/freshness.h"
#include "profile/method_list.h"
#include "profile/mibc.h"
#include "types/spell.h"

#include <netpgo/check.h>

#define FRESH NPGO_STALENESS_COUNT

static const struct {
    const char *key, *text;
} REASONS[NPGO_STALENESS_COUNT] = {
    [NPGO_STALE_ASSEMBLY] = {"missing_assembly", "an assembly is missing"},
    [NPGO_STALE_TYPE] = {"missing_type", "a type is gone"},
    [NPGO_STALE_METHOD] = {"missing_method", "the method is gone"},
    [NPGO_STALE_SIGNATURE] = {"changed_signature", "the signature has changed"},
};

const char *npgo_staleness_key(enum npgo_staleness staleness)
{
    return REASONS[staleness].key;
}

const char *npgo_staleness_text(enum npgo_staleness staleness)
{
    return REASONS[staleness].text;
}

struct verdict {
    enum npgo_staleness reason;
    const struct type *missing;
};

static struct verdict lacking(const struct type *missing)
{
    return (struct verdict){
        assembly_metadata(missing->assembly) ? NPGO_STALE_TYPE : NPGO_STALE_ASSEMBLY, missing};
}

static struct verdict judge(const struct method *method)
{
    const struct type *missing = type_missing_part(method->owner);
    missing = missing ? missing : type_list_missing_part(method->arguments);
    if (missing)
        return lacking(missing);
    if (method->owner->kind == TYPE_VECTOR || method->owner->kind == TYPE_ARRAY)
        return (struct verdict){FRESH}; /* the runtime supplies an array's methods */
    if (!method_next_named(method->owner, method->name, NULL))
        return (struct verdict){NPGO_STALE_METHOD};
    missing =
        signature_description(method->declared) ? NULL : signature_missing_part(method->declared);
    if (missing)
        return lacking(missing);
    return (struct verdict){method_token(method) ? FRESH : NPGO_STALE_SIGNATURE};
}

static bool has_il(const struct method *method)
{
    struct method_def_row row = method_row(method);
    return row.rva && (row.impl_flags & METHOD_IMPL_CODE_TYPE_MASK) == METHOD_IMPL_IL;
}

static bool crossgen2_roots(const struct method *method)
{
    return has_il(method) && !method_is_open(method) &&
           !(method_row(method).impl_flags & METHOD_IMPL_AGGRESSIVE_OPTIMIZATION);
}

static const char *mono_refusal(const npgo_profile *profile)
{
    const char *runtime = profile_get(profile, CONFIG_RUNTIME);
    if (profile->was_zipped)
        return "it is zipped, which crashes Mono's compiler";
    VEC_EACH (setting, &profile->config)
        if (!*setting->value)
            return "its configuration has an empty value, which crashes Mono's compiler";
    if (profile->config.count && !profile_is_for_mono(profile))
        return runtime ? "it is labelled for another runtime, so Mono skips it"
                       : "its configuration names no runtime, so Mono skips it";
    return NULL;
}

struct checker {
    npgo_profile *profile;
    struct npgo_check *check;
    VEC(struct npgo_stale_method) stale;
    VEC(struct npgo_assembly_check) assemblies;
    struct map positions; /* from assembly id to its index plus one */
    assembly_vec group;
    bool last_was_stale;
};

static void checker_free(struct checker *checker)
{
    vec_free(&checker->stale);
    vec_free(&checker->assemblies);
    map_free(&checker->positions);
    vec_free(&checker->group);
}

static struct npgo_assembly_check *tally_of(struct checker *checker,
                                            const struct assembly *assembly)
{
    uint64_t *position = map_slot(&checker->positions, assembly->id);
    if (!*position) {
        vec_push(&checker->assemblies, (struct npgo_assembly_check){assembly_name(assembly)});
        *position = checker->assemblies.count;
    }
    return &checker->assemblies.items[*position - 1];
}

static void add_stale(struct checker *checker, const struct method *method, struct verdict verdict)
{
    struct arena *arena = &checker->profile->arena;
    AUTO_FREE char *name = method_text(method);
    AUTO_FREE char *type = verdict.reason == NPGO_STALE_TYPE ? type_text(verdict.missing) : NULL;
    const char *missing = type              ? type
                          : verdict.missing ? assembly_name(verdict.missing->assembly)
                                            : "";
    vec_push(&checker->stale, (struct npgo_stale_method){arena_string(arena, name), verdict.reason,
                                                         arena_string(arena, missing)});
    checker->check->stale_by_reason[verdict.reason]++;
}

static void count_managed_compilers(struct checker *checker, const struct profile_entry *entry,
                                    struct npgo_assembly_check *tally)
{
    struct npgo_check *check = checker->check;
    check->ilc_counts += entry->probe_count != 0;
    check->ilc_weights += entry->weight != 0 || entry->call_count;
    mibc_group_of(entry->method, &checker->group);
    if (!crossgen2_roots(entry->method)) {
        check->crossgen2_never++;
    } else if (checker->group.count > 1) {
        check->crossgen2_in_bubble++;
    } else {
        check->crossgen2_alone++;
        tally->crossgen2_alone++;
    }
}

static void check_entry(struct checker *checker, const struct profile_entry *entry)
{
    struct npgo_check *check = checker->check;
    struct npgo_assembly_check *tally = tally_of(checker, type_assembly(entry->method->owner));
    struct verdict verdict = judge(entry->method);
    bool is_at_risk = entry->shares_group && checker->last_was_stale;
    checker->last_was_stale = verdict.reason != FRESH;
    tally->methods++;
    if (verdict.reason != FRESH) {
        add_stale(checker, entry->method, verdict);
        return;
    }
    tally->resolved++;
    check->resolved++;
    check->crossgen2_at_risk += is_at_risk;
    check->outdated_counts += counts_are_outdated(entry, entry->method);
    if (!check->is_aotprofile)
        count_managed_compilers(checker, entry, tally);
    if (!check->mono_refusal && has_il(entry->method) &&
        !(method_traits(entry->method) & HAS_CANON))
        check->mono++;
    else
        check->mono_never++;
}

static int compare_tallies(const void *left, const void *right)
{
    const struct npgo_assembly_check *a = left, *b = right;
    return a->methods != b->methods ? ORDER_OF(b->methods, a->methods) : strcmp(a->name, b->name);
}

static npgo_error *require_assemblies(const npgo_profile *profile)
{
    return profile->has_assemblies
               ? NULL
               : error_usage("open the profile with the assemblies to check it against");
}

npgo_error *npgo_profile_check(npgo_profile *profile, struct npgo_check *check)
{
    TRY(require_assemblies(profile));
    *check = (struct npgo_check){profile->entries.count, .mono_refusal = mono_refusal(profile),
                                 .is_aotprofile = profile->was_aotprofile};
    AUTO(checker_free) struct checker checker = {profile, check};
    VEC_EACH (entry, &profile->entries)
        check_entry(&checker, entry);
    vec_sort(&checker.assemblies, compare_tallies);
    check->stale = ARENA_COPY_VEC(&profile->arena, &checker.stale);
    check->stale_count = checker.stale.count;
    check->assemblies = ARENA_COPY_VEC(&profile->arena, &checker.assemblies);
    check->assembly_count = checker.assemblies.count;
    return NULL;
}

static void prune_handles(struct probe *probe)
{
    for (uint32_t i = 0; probe_has_handles(probe->kind) && i < probe->count; i++) {
        union probe_value *value = &probe->values[i];
        if (probe_value_is_named(*value) &&
            (probe_data(probe->kind) == PROBE_DATA_TYPE ? type_missing_part(value->type) != NULL
                                                        : judge(value->method).reason != FRESH))
            *value = probe_value_unnamed(UNKNOWN_HANDLE);
    }
}

static struct profile_entry pruned(struct profile_entry entry)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < entry.call_count; i++)
        if (judge(entry.calls[i].callee).reason == FRESH)
            entry.calls[kept++] = entry.calls[i];
    entry.call_count = kept;
    drop_outdated_counts(&entry, entry.method);
    for (uint32_t i = 0; i < entry.probe_count; i++)
        prune_handles(&entry.probes[i]);
    return entry;
}

npgo_error *npgo_profile_prune(npgo_profile *profile)
{
    TRY(require_assemblies(profile));
    size_t count = profile_restart(profile);
    for (size_t i = 0; i < count; i++) {
        struct profile_entry entry = profile->entries.items[i];
        if (judge(entry.method).reason == FRESH)
            *profile_add(profile, entry.method) = pruned(entry);
    }
    return NULL;
}
