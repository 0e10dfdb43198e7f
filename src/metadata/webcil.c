#include "metadata/webcil.h"

#include "base/cursor.h"

#define WASM_MAGIC "\0asm"
#define WEBCIL_MAGIC "WbIL"

enum { MAGIC_SIZE = 4, NEWEST_VERSION = 1 };
enum { WASM_HEADER_SIZE = 8, DATA_SECTION = 11, PASSIVE_SEGMENT = 1 };

bool webcil_has_magic(struct bytes file)
{
    return bytes_start_with(file, WASM_MAGIC, MAGIC_SIZE) ||
           bytes_start_with(file, WEBCIL_MAGIC, MAGIC_SIZE);
}

static struct bytes read_segment(struct cursor *data)
{
    if (cursor_varint(data) != PASSIVE_SEGMENT) { /* its place: one instruction, and "end" */
        cursor_skip(data, 1);
        cursor_varint(data);
        cursor_skip(data, 1);
    }
    return cursor_bytes(data, cursor_varint(data));
}

/* Empty if the module has none. */
static struct bytes second_segment(struct bytes module)
{
    struct cursor in = cursor_over(module, 0);
    cursor_skip(&in, WASM_HEADER_SIZE);
    while (cursor_left(&in)) {
        uint8_t kind = cursor_u8(&in);
        struct cursor section = cursor_split(&in, cursor_varint(&in));
        if (kind == DATA_SECTION && cursor_varint(&section) >= 2) {
            read_segment(&section);
            return read_segment(&section);
        }
    }
    return (struct bytes){0};
}

npgo_error *webcil_parse(struct bytes file, struct pe *pe)
{
    if (bytes_start_with(file, WASM_MAGIC, MAGIC_SIZE))
        file = second_segment(file);
    if (!bytes_start_with(file, WEBCIL_MAGIC, MAGIC_SIZE))
        return error_new("WebAssembly that is cut short or holds no .NET assembly");
    *pe = (struct pe){.file = file, .is_webcil = true};
    struct cursor in = cursor_over(file, 0);
    cursor_skip(&in, MAGIC_SIZE);
    uint16_t version = cursor_u16(&in);
    if (version > NEWEST_VERSION)
        return error_new("Webcil of version %u, and netpgo reads up to %d. Give the .dll that it "
                         "was made from",
                         version, NEWEST_VERSION);
    cursor_skip(&in, sizeof(uint16_t)); /* the minor version */
    pe->section_count = cursor_u16(&in);
    cursor_skip(&in, sizeof(uint16_t)); /* which section has relocations */
    cursor_copy(&in, &pe->directories[PE_DIRECTORY_CLI], sizeof(struct pe_range));
    cursor_copy(&in, &pe->directories[PE_DIRECTORY_DEBUG], sizeof(struct pe_range));
    cursor_skip(&in, version ? sizeof(uint32_t) : 0); /* the base of its function table */
    pe->section_table = cursor_bytes(&in, (uint64_t)pe->section_count * WEBCIL_SECTION_SIZE);
    if (!cursor_ok(&in) || pe->section_count > PE_MOST_SECTIONS)
        return cursor_error(&in, "the Webcil header");
    return pe_read_cli_header(pe);
}
