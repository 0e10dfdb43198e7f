/* Seeded random profiles: every encoding gives them back, and merging obeys its laws. */
#include "unit.h"

#include "profile/merge.h"
#include "profile/mibc.h"
#include "profile/mono.h"
#include "types/reflection.h"

enum { SEEDS = 40, METHOD_POOL = 24, MOST_ARGUMENTS = 3, SLOTS = 3 };

struct world {
    struct random random;
    struct type_system *types;
    const struct method *methods[METHOD_POOL];
};

static uint32_t pick(struct world *world, uint32_t bound)
{
    return (uint32_t)random_below(&world->random, bound);
}

/* Of any width, so that every form of ldc is met. */
static int64_t random_count(struct world *world, unsigned most_bits)
{
    return (int64_t)(random_next(&world->random) >> (64 - 1 - pick(world, most_bits)));
}

static const struct type *random_named(struct world *world)
{
    static const char *const NAMES[] = {"A", "B`1", "<>c", "Größe", "a,b+[c]"};
    const struct assembly *assembly = assembly_named(world->types, pick(world, 2) ? "One" : "Two");
    const struct type *type =
        type_named(assembly, pick(world, 2) ? "N.S" : "", NAMES[pick(world, COUNT_OF(NAMES))]);
    return pick(world, 3) ? type : type_nested(type, "", NAMES[pick(world, COUNT_OF(NAMES))]);
}

static const struct type *random_type(struct world *world, unsigned depth);

static const struct type_list *random_list(struct world *world, uint32_t count, unsigned depth)
{
    const struct type *items[MOST_ARGUMENTS];
    for (uint32_t i = 0; i < count; i++)
        items[i] = random_type(world, depth);
    return type_list_of(world->types, items, count);
}

static const struct type *random_type(struct world *world, unsigned depth)
{
    switch (pick(world, depth ? 8 : 3)) {
    case 0:
        return type_primitive(world->types,
                              ELEMENT_BOOLEAN + pick(world, ELEMENT_STRING - ELEMENT_VOID));
    case 1:
        return type_canon(world->types);
    case 2:
        return random_named(world);
    case 3:
        return type_vector(random_type(world, depth - 1));
    case 4:
        return type_array(random_type(world, depth - 1), 1 + pick(world, 3));
    case 5:
        return type_pointer(random_type(world, depth - 1));
    default:
        return type_instance(random_named(world),
                             random_list(world, 1 + pick(world, MOST_ARGUMENTS), depth - 1));
    }
}

static const struct method *random_method(struct world *world)
{
    uint32_t arity = pick(world, MOST_ARGUMENTS);
    struct signature parts = {arity ? type_variable(world->types, TYPE_METHOD_VARIABLE, 0)
                                    : random_type(world, 2),
                              random_list(world, pick(world, MOST_ARGUMENTS), 2),
                              arity ? SIGNATURE_GENERIC : SIGNATURE_HAS_THIS, arity};
    if (!pick(world, 4))
        parts.result = type_function_pointer(
            signature_of((struct signature){type_byref(parts.result), parts.parameters}));
    const struct type *owner =
        type_instance(random_named(world), random_list(world, pick(world, 2), 2));
    return method_instance(
        method_named(owner, pick(world, 2) ? "Run" : ".ctor", signature_of(parts)), owner,
        random_list(world, arity, 2));
}

static struct world world_open(int seed)
{
    struct world world = {{(uint64_t)seed}, type_system_new(NULL, NULL)};
    for (size_t i = 0; i < METHOD_POOL; i++)
        world.methods[i] = random_method(&world);
    return world;
}

static void world_close(struct world *world)
{
    type_system_free(world->types);
}

static struct probe random_probe(struct world *world, struct arena *arena)
{
    static const int32_t KINDS[] = {
        PROBE_BLOCK_INT,       PROBE_BLOCK_LONG,      PROBE_EDGE_INT,
        PROBE_EDGE_LONG,       PROBE_TYPE_HISTOGRAM,  PROBE_METHOD_HISTOGRAM,
        PROBE_VALUE_HISTOGRAM, PROBE_VALUE_COUNT_INT, PROBE_VERSION};
    struct probe probe = {(int32_t)pick(world, 3) - 1, KINDS[pick(world, COUNT_OF(KINDS))],
                          (int32_t)pick(world, 2), 1};
    if (probe.kind == PROBE_VERSION)
        return probe;
    if (probe_has_handles(probe.kind) || probe.kind == PROBE_VALUE_HISTOGRAM)
        probe.count = 1 + pick(world, SLOTS);
    probe.values = ARENA_ARRAY(arena, union probe_value, probe.count);
    for (uint32_t i = 0; i < probe.count; i++) {
        if (!probe_has_handles(probe.kind))
            probe.values[i].number =
                random_count(world, probe_data(probe.kind) == PROBE_DATA_INT ? 31 : 63);
        else if (!pick(world, 3))
            probe.values[i] =
                probe_value_unnamed(pick(world, 2) ? (int32_t)pick(world, 1 << 24) : 0);
        else if (probe.kind == PROBE_TYPE_HISTOGRAM)
            probe.values[i].type = random_type(world, 1);
        else
            probe.values[i].method = world->methods[pick(world, METHOD_POOL)];
    }
    return probe;
}

static npgo_profile *random_profile(struct world *world)
{
    npgo_profile *profile = profile_new(world->types);
    for (size_t i = 0; i < METHOD_POOL; i++) {
        struct profile_entry *entry =
            profile_add(profile, world->methods[pick(world, METHOD_POOL)]);
        entry->weight = (double)random_count(world, 40) / (1 + pick(world, 2));
        entry->rank = pick(world, 5);
        entry->osr = !pick(world, 4);
        entry->call_count = pick(world, 2);
        entry->calls = ARENA_NEW(&profile->arena, struct profile_call);
        *entry->calls =
            (struct profile_call){world->methods[pick(world, 3)], random_count(world, 31)};
        entry->probe_count = pick(world, 8);
        entry->body_hash = entry->probe_count && pick(world, 2) ? INT32_MAX : 0;
        entry->probes = ARENA_ARRAY(&profile->arena, struct probe, entry->probe_count);
        for (uint32_t k = 0; k < entry->probe_count; k++)
            entry->probes[k] = random_probe(world, &profile->arena);
    }
    return profile;
}

static void assert_same_entry(const struct profile_entry *a, const struct profile_entry *b)
{
    ck_assert(a->method == b->method && a->weight == b->weight && a->rank == b->rank &&
              a->osr == b->osr && a->body_hash == b->body_hash);
    ck_assert(a->call_count == b->call_count && a->probe_count == b->probe_count);
    for (uint32_t i = 0; i < a->call_count; i++)
        ck_assert(a->calls[i].callee == b->calls[i].callee &&
                  a->calls[i].weight == b->calls[i].weight);
    for (uint32_t i = 0; i < a->probe_count; i++) {
        const struct probe *one = &a->probes[i], *other = &b->probes[i];
        ck_assert(one->il_offset == other->il_offset && one->kind == other->kind);
        ck_assert(one->other == other->other && one->count == other->count);
        for (uint32_t k = 0; one->values && k < one->count; k++)
            ck_assert_int_eq(one->values[k].number, other->values[k].number);
    }
}

static void assert_same(const npgo_profile *a, const npgo_profile *b)
{
    ck_assert_uint_eq(a->entries.count, b->entries.count);
    for (size_t i = 0; i < a->entries.count; i++)
        assert_same_entry(&a->entries.items[i], &b->entries.items[i]);
}

/* Through a file, as the stages of a fleet's merge are. */
static npgo_profile *rewritten(const npgo_profile *profile)
{
    AUTO(buffer_free) struct buffer file = {0};
    npgo_profile *copy = profile_new(profile->types);
    assert_ok(mibc_write(profile, &file));
    assert_ok(mibc_read(buffer_bytes(&file), "memory", copy));
    return copy;
}

static npgo_profile *merged(const npgo_profile *const *inputs, size_t count)
{
    AUTO(merger_free) struct merger merger = {0};
    AUTO_PTR(npgo_profile_free) npgo_profile *sum = profile_new(inputs[0]->types);
    for (size_t i = 0; i < count; i++)
        VEC_EACH (entry, &inputs[i]->entries)
            merge_entry(&merger, sum, entry);
    return rewritten(sum);
}

#define MERGED(...)                                                                                \
    merged((const npgo_profile *[]){__VA_ARGS__}, COUNT_OF(((const npgo_profile *[]){__VA_ARGS__})))

START_TEST(a_mibc_gives_the_profile_back)
{
    AUTO(world_close) struct world world = world_open(_i);
    AUTO_PTR(npgo_profile_free)
    npgo_profile *profile = random_profile(&world), *copy = rewritten(profile);
    assert_same(profile, copy);
}

START_TEST(merging_is_associative_and_one_input_is_unchanged)
{
    AUTO(world_close) struct world world = world_open(_i);
    AUTO_PTR(npgo_profile_free)
    npgo_profile *a = random_profile(&world), *b = random_profile(&world),
                 *c = random_profile(&world);
    AUTO_PTR(npgo_profile_free)
    npgo_profile *ab = MERGED(a, b), *bc = MERGED(b, c), *alone = MERGED(a);
    AUTO_PTR(npgo_profile_free)
    npgo_profile *left = MERGED(ab, c), *right = MERGED(a, bc), *all = MERGED(a, b, c);
    assert_same(left, all);
    assert_same(right, all);
    assert_same(alone, a);
}

static size_t slots_of(const struct profile_entry *entry)
{
    size_t slots = 0;
    for (uint32_t i = 0; entry && i < entry->probe_count; i++)
        slots += probe_has_handles(entry->probes[i].kind) ? entry->probes[i].count : 0;
    return slots;
}

START_TEST(merging_in_either_order_adds_weights_and_keeps_every_slot)
{
    AUTO(world_close) struct world world = world_open(_i);
    AUTO_PTR(npgo_profile_free)
    npgo_profile *a = random_profile(&world), *b = random_profile(&world);
    AUTO_PTR(npgo_profile_free) npgo_profile *ab = MERGED(a, b), *ba = MERGED(b, a);
    VEC_EACH (sum, &ab->entries) {
        const struct profile_entry *one = profile_find(a, sum->method),
                                   *other = profile_find(b, sum->method);
        const struct profile_entry *turned = profile_find(ba, sum->method);
        ck_assert_uint_eq(slots_of(sum), slots_of(one) + slots_of(other));
        ck_assert(sum->weight == turned->weight && sum->rank == turned->rank &&
                  sum->probe_count == turned->probe_count);
        if (!one || !other)
            continue;
        ck_assert(sum->weight == one->weight + other->weight &&
                  sum->osr == (one->osr || other->osr));
        ck_assert_uint_eq(sum->rank, one->rank && other->rank ? MIN_OF(one->rank, other->rank)
                                                              : one->rank + other->rank);
    }
}

START_TEST(an_aotprofile_gives_back_what_it_can_name)
{
    AUTO(world_close) struct world world = world_open(_i);
    AUTO_PTR(npgo_profile_free)
    npgo_profile *profile = random_profile(&world), *copy = profile_new(world.types);
    AUTO(buffer_free) struct buffer file = {0}, again = {0};
    size_t unnameable;
    AUTO_PTR(npgo_profile_free)
    npgo_profile *restated = mono_profile_as_aotprofile(profile, &unnameable);
    aotprofile_write(restated, &file);
    assert_ok(aotprofile_read(buffer_bytes(&file), copy));
    assert_same(restated, copy);
    aotprofile_write(copy, &again);
    ck_assert(again.size == file.size && memcmp(again.data, file.data, file.size) == 0);
}

START_TEST(a_file_that_is_cut_or_changed_anywhere_is_read_or_refused)
{
    AUTO(world_close) struct world world = world_open(_i);
    size_t unnameable;
    AUTO_PTR(npgo_profile_free)
    npgo_profile *profile = random_profile(&world),
                 *described = mono_profile_as_aotprofile(profile, &unnameable);
    AUTO(buffer_free) struct buffer file = {0};
    bool is_mibc = _i % 2;
    if (is_mibc)
        assert_ok(mibc_write(profile, &file));
    else
        aotprofile_write(described, &file);
    for (int round = 0; round < 50; round++) {
        size_t size = round % 2 ? file.size : 1 + pick(&world, (uint32_t)file.size - 1);
        AUTO_FREE uint8_t *changed = memcpy(mem_resize(NULL, 1, size), file.data, size);
        changed[pick(&world, (uint32_t)size)] ^= (uint8_t)(round % 2 * pick(&world, 256));
        AUTO_PTR(npgo_profile_free) npgo_profile *read = profile_new(NULL);
        struct bytes bytes = {changed, size};
        AUTO_PTR(npgo_error_free)
        npgo_error *error =
            is_mibc ? mibc_read(bytes, "memory", read) : aotprofile_read(bytes, read);
        /* Only a PE file's padding can be lost unnoticed. */
        ck_assert(error || size == file.size || read->entries.count == profile->entries.count);
    }
}

START_TEST(a_reflection_name_gives_the_type_back)
{
    AUTO(world_close) struct world world = world_open(_i);
    for (int round = 0; round < 50; round++) {
        const struct type *type = random_type(&world, 3);
        AUTO(buffer_free) struct buffer name = {0};
        reflection_spell(&name, type);
        ck_assert_msg(reflection_parse(world.types, buffer_string(&name)) == type, "%s",
                      buffer_string(&name));
    }
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_mibc_gives_the_profile_back, 0, SEEDS);
    tcase_add_loop_test(tests, merging_is_associative_and_one_input_is_unchanged, 0, SEEDS);
    tcase_add_loop_test(tests, merging_in_either_order_adds_weights_and_keeps_every_slot, 0, SEEDS);
    tcase_add_loop_test(tests, an_aotprofile_gives_back_what_it_can_name, 0, SEEDS);
    tcase_add_loop_test(tests, a_file_that_is_cut_or_changed_anywhere_is_read_or_refused, 0, SEEDS);
    tcase_add_loop_test(tests, a_reflection_name_gives_the_type_back, 0, SEEDS);
}
