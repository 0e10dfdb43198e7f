/* The IL is read one instruction ahead: `next` is the one that a rule looks at before taking it. A
 * rule that meets what it does not expect fails the cursor, which ends every loop. */
#include "base/pool.h"
#include "base/text.h"
#include "metadata/body.h"
#include "profile/mibc.h"
#include "types/resolve.h"

#include <math.h>

enum { MOST_SETTINGS = 1000, ROWS_AT_ONCE = 128 };

enum operand { END, INTEGER, REAL, STRING, TOKEN, POP };

struct instruction {
    enum operand kind;
    union {
        int64_t integer; /* or token */
        double real;
    };
};

struct stream {
    struct cursor in;
    struct instruction next;
};

struct reader {
    npgo_profile *profile;
    const struct metadata *file;
    const struct assembly *scope;
    size_t code_left; /* bodies may overlap, so the file's size is what bounds the work */
    struct buffer text;
    VEC(struct probe) probes;
    struct map callees;
};

static void reader_free(struct reader *reader)
{
    buffer_free(&reader->text);
    vec_free(&reader->probes);
    map_free(&reader->callees);
}

static struct instruction decode(struct cursor *in)
{
    uint8_t opcode = MIBC_NOP;
    while (cursor_left(in) && (opcode == MIBC_NOP || opcode == MIBC_RET))
        opcode = cursor_u8(in);
    if (opcode >= MIBC_LDC_I4_M1 && opcode <= MIBC_LDC_I4_8)
        return (struct instruction){INTEGER, .integer = opcode - MIBC_LDC_I4_0};
    switch (opcode) {
    case MIBC_LDC_I4_S:
        return (struct instruction){INTEGER, .integer = (int8_t)cursor_u8(in)};
    case MIBC_LDC_I4:
        return (struct instruction){INTEGER, .integer = (int32_t)cursor_u32(in)};
    case MIBC_LDC_I8:
        return (struct instruction){INTEGER, .integer = (int64_t)cursor_u64(in)};
    case MIBC_LDC_R4:
        return (struct instruction){REAL, .real = cursor_f32(in)};
    case MIBC_LDC_R8:
        return (struct instruction){REAL, .real = cursor_f64(in)};
    case MIBC_LDSTR:
        return (struct instruction){STRING, .integer = cursor_u32(in)};
    case MIBC_LDTOKEN:
        return (struct instruction){TOKEN, .integer = cursor_u32(in)};
    case MIBC_POP:
        return (struct instruction){POP};
    default:
        if (opcode != MIBC_NOP && opcode != MIBC_RET)
            cursor_fail(in);
        return (struct instruction){END};
    }
}

static void reject(struct stream *stream)
{
    cursor_fail(&stream->in);
    stream->next.kind = END;
}

static int64_t take(struct stream *stream, enum operand kind)
{
    int64_t value = stream->next.kind == kind ? stream->next.integer : 0;
    if (stream->next.kind == kind)
        stream->next = decode(&stream->in);
    else
        reject(stream);
    return value;
}

/* Of things that each take at least a byte of code. */
static uint32_t held_count(struct stream *stream, int64_t count)
{
    if (count >= 0 && (uint64_t)count <= cursor_left(&stream->in) + 1)
        return (uint32_t)count;
    reject(stream);
    return 0;
}

static const struct method *method_of(const struct reader *reader, uint32_t token)
{
    const struct method *method = resolve_method_as_named(reader->scope, token);
    return reader->profile->reads_as_named ? method : method_or_inherited(method);
}

static const struct method *take_method(struct reader *reader, struct stream *stream)
{
    const struct method *method = method_of(reader, (uint32_t)take(stream, TOKEN));
    if (!method)
        reject(stream);
    return method;
}

/* Valid until the next call. */
static const char *take_text(struct reader *reader, struct stream *stream)
{
    reader->text.size = 0;
    text_from_utf16(&reader->text,
                    metadata_user_string(reader->file, (uint32_t)take(stream, STRING)));
    return buffer_string(&reader->text);
}

static bool spells(struct bytes utf16, const char *ascii)
{
    size_t i = 0;
    for (; ascii[i] && 2 * i < utf16.size; i++)
        if (utf16.data[2 * i] != (uint8_t)ascii[i] || utf16.data[2 * i + 1])
            return false;
    return !ascii[i] && 2 * i == utf16.size;
}

static struct stream open_method(struct reader *reader, uint32_t token)
{
    struct il_body body;
    bool found = metadata_body(reader->file, token, &body) && body.code.size <= reader->code_left;
    if (!found)
        return (struct stream){.in.failed = true};
    reader->code_left -= body.code.size;
    struct stream stream = {
        cursor_over(body.code, (uint64_t)(body.code.data - reader->file->pe.file.data))};
    stream.next = decode(&stream.in);
    return stream;
}

static void read_weight(struct stream *stream, struct profile_entry *entry)
{
    entry->weight = stream->next.kind == REAL ? stream->next.real : (double)stream->next.integer;
    take(stream, stream->next.kind == REAL ? REAL : INTEGER);
    if (!isfinite(entry->weight))
        reject(stream);
}

/* Two callees become one when forwarders are followed. */
static void read_calls(struct reader *reader, struct stream *stream, struct profile_entry *entry)
{
    uint32_t count = held_count(stream, take(stream, INTEGER));
    entry->calls = ARENA_ARRAY(&reader->profile->arena, struct profile_call, count);
    entry->call_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        const struct method *callee = take_method(reader, stream);
        int32_t weight = (int32_t)take(stream, INTEGER);
        if (!callee)
            break;
        uint64_t *position = map_slot(&reader->callees, callee->id);
        if (*position >= entry->call_count || entry->calls[*position].callee != callee)
            entry->calls[ *position = entry->call_count++].callee = callee;
        entry->calls[*position].weight += weight;
    }
}

static union probe_value read_value(struct reader *reader, struct stream *stream, int32_t kind)
{
    if (!probe_has_handles(kind))
        return (union probe_value){take(stream, INTEGER)};
    if (stream->next.kind != TOKEN)
        return probe_value_unnamed((int32_t)take(stream, INTEGER));
    if (probe_data(kind) == PROBE_DATA_METHOD)
        return (union probe_value){.method = take_method(reader, stream)};
    const struct type *type = resolve_type(reader->scope, (uint32_t)take(stream, TOKEN), NULL);
    return type ? (union probe_value){.type = type} : probe_value_unnamed(UNKNOWN_HANDLE);
}

static void read_probes(struct reader *reader, struct stream *stream, struct profile_entry *entry)
{
    struct arena *arena = &reader->profile->arena;
    struct probe probe = {0};
    reader->probes.count = 0;
    while (stream->next.kind == INTEGER) {
        int64_t fields = take(stream, INTEGER);
        probe.il_offset =
            fields & FIELD_IL_OFFSET ? (int32_t)take(stream, INTEGER) : probe.il_offset;
        probe.kind = fields & FIELD_KIND ? (int32_t)take(stream, INTEGER) : probe.kind;
        probe.count = fields & FIELD_COUNT ? (uint32_t)take(stream, INTEGER) : probe.count;
        probe.other = fields & FIELD_OTHER ? (int32_t)take(stream, INTEGER) : probe.other;
        uint32_t count =
            probe_data(probe.kind) == PROBE_DATA_NONE ? 0 : held_count(stream, probe.count);
        probe.values = count ? ARENA_ARRAY(arena, union probe_value, count) : NULL;
        for (uint32_t i = 0; i < count; i++)
            probe.values[i] = read_value(reader, stream, probe.kind);
        if (probe.kind)
            vec_push(&reader->probes, probe);
    }
    if (!spells(metadata_user_string(reader->file, (uint32_t)take(stream, STRING)),
                RECORD_PROBES_END))
        reject(stream);
    entry->probe_count = (uint32_t)reader->probes.count;
    entry->probes = ARENA_COPY_VEC(arena, &reader->probes);
}

static uint32_t take_positive(struct stream *stream)
{
    int64_t value = take(stream, INTEGER);
    return value > 0 && value <= INT32_MAX ? (uint32_t)value : 0;
}

static void read_record(struct reader *reader, struct stream *stream, struct profile_entry *entry)
{
    struct bytes name = metadata_user_string(reader->file, (uint32_t)take(stream, STRING));
    if (spells(name, RECORD_RANK))
        entry->rank = take_positive(stream);
    else if (spells(name, RECORD_WEIGHT))
        read_weight(stream, entry);
    else if (spells(name, RECORD_CALLS))
        read_calls(reader, stream, entry);
    else if (spells(name, RECORD_PROBES))
        read_probes(reader, stream, entry);
    else if (spells(name, RECORD_BODY_HASH))
        entry->body_hash = take_positive(stream);
    else if (spells(name, RECORD_OSR))
        entry->osr = take_positive(stream);
    else
        while (stream->next.kind != STRING && stream->next.kind != POP && stream->next.kind != END)
            take(stream, stream->next.kind);
}

static npgo_error *read_group(struct reader *reader, uint32_t token)
{
    struct stream stream = open_method(reader, token);
    size_t before = reader->profile->entries.count;
    while (stream.next.kind != END) {
        struct profile_entry entry = {take_method(reader, &stream),
                                      .shares_group = reader->profile->entries.count > before};
        while (stream.next.kind == STRING)
            read_record(reader, &stream, &entry);
        take(&stream, POP);
        /* Within one file, a method's first entry stands. */
        if (cursor_ok(&stream.in) && !profile_find(reader->profile, entry.method))
            *profile_add(reader->profile, entry.method) = entry;
    }
    return cursor_ok(&stream.in) ? NULL : cursor_error(&stream.in, "a profile entry");
}

static npgo_error *read_dictionary(struct reader *reader, uint32_t token)
{
    struct stream stream = open_method(reader, token);
    while (stream.next.kind != END) {
        take(&stream, STRING); /* the group's name follows from its methods */
        uint32_t group = (uint32_t)take(&stream, TOKEN);
        take(&stream, POP);
        if (!metadata_has(reader->file, TABLE_METHOD_DEF, group))
            reject(&stream);
        else
            TRY(read_group(reader, group));
    }
    return cursor_ok(&stream.in) ? NULL : cursor_error(&stream.in, MIBC_DICTIONARY);
}

static npgo_error *read_config(struct reader *reader, uint32_t token)
{
    struct stream stream = open_method(reader, token);
    for (unsigned count = 0; stream.next.kind != END; count++) {
        AUTO_FREE char *key = str_copy(take_text(reader, &stream));
        profile_set(reader->profile, key, take_text(reader, &stream));
        take(&stream, POP);
        take(&stream, POP);
        if (count == MOST_SETTINGS)
            reject(&stream);
    }
    return cursor_ok(&stream.in) ? NULL : cursor_error(&stream.in, MIBC_CONFIG);
}

static size_t batches_of(const struct metadata *file, enum table table)
{
    return (file->row_counts[table] + ROWS_AT_ONCE - 1) / ROWS_AT_ONCE;
}

static void resolve_batch(const struct reader *reader, size_t batch)
{
    size_t references = batches_of(reader->file, TABLE_MEMBER_REF);
    uint32_t first = batch < references
                         ? token_of(TABLE_MEMBER_REF, batch * ROWS_AT_ONCE + 1)
                         : token_of(TABLE_METHOD_SPEC, (batch - references) * ROWS_AT_ONCE + 1);
    for (uint32_t token = first; token < first + ROWS_AT_ONCE; token++)
        method_of(reader, token);
}

struct reading {
    struct reader *reader;
    uint32_t dictionary;
    size_t batches;
};

/* Resolving is most of the work, and the scope remembers its results. So while one thread reads,
 * the others resolve from the end towards it. Even one thread resolves every row, so that what the
 * signatures claim of missing types does not depend on the thread count. */
static npgo_error *read_or_resolve(void *context, size_t job, unsigned worker)
{
    (void)worker;
    const struct reading *reading = context;
    if (!job)
        return read_dictionary(reading->reader, reading->dictionary);
    resolve_batch(reading->reader, reading->batches - job);
    return NULL;
}

static npgo_error *read_entries(struct reader *reader, uint32_t dictionary)
{
    size_t batches =
        batches_of(reader->file, TABLE_MEMBER_REF) + batches_of(reader->file, TABLE_METHOD_SPEC);
    unsigned threads = reader->profile->reading_threads;
    struct reading reading = {reader, dictionary, threads ? batches : 0};
    return pool_run(threads, 1 + reading.batches, read_or_resolve, &reading);
}

static uint32_t global_method(const struct metadata *file, const char *name)
{
    struct token_range methods = metadata_methods_of(file, token_of(TABLE_TYPE_DEF, 1));
    for (uint32_t token = methods.first; token < methods.end; token++)
        if (strcmp(metadata_name_of(file, token), name) == 0)
            return token;
    return 0;
}

npgo_error *mibc_read(struct bytes file, const char *path, npgo_profile *profile)
{
    AUTO_PTR(metadata_close) struct metadata *metadata = NULL;
    TRY(metadata_over(file, path, &metadata));
    uint32_t dictionary = global_method(metadata, MIBC_DICTIONARY);
    uint32_t config = global_method(metadata, MIBC_CONFIG);
    if (!dictionary)
        return error_new("%s: an assembly, not a profile: it has no " MIBC_DICTIONARY
                         ". Make a profile with `netpgo create-mibc`",
                         path);
    AUTO_PTR(scope_close) const struct assembly *scope = scope_open(profile->types, metadata);
    AUTO(reader_free) struct reader reader = {profile, metadata, scope, file.size};
    vec_reserve(&profile->entries, (size_t)metadata->row_counts[TABLE_MEMBER_REF] +
                                       metadata->row_counts[TABLE_METHOD_SPEC]);
    TRY(error_within(config ? read_config(&reader, config) : NULL, "%s", path));
    return error_within(read_entries(&reader, dictionary), "%s", path);
}
