/* ELF: the header, each section followed by its relocations, the symbols, the section headers. */
#include "aot/object/section.h"

#include "aot/object/elf_format.h"

static const struct {
    const char *name;
    uint32_t type, flags;
} KINDS[SECTION_COUNT] = {
    [SECTION_HOT_TEXT] = {".text.hot", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR},
    [SECTION_TEXT] = {".text", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR},
    [SECTION_COLD_TEXT] = {".text.unlikely", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR},
    [SECTION_CONSTANTS] = {".rodata", SHT_PROGBITS, SHF_ALLOC},
    [SECTION_POINTERS] = {".data.rel.ro", SHT_PROGBITS, SHF_ALLOC | SHF_WRITE},
    [SECTION_DATA] = {".data", SHT_PROGBITS, SHF_ALLOC | SHF_WRITE},
    [SECTION_INITIALIZERS] = {".init_array", SHT_INIT_ARRAY, SHF_ALLOC | SHF_WRITE},
    [SECTION_ZEROS] = {".bss", SHT_NOBITS, SHF_ALLOC | SHF_WRITE},
    [SECTION_UNWIND] = {".eh_frame", SHT_PROGBITS, SHF_ALLOC},
    [SECTION_DEBUG_ABBREVIATIONS] = {".debug_abbrev", SHT_PROGBITS},
    [SECTION_DEBUG_INFO] = {".debug_info", SHT_PROGBITS},
    [SECTION_DEBUG_LINES] = {".debug_line", SHT_PROGBITS},
};

struct writer {
    struct placed *placed;
    struct buffer *out;
    /* Of each section's header, and also of the symbol that stands for it; 0 if it is empty. */
    uint16_t numbers[SECTION_COUNT];
    uint16_t section_count;
    VEC(Elf64_Shdr) headers;
    struct buffer names; /* of both sections and symbols */
};

static uint32_t add_name(struct writer *writer, const char *prefix, const char *name)
{
    size_t offset = writer->names.size;
    buffer_text(&writer->names, prefix);
    buffer_append(&writer->names, name, strlen(name) + 1);
    return offset;
}

/* The section's contents are what is appended up to end_section. */
static void begin_section(struct writer *writer, Elf64_Shdr header)
{
    buffer_align(writer->out, header.sh_addralign);
    header.sh_offset = writer->out->size;
    vec_push(&writer->headers, header);
}

static void end_section(struct writer *writer)
{
    vec_last(&writer->headers)->sh_size = writer->out->size - vec_last(&writer->headers)->sh_offset;
}

static void write_contents(struct writer *writer, enum object_section kind)
{
    struct section *section = &writer->placed->sections[kind];
    VEC_EACH (fixup, &section->fixups)
        fixup_store(section, fixup, 0);
    begin_section(writer, (Elf64_Shdr){add_name(writer, "", KINDS[kind].name), KINDS[kind].type,
                                       KINDS[kind].flags, .sh_size = section->size,
                                       .sh_addralign = section->alignment});
    buffer_append(writer->out, section->bytes.data, section->bytes.size);
    writer->numbers[kind] = ++writer->section_count;
}

static unsigned symbol_type(const struct object_symbol *symbol)
{
    if (symbol->section == SECTION_IMPORTED)
        return STT_NOTYPE;
    return section_is_text(symbol->section) ? STT_FUNC : STT_OBJECT;
}

static void write_symbols(struct writer *writer, uint32_t names_section)
{
    begin_section(writer, (Elf64_Shdr){add_name(writer, "", ".symtab"), SHT_SYMTAB,
                                       .sh_link = names_section, .sh_addralign = IR_WORD,
                                       .sh_entsize = sizeof(Elf64_Sym)});
    uint32_t count = 0;
    for (; count <= writer->section_count; count++) {
        Elf64_Sym entry = {.st_info = count ? STT_SECTION : STT_NOTYPE, .st_shndx = count};
        buffer_append(writer->out, &entry, sizeof entry);
    }
    uint32_t locals = count;
    VEC_EACH (each, &writer->placed->symbols) {
        struct object_symbol *symbol = *each;
        unsigned binding = symbol_is_global(symbol) ? STB_GLOBAL : STB_LOCAL;
        Elf64_Sym entry = {add_name(writer, "", symbol->name),
                           ELF64_ST_INFO(binding, symbol_type(symbol)),
                           STV_DEFAULT,
                           writer->numbers[symbol->section],
                           symbol->offset,
                           symbol->size};
        buffer_append(writer->out, &entry, sizeof entry);
        symbol->index = count++;
        locals += binding == STB_LOCAL;
    }
    vec_last(&writer->headers)->sh_info = locals;
    end_section(writer);
}

/* Defined targets go by their section, so that nothing can take an export's place in them. */
static Elf64_Rela relocation_of(const struct writer *writer, const struct fixup *fixup)
{
    bool imported = fixup->section == SECTION_IMPORTED;
    uint64_t symbol = imported ? fixup->symbol->index : writer->numbers[fixup->section];
    int64_t addend = fixup_place(fixup);
    uint32_t type = fixup->kind == RELOCATION_ADDRESS ? R_X86_64_64 : R_X86_64_32;
    if (fixup->kind == RELOCATION_CALL || fixup->kind == RELOCATION_RELATIVE) {
        type = imported ? R_X86_64_PLT32 : R_X86_64_PC32;
        addend -= sizeof(uint32_t);
    }
    return (Elf64_Rela){fixup->offset, ELF64_R_INFO(symbol, type), addend};
}

static void write_relocations(struct writer *writer, enum object_section kind,
                              uint32_t symbols_section)
{
    begin_section(writer,
                  (Elf64_Shdr){add_name(writer, ".rela", KINDS[kind].name), SHT_RELA, SHF_INFO_LINK,
                               .sh_link = symbols_section, .sh_info = writer->numbers[kind],
                               .sh_addralign = IR_WORD, .sh_entsize = sizeof(Elf64_Rela)});
    VEC_EACH (fixup, &writer->placed->sections[kind].fixups) {
        Elf64_Rela relocation = relocation_of(writer, fixup);
        buffer_append(writer->out, &relocation, sizeof relocation);
    }
    end_section(writer);
}

static void write_headers(struct writer *writer, uint32_t names_section)
{
    buffer_align(writer->out, IR_WORD);
    Elf64_Ehdr header = {
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_REL,
        .e_machine = EM_X86_64,
        .e_version = EV_CURRENT,
        .e_shoff = writer->out->size,
        .e_ehsize = sizeof header,
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = writer->headers.count,
        .e_shstrndx = names_section,
    };
    memcpy(writer->out->data, &header, sizeof header);
    buffer_append(writer->out, writer->headers.items, writer->headers.count * sizeof(Elf64_Shdr));
}

void elf_write(struct placed *placed, struct buffer *out)
{
    struct writer writer = {placed, out};
    buffer_zeros(out, sizeof(Elf64_Ehdr));
    vec_push(&writer.headers, {add_name(&writer, "", "")});
    uint32_t names_section = 3; /* after the null section, the symbols and the note */
    for (int kind = 0; kind < SECTION_COUNT; kind++) {
        if (placed->sections[kind].size) {
            write_contents(&writer, kind);
            names_section += placed->sections[kind].fixups.count ? 2 : 1;
        }
    }
    write_symbols(&writer, names_section);
    for (int kind = 0; kind < SECTION_COUNT; kind++)
        if (placed->sections[kind].fixups.count)
            write_relocations(&writer, kind, writer.section_count + 1);

    /* Without this one, linkers make the stack executable. */
    begin_section(&writer, (Elf64_Shdr){add_name(&writer, "", ".note.GNU-stack"), SHT_PROGBITS,
                                        .sh_addralign = 1});
    begin_section(&writer,
                  (Elf64_Shdr){add_name(&writer, "", ".strtab"), SHT_STRTAB, .sh_addralign = 1});
    buffer_append(out, writer.names.data, writer.names.size);
    end_section(&writer);
    write_headers(&writer, names_section);
    vec_free(&writer.headers);
    buffer_free(&writer.names);
}
