#include "aot/r2r/base.h"

#include "aot/r2r/encoding.h"

enum {
    /* All but those of a composite image's part, and those that .NET 10 did not have. */
    HARMLESS_FLAGS = 0xDF,
    MOST_IMPORT_SECTIONS = 64, /* a thunk has a signed byte for the number */
    HAS_FIXUPS = 1,
    FIXUPS_LIE_BEFORE = 2,
    FULL_NUMBER_SIZE = 1 + sizeof(uint32_t),
};

static bool is_readable(const struct pe *image, enum r2r_section type)
{
    struct pe_range range = reader_section(image, type);
    return pe_bytes(image, range).size == range.size;
}

/* The runtime takes any address after a function's start for that function, unless it lies in the
 * one range of thunks. That range must grow to ours without taking in a function. */
static bool has_thunks_last(const struct target *target, const struct pe *image)
{
    size_t record_size = function_record_size(target->processor);
    struct bytes functions = pe_bytes(image, reader_section(image, R2R_SECTION_FUNCTIONS));
    struct cursor last = cursor_over(functions, 0);
    cursor_seek(&last, functions.size - record_size);
    return functions.size % record_size == 0 &&
           cursor_u32(&last) < reader_section(image, R2R_SECTION_THUNKS).rva;
}

bool base_can_take_more(const struct target *target, const struct pe *image)
{
    struct r2r_header header = reader_header(image);
    struct pe_range imports = reader_section(image, R2R_SECTION_IMPORTS);
    AUTO_PTR(metadata_close) struct metadata *manifest = NULL;
    if (!image->is_64_bit || image->machine != target->machine ||
        header.major != target->runtime->format_major || (header.flags & ~HARMLESS_FLAGS) ||
        reader_section(image, R2R_SECTION_HOT_AND_COLD).size)
        return false;
    npgo_error_free(reader_manifest(image, &manifest));
    return manifest && has_thunks_last(target, image) && container_first_free_rva(image) &&
           imports.size % R2R_IMPORT_SECTION_SIZE == 0 &&
           imports.size <= MOST_IMPORT_SECTIONS * R2R_IMPORT_SECTION_SIZE &&
           is_readable(image, R2R_SECTION_IMPORTS) && is_readable(image, R2R_SECTION_CLAUSES);
}

uint32_t base_personality(const struct processor *processor, const struct pe *image)
{
    struct cursor first = reader_at(image, reader_section(image, R2R_SECTION_FUNCTIONS).rva);
    cursor_skip(&first, function_record_size(processor) - sizeof(uint32_t));
    struct cursor unwind = reader_at(image, cursor_u32(&first));
    processor->skip_unwind(&unwind);
    return cursor_u32(&unwind);
}

static struct sparse_array array_in(const struct pe *image, enum r2r_section type)
{
    struct pe_range range = reader_section(image, type);
    return reader_array(pe_bytes(image, range), range.rva);
}

struct cursor base_method_entry(const struct pe *image, uint32_t row)
{
    struct sparse_array methods = array_in(image, R2R_SECTION_METHODS);
    return reader_element(&methods, row - 1);
}

/* An element of the base that shares a block with one of ours, and so is written again. Its
 * contents stay, and its last number is the distance back to them. */
struct carried {
    uint32_t index, contents; /* an address, or 0 if there are none */
    uint8_t size, bytes[2 * FULL_NUMBER_SIZE];
};
typedef VEC(struct carried) carried_vec;

static void add_number(struct carried *element, uint32_t number)
{
    element->bytes[element->size] = NATIVE_FULL_WIDTH;
    memcpy(element->bytes + element->size + 1, &number, sizeof number);
    element->size += FULL_NUMBER_SIZE;
}

static struct carried carry(enum r2r_section type, uint32_t index, struct cursor in)
{
    struct carried element = {index};
    bool has_distance = true;
    if (type == R2R_SECTION_METHODS) {
        uint32_t entry = reader_number(&in);
        add_number(&element, entry & HAS_FIXUPS ? entry | FIXUPS_LIE_BEFORE : entry);
        if (!(entry & HAS_FIXUPS))
            return element;
        has_distance = entry & FIXUPS_LIE_BEFORE;
    }
    uint32_t place = cursor_offset(&in), distance = has_distance ? reader_number(&in) : 0;
    element.contents = distance ? place - distance : cursor_offset(&in);
    add_number(&element, 0);
    return element;
}

static bool has_any(const struct bytes *block)
{
    for (size_t i = 0; i < NATIVE_BLOCK; i++)
        if (block[i].size)
            return true;
    return false;
}

/* The runtime adds a block's offset in 32 bits, so it can lead backwards. */
static void point_back(const struct sparse_array *old, const struct bytes *elements,
                       const carried_vec *carried, uint32_t start, struct new_section *text)
{
    struct buffer *out = &text->bytes;
    size_t first = start - text->rva;
    struct sparse_array written =
        reader_array((struct bytes){out->data + first, out->size - first}, start);
    VEC_EACH (element, carried) {
        struct cursor in = reader_element(&written, element->index);
        uint32_t place = cursor_offset(&in) + element->size - FULL_NUMBER_SIZE;
        if (element->contents)
            buffer_patch_u32(out, place + 1 - text->rva, place - element->contents);
    }
    for (size_t block = 0; block * NATIVE_BLOCK < old->count; block++) {
        if (!has_any(elements + block * NATIVE_BLOCK))
            buffer_patch_u32(out, written.offsets - text->rva + block * sizeof(uint32_t),
                             reader_block(old, block) - written.offsets);
    }
}

void base_put_array(const struct pe *base, enum r2r_section type, const struct bytes *elements,
                    size_t count, struct new_section *text)
{
    struct sparse_array old = array_in(base, type);
    if (!old.count) {
        native_array(&text->bytes, elements, count);
        return;
    }
    size_t total = MAX_OF(count, old.count);
    AUTO_FREE struct bytes *all = NEW_ARRAY(struct bytes, align_up(total, NATIVE_BLOCK));
    memcpy(all, elements, count * sizeof *elements);
    AUTO_VEC carried_vec carried = {0};
    for (uint32_t block = 0; block < old.count; block += NATIVE_BLOCK) {
        uint32_t end = has_any(all + block) ? block + NATIVE_BLOCK : block;
        for (uint32_t index = block; index < end; index++) {
            struct cursor in = reader_element(&old, index);
            if (!all[index].size && cursor_ok(&in))
                vec_push(&carried, carry(type, index, in));
        }
    }
    VEC_EACH (element, &carried)
        all[element->index] = (struct bytes){element->bytes, element->size};
    uint32_t start = section_end(text);
    native_array(&text->bytes, all, total);
    point_back(&old, all, &carried, start, text);
}
