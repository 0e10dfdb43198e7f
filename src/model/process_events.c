/* The events that say what a process is: its runtime, platform and command line. */
#include "base/file.h"
#include "base/text.h"
#include "model/process.h"

enum { SKU_CORECLR = 2, SKU_MONO = 4 };

/* The first word's file name, without ".exe". */
static text_id program_name(struct model *model, const char *command_line)
{
    bool quoted = *command_line == '"';
    command_line += quoted;
    AUTO_FREE char *program =
        str_format("%.*s", (int)strcspn(command_line, quoted ? "\"" : " "), command_line);
    if (text_ends_with(program, ".exe"))
        program[strlen(program) - strlen(".exe")] = 0;
    return model_add_text(model, path_name(program));
}

static void set_command_line(struct process *process, struct bytes utf16)
{
    struct model_run *run = process->run;
    if (!utf16.size)
        return;
    run->facts.command_line = process_text(process, utf16);
    run->facts.name =
        program_name(process->model, model_text(process->model, run->facts.command_line));
}

/* The event's own numbers are a build's file version. A shared runtime's folder has the version
 * that people know, so that one is taken where it agrees with them. */
static text_id runtime_version(struct process *process, unsigned major, unsigned minor,
                               struct bytes library_path)
{
    AUTO_FREE char *short_version = str_format("%u.%u", major, minor);
    AUTO_FREE char *folder =
        str_copy(model_text(process->model, process_text(process, library_path)));
    size_t folder_size = (size_t)(path_name(folder) - folder);
    folder[folder_size ? folder_size - 1 : 0] = 0;
    bool is_shared = strstr(folder, "Microsoft.NETCore.App") && strchr(path_name(folder), '.') &&
                     strspn(path_name(folder), "0123456789");
    if (is_shared)
        return model_add_text(process->model, path_name(folder));
    /* Before .NET 5 the numbers were those of the .NET Framework. */
    return major >= 5 ? model_add_text(process->model, short_version) : 0;
}

/* Mono gives its major version twice for the runtime's, and the true one for the class library's.
 */
static text_id mono_version(struct process *process, const uint16_t library[3])
{
    AUTO_FREE char *version = str_format("%u.%u.%u", library[0], library[1], library[2]);
    return library[0] ? model_add_text(process->model, version) : 0;
}

void on_runtime_information(struct process *process, const struct event_note *event,
                            struct cursor *payload)
{
    (void)event;
    cursor_skip(payload, sizeof(uint16_t)); /* the instance */
    uint16_t sku = cursor_u16(payload);
    uint16_t library[4];
    cursor_copy(payload, library, sizeof library);
    uint16_t major = cursor_u16(payload);
    uint16_t minor = cursor_u16(payload);
    cursor_skip(payload, 2 * sizeof(uint16_t) + sizeof(uint32_t) + sizeof(uint8_t));
    struct bytes command_line = cursor_utf16(payload);
    cursor_skip(payload, GUID_SIZE);
    struct bytes library_path = cursor_utf16(payload);
    if (!cursor_ok(payload))
        return;
    if (sku == SKU_CORECLR || sku == SKU_MONO)
        process->run->facts.runtime = sku == SKU_MONO ? MODEL_RUNTIME_MONO : MODEL_RUNTIME_CORECLR;
    process->run->facts.runtime_version =
        sku == SKU_MONO ? mono_version(process, library)
                        : runtime_version(process, major, minor, library_path);
    if (!process->run->facts.command_line)
        set_command_line(process, command_line);
}

void on_process_info(struct process *process, const struct event_note *event,
                     struct cursor *payload)
{
    (void)event;
    set_command_line(process, cursor_utf16(payload));
    if (!cursor_left(payload)) /* before .NET 5 */
        return;
    process->run->facts.os = process_text(process, cursor_utf16(payload));
    process->run->facts.architecture = process_text(process, cursor_utf16(payload));
}

void on_universal_process(struct process *process, const struct event_note *event,
                          struct cursor *payload)
{
    (void)event;
    cursor_varint(payload); /* its id inside its own namespace */
    process->scratch.size = 0;
    text_from_utf8(&process->scratch, cursor_bytes(payload, cursor_u16(payload)));
    if (!process->run->facts.name)
        process->run->facts.name = model_add_text(process->model, buffer_string(&process->scratch));
}
