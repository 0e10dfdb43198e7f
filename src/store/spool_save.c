/* From a spool to the store. One thread spells a few thousand events as JSON while another inserts
 * those before them. */
#include "base/file.h"
#include "base/pool.h"
#include "store/batch.h"
#include "store/spool_file.h"
#include "trace/payload.h"
#include "trace/payload_json.h"

#include <errno.h>

enum { TEXT_BYTES_AT_ONCE = 1 << 19, DISCARD_STEP = 16 << 20 };

struct spelled_event {
    int64_t type_id, time;
    uint64_t thread;
    uint32_t process;
    size_t texts; /* an offset */
};

struct spelled_events {
    VEC(struct spelled_event) events;
    struct buffer texts;
};

struct copier {
    struct batch rows;
    struct spelled_events inserting;
    char gap[CACHE_LINE_SIZE]; /* between what the two threads use */
    struct spelled_events spelling;
    const struct event_spool *spool;
    int64_t *type_ids;
    uint64_t records_left;
    off_t kept_from; /* in the file */
    struct buffer body;
    npgo_error *spelling_failure;
};

static void copier_free(struct copier *copier)
{
    batch_close(&copier->rows);
    free(copier->type_ids);
    vec_free(&copier->inserting.events);
    buffer_free(&copier->inserting.texts);
    vec_free(&copier->spelling.events);
    buffer_free(&copier->spelling.texts);
    buffer_free(&copier->body);
}

static void bind_type(struct statement *statement, const struct event_spool *spool,
                      int64_t trace_id, const struct spool_type *key)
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
        const struct spool_type *key = (const void *)interner_bytes(&spool->types, type).data;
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

static void spell_activity(struct buffer *texts, const uint8_t id[GUID_SIZE])
{
    if (memcmp(id, (uint8_t[GUID_SIZE]){0}, GUID_SIZE) != 0)
        guid_spell(texts, id);
    buffer_u8(texts, 0);
}

static void spell_record(struct buffer *texts, const struct spool_record *record,
                         struct bytes bytes)
{
    if (record->form == FORM_TEXTS) {
        buffer_append(texts, bytes.data, bytes.size);
        return;
    }
    struct cursor body = cursor_over(bytes, 0);
    struct event event = {record->fields};
    if (record->form == FORM_ACTIVITY_AND_PAYLOAD)
        cursor_copy(&body, &event.activity, sizeof event.activity);
    event.payload = cursor_rest(&body);
    spell_activity(texts, event.activity.id);
    spell_activity(texts, event.activity.related_id);
    payload_append_json(texts, &event);
    buffer_u8(texts, 0);
}

static npgo_error *error_reading(const struct event_spool *spool)
{
    return error_system(errno, "cannot read back events from %s", spool->folder);
}

static npgo_error *spell_some(struct copier *copier)
{
    struct spelled_events *out = &copier->spelling;
    FILE *file = copier->spool->file;
    buffer_take_back(&out->texts);
    for (; copier->records_left && out->texts.size < TEXT_BYTES_AT_ONCE; copier->records_left--) {
        struct spool_record record;
        copier->body.size = 0;
        if (!fread_unlocked(&record, sizeof record, 1, file) ||
            fread_unlocked(buffer_extend(&copier->body, record.size), 1, record.size, file) <
                record.size)
            return error_reading(copier->spool);
        if (!copier->type_ids[record.type])
            continue;
        vec_push(&out->events,
                 (struct spelled_event){copier->type_ids[record.type], record.time, record.thread,
                                        record.process, out->texts.size});
        spell_record(&out->texts, &record, buffer_bytes(&copier->body));
    }
    /* Frees the spool as it is read, so that the events take disk space and page cache only once.
     */
    for (; ftello(file) - copier->kept_from >= DISCARD_STEP; copier->kept_from += DISCARD_STEP)
        host_discard(fileno(file), (uint64_t)copier->kept_from, DISCARD_STEP);
    return NULL;
}

static void insert_spelled(void *context)
{
    struct copier *copier = context;
    struct spelled_events *spelled = &copier->inserting;
    VEC_EACH (event, &spelled->events) {
        const char *activity = (const char *)spelled->texts.data + event->texts;
        const char *related = activity + strlen(activity) + 1;
        BATCH_ADD(&copier->rows, event->type_id, event->time, event->process,
                  (int64_t)event->thread, batch_text(activity), batch_text(related),
                  batch_text(related + strlen(related) + 1));
    }
    batch_flush(&copier->rows);
}

static void spell_next(void *context)
{
    struct copier *copier = context;
    copier->spelling_failure = spell_some(copier);
}

void event_spool_save(struct event_spool *spool, struct store *store, size_t recording,
                      int64_t trace_id)
{
    if (recording >= spool->recordings.count)
        return;
    store_fail(store, spool_finish_writing(spool));
    struct spool_stretch stretch = spool->recordings.items[recording];
    if (!store->failure && fseeko(spool->file, stretch.start, SEEK_SET) != 0)
        store_fail(store, error_reading(spool));
    AUTO(copier_free)
    struct copier copier = {
        batch_open(store, "event_rows (event_type_id, time_ns, pid, tid, activity_id$, "
                          "related_activity_id$, payload$)"),
        .spool = spool,
        .type_ids = save_types(spool, store, recording, trace_id),
        .records_left = stretch.records,
        .kept_from = stretch.start,
    };
    while (!store->failure && (copier.records_left || copier.inserting.events.count)) {
        bool has_both = copier.records_left && copier.inserting.events.count;
        pool_run_both(has_both ? pool_core_count() : 1, insert_spelled, spell_next, &copier);
        store_fail(store, TAKE(copier.spelling_failure));
        struct spelled_events emptied = copier.inserting;
        emptied.events.count = 0;
        copier.inserting = copier.spelling;
        copier.spelling = emptied;
    }
}
