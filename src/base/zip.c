#include "base/zip.h"

#include "base/fatal.h"
#include "base/text.h"

#include <limits.h>
#include <minizip/unzip.h>
#include <minizip/zip.h>

enum { READ_STEP = 1 << 18, UTF8_NAME_FLAG = 1 << 11 };

/* minizip works on files. This is one in memory: `source` to read, or `target` to write. */
struct memory_file {
    struct bytes source;
    struct buffer *target;
    uint64_t position;
};

struct zip {
    struct memory_file file;
    unzFile archive;
    bool started, reading;
    uint64_t size;
    char name[UINT16_MAX + 1];
};

static voidpf memory_open(voidpf file, const void *name, int mode)
{
    (void)name, (void)mode;
    return file;
}

static uLong memory_read(voidpf opaque, voidpf stream, void *target, uLong size)
{
    (void)stream;
    struct memory_file *file = opaque;
    size = MIN_OF(size, file->source.size - file->position);
    memcpy(target, file->source.data + file->position, size);
    file->position += size;
    return size;
}

static uLong memory_write(voidpf opaque, voidpf stream, const void *data, uLong size)
{
    (void)stream;
    struct memory_file *file = opaque;
    if (file->position + size > file->target->size)
        buffer_extend(file->target, file->position + size - file->target->size);
    memcpy(file->target->data + file->position, data, size);
    file->position += size;
    return size;
}

static ZPOS64_T memory_tell(voidpf opaque, voidpf stream)
{
    (void)stream;
    return ((struct memory_file *)opaque)->position;
}

static long memory_seek(voidpf opaque, voidpf stream, ZPOS64_T offset, int origin)
{
    (void)stream;
    struct memory_file *file = opaque;
    uint64_t size = file->target ? file->target->size : file->source.size;
    if (origin != ZLIB_FILEFUNC_SEEK_SET)
        offset += origin == ZLIB_FILEFUNC_SEEK_END ? size : file->position;
    if (offset > size)
        return -1;
    file->position = offset;
    return 0;
}

static int memory_succeed(voidpf opaque, voidpf stream)
{
    (void)opaque, (void)stream;
    return 0;
}

static zlib_filefunc64_def memory_functions(struct memory_file *file)
{
    return (zlib_filefunc64_def){memory_open, memory_read,    memory_write,   memory_tell,
                                 memory_seek, memory_succeed, memory_succeed, file};
}

npgo_error *zip_open(struct bytes archive, struct zip **zip)
{
    AUTO_FREE struct zip *opened = NEW(struct zip);
    opened->file.source = archive;
    zlib_filefunc64_def functions = memory_functions(&opened->file);
    opened->archive = unzOpen2_64("", &functions);
    if (!opened->archive)
        return error_new("the zip archive is empty, cut short or damaged. Copy it again");
    *zip = TAKE(opened);
    return NULL;
}

void zip_close(struct zip *zip)
{
    unzClose(zip->archive);
    free(zip);
}

npgo_error *zip_next(struct zip *zip, struct zip_entry *entry)
{
    unz_file_info64 info;
    do {
        int status = zip->started ? unzGoToNextFile(zip->archive) : unzGoToFirstFile(zip->archive);
        zip->started = status == UNZ_OK;
        *entry = (struct zip_entry){0};
        if (status == UNZ_END_OF_LIST_OF_FILE)
            return NULL;
        if (status != UNZ_OK || unzGetCurrentFileInfo64(zip->archive, &info, zip->name,
                                                        sizeof zip->name, NULL, 0, NULL, 0))
            return error_new("the zip archive's directory is damaged. Copy it again");
    } while (text_ends_with(zip->name, "/") || text_starts_with(zip->name, "__MACOSX/"));
    zip->reading = !(info.flag & 1) && unzOpenCurrentFile(zip->archive) == UNZ_OK;
    if (!zip->reading)
        return error_new("zip entry %s is damaged, encrypted or packed in an unusual way. Unzip it "
                         "first",
                         zip->name);
    zip->size = info.uncompressed_size;
    *entry = (struct zip_entry){zip->name, zip->size};
    return NULL;
}

npgo_error *zip_read(struct zip *zip, void *target, size_t size, size_t *got)
{
    for (*got = 0; zip->reading && *got < size;) {
        int count = unzReadCurrentFile(zip->archive, (uint8_t *)target + *got,
                                       (unsigned)MIN_OF(size - *got, INT_MAX));
        zip->reading = count > 0;
        if (count < 0 || (count == 0 && unzCloseCurrentFile(zip->archive) != UNZ_OK))
            return error_new("zip entry %s is damaged", zip->name);
        *got += (size_t)count;
    }
    return NULL;
}

npgo_error *zip_read_rest(struct zip *zip, size_t limit, struct buffer *out)
{
    if (zip->size > limit) /* minizip yields no more than an entry claims */
        return error_new("zip entry %s passes the limit of %zu MiB", zip->name, limit >> 20);
    for (size_t got = READ_STEP; got == READ_STEP;) {
        TRY(zip_read(zip, buffer_extend(out, READ_STEP), READ_STEP, &got));
        out->size -= READ_STEP - got;
    }
    return NULL;
}

uint8_t *zip_inflate(struct bytes packed, uint64_t size)
{
    enum { MOST_EXPANSION = 1032 }; /* of deflate */
    z_stream stream = {
        .next_in = (Bytef *)packed.data, .avail_in = (uInt)packed.size, .avail_out = (uInt)size};
    if (size > MIN_OF(packed.size * MOST_EXPANSION, UINT32_MAX) ||
        inflateInit2(&stream, -MAX_WBITS) != Z_OK)
        return NULL;
    AUTO_FREE uint8_t *unpacked = stream.next_out = mem_new(size, 1);
    bool is_whole = inflate(&stream, Z_FINISH) == Z_STREAM_END && stream.total_out == size;
    inflateEnd(&stream);
    return is_whole ? TAKE(unpacked) : NULL;
}

void zip_deflate(struct bytes plain, struct buffer *out)
{
    z_stream stream = {.next_in = (Bytef *)plain.data, .avail_in = (uInt)plain.size};
    if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, -MAX_WBITS, DEF_MEM_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        fatal("out of memory");
    stream.avail_out = (uInt)deflateBound(&stream, stream.avail_in);
    stream.next_out = buffer_extend(out, stream.avail_out);
    deflate(&stream, Z_FINISH);
    out->size -= stream.avail_out;
    deflateEnd(&stream);
}

npgo_error *zip_pack(const char *name, struct bytes contents, struct buffer *out)
{
    struct memory_file file = {.target = out, .position = out->size};
    zlib_filefunc64_def functions = memory_functions(&file);
    zip_fileinfo info = {.tmz_date = {.tm_mday = 1, .tm_year = 1980}};
    zipFile archive = zipOpen2_64("", APPEND_STATUS_CREATE, NULL, &functions);
    bool failed = contents.size > UINT32_MAX ||
                  zipOpenNewFileInZip4(archive, name, &info, NULL, 0, NULL, 0, NULL, Z_DEFLATED,
                                       Z_BEST_SPEED, 0, -MAX_WBITS, DEF_MEM_LEVEL,
                                       Z_DEFAULT_STRATEGY, NULL, 0, 0, UTF8_NAME_FLAG) ||
                  zipWriteInFileInZip(archive, contents.data, (unsigned)contents.size);
    failed |= zipClose(archive, NULL) != ZIP_OK;
    return failed ? error_new("cannot pack %s into a zip archive", name) : NULL;
}
