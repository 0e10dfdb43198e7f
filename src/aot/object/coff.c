/* COFF: the headers, each section followed by its relocations, the symbols, their long names. */
#include "aot/object/section.h"

#include <stdio.h>

enum {
    MACHINE_AMD64 = 0x8664,
    SHORT_NAME = 8,
    ALIGNMENT_SHIFT = 20,

    CODE = 0x60000020,
    READ_ONLY = 0x40000040,
    DISCARDED = 0x42000040,
    MANY_RELOCATIONS = 0x01000000, /* the first relocation holds their count */

    RELOCATE_ADDRESS = 1,
    RELOCATE_IN_IMAGE = 3,
    RELOCATE_RELATIVE = 4,
    RELOCATE_IN_SECTION = 11,

    TYPE_FUNCTION = 0x20,
    CLASS_EXTERNAL = 2,
    CLASS_STATIC = 3,
};
#define WRITABLE 0xC0000040
#define ZEROED 0xC0000080

/* Linkers merge names that agree up to the $, and sort them by the rest. */
static const struct {
    const char *name;
    uint32_t flags;
} KINDS[SECTION_COUNT] = {
    [SECTION_HOT_TEXT] = {".text$hot", CODE},
    [SECTION_TEXT] = {".text$mn", CODE},
    [SECTION_COLD_TEXT] = {".text$unlikely", CODE},
    [SECTION_CONSTANTS] = {".rdata", READ_ONLY},
    [SECTION_POINTERS] = {".rdata$p", READ_ONLY},
    [SECTION_DATA] = {".data", WRITABLE},
    [SECTION_INITIALIZERS] = {".CRT$XCU", READ_ONLY},
    [SECTION_ZEROS] = {".bss", ZEROED},
    [SECTION_FUNCTION_INDEX] = {".pdata", READ_ONLY},
    [SECTION_UNWIND] = {".xdata", READ_ONLY},
    [SECTION_DEBUG_ABBREVIATIONS] = {".debug_abbrev", DISCARDED},
    [SECTION_DEBUG_INFO] = {".debug_info", DISCARDED},
    [SECTION_DEBUG_LINES] = {".debug_line", DISCARDED},
};

struct file_header {
    uint16_t machine, section_count;
    uint32_t time_stamp, symbols, symbol_count;
    uint16_t optional_size, flags;
};

struct section_header {
    char name[SHORT_NAME];
    uint32_t virtual_size, rva, size, contents, relocations, lines;
    uint16_t relocation_count, line_count;
    uint32_t flags;
};

struct writer {
    struct placed *placed;
    struct buffer *out;
    uint16_t numbers[SECTION_COUNT]; /* from 1; 0 if it is empty */
    uint16_t name_offsets[SECTION_COUNT];
    uint16_t section_count;
    uint32_t symbol_count;
    struct buffer symbols, names;
};

static uint32_t add_name(struct writer *writer, const char *name)
{
    size_t offset = writer->names.size;
    buffer_append(&writer->names, name, strlen(name) + 1);
    return offset;
}

static uint32_t add_symbol(struct writer *writer, const struct object_symbol *symbol)
{
    buffer_u32(&writer->symbols, 0); /* the name is in the string table */
    buffer_u32(&writer->symbols, add_name(writer, symbol->name));
    buffer_u32(&writer->symbols, symbol->offset);
    buffer_u16(&writer->symbols, writer->numbers[symbol->section]);
    buffer_u16(&writer->symbols, symbol->function ? TYPE_FUNCTION : 0);
    buffer_u8(&writer->symbols, symbol_is_global(symbol) ? CLASS_EXTERNAL : CLASS_STATIC);
    buffer_u8(&writer->symbols, 0);
    return writer->symbol_count++;
}

static void add_relocation(struct buffer *out, uint32_t offset, uint32_t symbol, uint16_t type)
{
    buffer_u32(out, offset);
    buffer_u32(out, symbol);
    buffer_u16(out, type);
}

static void write_relocations(struct writer *writer, const struct section *section)
{
    static const uint16_t TYPES[] = {
        [RELOCATION_CALL] = RELOCATE_RELATIVE,         [RELOCATION_RELATIVE] = RELOCATE_RELATIVE,
        [RELOCATION_ADDRESS] = RELOCATE_ADDRESS,       [RELOCATION_IN_IMAGE] = RELOCATE_IN_IMAGE,
        [RELOCATION_IN_SECTION] = RELOCATE_IN_SECTION,
    };
    if (section->fixups.count >= UINT16_MAX)
        add_relocation(writer->out, section->fixups.count + 1, 0, 0);
    VEC_EACH (fixup, &section->fixups) {
        uint32_t symbol = fixup->section == SECTION_IMPORTED ? fixup->symbol->index
                                                             : writer->numbers[fixup->section] - 1U;
        add_relocation(writer->out, fixup->offset, symbol, TYPES[fixup->kind]);
    }
}

static void write_section(struct writer *writer, enum object_section kind)
{
    struct section *section = &writer->placed->sections[kind];
    struct buffer *out = writer->out;
    VEC_EACH (fixup, &section->fixups)
        fixup_store(section, fixup, fixup_place(fixup));
    struct section_header header = {
        .size = section->size,
        .contents = section->bytes.size ? out->size : 0,
        .relocations = section->fixups.count ? out->size + section->bytes.size : 0,
        .relocation_count = MIN_OF(section->fixups.count, UINT16_MAX),
        .flags = KINDS[kind].flags | __builtin_ffs(section->alignment) << ALIGNMENT_SHIFT |
                 (section->fixups.count >= UINT16_MAX ? MANY_RELOCATIONS : 0),
    };
    buffer_append(out, section->bytes.data, section->bytes.size);
    write_relocations(writer, section);

    size_t number = writer->numbers[kind] - 1U, length = strlen(KINDS[kind].name);
    if (length <= SHORT_NAME)
        memcpy(header.name, KINDS[kind].name, length);
    else
        snprintf(header.name, sizeof header.name, "/%u", writer->name_offsets[kind]);
    memcpy(out->data + sizeof(struct file_header) + number * sizeof header, &header, sizeof header);
}

void coff_write(struct placed *placed, struct buffer *out)
{
    struct writer writer = {placed, out};
    buffer_u32(&writer.names, 0); /* their size */
    for (int kind = 0; kind < SECTION_COUNT; kind++) {
        if (placed->sections[kind].size) {
            writer.numbers[kind] = ++writer.section_count;
            writer.name_offsets[kind] = writer.names.size;
            add_symbol(&writer, &(struct object_symbol){KINDS[kind].name, kind});
        }
    }
    VEC_EACH (symbol, &placed->symbols)
        (*symbol)->index = add_symbol(&writer, *symbol);

    buffer_zeros(out,
                 sizeof(struct file_header) + writer.section_count * sizeof(struct section_header));
    for (int kind = 0; kind < SECTION_COUNT; kind++)
        if (writer.numbers[kind])
            write_section(&writer, kind);
    struct file_header header = {MACHINE_AMD64, writer.section_count, .symbols = out->size,
                                 .symbol_count = writer.symbol_count};
    memcpy(out->data, &header, sizeof header);
    buffer_patch_u32(&writer.names, 0, writer.names.size);
    buffer_append(out, writer.symbols.data, writer.symbols.size);
    buffer_append(out, writer.names.data, writer.names.size);
    buffer_free(&writer.symbols);
    buffer_free(&writer.names);
}
