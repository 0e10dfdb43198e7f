/* Instrumentation data. A method's may come in several chunks; joined, it is a list of elements in
 * which every number is the difference from the last one of its sort. */
#include "model/process.h"

enum {
    LAST_CHUNK = 31, /* a bit */
    MOST_JOINED_SIZE = 16 << 20,
    LAST_UNKNOWN_HANDLE = 33,
    FOUR_BYTES_FOLLOW = 0xC0,
    EIGHT_BYTES_FOLLOW = 0xC1,
};

/* One or two bytes with the sign in the lowest bit, or a marker and a whole big-endian number. */
static inline uint64_t read_number(struct cursor *in)
{
    uint64_t first = cursor_u8(in);
    if (first < 0x80)
        return (first >> 1) - (first & 1 ? 0x40 : 0);
    if (first < FOUR_BYTES_FOLLOW) {
        uint64_t both = (first & 0x3F) << 8 | cursor_u8(in);
        return (both >> 1) - (both & 1 ? 0x2000 : 0);
    }
    if (first == FOUR_BYTES_FOLLOW)
        return (uint64_t)(int32_t)__builtin_bswap32(cursor_u32(in));
    if (first != EIGHT_BYTES_FOLLOW)
        cursor_fail(in);
    return __builtin_bswap64(cursor_u64(in));
}

static int32_t advance(struct cursor *in, bool is_stated, int32_t last)
{
    return is_stated ? (int32_t)((uint64_t)last + read_number(in)) : last;
}

/* Until linking, a type is a snapshot and a method is a record. */
static int64_t slot_of(struct process *process, enum probe_data data, uint64_t handle)
{
    if (handle <= LAST_UNKNOWN_HANDLE)
        return handle ? UNNAMED_SLOT : 0;
    if ((int64_t)handle == (int32_t)handle) /* a 32-bit runtime extends the sign */
        handle = (uint32_t)handle;
    uint64_t id = data == PROBE_DATA_TYPE ? process_type(process, handle)
                                          : map_get(&process->method_handles, handle);
    return id ? (int64_t)id : UNNAMED_SLOT;
}

static void read_values(struct process *process, struct cursor *in, const struct model_probe *probe,
                        uint64_t *running)
{
    enum probe_data data = probe_data(probe->kind);
    running += data == PROBE_DATA_INT ? PROBE_DATA_LONG : data; /* both widths share one */
    struct counts *counts = &process->run->counts;
    uint32_t count = model_probe_value_count(probe);
    vec_reserve(&counts->values, counts->values.count + count);
    int64_t value = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t difference = read_number(in);
        *running += difference;
        if (probe_has_handles(probe->kind))
            value = difference || !i ? slot_of(process, data, *running) : value;
        else
            value = data == PROBE_DATA_INT ? (uint32_t)*running : (int64_t)*running;
        counts->values.items[counts->values.count++] = value;
    }
}

static bool read_elements(struct process *process, struct cursor *in, uint32_t method)
{
    struct counts *counts = &process->run->counts;
    struct model_probe probe = {method,
                                counts->probes.count ? vec_last(&counts->probes)->set + 1 : 1};
    uint64_t running[PROBE_DATA_METHOD + 1] = {0};
    for (;;) {
        uint64_t fields = read_number(in);
        probe.il_offset = advance(in, fields & FIELD_IL_OFFSET, probe.il_offset);
        probe.kind = advance(in, fields & FIELD_KIND, probe.kind);
        probe.count = (uint32_t)advance(in, fields & FIELD_COUNT, (int32_t)probe.count);
        probe.other = advance(in, fields & FIELD_OTHER, probe.other);
        if (!cursor_ok(in) || !probe.kind)
            return cursor_ok(in);
        if (probe.count > MOST_PROBE_VALUES || probe_data(probe.kind) > PROBE_DATA_METHOD)
            return false;
        probe.first_value = counts->values.count;
        vec_push(&counts->probes, probe);
        read_values(process, in, &probe, running);
    }
}

bool process_add_counts(struct process *process, const struct counts_note *note)
{
    uint32_t method = process_method(process, &note->method), chunk = note->chunk;
    struct bytes data = note_tail(&note->method.head, note->data);
    struct joined_counts *joined = &process->joined_counts;
    uint32_t index = chunk & ~(1U << LAST_CHUNK);
    if (!index) {
        joined->method = method;
        joined->chunks = joined->data.size = 0;
    }
    /* A gap means lost events, which are reported as such. */
    if (joined->method != method || joined->chunks != index)
        return true;
    if (joined->data.size + data.size > MOST_JOINED_SIZE)
        return false;
    buffer_append(&joined->data, data.data, data.size);
    joined->chunks++;
    if (!(chunk >> LAST_CHUNK))
        return true;
    joined->method = 0;

    struct counts *counts = &process->run->counts;
    size_t probes = counts->probes.count, values = counts->values.count;
    struct cursor in = cursor_over(buffer_bytes(&joined->data), 0);
    if (read_elements(process, &in, method))
        return true;
    counts->probes.count = probes;
    counts->values.count = values;
    return false;
}

void process_link_counts(struct process *process)
{
    struct counts *counts = &process->run->counts;
    VEC_EACH (probe, &counts->probes) {
        probe->method = process->methods.items[probe->method - 1].linked;
        for (uint32_t i = 0; probe_has_handles(probe->kind) && i < probe->count; i++) {
            int64_t *slot = &counts->values.items[probe->first_value + i];
            if (*slot <= 0)
                continue;
            uint32_t id = probe_data(probe->kind) == PROBE_DATA_TYPE
                              ? process->linked_types.items[*slot - 1]
                              : process->methods.items[*slot - 1].linked;
            *slot = id ? (int64_t)id : UNNAMED_SLOT;
        }
    }
}
