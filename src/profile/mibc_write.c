/* Every entry gets a group method of its own. The managed reader, in crossgen2 and ILC, drops the
 * entry that follows one it cannot resolve, but never across groups; and the file then keeps the
 * profile's order. */
#include "profile/mibc.h"
#include "profile/mono.h"
#include "types/emit.h"

/* A runtime that loads the file as an assembly allows a type only so many methods. */
enum { GROUPS_PER_TYPE = 1000, MAX_STACK = 8 };

enum record { WEIGHT, CALLS, PROBES, PROBES_END, RANK, OSR, BODY_HASH, RECORD_COUNT };

struct writer {
    struct metadata_builder builder;
    struct emitter emitter;
    struct buffer code;
    uint32_t record_names[RECORD_COUNT], method_names[GROUPS_PER_TYPE], void_signature;
    assembly_vec group;
    struct interner groups;
    u32_vec group_names; /* by id in `groups`, less one */
};

static void writer_free(struct writer *writer)
{
    metadata_builder_free(&writer->builder);
    emitter_free(&writer->emitter);
    buffer_free(&writer->code);
    vec_free(&writer->group);
    interner_free(&writer->groups);
    vec_free(&writer->group_names);
}

static void add_to_group(assembly_vec *group, const struct assembly *assembly)
{
    VEC_EACH (known, group)
        if (*known == assembly)
            return;
    vec_push(group, assembly);
    for (size_t i = group->count - 1;
         i > 1 && strcmp(assembly_name(assembly), assembly_name(group->items[i - 1])) < 0; i--) {
        group->items[i] = group->items[i - 1];
        group->items[i - 1] = assembly;
    }
}

static void add_definers(assembly_vec *group, const struct type_list *arguments)
{
    for (uint32_t i = 0; i < arguments->count; i++) {
        const struct type *type = arguments->items[i];
        while (type->kind == TYPE_VECTOR || type->kind == TYPE_ARRAY ||
               type->kind == TYPE_POINTER || type->kind == TYPE_BYREF)
            type = type->element;
        bool belongs_everywhere =
            type == type_canon(type->system) || (type->primitive && type_is_value(type));
        if (type_definition(type)->kind == TYPE_NAMED && !belongs_everywhere)
            add_to_group(group, type_assembly(type));
        if (type->kind == TYPE_INSTANCE)
            add_definers(group, type->arguments);
    }
}

void mibc_group_of(const struct method *method, assembly_vec *group)
{
    group->count = 0;
    add_to_group(group, type_assembly(method->owner));
    add_definers(group, type_arguments(method->owner));
    add_definers(group, method->arguments);
}

static uint32_t group_name(struct writer *writer, const struct method *method)
{
    mibc_group_of(method, &writer->group);
    uint32_t id = interner_add(&writer->groups, (const void *)writer->group.items,
                               writer->group.count * sizeof(void *));
    if (id > writer->group_names.count) {
        AUTO(buffer_free) struct buffer name = {0};
        VEC_EACH (assembly, &writer->group)
            buffer_format(&name, "%s;", assembly_name(*assembly));
        vec_push(&writer->group_names, builder_user_string(&writer->builder, buffer_string(&name)));
    }
    return writer->group_names.items[id - 1];
}

/* Instrumentation data is most of a profile, so these two write to room that was made beforehand.
 * Each returns where it ended. */
enum { LONGEST_INSTRUCTION = 1 + sizeof(int64_t) };

static inline uint8_t *put(uint8_t *at, unsigned opcode, int64_t operand, size_t operand_size)
{
    *at = (uint8_t)opcode;
    memcpy(at + 1, &operand, sizeof operand);
    return at + 1 + operand_size;
}

static inline uint8_t *put_integer(uint8_t *at, int64_t value)
{
    if (value >= -1 && value <= MIBC_LDC_I4_8 - MIBC_LDC_I4_0)
        return put(at, (unsigned)(MIBC_LDC_I4_0 + value), 0, 0);
    if (value == (int8_t)value)
        return put(at, MIBC_LDC_I4_S, value, sizeof(int8_t));
    if (value == (int32_t)value)
        return put(at, MIBC_LDC_I4, value, sizeof(int32_t));
    return put(at, MIBC_LDC_I8, value, sizeof(int64_t));
}

static uint8_t *make_room(struct buffer *code, size_t instructions)
{
    return buffer_extend(code, instructions * LONGEST_INSTRUCTION);
}

static void end_at(struct buffer *code, const uint8_t *end)
{
    code->size = (size_t)(end - code->data);
}

static void write_token(struct buffer *code, enum mibc_opcode opcode, uint32_t token)
{
    end_at(code, put(make_room(code, 1), opcode, token, sizeof token));
}

static void write_integer(struct buffer *code, int64_t value)
{
    end_at(code, put_integer(make_room(code, 1), value));
}

/* Outside instrumentation data, an ldc.i8 derails the managed reader. */
static void write_narrow(struct buffer *code, int64_t value)
{
    write_integer(code, MAX_OF(MIN_OF(value, INT32_MAX), INT32_MIN));
}

static void write_weight(struct buffer *code, double weight)
{
    if (weight >= 0 && weight <= INT32_MAX && weight == (int32_t)weight) {
        write_integer(code, (int32_t)weight);
        return;
    }
    buffer_u8(code, MIBC_LDC_R8);
    buffer_append(code, &weight, sizeof weight);
}

static struct buffer *begin_record(struct writer *writer, enum record record)
{
    static const char *const NAMES[] = {RECORD_WEIGHT,     RECORD_CALLS, RECORD_PROBES,
                                        RECORD_PROBES_END, RECORD_RANK,  RECORD_OSR,
                                        RECORD_BODY_HASH};
    if (!writer->record_names[record])
        writer->record_names[record] = builder_user_string(&writer->builder, NAMES[record]);
    write_token(&writer->code, MIBC_LDSTR, writer->record_names[record]);
    return &writer->code;
}

static void write_probe(struct writer *writer, const struct probe *probe)
{
    const int64_t fields[] = {ALL_PROBE_FIELDS, probe->il_offset, probe->kind, probe->count,
                              probe->other};
    enum probe_data data = probe_data(probe->kind);
    uint32_t count = data == PROBE_DATA_NONE ? 0 : probe->count;
    bool has_handles = probe_has_handles(probe->kind);
    uint8_t *at = make_room(&writer->code, COUNT_OF(fields) + count);
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        at = put_integer(at, fields[i]);
    for (uint32_t i = 0, token = 0; i < count; i++) {
        union probe_value value = probe->values[i];
        if (!has_handles || !probe_value_is_named(value)) {
            at = put_integer(at, has_handles ? probe_value_unnamed_number(value) : value.number);
            continue;
        }
        if (!i || value.number != probe->values[i - 1].number)
            token = data == PROBE_DATA_TYPE ? emit_type(&writer->emitter, value.type)
                                            : emit_method(&writer->emitter, value.method);
        at = put(at, MIBC_LDTOKEN, token, sizeof token);
    }
    end_at(&writer->code, at);
}

static void write_entry(struct writer *writer, const struct profile_entry *entry)
{
    struct buffer *code = &writer->code;
    write_token(code, MIBC_LDTOKEN, emit_method(&writer->emitter, entry->method));
    if (entry->weight != 0)
        write_weight(begin_record(writer, WEIGHT), entry->weight);
    if (entry->call_count)
        write_narrow(begin_record(writer, CALLS), entry->call_count);
    for (uint32_t i = 0; i < entry->call_count; i++) {
        write_token(code, MIBC_LDTOKEN, emit_method(&writer->emitter, entry->calls[i].callee));
        write_narrow(code, entry->calls[i].weight);
    }
    if (entry->probe_count) {
        begin_record(writer, PROBES);
        for (uint32_t i = 0; i < entry->probe_count; i++)
            write_probe(writer, &entry->probes[i]);
        begin_record(writer, PROBES_END);
    }
    if (entry->probe_count && entry->body_hash)
        write_narrow(begin_record(writer, BODY_HASH), entry->body_hash);
    if (entry->rank)
        write_narrow(begin_record(writer, RANK), entry->rank);
    if (entry->osr)
        write_narrow(begin_record(writer, OSR), true);
    buffer_u8(code, MIBC_POP); /* and no `ret`, on which Mono asserts */
}

/* Takes its body from `code`, which it empties. */
static uint32_t add_method(struct writer *writer, uint32_t name)
{
    struct method_def_row row = {.flags = ACCESS_PUBLIC | METHOD_ATTR_STATIC,
                                 .name = name,
                                 .signature = writer->void_signature,
                                 .param_list = token_of(TABLE_PARAM, 1)};
    row.rva = builder_body(&writer->builder, buffer_bytes(&writer->code), MAX_STACK, 0);
    writer->code.size = 0;
    return builder_add_method_def(&writer->builder, row);
}

static void add_config(struct writer *writer, const npgo_profile *profile)
{
    VEC_EACH (setting, &profile->config) {
        if (!*setting->key || !*setting->value) /* an empty string crashes Mono's compiler */
            continue;
        write_token(&writer->code, MIBC_LDSTR, builder_user_string(&writer->builder, setting->key));
        write_token(&writer->code, MIBC_LDSTR,
                    builder_user_string(&writer->builder, setting->value));
        buffer_u8(&writer->code, MIBC_POP);
        buffer_u8(&writer->code, MIBC_POP);
    }
    buffer_u8(&writer->code, MIBC_RET);
    add_method(writer, builder_string(&writer->builder, MIBC_CONFIG));
}

static uint32_t numbered_name(struct writer *writer, const char *stem, size_t number)
{
    AUTO_FREE char *name = str_format("%s%zu", stem, number);
    return builder_string(&writer->builder, name);
}

static void add_groups(struct writer *writer, const npgo_profile *profile)
{
    struct metadata_builder *builder = &writer->builder;
    const struct type *object = type_primitive(profile->types, ELEMENT_OBJECT);
    size_t i = 0;
    VEC_EACH (entry, &profile->entries) {
        profile_prefetch_after(profile, entry);
        if (method_is_described(entry->method))
            continue;
        if (i % GROUPS_PER_TYPE == 0) {
            struct type_def_row type = {TYPE_ATTR_PUBLIC | TYPE_ATTR_ABSTRACT | TYPE_ATTR_SEALED};
            type.name = numbered_name(writer, "Groups", i / GROUPS_PER_TYPE);
            type.extends = emit_type(&writer->emitter, object);
            type.field_list = token_of(TABLE_FIELD, 1);
            type.method_list =
                token_of(TABLE_METHOD_DEF, builder->row_counts[TABLE_METHOD_DEF] + 1);
            builder_add_type_def(builder, type);
        }
        if (i < GROUPS_PER_TYPE)
            writer->method_names[i] = numbered_name(writer, "Group", i);
        write_entry(writer, entry);
        add_method(writer, writer->method_names[i++ % GROUPS_PER_TYPE]);
    }
}

/* The dictionary belongs to <Module>, whose methods come first, so it refers to rows that are not
 * added yet.
 */
static void add_dictionary(struct writer *writer, const npgo_profile *profile)
{
    uint32_t group = token_of(TABLE_METHOD_DEF, writer->builder.row_counts[TABLE_METHOD_DEF] + 2);
    VEC_EACH (entry, &profile->entries) {
        if (method_is_described(entry->method))
            continue;
        write_token(&writer->code, MIBC_LDSTR, group_name(writer, entry->method));
        write_token(&writer->code, MIBC_LDTOKEN, group++);
        buffer_u8(&writer->code, MIBC_POP);
    }
    add_method(writer, builder_string(&writer->builder, MIBC_DICTIONARY));
}

npgo_error *mibc_write(const npgo_profile *profile, struct buffer *out)
{
    static const uint8_t VOID_SIGNATURE[] = {SIGNATURE_DEFAULT, 0, ELEMENT_VOID};
    AUTO(writer_free) struct writer writer = {0};
    writer.emitter.builder = &writer.builder;
    builder_begin_assembly(&writer.builder, "netpgo.mibc", NULL);
    writer.void_signature =
        builder_blob(&writer.builder, (struct bytes){VOID_SIGNATURE, sizeof VOID_SIGNATURE});
    if (profile->config.count)
        add_config(&writer, profile);
    add_dictionary(&writer, profile);
    add_groups(&writer, profile);
    return builder_write_pe(&writer.builder, out);
}
