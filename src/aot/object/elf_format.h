/* ELF's records and numbers under their usual names, since only Linux has <elf.h>. */
#pragma once

#include <stdint.h>

enum { ELFMAG0 = 0x7F, ELFMAG1 = 'E', ELFMAG2 = 'L', ELFMAG3 = 'F' };
enum { ELFCLASS64 = 2, ELFDATA2LSB = 1, EV_CURRENT = 1, ET_REL = 1 };
enum { EM_X86_64 = 62, EM_AARCH64 = 183 };
enum { SHT_PROGBITS = 1, SHT_SYMTAB, SHT_STRTAB, SHT_RELA, SHT_NOBITS = 8, SHT_INIT_ARRAY = 14 };
enum { SHF_WRITE = 1, SHF_ALLOC = 2, SHF_EXECINSTR = 4, SHF_INFO_LINK = 0x40 };
enum { STB_LOCAL, STB_GLOBAL };
enum { STT_NOTYPE, STT_OBJECT, STT_FUNC, STT_SECTION };
enum { STV_DEFAULT };
enum { R_X86_64_64 = 1, R_X86_64_PC32, R_X86_64_PLT32 = 4, R_X86_64_32 = 10 };

#define ELF64_R_INFO(symbol, type) ((uint64_t)(symbol) << 32 | (type))
#define ELF64_ST_INFO(binding, type) ((binding) << 4 | (type))

typedef struct {
    uint8_t e_ident[16];
    uint16_t e_type, e_machine;
    uint32_t e_version;
    uint64_t e_entry, e_phoff, e_shoff;
    uint32_t e_flags;
    uint16_t e_ehsize, e_phentsize, e_phnum, e_shentsize, e_shnum, e_shstrndx;
} Elf64_Ehdr;

typedef struct {
    uint32_t sh_name, sh_type;
    uint64_t sh_flags, sh_addr, sh_offset, sh_size;
    uint32_t sh_link, sh_info;
    uint64_t sh_addralign, sh_entsize;
} Elf64_Shdr;

typedef struct {
    uint32_t st_name;
    uint8_t st_info, st_other;
    uint16_t st_shndx;
    uint64_t st_value, st_size;
} Elf64_Sym;

typedef struct {
    uint64_t r_offset, r_info;
    int64_t r_addend;
} Elf64_Rela;
