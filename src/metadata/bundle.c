#include "metadata/bundle.h"

#include "base/cursor.h"
#include "base/zip.h"

/* Every host has it, after the list's offset: 0 in one that carries nothing. */
static const uint8_t MARK[] = {0x8B, 0x12, 0x02, 0xB9, 0x6A, 0x61, 0x20, 0x38, 0x72, 0x7B, 0x93,
                               0x02, 0x14, 0xD7, 0xA0, 0x32, 0x13, 0xF5, 0xB9, 0xE6, 0xEF, 0xAE,
                               0x33, 0x18, 0xEE, 0x3B, 0x2D, 0xCE, 0x24, 0xB3, 0x6A, 0xAE};

static struct bundle_member read_member(struct cursor *in, const struct bundle *bundle)
{
    struct cursor place = cursor_over(bundle->file, 0);
    cursor_seek(&place, cursor_u64(in));
    struct bundle_member member = {.size = cursor_u64(in)};
    uint64_t packed_size = bundle->major >= BUNDLE_WITH_COMPRESSION ? cursor_u64(in) : 0;
    member.is_packed = packed_size;
    member.stored = cursor_bytes(&place, packed_size ? packed_size : member.size);
    member.kind = cursor_u8(in);
    member.name = cursor_bytes(in, cursor_varint(in));
    if (!cursor_ok(&place))
        cursor_fail(in);
    return member;
}

bool bundle_read(struct bytes file, struct bundle *bundle)
{
    const uint8_t *mark = file.size ? memmem(file.data, file.size, MARK, sizeof MARK) : NULL;
    if (!mark)
        return false;
    *bundle = (struct bundle){file, file, (size_t)(mark - file.data) - sizeof(uint64_t)};
    struct cursor in = cursor_over(file, 0);
    cursor_seek(&in, bundle->pointer_offset);
    uint64_t offset = cursor_u64(&in);
    cursor_seek(&in, offset ? offset : UINT64_MAX);
    bundle->major = cursor_u32(&in);
    bundle->minor = cursor_u32(&in);
    uint32_t count = cursor_u32(&in);
    bundle->id = cursor_bytes(&in, cursor_varint(&in));
    if (bundle->major >= BUNDLE_WITH_SETTINGS) {
        cursor_skip(&in, 4 * sizeof(uint64_t)); /* where the two JSON files lie */
        bundle->flags = cursor_u64(&in);
    }
    while (bundle->members.count < count) {
        struct bundle_member member = read_member(&in, bundle);
        if (!cursor_ok(&in))
            return false;
        bundle->host.size = MIN_OF(bundle->host.size, (size_t)(member.stored.data - file.data));
        vec_push(&bundle->members, member);
    }
    return count && bundle->host.size > (size_t)(mark - file.data);
}

void bundle_free(struct bundle *bundle)
{
    vec_free(&bundle->members);
}

bool bundle_unpack(const struct bundle_member *member, struct bytes *bytes, uint8_t **unpacked)
{
    *unpacked = member->is_packed ? zip_inflate(member->stored, member->size) : NULL;
    *bytes = *unpacked ? (struct bytes){*unpacked, member->size} : member->stored;
    return *unpacked || !member->is_packed;
}

static char *member_path(const char *program, const struct bundle_member *member)
{
    return str_format("%s/%.*s", program, (int)member->name.size, (const char *)member->name.data);
}

void bundle_list(const char *program, string_vec *paths)
{
    AUTO(file_contents_free) struct file_contents file = {0};
    AUTO(bundle_free) struct bundle bundle = {0};
    npgo_error_free(file_load_regular(program, &file));
    if (!bundle_read(file.bytes, &bundle))
        return;
    VEC_EACH (member, &bundle.members) {
        if (member->kind == MEMBER_ASSEMBLY)
            vec_push(paths, member_path(program, member));
    }
}

/* Puts the member in the place of the whole file, if it has to be unpacked. */
static bool load_member(const struct bundle_member *member, struct file_contents *contents,
                        struct bytes *image)
{
    uint8_t *unpacked;
    bool is_whole = bundle_unpack(member, image, &unpacked);
    if (unpacked) {
        file_contents_free(contents);
        contents->bytes = (struct bytes){unpacked, image->size};
    }
    return is_whole;
}

npgo_error *bundle_load(const char *path, struct file_contents *contents, struct bytes *image)
{
    AUTO_FREE char *program = path_folder(path);
    AUTO(bundle_free) struct bundle bundle = {0};
    TRY(file_load_regular(program, contents));
    bundle_read(contents->bytes, &bundle);
    VEC_EACH (member, &bundle.members) {
        AUTO_FREE char *its_path = member_path(program, member);
        if (member->kind == MEMBER_ASSEMBLY && strcmp(its_path, path) == 0)
            return load_member(member, contents, image) ? NULL : error_new("%s: damaged", path);
    }
    return error_new("%s: not a single-file app that holds %s", program, path_name(path));
}
