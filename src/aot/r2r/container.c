#include "aot/r2r/container.h"

enum {
    FILE_ALIGNMENT = 0x200,
    LARGEST_INPUT = 1 << 30, /* so that every cell is in reach of every instruction */
    EXECUTABLE_LARGE_DLL = 0x2022,
    RELOCATABLE_NO_EXECUTE_DATA = 0x8160,
    CLI_32_BIT_PREFERRED = 0x20000,
    SECTION_CODE = 0x20,
    SECTION_DATA = 0x40,
    SECTION_EXECUTE = 1 << 29,
    SECTION_READ = 1 << 30,
};
static const uint32_t SECTION_WRITE = 1U << 31;

/* As the file stores them. */
struct headers {
    char dos_magic[60];
    uint32_t pe_offset;
    char pe_magic[4];
    uint16_t machine, section_count;
    uint32_t time_stamp, symbols[2];
    uint16_t optional_size, characteristics;

    uint16_t magic, linker_version;
    uint32_t code_size, data_size, zeroed_size, entry_point, code_base;
    uint64_t image_base;
    uint32_t section_alignment, file_alignment;
    uint16_t system_version[2], image_version[2], subsystem_version[2];
    uint32_t reserved, image_size, headers_size, checksum;
    uint16_t subsystem, dll_characteristics;
    uint64_t stack_reserve, stack_commit, heap_reserve, heap_commit;
    uint32_t loader_flags, directory_count;
    struct pe_range directories[PE_DIRECTORY_COUNT];
};

struct debug_entry {
    uint32_t unused[4];
    uint32_t size, rva, file_offset;
};

/* The input's relocations serve only its native entry stub, which is not carried over. */
static bool is_kept(const struct pe *input, struct pe_section section)
{
    return section.virtual_size && section.rva != input->directories[PE_DIRECTORY_RELOCATION].rva;
}

uint32_t container_first_free_rva(const struct pe *input)
{
    uint64_t end = CONTAINER_PAGE;
    for (unsigned i = 0; i < input->section_count; i++) {
        struct pe_section section = pe_section(input, i);
        if (!is_kept(input, section))
            continue;
        if (section.rva < end || section.rva % CONTAINER_PAGE)
            return 0;
        end = align_up((uint64_t)section.rva + section.virtual_size, CONTAINER_PAGE);
    }
    return input->section_count <= CONTAINER_MOST_SECTIONS && end <= LARGEST_INPUT ? end : 0;
}

npgo_error *container_open(struct container *container, const struct target *target,
                           struct bytes assembly, FILE *out)
{
    container->target = target;
    container->out = out;
    container->written.file_size = CONTAINER_PAGE;
    TRY(pe_parse(assembly, &container->input));
    container->cells.rva = container_first_free_rva(&container->input);
    return container->cells.rva ? NULL : error_new("its sections cannot be mapped from an image");
}

void container_free(struct container *container)
{
    buffer_free(&container->cells.bytes);
    buffer_free(&container->text.bytes);
}

/* What is never written reads as zeros. */
static void write_at(FILE *out, size_t offset, const void *data, size_t size)
{
    if (size && !fseek(out, (long)offset, SEEK_SET))
        fwrite(data, 1, size, out);
}

/* A section that starts on a page of the file is mapped rather than copied. */
static void add_section(struct sections *sections, struct pe_section header, struct bytes contents,
                        FILE *out)
{
    header.file_offset = align_up(sections->file_size, CONTAINER_PAGE);
    header.file_size = align_up(header.virtual_size, FILE_ALIGNMENT);
    sections->file_size = header.file_offset + header.file_size;
    write_at(out, header.file_offset, contents.data, MIN_OF(contents.size, header.virtual_size));
    sections->headers[sections->count++] = header;
}

/* The offset of `size` bytes at `rva`, or 0 if they are in no section. */
static size_t file_offset(const struct sections *sections, uint32_t rva, size_t size)
{
    for (unsigned i = 0; i < sections->count; i++) {
        struct pe_section section = sections->headers[i];
        if (rva >= section.rva && rva - section.rva + size <= section.virtual_size)
            return section.file_offset + rva - section.rva;
    }
    return 0;
}

static void update_cli_header(const struct container *container, const struct sections *sections,
                              FILE *out)
{
    struct cli_header cli = container->input.cli;
    cli.flags &= ~(CLI_IL_ONLY | CLI_32_BIT | CLI_32_BIT_PREFERRED | CLI_SIGNED);
    cli.flags |= CLI_IL_LIBRARY;
    cli.strong_name = (struct pe_range){0};
    cli.native_header = container->native_header;
    size_t offset =
        file_offset(sections, container->input.directories[PE_DIRECTORY_CLI].rva, sizeof cli);
    if (offset)
        write_at(out, offset, &cli, sizeof cli);
}

/* Its entries give both the address and the file offset of their data. */
static void update_debug_directory(const struct pe *input, const struct sections *sections,
                                   FILE *out)
{
    struct pe_range range = input->directories[PE_DIRECTORY_DEBUG];
    struct bytes directory = pe_bytes(input, range);
    struct debug_entry entry;
    size_t start = file_offset(sections, range.rva, range.size);
    for (size_t at = 0; start && at + sizeof entry <= directory.size; at += sizeof entry) {
        memcpy(&entry, directory.data + at, sizeof entry);
        entry.file_offset = file_offset(sections, entry.rva, entry.size);
        write_at(out, start + at, &entry, sizeof entry);
    }
}

static struct headers make_headers(const struct container *container, unsigned section_count)
{
    const struct pe *input = &container->input;
    return (struct headers){
        .dos_magic = "MZ",
        .pe_offset = offsetof(struct headers, pe_magic),
        .pe_magic = "PE",
        .machine = container->target->machine,
        .section_count = section_count,
        .time_stamp = input->time_stamp,
        .optional_size = sizeof(struct headers) - offsetof(struct headers, magic),
        .characteristics = EXECUTABLE_LARGE_DLL,
        .magic = PE32_PLUS_MAGIC,
        .image_base = CONTAINER_IMAGE_BASE,
        .section_alignment = CONTAINER_PAGE,
        .file_alignment = FILE_ALIGNMENT,
        .system_version = {4},
        .subsystem_version = {4},
        .image_size = align_up(section_end(&container->text), CONTAINER_PAGE),
        .headers_size = align_up(sizeof(struct headers) + section_count * sizeof(struct pe_section),
                                 FILE_ALIGNMENT),
        .subsystem = input->subsystem,
        .dll_characteristics = RELOCATABLE_NO_EXECUTE_DATA,
        .directory_count = PE_DIRECTORY_COUNT,
        .directories =
            {
                [PE_DIRECTORY_RESOURCE] = input->directories[PE_DIRECTORY_RESOURCE],
                [PE_DIRECTORY_EXCEPTION] = container->functions,
                [PE_DIRECTORY_RELOCATION] = container->relocations,
                [PE_DIRECTORY_DEBUG] = input->directories[PE_DIRECTORY_DEBUG],
                [PE_DIRECTORY_CLI] = input->directories[PE_DIRECTORY_CLI],
            },
    };
}

void container_begin_text(struct container *container)
{
    const struct pe *input = &container->input;
    const struct new_section *cells = &container->cells;
    struct sections *sections = &container->written;
    for (unsigned i = 0; i < input->section_count; i++) {
        struct pe_section section = pe_section(input, i);
        section.characteristics =
            (section.characteristics & SECTION_WRITE) | SECTION_READ | SECTION_DATA;
        if (is_kept(input, section))
            add_section(sections, section, pe_bytes_from(input, section.rva), container->out);
    }
    update_debug_directory(input, sections, container->out);
    add_section(sections,
                (struct pe_section){".cells", cells->bytes.size, cells->rva,
                                    .characteristics = SECTION_DATA | SECTION_READ | SECTION_WRITE},
                buffer_bytes(&cells->bytes), container->out);
    add_section(
        sections,
        (struct pe_section){".native", 0, container->text.rva,
                            .characteristics = SECTION_CODE | SECTION_READ | SECTION_EXECUTE},
        (struct bytes){0}, container->out);
}

void container_put_pointed_to(struct container *container, struct bytes bytes, uint32_t pointer)
{
    buffer_align(&container->text.bytes, sizeof(uint32_t));
    uint32_t address = section_end(&container->text);
    buffer_append(&container->text.bytes, bytes.data, bytes.size);
    write_at(container->out, file_offset(&container->written, pointer, sizeof address), &address,
             sizeof address);
}

static struct pe_section *text_header(struct container *container)
{
    return &container->written.headers[container->written.count - 1];
}

void container_flush_text(struct container *container)
{
    struct new_section *text = &container->text;
    write_at(container->out, text_header(container)->file_offset + container->flushed,
             text->bytes.data, text->bytes.size);
    container->flushed += text->bytes.size;
    text->rva += text->bytes.size;
    text->bytes.size = 0;
}

void container_finish(struct container *container)
{
    FILE *out = container->out;
    const struct sections *sections = &container->written;
    update_cli_header(container, sections, out);
    struct pe_section *text = text_header(container);
    text->virtual_size = section_end(&container->text) - text->rva;
    text->file_size = align_up(text->virtual_size, FILE_ALIGNMENT);
    struct headers headers = make_headers(container, sections->count);
    write_at(out, 0, &headers, sizeof headers);
    write_at(out, sizeof headers, sections->headers, sections->count * sizeof(struct pe_section));
    buffer_zeros(&container->text.bytes, text->file_size - text->virtual_size);
    container_flush_text(container);
    fseek(out, 0, SEEK_END);
}
