/* A .resources file has a header, the names of the types that it uses, a hash and a position for
 * each entry, then the entries' names, each with the position of its value, then the values. */
#include "metadata/resources.h"

#include "base/text.h"

#define RESOURCES_MAGIC UINT32_C(0xBEEFCACE)
enum { RESOURCES_VERSION = 2, STRING_CODE = 1, HASHES_ALIGNMENT = 8 };

static struct bytes cursor_sized(struct cursor *cursor)
{
    return cursor_bytes(cursor, cursor_varint(cursor));
}

static struct bytes find_in(struct cursor file, struct bytes name)
{
    if (cursor_u32(&file) != RESOURCES_MAGIC)
        return (struct bytes){0};
    cursor_skip(&file, sizeof(uint32_t));
    cursor_skip(&file, cursor_u32(&file)); /* the names of the reader's classes */
    if (cursor_u32(&file) != RESOURCES_VERSION)
        return (struct bytes){0};
    uint64_t count = cursor_u32(&file);
    for (uint32_t types = cursor_u32(&file); types && cursor_ok(&file); types--)
        cursor_sized(&file);
    cursor_seek(&file, align_up(cursor_position(&file), HASHES_ALIGNMENT));
    cursor_skip(&file, 2 * count * sizeof(uint32_t));
    uint64_t values = cursor_u32(&file);
    for (; count && cursor_ok(&file); count--) {
        struct bytes key = cursor_sized(&file);
        uint32_t position = cursor_u32(&file);
        if (key.size != name.size || !bytes_start_with(key, (const char *)name.data, name.size))
            continue;
        cursor_seek(&file, values + position);
        struct bytes value =
            cursor_varint(&file) == STRING_CODE ? cursor_sized(&file) : (struct bytes){0};
        return cursor_ok(&file) ? value : (struct bytes){0};
    }
    return (struct bytes){0};
}

struct bytes resources_find_string(const struct metadata *file, const char *name)
{
    AUTO(buffer_free) struct buffer utf16 = {0};
    text_to_utf16(&utf16, name);
    struct bytes found = {0};
    struct token_range rows = metadata_all(file, TABLE_MANIFEST_RESOURCE);
    for (uint32_t token = rows.first; token < rows.end && !found.data; token++) {
        struct manifest_resource_row row = metadata_manifest_resource(file, token);
        if (token_row(row.implementation))
            continue;
        struct cursor all = cursor_over(pe_bytes(&file->pe, file->pe.cli.resources), 0);
        cursor_seek(&all, row.offset);
        found = find_in(cursor_over(cursor_bytes(&all, cursor_u32(&all)), 0), buffer_bytes(&utf16));
    }
    return found;
}
