/* Lays out an image's text: thunks, code, then the tables that the ReadyToRun header lists. */
#include "aot/r2r/cells.h"
#include "aot/r2r/encoding.h"
#include "base/pool.h"

enum {
    SIGNATURE = 0x00525452,
    ENTRIES_PER_BUCKET = 2,
    FOUR_BYTE_OFFSETS = 2,
    LARGEST_TEXT = 1 << 30,
    LEAST_SHARED_METHODS = 100, /* fewer are done before a thread has started */
    FLUSHED_SIZE = 1 << 16,
};

enum section_type {
    IMPORT_SECTIONS = 101,
    RUNTIME_FUNCTIONS,
    METHOD_ENTRY_POINTS,
    EXCEPTION_INFO,
    DEBUG_INFO,
    THUNKS,
    INSTANCE_ENTRY_POINTS = 109,
    MANIFEST_METADATA = 112,
    SECTION_TYPE_END,
};

struct placed_method {
    uint32_t first_cell;        /* in `cell_ids` */
    uint32_t first_function;    /* in the table of runtime functions */
    uint32_t entry, entry_size; /* in `entries` */
};

struct writer {
    const struct r2r_image *image;
    struct container container;
    struct new_section *text;
    struct cells cells;
    u32_vec cell_ids;
    struct placed_method *placed;
    uint32_t *rvas; /* by method */
    uint32_t function_count;
    struct buffer entries;
    struct bytes manifest;
    struct pe_range sections[SECTION_TYPE_END - IMPORT_SECTIONS];
};

static void writer_free(struct writer *writer)
{
    container_free(&writer->container);
    cells_free(&writer->cells);
    vec_free(&writer->cell_ids);
    free(writer->placed);
    free(writer->rvas);
    buffer_free(&writer->entries);
}

static uint32_t begin_table(struct writer *writer)
{
    buffer_align(&writer->text->bytes, sizeof(uint32_t));
    return section_end(writer->text);
}

static struct pe_range end_table(struct writer *writer, enum section_type type, uint32_t start)
{
    return writer->sections[type - IMPORT_SECTIONS] =
               (struct pe_range){start, section_end(writer->text) - start};
}

static void number_cells(struct writer *writer)
{
    const struct r2r_image *image = writer->image;
    uint32_t uses = 0;
    for (size_t i = 0; i < image->method_count; i++) {
        writer->placed[i] = (struct placed_method){uses, writer->function_count};
        uses += image->methods[i]->cell_count;
        writer->function_count += image->methods[i]->part_count;
    }
    cells_begin(&writer->cells, uses);
    vec_reserve(&writer->cell_ids, uses + 1);
    for (size_t i = 0; i < image->method_count; i++) {
        const struct cell_name *name = image->methods[i]->cells;
        for (uint32_t left = image->methods[i]->cell_count; left--; name = cell_name_after(name))
            vec_push(&writer->cell_ids, cells_add(&writer->cells, name));
    }
}

/* An entry is an instantiation's signature, the index of the code, and the fixup list. */
static void encode_entry(struct writer *writer, size_t index, struct buffer *fixups)
{
    const struct r2r_image *image = writer->image;
    const struct r2r_method *method = image->methods[index];
    struct placed_method *placed = &writer->placed[index];
    const uint32_t *ids = writer->cell_ids.items + placed->first_cell;
    placed->entry = writer->entries.size;
    if (!method->row)
        image->encode(image->context, method->signature, &writer->entries);
    for (uint32_t i = 0; i < method->cell_count; i++)
        cells_encode(&writer->cells, image, ids[i]);
    fixups->size = 0;
    cells_fixup_list(&writer->cells, ids, method->cell_count, fixups);
    native_unsigned(&writer->entries,
                    fixups->size ? placed->first_function << 2 | 1 : placed->first_function << 1);
    buffer_append(&writer->entries, fixups->data, fixups->size);
    placed->entry_size = writer->entries.size - placed->entry;
}

static void encode_signatures(void *context)
{
    struct writer *writer = context;
    AUTO(buffer_free) struct buffer fixups = {0};
    for (size_t i = 0; i < writer->image->method_count; i++)
        encode_entry(writer, i, &fixups);
    writer->manifest = writer->image->manifest(writer->image->context);
}

static void put_code(struct writer *writer, size_t index)
{
    const struct r2r_method *method = writer->image->methods[index];
    const uint32_t *ids = writer->cell_ids.items + writer->placed[index].first_cell;
    struct buffer *out = &writer->text->bytes;
    const struct processor *processor = writer->image->target->processor;
    size_t padding =
        align_up(section_end(writer->text), method->alignment) - section_end(writer->text);
    memset(buffer_extend(out, padding), processor->padding, padding);
    /* Fresh memory costs more than a write. */
    if (out->size >= FLUSHED_SIZE)
        container_flush_text(&writer->container);
    size_t start = out->size;
    uint32_t rva = writer->rvas[index] = section_end(writer->text);
    buffer_append(out, method->code.data, method->code.size);
    for (const struct cell_use *use = method->uses; use < method->uses + method->use_count; use++)
        processor->link(out->data + start + use->offset, rva + use->offset,
                        cell_rva(&writer->cells, ids[use->cell]));
}

static void put_runtime_functions(struct writer *writer)
{
    struct buffer *out = &writer->text->bytes;
    uint32_t start = begin_table(writer);
    size_t field = out->size;
    bool has_ends = writer->image->target->processor->lists_function_ends;
    size_t record_size = (2 + has_ends) * sizeof(uint32_t);
    buffer_zeros(out, writer->function_count * record_size);
    writer->container.functions = end_table(writer, RUNTIME_FUNCTIONS, start);
    buffer_u32(out, UINT32_MAX); /* ends the runtime's search */
    for (size_t i = 0; i < writer->image->method_count; i++) {
        const struct r2r_method *method = writer->image->methods[i];
        size_t unwind = out->size;
        buffer_append(out, method->unwind.data, method->unwind.size);
        for (uint32_t n = 0; n < method->part_count; n++) {
            struct encoded_part part = method->parts[n];
            uint32_t rva = writer->rvas[i];
            uint32_t record[3] = {rva + part.begin, rva + part.end};
            record[1 + has_ends] = writer->text->rva + unwind + part.unwind;
            memcpy(out->data + field, record, record_size);
            field += record_size;
            buffer_patch_u32(out, unwind + part.personality,
                             part.is_filter ? writer->cells.filter_personality
                                            : writer->cells.personality);
        }
    }
}

/* A method's clauses end where the next method's begin. */
static void put_exception_info(struct writer *writer)
{
    const struct r2r_image *image = writer->image;
    struct buffer *out = &writer->text->bytes;
    uint32_t clauses = begin_table(writer);
    for (size_t i = 0; i < image->method_count; i++)
        buffer_append(out, image->methods[i]->clauses.data, image->methods[i]->clauses.size);
    uint32_t start = section_end(writer->text);
    if (start == clauses)
        return;
    for (size_t i = 0; i < image->method_count; i++) {
        if (!image->methods[i]->clauses.size)
            continue;
        buffer_u32(out, writer->rvas[i]);
        buffer_u32(out, clauses);
        clauses += image->methods[i]->clauses.size;
    }
    buffer_u32(out, UINT32_MAX);
    buffer_u32(out, clauses);
    end_table(writer, EXCEPTION_INFO, start);
}

static void put_debug_info(struct writer *writer)
{
    AUTO_FREE struct bytes *maps = NEW_ARRAY(struct bytes, writer->function_count);
    for (size_t i = 0; i < writer->image->method_count; i++)
        maps[writer->placed[i].first_function] = writer->image->methods[i]->lines;
    uint32_t start = begin_table(writer);
    native_array(&writer->text->bytes, maps, writer->function_count);
    end_table(writer, DEBUG_INFO, start);
}

static struct bytes entry_of(const struct writer *writer, size_t index)
{
    return (struct bytes){writer->entries.data + writer->placed[index].entry,
                          writer->placed[index].entry_size};
}

static void put_method_entry_points(struct writer *writer)
{
    const struct r2r_image *image = writer->image;
    uint32_t rows = 0;
    for (size_t i = 0; i < image->method_count; i++)
        rows = MAX_OF(rows, image->methods[i]->row);
    AUTO_FREE struct bytes *entries = NEW_ARRAY(struct bytes, rows);
    for (size_t i = 0; i < image->method_count; i++)
        if (image->methods[i]->row)
            entries[image->methods[i]->row - 1] = entry_of(writer, i);
    uint32_t start = begin_table(writer);
    native_array(&writer->text->bytes, entries, rows);
    end_table(writer, METHOD_ENTRY_POINTS, start);
}

struct instance {
    uint32_t place; /* its bucket, then the low byte of its hash */
    uint32_t method;
};

static int compare_instances(const void *left, const void *right)
{
    const struct instance *a = left, *b = right;
    return a->place != b->place ? ORDER_OF(a->place, b->place) : ORDER_OF(a->method, b->method);
}

/* A hash table: the offsets of the buckets, the buckets, then the entries that they point to. */
static void put_instance_entry_points(struct writer *writer)
{
    enum { BUCKET_ITEM = 2 + sizeof(uint32_t) };
    const struct r2r_image *image = writer->image;
    AUTO_VEC VEC(struct instance) instances = {0};
    for (size_t i = 0; i < image->method_count; i++)
        if (!image->methods[i]->row)
            vec_push(&instances, (struct instance){image->methods[i]->hash, i});
    if (!instances.count)
        return;
    unsigned bucket_bits = bits_needed(instances.count / ENTRIES_PER_BUCKET);
    uint32_t buckets = 1U << bucket_bits;
    VEC_EACH (instance, &instances)
        instance->place &= (buckets << 8) - 1;
    vec_sort(&instances, compare_instances);

    struct buffer *out = &writer->text->bytes;
    uint32_t start = begin_table(writer);
    buffer_u8(out, bucket_bits << 2 | FOUR_BYTE_OFFSETS);
    for (size_t bucket = 0, before = 0; bucket <= buckets; bucket++) {
        while (before < instances.count && instances.items[before].place >> 8 < bucket)
            before++;
        buffer_u32(out, (buckets + 1) * sizeof(uint32_t) + before * BUCKET_ITEM);
    }
    size_t entry = out->size + instances.count * BUCKET_ITEM;
    VEC_EACH (instance, &instances) {
        buffer_u8(out, instance->place);
        uint32_t distance = entry - out->size;
        buffer_u8(out, NATIVE_FULL_WIDTH);
        buffer_u32(out, distance);
        entry += writer->placed[instance->method].entry_size;
    }
    VEC_EACH (instance, &instances) {
        struct bytes bytes = entry_of(writer, instance->method);
        buffer_append(out, bytes.data, bytes.size);
    }
    end_table(writer, INSTANCE_ENTRY_POINTS, start);
}

static void put_manifest(struct writer *writer)
{
    uint32_t start = begin_table(writer);
    buffer_append(&writer->text->bytes, writer->manifest.data, writer->manifest.size);
    end_table(writer, MANIFEST_METADATA, start);
}

static void put_header(struct writer *writer)
{
    struct buffer *out = &writer->text->bytes;
    uint32_t start = begin_table(writer), count = 0;
    buffer_u32(out, SIGNATURE);
    buffer_u16(out, writer->image->target->runtime->format_major);
    buffer_u16(out, writer->image->target->runtime->format_minor);
    buffer_u32(out, writer->image->flags);
    size_t count_field = out->size;
    buffer_u32(out, 0);
    for (size_t i = 0; i < COUNT_OF(writer->sections); i++) {
        if (!writer->sections[i].rva)
            continue;
        buffer_u32(out, IMPORT_SECTIONS + i);
        buffer_append(out, &writer->sections[i], sizeof writer->sections[i]);
        buffer_patch_u32(out, count_field, ++count);
    }
    writer->container.native_header = (struct pe_range){start, section_end(writer->text) - start};
}

/* What only exceptions need comes next to the code, so that what starting needs is together. */
static void put_methods(void *context)
{
    struct writer *writer = context;
    container_begin_text(&writer->container);
    for (size_t i = 0; i < writer->image->method_count; i++)
        put_code(writer, i);
    put_exception_info(writer);
    put_debug_info(writer);
    put_runtime_functions(writer);
}

npgo_error *r2r_image_write(const struct r2r_image *image, FILE *out)
{
    AUTO(writer_free) struct writer writer = {image, .cells.processor = image->target->processor};
    TRY(container_open(&writer.container, image->target, image->assembly, out));
    writer.text = &writer.container.text;
    writer.placed = NEW_ARRAY(struct placed_method, image->method_count);
    writer.rvas = NEW_ARRAY(uint32_t, image->method_count);
    number_cells(&writer);
    cells_place(&writer.cells, &writer.container);
    end_table(&writer, THUNKS, writer.text->rva);
    /* Both need only the cells' numbers. */
    pool_run_both(image->method_count >= LEAST_SHARED_METHODS ? image->threads : 1,
                  encode_signatures, put_methods, &writer);
    put_method_entry_points(&writer);
    put_instance_entry_points(&writer);
    writer.sections[0] = cells_describe(&writer.cells, &writer.container);
    put_manifest(&writer);
    if (image->stamp.size)
        container_put_pointed_to(&writer.container, image->stamp, image->stamp_pointer);
    put_header(&writer);
    if (writer.container.flushed + writer.text->bytes.size > LARGEST_TEXT)
        return error_new("its code would take more than 1 GiB");
    container_finish(&writer.container);
    return NULL;
}
