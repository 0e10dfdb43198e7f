#include "diagnostics/native_code.h"

#include "base/text.h"
#include "trace/event.h"

#define KERNEL_NAME "[kernel]"

enum { PROCESS_MAPPING = 3, PROCESS_SYMBOL = 4, LONGEST_NAME = 4096, KERNEL_SIZE = 4096 };

void native_code_open(struct native_code *code, int process, struct block_writer *writer)
{
    *code = (struct native_code){process, writer};
    code->mapping_event = block_writer_describe(writer, UNIVERSAL_SYSTEM_PROVIDER, PROCESS_MAPPING,
                                                "ProcessMapping", 0);
    code->symbol_event = block_writer_describe(writer, UNIVERSAL_SYSTEM_PROVIDER, PROCESS_SYMBOL,
                                               "ProcessSymbol", 0);
    struct mapped_code kernel = {{KERNEL_ADDRESS, KERNEL_ADDRESS + KERNEL_SIZE, 0, KERNEL_NAME}};
    vec_push(&kernel.symbols, (struct native_symbol){0, KERNEL_SIZE, KERNEL_NAME});
    vec_push(&code->mapped, kernel);
}

/* The runtime's own events name what the JIT writes. The kernel calls memory with no file //anon.
 */
void native_code_map(struct native_code *code, const struct file_mapping *mapping)
{
    if (text_starts_with(mapping->path, JIT_MEMORY) || text_starts_with(mapping->path, "//"))
        return;
    vec_push(&code->mapped, (struct mapped_code){*mapping});
    vec_last(&code->mapped)->mapping.path = arena_string(&code->names, mapping->path);
}

/* Both events are four numbers and a name. A mapping ends with the id of its metadata, or 0. */
static void add_event(struct native_code *code, uint32_t description, uint64_t ticks,
                      const uint64_t numbers[4], const char *name)
{
    size_t size = MIN_OF(strlen(name), LONGEST_NAME);
    code->payload.size = 0;
    for (size_t i = 0; i < 4; i++)
        buffer_varint(&code->payload, numbers[i]);
    buffer_u16(&code->payload, (uint16_t)size);
    buffer_append(&code->payload, name, size);
    buffer_zeros(&code->payload, description == code->mapping_event);
    block_writer_add(code->writer,
                     (struct written_event){description, ticks, (uint64_t)code->process,
                                            .payload = buffer_bytes(&code->payload)});
}

static int compare_symbols(const void *left, const void *right)
{
    const struct native_symbol *a = left, *b = right;
    return ORDER_OF(a->offset, b->offset);
}

static const struct native_symbol *find_symbol(const native_symbol_vec *symbols, uint64_t offset)
{
    size_t low = 0;
    for (size_t high = symbols->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (symbols->items[middle].offset <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    const struct native_symbol *last = low ? &symbols->items[low - 1] : NULL;
    return last && offset - last->offset < last->size ? last : NULL;
}

static void announce_within(struct native_code *code, size_t id, uint64_t address, uint64_t ticks)
{
    struct mapped_code *mapped = &code->mapped.items[id - 1];
    struct file_mapping file = mapped->mapping;
    if (!mapped->is_announced) {
        mapped->is_announced = true;
        if (file.path[0] == '/')
            native_symbols_read(code->process, file.path, &code->names, &mapped->symbols);
        vec_sort(&mapped->symbols, compare_symbols);
        add_event(code, code->mapping_event, ticks,
                  (uint64_t[]){id, file.start, file.end, file.offset}, file.path);
    }
    const struct native_symbol *symbol =
        find_symbol(&mapped->symbols, address - file.start + file.offset);
    uint64_t start = symbol ? symbol->offset - file.offset + file.start : 0;
    if (symbol && !(*map_slot(&code->announced_symbols, start))++)
        add_event(code, code->symbol_event, ticks,
                  (uint64_t[]){code->writer->sequence_number, id, start, start + symbol->size - 1},
                  symbol->name);
}

void native_code_announce(struct native_code *code, uint64_t address, uint64_t ticks)
{
    if ((*map_slot(&code->seen_addresses, address))++)
        return;
    for (size_t id = code->mapped.count; id; id--) {
        const struct file_mapping *mapping = &code->mapped.items[id - 1].mapping;
        if (mapping->start <= address && address < mapping->end) {
            announce_within(code, id, address, ticks);
            return;
        }
    }
}

void native_code_free(struct native_code *code)
{
    VEC_EACH (mapped, &code->mapped)
        vec_free(&mapped->symbols);
    vec_free(&code->mapped);
    map_free(&code->seen_addresses);
    map_free(&code->announced_symbols);
    arena_free(&code->names);
    buffer_free(&code->payload);
}
