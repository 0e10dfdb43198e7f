/* Mach-O: the load commands, the sections of one unnamed segment, their relocations, the symbols.
 *
 * It does not claim that sections may be split at symbols, since references inside a section are
 * already settled. */
#include "aot/object/section.h"

#define MAGIC_64 0xFEEDFACF
#define CODE 0x80000400
enum {
    CPU_X86_64 = 0x01000007,
    CPU_ANY_MODEL = 3,
    FILE_OBJECT = 1,
    COMMAND_SYMBOLS = 0x02,
    COMMAND_SYMBOL_GROUPS = 0x0B,
    COMMAND_SEGMENT = 0x19,
    COMMAND_BUILD_VERSION = 0x32,
    COMMAND_COUNT = 4,
    PLATFORM_MACOS = 1,
    LEAST_MACOS = 0x000A0F00, /* 10.15 */
    ANY_ACCESS = 7,
    NAME_SIZE = 16,

    ZEROED = 0x01,
    INITIALIZERS = 0x09,
    DEBUG = 0x02000000,
    CALL_FRAMES = 0x6800000B,

    SYMBOL_EXTERNAL = 0x01,
    SYMBOL_IN_SECTION = 0x0E,

    /* The top byte of a relocation: relative or not, size, by symbol or by section, type. */
    BY_SYMBOL = 0x08,
    RELOCATE_ADDRESS = 0x06,
    RELOCATE_RELATIVE = 0x15,
    RELOCATE_CALL = 0x25,
    RELOCATE_SUBTRACT = 0x56,
};

static const struct {
    char name[NAME_SIZE], segment[NAME_SIZE];
    uint32_t flags;
} KINDS[SECTION_COUNT] = {
    [SECTION_HOT_TEXT] = {"__text_hot", "__TEXT", CODE},
    [SECTION_TEXT] = {"__text", "__TEXT", CODE},
    [SECTION_COLD_TEXT] = {"__text_cold", "__TEXT", CODE},
    [SECTION_CONSTANTS] = {"__const", "__TEXT"},
    [SECTION_POINTERS] = {"__const", "__DATA"},
    [SECTION_DATA] = {"__data", "__DATA"},
    [SECTION_INITIALIZERS] = {"__mod_init_func", "__DATA", INITIALIZERS},
    [SECTION_ZEROS] = {"__bss", "__DATA", ZEROED},
    [SECTION_FUNCTION_INDEX] = {"__compact_unwind", "__LD", DEBUG},
    [SECTION_UNWIND] = {"__eh_frame", "__TEXT", CALL_FRAMES},
    [SECTION_DEBUG_ABBREVIATIONS] = {"__debug_abbrev", "__DWARF", DEBUG},
    [SECTION_DEBUG_INFO] = {"__debug_info", "__DWARF", DEBUG},
    [SECTION_DEBUG_LINES] = {"__debug_line", "__DWARF", DEBUG},
};

struct section_header {
    char name[NAME_SIZE], segment[NAME_SIZE];
    uint64_t address, size;
    uint32_t offset, alignment_bits, relocations, relocation_count, flags, reserved[3];
};

/* What comes before the section headers, and what after. */
struct opening {
    uint32_t magic, cpu, model, file_type, command_count, commands_size, flags, reserved;
    struct {
        uint32_t command, size;
        char name[NAME_SIZE];
        uint64_t address, memory_size, offset, file_size;
        uint32_t most_access, access, section_count, flags;
    } segment;
};

struct closing {
    struct {
        uint32_t command, size, platform, least, sdk, tool_count;
    } build;
    struct {
        uint32_t command, size, offset, count, names, names_size;
    } symbols;
    struct {
        uint32_t command, size;
        uint32_t first_local, locals, first_export, exports, first_import, imports, unused[12];
    } groups;
};

struct writer {
    struct placed *placed;
    struct section_header headers[SECTION_COUNT];
    uint8_t numbers[SECTION_COUNT]; /* from 1; 0 if it is empty */
    uint8_t section_count;
    uint32_t symbol_count;
    struct buffer symbols, names, relocations;
    struct closing closing;
};

/* C's names have an underscore in front here. */
static uint32_t add_symbol(struct writer *writer, const struct object_symbol *symbol, uint32_t part)
{
    bool defined = symbol->section != SECTION_IMPORTED;
    bool global = !part && symbol_is_global(symbol);
    uint32_t offset = symbol->offset + (part ? symbol->function->parts[part].begin : 0);
    buffer_u32(&writer->symbols, writer->names.size);
    buffer_u8(&writer->symbols, (defined ? SYMBOL_IN_SECTION : 0) | (global ? SYMBOL_EXTERNAL : 0));
    buffer_u8(&writer->symbols, writer->numbers[symbol->section]);
    buffer_u16(&writer->symbols, 0);
    buffer_u64(&writer->symbols, writer->headers[symbol->section].address + offset);
    buffer_u8(&writer->names, '_');
    buffer_text(&writer->names, symbol->name);
    if (part)
        buffer_format(&writer->names, ".handler%u", part);
    buffer_u8(&writer->names, 0);
    writer->closing.groups.locals += !global;
    writer->closing.groups.exports += global && defined;
    writer->closing.groups.imports += !defined;
    return writer->symbol_count++;
}

/* Symbol 0 marks the start of the call frames, if there are any. Linkers want one at the start of
 * whatever has a compact unwind entry, so each funclet gets its own. */
static void add_symbols(struct writer *writer)
{
    buffer_u8(&writer->names, 0);
    if (writer->numbers[SECTION_UNWIND])
        add_symbol(writer, &(struct object_symbol){"call frames", SECTION_UNWIND}, 0);
    VEC_EACH (each, &writer->placed->symbols)
        for (uint32_t part = 1; (*each)->function && part < (*each)->function->part_count; part++)
            add_symbol(writer, *each, part);
    VEC_EACH (each, &writer->placed->symbols)
        (*each)->index = add_symbol(writer, *each, 0);
    buffer_align(&writer->names, IR_WORD);
}

static void add_relocation(struct writer *writer, const struct fixup *fixup, uint32_t target,
                           uint32_t form)
{
    buffer_u32(&writer->relocations, fixup->offset);
    buffer_u32(&writer->relocations, target | form << 24);
}

/* Gives what the field must hold. */
static int64_t relocate(struct writer *writer, enum object_section kind, const struct fixup *fixup)
{
    if (fixup->kind == RELOCATION_IN_SECTION)
        return fixup->addend; /* debug sections are not linked */
    if (KINDS[kind].flags == DEBUG) {
        add_relocation(writer, fixup, writer->numbers[fixup->section], RELOCATE_ADDRESS);
        return (int64_t)writer->headers[fixup->section].address + fixup_place(fixup);
    }
    bool from_here = fixup->kind == RELOCATION_SELF_RELATIVE;
    if (from_here)
        add_relocation(writer, fixup, 0, RELOCATE_SUBTRACT | BY_SYMBOL);
    uint32_t form = fixup->kind == RELOCATION_CALL       ? RELOCATE_CALL
                    : fixup->kind == RELOCATION_RELATIVE ? RELOCATE_RELATIVE
                                                         : RELOCATE_ADDRESS;
    add_relocation(writer, fixup, fixup->symbol->index, form | BY_SYMBOL);
    return fixup->addend - (from_here ? fixup->offset : 0);
}

/* Gives the section the addresses from `*end` on. */
static void place_section(struct writer *writer, enum object_section kind, uint64_t *end)
{
    const struct section *section = &writer->placed->sections[kind];
    struct section_header *header = &writer->headers[kind];
    if (!section->size)
        return;
    *header = (struct section_header){.address = align_up(*end, section->alignment),
                                      .size = section->size,
                                      .alignment_bits = __builtin_ctz(section->alignment),
                                      .flags = KINDS[kind].flags};
    memcpy(header->name, KINDS[kind].name, NAME_SIZE);
    memcpy(header->segment, KINDS[kind].segment, NAME_SIZE);
    writer->numbers[kind] = ++writer->section_count;
    *end = header->address + header->size;
}

static void write_section(struct writer *writer, enum object_section kind,
                          const struct opening *opening, struct buffer *out)
{
    enum { RELOCATION_SIZE = 8 };
    struct section *section = &writer->placed->sections[kind];
    struct section_header *header = &writer->headers[kind];
    size_t before = writer->relocations.size;
    VEC_EACH (fixup, &section->fixups)
        fixup_store(section, fixup, relocate(writer, kind, fixup));
    header->relocation_count = (writer->relocations.size - before) / RELOCATION_SIZE;
    if (header->relocation_count)
        header->relocations = opening->segment.offset + opening->segment.file_size + before;
    if (kind != SECTION_ZEROS) {
        header->offset = opening->segment.offset + header->address;
        memcpy(out->data + header->offset, section->bytes.data, section->bytes.size);
    }
    memcpy(out->data + sizeof *opening + (writer->numbers[kind] - 1U) * sizeof *header, header,
           sizeof *header);
}

static struct opening place_sections(struct writer *writer)
{
    uint64_t end = 0;
    for (int kind = 0; kind < SECTION_COUNT; kind++)
        if (kind != SECTION_ZEROS)
            place_section(writer, kind, &end);
    uint64_t file_size = end = align_up(end, IR_WORD);
    place_section(writer, SECTION_ZEROS, &end);

    struct opening opening = {MAGIC_64, CPU_X86_64, CPU_ANY_MODEL, FILE_OBJECT, COMMAND_COUNT};
    size_t headers = writer->section_count * sizeof(struct section_header);
    opening.segment = (__typeof__(opening.segment)){
        COMMAND_SEGMENT,        sizeof opening.segment + headers,
        .memory_size = end,     .offset = sizeof opening + headers + sizeof(struct closing),
        .file_size = file_size, .most_access = ANY_ACCESS,
        .access = ANY_ACCESS,   .section_count = writer->section_count,
    };
    opening.commands_size = opening.segment.size + sizeof(struct closing);
    return opening;
}

void macho_write(struct placed *placed, struct buffer *out)
{
    struct writer writer = {placed};
    struct closing *closing = &writer.closing;
    *closing = (struct closing){
        {COMMAND_BUILD_VERSION, sizeof closing->build, PLATFORM_MACOS, LEAST_MACOS},
        {COMMAND_SYMBOLS, sizeof closing->symbols},
        {COMMAND_SYMBOL_GROUPS, sizeof closing->groups},
    };
    struct opening opening = place_sections(&writer);
    add_symbols(&writer);
    buffer_zeros(out, opening.segment.offset + opening.segment.file_size);
    for (int kind = 0; kind < SECTION_COUNT; kind++)
        if (writer.numbers[kind])
            write_section(&writer, kind, &opening, out);
    buffer_append(out, writer.relocations.data, writer.relocations.size);

    closing->symbols.offset = out->size;
    closing->symbols.count = writer.symbol_count;
    buffer_append(out, writer.symbols.data, writer.symbols.size);
    closing->symbols.names = out->size;
    closing->symbols.names_size = writer.names.size;
    buffer_append(out, writer.names.data, writer.names.size);
    closing->groups.first_export = closing->groups.locals;
    closing->groups.first_import = closing->groups.locals + closing->groups.exports;
    memcpy(out->data, &opening, sizeof opening);
    memcpy(out->data + opening.segment.offset - sizeof *closing, closing, sizeof *closing);
    buffer_free(&writer.symbols);
    buffer_free(&writer.names);
    buffer_free(&writer.relocations);
}
