/* Assemblies and modules. An unloaded one keeps its handle until a load takes that over, because at
 * exit a runtime unloads everything first, and then names the same things in its rundown. */
#include "model/process.h"

enum { ASSEMBLY_IS_DYNAMIC = 0x2 };

static uint32_t find_assembly(struct process *process, uint64_t handle, bool is_load)
{
    uint64_t *record = map_slot(&process->assembly_handles, handle);
    if (!*record || (is_load && process->assemblies.items[*record - 1].is_unloaded)) {
        vec_push(&process->assemblies, (struct assembly_record){0});
        *record = process->assemblies.count;
    }
    return (uint32_t)*record;
}

void on_assembly(struct process *process, const struct event_note *event, struct cursor *payload)
{
    uint64_t handle = cursor_u64(payload);
    cursor_skip(payload, 2 * sizeof(uint64_t)); /* the domain and the binding */
    uint32_t flags = cursor_u32(payload);
    text_id full_name = process_text(process, cursor_utf16(payload));
    if (!cursor_ok(payload) || !handle)
        return;
    uint32_t number = find_assembly(process, handle, event->head.known == EVENT_AssemblyLoad);
    text_id known_name = process->assemblies.items[number - 1].full_name;
    if (known_name && known_name != full_name) {
        map_remove(&process->assembly_handles, handle);
        number = find_assembly(process, handle, true);
    }
    struct assembly_record *record = &process->assemblies.items[number - 1];
    record->full_name = full_name;
    record->is_dynamic = flags & ASSEMBLY_IS_DYNAMIC;
    record->is_unloaded |= event->head.known == EVENT_AssemblyUnload;
}

uint32_t process_module(struct process *process, uint64_t handle)
{
    if (!handle)
        return 0;
    /* A method's events, and its types, mostly name the module that the last ones did. */
    if (process->latest_module &&
        process->modules.items[process->latest_module - 1].module.handle == handle)
        return process->latest_module;
    uint64_t *record = map_slot(&process->module_handles, handle);
    if (!*record) {
        vec_push(&process->modules, (struct module_record){{handle, NO_TIME, NO_TIME}});
        *record = process->modules.count;
    }
    return process->latest_module = (uint32_t)*record;
}

static struct module_record *record_to_describe(struct process *process, uint64_t handle,
                                                text_id path, bool is_load)
{
    uint32_t number = process_module(process, handle);
    const struct module_record *known = &process->modules.items[number - 1];
    bool is_another = known->module.path && path && known->module.path != path;
    if (is_load && (is_another || known->module.unload_time != NO_TIME)) {
        map_remove(&process->module_handles, handle);
        process->latest_module = 0;
        process->type_epoch++;
        number = process_module(process, handle);
    }
    return &process->modules.items[number - 1];
}

static void read_pdb(struct process *process, struct cursor *payload, struct module_record *record)
{
    uint8_t id[GUID_SIZE];
    cursor_skip(payload, sizeof(uint16_t)); /* the instance */
    cursor_copy(payload, id, sizeof id);
    cursor_skip(payload, sizeof(uint32_t)); /* the age */
    text_id path = process_text(process, cursor_utf16(payload));
    if (memcmp(id, (uint8_t[GUID_SIZE]){0}, sizeof id) != 0)
        memcpy(record->pdb_id, id, sizeof id);
    if (path)
        record->pdb_path = path;
}

void on_module(struct process *process, const struct event_note *event, struct cursor *payload)
{
    uint64_t handle = cursor_u64(payload);
    uint64_t assembly = cursor_u64(payload);
    uint32_t flags = cursor_u32(payload);
    cursor_skip(payload, sizeof(uint32_t));
    text_id path = process_text(process, cursor_utf16(payload));
    cursor_utf16(payload); /* the path of a native image */
    if (!cursor_ok(payload) || !handle)
        return;
    bool is_load = event->head.known == EVENT_ModuleLoad;
    struct module_record *record = record_to_describe(process, handle, path, is_load);
    record->module.flags |= flags;
    if (path && !record->module.path)
        record->module.path = path;
    if (assembly && !record->assembly) /* Mono gives 0 at load, and the real one in rundown */
        record->assembly = find_assembly(process, assembly, is_load);
    if (is_load && record->module.load_time == NO_TIME)
        record->module.load_time = event->head.time;
    if (event->head.known == EVENT_ModuleUnload) {
        record->module.unload_time = event->head.time;
        process_forget_sites(process); /* the event does not say where its code lay */
    }
    if (cursor_left(payload) > sizeof(uint16_t))
        read_pdb(process, payload, record);
}
