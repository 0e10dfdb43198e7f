#include "metadata/metadata.h"

#include "metadata/bundle.h"
#include "metadata/webcil.h"

enum { EXTRA_DATA_FLAG = 0x40, TABLE_MASK_BITS = 64 };

static npgo_error *parse_tables(struct metadata *metadata, struct cursor *in)
{
    cursor_skip(in, 6); /* reserved, and the version */
    unsigned heap_flags = cursor_u8(in);
    cursor_skip(in, 1);
    uint64_t present = cursor_u64(in);
    cursor_skip(in, sizeof(uint64_t)); /* which tables are sorted: those that must be */
    for (unsigned table = 0; table < TABLE_MASK_BITS; table++) {
        uint32_t count = present >> table & 1 ? cursor_u32(in) : 0;
        if (count >= MOST_ROWS)
            cursor_fail(in);
        if (table < TABLE_COUNT)
            metadata->row_counts[table] = count;
    }
    if (heap_flags & EXTRA_DATA_FLAG)
        cursor_skip(in, sizeof(uint32_t));
    for (enum table table = 0; table < TABLE_COUNT; table++) {
        metadata->layouts[table] = table_layout(table, metadata->row_counts, heap_flags);
        uint64_t size = (uint64_t)metadata->row_counts[table] * metadata->layouts[table].row_size;
        metadata->rows[table] = cursor_bytes(in, size).data;
    }
    if (!cursor_ok(in))
        return cursor_error(in, "the metadata's table stream");
    if (metadata->row_counts[TABLE_FIELD_PTR] || metadata->row_counts[TABLE_METHOD_PTR])
        return error_new("its metadata is in edit-and-continue form. Use a normal build");
    return NULL;
}

npgo_error *metadata_split(struct cursor root, struct metadata_streams *streams)
{
    struct cursor in = root;
    *streams = (struct metadata_streams){.tables = root};
    cursor_fail(&streams->tables);
    cursor_skip(&in, 12);              /* the magic, the version, a reserved word */
    cursor_skip(&in, cursor_u32(&in)); /* the runtime's version */
    cursor_skip(&in, sizeof(uint16_t));
    for (unsigned left = cursor_u16(&in); left && cursor_ok(&in); left--) {
        struct cursor rest = root;
        cursor_seek(&rest, cursor_u32(&in));
        struct cursor stream = cursor_split(&rest, cursor_u32(&in));
        const char *name = cursor_string(&in);
        cursor_seek(&in, align_up(cursor_position(&in), 4));
        if (!cursor_ok(&stream) || !cursor_ok(&in))
            cursor_fail(&in);
        else if (strcmp(name, "#~") == 0 || strcmp(name, "#-") == 0)
            streams->tables = stream;
        else if (strcmp(name, "#Strings") == 0)
            streams->strings = cursor_rest(&stream);
        else if (strcmp(name, "#US") == 0)
            streams->user_strings = cursor_rest(&stream);
        else if (strcmp(name, "#Blob") == 0)
            streams->blobs = cursor_rest(&stream);
        else if (strcmp(name, "#GUID") == 0)
            streams->guids = cursor_rest(&stream);
        else if (strcmp(name, "#Pdb") == 0)
            streams->pdb = cursor_rest(&stream);
    }
    return cursor_ok(&in) ? NULL : cursor_error(&in, "the metadata's header");
}

static npgo_error *parse_streams(struct metadata *metadata, struct bytes root)
{
    if (!bytes_start_with(root, "BSJB", 4))
        return error_new("cut short or damaged: the metadata is missing");
    struct metadata_streams streams;
    TRY(metadata_split(cursor_over(root, (uint64_t)(root.data - metadata->pe.file.data)),
                       &streams));
    metadata->strings = streams.strings;
    metadata->user_strings = streams.user_strings;
    metadata->blobs = streams.blobs;
    metadata->guids = streams.guids;
    /* With a NUL at the end, every offset inside the heap starts a whole string. */
    while (metadata->strings.size && metadata->strings.data[metadata->strings.size - 1])
        metadata->strings.size--;
    return parse_tables(metadata, &streams.tables);
}

static npgo_error *parse(struct metadata *metadata, struct bytes file)
{
    TRY((webcil_has_magic(file) ? webcil_parse : pe_parse)(file, &metadata->pe));
    TRY(parse_streams(metadata, pe_bytes(&metadata->pe, metadata->pe.cli.metadata)));
    if (!metadata->row_counts[TABLE_ASSEMBLY])
        return error_new("a module without an assembly manifest");
    uint32_t name = metadata_assembly(metadata, token_of(TABLE_ASSEMBLY, 1)).name;
    metadata->name = metadata_string(metadata, name);

    struct cursor guids = cursor_over(metadata->guids, 0);
    uint32_t mvid = metadata_module(metadata, token_of(TABLE_MODULE, 1)).mvid;
    cursor_seek(&guids, (uint64_t)(mvid - 1) * GUID_SIZE);
    cursor_copy(&guids, &metadata->mvid, GUID_SIZE);
    return NULL;
}

npgo_error *metadata_over(struct bytes file, const char *path, struct metadata **metadata)
{
    AUTO_PTR(metadata_close) struct metadata *opened = NEW(struct metadata);
    opened->path = str_copy(path);
    TRY(error_within(parse(opened, file), "%s", path));
    *metadata = TAKE(opened);
    return NULL;
}

npgo_error *metadata_over_root(struct bytes root, const char *path, struct metadata **metadata)
{
    AUTO_PTR(metadata_close) struct metadata *opened = NEW(struct metadata);
    opened->path = str_copy(path);
    opened->name = "";
    opened->pe.file = root;
    TRY(error_within(parse_streams(opened, root), "%s", path));
    *metadata = TAKE(opened);
    return NULL;
}

npgo_error *metadata_open(const char *path, struct metadata **metadata)
{
    AUTO(file_contents_free) struct file_contents contents = {0};
    struct bytes image = {0};
    AUTO_FREE char *folder = path_folder(path);
    bool is_bundled = file_is_regular(folder);
    TRY(is_bundled ? bundle_load(path, &contents, &image) : file_load_regular(path, &contents));
    TRY(metadata_over(is_bundled ? image : contents.bytes, path, metadata));
    (*metadata)->owned = contents;
    contents = (struct file_contents){0};
    return NULL;
}

void metadata_close(struct metadata *metadata)
{
    if (!metadata)
        return;
    file_contents_free(&metadata->owned);
    free(metadata->path);
    free(metadata);
}

struct bytes metadata_sized_item(struct bytes heap, uint32_t offset)
{
    struct cursor in = cursor_over(heap, 0);
    cursor_seek(&in, offset);
    return cursor_bytes(&in, cursor_compressed(&in));
}

struct bytes metadata_blob(const struct metadata *metadata, uint32_t offset)
{
    return metadata_sized_item(metadata->blobs, offset);
}

struct bytes metadata_user_string(const struct metadata *metadata, uint32_t token)
{
    uint32_t offset = token_table(token) == TABLE_USER_STRING ? token_row(token) : UINT32_MAX;
    struct bytes text = metadata_sized_item(metadata->user_strings, offset);
    text.size &= ~(size_t)1; /* the last byte is a flag */
    return text;
}

/* The first token whose stored column is at least `value`. */
static uint32_t lower_bound(const struct metadata *metadata, enum table table, unsigned column,
                            uint32_t value)
{
    struct token_range range = metadata_all(metadata, table);
    while (range.first < range.end) {
        uint32_t middle = range.first + (range.end - range.first) / 2;
        if (metadata_stored(metadata, table, middle, column) < value)
            range.first = middle + 1;
        else
            range.end = middle;
    }
    return range.first;
}

struct token_range metadata_find(const struct metadata *metadata, enum table table, unsigned column,
                                 uint32_t token)
{
    uint32_t wanted = column_encode(table, column, token);
    uint32_t end = metadata_all(metadata, table).end;
    struct token_range found;
    found.first = found.end = wanted ? lower_bound(metadata, table, column, wanted) : end;
    while (found.end < end && metadata_stored(metadata, table, found.end, column) == wanted)
        found.end++;
    return found;
}

/* A type's members run from its own list column up to the next type's. */
static struct token_range members_of(const struct metadata *metadata, enum table members,
                                     uint32_t first, uint32_t next)
{
    uint32_t limit = metadata_all(metadata, members).end;
    uint32_t end = next ? MIN_OF(next, limit) : limit;
    return (struct token_range){first ? MIN_OF(first, end) : end, end};
}

struct token_range metadata_fields_of(const struct metadata *metadata, uint32_t type_def)
{
    return members_of(metadata, TABLE_FIELD, metadata_type_def(metadata, type_def).field_list,
                      metadata_type_def(metadata, type_def + 1).field_list);
}

struct token_range metadata_methods_of(const struct metadata *metadata, uint32_t type_def)
{
    return members_of(metadata, TABLE_METHOD_DEF, metadata_type_def(metadata, type_def).method_list,
                      metadata_type_def(metadata, type_def + 1).method_list);
}

uint32_t metadata_owner_of(const struct metadata *metadata, uint32_t token)
{
    enum table table = token_table(token);
    if (table == TABLE_TYPE_DEF) {
        struct token_range rows =
            metadata_find(metadata, TABLE_NESTED_CLASS, COLUMN(nested_class, nested), token);
        return rows.first < rows.end ? metadata_nested_class(metadata, rows.first).enclosing : 0;
    }
    if ((table != TABLE_FIELD && table != TABLE_METHOD_DEF) ||
        !metadata_has(metadata, table, token))
        return 0;
    unsigned list =
        table == TABLE_FIELD ? COLUMN(type_def, field_list) : COLUMN(type_def, method_list);
    uint32_t owner = lower_bound(metadata, TABLE_TYPE_DEF, list, token_row(token) + 1) - 1;
    return token_row(owner) ? owner : 0;
}

struct token_range metadata_generic_params_of(const struct metadata *metadata, uint32_t token)
{
    return metadata_find(metadata, TABLE_GENERIC_PARAM, COLUMN(generic_param, owner), token);
}

uint32_t metadata_arity_of(const struct metadata *metadata, uint32_t token)
{
    struct token_range parameters = metadata_generic_params_of(metadata, token);
    return parameters.end - parameters.first;
}

static const char *string_column(const struct metadata *metadata, uint32_t token,
                                 const uint8_t columns[TABLE_COUNT])
{
    enum table table = token_table(token);
    if (table >= TABLE_COUNT || !columns[table] || !metadata_has(metadata, table, token))
        return "";
    return metadata_string(metadata, metadata_stored(metadata, table, token, columns[table]));
}

const char *metadata_name_of(const struct metadata *metadata, uint32_t token)
{
    static const uint8_t NAMES[TABLE_COUNT] = {
        [TABLE_TYPE_DEF] = COLUMN(type_def, name),
        [TABLE_TYPE_REF] = COLUMN(type_ref, name),
        [TABLE_EXPORTED_TYPE] = COLUMN(exported_type, name),
        [TABLE_METHOD_DEF] = COLUMN(method_def, name),
        [TABLE_FIELD] = COLUMN(field, name),
        [TABLE_MEMBER_REF] = COLUMN(member_ref, name),
        [TABLE_ASSEMBLY_REF] = COLUMN(assembly_ref, name),
    };
    return string_column(metadata, token, NAMES);
}

const char *metadata_namespace_of(const struct metadata *metadata, uint32_t token)
{
    static const uint8_t NAMESPACES[TABLE_COUNT] = {
        [TABLE_TYPE_DEF] = COLUMN(type_def, namespace),
        [TABLE_TYPE_REF] = COLUMN(type_ref, namespace),
        [TABLE_EXPORTED_TYPE] = COLUMN(exported_type, namespace),
    };
    return string_column(metadata, token, NAMESPACES);
}

bool metadata_attribute_is(const struct metadata *metadata, uint32_t attribute,
                           const char *namespace, const char *name)
{
    uint32_t constructor = metadata_custom_attribute(metadata, attribute).constructor;
    uint32_t type = token_table(constructor) == TABLE_MEMBER_REF
                        ? metadata_member_ref(metadata, constructor).parent
                        : metadata_owner_of(metadata, constructor);
    return strcmp(metadata_name_of(metadata, type), name) == 0 &&
           strcmp(metadata_namespace_of(metadata, type), namespace) == 0;
}

uint32_t metadata_find_attribute(const struct metadata *metadata, uint32_t parent,
                                 const char *namespace, const char *name)
{
    struct token_range rows =
        metadata_find(metadata, TABLE_CUSTOM_ATTRIBUTE, COLUMN(custom_attribute, parent), parent);
    for (uint32_t token = rows.first; token < rows.end; token++) {
        if (metadata_attribute_is(metadata, token, namespace, name))
            return token;
    }
    return 0;
}
