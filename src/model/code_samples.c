/* Puts the kernel's samples down to the IL that they fell in, by the JIT's maps of its code. */
#include "model/process.h"

/* In place of an IL offset, a map has -1 for nothing, -2 for the prolog and -3 for an epilog. */
#define PROLOG ((uint32_t)-2)
#define FIRST_MARK ((uint32_t)-3)

/* A map follows the load of its body, but in the closing rundown it comes first. */
void on_il_map(struct process *process, const struct event_note *event, struct cursor *payload)
{
    struct sampling *sampling = &process->sampling;
    uint64_t record = map_get(&process->method_handles, cursor_u64(payload));
    cursor_skip(payload, sizeof(uint64_t)); /* the version of its IL */
    bool is_cold = cursor_u8(payload);
    uint16_t count = cursor_u16(payload);
    struct cursor il_offsets = cursor_split(payload, count * sizeof(uint32_t));
    struct cursor native_offsets = cursor_split(payload, count * sizeof(uint32_t));
    if (!cursor_ok(payload) || !record || is_cold)
        return;
    bool follows = event->head.known == EVENT_MethodILToNativeMap;
    vec_push(&sampling->il_maps,
             (struct il_map){follows ? process->methods.items[record - 1].latest_address : 0,
                             (uint32_t)record, sampling->il_map_entries.count, count});
    while (count--) {
        struct il_map_entry entry = {cursor_u32(&native_offsets)};
        entry.il_offset = cursor_u32(&il_offsets);
        vec_push(&sampling->il_map_entries, entry);
    }
}

void process_place_il_map(struct process *process, uint32_t record, uint64_t address)
{
    process->methods.items[record - 1].latest_address = address;
    __auto_type maps = &process->sampling.il_maps;
    if (maps->count && !vec_last(maps)->address && vec_last(maps)->method == record)
        vec_last(maps)->address = address;
}

static int by_native_offset(const void *left, const void *right)
{
    const struct il_map_entry *a = left, *b = right;
    return ORDER_OF(a->native_offset, b->native_offset);
}

static int by_il_offset(const void *left, const void *right)
{
    const struct code_samples *a = left, *b = right;
    return ORDER_OF(a->il_offset, b->il_offset);
}

static int by_body_and_address(const void *left, const void *right)
{
    const struct site *a = left, *b = right;
    return a->body != b->body ? ORDER_OF(a->body, b->body) : ORDER_OF(a->address, b->address);
}

/* The sites are the body's, by address. */
static void add_body(struct process *process, const struct il_map *map, const struct site *site,
                     const struct site *end)
{
    uint32_t body = site->body;
    const struct compilation *code = &process->run->compilations.items[body - 1];
    struct il_map_entry *entries = &process->sampling.il_map_entries.items[map->first];
    sort_items(entries, map->count, sizeof *entries, by_native_offset);
    AUTO_VEC VEC(struct code_samples) parts = {0};
    for (size_t i = 0; i < map->count && entries[i].native_offset < code->size; i++) {
        uint32_t limit =
            i + 1 < map->count ? MIN_OF(entries[i + 1].native_offset, code->size) : code->size;
        struct code_samples part = {code->method, body, entries[i].il_offset,
                                    limit - entries[i].native_offset};
        for (; site < end && site->address - code->address < limit; site++)
            part.count += site->running;
        /* An OSR body is not entered at the method's start. */
        if (part.il_offset == PROLOG && code->tier != TIER_1_OSR)
            part.il_offset = 0;
        if (part.size && part.il_offset < FIRST_MARK)
            vec_push(&parts, part);
    }
    vec_sort(&parts, by_il_offset);
    __auto_type rows = &process->run->activity.code_samples;
    VEC_EACH (part, &parts) {
        if (part == parts.items || part->il_offset != part[-1].il_offset)
            vec_push(rows, (struct code_samples){part->method, body, part->il_offset});
        vec_last(rows)->size += part->size;
        vec_last(rows)->count += part->count;
    }
}

/* An address may be used again for another method. */
static uint64_t key_of(uint32_t method, uint64_t address)
{
    return address ^ (uint64_t)hash_u64(method) << 32;
}

void process_link_code_samples(struct process *process)
{
    struct sampling *sampling = &process->sampling;
    if (!sampling->il_maps.count)
        return;
    AUTO(map_free) struct map maps = {0};
    VEC_EACH (map, &sampling->il_maps) {
        uint64_t *first =
            map_slot(&maps, key_of(process->methods.items[map->method - 1].linked, map->address));
        *first = *first ? *first : (uintptr_t)map;
    }
    AUTO_VEC VEC(struct site) sampled = {0};
    VEC_EACH (site, &sampling->sites)
        if (site->body && site->running)
            vec_push(&sampled, *site);
    vec_sort(&sampled, by_body_and_address);
    for (size_t first = 0, end = 0; first < sampled.count; first = end) {
        uint32_t body = sampled.items[first].body;
        while (end < sampled.count && sampled.items[end].body == body)
            end++;
        const struct compilation *code = &process->run->compilations.items[body - 1];
        uint64_t map = map_get(&maps, key_of(code->method, code->address));
        if (map)
            add_body(process, (const struct il_map *)map, &sampled.items[first],
                     sampled.items + end);
    }
}
