/* A lone number is kept with its probe. Of a histogram, only the slots that are filled are kept. */
#include "store/counts.h"

#include "store/batch.h"

static const char PROBES[] = "probes (run_id, position, method_id, set_number, il_offset, "
                             "kind_number, other, slots, count?, kind$)";
static const char SLOTS[] =
    "probe_slots (run_id, position, slot, slot_bits, slots, type_id?, method_id?, value?)";

enum { SLOTS_PER_ROW = 32 };

static bool is_lone_number(const struct model_probe *probe)
{
    return model_probe_value_count(probe) == 1 && !probe_has_handles(probe->kind);
}

/* Empties the first slot and those within reach that are like it, and returns a bit for each. */
static uint32_t take_alike(int64_t *slots, uint32_t count)
{
    int64_t value = slots[0];
    uint32_t bits = 0;
    for (uint32_t i = 0; i < MIN_OF(count, SLOTS_PER_ROW); i++)
        if (slots[i] == value) {
            bits |= 1U << i;
            slots[i] = 0;
        }
    return bits;
}

static void save_slots(struct catalog_writer *writer, struct batch *rows, int64_t run_id,
                       const struct counts *counts, const struct model_probe *probe)
{
    enum probe_data data = probe_data(probe->kind);
    uint32_t count = model_probe_value_count(probe);
    int64_t left[MOST_PROBE_VALUES];
    for (uint32_t slot = 0; slot < count; slot++)
        left[slot] = counts->values.items[probe->first_value + slot];
    for (uint32_t slot = 0; slot < count; slot++) {
        int64_t value = left[slot];
        if (!value)
            continue;
        uint32_t id = value > 0 ? (uint32_t)value : 0, bits = take_alike(&left[slot], count - slot);
        int64_t type = data == PROBE_DATA_TYPE ? catalog_save_type(writer, id) : 0;
        int64_t method = data == PROBE_DATA_METHOD ? catalog_save_method(writer, id) : 0;
        BATCH_ADD(rows, run_id, probe - counts->probes.items + 1, slot, bits,
                  __builtin_popcount(bits), batch_unless(type, 0), batch_unless(method, 0),
                  probe_has_handles(probe->kind) ? BATCH_NULL : value);
    }
}

void counts_save(struct catalog_writer *writer, int64_t run_id, const struct counts *counts)
{
    AUTO(batch_close) struct batch rows = batch_open(writer->store, PROBES);
    AUTO(batch_close) struct batch slot_rows = batch_open(writer->store, SLOTS);
    VEC_EACH (probe, &counts->probes) {
        BATCH_ADD(&rows, run_id, probe - counts->probes.items + 1,
                  catalog_save_method(writer, probe->method), probe->set, probe->il_offset,
                  probe->kind, probe->other, probe->count,
                  is_lone_number(probe) ? counts->values.items[probe->first_value] : BATCH_NULL,
                  batch_text(probe_kind_name(probe->kind)));
        if (!is_lone_number(probe))
            save_slots(writer, &slot_rows, run_id, counts, probe);
    }
}

static void load_slots(struct loader *loader, int64_t run_id, struct counts *counts,
                       const struct map *positions)
{
    AUTO(statement_free)
    struct statement row = loader_select(
        loader,
        "SELECT position, slot, slot_bits, type_id, method_id, value FROM probe_slots "
        "WHERE run_id = ?",
        run_id);
    while (statement_next(&row)) {
        uint64_t number = map_get(positions, (uint64_t)column_integer(&row));
        uint64_t slot = (uint64_t)column_integer(&row);
        uint32_t bits = (uint32_t)column_integer(&row);
        uint32_t type = column_reference(&row, &loader->catalog.types);
        uint32_t method = column_reference(&row, &loader->catalog.methods);
        int64_t value = column_integer(&row);
        const struct model_probe *probe = number ? &counts->probes.items[number - 1] : NULL;
        if (!probe)
            continue;
        uint32_t id = probe_data(probe->kind) == PROBE_DATA_TYPE ? type : method;
        if (probe_has_handles(probe->kind))
            value = id ? (int64_t)id : UNNAMED_SLOT;
        for (; bits && slot < model_probe_value_count(probe); bits >>= 1, slot++)
            if (bits & 1)
                counts->values.items[probe->first_value + slot] = value;
    }
}

void counts_load(struct loader *loader, int64_t run_id, struct counts *counts)
{
    AUTO(map_free) struct map positions = {0};
    AUTO(statement_free)
    struct statement row = loader_select(
        loader,
        "SELECT position, method_id, set_number, il_offset, kind_number, other, slots, count "
        "FROM probes WHERE run_id = ? ORDER BY position",
        run_id);
    while (statement_next(&row)) {
        uint64_t position = (uint64_t)column_integer(&row);
        struct model_probe probe = {column_reference(&row, &loader->catalog.methods),
                                    .first_value = counts->values.count};
        probe.set = (uint32_t)column_integer(&row);
        probe.il_offset = (int32_t)column_integer(&row);
        probe.kind = (int32_t)column_integer(&row);
        probe.other = (int32_t)column_integer(&row);
        probe.count = (uint32_t)column_integer(&row);
        int64_t count = column_integer(&row);
        if (!probe.method || probe.count > MOST_PROBE_VALUES)
            continue;
        vec_push(&counts->probes, probe);
        vec_resize(&counts->values, counts->values.count + model_probe_value_count(&probe));
        if (is_lone_number(&probe))
            *vec_last(&counts->values) = count;
        *map_slot(&positions, position) = counts->probes.count;
    }
    load_slots(loader, run_id, counts, &positions);
}
