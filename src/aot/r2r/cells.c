#include "aot/r2r/cells.h"

#include "aot/r2r/abi.h"
#include "aot/r2r/base.h"
#include "aot/r2r/encoding.h"
#include "metadata/builder.h"

/* The ids of the first cells. */
enum own_cell {
    MODULE = 1,
    RESOLVE_CALL,
    RESOLVE_HELPER, /* then for one object, and for two */
    PERSONALITY = RESOLVE_HELPER + HELPER_THUNKS,
    FILTER_PERSONALITY,
};

enum {
    CELLS_PER_REF_MAP_OFFSET = 1024,
    RELOCATE_64_BITS = 10 << 12,
    SECTION_EAGER = 1,
    SECTION_CODE_POINTERS = 4,
    TYPE_DISPATCH = 2,
    TYPE_STRING = 3,
};

/* As the file stores it. */
struct import_section {
    struct pe_range cells;
    uint16_t flags;
    uint8_t type, cell_size;
    uint32_t signatures, ref_maps;
};

void cells_free(struct cells *cells)
{
    vec_free(&cells->by_hash);
    vec_free(&cells->by_id);
    for (int kind = 0; kind < R2R_IMPORT_KINDS; kind++)
        vec_free(&cells->of_kind[kind]);
    buffer_free(&cells->signatures);
    vec_free(&cells->signature_offsets);
    vec_free(&cells->places);
}

static const struct cell_name *name_of(const struct cells *cells, uint32_t id)
{
    return cells->by_id.items[id - 1].name;
}

static bool is_same(const struct cell_name *a, const struct cell_name *b)
{
    return a->hash == b->hash && cell_name_size(a) == cell_name_size(b) &&
           !memcmp(a, b, cell_name_size(a));
}

/* Not an interner, which would hash and copy each name again on the one thread that does this. */
uint32_t cells_add(struct cells *cells, const struct cell_name *name)
{
    uint32_t *ids = cells->by_hash.items;
    size_t mask = cells->by_hash.count - 1, slot = name->hash & mask;
    for (; ids[slot]; slot = (slot + 1) & mask)
        if (is_same(name_of(cells, ids[slot]), name))
            return ids[slot];
    vec_push(&cells->by_id, (struct cell){name, cells->of_kind[name->kind].count, name->kind});
    vec_push(&cells->of_kind[name->kind], cells->by_id.count);
    return ids[slot] = cells->by_id.count;
}

static void encode_helper(struct buffer *out, enum helper helper)
{
    buffer_u8(out, FIXUP_HELPER);
    buffer_compressed(out, helper);
}

void cells_encode(struct cells *cells, const struct r2r_image *image, uint32_t id)
{
    while (cells->signature_offsets.count < id) {
        vec_push(&cells->signature_offsets, cells->signatures.size);
        const struct cell_name *name = name_of(cells, cells->signature_offsets.count);
        if (name->helper)
            encode_helper(&cells->signatures, name->helper);
        else
            image->encode(image->context, (struct bytes){cell_name_key(name), name->key_size},
                          &cells->signatures);
    }
}

void cells_begin(struct cells *cells, size_t most)
{
    /* No method calls these, so they need no hash to be found by. */
    static const struct cell_name OWN[] = {
        {.helper = HELPER_MODULE},
        {.helper = HELPER_RESOLVE_CALL},
        {.helper = HELPER_RESOLVE_HELPER},
        {.helper = HELPER_RESOLVE_HELPER_OF_OBJECT},
        {.helper = HELPER_RESOLVE_HELPER_OF_TWO_OBJECTS},
        {.helper = HELPER_PERSONALITY},
        {.helper = HELPER_FILTER_PERSONALITY},
    };
    _Static_assert(COUNT_OF(OWN) == FILTER_PERSONALITY && !R2R_IMPORT_EAGER,
                   "a helper for each own cell");
    most += COUNT_OF(OWN);
    vec_resize(&cells->by_hash, (size_t)1 << bits_needed(most + most / 4));
    for (size_t i = 0; i < COUNT_OF(OWN); i++)
        cells_add(cells, &OWN[i]);
    cells_encode(cells, NULL, COUNT_OF(OWN));
}

static uint32_t put_jump(const struct cells *cells, struct new_section *text, enum own_cell id)
{
    uint32_t rva = section_end(text);
    cells->processor->write_jump(&text->bytes, rva, cell_rva(cells, id));
    return rva;
}

static uint32_t put_thunk(const struct cells *cells, struct new_section *text,
                          enum r2r_import_kind kind, enum own_cell resolver)
{
    struct import_thunk thunk = {section_end(text), cells->first_section + kind,
                                 cell_rva(cells, MODULE), cell_rva(cells, resolver),
                                 kind == R2R_IMPORT_DISPATCH};
    cells->processor->write_thunk(&text->bytes, thunk);
    buffer_align(&text->bytes, sizeof(uint32_t));
    return thunk.address;
}

static uint64_t first_contents(const struct cells *cells, uint32_t id, uint64_t image_base)
{
    const struct cell_name *name = name_of(cells, id);
    switch (name->kind) {
    case R2R_IMPORT_CALL:
        return image_base + cells->call_thunk;
    case R2R_IMPORT_DISPATCH:
        return image_base + cells->dispatch_thunk;
    case R2R_IMPORT_HELPER:
        return image_base + cells->helper_thunks[name->objects];
    default:
        return 0;
    }
}

void cells_place(struct cells *cells, struct container *container)
{
    struct new_section *text = &container->text;
    uint32_t rva = container->cells.rva;
    cells->first_section =
        reader_section(&container->input, R2R_SECTION_IMPORTS).size / R2R_IMPORT_SECTION_SIZE;
    for (int kind = 0; kind < R2R_IMPORT_KINDS; kind++) {
        cells->section_rvas[kind] = rva;
        rva += cells->of_kind[kind].count * IR_WORD;
    }
    container_place_text(container, rva - container->cells.rva);
    cells->call_thunk = put_thunk(cells, text, R2R_IMPORT_CALL, RESOLVE_CALL);
    cells->dispatch_thunk = put_thunk(cells, text, R2R_IMPORT_DISPATCH, RESOLVE_CALL);
    for (int objects = 0; objects < HELPER_THUNKS; objects++)
        cells->helper_thunks[objects] =
            put_thunk(cells, text, R2R_IMPORT_HELPER, RESOLVE_HELPER + objects);
    /* The runtime knows a filter by its personality routine alone. */
    cells->personality = put_jump(cells, text, PERSONALITY);
    if (reader_section(&container->input, R2R_SECTION_FUNCTIONS).size)
        cells->personality = base_personality(cells->processor, &container->input);
    cells->filter_personality = put_jump(cells, text, FILTER_PERSONALITY);
    for (int kind = 0; kind < R2R_IMPORT_KINDS; kind++)
        VEC_EACH (id, &cells->of_kind[kind])
            buffer_u64(&container->cells.bytes, first_contents(cells, *id, container->image_base));
}

static uint32_t put_ref_maps(const struct cells *cells, const u32_vec *ids,
                             struct new_section *text)
{
    struct buffer *out = &text->bytes;
    size_t start = out->size;
    buffer_zeros(out, (ids->count / CELLS_PER_REF_MAP_OFFSET + 1) * sizeof(uint32_t));
    for (size_t i = 0; i < ids->count; i++) {
        if (i % CELLS_PER_REF_MAP_OFFSET == 0)
            buffer_patch_u32(out, start + i / CELLS_PER_REF_MAP_OFFSET * sizeof(uint32_t),
                             out->size - start);
        const struct cell_name *name = name_of(cells, ids->items[i]);
        buffer_append(out, cell_name_key(name) + name->key_size, name->map_size);
    }
    return text->rva + start;
}

/* The cells that point at thunks are one run. There is a block for each page of it. */
static struct pe_range put_relocations(const struct cells *cells, const struct pe *base,
                                       struct new_section *text)
{
    struct buffer *out = &text->bytes;
    uint32_t start = section_end(text);
    uint32_t rva = cells->section_rvas[R2R_IMPORT_CALL],
             end = cells->section_rvas[R2R_IMPORT_GUARD];
    do {
        size_t block = out->size;
        uint32_t page = rva - rva % CONTAINER_PAGE;
        buffer_u32(out, page);
        buffer_u32(out, 0);
        for (; rva < MIN_OF(end, page + CONTAINER_PAGE); rva += IR_WORD)
            buffer_u16(out, RELOCATE_64_BITS | (rva - page));
        buffer_align(out, sizeof(uint32_t));
        buffer_patch_u32(out, block + sizeof(uint32_t), out->size - block);
    } while (rva < end);
    struct bytes others = pe_bytes(base, base->directories[PE_DIRECTORY_RELOCATION]);
    buffer_append(out, others.data, pe_is_ready_to_run(base) ? others.size : 0);
    return (struct pe_range){start, section_end(text) - start};
}

struct pe_range cells_describe(const struct cells *cells, struct container *container)
{
    struct import_section sections[R2R_IMPORT_KINDS] = {
        [R2R_IMPORT_EAGER] = {.flags = SECTION_EAGER},
        [R2R_IMPORT_CALL] = {.flags = SECTION_CODE_POINTERS, .type = TYPE_DISPATCH},
        [R2R_IMPORT_DISPATCH] = {.flags = SECTION_CODE_POINTERS, .type = TYPE_DISPATCH},
        [R2R_IMPORT_HELPER] = {.flags = SECTION_CODE_POINTERS},
        [R2R_IMPORT_STRING] = {.type = TYPE_STRING},
    };
    struct new_section *text = &container->text;
    const struct pe *base = &container->input;
    uint32_t signatures = section_end(text);
    buffer_append(&text->bytes, cells->signatures.data, cells->signatures.size);
    for (int kind = 0; kind < R2R_IMPORT_KINDS; kind++) {
        const u32_vec *ids = &cells->of_kind[kind];
        buffer_align(&text->bytes, sizeof(uint32_t));
        sections[kind].cells = (struct pe_range){cells->section_rvas[kind], ids->count * IR_WORD};
        sections[kind].cell_size = IR_WORD;
        sections[kind].signatures = section_end(text);
        VEC_EACH (id, ids)
            buffer_u32(&text->bytes, signatures + cells->signature_offsets.items[*id - 1]);
        if (sections[kind].type == TYPE_DISPATCH)
            sections[kind].ref_maps = put_ref_maps(cells, ids, text);
    }
    container->relocations = put_relocations(cells, base, text);
    struct bytes earlier = pe_bytes(base, reader_section(base, R2R_SECTION_IMPORTS));
    buffer_align(&text->bytes, sizeof(uint32_t));
    struct pe_range list = {section_end(text), earlier.size + sizeof sections};
    buffer_append(&text->bytes, earlier.data, earlier.size);
    buffer_append(&text->bytes, sections, sizeof sections);
    return list;
}

static int compare_numbers(const void *left, const void *right)
{
    return ORDER_OF(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* Sections, and the cells of each, ascend; each is given as a step from the last, and 0 ends it. */
void cells_fixup_list(struct cells *cells, const uint32_t *ids, size_t count, struct buffer *out)
{
    u64_vec *places = &cells->places;
    places->count = 0;
    for (size_t i = 0; i < count; i++) {
        struct cell cell = cells->by_id.items[ids[i] - 1];
        if (cell.kind >= R2R_IMPORT_GUARD)
            vec_push(places, (uint64_t)(cells->first_section + cell.kind) << 32 | cell.index);
    }
    if (!places->count)
        return;
    vec_sort(places, compare_numbers);
    struct bit_writer bits = {out};
    uint64_t previous = 0;
    VEC_EACH (place, places) {
        if (*place >> 32 != previous >> 32) {
            if (previous)
                bits_nibbles(&bits, 0);
            bits_nibbles(&bits, (*place >> 32) - (previous >> 32));
            bits_nibbles(&bits, (uint32_t)*place);
        } else if (*place != previous) {
            bits_nibbles(&bits, *place - previous);
        }
        previous = *place;
    }
    bits_nibbles(&bits, 0);
    bits_nibbles(&bits, 0);
}
