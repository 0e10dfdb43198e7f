/* DWARF 4 for a batch of functions: one compilation unit that names them, and its line table. */
#include "aot/object/section.h"
#include "base/hash.h"

enum {
    VERSION = 4,
    TAG_COMPILE_UNIT = 0x11,
    TAG_SUBPROGRAM = 0x2E,
    AT_NAME = 0x03,
    AT_STMT_LIST = 0x10,
    AT_LOW_PC = 0x11,
    AT_HIGH_PC = 0x12,
    AT_LANGUAGE = 0x13,
    AT_COMP_DIR = 0x1B,
    AT_PRODUCER = 0x25,
    FORM_ADDR = 0x01,
    FORM_DATA4 = 0x06,
    FORM_STRING = 0x08,
    FORM_DATA1 = 0x0B,
    FORM_SEC_OFFSET = 0x17,
    LANGUAGE_C99 = 0x0C, /* debuggers know no C#, and take C's names as they are */

    UNIT_ENTRY = 1,
    FUNCTION_ENTRY = 2,

    LINE_EXTENDED = 0,
    LINE_ADVANCE_PC = 2,
    LINE_ADVANCE_LINE = 3,
    LINE_SET_FILE = 4,
    LINE_SET_COLUMN = 5,
    LINE_END_SEQUENCE = 1,
    LINE_SET_ADDRESS = 2,
    /* One byte from here on moves both the line and the address, and adds a row. */
    FIRST_SPECIAL = 13,
    LEAST_LINE_STEP = -3,
    LINE_STEPS = 12,
};

/* clang-format off */
static const uint8_t ABBREVIATIONS[] = {
    UNIT_ENTRY, TAG_COMPILE_UNIT, true,
    AT_PRODUCER, FORM_STRING, AT_COMP_DIR, FORM_STRING, AT_LANGUAGE, FORM_DATA1,
    AT_STMT_LIST, FORM_SEC_OFFSET,
    AT_NAME, FORM_STRING, AT_LOW_PC, FORM_ADDR, AT_HIGH_PC, FORM_DATA4, 0, 0,
    FUNCTION_ENTRY, TAG_SUBPROGRAM, false,
    AT_NAME, FORM_STRING, AT_LOW_PC, FORM_ADDR, AT_HIGH_PC, FORM_DATA4, 0, 0,
    0,
};

static const uint8_t LINE_PARAMETERS[] = {
    1, 1, true, /* bytes and operations in the least instruction; rows are statements */
    (uint8_t)LEAST_LINE_STEP, LINE_STEPS, FIRST_SPECIAL,
    0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1, /* the operands of each standard opcode */
    0, /* no folders */
};
/* clang-format on */

static void add_string(struct buffer *out, const char *text, size_t length)
{
    buffer_append(out, text, length);
    buffer_u8(out, 0);
}

static void add_signed(struct buffer *out, int64_t value)
{
    for (; value < -0x40 || value >= 0x40; value >>= 7)
        buffer_u8(out, (value & 0x7F) | 0x80);
    buffer_u8(out, value & 0x7F);
}

static void add_operation(struct buffer *out, uint8_t opcode, uint64_t operand)
{
    buffer_u8(out, opcode);
    buffer_varint(out, operand);
}

static void add_row(struct buffer *out, const struct object_line *last,
                    const struct object_line *row)
{
    int64_t lines = (int64_t)row->line - last->line;
    uint32_t bytes = row->offset - last->offset;
    if (row->column != last->column)
        add_operation(out, LINE_SET_COLUMN, row->column);
    if (lines < LEAST_LINE_STEP || lines >= LEAST_LINE_STEP + LINE_STEPS) {
        buffer_u8(out, LINE_ADVANCE_LINE);
        add_signed(out, lines);
        lines = 0;
    }
    if (bytes >= (UINT8_MAX - FIRST_SPECIAL) / LINE_STEPS) {
        add_operation(out, LINE_ADVANCE_PC, bytes);
        bytes = 0;
    }
    buffer_u8(out, FIRST_SPECIAL + (lines - LEAST_LINE_STEP) + bytes * LINE_STEPS);
}

static void add_sequence(struct section *section, const struct object_symbol *symbol,
                         struct interner *files)
{
    struct buffer *out = &section->bytes;
    struct object_line last = {.line = 1};
    add_operation(out, LINE_EXTENDED, 1 + IR_WORD);
    buffer_u8(out, LINE_SET_ADDRESS);
    section_refer(section, RELOCATION_ADDRESS, symbol, 0);
    for (uint32_t i = 0; i < symbol->function->line_count; i++) {
        const struct object_line *row = &symbol->function->lines[i];
        if (row->file != last.file)
            add_operation(out, LINE_SET_FILE, interner_add_string(files, row->file));
        add_row(out, &last, row);
        last = *row;
    }
    add_operation(out, LINE_ADVANCE_PC, symbol->size - last.offset);
    add_operation(out, LINE_EXTENDED, 1);
    buffer_u8(out, LINE_END_SEQUENCE);
}

static uint32_t line_count(const struct object_symbol *symbol)
{
    return symbol->function ? symbol->function->line_count : 0;
}

static void add_lines(struct batch *batch, struct interner *files)
{
    struct section *section = &batch->sections[SECTION_DEBUG_LINES];
    struct buffer *out = &section->bytes;
    size_t unit = record_begin(out);
    buffer_u16(out, VERSION);
    size_t header = record_begin(out);
    buffer_append(out, LINE_PARAMETERS, sizeof LINE_PARAMETERS);
    VEC_EACH (file, &files->entries) {
        add_string(out, (const char *)file->data, file->size);
        buffer_zeros(out, 3); /* no folder, time or size */
    }
    buffer_u8(out, 0);
    record_end(out, header);
    for (size_t i = 0; i < batch->count; i++)
        if (line_count(batch->symbols[i]))
            add_sequence(section, batch->symbols[i], files);
    record_end(out, unit);
}

/* Without the parameters, so that `break Library.Add` finds it. */
static void add_name_and_range(struct section *section, const char *name,
                               const struct object_symbol *first, const struct object_symbol *last)
{
    add_string(&section->bytes, name, strcspn(name, "("));
    section_refer(section, RELOCATION_ADDRESS, first, 0);
    buffer_u32(&section->bytes, last->offset + last->size - first->offset);
}

static void add_unit(struct batch *batch)
{
    static const char PRODUCER_AND_FOLDER[] = "netpgo\0.";
    struct section *section = &batch->sections[SECTION_DEBUG_INFO];
    struct buffer *out = &section->bytes;
    size_t unit = record_begin(out);
    buffer_u16(out, VERSION);
    section_refer_within(section, RELOCATION_IN_SECTION, SECTION_DEBUG_ABBREVIATIONS, 0);
    buffer_u8(out, IR_WORD);

    buffer_u8(out, UNIT_ENTRY);
    buffer_append(out, PRODUCER_AND_FOLDER, sizeof PRODUCER_AND_FOLDER);
    buffer_u8(out, LANGUAGE_C99);
    section_refer_within(section, RELOCATION_IN_SECTION, SECTION_DEBUG_LINES, 0);
    add_name_and_range(section, batch->object->name, batch->symbols[0],
                       batch->symbols[batch->count - 1]);
    for (size_t i = 0; i < batch->count; i++) {
        const struct object_symbol *symbol = batch->symbols[i];
        buffer_u8(out, FUNCTION_ENTRY);
        add_name_and_range(section, symbol->name, symbol, symbol);
    }
    buffer_u8(out, 0);
    record_end(out, unit);
}

void debug_info_add(struct batch *batch)
{
    AUTO(interner_free) struct interner files = {0};
    const char *last = NULL;
    for (size_t i = 0; i < batch->count; i++) {
        for (uint32_t row = 0; row < line_count(batch->symbols[i]); row++) {
            const char *file = batch->symbols[i]->function->lines[row].file;
            if (file != last)
                interner_add_string(&files, file);
            last = file;
        }
    }
    if (!last)
        return;
    buffer_append(&batch->sections[SECTION_DEBUG_ABBREVIATIONS].bytes, ABBREVIATIONS,
                  sizeof ABBREVIATIONS);
    add_unit(batch);
    add_lines(batch, &files);
}
