#include "store/spool.h"

#include "base/drain.h"
#include "base/file.h"
#include "store/batch.h"
#include "trace/payload.h"
#include "trace/payload_json.h"

#include <errno.h>

enum { FILE_BUFFER_SIZE = 1 << 17 };

/* All that a provider filter can tell events apart by. So a copy of a recording has either none of
 * a type or its first so many, and the copy that has more has all. */
struct type_key {
    uint64_t keywords;
    uint32_t recording, provider, name, id, version, level;
};

/* The texts follow, each with its NUL. */
enum { TEXT_ACTIVITY, TEXT_RELATED_ACTIVITY, TEXT_PAYLOAD, TEXT_COUNT };
struct record {
    int64_t time;
    uint64_t thread;
    uint32_t type, process;
    uint64_t texts_size;
};

struct stretch {
    off_t start;
    uint64_t records;
};

struct event_spool {
    const struct event_stream *stream;
    char *folder;
    FILE *file;
    char *file_buffer;
    off_t size;
    struct interner texts, types;
    u64_vec counts;                 /* by type */
    u32_vec type_of;                /* by the stream's index */
    VEC(struct stretch) recordings; /* each one's records lie together */
    struct drain drain;
    struct buffer scratch;
};

static uint32_t add_type(struct event_spool *spool, uint32_t recording,
                         const struct event_type *type)
{
    struct type_key key = {type->keywords, recording, .id = type->id, type->version, type->level};
    key.provider = interner_add_string(&spool->texts, type->provider);
    key.name = interner_add_string(&spool->texts, type->name);
    uint32_t number = interner_add(&spool->types, &key, sizeof key);
    vec_resize(&spool->counts, spool->types.entries.count + 1);
    return number;
}

static npgo_error *open_file(struct event_spool *spool)
{
    int descriptor = file_create_nameless(spool->folder);
    if (descriptor < 0 || !(spool->file = fdopen(descriptor, "w+b")))
        return error_system(errno, "cannot keep events in %s", spool->folder);
    spool->file_buffer = mem_resize(NULL, 1, FILE_BUFFER_SIZE);
    setvbuf(spool->file, spool->file_buffer, _IOFBF, FILE_BUFFER_SIZE);
    spool->drain.stream = spool->file;
    return NULL;
}

static npgo_error *finish_writing(struct event_spool *spool)
{
    if (!spool->drain.stream)
        return NULL;
    drain_close(&spool->drain);
    if (ferror(spool->file) || fflush(spool->file) != 0)
        return error_system(errno, "cannot keep events in %s", spool->folder);
    return NULL;
}

/* The texts are in the scratch buffer. */
static npgo_error *add_record(struct event_spool *spool, uint32_t recording, struct record record)
{
    struct bytes texts = buffer_bytes(&spool->scratch);
    spool->scratch.size = 0;
    if (!spool->file)
        TRY(open_file(spool));
    while (spool->recordings.count <= recording)
        vec_push(&spool->recordings, (struct stretch){spool->size});
    spool->recordings.items[recording].records++;
    spool->counts.items[record.type]++;
    record.texts_size = texts.size;
    buffer_append(&spool->drain.out, &record, sizeof record);
    buffer_append(&spool->drain.out, texts.data, texts.size);
    spool->size += (off_t)(sizeof record + texts.size);
    drain_if_full(&spool->drain);
    return NULL;
}

static bool is_the_runtimes(const char *provider)
{
    static const char *const STARTS[] = {RUNTIME_PROVIDER, "Microsoft-DotNETCore-",
                                         "Microsoft-DotNETRuntimeMonoProfiler", "Universal."};
    for (size_t i = 0; i < COUNT_OF(STARTS); i++)
        if (strncmp(provider, STARTS[i], strlen(STARTS[i])) == 0)
            return true;
    return false;
}

static bool wants(void *context, const struct event_type *type)
{
    struct event_spool *spool = context;
    const provider_list *filter = spool->stream->filter;
    if (filter ? !providers_select(filter, type) : is_the_runtimes(type->provider))
        return false;
    vec_resize(&spool->type_of, type->index + 1);
    spool->type_of.items[type->index] = add_type(spool, 0, type);
    return true;
}

static void add_activity(struct buffer *texts, const uint8_t id[GUID_SIZE])
{
    if (memcmp(id, (uint8_t[GUID_SIZE]){0}, GUID_SIZE) != 0)
        guid_spell(texts, id);
    buffer_u8(texts, 0);
}

/* Not as a note: the JSON can be many times the payload's size, too much to hold for sorting. */
static npgo_error *on_event(void *context, const struct event *event)
{
    struct event_spool *spool = context;
    add_activity(&spool->scratch, event->activity.id);
    add_activity(&spool->scratch, event->activity.related_id);
    payload_append_json(&spool->scratch, event);
    buffer_u8(&spool->scratch, 0);
    return add_record(spool, 0,
                      (struct record){event->time, event->thread,
                                      spool->type_of.items[event->type->index], event->process});
}

struct event_spool *event_spool_new(struct event_stream *stream, const char *folder)
{
    struct event_spool *spool = NEW(struct event_spool);
    *spool = (struct event_spool){stream, str_copy(folder)};
    event_stream_add_sink(stream, (struct event_sink){spool, wants, on_event});
    return spool;
}

void event_spool_free(struct event_spool *spool)
{
    npgo_error_free(finish_writing(spool));
    if (spool->file)
        fclose(spool->file);
    free(spool->file_buffer);
    free(spool->folder);
    interner_free(&spool->texts);
    interner_free(&spool->types);
    vec_free(&spool->counts);
    vec_free(&spool->type_of);
    vec_free(&spool->recordings);
    buffer_free(&spool->scratch);
    free(spool);
}

npgo_error *event_spool_load(struct event_spool *spool, struct store *store)
{
    AUTO(statement_free)
    struct statement row = statement_prepare(
        store,
        "SELECT recording, provider, name, event_id, version, level, keywords, time_ns, tid, "
        "pid, activity_id, related_activity_id, payload "
        "FROM event_rows JOIN event_types USING (event_type_id) JOIN (SELECT trace_id, "
        "row_number() OVER (ORDER BY trace_id) - 1 AS recording FROM traces) "
        "USING (trace_id) ORDER BY recording, event_rows.rowid");
    while (statement_next(&row)) {
        uint32_t recording = (uint32_t)column_integer(&row);
        struct event_type type = {.provider = column_text(&row)};
        type.name = column_text(&row);
        type.id = (uint32_t)column_integer(&row);
        type.version = (uint32_t)column_integer(&row);
        type.level = (uint32_t)column_integer(&row);
        type.keywords = (uint64_t)column_integer(&row);
        struct record record = {column_integer(&row), .type = add_type(spool, recording, &type)};
        record.thread = (uint64_t)column_integer(&row);
        record.process = (uint32_t)column_integer(&row);
        for (int i = 0; i < TEXT_COUNT; i++) {
            buffer_text(&spool->scratch, column_text(&row));
            buffer_u8(&spool->scratch, 0);
        }
        TRY(add_record(spool, recording, record));
    }
    return store_status(store);
}

static void bind_type(struct statement *statement, const struct event_spool *spool,
                      int64_t trace_id, const struct type_key *key)
{
    bind_integer(statement, trace_id);
    bind_text(statement, interner_string(&spool->texts, key->provider));
    bind_text(statement, interner_string(&spool->texts, key->name));
    bind_integer(statement, key->id);
    bind_integer(statement, key->version);
    bind_integer(statement, key->level);
    bind_integer(statement, (int64_t)key->keywords);
}

/* For each type of the spool, the id under which to add its events; 0 if the store has them. */
static int64_t *save_types(const struct event_spool *spool, struct store *store, size_t recording,
                           int64_t trace_id)
{
    AUTO(statement_free)
    struct statement find = statement_prepare(
        store, "SELECT event_type_id, count FROM event_types WHERE trace_id = ? AND provider IS ? "
               "AND name IS ? AND event_id = ? AND version = ? AND level = ? AND keywords = ?");
    AUTO(statement_free)
    struct statement insert = statement_prepare(
        store, "REPLACE INTO event_types (trace_id, provider, name, event_id, version, level, "
               "keywords, event_type_id, count) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) "
               "RETURNING event_type_id");
    int64_t *ids = NEW_ARRAY(int64_t, spool->counts.count);
    for (uint32_t type = 1; type < spool->counts.count; type++) {
        const struct type_key *key = (const void *)interner_bytes(&spool->types, type).data;
        if (key->recording != recording)
            continue;
        int64_t id = 0, stored = 0, count = (int64_t)spool->counts.items[type];
        for (bind_type(&find, spool, trace_id, key); statement_next(&find);) {
            id = column_integer(&find);
            stored = column_integer(&find);
        }
        if (count <= stored)
            continue;
        if (id)
            store_run(store, "DELETE FROM event_rows WHERE event_type_id = ?1", id);
        bind_type(&insert, spool, trace_id, key);
        bind_unless(&insert, id, 0);
        bind_integer(&insert, count);
        ids[type] = statement_run(&insert);
    }
    return ids;
}

/* False if it cannot be read. */
static bool save_record(struct event_spool *spool, const int64_t *type_ids, struct batch *rows)
{
    struct record record;
    if (!fread_unlocked(&record, sizeof record, 1, spool->file))
        return false;
    spool->scratch.size = 0;
    char *activity = type_ids[record.type]
                         ? batch_room(rows, record.texts_size)
                         : (char *)buffer_extend(&spool->scratch, record.texts_size);
    if (!fread_unlocked(activity, record.texts_size, 1, spool->file))
        return false;
    const char *related = activity + strlen(activity) + 1, *payload = related + strlen(related) + 1;
    if (type_ids[record.type])
        BATCH_ADD(rows, type_ids[record.type], record.time, record.process, (int64_t)record.thread,
                  batch_text(activity), batch_text(related), batch_text(payload));
    return true;
}

void event_spool_save(struct event_spool *spool, struct store *store, size_t recording,
                      int64_t trace_id)
{
    if (recording >= spool->recordings.count)
        return;
    store_fail(store, finish_writing(spool));
    AUTO_FREE int64_t *ids = save_types(spool, store, recording, trace_id);
    AUTO(batch_close)
    struct batch rows = batch_open(store, "event_rows (event_type_id, time_ns, pid, tid, "
                                          "activity_id$, related_activity_id$, payload$)");
    struct stretch stretch = spool->recordings.items[recording];
    bool is_read = store->failure || fseeko(spool->file, stretch.start, SEEK_SET) == 0;
    while (is_read && stretch.records-- && !store->failure)
        is_read = save_record(spool, ids, &rows);
    if (!is_read)
        store_fail(store, error_system(errno, "cannot read back events from %s", spool->folder));
}
