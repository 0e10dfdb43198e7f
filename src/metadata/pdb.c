/* A portable PDB is a metadata root whose first two tables are documents and, by MethodDef row,
 * sequence points. */
#include "metadata/pdb.h"

#include "base/zip.h"

enum {
    DOCUMENT_TABLE = 0x30,
    METHOD_TABLE = 0x31,
    MOST_PATH = 4096,
};

struct pdb {
    struct file_contents file;
    uint8_t *inflated;
    struct bytes blobs;
    string_vec documents;
    struct cursor methods;
    bool wide_blobs, wide_documents;
};

static uint32_t read_index(struct cursor *in, bool wide)
{
    return wide ? cursor_u32(in) : cursor_u16(in);
}

static size_t index_size(bool wide)
{
    return wide ? sizeof(uint32_t) : sizeof(uint16_t);
}

/* A separator, then the blobs that it joins. */
static char *document_name(const struct pdb *pdb, uint32_t blob)
{
    struct cursor in = cursor_over(metadata_sized_item(pdb->blobs, blob), 0);
    struct buffer name = {0};
    uint8_t separator = cursor_u8(&in);
    for (bool first = true; cursor_left(&in) && name.size < MOST_PATH; first = false) {
        if (separator && !first)
            buffer_u8(&name, separator);
        struct bytes part = metadata_sized_item(pdb->blobs, cursor_compressed(&in));
        buffer_append(&name, part.data, MIN_OF(part.size, MOST_PATH));
    }
    if (!*buffer_string(&name)) {
        name.size = 0;
        buffer_u8(&name, '?');
    }
    return buffer_take_string(&name);
}

static npgo_error *parse_tables(struct pdb *pdb, struct cursor *in)
{
    cursor_skip(in, 6); /* reserved, and the version */
    unsigned wide_heaps = cursor_u8(in);
    cursor_skip(in, 1);
    uint64_t present = cursor_u64(in);
    cursor_skip(in, sizeof(uint64_t));
    uint32_t documents = present >> DOCUMENT_TABLE & 1 ? cursor_u32(in) : 0;
    uint32_t methods = present >> METHOD_TABLE & 1 ? cursor_u32(in) : 0;
    cursor_skip(in, __builtin_popcountll(present >> (METHOD_TABLE + 1)) * sizeof(uint32_t));
    if (__builtin_ctzll(present | 1ULL << DOCUMENT_TABLE) < DOCUMENT_TABLE)
        cursor_fail(in);

    pdb->wide_blobs = wide_heaps & WIDE_BLOB;
    pdb->wide_documents = documents > UINT16_MAX;
    for (uint32_t i = 0; i < documents && cursor_ok(in); i++) {
        vec_push(&pdb->documents, document_name(pdb, read_index(in, pdb->wide_blobs)));
        /* The hash's algorithm, the hash, the language. */
        cursor_skip(in, 2 * index_size(wide_heaps & WIDE_GUID) + index_size(pdb->wide_blobs));
    }
    pdb->methods =
        cursor_split(in, methods * (index_size(pdb->wide_documents) + index_size(pdb->wide_blobs)));
    return cursor_ok(in) ? NULL : cursor_error(in, "the table stream");
}

static bool belongs_to(const struct metadata *assembly, struct bytes header)
{
    struct pdb_id ids[MOST_PDB_IDS];
    for (unsigned i = pe_pdb_ids(&assembly->pe, ids); i--;)
        if (bytes_start_with(header, (const char *)ids[i].guid.bytes, GUID_SIZE))
            return true;
    return false;
}

static npgo_error *parse(struct pdb *pdb, struct bytes root, const struct metadata *assembly)
{
    if (!bytes_start_with(root, "BSJB", 4))
        return error_new("not a portable PDB. Build with DebugType portable or embedded");
    struct metadata_streams streams;
    TRY(metadata_split(cursor_over(root, 0), &streams));
    if (!belongs_to(assembly, streams.pdb))
        return error_new("it is of another build of %s", assembly->name);
    pdb->blobs = streams.blobs;
    return parse_tables(pdb, &streams.tables);
}

static npgo_error *parse_embedded(struct pdb *pdb, struct bytes record,
                                  const struct metadata *assembly)
{
    struct cursor in = cursor_over(record, 0);
    bool known = bytes_start_with(cursor_bytes(&in, 4), "MPDB", 4);
    uint32_t size = cursor_u32(&in);
    if (!known || !(pdb->inflated = zip_inflate(cursor_rest(&in), size)))
        return error_new("damaged");
    return parse(pdb, (struct bytes){pdb->inflated, size}, assembly);
}

npgo_error *pdb_open(const struct metadata *assembly, struct pdb **pdb)
{
    AUTO_PTR(pdb_close) struct pdb *opened = NEW(struct pdb);
    struct bytes embedded = pe_embedded_pdb(&assembly->pe);
    const char *extension = strrchr(path_name(assembly->path), '.');
    int stem = extension ? (int)(extension - assembly->path) : (int)strlen(assembly->path);
    AUTO_FREE char *path = str_format("%.*s.pdb", stem, assembly->path);
    *pdb = NULL;
    if (embedded.size) {
        TRY(error_within(parse_embedded(opened, embedded, assembly), "the PDB in %s",
                         assembly->path));
    } else if (file_is_regular(path)) {
        TRY(file_load_regular(path, &opened->file));
        TRY(error_within(parse(opened, opened->file.bytes, assembly), "%s", path));
    } else {
        return NULL;
    }
    *pdb = TAKE(opened);
    return NULL;
}

void pdb_close(struct pdb *pdb)
{
    if (!pdb)
        return;
    file_contents_free(&pdb->file);
    free(pdb->inflated);
    string_vec_free(&pdb->documents);
    free(pdb);
}

/* The sign is the lowest bit, of 7, 14 or 29. */
static uint32_t read_signed(struct cursor *in)
{
    size_t before = cursor_position(in);
    uint32_t stored = cursor_compressed(in);
    size_t size = cursor_position(in) - before;
    unsigned bits = size == 1 ? 6 : size == 2 ? 13 : 28;
    return (stored >> 1) - ((stored & 1) << bits);
}

/* Gives whether the point is visible. The first visible one has its place written out. */
static bool read_place(struct cursor *in, struct sequence_point *point)
{
    uint32_t more_lines = cursor_compressed(in), more_columns = cursor_compressed(in);
    if (!more_lines && !more_columns)
        return false;
    bool is_first = !point->line;
    point->line += is_first ? cursor_compressed(in) : read_signed(in);
    point->column += is_first ? cursor_compressed(in) : read_signed(in);
    return true;
}

void pdb_sequence_points(const struct pdb *pdb, uint32_t method_def, sequence_point_vec *points)
{
    points->count = 0;
    struct cursor row = pdb->methods;
    cursor_skip(&row, (token_row(method_def) - 1U) *
                          (index_size(pdb->wide_documents) + index_size(pdb->wide_blobs)));
    uint32_t document = read_index(&row, pdb->wide_documents);
    struct cursor in =
        cursor_over(metadata_sized_item(pdb->blobs, read_index(&row, pdb->wide_blobs)), 0);
    cursor_compressed(&in); /* the locals' signature */
    if (!document)
        document = cursor_compressed(&in);

    struct sequence_point point = {0};
    for (bool first = true; cursor_left(&in); first = false) {
        uint32_t step = cursor_compressed(&in);
        if (!step && !first) {
            document = cursor_compressed(&in);
            continue;
        }
        point.il_offset += step;
        if (!read_place(&in, &point))
            continue;
        if (!cursor_ok(&in) || document - 1 >= pdb->documents.count)
            return;
        point.file = pdb->documents.items[document - 1];
        vec_push(points, point);
    }
}
