/* Places the symbols, writes them in batches, and joins the batches. */
#include "aot/object/section.h"
#include "base/pool.h"

enum {
    BATCH_SYMBOLS = 1024,
    MOST_BYTES = 1 << 30, /* keeps every 32-bit distance and file offset in range */
    COMPACT_OFFSET_LIMIT = 1 << 24,
    BREAKPOINT = 0xCC,
};

typedef VEC(struct batch) batch_vec;

static npgo_error *too_large(void)
{
    return error_new("the object would pass 1 GiB. Split the library");
}

/* Gives each symbol its offset, and lists them by section. */
static npgo_error *place(struct placed *placed, struct object_symbol **ordered)
{
    const struct object *object = placed->object;
    size_t next[SECTION_COUNT + 1] = {0};
    for (size_t i = 0; i < object->symbol_count; i++)
        next[object->symbols[i]->section + 1]++;
    for (int section = 0; section < SECTION_COUNT; section++)
        next[section + 1] += next[section];
    for (size_t i = 0; i < object->symbol_count; i++) {
        struct object_symbol *symbol = object->symbols[i];
        struct section *section = &placed->sections[symbol->section];
        uint32_t alignment = MAX_OF(symbol->alignment, 1);
        ordered[next[symbol->section]++] = symbol;
        symbol->offset = align_up(section->size, alignment);
        section->size = (uint64_t)symbol->offset + symbol->size;
        section->alignment = MAX_OF(section->alignment, alignment);
        if (section->size > MOST_BYTES)
            return too_large();
    }
    return NULL;
}

static void list_symbols(struct placed *placed, struct object_symbol **ordered)
{
    size_t count = placed->object->symbol_count;
    vec_reserve(&placed->symbols, count);
    for (size_t i = 0; i < count; i++)
        if (!symbol_is_global(ordered[i]))
            vec_push(&placed->symbols, ordered[i]);
    for (size_t i = 0; i < count; i++)
        if (ordered[i]->exported)
            vec_push(&placed->symbols, ordered[i]);
    for (size_t i = 0; i < count && ordered[i]->section == SECTION_IMPORTED; i++)
        vec_push(&placed->symbols, ordered[i]);
}

static void divide(const struct object *object, struct object_symbol **ordered, batch_vec *batches)
{
    for (size_t i = 0; i < object->symbol_count; i++) {
        enum object_section section = ordered[i]->section;
        if (section == SECTION_IMPORTED || section == SECTION_ZEROS)
            continue;
        bool continues = i && ordered[i - 1]->section == section;
        if (!continues || vec_last(batches)->count == BATCH_SYMBOLS) {
            uint32_t start = continues ? ordered[i - 1]->offset + ordered[i - 1]->size : 0;
            vec_push(batches, {.object = object, .symbols = &ordered[i], .start = start});
        }
        vec_last(batches)->count++;
    }
}

static void write_symbol(struct batch *batch, const struct object_symbol *symbol)
{
    struct section *section = &batch->sections[symbol->section];
    size_t at = symbol->offset - batch->start, gap = at - section->bytes.size;
    memset(buffer_extend(&section->bytes, gap), section_is_text(symbol->section) ? BREAKPOINT : 0,
           gap);
    if (symbol->data)
        buffer_append(&section->bytes, symbol->data, symbol->size);
    else
        buffer_zeros(&section->bytes, symbol->size);

    for (uint32_t i = 0; i < symbol->relocation_count; i++) {
        const struct object_relocation *relocation = &symbol->relocations[i];
        const struct object_symbol *target = relocation->target;
        struct fixup fixup = {at + relocation->offset, relocation->kind, target->section,
                              relocation->addend, target};
        int64_t end = (int64_t)symbol->offset + relocation->offset + sizeof(uint32_t);
        if (target->section == symbol->section && relocation->kind != RELOCATION_ADDRESS)
            fixup_store(section, &fixup, fixup_place(&fixup) - end);
        else
            vec_push(&section->fixups, fixup);
    }
}

static void write_unwind(struct batch *batch, const struct object_symbol *symbol)
{
    for (uint32_t i = 0; i < symbol->function->part_count; i++) {
        const struct code_part *part = &symbol->function->parts[i];
        if (batch->object->format == OBJECT_ELF)
            call_frames_add(batch, symbol, part);
        else if (batch->object->format == OBJECT_COFF)
            windows_unwind_add(batch, symbol, part);
        else
            compact_unwind_add(batch, symbol, part);
    }
}

static npgo_error *write_batch(void *batches, size_t index, unsigned worker)
{
    (void)worker;
    struct batch *batch = (struct batch *)batches + index;
    for (size_t i = 0; i < batch->count; i++) {
        write_symbol(batch, batch->symbols[i]);
        if (batch->symbols[i]->function)
            write_unwind(batch, batch->symbols[i]);
    }
    debug_info_add(batch);
    return NULL;
}

static void sections_free(struct section *sections)
{
    for (int i = 0; i < SECTION_COUNT; i++) {
        buffer_free(&sections[i].bytes);
        vec_free(&sections[i].fixups);
    }
}

static npgo_error *settle_compact_offset(struct section *section, const struct fixup *fixup)
{
    if (fixup->addend >= COMPACT_OFFSET_LIMIT)
        return error_new("the DWARF unwind entries pass 16 MiB, which is as far as the 24-bit "
                         "offsets of Mach-O's compact unwind table reach. Split the library");
    memcpy(section->bytes.data + fixup->offset, &fixup->addend, 3);
    return NULL;
}

static npgo_error *join(struct placed *placed, const struct batch *batch)
{
    size_t bases[SECTION_COUNT], total = 0;
    for (int i = 0; i < SECTION_COUNT; i++) {
        bases[i] = placed->sections[i].bytes.size;
        total += bases[i] + batch->sections[i].bytes.size;
    }
    if (total > MOST_BYTES)
        return too_large();
    for (int i = 0; i < SECTION_COUNT; i++) {
        const struct section *part = &batch->sections[i];
        struct section *whole = &placed->sections[i];
        buffer_append(&whole->bytes, part->bytes.data, part->bytes.size);
        whole->size = MAX_OF(whole->size, whole->bytes.size);
        whole->alignment = MAX_OF(whole->alignment, MAX_OF(part->alignment, 1));
        VEC_EACH (each, &part->fixups) {
            struct fixup fixup = *each;
            fixup.offset += bases[i];
            fixup.addend += fixup.symbol ? 0 : bases[fixup.section];
            if (fixup.kind == RELOCATION_COMPACT_OFFSET)
                TRY(settle_compact_offset(whole, &fixup));
            else
                vec_push(&whole->fixups, fixup);
        }
    }
    return NULL;
}

static void placed_free(struct placed *placed)
{
    sections_free(placed->sections);
    vec_free(&placed->symbols);
}

static void batches_free(batch_vec *batches)
{
    VEC_EACH (batch, batches)
        sections_free(batch->sections);
    vec_free(batches);
}

npgo_error *object_write(const struct object *object, unsigned workers, struct buffer *out)
{
    AUTO(placed_free) struct placed placed = {.object = object};
    AUTO(batches_free) batch_vec batches = {0};
    AUTO_FREE struct object_symbol **ordered =
        NEW_ARRAY(struct object_symbol *, object->symbol_count);
    TRY(place(&placed, ordered));
    list_symbols(&placed, ordered);
    divide(object, ordered, &batches);
    TRY(pool_run(workers, batches.count, write_batch, batches.items));
    VEC_EACH (batch, &batches) {
        TRY(join(&placed, batch));
        sections_free(batch->sections);
    }
    if (object->format == OBJECT_ELF)
        elf_write(&placed, out);
    else if (object->format == OBJECT_COFF)
        coff_write(&placed, out);
    else
        macho_write(&placed, out);
    return NULL;
}
