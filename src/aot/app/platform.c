#include "aot/app/platform.h"

#include "base/cursor.h"
#include "base/file.h"
#include "base/text.h"

#include <ctype.h>
#include <stdio.h>

static const struct {
    const char *name;
    uint16_t pe_machine, elf_machine;
    uint32_t mach_type;
} PROCESSORS[] = {
    {"x64", 0x8664, 62, 0x01000007}, {"arm64", 0xAA64, 183, 0x0100000C},
    {"x86", PE_MACHINE_I386, 3, 7},  {"arm", 0x1C4, 40, 12},
    {"riscv64", 0x5064, 243},        {"loongarch64", 0x6264, 258},
};

/* A ReadyToRun image's machine is its processor's, XOR one of these. */
static const struct {
    const char *name;
    uint16_t mark;
} SYSTEMS[] = {{"win", 0}, {"linux", 0x7B79}, {"osx", 0x4644}, {"freebsd", 0xADC4}};

static struct platform platform_of(const char *system, const char *processor)
{
    struct platform platform;
    snprintf(platform.system, sizeof platform.system, "%s", system);
    snprintf(platform.processor, sizeof platform.processor, "%s", processor);
    return platform;
}

struct platform platform_of_host(void)
{
#if defined _WIN32
    const char *system = "win";
#elif defined __APPLE__
    const char *system = "osx";
#else
    const char *system = "linux";
#endif
#ifdef __aarch64__
    return platform_of(system, "arm64");
#else
    return platform_of(system, "x64");
#endif
}

static const char *general_system(const char *system)
{
    static const char *const NAMES[][2] = {
        {"any", ""},
        {"unix", ""},
        {"alpine", "linux-musl"},
        {"linux-bionic", "android"},
        {"ubuntu", "linux"},
        {"debian", "linux"},
        {"rhel", "linux"},
        {"centos", "linux"},
        {"fedora", "linux"},
        {"opensuse", "linux"},
        {"sles", "linux"},
        {"ol", "linux"},
        {"arch", "linux"},
        {"gentoo", "linux"},
        {"azurelinux", "linux"},
        {"linuxmint", "linux"},
    };
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        if (!strcmp(system, NAMES[i][0]))
            return NAMES[i][1];
    return system;
}

struct platform platform_of_identifier(const char *identifier)
{
    AUTO_FREE char *system = str_copy(identifier);
    for (char *at = system; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    char *dash = strrchr(system, '-');
    if (dash)
        *dash = '\0';
    system[strcspn(system, ".0123456789")] = '\0'; /* the version of win10 or osx.13 */
    return platform_of(general_system(system), dash ? dash + 1 : "");
}

static const char *processor_of_machine(uint16_t machine)
{
    for (size_t i = 0; i < COUNT_OF(PROCESSORS); i++)
        if (PROCESSORS[i].pe_machine == machine)
            return PROCESSORS[i].name;
    return "";
}

struct platform platform_of_assembly(const struct pe *pe)
{
    enum { CLI_PREFERS_32_BIT = 0x20000 };
    for (size_t i = 0; pe_is_ready_to_run(pe) && i < COUNT_OF(SYSTEMS); i++) {
        const char *processor = processor_of_machine(pe->machine ^ SYSTEMS[i].mark);
        if (*processor)
            return platform_of(SYSTEMS[i].name, processor);
    }
    bool needs_32_bits = (pe->cli.flags & (CLI_32_BIT | CLI_PREFERS_32_BIT)) == CLI_32_BIT;
    if (pe->machine == PE_MACHINE_I386 && !needs_32_bits)
        return platform_of("", "");
    const char *processor = processor_of_machine(pe->machine);
    return platform_of("", *processor ? processor : "unknown");
}

struct platform platform_of_program(const char *path)
{
    enum { ELF_MACHINE_OFFSET = 18, MACH_TYPE_OFFSET = 4 };
    AUTO(file_contents_free) struct file_contents file = {0};
    npgo_error_free(file_load_regular(path, &file));
    if (bytes_start_with(file.bytes, "MZ", 2)) {
        struct pe pe;
        npgo_error_free(pe_parse(file.bytes, &pe)); /* it is native, but the header is read */
        return platform_of("win", processor_of_machine(pe.machine));
    }
    bool is_elf = bytes_start_with(file.bytes, "\177ELF", 4);
    bool is_mach = bytes_start_with(file.bytes, "\xCF\xFA\xED\xFE", 4);
    struct cursor in = cursor_over(file.bytes, 0);
    cursor_seek(&in, is_elf ? ELF_MACHINE_OFFSET : MACH_TYPE_OFFSET);
    uint32_t number = is_elf ? cursor_u16(&in) : cursor_u32(&in);
    for (size_t i = 0; number && (is_elf || is_mach) && i < COUNT_OF(PROCESSORS); i++)
        if (number == (is_elf ? PROCESSORS[i].elf_machine : PROCESSORS[i].mach_type))
            return platform_of(is_elf ? "linux" : "osx", PROCESSORS[i].name);
    return platform_of("", "");
}

void platform_complete(struct platform *platform, struct platform more)
{
    *platform = platform_of(*platform->system ? platform->system : more.system,
                            *platform->processor ? platform->processor : more.processor);
}

static const char *kernel_of(const char *system)
{
    return text_starts_with(system, "linux") || !strcmp(system, "android") ? "linux" : system;
}

static bool differ(const char *a, const char *b)
{
    return *a && *b && strcmp(a, b) != 0;
}

bool platforms_clash(struct platform a, struct platform b)
{
    return differ(kernel_of(a.system), kernel_of(b.system)) || differ(a.processor, b.processor);
}

struct platform_name platform_name(struct platform platform)
{
    struct platform_name name;
    snprintf(name.text, sizeof name.text, "%s%s%s", platform.system,
             platform_is_whole(platform) ? "-" : "", platform.processor);
    return name;
}

void platform_fallbacks(struct platform platform, string_vec *identifiers)
{
    const char *systems[] = {platform.system, kernel_of(platform.system), "unix"};
    for (size_t i = 0; i < (platform_is_windows(platform) ? 1 : COUNT_OF(systems)); i++) {
        if (i && !strcmp(systems[i], systems[i - 1]))
            continue;
        vec_push(identifiers, str_format("%s-%s", systems[i], platform.processor));
        vec_push(identifiers, str_copy(systems[i]));
    }
    vec_push(identifiers, str_copy("any"));
}
