#include "workflow/input.h"

#include "babeltrace/folders.h"
#include "base/file.h"
#include "base/zip.h"
#include "trace/nettrace.h"

#define ZLIB_CONST
#include <zlib.h>

/* A piece and the blocks in it stay in the processor's second-level cache. */
enum { START_SIZE = 32, PIECE_SIZE = 1 << 19, GZIP_WINDOW_BITS = 16 + MAX_WBITS };

npgo_error *input_open(struct input *input, const char *path)
{
    input->path = path;
    TRY(file_open(path, &input->descriptor));
    if (file_is_folder(path))
        return NULL;
    size_t got = 0;
    npgo_error *error =
        file_read(input->descriptor, buffer_extend(&input->start, START_SIZE), START_SIZE, &got);
    input->start.size = got;
    return error_within(error, "%s", input_name(input));
}

void input_close(struct input *input)
{
    file_close(&input->descriptor);
    buffer_free(&input->start);
}

static bool is_standard_input(const struct input *input)
{
    return strcmp(input->path, "-") == 0;
}

const char *input_name(const struct input *input)
{
    return is_standard_input(input) ? "standard input" : input->path;
}

static bool has_own_file(const struct input *input)
{
    return !is_standard_input(input) && file_is_regular(input->path);
}

bool input_is_store(const struct input *input)
{
    return bytes_start_with(buffer_bytes(&input->start), STORE_MAGIC, sizeof STORE_MAGIC);
}

npgo_error *input_open_store(struct input *input, struct store **store)
{
    if (has_own_file(input)) {
        file_close(&input->descriptor); /* closing it later would drop SQLite's locks on the file */
        return store_open_to_read(input->path, store);
    }
    TRY(error_within(file_read_rest(input->descriptor, &input->start), "%s", input_name(input)));
    return store_open_bytes(input_name(input), buffer_bytes(&input->start), store);
}

static npgo_error *read_plain(struct input *input, struct nettrace *reader, uint8_t *piece)
{
    TRY(nettrace_feed(reader, buffer_bytes(&input->start)));
    for (size_t got = PIECE_SIZE; got == PIECE_SIZE;) {
        TRY(file_read(input->descriptor, piece, PIECE_SIZE, &got));
        TRY(nettrace_feed(reader, (struct bytes){piece, got}));
    }
    return NULL;
}

static void end_inflating(z_stream *gzip)
{
    inflateEnd(gzip);
}

/* A file that stops early needs no word here: the trace inside it is then cut short too. */
static npgo_error *read_gzip(struct input *input, struct event_stream *stream,
                             struct nettrace *reader, uint8_t *piece)
{
    AUTO_FREE uint8_t *packed = mem_resize(NULL, 1, PIECE_SIZE);
    AUTO(end_inflating)
    z_stream gzip = {.next_in = input->start.data, .avail_in = (uInt)input->start.size};
    int status = inflateInit2(&gzip, GZIP_WINDOW_BITS);
    while (status == Z_OK) {
        if (!gzip.avail_in) {
            size_t got;
            TRY(file_read(input->descriptor, packed, PIECE_SIZE, &got));
            gzip.next_in = packed;
            gzip.avail_in = (uInt)got;
        }
        gzip.next_out = piece;
        gzip.avail_out = PIECE_SIZE;
        status = inflate(&gzip, Z_NO_FLUSH);
        TRY(nettrace_feed(reader, (struct bytes){piece, PIECE_SIZE - gzip.avail_out}));
        if (status == Z_STREAM_END && !nettrace_is_complete(reader))
            status = inflateReset(&gzip); /* parallel compressors write many members */
    }
    if (status != Z_STREAM_END && status != Z_BUF_ERROR)
        event_stream_note_damage(stream, error_new("the gzip data is damaged (%s)",
                                                   gzip.msg ? gzip.msg : "unknown cause"));
    return NULL;
}

static npgo_error *find_zipped_trace(struct zip *zip, char **name)
{
    for (struct zip_entry entry;;) {
        TRY(zip_next(zip, &entry));
        if (!entry.name)
            return NULL;
        uint8_t start[START_SIZE];
        size_t got;
        TRY(zip_read(zip, start, sizeof start, &got));
        if (got < sizeof start || !nettrace_has_magic((struct bytes){start, got}))
            continue;
        if (*name)
            return error_new("the zip archive holds several traces, such as %s and %s. Unzip it "
                             "and name the ones you want",
                             *name, entry.name);
        *name = str_copy(entry.name);
    }
}

static npgo_error *read_zipped_trace(struct zip *zip, struct event_stream *stream,
                                     struct nettrace *reader, uint8_t *piece)
{
    AUTO_FREE char *name = NULL;
    TRY(find_zipped_trace(zip, &name));
    if (!name) {
        bool is_ctf;
        TRY(ctf_read_zip(zip, stream, &is_ctf));
        return is_ctf ? NULL : error_new("not a trace: a zip archive that holds none");
    }
    for (struct zip_entry entry = {""}; entry.name && strcmp(entry.name, name) != 0;)
        TRY(zip_next(zip, &entry));
    for (size_t got = PIECE_SIZE; got == PIECE_SIZE;) {
        event_stream_note_damage(stream, zip_read(zip, piece, PIECE_SIZE, &got));
        TRY(nettrace_feed(reader, (struct bytes){piece, got}));
    }
    return nettrace_finish(reader);
}

static npgo_error *read_zip(struct input *input, struct event_stream *stream,
                            struct nettrace *reader, uint8_t *piece)
{
    AUTO(file_contents_free) struct file_contents file = {0};
    TRY(has_own_file(input) ? file_load(input->path, &file)
                            : file_read_rest(input->descriptor, &input->start));
    AUTO_PTR(zip_close) struct zip *zip = NULL;
    TRY(zip_open(file.bytes.size ? file.bytes : buffer_bytes(&input->start), &zip));
    return read_zipped_trace(zip, stream, reader, piece);
}

static npgo_error *error_other_kind(struct bytes start)
{
    static const struct {
        const char *magic, *kind;
    } KINDS[] = {
        {"MZ", "an assembly or a .mibc profile ('netpgo dump' reads profiles)"},
        {"AOTPROFILE", "an .aotprofile ('netpgo dump' reads profiles)"},
        {"{", "JSON, perhaps a speedscope or Chromium conversion"},
        {"PERFILE2", "perf's own data"},
        {"\177ELF", "a program or a core dump"},
        {"\xFF\xFE", "UTF-16 text, as Windows PowerShell's '>' makes of any output"},
    };
    const char *kind = "a file of another kind (ETW's .etl is not supported)";
    for (size_t i = 0; i < COUNT_OF(KINDS); i++)
        if (bytes_start_with(start, KINDS[i].magic, strlen(KINDS[i].magic)))
            kind = KINDS[i].kind;
    return error_new("not a trace but %s.\nName a .nettrace file, collected with 'netpgo collect' "
                     "or with --providers " PGO_PROVIDERS,
                     kind);
}

static npgo_error *read_events(struct input *input, struct event_stream *stream)
{
    if (file_is_folder(input->path))
        return ctf_read_folder(input->path, stream);
    struct bytes start = buffer_bytes(&input->start);
    stream->may_use_thread = true;
    AUTO_PTR(nettrace_free) struct nettrace *reader = nettrace_new(stream);
    AUTO_FREE uint8_t *piece = mem_resize(NULL, 1, PIECE_SIZE);
    if (zip_has_magic(start))
        return read_zip(input, stream, reader, piece);
    if (bytes_start_with(start, "\x1F\x8B", 2))
        TRY(read_gzip(input, stream, reader, piece));
    else if (!start.size || nettrace_has_magic(start))
        TRY(read_plain(input, reader, piece));
    else
        return error_other_kind(start);
    return nettrace_finish(reader);
}

npgo_error *input_read_events(struct input *input, struct event_stream *stream)
{
    return error_within(read_events(input, stream), "%s", input_name(input));
}
