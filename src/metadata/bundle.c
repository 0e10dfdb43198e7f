#include "metadata/bundle.h"

#include "base/cursor.h"
#include "base/zip.h"

/* Every host has it, after the list's offset: 0 in one that carries nothing. */
static const uint8_t MARK[] = {0x8B, 0x12, 0x02, 0xB9, 0x6A, 0x61, 0x20, 0x38, 0x72, 0x7B, 0x93,
                               0x02, 0x14, 0xD7, 0xA0, 0x32, 0x13, 0xF5, 0xB9, 0xE6, 0xEF, 0xAE,
                               0x33, 0x18, 0xEE, 0x3B, 0x2D, 0xCE, 0x24, 0xB3, 0x6A, 0xAE};

enum { VERSION_WITH_SETTINGS = 2, VERSION_WITH_COMPRESSION = 6, KIND_ASSEMBLY = 1 };

struct listing {
    struct cursor in;
    uint32_t version, left;
};

struct member {
    uint64_t offset, size, packed_size; /* the last is 0 if it is stored as it is */
    struct bytes name;
};

static struct listing find_listing(struct bytes file)
{
    const uint8_t *mark = file.size ? memmem(file.data, file.size, MARK, sizeof MARK) : NULL;
    struct listing listing = {cursor_over(file, 0)};
    struct cursor *in = &listing.in;
    cursor_seek(in, mark ? (uint64_t)(mark - file.data) - sizeof(uint64_t) : UINT64_MAX);
    uint64_t offset = cursor_u64(in);
    cursor_seek(in, offset ? offset : UINT64_MAX);
    listing.version = cursor_u32(in);
    cursor_skip(in, sizeof(uint32_t)); /* the minor version */
    listing.left = cursor_u32(in);
    cursor_skip(in, cursor_varint(in)); /* the bundle's id */
    if (listing.version >= VERSION_WITH_SETTINGS)
        cursor_skip(in, 5 * sizeof(uint64_t)); /* where two JSON files lie, and flags */
    return listing;
}

static bool next_assembly(struct listing *listing, struct member *member)
{
    for (struct cursor *in = &listing->in; listing->left && cursor_ok(in);) {
        listing->left--;
        member->offset = cursor_u64(in);
        member->size = cursor_u64(in);
        member->packed_size = listing->version >= VERSION_WITH_COMPRESSION ? cursor_u64(in) : 0;
        uint8_t kind = cursor_u8(in);
        member->name = cursor_bytes(in, cursor_varint(in));
        if (kind == KIND_ASSEMBLY && cursor_ok(in))
            return true;
    }
    return false;
}

static char *member_path(const char *program, const struct member *member)
{
    return str_format("%s/%.*s", program, (int)member->name.size, (const char *)member->name.data);
}

void bundle_list(const char *program, string_vec *paths)
{
    AUTO(file_contents_free) struct file_contents file = {0};
    npgo_error_free(file_load_regular(program, &file));
    struct listing listing = find_listing(file.bytes);
    for (struct member member; next_assembly(&listing, &member);)
        vec_push(paths, member_path(program, &member));
}

/* Puts the member in the place of the whole file, if it has to be unpacked. */
static bool unpack(const struct member *member, struct file_contents *contents, struct bytes *image)
{
    struct cursor in = cursor_over(contents->bytes, 0);
    cursor_seek(&in, member->offset);
    *image = cursor_bytes(&in, member->packed_size ? member->packed_size : member->size);
    if (!member->packed_size || !cursor_ok(&in))
        return cursor_ok(&in);
    uint8_t *unpacked = zip_inflate(*image, member->size);
    file_contents_free(contents);
    contents->bytes = *image = (struct bytes){unpacked, unpacked ? member->size : 0};
    return unpacked != NULL;
}

npgo_error *bundle_load(const char *path, struct file_contents *contents, struct bytes *image)
{
    AUTO_FREE char *program = path_folder(path);
    TRY(file_load_regular(program, contents));
    struct listing listing = find_listing(contents->bytes);
    for (struct member member; next_assembly(&listing, &member);) {
        AUTO_FREE char *its_path = member_path(program, &member);
        if (strcmp(its_path, path) == 0)
            return unpack(&member, contents, image) ? NULL : error_new("%s: damaged", path);
    }
    return error_new("%s: not a single-file app that holds %s", program, path_name(path));
}
