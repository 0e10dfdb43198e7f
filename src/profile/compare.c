/* The figures are those of dotnet-pgo's compare-mibc, with the methods that only one side has. */
#include "profile/compare.h"

#include "profile/mono.h"
#include "types/spell.h"

/* The JIT guards a call for its likeliest type from these percentages on. */
enum { CLASS_THRESHOLD = 30, INTERFACE_THRESHOLD = 25, FAIRLY_SURE = 70, PERCENT = 100 };
enum { IS_INTERFACE_CALL = 0x40000000, LIKELIHOOD_MASK = 0xFF };

typedef VEC(const char *) name_vec;

struct comparer {
    struct comparison *comparison;
    struct npgo_comparison *results;
    struct arena *arena;
    keyed_probes probes[2];
    name_vec mismatched;
    VEC(struct npgo_changed_call) changed;
};

static void comparer_free(struct comparer *comparer)
{
    vec_free(&comparer->probes[0]);
    vec_free(&comparer->probes[1]);
    vec_free(&comparer->mismatched);
    vec_free(&comparer->changed);
}

/* Takes over `text`. */
static const char *keep(struct comparer *comparer, char *text)
{
    const char *kept = arena_string(comparer->arena, text);
    free(text);
    return kept;
}

static size_t count_family(const keyed_probes *probes, enum probe_kind kind)
{
    size_t count = 0;
    VEC_EACH (each, probes)
        count += each->key.family == probe_family(kind);
    return count;
}

static double overlap_of(const struct paired_counts *pairs)
{
    if (pairs->totals[0] == 0 || pairs->totals[1] == 0)
        return pairs->totals[0] == pairs->totals[1];
    double overlap = 0;
    for (size_t i = 0; i < pairs->count; i++)
        overlap += MIN_OF(pairs->items[i].counts[0] / pairs->totals[0],
                          pairs->items[i].counts[1] / pairs->totals[1]);
    return MIN_OF(overlap, 1);
}

/* False if both sides have counters of this kind, but not the same ones. */
static bool pair_counts(struct comparer *comparer, enum probe_kind kind,
                        struct paired_counts *pairs)
{
    size_t count = count_family(&comparer->probes[0], kind),
           other = count_family(&comparer->probes[1], kind);
    *pairs = (struct paired_counts){.overlap = 1};
    if (!count || count != other)
        return !count || !other;
    pairs->items = ARENA_ARRAY(comparer->arena, struct paired_count, count);
    pairs->count = count;
    for (int side = 0; side < 2; side++) {
        struct paired_count *pair = pairs->items;
        VEC_EACH (each, &comparer->probes[side]) {
            if (each->key.family != probe_family(kind))
                continue;
            if (side && (pair->from != each->key.il_offset || pair->to != each->key.subject))
                return false;
            pair->from = each->key.il_offset;
            pair->to = each->key.subject;
            pairs->totals[side] += pair++->counts[side] = (double)probe_counter(&each->probe);
        }
    }
    pairs->overlap = overlap_of(pairs);
    return true;
}

struct guess {
    const struct type *type;
    unsigned percent;
    bool devirtualizes;
};

static bool is_type_site(const struct probe *probe)
{
    return probe->count &&
           (probe->kind == PROBE_TYPE_HISTOGRAM || probe->kind == PROBE_LIKELY_TYPE);
}

static struct guess guess_from(const struct probe *probe)
{
    AUTO(map_free) struct map tally = {0};
    struct guess guess = {0};
    uint64_t filled = 0, most = 0;
    for (uint32_t i = 0; i < probe->count; i++) {
        union probe_value value = probe->values[i];
        const struct type *type = probe_value_is_named(value) ? value.type : NULL;
        filled += value.number != 0;
        if (type && ++*map_slot(&tally, type->id) > most) {
            most++;
            guess.type = type;
        }
    }
    if (guess.type)
        guess.percent = probe->kind == PROBE_LIKELY_TYPE ? probe->other & LIKELIHOOD_MASK
                                                         : (unsigned)(most * PERCENT / filled);
    guess.devirtualizes =
        guess.percent >= (probe->other & IS_INTERFACE_CALL ? INTERFACE_THRESHOLD : CLASS_THRESHOLD);
    return guess;
}

static void compare_guesses(struct comparer *comparer, const char *method, int32_t il_offset,
                            const struct guess guesses[2])
{
    struct npgo_comparison *results = comparer->results;
    bool both = guesses[0].devirtualizes && guesses[1].devirtualizes;
    if (both && guesses[0].type == guesses[1].type) {
        unsigned least = MIN_OF(guesses[0].percent, guesses[1].percent);
        results->devirtualized_alike++;
        results->alike_at_100_percent += least == PERCENT;
        results->alike_at_70_percent += least >= FAIRLY_SURE;
        return;
    }
    if (!guesses[0].devirtualizes && !guesses[1].devirtualizes)
        return;
    ++*(both ? &results->devirtualized_differently
             : &results->devirtualized_only_in[guesses[1].devirtualizes]);
    struct npgo_changed_call call = {method, il_offset};
    for (int side = 0; side < 2; side++)
        call.guesses[side] = (struct npgo_type_guess){
            guesses[side].type ? keep(comparer, type_text(guesses[side].type)) : NULL,
            guesses[side].percent, guesses[side].devirtualizes};
    vec_push(&comparer->changed, call);
}

/* Both lists are in the order of their offsets, so they are walked side by side. */
static void compare_calls(struct comparer *comparer, const char *method)
{
    for (size_t at[2] = {0};;) {
        int64_t offset = INT64_MAX;
        for (int side = 0; side < 2; side++) {
            const keyed_probes *probes = &comparer->probes[side];
            while (at[side] < probes->count && !is_type_site(&probes->items[at[side]].probe))
                at[side]++;
            if (at[side] < probes->count)
                offset = MIN_OF(offset, probes->items[at[side]].key.il_offset);
        }
        if (offset == INT64_MAX)
            return;
        struct guess guesses[2] = {0};
        for (int side = 0; side < 2; side++) {
            const keyed_probes *probes = &comparer->probes[side];
            if (at[side] < probes->count && probes->items[at[side]].key.il_offset == offset)
                guesses[side] = guess_from(&probes->items[at[side]++].probe);
        }
        compare_guesses(comparer, method, (int32_t)offset, guesses);
    }
}

static void compare_counts(struct comparer *comparer, const struct profile_entry *first,
                           const struct profile_entry *second)
{
    probes_by_key(first, &comparer->probes[0]);
    probes_by_key(second, &comparer->probes[1]);
    struct flow_graph graph = {keep(comparer, method_text(first->method))};
    comparer->results->counted_in_both++;
    if (!pair_counts(comparer, PROBE_BLOCK_INT, &graph.blocks) ||
        !pair_counts(comparer, PROBE_EDGE_INT, &graph.edges) ||
        graph.blocks.count + graph.edges.count == 0) {
        vec_push(&comparer->mismatched, graph.method);
        return;
    }
    graph.overlap = MIN_OF(graph.blocks.overlap, graph.edges.overlap);
    vec_push(&comparer->comparison->graphs, graph);
    compare_calls(comparer, graph.method);
}

static struct npgo_method_names sorted_names(struct comparer *comparer, name_vec *names)
{
    vec_sort(names, compare_strings);
    return (struct npgo_method_names){ARENA_COPY_VEC(comparer->arena, names), names->count};
}

static void compare_side(struct comparer *comparer, int side)
{
    npgo_profile *const *profiles = comparer->comparison->profiles;
    AUTO_VEC name_vec alone = {0};
    VEC_EACH (entry, &profiles[side]->entries) {
        const struct profile_entry *other = profile_find(profiles[!side], entry->method);
        if (!other)
            vec_push(&alone, keep(comparer, method_text(entry->method)));
        if (entry->probe_count && !(other && other->probe_count))
            comparer->results->counted_only_in[side]++;
        else if (entry->probe_count && side == 0)
            compare_counts(comparer, entry, other);
    }
    comparer->results->only_in[side] = sorted_names(comparer, &alone);
    comparer->results->in_both = profiles[side]->entries.count - alone.count;
}

static int compare_overlaps(const void *left, const void *right)
{
    const struct npgo_overlap *a = left, *b = right;
    return a->overlap != b->overlap ? ORDER_OF(a->overlap, b->overlap)
                                    : strcmp(a->method, b->method);
}

static int compare_graphs(const void *left, const void *right)
{
    const struct flow_graph *a = left, *b = right;
    return compare_overlaps(&(struct npgo_overlap){a->method, a->overlap},
                            &(struct npgo_overlap){b->method, b->overlap});
}

static struct npgo_overlaps gather_overlaps(struct comparer *comparer, bool of_edges)
{
    struct npgo_overlaps all = {
        ARENA_ARRAY(comparer->arena, struct npgo_overlap, comparer->comparison->graphs.count)};
    VEC_EACH (graph, &comparer->comparison->graphs) {
        const struct paired_counts *pairs = of_edges ? &graph->edges : &graph->blocks;
        if (pairs->count)
            all.items[all.count++] = (struct npgo_overlap){graph->method, pairs->overlap};
    }
    sort_items(all.items, all.count, sizeof *all.items, compare_overlaps);
    for (size_t i = 0; i < all.count; i++) {
        double shortfall = PERCENT * (1 - all.items[i].overlap);
        all.mean += all.items[i].overlap / (double)all.count;
        all.mean_squared_error += shortfall * shortfall / (double)all.count;
    }
    return all;
}

/* Against an .aotprofile, methods can be told apart only as far as that format names them. */
static void describe_methods(npgo_profile *profile)
{
    size_t count = profile_restart(profile);
    for (size_t i = 0; i < count; i++) {
        struct profile_entry entry = profile->entries.items[i];
        const struct method *described = mono_described_method(entry.method);
        entry.method = described ? described : entry.method;
        *profile_add(profile, entry.method) = entry;
    }
}

static void compare(struct comparison *comparison)
{
    struct npgo_comparison *results = &comparison->results;
    npgo_profile *const *profiles = comparison->profiles;
    AUTO(comparer_free) struct comparer comparer = {comparison, results, &profiles[0]->arena};
    for (int side = 0; side < 2; side++) {
        results->statistics[side] = npgo_profile_statistics(profiles[side]);
        if (profiles[!side]->was_aotprofile)
            describe_methods(profiles[side]);
    }
    compare_side(&comparer, 0);
    compare_side(&comparer, 1);
    vec_sort(&comparison->graphs, compare_graphs);
    results->matching_flow_graphs = comparison->graphs.count;
    results->mismatched_flow_graphs = sorted_names(&comparer, &comparer.mismatched);
    results->blocks = gather_overlaps(&comparer, false);
    results->edges = gather_overlaps(&comparer, true);
    results->changed_calls = ARENA_COPY_VEC(comparer.arena, &comparer.changed);
    results->changed_call_count = comparer.changed.count;
}

npgo_error *npgo_comparison_make(const char *first, const char *second, const struct npgo_log *log,
                                 struct npgo_comparison **comparison)
{
    AUTO_PTR(npgo_profile_free) npgo_profile *one = NULL, *other = NULL;
    TRY(profile_load(first, NULL, log, &one));
    TRY(profile_load(second, one->types, log, &other));
    struct comparison *made = NEW(struct comparison);
    made->profiles[0] = TAKE(one);
    made->profiles[1] = TAKE(other);
    compare(made);
    *comparison = &made->results;
    return NULL;
}

void npgo_comparison_free(struct npgo_comparison *comparison)
{
    struct comparison *whole = (struct comparison *)comparison;
    if (!whole)
        return;
    npgo_profile_free(whole->profiles[1]);
    npgo_profile_free(whole->profiles[0]);
    vec_free(&whole->graphs);
    free(whole);
}
