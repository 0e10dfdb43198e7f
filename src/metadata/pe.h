/* The PE container, 32- or 64-bit, read in place: where an address lies in the file, the CLI
 * header, and the ids of the PDBs that the file was built with. */
#pragma once

#include "base/error.h"
#include "metadata/tables.h"

enum pe_directory {
    PE_DIRECTORY_RESOURCE = 2,
    PE_DIRECTORY_EXCEPTION = 3,
    PE_DIRECTORY_CERTIFICATES = 4, /* Authenticode; its "address" is an offset in the file */
    PE_DIRECTORY_RELOCATION = 5,
    PE_DIRECTORY_DEBUG = 6,
    PE_DIRECTORY_CLI = 14,
    PE_DIRECTORY_COUNT = 16,
};

enum cli_flag { CLI_IL_ONLY = 1, CLI_32_BIT = 2, CLI_IL_LIBRARY = 4, CLI_SIGNED = 8 };

enum { PE32_MAGIC = 0x10B, PE32_PLUS_MAGIC = 0x20B, PE_MACHINE_I386 = 0x14C };

struct pe_range {
    uint32_t rva, size;
};

/* As the file stores it. */
struct pe_section {
    char name[8];
    uint32_t virtual_size, rva, file_size, file_offset;
    uint32_t unused[3];
    uint32_t characteristics;
};

enum { PE_MOST_SECTIONS = 96, WEBCIL_SECTION_SIZE = 4 * sizeof(uint32_t) };

/* As the file stores it. */
struct cli_header {
    uint32_t size;
    uint16_t major, minor;
    struct pe_range metadata;
    uint32_t flags, entry_point;
    struct pe_range resources, strong_name, code_manager, vtable_fixups, export_jumps;
    struct pe_range native_header; /* ReadyToRun's */
};

struct pe {
    struct bytes file;
    uint16_t machine, characteristics, subsystem;
    uint32_t time_stamp;
    bool is_64_bit;
    bool is_webcil; /* then a section is only its four numbers, and there is no more header */
    struct pe_range directories[PE_DIRECTORY_COUNT];
    const uint8_t *optional_header, *directory_table; /* where they lie in the file */
    struct bytes section_table;
    unsigned section_count;
    struct cli_header cli;
};

/* Fails on anything but a managed PE file. The bytes must outlive `pe`. */
MUST_USE npgo_error *pe_parse(struct bytes file, struct pe *pe);

/* Its last step, once the directories and sections are known. */
MUST_USE npgo_error *pe_read_cli_header(struct pe *pe);

struct pe_section pe_section(const struct pe *pe, unsigned index);
/* From `rva` to the end of its section's data; empty if no section holds it. */
struct bytes pe_bytes_from(const struct pe *pe, uint32_t rva);
/* Empty unless the whole range is in the file. */
struct bytes pe_bytes(const struct pe *pe, struct pe_range range);

static inline bool pe_is_ready_to_run(const struct pe *pe)
{
    return pe->cli.native_header.size != 0;
}

struct pdb_id {
    struct guid guid;
    uint32_t age;
};

enum { MOST_PDB_IDS = 4 };

/* The CodeView entries for the IL, which leaves out a ReadyToRun copy's own "ni.pdb". */
unsigned pe_pdb_ids(const struct pe *pe, struct pdb_id ids[MOST_PDB_IDS]);
/* The record of a compressed portable PDB; empty if the file embeds none. */
struct bytes pe_embedded_pdb(const struct pe *pe);
