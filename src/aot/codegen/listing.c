/* The listing of compiled code, with its lines, funclets and symbols. */
#include "aot/codegen/codegen.h"
#include "aot/target/processor.h"

static void name_symbol(ir_symbol symbol, symbol_namer *name, void *context, struct buffer *out)
{
    static const char *const HELPERS[IR_FIRST_SYMBOL] = {
        [IR_THROW_OVERFLOW] = "throw overflow",
        [IR_THROW_RANGE] = "throw out of range",
        [IR_THROW_DIVIDE_BY_ZERO] = "throw divide by zero",
        [IR_STORE_HEAP_REF] = "store reference in heap",
        [IR_STORE_ANY_REF] = "store reference"};
    buffer_text(out, "  ; ");
    if (symbol < IR_FIRST_SYMBOL)
        buffer_text(out, HELPERS[symbol]);
    else
        name(context, symbol, out);
}

static const char *heading_of(const struct code_part *part)
{
    return part->is_fragment ? "" : part->kind == IR_FILTER ? "filter:\n" : "handler:\n";
}

void code_disassemble(const struct target *target, const struct code *code, symbol_namer *name,
                      void *context, struct buffer *out)
{
    const struct processor *processor = target->processor;
    size_t relocation = 0, line = 0, part = 1;
    for (uint32_t offset = 0; offset < code->data_offset;) {
        if (part < code->parts.count && code->parts.items[part].begin == offset)
            buffer_text(out, heading_of(&code->parts.items[part++]));
        for (; line < code->lines.count && code->lines.items[line].offset <= offset; line++)
            buffer_format(out, "  ; IL_%04x\n", code->lines.items[line].il_offset);
        buffer_format(out, "  %04x  ", offset);
        uint32_t size = processor->disassemble(buffer_bytes(&code->bytes), offset, out);
        if (!size)
            buffer_text(out, "(bad)");
        offset += size ? size : 1U << processor->instruction_shift;
        if (relocation < code->relocations.count &&
            code->relocations.items[relocation].offset < offset)
            name_symbol(code->relocations.items[relocation++].symbol, name, context, out);
        buffer_text(out, "\n");
    }
    for (uint32_t offset = code->data_offset, word; offset < code->bytes.size;
         offset += sizeof word) {
        memcpy(&word, code->bytes.data + offset, sizeof word);
        buffer_format(out, "  %04x  .long 0x%08X\n", offset, word);
    }
}
