/* The listing of compiled code, decoded by Zydis. */
#include "aot/x64/x64.h"

#include <Zydis/Zydis.h>

static void name_symbol(ir_symbol symbol, x64_symbol_namer *name, void *context, struct buffer *out)
{
    static const char *const HELPERS[] = {"",
                                          "throw overflow",
                                          "throw out of range",
                                          "throw divide by zero",
                                          "store reference in heap",
                                          "store reference"};
    buffer_text(out, "  ; ");
    if (symbol < IR_FIRST_SYMBOL)
        buffer_text(out, HELPERS[symbol]);
    else if (name)
        name(context, symbol, out);
    else
        buffer_format(out, "#%u", symbol);
}

void x64_disassemble(const struct code *code, x64_symbol_namer *name, void *context,
                     struct buffer *out)
{
    size_t relocation = 0, line = 0, part = 1;
    for (size_t offset = 0; offset < code->bytes.size;) {
        if (part < code->parts.count && code->parts.items[part].begin == offset)
            buffer_text(out,
                        code->parts.items[part++].kind == IR_FILTER ? "filter:\n" : "handler:\n");
        for (; line < code->lines.count && code->lines.items[line].offset <= offset; line++)
            buffer_format(out, "  ; IL_%04x\n", code->lines.items[line].il_offset);
        ZydisDisassembledInstruction decoded;
        if (!ZYAN_SUCCESS(ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, offset,
                                                code->bytes.data + offset,
                                                code->bytes.size - offset, &decoded))) {
            buffer_format(out, "  %04zx  (bad)\n", offset++);
            continue;
        }
        buffer_format(out, "  %04zx  %s", offset, decoded.text);
        offset += decoded.info.length;
        if (relocation < code->relocations.count &&
            code->relocations.items[relocation].offset < offset)
            name_symbol(code->relocations.items[relocation++].symbol, name, context, out);
        buffer_text(out, "\n");
    }
}
