/* The functions of an ELF file, for Linux. */
#include "diagnostics/kernel_samples.h"

#ifdef __linux__
#include "base/file.h"

#include <gelf.h>

DEFINE_AUTO_PTR(elf_end, Elf)

static void add_function(Elf *elf, const GElf_Shdr *table, const GElf_Sym *symbol,
                         struct arena *names, native_symbol_vec *symbols)
{
    GElf_Shdr code;
    const char *name = elf_strptr(elf, table->sh_link, symbol->st_name);
    if (GELF_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_size && name &&
        symbol->st_shndx != SHN_UNDEF && gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &code))
        vec_push(symbols, (struct native_symbol){symbol->st_value - code.sh_addr + code.sh_offset,
                                                 symbol->st_size, arena_string(names, name)});
}

void native_symbols_read(int process, const char *path, struct arena *names,
                         native_symbol_vec *symbols)
{
    /* Its own root is gone once the process has ended. */
    AUTO_FREE char *within = str_format("/proc/%d/root%s", process, path);
    const char *found = file_is_regular(within) ? within : path;
    AUTO(file_close) int file = file_is_regular(found) ? host_open(found, O_RDONLY, 0) : -1;
    elf_version(EV_CURRENT);
    AUTO_PTR(elf_end) Elf *elf = elf_begin(file, ELF_C_READ, NULL);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr table;
        if (!gelf_getshdr(section, &table) ||
            (table.sh_type != SHT_SYMTAB && table.sh_type != SHT_DYNSYM))
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Sym symbol;
        for (int i = 0; gelf_getsym(data, i, &symbol); i++)
            add_function(elf, &table, &symbol, names, symbols);
    }
}
#else
void native_symbols_read(int process, const char *path, struct arena *names,
                         native_symbol_vec *symbols)
{
    (void)process, (void)path, (void)names, (void)symbols;
}
#endif
