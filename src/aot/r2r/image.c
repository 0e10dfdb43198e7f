/* Lays out an image's text: thunks, code, then the tables that the ReadyToRun header lists. */
#include "aot/r2r/base.h"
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

struct placed_method {
    uint32_t first_cell;        /* in `cell_ids` */
    uint32_t first_function;    /* in the table of runtime functions */
    uint32_t entry, entry_size; /* in `entries` */
};

struct writer {
    const struct r2r_image *image;
    struct container container;
    const struct pe *base;
    struct new_section *text;
    struct cells cells;
    u32_vec cell_ids;
    struct placed_method *placed;
    uint32_t *rvas; /* by method */
    uint32_t function_count;
    struct buffer entries;
    struct bytes manifest;
    VEC(struct listed_section) sections; /* at first the base's */
};

static void writer_free(struct writer *writer)
{
    container_free(&writer->container);
    cells_free(&writer->cells);
    vec_free(&writer->cell_ids);
    free(writer->placed);
    free(writer->rvas);
    buffer_free(&writer->entries);
    vec_free(&writer->sections);
}

static uint32_t begin_table(struct writer *writer)
{
    buffer_align(&writer->text->bytes, sizeof(uint32_t));
    return section_end(writer->text);
}

static struct pe_range set_section(struct writer *writer, enum r2r_section type,
                                   struct pe_range range)
{
    VEC_EACH (section, &writer->sections)
        if (section->type == type)
            return section->range = range;
    vec_push(&writer->sections, (struct listed_section){type, range});
    return range;
}

static struct pe_range end_table(struct writer *writer, enum r2r_section type, uint32_t start)
{
    return set_section(writer, type, (struct pe_range){start, section_end(writer->text) - start});
}

static struct bytes base_table(const struct writer *writer, enum r2r_section type)
{
    return pe_bytes(writer->base, reader_section(writer->base, type));
}

static void take_over_base(struct writer *writer)
{
    writer->base = &writer->container.input;
    struct cursor in = reader_sections(writer->base);
    vec_resize(&writer->sections, cursor_left(&in) / sizeof(struct listed_section));
    VEC_EACH (section, &writer->sections)
        cursor_copy(&in, section, sizeof *section);
    writer->function_count = base_table(writer, R2R_SECTION_FUNCTIONS).size /
                             function_record_size(writer->image->target->processor);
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
    struct bytes earlier = base_table(writer, R2R_SECTION_FUNCTIONS);
    buffer_append(out, earlier.data, earlier.size);
    size_t field = out->size;
    bool has_ends = writer->image->target->processor->lists_function_ends;
    size_t record_size = function_record_size(writer->image->target->processor);
    buffer_zeros(out, writer->function_count * record_size - earlier.size);
    writer->container.functions = end_table(writer, R2R_SECTION_FUNCTIONS, start);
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

/* A method's clauses end where the next method's begin. So the base's last entry, which only ends
 * its clauses, stays: with the address of our thunks, where no method starts. */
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
    struct bytes earlier = base_table(writer, R2R_SECTION_CLAUSES);
    if (earlier.size >= 2 * sizeof(uint32_t)) {
        buffer_append(out, earlier.data, earlier.size);
        buffer_patch_u32(out, out->size - 2 * sizeof(uint32_t), writer->cells.call_thunk);
    }
    for (size_t i = 0; i < image->method_count; i++) {
        if (!image->methods[i]->clauses.size)
            continue;
        buffer_u32(out, writer->rvas[i]);
        buffer_u32(out, clauses);
        clauses += image->methods[i]->clauses.size;
    }
    buffer_u32(out, UINT32_MAX);
    buffer_u32(out, clauses);
    end_table(writer, R2R_SECTION_CLAUSES, start);
}

static void put_debug_info(struct writer *writer)
{
    AUTO_FREE struct bytes *maps = NEW_ARRAY(struct bytes, writer->function_count);
    for (size_t i = 0; i < writer->image->method_count; i++)
        maps[writer->placed[i].first_function] = writer->image->methods[i]->lines;
    uint32_t start = begin_table(writer);
    base_put_array(writer->base, R2R_SECTION_LINES, maps, writer->function_count, writer->text);
    end_table(writer, R2R_SECTION_LINES, start);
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
    base_put_array(writer->base, R2R_SECTION_METHODS, entries, rows, writer->text);
    end_table(writer, R2R_SECTION_METHODS, start);
}

struct instance {
    uint32_t place; /* its bucket, then the low byte of its hash */
    uint32_t method;
    uint32_t base_entry; /* the address of its entry, if it is the base's */
};
typedef VEC(struct instance) instance_vec;

static int compare_instances(const void *left, const void *right)
{
    const struct instance *a = left, *b = right;
    if (a->place != b->place)
        return ORDER_OF(a->place, b->place);
    return a->method != b->method ? ORDER_OF(a->method, b->method)
                                  : ORDER_OF(a->base_entry, b->base_entry);
}

/* The base's table keeps too little of a hash to choose among more buckets, so its entries go in
 * each that they could belong to. */
static void add_base_instances(const struct instance_table *table, uint32_t buckets,
                               instance_vec *instances)
{
    for (uint32_t index = 0; table->bucket_count && index < buckets; index++) {
        struct cursor bucket = reader_bucket(table, index % table->bucket_count);
        uint32_t entry;
        for (uint8_t low_byte; reader_next_instance(&bucket, &low_byte, &entry);)
            vec_push(instances, (struct instance){index << 8 | low_byte, .base_entry = entry});
    }
}

/* A hash table: the offsets of the buckets, the buckets, then the entries that they point to. */
static void put_instance_entry_points(struct writer *writer)
{
    enum { BUCKET_ITEM = 2 + sizeof(uint32_t) };
    const struct r2r_image *image = writer->image;
    AUTO_VEC instance_vec instances = {0};
    for (size_t i = 0; i < image->method_count; i++)
        if (!image->methods[i]->row)
            vec_push(&instances, (struct instance){image->methods[i]->hash, i});
    if (!instances.count)
        return;
    struct instance_table earlier = reader_instances(writer->base);
    unsigned bucket_bits =
        bits_needed(MAX_OF(instances.count / ENTRIES_PER_BUCKET, earlier.bucket_count / 2));
    uint32_t buckets = 1U << bucket_bits;
    VEC_EACH (instance, &instances)
        instance->place &= (buckets << 8) - 1;
    add_base_instances(&earlier, buckets, &instances);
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
        uint32_t distance = instance->base_entry ? instance->base_entry - section_end(writer->text)
                                                 : entry - out->size;
        buffer_u8(out, NATIVE_FULL_WIDTH);
        buffer_u32(out, distance);
        entry += instance->base_entry ? 0 : writer->placed[instance->method].entry_size;
    }
    VEC_EACH (instance, &instances) {
        struct bytes bytes = entry_of(writer, instance->method);
        buffer_append(out, bytes.data, instance->base_entry ? 0 : bytes.size);
    }
    end_table(writer, R2R_SECTION_INSTANCES, start);
}

static void put_manifest(struct writer *writer)
{
    uint32_t start = begin_table(writer);
    buffer_append(&writer->text->bytes, writer->manifest.data, writer->manifest.size);
    end_table(writer, R2R_SECTION_MANIFEST, start);
}

/* The runtime reads one for each of the manifest's references. Zeros ask for no check. */
static void put_manifest_mvids(struct writer *writer)
{
    AUTO_PTR(metadata_close) struct metadata *manifest = NULL;
    if (reader_section(writer->base, R2R_SECTION_MANIFEST_MVIDS).rva)
        npgo_error_free(metadata_over_root(writer->manifest, "", &manifest));
    if (!manifest)
        return;
    struct bytes earlier = base_table(writer, R2R_SECTION_MANIFEST_MVIDS);
    size_t size = manifest->row_counts[TABLE_ASSEMBLY_REF] * sizeof(struct guid);
    uint32_t start = begin_table(writer);
    buffer_append(&writer->text->bytes, earlier.data, earlier.size);
    buffer_zeros(&writer->text->bytes, size - MIN_OF(size, earlier.size));
    end_table(writer, R2R_SECTION_MANIFEST_MVIDS, start);
}

static int compare_sections(const void *left, const void *right)
{
    return ORDER_OF(((const struct listed_section *)left)->type,
                    ((const struct listed_section *)right)->type);
}

static void put_header(struct writer *writer)
{
    struct buffer *out = &writer->text->bytes;
    uint32_t start = begin_table(writer);
    buffer_u32(out, SIGNATURE);
    buffer_u16(out, writer->image->target->runtime->format_major);
    buffer_u16(out, writer->image->target->runtime->format_minor);
    buffer_u32(out, writer->image->flags | reader_header(writer->base).flags);
    buffer_u32(out, writer->sections.count);
    vec_sort(&writer->sections, compare_sections);
    buffer_append(out, writer->sections.items,
                  writer->sections.count * sizeof(struct listed_section));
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
    take_over_base(&writer);
    number_cells(&writer);
    cells_place(&writer.cells, &writer.container);
    uint32_t first_thunk = reader_section(writer.base, R2R_SECTION_THUNKS).rva;
    end_table(&writer, R2R_SECTION_THUNKS, first_thunk ? first_thunk : writer.text->rva);
    /* Both need only the cells' numbers. */
    pool_run_both(image->method_count >= LEAST_SHARED_METHODS ? image->threads : 1,
                  encode_signatures, put_methods, &writer);
    put_method_entry_points(&writer);
    put_instance_entry_points(&writer);
    set_section(&writer, R2R_SECTION_IMPORTS, cells_describe(&writer.cells, &writer.container));
    put_manifest(&writer);
    put_manifest_mvids(&writer);
    if (image->stamp.size)
        container_put_pointed_to(&writer.container, image->stamp, image->stamp_pointer);
    put_header(&writer);
    if (writer.container.flushed + writer.text->bytes.size > LARGEST_TEXT)
        return error_new("its code would take more than 1 GiB");
    container_finish(&writer.container);
    return NULL;
}
