#include "base/hash.h"
#include "base/zip.h"
#include "metadata/bundle.h"
#include "metadata/pe.h"

#include <inttypes.h>

struct writer {
    FILE *out;
    uint64_t size;
    struct buffer entries;
    uint64_t settings[2][2]; /* offset and size of deps.json and of runtimeconfig.json */
    uint64_t hash;           /* of the old id and all replacements */
};

static uint64_t put(struct writer *writer, struct bytes bytes, uint64_t alignment)
{
    for (; writer->size % alignment; writer->size++)
        fputc(0, writer->out);
    if (bytes.size)
        fwrite(bytes.data, 1, bytes.size, writer->out);
    writer->size += bytes.size;
    return writer->size - bytes.size;
}

static void put_text(struct buffer *out, struct bytes text)
{
    buffer_varint(out, text.size);
    buffer_append(out, text.data, text.size);
}

/* An assembly that stays keeps the alignment that the SDK gave it. */
static uint64_t alignment_of(const struct bundle *bundle, const struct bundle_member *member,
                             size_t page_size)
{
    if (member->kind != MEMBER_ASSEMBLY || member->is_packed)
        return 1;
    uint64_t offset = member->replacement.data ? 0 : member->stored.data - bundle->file.data;
    return (offset | page_size) & -(offset | page_size);
}

static void put_member(struct writer *writer, const struct bundle *bundle,
                       const struct bundle_member *member, size_t page_size)
{
    struct bytes stored = member->stored, fresh = member->replacement;
    AUTO(buffer_free) struct buffer packed = {0};
    if (fresh.data) {
        if (member->is_packed)
            zip_deflate(fresh, &packed);
        stored = member->is_packed ? buffer_bytes(&packed) : fresh;
        writer->hash = writer->hash * 31 + hash_bytes(fresh.data, fresh.size);
    }
    uint64_t offset = put(writer, stored, alignment_of(bundle, member, page_size));
    buffer_u64(&writer->entries, offset);
    buffer_u64(&writer->entries, fresh.data ? fresh.size : member->size);
    if (bundle->major >= BUNDLE_WITH_COMPRESSION)
        buffer_u64(&writer->entries, member->is_packed ? stored.size : 0);
    buffer_u8(&writer->entries, member->kind);
    put_text(&writer->entries, member->name);
    if (member->kind == MEMBER_DEPENDENCIES || member->kind == MEMBER_CONFIG)
        memcpy(writer->settings[member->kind == MEMBER_CONFIG], (uint64_t[]){offset, stored.size},
               sizeof *writer->settings);
}

static void patch(FILE *out, size_t offset, uint64_t value)
{
    fseeko(out, (int64_t)offset, SEEK_SET);
    fwrite(&value, sizeof value, 1, out);
}

/* The host extracts files into a folder named after the id, so other contents need another. */
void bundle_write(const struct bundle *bundle, size_t page_size, FILE *out)
{
    struct writer writer = {out, .hash = hash_bytes(bundle->id.data, bundle->id.size)};
    put(&writer, bundle->host, 1);
    VEC_EACH (member, &bundle->members)
        put_member(&writer, bundle, member, page_size);
    AUTO(buffer_free) struct buffer list = {0};
    AUTO_FREE char *id = str_format("%016" PRIx64, writer.hash);
    buffer_u32(&list, bundle->major);
    buffer_u32(&list, bundle->minor);
    buffer_u32(&list, bundle->members.count);
    put_text(&list, bytes_of(id));
    if (bundle->major >= BUNDLE_WITH_SETTINGS) {
        buffer_append(&list, writer.settings, sizeof writer.settings);
        buffer_u64(&list, bundle->flags);
    }
    buffer_append(&list, writer.entries.data, writer.entries.size);
    buffer_free(&writer.entries);
    patch(out, bundle->pointer_offset, put(&writer, buffer_bytes(&list), 1));
    struct pe host;
    npgo_error_free(pe_parse(bundle->host, &host)); /* it is native, but the header is read */
    if (host.directories[PE_DIRECTORY_CERTIFICATES].size)
        patch(out,
              host.directory_table - host.file.data +
                  PE_DIRECTORY_CERTIFICATES * sizeof(struct pe_range),
              0);
    fseeko(out, 0, SEEK_END);
}
