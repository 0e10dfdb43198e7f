/* A profile as JSON, one method a line, and its statistics. */
#include "base/json.h"
#include "base/output.h"
#include "base/text.h"
#include "profile/method_list.h"
#include "types/spell.h"

#include <inttypes.h>

struct kinds_seen {
    bool block_int, block_long, edge_int, edge_long, types, methods, values;
};

static struct kinds_seen kinds_of(const struct profile_entry *entry)
{
    struct kinds_seen seen = {0};
    for (uint32_t i = 0; i < entry->probe_count; i++) {
        int32_t kind = entry->probes[i].kind;
        seen.block_int |= kind == PROBE_BLOCK_INT;
        seen.block_long |= kind == PROBE_BLOCK_LONG;
        seen.edge_int |= kind == PROBE_EDGE_INT;
        seen.edge_long |= kind == PROBE_EDGE_LONG;
        seen.types |= kind == PROBE_TYPE_HISTOGRAM || kind == PROBE_LIKELY_TYPE;
        seen.methods |= kind == PROBE_METHOD_HISTOGRAM || kind == PROBE_LIKELY_METHOD;
        seen.values |= kind == PROBE_VALUE_HISTOGRAM;
    }
    return seen;
}

static const char *setting_or_empty(const npgo_profile *profile, const char *key)
{
    const char *value = profile_get(profile, key);
    return value ? value : "";
}

struct npgo_profile_statistics npgo_profile_statistics(const npgo_profile *profile)
{
    struct npgo_profile_statistics totals = {
        setting_or_empty(profile, CONFIG_RUNTIME), setting_or_empty(profile, CONFIG_OS),
        setting_or_empty(profile, CONFIG_ARCH), profile->entries.count};
    VEC_EACH (entry, &profile->entries) {
        profile_prefetch_after(profile, entry);
        totals.generic_instances += entry->method != entry->method->definition;
        totals.with_counts += entry->probe_count != 0;
        struct kinds_seen seen = kinds_of(entry);
        totals.with_block_counts_32 += seen.block_int;
        totals.with_block_counts_64 += seen.block_long;
        totals.with_edge_counts_32 += seen.edge_int;
        totals.with_edge_counts_64 += seen.edge_long;
        totals.with_type_histograms += seen.types;
        totals.with_method_histograms += seen.methods;
        totals.with_value_histograms += seen.values;
        totals.with_weight += entry->weight != 0;
        totals.with_call_weights += entry->call_count != 0;
        totals.with_rank += entry->rank != 0;
        totals.replaced_in_loop += entry->osr;
    }
    return totals;
}

static void add_method(cJSON *object, const char *key, const struct method *method,
                       enum spelling spelling)
{
    AUTO(buffer_free) struct buffer text = {0};
    method_spell(&text, method, spelling);
    cJSON_AddStringToObject(object, key, buffer_string(&text));
}

static cJSON *value_json(int32_t kind, const union probe_value *value)
{
    AUTO_FREE char *text = NULL;
    if (!probe_has_handles(kind))
        text = str_format("%" PRId64, value->number);
    else if (!probe_value_is_named(*value))
        text = str_copy(value->number ? "unknown" : "null");
    else
        text = probe_data(kind) == PROBE_DATA_TYPE ? type_text(value->type)
                                                   : method_text(value->method);
    return cJSON_CreateString(text);
}

static void add_probe(cJSON *object, const struct probe *probe)
{
    AUTO_FREE char *number = str_format("%d", probe->kind);
    const char *name = probe_kind_name(probe->kind);
    json_add_i64(object, "ILOffset", probe->il_offset);
    cJSON_AddStringToObject(object, "InstrumentationKind", name ? name : number);
    json_add_i64(object, "Other", probe->other);
    if (!probe->values)
        return;
    if (probe->count == 1 && !probe_has_handles(probe->kind)) {
        json_add_i64(object, "Data", probe->values[0].number);
    } else if (probe->count == 1) {
        cJSON_AddItemToObject(object, "Data", value_json(probe->kind, &probe->values[0]));
    } else {
        cJSON *values = cJSON_AddArrayToObject(object, "Data");
        for (uint32_t i = 0; i < probe->count; i++)
            cJSON_AddItemToArray(values, value_json(probe->kind, &probe->values[i]));
    }
}

static void print_entry(FILE *stream, const struct profile_entry *entry)
{
    AUTO_PTR(cJSON_Delete) cJSON *object = cJSON_CreateObject();
    AUTO(buffer_free) struct buffer assembly = {0};
    const char *name = assembly_name(type_assembly(entry->method->owner));
    text_from_utf8(&assembly, bytes_of(name));
    add_method(object, "Method", entry->method, SPELL_SHORT);
    cJSON_AddStringToObject(object, "Assembly", buffer_string(&assembly));
    add_method(object, "Identity", entry->method, SPELL_EXACT);
    if (entry->rank)
        json_add_u64(object, "FirstUseRank", entry->rank);
    if (entry->osr)
        cJSON_AddTrueToObject(object, "ReplacedInLoop");
    if (entry->body_hash)
        json_add_u64(object, "BodyHash", entry->body_hash);
    if (entry->weight != 0)
        cJSON_AddNumberToObject(object, "ExclusiveWeight", entry->weight);
    cJSON *calls = entry->call_count ? cJSON_AddArrayToObject(object, "CallWeights") : NULL;
    for (uint32_t i = 0; i < entry->call_count; i++) {
        cJSON *call = json_append_object(calls);
        add_method(call, "Method", entry->calls[i].callee, SPELL_SHORT);
        json_add_i64(call, "Weight", entry->calls[i].weight);
    }
    cJSON *probes =
        entry->probe_count ? cJSON_AddArrayToObject(object, "InstrumentationData") : NULL;
    for (uint32_t i = 0; i < entry->probe_count; i++)
        add_probe(json_append_object(probes), &entry->probes[i]);
    json_print_record(stream, object);
}

static void print_profile(FILE *stream, const npgo_profile *profile)
{
    AUTO_PTR(cJSON_Delete) cJSON *config = cJSON_CreateObject();
    VEC_EACH (setting, &profile->config)
        cJSON_AddStringToObject(config, setting->key, setting->value);
    fputs("{\n  \"Config\": ", stream);
    json_print_record(stream, config);
    fputs(",\n  \"Methods\": [", stream);
    VEC_EACH (entry, &profile->entries) {
        fputs(entry == profile->entries.items ? "\n    " : ",\n    ", stream);
        print_entry(stream, entry);
    }
    fputs("\n  ]\n}\n", stream);
}

npgo_error *npgo_profile_dump(const npgo_profile *profile, const char *path,
                              enum npgo_dump_format format, const struct npgo_log *log)
{
    AUTO(output_close) struct output output = {0};
    TRY(output_open(&output, path));
    if (format == NPGO_DUMP_METHOD_LIST)
        TRY(method_list_print(output.stream, profile, log));
    else
        print_profile(output.stream, profile);
    return output_commit(&output);
}
