/* Filling a spool, from a stream or from a store. */
#include "base/file.h"
#include "store/database.h"
#include "store/spool_file.h"

#include <errno.h>

enum { FILE_BUFFER_SIZE = 1 << 17 };

static uint32_t add_type(struct event_spool *spool, uint32_t recording,
                         const struct event_type *type)
{
    struct spool_type key = {type->keywords, recording, .id = type->id, type->version, type->level};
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

npgo_error *spool_finish_writing(struct event_spool *spool)
{
    if (!spool->drain.stream)
        return NULL;
    drain_close(&spool->drain);
    if (ferror(spool->file) || fflush(spool->file) != 0)
        return error_system(errno, "cannot keep events in %s", spool->folder);
    return NULL;
}

/* The caller appends the record's `size` bytes to the drain. */
static npgo_error *add_record(struct event_spool *spool, uint32_t recording,
                              const struct spool_record *record)
{
    if (!spool->file)
        TRY(open_file(spool));
    drain_if_full(&spool->drain);
    while (spool->recordings.count <= recording)
        vec_push(&spool->recordings, (struct spool_stretch){spool->size});
    spool->recordings.items[recording].records++;
    spool->counts.items[record->type]++;
    spool->size += (off_t)(sizeof *record + record->size);
    buffer_append(&spool->drain.out, record, sizeof *record);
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

static npgo_error *on_event(void *context, const struct event *event)
{
    static const struct event_activity NONE;
    struct event_spool *spool = context;
    bool has_activity = memcmp(&event->activity, &NONE, sizeof NONE) != 0;
    size_t activity_size = has_activity ? sizeof NONE : 0;
    TRY(add_record(spool, 0,
                   &(struct spool_record){
                       event->time, event->thread, spool->type_of.items[event->type->index],
                       event->process, (uint32_t)(activity_size + event->payload.size),
                       has_activity ? FORM_ACTIVITY_AND_PAYLOAD : FORM_PAYLOAD, event->type}));
    buffer_append(&spool->drain.out, &event->activity, activity_size);
    buffer_append(&spool->drain.out, event->payload.data, event->payload.size);
    return NULL;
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
    npgo_error_free(spool_finish_writing(spool));
    if (spool->file)
        fclose(spool->file);
    free(spool->file_buffer);
    free(spool->folder);
    interner_free(&spool->texts);
    interner_free(&spool->types);
    vec_free(&spool->counts);
    vec_free(&spool->type_of);
    vec_free(&spool->recordings);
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
    AUTO(buffer_free) struct buffer texts = {0};
    while (statement_next(&row)) {
        uint32_t recording = (uint32_t)column_integer(&row);
        struct event_type type = {.provider = column_text(&row)};
        type.name = column_text(&row);
        type.id = (uint32_t)column_integer(&row);
        type.version = (uint32_t)column_integer(&row);
        type.level = (uint32_t)column_integer(&row);
        type.keywords = (uint64_t)column_integer(&row);
        struct spool_record record = {column_integer(&row),
                                      .type = add_type(spool, recording, &type)};
        record.thread = (uint64_t)column_integer(&row);
        record.process = (uint32_t)column_integer(&row);
        texts.size = 0;
        for (int i = 0; i < SPOOL_TEXT_COUNT; i++) {
            buffer_text(&texts, column_text(&row));
            buffer_u8(&texts, 0);
        }
        record.form = FORM_TEXTS;
        record.size = (uint32_t)texts.size;
        TRY(add_record(spool, recording, &record));
        buffer_append(&spool->drain.out, texts.data, texts.size);
    }
    return store_status(store);
}
