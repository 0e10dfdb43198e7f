/* Decodes instructions with Capstone. A distribution's build of it has every processor's tables,
 * and relocating those would add 3 ms to each start of the program, so it is loaded on demand. */
#include "aot/arm64/emitter.h"

#include <capstone.h>
#include <uv.h>

struct capstone {
    __typeof__(cs_open) *open;
    __typeof__(cs_disasm) *decode;
    __typeof__(cs_free) *release;
    __typeof__(cs_close) *close;
};

#ifdef NETPGO_CAPSTONE_FILE
/* It stays loaded, so only the first call is slow. */
static bool find_capstone(struct capstone *capstone, struct buffer *out)
{
    uv_lib_t library;
    if (uv_dlopen(NETPGO_CAPSTONE_FILE, &library) ||
        uv_dlsym(&library, "cs_open", (void **)&capstone->open) ||
        uv_dlsym(&library, "cs_disasm", (void **)&capstone->decode) ||
        uv_dlsym(&library, "cs_free", (void **)&capstone->release) ||
        uv_dlsym(&library, "cs_close", (void **)&capstone->close)) {
        buffer_format(out, "(install Capstone: %s)", uv_dlerror(&library));
        uv_dlclose(&library);
        return false;
    }
    return true;
}
#else
static bool find_capstone(struct capstone *capstone, struct buffer *out)
{
    (void)out;
    *capstone = (struct capstone){cs_open, cs_disasm, cs_free, cs_close};
    return true;
}
#endif

uint32_t arm64_disassemble(struct bytes code, uint32_t offset, struct buffer *out)
{
    struct capstone capstone;
    if (!find_capstone(&capstone, out))
        return INSTRUCTION_SIZE;
    csh decoder;
    if (capstone.open(CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, &decoder))
        return 0;
    cs_insn *decoded;
    size_t count =
        capstone.decode(decoder, code.data + offset, INSTRUCTION_SIZE, offset, 1, &decoded);
    if (count) {
        buffer_format(out, "%s%s%s", decoded->mnemonic, *decoded->op_str ? " " : "",
                      decoded->op_str);
        capstone.release(decoded, count);
    }
    capstone.close(&decoder);
    return count * INSTRUCTION_SIZE;
}
