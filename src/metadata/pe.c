#include "metadata/pe.h"

#include "base/cursor.h"
#include "base/text.h"

enum {
    PE_POINTER_OFFSET = 0x3C,
    SUBSYSTEM_OFFSET = 68,
    PE32_DIRECTORY_COUNT_OFFSET = 92,
    PE32_PLUS_DIRECTORY_COUNT_OFFSET = 108,
    DEBUG_ENTRY_SIZE = 28,
    DEBUG_TYPE_OFFSET = 12,
    DEBUG_TYPE_CODEVIEW = 2,
    DEBUG_TYPE_EMBEDDED_PDB = 17,
};

static bool parse_optional_header(struct cursor *header, struct pe *pe)
{
    pe->optional_header = header->start;
    uint16_t magic = cursor_u16(header);
    pe->is_64_bit = magic == PE32_PLUS_MAGIC;
    cursor_seek(header, SUBSYSTEM_OFFSET);
    pe->subsystem = cursor_u16(header);
    cursor_seek(header,
                pe->is_64_bit ? PE32_PLUS_DIRECTORY_COUNT_OFFSET : PE32_DIRECTORY_COUNT_OFFSET);
    uint32_t count = cursor_u32(header);
    pe->directory_table = header->start + cursor_position(header);
    cursor_copy(header, pe->directories,
                MIN_OF(count, PE_DIRECTORY_COUNT) * sizeof(struct pe_range));
    return cursor_ok(header) && (pe->is_64_bit || magic == PE32_MAGIC);
}

npgo_error *pe_parse(struct bytes file, struct pe *pe)
{
    *pe = (struct pe){.file = file};
    if (!bytes_start_with(file, "MZ", 2))
        return error_new("not a .NET assembly: it does not start with \"MZ\"");
    struct cursor in = cursor_over(file, 0);
    cursor_seek(&in, PE_POINTER_OFFSET);
    cursor_seek(&in, cursor_u32(&in));
    bool is_pe = bytes_start_with(cursor_bytes(&in, 4), "PE\0\0", 4);
    pe->machine = cursor_u16(&in);
    pe->section_count = cursor_u16(&in);
    pe->time_stamp = cursor_u32(&in);
    cursor_skip(&in, 2 * sizeof(uint32_t)); /* the COFF symbol table */
    uint16_t optional_size = cursor_u16(&in);
    pe->characteristics = cursor_u16(&in);
    struct cursor optional = cursor_split(&in, optional_size);
    pe->section_table = cursor_bytes(&in, pe->section_count * sizeof(struct pe_section));
    if (!is_pe || !cursor_ok(&in) || pe->section_count > PE_MOST_SECTIONS ||
        !parse_optional_header(&optional, pe))
        return cursor_error(&in, "the PE header");
    return pe_read_cli_header(pe);
}

npgo_error *pe_read_cli_header(struct pe *pe)
{
    if (!pe->directories[PE_DIRECTORY_CLI].rva)
        return error_new("native code, not a .NET assembly");
    struct cursor cli = cursor_over(pe_bytes(pe, pe->directories[PE_DIRECTORY_CLI]), 0);
    cursor_copy(&cli, &pe->cli, sizeof pe->cli);
    return cursor_ok(&cli) ? NULL : error_new("cut short or damaged: the CLI header is missing");
}

struct pe_section pe_section(const struct pe *pe, unsigned index)
{
    struct pe_section section = {0};
    if (pe->is_webcil)
        memcpy((char *)&section + offsetof(struct pe_section, virtual_size),
               pe->section_table.data + (size_t)index * WEBCIL_SECTION_SIZE, WEBCIL_SECTION_SIZE);
    else
        memcpy(&section, pe->section_table.data + index * sizeof section, sizeof section);
    return section;
}

struct bytes pe_bytes_from(const struct pe *pe, uint32_t rva)
{
    for (unsigned i = 0; i < pe->section_count; i++) {
        struct pe_section section = pe_section(pe, i);
        if (rva < section.rva || rva - section.rva >= section.file_size)
            continue;
        struct cursor in = cursor_over(pe->file, 0);
        cursor_seek(&in, (uint64_t)section.file_offset + (rva - section.rva));
        return cursor_bytes(&in, MIN_OF(cursor_left(&in), section.file_size - (rva - section.rva)));
    }
    return (struct bytes){0};
}

struct bytes pe_bytes(const struct pe *pe, struct pe_range range)
{
    struct bytes rest = pe_bytes_from(pe, range.rva);
    return range.size <= rest.size ? (struct bytes){rest.data, range.size} : (struct bytes){0};
}

static bool read_codeview(struct bytes record, struct pdb_id *id)
{
    struct cursor in = cursor_over(record, 0);
    bool known = bytes_start_with(cursor_bytes(&in, 4), "RSDS", 4);
    cursor_copy(&in, &id->guid, sizeof id->guid);
    id->age = cursor_u32(&in);
    const char *path = cursor_string(&in);
    return known && cursor_ok(&in) && !text_ends_with(path, ".ni.pdb");
}

static struct cursor debug_entries(const struct pe *pe)
{
    return cursor_over(pe_bytes(pe, pe->directories[PE_DIRECTORY_DEBUG]), 0);
}

static bool next_debug_record(const struct pe *pe, struct cursor *entries, uint32_t type,
                              struct bytes *record)
{
    while (cursor_left(entries) >= DEBUG_ENTRY_SIZE) {
        struct cursor entry = cursor_split(entries, DEBUG_ENTRY_SIZE);
        cursor_seek(&entry, DEBUG_TYPE_OFFSET);
        if (cursor_u32(&entry) == type) {
            uint32_t size = cursor_u32(&entry);
            *record = pe_bytes(pe, (struct pe_range){cursor_u32(&entry), size});
            return true;
        }
    }
    return false;
}

unsigned pe_pdb_ids(const struct pe *pe, struct pdb_id ids[MOST_PDB_IDS])
{
    unsigned count = 0;
    struct cursor entries = debug_entries(pe);
    struct bytes record;
    while (count < MOST_PDB_IDS && next_debug_record(pe, &entries, DEBUG_TYPE_CODEVIEW, &record))
        count += read_codeview(record, &ids[count]);
    return count;
}

struct bytes pe_embedded_pdb(const struct pe *pe)
{
    struct cursor entries = debug_entries(pe);
    struct bytes record = {0};
    next_debug_record(pe, &entries, DEBUG_TYPE_EMBEDDED_PDB, &record);
    return record;
}
