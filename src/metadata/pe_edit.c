#include "metadata/pe_edit.h"

#include "base/buffer.h"

enum { LARGEST_ALIGNMENT = 1 << 16, CERTIFICATE_ALIGNMENT = 8 };

/* As the optional header stores it, whatever the width. */
struct sizes {
    uint32_t section_alignment, file_alignment;
    uint32_t versions[4];
    uint32_t image_size, headers_size, checksum;
};
enum { SIZES_OFFSET = 32 };

static struct sizes sizes_of(const struct pe *pe)
{
    struct sizes sizes;
    memcpy(&sizes, pe->optional_header + SIZES_OFFSET, sizeof sizes);
    return sizes;
}

static bool is_alignment(uint32_t number)
{
    return number && !(number & (number - 1)) && number <= LARGEST_ALIGNMENT;
}

bool pe_can_grow(const struct pe *pe)
{
    if (!pe->section_count)
        return false;
    struct sizes sizes = sizes_of(pe);
    struct pe_section last = pe_section(pe, pe->section_count - 1);
    uint64_t end = (uint64_t)last.file_offset + last.file_size;
    struct pe_range signature = pe->directories[PE_DIRECTORY_CERTIFICATES];
    return is_alignment(sizes.file_alignment) && is_alignment(sizes.section_alignment) &&
           end <= pe->file.size && last.virtual_size <= last.file_size &&
           (signature.size ? signature.rva - end < CERTIFICATE_ALIGNMENT : end == pe->file.size) &&
           align_up((uint64_t)last.rva + last.virtual_size, sizes.section_alignment) ==
               align_up(sizes.image_size, sizes.section_alignment);
}

static void overwrite(const struct pe *pe, const uint8_t *place, const void *data, size_t size,
                      FILE *out)
{
    if (!fseek(out, place - pe->file.data, SEEK_SET))
        fwrite(data, 1, size, out);
}

void pe_write_grown(const struct pe *pe, struct bytes more, uint32_t pointer, FILE *out)
{
    struct sizes sizes = sizes_of(pe);
    struct pe_section last = pe_section(pe, pe->section_count - 1);
    fwrite(pe->file.data, 1, last.file_offset, out);
    AUTO(buffer_free) struct buffer contents = {0};
    buffer_append(&contents, pe->file.data + last.file_offset, last.virtual_size);
    buffer_align(&contents, sizeof(uint32_t));
    uint32_t address = last.rva + contents.size;
    buffer_append(&contents, more.data, more.size);
    last.virtual_size = contents.size;
    buffer_align(&contents, sizes.file_alignment);
    last.file_size = contents.size;
    fwrite(contents.data, 1, contents.size, out);

    sizes.image_size = align_up(last.rva + last.virtual_size, sizes.section_alignment);
    sizes.checksum = 0;
    overwrite(pe, pe->optional_header + SIZES_OFFSET, &sizes, sizeof sizes, out);
    overwrite(pe, pe->section_table.data + (pe->section_count - 1) * sizeof last, &last,
              sizeof last, out);
    if (pe->directories[PE_DIRECTORY_CERTIFICATES].size)
        overwrite(pe, pe->directory_table + PE_DIRECTORY_CERTIFICATES * sizeof(struct pe_range),
                  &(struct pe_range){0}, sizeof(struct pe_range), out);
    overwrite(pe, pe_bytes_from(pe, pointer).data, &address, sizeof address, out);
    fseek(out, 0, SEEK_END);
}
