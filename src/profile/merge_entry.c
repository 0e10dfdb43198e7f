#include "profile/merge.h"

#include <float.h>

void merger_free(struct merger *merger)
{
    vec_free(&merger->kept);
    vec_free(&merger->added);
    vec_free(&merger->probes);
    vec_free(&merger->calls);
    map_free(&merger->callees);
}

static bool is_family(int32_t kind, enum probe_kind member)
{
    return probe_family(kind) == probe_family(member);
}

/* A histogram's count must stay directly before its table, so the two share a group; and one call
 * may have a table of types and another of methods, which the subject tells apart. */
static struct probe_key key_of(const struct probe *probe, const struct probe *next)
{
    struct probe_key key = {probe->il_offset, probe_family(probe->kind),
                            .family = probe_family(probe->kind)};
    if (is_family(probe->kind, PROBE_EDGE_INT))
        key.subject = probe->other;
    else if (probe_has_handles(probe->kind))
        key.subject = (int32_t)probe_data(probe->kind);
    else if (is_family(probe->kind, PROBE_HANDLE_COUNT_INT) && next &&
             probe_has_handles(next->kind))
        key.subject = (int32_t)probe_data(next->kind);
    if (is_family(probe->kind, PROBE_TYPE_HISTOGRAM))
        key.group = probe_family(PROBE_HANDLE_COUNT_INT);
    if (is_family(probe->kind, PROBE_VALUE_HISTOGRAM))
        key.group = probe_family(PROBE_VALUE_COUNT_INT);
    if (probe->kind == PROBE_RUNS || probe->kind == PROBE_VERSION)
        key.il_offset = 0;
    return key;
}

static int site_order(struct probe_key a, struct probe_key b)
{
    if (a.il_offset != b.il_offset)
        return ORDER_OF(a.il_offset, b.il_offset);
    return a.group != b.group ? ORDER_OF(a.group, b.group) : ORDER_OF(a.subject, b.subject);
}

int probe_key_order(struct probe_key a, struct probe_key b)
{
    if (site_order(a, b))
        return site_order(a, b);
    return a.occurrence != b.occurrence ? ORDER_OF(a.occurrence, b.occurrence)
                                        : ORDER_OF(a.family, b.family);
}

static int compare_keys(const void *a, const void *b)
{
    return probe_key_order(((const struct keyed_probe *)a)->key,
                           ((const struct keyed_probe *)b)->key);
}

static int compare_family_first(const void *left, const void *right)
{
    struct probe_key a = ((const struct keyed_probe *)left)->key,
                     b = ((const struct keyed_probe *)right)->key;
    return site_order(a, b) || a.family == b.family ? probe_key_order(a, b)
                                                    : ORDER_OF(a.family, b.family);
}

void probes_by_key(const struct profile_entry *entry, keyed_probes *keyed)
{
    keyed->count = 0;
    bool is_sorted = true;
    for (uint32_t i = 0; i < entry->probe_count; i++) {
        const struct probe *probe = &entry->probes[i];
        struct probe_key key = key_of(probe, i + 1 < entry->probe_count ? probe + 1 : NULL);
        is_sorted &= !i || probe_key_order(vec_last(keyed)->key, key) < 0;
        vec_push(keyed, (struct keyed_probe){key, *probe});
    }
    if (is_sorted)
        return;
    /* Probes that are otherwise alike are numbered in their own order, so none swallows another. */
    for (uint32_t i = 0; i < keyed->count; i++)
        keyed->items[i].key.occurrence = i;
    vec_sort(keyed, compare_family_first);
    for (size_t i = 0; i < keyed->count; i++) {
        struct probe_key *key = &keyed->items[i].key, *before = i ? &keyed->items[i - 1].key : NULL;
        bool repeats = before && !site_order(*before, *key) && before->family == key->family;
        key->occurrence = repeats ? before->occurrence + 1 : 0;
    }
    vec_sort(keyed, compare_keys);
}

int64_t probe_counter(const struct probe *probe)
{
    int64_t value = probe->count && probe->values ? probe->values[0].number : 0;
    return value < 0 && probe_data(probe->kind) == PROBE_DATA_INT ? (uint32_t)value
                                                                  : MAX_OF(value, 0);
}

static int64_t saturating_sum(int64_t a, int64_t b, int64_t most)
{
    int64_t sum;
    return __builtin_add_overflow(a, b, &sum) ? most : MIN_OF(sum, most);
}

static bool is_counter(const struct probe *probe)
{
    enum probe_data data = probe_data(probe->kind);
    return probe->count == 1 && (data == PROBE_DATA_INT || data == PROBE_DATA_LONG) &&
           (is_family(probe->kind, PROBE_BLOCK_INT) || is_family(probe->kind, PROBE_EDGE_INT) ||
            is_family(probe->kind, PROBE_HANDLE_COUNT_INT) ||
            is_family(probe->kind, PROBE_VALUE_COUNT_INT));
}

static void add_counter(struct probe *sum, const struct probe *added)
{
    int64_t total = saturating_sum(probe_counter(sum), probe_counter(added), INT64_MAX);
    if (total > INT32_MAX || probe_data(added->kind) == PROBE_DATA_LONG)
        sum->kind = probe_family(sum->kind) | PROBE_DATA_LONG;
    sum->values[0].number = total;
}

static size_t room_for(size_t count)
{
    size_t room = 1;
    while (room < count)
        room *= 2;
    return room;
}

/* The capacity doubles, so that merging takes time linear in the number of inputs. */
static void append_values(npgo_profile *profile, struct probe *table, const struct probe *added)
{
    if (!table->values || !added->values || added->count > INT32_MAX - table->count)
        return;
    size_t count = table->count + added->count, size = sizeof *table->values;
    if (!table->grown) {
        vec_push(&profile->grown_tables, memcpy(mem_resize(NULL, room_for(count), size),
                                                table->values, table->count * size));
        table->grown = (uint32_t)profile->grown_tables.count;
    }
    union probe_value **values = &profile->grown_tables.items[table->grown - 1];
    if (count > room_for(table->count))
        *values = mem_resize(*values, room_for(count), size);
    table->values = *values;
    memcpy(table->values + table->count, added->values, added->count * size);
    table->count = (uint32_t)count;
}

static struct probe copy_probe(npgo_profile *profile, const struct probe *probe)
{
    struct probe copy = {probe->il_offset, probe->kind, probe->other, probe->count};
    size_t size = probe->count * sizeof *probe->values;
    if (probe->values)
        copy.values = memcpy(arena_take(&profile->arena, size), probe->values, size);
    return copy;
}

static struct probe combine(npgo_profile *profile, struct probe kept, const struct probe *added)
{
    bool is_table =
        is_family(kept.kind, PROBE_TYPE_HISTOGRAM) || is_family(kept.kind, PROBE_VALUE_HISTOGRAM);
    if (is_counter(&kept) && is_counter(added))
        add_counter(&kept, added);
    else if (is_table && kept.kind == added->kind)
        append_values(profile, &kept, added);
    else if (kept.kind == PROBE_VERSION)
        kept.other = MAX_OF(kept.other, added->other);
    else if (kept.kind == PROBE_RUNS)
        kept.other =
            (int32_t)saturating_sum(MAX_OF(kept.other, 0), MAX_OF(added->other, 0), INT32_MAX);
    return kept;
}

/* Data that does not say how many runs it holds is one run's. */
static void state_runs(keyed_probes *keyed)
{
    VEC_EACH (each, keyed)
        if (each->probe.kind == PROBE_RUNS)
            return;
    struct probe runs = {.kind = PROBE_RUNS, .other = 1, .count = 1};
    struct keyed_probe stated = {key_of(&runs, NULL), runs};
    vec_push(keyed, stated);
    size_t i = keyed->count - 1;
    for (; i && probe_key_order(keyed->items[i - 1].key, stated.key) > 0; i--)
        keyed->items[i] = keyed->items[i - 1];
    keyed->items[i] = stated;
}

static void join_probes(struct merger *merger, npgo_profile *profile)
{
    const keyed_probes *kept = &merger->kept, *added = &merger->added;
    for (size_t i = 0, j = 0; i < kept->count || j < added->count;) {
        int order = i == kept->count    ? 1
                    : j == added->count ? -1
                                        : probe_key_order(kept->items[i].key, added->items[j].key);
        if (order < 0)
            vec_push(&merger->probes, kept->items[i++].probe);
        else if (order > 0)
            vec_push(&merger->probes, copy_probe(profile, &added->items[j++].probe));
        else
            vec_push(&merger->probes,
                     combine(profile, kept->items[i++].probe, &added->items[j++].probe));
    }
}

static void merge_probes(struct merger *merger, npgo_profile *profile, struct profile_entry *sum,
                         const struct profile_entry *entry)
{
    bool is_other_body = sum->body_hash && entry->body_hash && sum->body_hash != entry->body_hash;
    merger->replaced += is_other_body && sum->probe_count;
    sum->body_hash = entry->body_hash ? entry->body_hash : sum->body_hash;
    if (!sum->probe_count || is_other_body) {
        sum->probe_count = entry->probe_count;
        sum->probes = arena_take(&profile->arena, entry->probe_count * sizeof *sum->probes);
        for (uint32_t i = 0; i < entry->probe_count; i++)
            sum->probes[i] = copy_probe(profile, &entry->probes[i]);
        return;
    }
    merger->probes.count = 0;
    probes_by_key(sum, &merger->kept);
    probes_by_key(entry, &merger->added);
    state_runs(&merger->kept);
    state_runs(&merger->added);
    join_probes(merger, profile);
    if (merger->probes.count > sum->probe_count)
        sum->probes = ARENA_ARRAY(&profile->arena, struct probe, merger->probes.count);
    sum->probe_count = (uint32_t)merger->probes.count;
    memcpy(sum->probes, merger->probes.items, sum->probe_count * sizeof *sum->probes);
}

/* `callees` is not cleared between entries, so each position in it is checked before use. */
static void add_calls(struct merger *merger, const struct profile_entry *entry)
{
    for (uint32_t i = 0; i < entry->call_count; i++) {
        struct profile_call call = entry->calls[i];
        uint64_t *position = map_slot(&merger->callees, call.callee->id);
        if (*position >= merger->calls.count ||
            merger->calls.items[*position].callee != call.callee) {
            *position = merger->calls.count;
            vec_push(&merger->calls, (struct profile_call){call.callee});
        }
        int64_t *weight = &merger->calls.items[*position].weight;
        *weight = saturating_sum(*weight, MAX_OF(call.weight, 0), INT32_MAX);
    }
}

static void merge_calls(struct merger *merger, npgo_profile *profile, struct profile_entry *sum,
                        const struct profile_entry *entry)
{
    merger->calls.count = 0;
    add_calls(merger, sum);
    add_calls(merger, entry);
    if (merger->calls.count > sum->call_count)
        sum->calls = ARENA_ARRAY(&profile->arena, struct profile_call, merger->calls.count);
    sum->call_count = (uint32_t)merger->calls.count;
    memcpy(sum->calls, merger->calls.items, sum->call_count * sizeof *sum->calls);
}

void merge_entry(struct merger *merger, npgo_profile *profile, const struct profile_entry *entry)
{
    struct profile_entry *sum = profile_add(profile, entry->method);
    sum->weight = MIN_OF(sum->weight + entry->weight, DBL_MAX);
    sum->osr |= entry->osr;
    if (entry->rank && (!sum->rank || entry->rank < sum->rank))
        sum->rank = entry->rank;
    if (entry->call_count)
        merge_calls(merger, profile, sum, entry);
    if (entry->probe_count)
        merge_probes(merger, profile, sum, entry);
}
