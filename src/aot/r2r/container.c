#include "aot/r2r/container.h"

#include "metadata/metadata.h"

enum {
    FILE_ALIGNMENT = 0x200,
    RESOURCE_LEVELS = 3,
    LARGEST_INPUT = 1 << 30, /* so that every cell is in reach of every instruction */
    EXECUTABLE_LARGE_DLL = 0x2022,
    RELOCATABLE_NO_EXECUTE_DATA = 0x8160,
    CLI_32_BIT_PREFERRED = 0x20000,
    SECTION_CODE = 0x20,
    SECTION_DATA = 0x40,
    SECTION_ZEROS = 0x80,
    SECTION_EXECUTE = 1 << 29,
    SECTION_READ = 1 << 30,
};
static const uint64_t IMAGE_BASE = 0x180000000;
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

/* An IL-only input's relocations serve only its native entry stub, which is not carried over. An
 * image's join ours. */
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
        if (section.rva < end || (section.rva % CONTAINER_PAGE && !pe_is_ready_to_run(input)))
            return 0;
        end = align_up((uint64_t)section.rva + section.virtual_size, CONTAINER_PAGE);
    }
    return input->section_count <= CONTAINER_MOST_SECTIONS && end <= LARGEST_INPUT ? end : 0;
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

/* The loader maps each section from the file, with its own protection. So two cannot share a page,
 * and an address must lie as far into its page as the offset in the file does. */
static uint32_t next_rva(const struct container *container, uint32_t wanted)
{
    const struct sections *sections = &container->written;
    const struct pe_section *last = &sections->headers[sections->count - (sections->count > 0)];
    uint32_t page = container->target->processor->largest_page;
    uint32_t end = align_up(MAX_OF(last->rva + last->virtual_size, CONTAINER_PAGE), page);
    if (page == CONTAINER_PAGE)
        return MAX_OF(wanted, end);
    return end + align_up(sections->file_size, CONTAINER_PAGE) % page;
}

static void add_section(struct container *container, struct pe_section header)
{
    struct sections *sections = &container->written;
    header.file_offset = sections->file_size + (header.rva - sections->file_size) %
                                                   container->target->processor->largest_page;
    header.file_size = align_up(header.virtual_size, FILE_ALIGNMENT);
    sections->file_size = header.file_offset + header.file_size;
    sections->headers[sections->count++] = header;
}

/* Windows allows no gap between sections, nor before the first. Linux allows no section that is
 * larger than its data. */
static void close_gaps(struct sections *sections)
{
    struct pe_section *headers = sections->headers;
    if (headers[0].rva > CONTAINER_PAGE) {
        memmove(headers + 1, headers, sections->count++ * sizeof *headers);
        headers[0] = (struct pe_section){".gap", .rva = CONTAINER_PAGE,
                                         .characteristics = SECTION_ZEROS | SECTION_READ};
    }
    for (unsigned i = 0; i + 1 < sections->count; i++) {
        uint32_t room = headers[i + 1].rva - headers[i].rva;
        if (align_up(headers[i].virtual_size, CONTAINER_PAGE) < room)
            headers[i].virtual_size = room;
    }
}

/* Where an address of the input now lies. */
static uint32_t moved(const struct container *container, uint32_t rva)
{
    for (unsigned i = 0; rva && i < container->input.section_count; i++) {
        struct pe_section section = pe_section(&container->input, i);
        if (rva >= section.rva && rva - section.rva < section.virtual_size)
            return rva + container->moves[i];
    }
    return rva;
}

static struct pe_range moved_range(const struct container *container, struct pe_range range)
{
    return (struct pe_range){moved(container, range.rva), range.size};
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

/* Overwrites what the input has at `rva`. */
static void rewrite(const struct container *container, uint32_t rva, const void *data, size_t size)
{
    size_t offset = file_offset(&container->written, moved(container, rva), size);
    if (offset)
        write_at(container->out, offset, data, size);
}

static void update_cli_header(const struct container *container)
{
    struct cli_header cli = container->input.cli;
    cli.flags &= ~(CLI_IL_ONLY | CLI_32_BIT | CLI_32_BIT_PREFERRED | CLI_SIGNED);
    cli.flags |= CLI_IL_LIBRARY;
    cli.metadata = moved_range(container, cli.metadata);
    cli.resources = moved_range(container, cli.resources);
    cli.strong_name = (struct pe_range){0};
    cli.native_header = container->native_header;
    rewrite(container, container->input.directories[PE_DIRECTORY_CLI].rva, &cli, sizeof cli);
}

/* Its entries give both the address and the file offset of their data. */
static void update_debug_directory(const struct container *container)
{
    struct pe_range range = container->input.directories[PE_DIRECTORY_DEBUG];
    struct bytes directory = pe_bytes(&container->input, range);
    struct debug_entry entry;
    for (size_t at = 0; at + sizeof entry <= directory.size; at += sizeof entry) {
        memcpy(&entry, directory.data + at, sizeof entry);
        entry.rva = moved(container, entry.rva);
        entry.file_offset = file_offset(&container->written, entry.rva, entry.size);
        rewrite(container, range.rva + at, &entry, sizeof entry);
    }
}

/* Of a table whose rows start with an address. */
static void update_table(const struct container *container, const struct metadata *file,
                         enum table table)
{
    size_t row_size = file->layouts[table].row_size, size = file->row_counts[table] * row_size;
    if (!size)
        return;
    AUTO(buffer_free) struct buffer rows = {0};
    buffer_append(&rows, file->rows[table], size);
    for (size_t at = 0; at < size; at += row_size) {
        uint32_t rva;
        memcpy(&rva, rows.data + at, sizeof rva);
        buffer_patch_u32(&rows, at, moved(container, rva));
    }
    struct pe_range root = container->input.cli.metadata;
    rewrite(container, root.rva + (file->rows[table] - pe_bytes(&container->input, root).data),
            rows.data, size);
}

/* Windows resources are a tree of three levels, whose leaves start with the address of their data.
 * Everything else in it counts from its root. `budget` bounds the walk over a damaged one. */
static void update_resources(const struct container *container, uint32_t offset, unsigned levels,
                             size_t *budget)
{
    enum { COUNTS_OFFSET = 12 };
    static const uint32_t IS_DIRECTORY = 1U << 31;
    uint32_t rva =
        container->input.directories[PE_DIRECTORY_RESOURCE].rva + (offset & ~IS_DIRECTORY);
    struct cursor node = cursor_over(pe_bytes_from(&container->input, rva), 0);
    if (!(offset & IS_DIRECTORY) && levels < RESOURCE_LEVELS) {
        uint32_t data = moved(container, cursor_u32(&node));
        rewrite(container, rva, &data, cursor_ok(&node) ? sizeof data : 0);
        return;
    }
    cursor_skip(&node, COUNTS_OFFSET);
    uint32_t count = cursor_u16(&node);
    for (count += cursor_u16(&node); count && levels && *budget; count--) {
        --*budget;
        cursor_skip(&node, sizeof(uint32_t));
        uint32_t child = cursor_u32(&node);
        if (cursor_ok(&node))
            update_resources(container, child, levels - 1, budget);
    }
}

static npgo_error *update_addresses(const struct container *container)
{
    AUTO_PTR(metadata_close) struct metadata *file = NULL;
    TRY(metadata_over(container->input.file, "", &file));
    update_table(container, file, TABLE_METHOD_DEF);
    update_table(container, file, TABLE_FIELD_RVA);
    size_t budget = container->input.directories[PE_DIRECTORY_RESOURCE].size;
    update_resources(container, 0, RESOURCE_LEVELS, &budget);
    return NULL;
}

/* An image's cells hold addresses, and its sections need not start on pages. */
static void take_over_headers(struct container *container)
{
    struct headers headers;
    memcpy((char *)&headers + offsetof(struct headers, magic), container->input.optional_header,
           offsetof(struct headers, file_alignment) - offsetof(struct headers, magic));
    container->image_base = headers.image_base;
    container->section_alignment = headers.section_alignment;
}

npgo_error *container_open(struct container *container, const struct target *target,
                           struct bytes assembly, FILE *out)
{
    const struct pe *input = &container->input;
    struct sections *sections = &container->written;
    *container = (struct container){target,
                                    out,
                                    {.file_size = CONTAINER_PAGE},
                                    .image_base = IMAGE_BASE,
                                    .section_alignment = CONTAINER_PAGE};
    TRY(pe_parse(assembly, &container->input));
    if (!container_first_free_rva(input))
        return error_new("its sections cannot be mapped from an image");
    bool has_moved = false, is_image = pe_is_ready_to_run(input);
    if (is_image)
        take_over_headers(container);
    for (unsigned i = 0; i < input->section_count; i++) {
        struct pe_section section = pe_section(input, i);
        if (!is_kept(input, section))
            continue;
        struct bytes contents = pe_bytes_from(input, section.rva);
        if (!is_image) {
            container->moves[i] = next_rva(container, section.rva) - section.rva;
            section.characteristics =
                (section.characteristics & SECTION_WRITE) | SECTION_READ | SECTION_DATA;
        }
        has_moved |= container->moves[i] != 0;
        section.rva += container->moves[i];
        add_section(container, section);
        write_at(out, sections->headers[sections->count - 1].file_offset, contents.data,
                 MIN_OF(contents.size, section.virtual_size));
    }
    update_debug_directory(container);
    container->cells.rva = next_rva(container, 0);
    return has_moved ? update_addresses(container) : NULL;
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
        .image_base = container->image_base,
        .section_alignment = container->section_alignment,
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
                [PE_DIRECTORY_RESOURCE] =
                    moved_range(container, input->directories[PE_DIRECTORY_RESOURCE]),
                [PE_DIRECTORY_EXCEPTION] = container->functions,
                [PE_DIRECTORY_RELOCATION] = container->relocations,
                [PE_DIRECTORY_DEBUG] =
                    moved_range(container, input->directories[PE_DIRECTORY_DEBUG]),
                [PE_DIRECTORY_CLI] = moved_range(container, input->directories[PE_DIRECTORY_CLI]),
            },
    };
}

void container_place_text(struct container *container, uint32_t cells_size)
{
    add_section(container, (struct pe_section){".cells", cells_size, container->cells.rva,
                                               .characteristics =
                                                   SECTION_DATA | SECTION_READ | SECTION_WRITE});
    container->text.rva = next_rva(container, 0);
    add_section(container, (struct pe_section){".native", 0, container->text.rva,
                                               .characteristics =
                                                   SECTION_CODE | SECTION_READ | SECTION_EXECUTE});
}

void container_put_pointed_to(struct container *container, struct bytes bytes, uint32_t pointer)
{
    buffer_align(&container->text.bytes, sizeof(uint32_t));
    uint32_t address = section_end(&container->text);
    buffer_append(&container->text.bytes, bytes.data, bytes.size);
    rewrite(container, pointer, &address, sizeof address);
}

static struct pe_section *text_header(struct container *container)
{
    return &container->written.headers[container->written.count - 1];
}

void container_begin_text(struct container *container)
{
    const struct buffer *cells = &container->cells.bytes;
    write_at(container->out, text_header(container)[-1].file_offset, cells->data, cells->size);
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
    struct sections *sections = &container->written;
    update_cli_header(container);
    if (target_is_windows(container->target))
        close_gaps(sections);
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
