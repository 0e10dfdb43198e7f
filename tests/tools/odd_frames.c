/* odd_frames elf|coff|macho COUNT OUTPUT: an object of functions that save rsi, which Mach-O's
 * compact unwind table cannot describe and no compiled method does. The first is exported. */
#include "aot/object/object.h"
#include "aot/target/target.h"
#include "base/output.h"

enum { RSI = 6, WORKERS = 2 };

static const uint8_t CODE[] = {0x56, 0x90, 0x5E, 0xC3}; /* push rsi; nop; pop rsi; ret */
static const struct code_part PART = {0, sizeof CODE, IR_BODY, 1, {{CODE_PUSH, 1, RSI}}};
static const uint32_t RETURN = sizeof CODE - 1;
static const struct object_function FUNCTION = {&PART, &RETURN, .part_count = 1, .return_count = 1};

static npgo_error *write_object(enum object_format format, size_t count, const char *path)
{
    AUTO_FREE struct object_symbol *symbols = NEW_ARRAY(struct object_symbol, count);
    AUTO_FREE struct object_symbol **list = NEW_ARRAY(struct object_symbol *, count);
    for (size_t i = 0; i < count; i++) {
        symbols[i] =
            (struct object_symbol){i ? "odd" : "first", SECTION_TEXT, !i,
                                   sizeof CODE,         .data = CODE, .function = &FUNCTION};
        list[i] = &symbols[i];
    }
    AUTO(buffer_free) struct buffer file = {0};
    struct object object = {format, "odd", list, count, target_find("linux-x64", 10)->processor};
    TRY(object_write(&object, WORKERS, &file));
    return output_write_file(path, buffer_bytes(&file));
}

int main(int count, char **words)
{
    if (count != 4)
        return 2;
    enum object_format format = *words[1] == 'e'   ? OBJECT_ELF
                                : *words[1] == 'c' ? OBJECT_COFF
                                                   : OBJECT_MACHO;
    AUTO_PTR(npgo_error_free)
    npgo_error *error = write_object(format, strtoul(words[2], NULL, 10), words[3]);
    if (error)
        fprintf(stderr, "%s\n", npgo_error_message(error));
    return error != NULL;
}
